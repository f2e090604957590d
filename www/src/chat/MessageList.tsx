import type { Chat, Message } from "@bare-chat/client";
import { useCallback, useState } from "preact/hooks";
import { startOfDay } from "../device/environment";
import { attempt } from "../parts/toast";
import { t } from "../strings";
import { type MenuTarget, MessageMenu } from "./MessageMenu";
import { MessageRow } from "./MessageRow";
import { identity, type Rows } from "./rows";
import { type Position, Scroller } from "./Scroller";

/** One person's messages form a group while they follow each other this closely. */
const GROUP_MS = 5 * 60 * 1000;

export function MessageList({ chat, rows }: { chat: Chat; rows: Rows }) {
  const [menu, setMenu] = useState<MenuTarget | null>(null);
  const shown = rows.shown.value;
  const lastText = shown.findLast((message) => message.kind === "text");
  const firstUnread = rows.firstUnread.value && identity(rows.firstUnread.value);

  const onPosition = useCallback(
    ({ nearTop, nearEnd, atEnd }: Position) => {
      if (nearEnd && rows.hasNewer) return rows.showNewer();
      if (atEnd) rows.follow();
      else rows.hold();
      if (nearTop) attempt(() => rows.showOlder());
    },
    [rows],
  );

  const continues = (earlier: Message | undefined, later: Message | undefined) =>
    !!earlier && !!later && identity(later) !== firstUnread && sameGroup(earlier, later);

  return (
    <>
      <Scroller label={t().chat.messages} following={rows.following.value} onPosition={onPosition}>
        {shown.map((message, index) => {
          const previous = shown[index - 1] ?? rows.before.value;
          return (
            <MessageRow
              key={identity(message)}
              chat={chat}
              message={message}
              startsDay={!previous || !sameDay(previous, message)}
              startsUnread={identity(message) === firstUnread}
              startsGroup={!continues(previous, message)}
              endsGroup={!continues(message, shown[index + 1])}
              tabStop={message === lastText}
              onMenu={setMenu}
            />
          );
        })}
      </Scroller>
      {menu && <MessageMenu chat={chat} {...menu} onClose={() => setMenu(null)} />}
    </>
  );
}

function sameDay(earlier: Message, later: Message): boolean {
  return startOfDay(earlier.ts) === startOfDay(later.ts);
}

function sameGroup(earlier: Message, later: Message): boolean {
  const bothText = earlier.kind === "text" && later.kind === "text";
  return bothText && earlier.from === later.from && later.ts - earlier.ts < GROUP_MS && sameDay(earlier, later);
}
