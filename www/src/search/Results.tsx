import type { Message } from "@bare-chat/client";
import { useEffect, useRef } from "preact/hooks";
import { openAt } from "../chat/reading";
import { identity } from "../chat/rows";
import { ChatEntry } from "../chats/ChatEntry";
import { Avatar, ChatAvatar } from "../parts/Avatar";
import { Empty } from "../parts/Empty";
import { useInView } from "../parts/inView";
import { Note } from "../parts/Note";
import { chats, summaryOf } from "../session";
import { describe, t } from "../strings";
import { formatBriefly } from "../strings/dates";
import { chatTitle, fullText, senderName, senderPrefix } from "../strings/messages";
import { Excerpt, plain } from "./Excerpt";
import { useFound } from "./found";
import { clearSearch, query, scope } from "./state";

/** The chats whose name has the query, then the messages. */
export function Results() {
  const words = t().search;
  const found = useFound(query.value, scope.value);
  const name = plain(query.value.normalize().replace(/^@(?=.)/, ""));
  const named = scope.value ? [] : chats.value.filter((chat) => plain(chatTitle(chat).normalize()).includes(name));
  const count = found.messages.length;

  const list = useRef<HTMLDivElement>(null);
  useEffect(() => list.current?.scrollTo(0, 0), [found.query]);

  return (
    <div class="chat-list results" ref={list} data-state={found.state}>
      {named.length > 0 && (
        <>
          <h2>{t().list.title}</h2>
          <ul>
            {named.map((chat) => (
              <ChatEntry key={chat.id} chat={chat} onClick={clearSearch} />
            ))}
          </ul>
        </>
      )}
      {count > 0 && (
        <>
          <h2>{t().chat.messages}</h2>
          <ul>
            {found.messages.map((message) => (
              <Result key={`${message.chat}/${identity(message)}`} message={message} query={found.query} />
            ))}
          </ul>
        </>
      )}
      {found.state === "paused" && <More key={count} onInView={found.more} />}
      <div role="status">
        {found.state === "searching" && <small class="late">{words.searching}</small>}
        {found.state === "done" && count > 0 && <small>{words.count(count)}</small>}
        {found.state === "done" && !count && !named.length && !found.error && (
          <Empty icon="search" title={words.nothing} text={words.nothingText} />
        )}
      </div>
      {!!found.error && <Note tone="error" text={describe(found.error)} />}
    </div>
  );
}

function Result({ message, query }: { message: Message; query: string }) {
  const chat = scope.value ? undefined : summaryOf(message.chat);
  return (
    <li>
      <button type="button" class="entry" data-stop onClick={() => openAt(message)}>
        {chat ? <ChatAvatar {...chat} /> : <Avatar nick={message.from} />}
        <span class="entry-line">
          <bdi class="entry-title">{chat ? chatTitle(chat) : senderName(message)}</bdi>
          <time>{formatBriefly(message.ts)}</time>
        </span>
        <span class="entry-excerpt">
          {chat && senderPrefix(message)}
          <Excerpt text={fullText(message)} query={query} />
        </span>
      </button>
    </li>
  );
}

function More({ onInView }: { onInView: () => void }) {
  const end = useRef<HTMLDivElement>(null);
  const inView = useInView(end, ".results");
  useEffect(() => {
    if (inView) onInView();
  }, [inView]);
  return <div ref={end} />;
}
