import type { Chat } from "@bare-chat/client";
import { useLayoutEffect, useRef } from "preact/hooks";
import { touchScreen } from "../device/environment";
import { canEdit } from "../message/abilities";
import { Quote } from "../message/Quote";
import { IconButton } from "../parts/IconButton";
import { attempt } from "../parts/toast";
import { t } from "../strings";
import { senderName } from "../strings/messages";
import { AttachButton, AttachedFiles, DropZone, pastedFiles } from "./attaching";
import { useDraft } from "./draft";
import { saveEdit, sendDraft } from "./submit";
import { writingIn } from "./writing";

/** In code points, fixed by the protocol, and needed offline too. */
const MAX_LENGTH = 4000;
/** Safari ends a composition before the Enter that confirms it, and marks that key with this code alone. */
const IME_KEY_CODE = 229;

export function Composer({ chat, onSend }: { chat: Chat; onSend: () => void }) {
  const writing = writingIn(chat);
  const draft = useDraft(chat);
  const field = useRef<HTMLTextAreaElement>(null);
  const words = t().composer;

  const editing = writing.editing.value;
  const subject = editing ?? writing.replyTo.value;
  const text = editing ? writing.editedText : draft;
  const hasFile = editing ? !!editing.file : writing.files.value.length > 0;
  const excess = [...text.value.trim()].length - MAX_LENGTH;
  const sendable = (hasFile || !!text.value.trim()) && excess <= 0;

  useLayoutEffect(() => {
    if (subject) field.current?.focus();
  }, [subject]);

  function submit() {
    field.current?.focus();
    if (!sendable) return;
    attempt(() => (editing ? saveEdit(chat, editing) : sendDraft(chat, draft)));
    if (!editing) onSend();
  }

  async function editLast() {
    const last = (await chat.history({ limit: 200 })).findLast(canEdit);
    if (last && !draft.value) writing.edit(last);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    const newLine = event.shiftKey || (touchScreen.value && !event.ctrlKey && !event.metaKey);
    if (event.key === "Enter" && !newLine) submit();
    else if (event.key === "Escape" && subject) writing.cancel();
    else if (event.key === "ArrowUp" && !text.value && !subject && !hasFile) attempt(editLast);
    else return;
    event.preventDefault();
  }

  function attach(files: readonly File[]) {
    writing.attach(files);
    if (!touchScreen.value) field.current?.focus();
  }

  return (
    <div class="composer">
      <p id="excess" role="status">
        {excess > 0 && words.tooLong(excess)}
      </p>
      {subject && (
        <div class="subject" id="subject">
          <Quote original={subject} heading={editing ? words.editing : words.replying(senderName(subject))} />
          <IconButton
            icon="close"
            label={editing ? words.cancelEdit : words.cancelReply}
            onClick={() => {
              writing.cancel();
              field.current?.focus();
            }}
          />
        </div>
      )}
      {!editing && <AttachedFiles writing={writing} />}
      {!editing && <DropZone onFiles={attach} />}
      <div class="writing">
        {/* The style sheet draws an unseen copy of the text, which gives the field its height. */}
        <div class="growing" data-text={text.value.slice(0, MAX_LENGTH)}>
          <textarea
            ref={field}
            rows={1}
            dir="auto"
            value={text.value}
            placeholder={hasFile ? words.caption : words.message}
            aria-label={words.message}
            aria-describedby={subject ? "subject excess" : "excess"}
            aria-invalid={excess > 0}
            data-main-field
            onInput={(event) => (text.value = event.currentTarget.value)}
            onKeyDown={onKeyDown}
            onPaste={(event) => editing || attach(pastedFiles(event))}
          />
        </div>
        {!editing && <AttachButton onFiles={attach} />}
      </div>
      <IconButton
        class="icon-button submit"
        icon={editing ? "check" : "send"}
        label={editing ? words.saveEdit : words.send}
        aria-disabled={!sendable}
        // Taking the focus would close a phone's keyboard.
        onMouseDown={(event) => event.preventDefault()}
        onClick={submit}
      />
    </div>
  );
}
