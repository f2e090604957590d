import { attempt } from "../parts/toast";
import { explain, t } from "../strings";
import { formatDay } from "../strings/dates";
import { messageText } from "../strings/messages";
import { Bubble, type BubbleProps } from "./Bubble";

interface Props extends BubbleProps {
  startsDay: boolean;
  startsUnread: boolean;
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

function Failure({ chat, message }: Props) {
  const words = t().message;
  return (
    <div class="failure">
      <p role="alert">
        {words.failed[message.amends ?? "message"]}. {message.reason && explain(message.reason)}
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
