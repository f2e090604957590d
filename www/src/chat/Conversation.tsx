import type { Chat, ChatSummary } from "@bare-chat/client";
import { effect } from "@preact/signals";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { Badge } from "../chats/ChatList";
import { Connection } from "../chats/Connection";
import { visible } from "../device/environment";
import { ChatAvatar } from "../parts/Avatar";
import { Empty } from "../parts/Empty";
import { Icon } from "../parts/Icon";
import { Back, useInitialFocus } from "../parts/Page";
import { attempt } from "../parts/toast";
import { detailsPath } from "../paths";
import { me, summaryOf } from "../session";
import { t } from "../strings";
import { chatTitle, preview } from "../strings/messages";
import { Footer } from "./Footer";
import { MessageList } from "./MessageList";
import { Rows } from "./rows";

/** `peer` is the other person of a direct chat, which has no summary before its first message. */
export function Conversation({ chat, peer }: { chat: Chat; peer?: string }) {
  const summary = summaryOf(chat.id);
  const rows = useRows(chat);
  const words = t().chat;

  function onSend() {
    rows.markUnread(undefined);
    rows.follow();
  }

  return (
    <section class="pane conversation" ref={useInitialFocus()}>
      <Header {...(summary ?? { id: chat.id, title: peer ?? "", room: null })} />
      <div class="history">
        {rows.ready.value && rows.shown.value.length > 0 && <MessageList chat={chat} rows={rows} />}
        {!summary?.last &&
          !rows.shown.value.length &&
          (peer === me.value ? (
            <Empty icon="notes" title={words.notes} text={words.notesText} />
          ) : (
            <Empty icon="lock" title={words.empty} text={words.emptyText} />
          ))}
        {!rows.following.value && (
          <button type="button" class="icon-button jump" title={words.jump} onClick={() => rows.follow()}>
            <Icon name="down" label={words.jump} />
            {!!summary?.unread && <Badge count={summary.unread} />}
          </button>
        )}
      </div>
      {/* The list itself is no live region, or it would read out every older page too. */}
      <p class="for-readers" aria-live="polite">
        {summary?.last && summary.last.from !== me.value && <span key={summary.last.key}>{preview(summary)}</span>}
      </p>
      <Footer chat={chat} peer={peer} onSend={onSend} />
    </section>
  );
}

/** A chat counts as read only while its end is on a visible screen. */
function useRows(chat: Chat): Rows {
  const rows = useMemo(() => new Rows(chat), [chat]);
  useLayoutEffect(() => {
    attempt(() => rows.open(summaryOf(chat.id)));
    const stop = effect(() => {
      const summary = summaryOf(chat.id);
      if (!summary?.unread) return;
      // A banner names a fault of the storage, and the count simply stays.
      if (visible.value && rows.ready.value && rows.following.value) chat.markRead().catch(() => {});
      else rows.markUnread(summary);
    });
    return () => {
      stop();
      rows.close();
    };
  }, [chat, rows]);
  return rows;
}

function Header(chat: Pick<ChatSummary, "id" | "title" | "room">) {
  return (
    <header class="bar">
      <Back to="/" />
      <ChatAvatar {...chat} />
      <div class="titles">
        <h1 tabIndex={-1} dir="auto">
          {chatTitle(chat)}
        </h1>
        <Connection />
        {chat.room?.joined && <small>{t().room.members(chat.room.members.length)}</small>}
      </div>
      <a class="icon-button details" href={`#${detailsPath(chat.id)}`} title={t().chat.details}>
        <Icon name="info" label={t().chat.details} />
      </a>
    </header>
  );
}
