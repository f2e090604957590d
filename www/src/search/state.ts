// What is being searched for, and how a search begins and ends.

import type { ChatId } from "@bare-chat/client";
import { computed, signal } from "@preact/signals";
import { createRef } from "preact";
import { chatPath } from "../paths";
import { go, path } from "../route";
import { me } from "../session";

export const typed = signal("");
export const query = computed(() => typed.value.trim());
/** The one chat that is searched, or `null` for all. */
export const scope = signal<ChatId | null>(null);
export const field = createRef<HTMLInputElement>();
/** The field takes the focus as soon as it is on the screen. */
export const wantsFocus = signal(false);

/** On a narrow screen a search takes the place of the chat in which it began, and closing it leads back. */
let leftChat: ChatId | null = null;

export function startSearch(chat: ChatId | null): void {
  const hidden = !field.current?.checkVisibility();
  scope.value = chat;
  leftChat = hidden ? chat : null;
  wantsFocus.value = !!field.current;
  if (hidden) go("/");
}

export function closeSearch(): void {
  if (leftChat) go(chatPath(leftChat));
  else field.current?.focus();
  clearSearch();
}

export function clearSearch(): void {
  typed.value = "";
  scope.value = null;
  leftChat = null;
}

me.subscribe(clearSearch);
path.subscribe((at) => at !== "/" && !query.value && clearSearch());
