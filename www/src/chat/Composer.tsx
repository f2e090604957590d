import type { Chat } from "@bare-chat/client";
import { useRef } from "preact/hooks";
import { touchScreen } from "../device/environment";
import { IconButton } from "../parts/IconButton";
import { toast } from "../parts/toast";
import { describe, t } from "../strings";
import { useDraft } from "./draft";

/** In code points, fixed by the protocol, and needed offline too. */
const MAX_LENGTH = 4000;
/** Safari ends a composition before the Enter that confirms it, and marks that key with this code alone. */
const IME_KEY_CODE = 229;

export function Composer({ chat, onSend }: { chat: Chat; onSend: () => void }) {
  const draft = useDraft(chat);
  const field = useRef<HTMLTextAreaElement>(null);
  const excess = excessOf(draft.value);

  async function send() {
    const text = draft.value.trim();
    field.current?.focus();
    if (!text || excessOf(text) > 0) return;
    try {
      // In this order, so that the text is always stored as a draft or as a message.
      const sending = chat.send(text);
      draft.value = "";
      onSend();
      await sending;
    } catch (error) {
      draft.value = [text, draft.value].filter(Boolean).join("\n");
      toast(describe(error));
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.isComposing || event.keyCode === IME_KEY_CODE) return;
    if (event.shiftKey || (touchScreen.value && !event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    send();
  }

  return (
    <div class="composer">
      <p id="excess" role="status">
        {excess > 0 && t().chat.tooLong(excess)}
      </p>
      {/* The style sheet draws an unseen copy of the text, which gives the field its height. */}
      <div class="growing" data-text={draft.value.slice(0, MAX_LENGTH)}>
        <textarea
          ref={field}
          rows={1}
          dir="auto"
          value={draft.value}
          placeholder={t().chat.message}
          aria-label={t().chat.message}
          aria-describedby="excess"
          aria-invalid={excess > 0}
          data-main-field
          onInput={(event) => (draft.value = event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <IconButton
        icon="send"
        label={t().chat.send}
        aria-disabled={!draft.value.trim() || excess > 0}
        // Taking the focus would close a phone's keyboard.
        onMouseDown={(event) => event.preventDefault()}
        onClick={send}
      />
    </div>
  );
}

function excessOf(draft: string): number {
  return [...draft.trim()].length - MAX_LENGTH;
}
