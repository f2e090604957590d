// Words for what is in a chat.

import type { ChatSummary, Message, Notice } from "@bare-chat/client";
import { me } from "../session";
import { listNicks, t } from ".";

const PREVIEW_LENGTH = 200;

export function chatTitle({ room, title }: Pick<ChatSummary, "room" | "title">): string {
  return !room && title === me.value ? t().chat.notes : title;
}

export function senderName({ from }: Message): string {
  return from === me.value ? t().you : from;
}

/** The message's text, or what stands in for it. */
export function messageText(message: Message): string {
  const words = t().message;
  if (message.notice) return noticeText(message.notice);
  if (message.amends === "reaction" && !message.text) return t().reaction.withdrawn;
  return message.text ?? (message.reason === "undecryptable" ? words.undecryptable : words.awaitingKey);
}

/** All that a search looks at. */
export function fullText({ file, text }: Message): string {
  return [file && `📎 ${file.name}`, text].filter(Boolean).join(" ");
}

/** The start of a message, in one line. */
export function gist(message: Message): string {
  const { file, text } = message;
  const described = file?.picture ? `📷 ${text || t().file.picture}` : file && `📎 ${text || file.name}`;
  return [...(described ?? messageText(message))].slice(0, PREVIEW_LENGTH).join("");
}

/** Names the sender where that is not obvious from the chat. */
export function senderPrefix(message: Message): string {
  const obvious = message.notice || message.chat === `dm:${message.from}`;
  return obvious ? "" : `${senderName(message)}: `;
}

export function preview({ last }: ChatSummary): string {
  return last ? senderPrefix(last) + gist(last) : "";
}

function noticeText(notice: Notice): string {
  const words = t().notice;
  switch (notice.type) {
    case "entered":
      return words.entered(listNicks(notice.nicks));
    case "joined":
    case "left":
      return words[notice.type](listNicks(notice.nicks), notice.nicks.length);
    case "owner":
      return words.owner(listNicks([notice.nick]));
    case "renamed":
      return words.renamed(notice.name);
    case "exited":
      return words.exited;
  }
}
