import type { Message } from "@bare-chat/client";
import { me, summaryOf } from "../session";

/** Whether one can reply or react to it. */
export function canAnswer(message: Message): boolean {
  const onItsWay = message.state === "sent" || message.state === "pending";
  return message.kind === "text" && onItsWay && summaryOf(message.chat)?.room?.joined !== false;
}

export function canEdit(message: Message): boolean {
  return message.from === me.value && canAnswer(message);
}
