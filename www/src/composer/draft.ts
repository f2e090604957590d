import type { Chat } from "@bare-chat/client";
import { type Signal, useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { attempt } from "../parts/toast";

/** The text in a chat's composer. Each change is stored at once, because a closing page cannot start a write. */
export function useDraft(chat: Chat): Signal<string> {
  const text = useSignal("");

  useLayoutEffect(() => {
    let stored: string | undefined;
    function save() {
      if (stored === undefined || stored === text.value) return;
      stored = text.value;
      // The text is still on the screen, and a banner names a fault of the storage.
      chat.saveDraft(stored).catch(() => {});
    }

    attempt(async () => {
      stored = await chat.draft();
      // A quick typist may have begun already.
      text.value = stored + text.value;
      save();
    });
    return text.subscribe(save);
  }, [chat, text]);

  return text;
}
