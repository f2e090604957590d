// Every notification is shown here, one for each chat, whether a push or a hidden tab asks for it.

import { chatPath } from "../src/paths";
import { newMessage } from "../src/strings/push";

declare const self: ServiceWorkerGlobalScope;

interface Arrival {
  title: string;
  body: string;
  chat: string;
  /** Names the message, since every hidden tab reports it. */
  key?: string;
}

/** A push never has the message's text. The page puts its language in this script's address. */
export function showPush({ title, chat }: Arrival): Promise<void> {
  const russian = new URLSearchParams(self.location.search).get("language") === "ru";
  return show({ title, chat, body: russian ? newMessage.ru : newMessage.en });
}

const lastShown = new Map<string, string | undefined>();

export async function showFromTab(arrival: Arrival): Promise<void> {
  if (lastShown.get(arrival.chat) === arrival.key) return;
  lastShown.set(arrival.chat, arrival.key);
  const tabs = await self.clients.matchAll({ type: "window" });
  if (tabs.every((tab) => tab.visibilityState === "hidden")) await show(arrival);
}

export async function openChat(chat: string): Promise<void> {
  const [tab] = await self.clients.matchAll({ type: "window" });
  if (tab) {
    tab.postMessage({ open: chat });
    await tab.focus();
  } else {
    await self.clients.openWindow(`./#${chatPath(chat)}`);
  }
}

function show({ title, body, chat }: Arrival): Promise<void> {
  // Without `renotify`, a chat's second notification would replace its first in silence.
  const options = { body, tag: chat, icon: "icon-192.png", renotify: true };
  return self.registration.showNotification(title, options);
}
