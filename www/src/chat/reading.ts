// Where a chat opens, where its "new messages" line stands, and when it counts as read.

import type { Chat, Message } from "@bare-chat/client";
import { effect, signal } from "@preact/signals";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { visible } from "../device/environment";
import { attempt } from "../parts/toast";
import { chatPath } from "../paths";
import { go } from "../route";
import { summaryOf } from "../session";
import { Rows } from "./rows";

const wanted = signal<Message | null>(null);

/** Opens a message's chat at that message. */
export function openAt(message: Message): void {
  wanted.value = message;
  go(chatPath(message.chat));
}

export function useReading(chat: Chat) {
  const reading = useMemo(
    () => ({
      rows: new Rows(chat),
      /** False until the rows that the chat opens on are loaded. */
      ready: signal(false),
      /** The id under the "new messages" line. It outlasts reading, so that the reader keeps their place. */
      firstUnread: signal<string | null>(null),
    }),
    [chat],
  );

  useLayoutEffect(() => {
    const { rows, ready, firstUnread } = reading;

    function revealWanted(): Promise<void> | undefined {
      const message = wanted.peek();
      if (message?.chat !== chat.id) return;
      wanted.value = null;
      return attempt(() => rows.reveal(message));
    }

    /** A chat counts as read only while its end is on a visible screen. */
    function noteUnread() {
      const summary = summaryOf(chat.id);
      if (!summary?.unread) return;
      // A banner names a fault of the storage, and the count simply stays.
      if (visible.value && ready.value && rows.following.value) chat.markRead().catch(() => {});
      else firstUnread.value = summary.unreadFrom;
    }

    rows.open();
    const unreadFrom = summaryOf(chat.id)?.unreadFrom;
    const opening = revealWanted() ?? (unreadFrom && attempt(() => rows.bring(unreadFrom)));
    Promise.resolve(opening).then(() => (ready.value = true));
    const stops = [wanted.subscribe(revealWanted), effect(noteUnread), () => rows.close()];
    return () => {
      for (const stop of stops) stop();
    };
  }, [chat, reading]);

  return reading;
}
