// The page's side of the service worker.

import { effect, signal } from "@preact/signals";
import { chatPath } from "../paths";
import { go } from "../route";
import { language } from "../strings";
import { visible } from "./environment";

/** Stays `null` where there are no service workers, as in some private windows. */
export const registration = signal<ServiceWorkerRegistration | null>(null);
/** A newer build than this page's is stored, and a reload starts it. */
export const updateReady = signal(false);

export function installWorker(): void {
  const workers = navigator.serviceWorker;
  if (!workers || import.meta.env.DEV) return;

  // Both fail while offline. The installed worker carries on, and the next visit tries again.
  effect(() => void workers.register(`sw.js?language=${language.value}`).catch(() => {}));
  effect(() => void (visible.value && registration.value?.update().catch(() => {})));

  workers.ready.then((ready) => (registration.value = ready));
  workers.addEventListener("controllerchange", () => {
    // Once the new worker has dropped the other builds, this script is still stored only if it is the newest.
    const compare = async () => (updateReady.value = !(await caches.match(import.meta.url, { ignoreVary: true })));
    workers.controller?.addEventListener("statechange", compare);
  });
  workers.addEventListener("message", (event) => go(chatPath(event.data.open)));
}
