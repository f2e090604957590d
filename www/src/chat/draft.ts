import type { Chat } from "@bare-chat/client";
import { type Signal, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { attempt } from "../parts/toast";

/** The text in a chat's composer. Each change is stored at once, because a closing page cannot finish a write. */
export function useDraft(chat: Chat): Signal<string> {
  const text = useSignal("");

  useEffect(() => {
    let stored: string | undefined;
    let saving = false;

    /** One write at a time. What is typed meanwhile goes in the next. */
    async function save() {
      if (saving || stored === undefined) return;
      saving = true;
      while (stored !== text.value) {
        stored = text.value;
        // The text is still on the screen, and a banner names a fault of the storage.
        await chat.saveDraft(stored).catch(() => {});
      }
      saving = false;
    }

    attempt(async () => {
      stored = await chat.draft();
      text.value = stored + text.value;
      await save();
    });
    return text.subscribe(save);
  }, [chat, text]);

  return text;
}
