// The service worker: keeps the app available offline and shows notifications.

import { openChat, showFromTab, showPush } from "./notifications";
import { answer, dropOtherBuilds, storeBuild } from "./offline";

declare const self: ServiceWorkerGlobalScope;

self.addEventListener("install", (event) => event.waitUntil(storeBuild().then(() => self.skipWaiting())));
self.addEventListener("activate", (event) => event.waitUntil(dropOtherBuilds().then(() => self.clients.claim())));
self.addEventListener("fetch", (event) => {
  const response = answer(event.request);
  if (response) event.respondWith(response);
});

self.addEventListener("push", (event) => event.waitUntil(showPush(event.data?.json())));
self.addEventListener("message", (event) => event.waitUntil(showFromTab(event.data)));
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openChat(event.notification.tag));
});
