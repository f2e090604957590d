import type { Chat, Message } from "@bare-chat/client";
import { Avatar, tint } from "../parts/Avatar";
import { Icon } from "../parts/Icon";
import { IconButton } from "../parts/IconButton";
import { attempt } from "../parts/toast";
import { me } from "../session";
import { explain, t } from "../strings";
import { formatDay, formatTime } from "../strings/dates";
import { messageText } from "../strings/messages";
import { LinkedText } from "./LinkedText";
import type { MenuTarget } from "./MessageMenu";

interface Props {
  chat: Chat;
  message: Message;
  startsDay: boolean;
  startsUnread: boolean;
  startsGroup: boolean;
  endsGroup: boolean;
  /** Tab stops at one message only, and the arrow keys go on from there. */
  tabStop: boolean;
  onMenu: (target: MenuTarget) => void;
}

export function MessageRow(props: Props) {
  const { message } = props;
  return (
    <li>
      {props.startsDay && <h2 class="day">{formatDay(message.ts)}</h2>}
      {props.startsUnread && <h2 class="unread-line">{t().chat.newMessages}</h2>}
      {message.kind === "notice" ? (
        <p class="notice" data-anchor>
          {messageText(message)}
        </p>
      ) : (
        <Bubble {...props} />
      )}
      {message.state === "failed" && <Failure {...props} />}
    </li>
  );
}

function Bubble({ chat, message, startsGroup, endsGroup, tabStop, onMenu }: Props) {
  const own = message.from === me.value;
  const signed = !own && chat.id.startsWith("room:");
  const words = t().message;
  return (
    <div
      class="message"
      data-anchor
      data-own={own}
      data-signed={signed}
      data-state={message.state}
      data-starts={startsGroup}
      data-ends={endsGroup}
    >
      {signed && endsGroup && <Avatar nick={message.from} />}
      <div class="bubble">
        <b class={signed && startsGroup ? "sender" : "for-readers"} style={tint(message.from)}>
          {own ? t().you : message.from}
        </b>
        <div class="body">
          <p class="text">{message.text === null ? messageText(message) : <LinkedText text={message.text} />}</p>
          <span class="meta">
            <time>{formatTime(message.ts)}</time>
            {own && message.state === "sent" && <Icon name="check" label={words.sent} />}
            {message.state === "pending" && <Icon name="clock" label={words.pending} />}
          </span>
        </div>
        <IconButton
          icon="more"
          label={words.actions}
          aria-haspopup="dialog"
          tabIndex={tabStop ? 0 : -1}
          onKeyDown={stepWithArrows}
          onClick={(event) => onMenu({ message, near: (event.currentTarget as Element).getBoundingClientRect() })}
        />
      </div>
    </div>
  );
}

function Failure({ chat, message }: Props) {
  const words = t().message;
  return (
    <div class="failure">
      <p role="alert">
        {words.failed}. {message.reason && explain(message.reason)}
      </p>
      <button type="button" class="button" onClick={() => attempt(() => chat.retry(message.key))}>
        {words.retry}
      </button>
      <button type="button" class="button" onClick={() => attempt(() => chat.deleteMessage(message))}>
        {words.discard}
      </button>
    </div>
  );
}

function stepWithArrows(event: KeyboardEvent): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const buttons = [...document.querySelectorAll<HTMLElement>(".bubble > button")];
  buttons[buttons.indexOf(event.currentTarget as HTMLElement) + step]?.focus();
}
