// Hands what was written to the client. Whatever the client refuses goes back into the composer.

import type { Chat, Message } from "@bare-chat/client";
import type { Signal } from "@preact/signals";
import { writingIn } from "./writing";

/** Each file is a message of its own, and the first carries the text and the reply. */
export async function sendDraft(chat: Chat, draft: Signal<string>): Promise<void> {
  const writing = writingIn(chat);
  const [text, replyTo, [first, ...rest]] = [draft.value.trim(), writing.replyTo.value, writing.files.value];
  // In this order, so that a text is always stored as a draft or as a message.
  const sending = first ? chat.sendFile(first, { text, replyTo }) : chat.send(text, { replyTo });
  draft.value = "";
  writing.replyTo.value = null;
  writing.files.value = [];

  try {
    await sending;
  } catch (error) {
    draft.value = [text, draft.value].filter(Boolean).join("\n");
    writing.replyTo.value ??= replyTo;
    if (first) writing.attach([first, ...rest]);
    throw error;
  }

  for (const [index, file] of rest.entries()) {
    await chat.sendFile(file).catch((error) => {
      writing.attach(rest.slice(index));
      throw error;
    });
  }
}

export async function saveEdit(chat: Chat, message: Message): Promise<void> {
  const writing = writingIn(chat);
  const text = writing.editedText.value.trim();
  writing.cancel();
  if (text === message.text) return;
  await chat.edit(message, text).catch((error) => {
    writing.edit(message);
    writing.editedText.value = text;
    throw error;
  });
}
