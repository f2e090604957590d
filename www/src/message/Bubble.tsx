import type { Chat, Message } from "@bare-chat/client";
import { useRef } from "preact/hooks";
import { writingIn } from "../composer/writing";
import { touchScreen } from "../device/environment";
import { Attachment } from "../files/Attachment";
import { Avatar, tint } from "../parts/Avatar";
import { stepWithArrows } from "../parts/focus";
import { Icon } from "../parts/Icon";
import { IconButton } from "../parts/IconButton";
import { attempt } from "../parts/toast";
import { me } from "../session";
import { t } from "../strings";
import { formatTime } from "../strings/dates";
import { messageText, senderName } from "../strings/messages";
import { canAnswer } from "./abilities";
import { LinkedText } from "./LinkedText";
import { openMenu } from "./menu";
import { Quote } from "./Quote";
import { Reactions } from "./Reactions";
import { useSwipe } from "./swipe";
import { showVersions } from "./versions";

/** What the parts of a bubble are given. */
export interface MessageProps {
  chat: Chat;
  message: Message;
  /** Tab stops in one message only, and the arrow keys go on from there. */
  tabIndex: number;
}

export interface BubbleProps extends MessageProps {
  startsGroup: boolean;
  endsGroup: boolean;
  /** The reader jumped to it. */
  found: boolean;
  onFocus: (message: Message) => void;
  onReveal: (message: Message) => void;
}

export function Bubble({ startsGroup, endsGroup, found, onFocus, onReveal, ...props }: BubbleProps) {
  const { chat, message, tabIndex } = props;
  const { quoted, file } = message;
  const own = message.from === me.value;
  const signed = !own && chat.id.startsWith("room:");
  const row = useRef<HTMLDivElement>(null);
  const hadSelection = useRef(false);
  const swipe = useSwipe(
    () => canAnswer(message),
    () => writingIn(chat).reply(message),
  );

  function onContextMenu(event: MouseEvent) {
    // The browser's own menu serves links and selected text better.
    if ((event.target as Element).closest("a") || hadSelection.current) return;
    event.preventDefault();
    attempt(() => openMenu(chat, message, { left: event.clientX, bottom: event.clientY }));
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: these are short cuts to the button inside.
    <div
      ref={row}
      class="message"
      data-anchor
      data-own={own}
      data-signed={signed}
      data-state={message.state}
      data-starts={startsGroup}
      data-ends={endsGroup}
      data-found={found}
      onFocusIn={() => onFocus(message)}
      onKeyDown={(event) => stepWithArrows(event, ".actions", row.current?.querySelector(".actions"))}
      // On a Mac, the right click itself selects a word.
      onMouseDown={() => (hadSelection.current = !!getSelection()?.toString())}
      onContextMenu={onContextMenu}
      {...(touchScreen.value && swipe)}
    >
      {signed && endsGroup && <Avatar nick={message.from} />}
      <div class="bubble" data-file={!!file}>
        <b class={signed && startsGroup ? "sender" : "for-readers"} style={tint(message.from)}>
          {senderName(message)}
        </b>
        {message.replyTo && (
          <Quote original={quoted} tabIndex={tabIndex} onClick={quoted && (() => onReveal(quoted))} />
        )}
        {file && <Attachment {...props} file={file} />}
        <Body {...props} />
        {message.reactions && <Reactions {...props} />}
        <IconButton
          class="icon-button actions"
          icon="more"
          label={t().message.actions}
          aria-haspopup="dialog"
          tabIndex={tabIndex}
          onClick={(event) => {
            const button = (event.currentTarget as Element).getBoundingClientRect();
            attempt(() => openMenu(chat, message, button));
          }}
        />
      </div>
    </div>
  );
}

function Body({ message, tabIndex }: MessageProps) {
  const { text, versions, state } = message;
  const words = t().message;
  return (
    <div class="body">
      {(text || !message.file) && <p class="text">{text ? <LinkedText text={text} /> : messageText(message)}</p>}
      <span class="meta">
        {versions && (
          <button type="button" aria-haspopup="dialog" tabIndex={tabIndex} onClick={() => showVersions(versions)}>
            {words.edited}
          </button>
        )}
        <time>{formatTime(message.ts)}</time>
        {state === "sent" && message.from === me.value && <Icon name="check" label={words.sent} />}
        {state === "pending" && <Icon name="clock" label={words.pending} />}
      </span>
    </div>
  );
}
