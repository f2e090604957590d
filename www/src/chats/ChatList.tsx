import type { ChatSummary } from "@bare-chat/client";
import { useEffect, useRef } from "preact/hooks";
import { notifications, setNotifications } from "../device/notifications";
import { notificationChoice } from "../device/preferences";
import { ChatAvatar } from "../parts/Avatar";
import { Empty } from "../parts/Empty";
import { Icon } from "../parts/Icon";
import { IconLink } from "../parts/IconButton";
import { Note } from "../parts/Note";
import { attempt } from "../parts/toast";
import { chatPath } from "../paths";
import { path } from "../route";
import { chats, me } from "../session";
import { t } from "../strings";
import { formatBriefly } from "../strings/dates";
import { chatTitle, preview } from "../strings/messages";
import { Connection } from "./Connection";

export function ChatList() {
  const words = t().list;
  const heading = useRef<HTMLHeadingElement>(null);
  const alone = path.value === "/";
  useEffect(() => {
    if (alone) heading.current?.focus();
  }, [alone]);

  return (
    <nav class="sidebar" aria-labelledby="chats-title">
      <header class="bar">
        <div class="titles">
          <h1 id="chats-title" tabIndex={-1} ref={heading}>
            {words.title}
          </h1>
          <Connection />
        </div>
        <IconLink icon="compose" label={t().newChat.title} to="/new" />
        <IconLink icon="settings" label={t().settings.title} to="/settings" />
      </header>
      {chats.value.length ? (
        <>
          <ul class="chat-list">
            {chats.value.map((chat) => (
              <Entry key={chat.id} chat={chat} current={`${path.value}/`.startsWith(`${chatPath(chat.id)}/`)} />
            ))}
          </ul>
          <NotificationOffer />
        </>
      ) : (
        <Empty icon="chat" title={words.empty} text={words.emptyText(me.value ?? "")}>
          <a class="button primary" href="#/new">
            {words.start}
          </a>
        </Empty>
      )}
    </nav>
  );
}

function Entry({ chat, current }: { chat: ChatSummary; current: boolean }) {
  const { last, unread } = chat;
  return (
    <li>
      <a class="entry" href={`#${chatPath(chat.id)}`} aria-current={current && "page"} data-muted={chat.muted}>
        <ChatAvatar {...chat} />
        <span class="entry-line">
          <bdi class="entry-title">{chatTitle(chat)}</bdi>
          {chat.muted && <Icon name="muted" label={t().list.muted} />}
          {last && <time>{formatBriefly(last.ts)}</time>}
        </span>
        <span class="entry-line">
          <bdi class="entry-preview">{preview(chat)}</bdi>
          {chat.changedKeys.length > 0 && <Icon name="key" label={t().person.keyChanged} />}
          {last?.state === "pending" && <Icon name="clock" label={t().message.pending} />}
          {last?.state === "failed" && <Icon name="warning" label={t().message.failed} />}
          {unread > 0 && <Badge count={unread} />}
        </span>
      </a>
    </li>
  );
}

export function Badge({ count }: { count: number }) {
  return (
    <span class="badge" role="img" aria-label={t().list.unread(count)}>
      {count > 999 ? "999+" : count}
    </span>
  );
}

/** Offered once, when there is a chat to be notified about. The browser asks only after a click. */
function NotificationOffer() {
  if (notificationChoice.value !== "undecided" || notifications.value !== "off") return null;
  const words = t().notifications;
  return (
    <Note text={words.offer}>
      <div class="buttons">
        <button type="button" class="button" onClick={() => (notificationChoice.value = "off")}>
          {words.notNow}
        </button>
        <button type="button" class="button primary" onClick={() => attempt(() => setNotifications(true))}>
          {words.turnOn}
        </button>
      </div>
    </Note>
  );
}
