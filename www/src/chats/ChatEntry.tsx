import type { ChatSummary } from "@bare-chat/client";
import { ChatAvatar } from "../parts/Avatar";
import { Badge } from "../parts/Badge";
import { Icon } from "../parts/Icon";
import { chatPath } from "../paths";
import { t } from "../strings";
import { formatBriefly } from "../strings/dates";
import { chatTitle, preview } from "../strings/messages";

export function ChatEntry({ chat, current, onClick }: { chat: ChatSummary; current?: boolean; onClick?: () => void }) {
  const { last, unread } = chat;
  return (
    <li>
      <a
        class="entry"
        href={`#${chatPath(chat.id)}`}
        aria-current={current && "page"}
        data-muted={chat.muted}
        data-stop
        onClick={onClick}
      >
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
          {last?.state === "failed" && <Icon name="warning" label={t().message.failed[last.amends ?? "message"]} />}
          {unread > 0 && <Badge count={unread} />}
        </span>
      </a>
    </li>
  );
}
