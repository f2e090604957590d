import type { Chat, Message, Reference } from "@bare-chat/client";
import { useCallback, useState } from "preact/hooks";
import { startOfDay } from "../device/environment";
import { MessageRow } from "../message/MessageRow";
import { attempt } from "../parts/toast";
import { t } from "../strings";
import { identity, type Rows } from "./rows";
import { type Position, Scroller } from "./Scroller";

/** One person's messages form a group while they follow each other this closely. */
const GROUP_MS = 5 * 60 * 1000;

export function MessageList({ chat, rows, firstUnread }: { chat: Chat; rows: Rows; firstUnread: string | null }) {
  const [focused, setFocused] = useState<Message | null>(null);
  const [shown, found, hasNewer] = [rows.shown.value, rows.found.value, rows.hasNewer.value];
  const tabStop = shown.find((message) => is(message, focused)) ?? shown.findLast((message) => message.kind === "text");
  const reveal = useCallback((message: Message) => attempt(() => rows.reveal(message)), [rows]);

  function onPosition({ nearTop, nearEnd, atEnd }: Position) {
    if (nearEnd && hasNewer) return attempt(() => rows.showNewer());
    if (atEnd) attempt(() => rows.follow());
    else rows.hold();
    if (nearTop) attempt(() => rows.showOlder());
  }

  const continues = (earlier: Message | undefined, later: Message | undefined) =>
    !!earlier && !!later && later.id !== firstUnread && sameGroup(earlier, later);

  return (
    <Scroller
      label={t().chat.messages}
      following={rows.following.value}
      found={found}
      onPosition={onPosition}
      onLeave={() => setFocused(null)}
    >
      {shown.map((message, index) => {
        const previous = shown[index - 1] ?? rows.before.value;
        return (
          <MessageRow
            key={identity(message)}
            chat={chat}
            message={message}
            startsDay={!previous || !sameDay(previous, message)}
            startsUnread={message.id === firstUnread}
            startsGroup={!continues(previous, message)}
            endsGroup={!continues(message, shown[index + 1])}
            found={is(message, found)}
            tabIndex={message === tabStop ? 0 : -1}
            onFocus={setFocused}
            onReveal={reveal}
          />
        );
      })}
    </Scroller>
  );
}

function is(message: Message, other: Reference | null): boolean {
  return message.key === other?.key && message.from === other.from;
}

function sameDay(earlier: Message, later: Message): boolean {
  return startOfDay(earlier.ts) === startOfDay(later.ts);
}

function sameGroup(earlier: Message, later: Message): boolean {
  const bothText = earlier.kind === "text" && later.kind === "text";
  return bothText && earlier.from === later.from && later.ts - earlier.ts < GROUP_MS && sameDay(earlier, later);
}
