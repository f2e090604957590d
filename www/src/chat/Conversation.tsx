import type { Chat, ChatSummary } from "@bare-chat/client";
import { Connection } from "../chats/Connection";
import { ChatAvatar } from "../parts/Avatar";
import { Badge } from "../parts/Badge";
import { Empty } from "../parts/Empty";
import { useInitialFocus } from "../parts/focus";
import { Icon } from "../parts/Icon";
import { IconButton } from "../parts/IconButton";
import { Back } from "../parts/Page";
import { attempt } from "../parts/toast";
import { detailsPath } from "../paths";
import { startSearch } from "../search/state";
import { me, summaryOf } from "../session";
import { t } from "../strings";
import { chatTitle, preview } from "../strings/messages";
import { Footer } from "./Footer";
import { MessageList } from "./MessageList";
import { useReading } from "./reading";

/** `peer` is the other person of a direct chat, which has no summary before its first message. */
export function Conversation({ chat, peer }: { chat: Chat; peer?: string }) {
  const summary = summaryOf(chat.id);
  const { rows, ready, firstUnread } = useReading(chat);
  const words = t().chat;
  const toEnd = () => attempt(() => rows.follow());

  function onSend() {
    firstUnread.value = null;
    toEnd();
  }

  return (
    <section class="pane conversation" ref={useInitialFocus()}>
      <Header {...(summary ?? { id: chat.id, title: peer ?? "", room: null })} />
      <div class="history">
        {ready.value && rows.shown.value.length > 0 && (
          <MessageList chat={chat} rows={rows} firstUnread={firstUnread.value} />
        )}
        {!summary?.last &&
          !rows.shown.value.length &&
          (peer === me.value ? (
            <Empty icon="notes" title={words.notes} text={words.notesText} />
          ) : (
            <Empty icon="lock" title={words.empty} text={words.emptyText} />
          ))}
        {!rows.following.value && (
          <button type="button" class="icon-button jump" title={words.jump} onClick={toEnd}>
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
      {summaryOf(chat.id) && (
        <IconButton icon="search" label={t().search.inChat} onClick={() => startSearch(chat.id)} />
      )}
      <a class="icon-button details" href={`#${detailsPath(chat.id)}`} title={t().chat.details}>
        <Icon name="info" label={t().chat.details} />
      </a>
    </header>
  );
}
