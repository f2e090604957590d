import type { Message } from "@bare-chat/client";
import { t } from "../strings";
import { gist, senderName } from "../strings/messages";

interface Props {
  /** Absent if this device does not have it. */
  original?: Message;
  /** In place of the sender's name. */
  heading?: string;
  tabIndex?: number;
  onClick?: () => void;
}

/** One line of a message that another refers to. */
export function Quote({ original, heading, tabIndex, onClick }: Props) {
  if (!original) return <p class="quote missing">{t().message.originalMissing}</p>;
  const thumbnail = original.file?.picture?.thumbnail;
  const content = (
    <>
      {thumbnail && <img src={thumbnail} alt="" />}
      <span>
        <b>
          {!heading && <span class="for-readers">{t().message.inReplyTo} </span>}
          {heading ?? senderName(original)}
        </b>
        <bdi>{gist(original)}</bdi>
      </span>
    </>
  );
  if (!onClick) return <p class="quote">{content}</p>;
  return (
    <button type="button" class="quote" tabIndex={tabIndex} onClick={onClick}>
      {content}
    </button>
  );
}
