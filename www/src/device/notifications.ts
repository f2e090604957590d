// When to notify. The service worker does the showing.

import type { ChatSummary } from "@bare-chat/client";
import { computed, effect, signal } from "@preact/signals";
import { chats, client, connection, me } from "../session";
import { preview } from "../strings/messages";
import { visible } from "./environment";
import { notificationChoice } from "./preferences";
import { registration } from "./worker";

/** Safari on a phone has no `Notification` until the app is on the home screen. */
const currentPermission = () => ("Notification" in window ? Notification.permission : "unsupported");
const permission = signal(currentPermission());
const pushOn = signal(false);

/** With `tab-only` there is no push, so notifications come only while the app is open. */
export const notifications = computed(() => {
  if (permission.value === "unsupported" || !registration.value) return "unsupported";
  if (permission.value === "denied") return "denied";
  if (permission.value === "default" || notificationChoice.value !== "on") return "off";
  return pushOn.value ? "on" : "tab-only";
});

export const notifying = computed(() => notifications.value === "on" || notifications.value === "tab-only");

export function startNotifications(): void {
  // The person may have been to the browser's settings meanwhile.
  visible.subscribe(() => (permission.value = currentPermission()));

  // Signing out ends the push subscription, so whoever signs in next is asked afresh.
  me.subscribe((nick) => {
    if (!nick) notificationChoice.value = "undecided";
  });

  const online = computed(() => connection.value === "online");
  effect(() => {
    if (online.value && registration.value) notePush(client.refreshPush(registration.value));
  });

  // The list changes once for each stored batch, so a backlog costs no notification for each message.
  let before = unreadCounts(chats.value);
  chats.subscribe((list) => {
    for (const chat of list) if (chat.unread > (before.get(chat.id) ?? 0)) announce(chat);
    const now = unreadCounts(list);
    if ([...before.keys()].some((id) => !now.has(id))) withdrawRead();
    before = now;
  });

  // What was pushed while the app was closed may have been read on another device since.
  effect(() => void (online.value && registration.value && withdrawRead()));
}

/** Call it from a click, since the browser asks for permission. */
export async function setNotifications(on: boolean): Promise<void> {
  const worker = registration.value;
  if (!worker) return;
  if (on) permission.value = await Notification.requestPermission();
  else await client.disablePush(worker);
  const granted = on && permission.value === "granted";
  notificationChoice.value = granted ? "on" : "off";
  pushOn.value = false;
  if (granted) notePush(client.enablePush(worker).then(() => true));
}

/** Many browsers cannot reach a push service. The settings then say `tab-only`. */
async function notePush(outcome: Promise<boolean>): Promise<void> {
  pushOn.value = await outcome.catch(() => false);
}

function unreadCounts(list: readonly ChatSummary[]): Map<string, number> {
  return new Map(list.filter((chat) => chat.unread).map((chat) => [chat.id, chat.unread]));
}

function announce(chat: ChatSummary): void {
  if (visible.value || chat.muted || !notifying.value || !chat.last) return;
  registration.value?.active?.postMessage({
    title: (chat.room ? "#" : "@") + chat.title,
    body: preview(chat),
    chat: chat.id,
    key: `${chat.last.key}/${chat.unread}`,
  });
}

async function withdrawRead(): Promise<void> {
  if (permission.peek() !== "granted") return;
  const shown = (await registration.peek()?.getNotifications()) ?? [];
  const unread = unreadCounts(chats.value);
  for (const notification of shown) if (!unread.has(notification.tag)) notification.close();
}
