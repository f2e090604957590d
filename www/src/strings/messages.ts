// Words for what is in a chat.

import type { ChatSummary, Message, Notice } from "@bare-chat/client";
import { me } from "../session";
import { listNicks, t } from ".";

const PREVIEW_LENGTH = 200;

export function chatTitle({ room, title }: Pick<ChatSummary, "room" | "title">): string {
  return !room && title === me.value ? t().chat.notes : title;
}

export function messageText(message: Message): string {
  if (message.notice) return noticeText(message.notice);
  return message.text ?? (message.reason === "undecryptable" ? t().message.undecryptable : t().message.awaitingKey);
}

/** The start of a chat's last message, after its sender where that is not obvious. */
export function preview({ id, last, room }: ChatSummary): string {
  if (!last) return "";
  const text = [...messageText(last)].slice(0, PREVIEW_LENGTH).join("");
  if (last.notice || id === `dm:${me.value}`) return text;
  if (last.from === me.value) return `${t().you}: ${text}`;
  return room ? `${last.from}: ${text}` : text;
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
