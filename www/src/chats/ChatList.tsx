import { useEffect, useRef } from "preact/hooks";
import { notifications, setNotifications } from "../device/notifications";
import { notificationChoice } from "../device/preferences";
import { Empty } from "../parts/Empty";
import { stepWithArrows } from "../parts/focus";
import { IconLink } from "../parts/IconButton";
import { Note } from "../parts/Note";
import { attempt } from "../parts/toast";
import { chatPath } from "../paths";
import { path } from "../route";
import { Results } from "../search/Results";
import { SearchField } from "../search/SearchField";
import { closeSearch, field, query } from "../search/state";
import { chats, me } from "../session";
import { t } from "../strings";
import { ChatEntry } from "./ChatEntry";
import { Connection } from "./Connection";

export function ChatList() {
  const words = t().list;
  const heading = useRef<HTMLHeadingElement>(null);
  const alone = path.value === "/";
  useEffect(() => {
    if (alone && document.activeElement !== field.current) heading.current?.focus();
  }, [alone]);

  return (
    <nav class="sidebar" aria-labelledby="chats-title" onKeyDown={onKeyDown}>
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
        <Chats />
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

function onKeyDown(event: KeyboardEvent): void {
  if (event.isComposing) return;
  if (event.key === "Escape") closeSearch();
  else stepWithArrows(event, "[data-stop]");
}

function Chats() {
  const isOpen = (id: string) => `${path.value}/`.startsWith(`${chatPath(id)}/`);
  return (
    <>
      <SearchField />
      {query.value ? (
        <Results />
      ) : (
        <ul class="chat-list">
          {chats.value.map((chat) => (
            <ChatEntry key={chat.id} chat={chat} current={isOpen(chat.id)} />
          ))}
        </ul>
      )}
      <NotificationOffer />
    </>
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
