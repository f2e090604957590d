// What the browser tells us about its surroundings, as signals.

import { type ReadonlySignal, signal } from "@preact/signals";

export const prefersDark = media("(prefers-color-scheme: dark)");
/** The keyboard is probably on the screen: Enter makes a new line, and nothing opens it unasked. */
export const touchScreen = media("(pointer: coarse)");

export const visible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (visible.value = !document.hidden));

/** Changes at midnight, so that "Today" stays true in a tab that is never closed. */
export const today = signal(startOfDay(Date.now()));
setInterval(() => (today.value = startOfDay(Date.now())), 30_000);

export function startOfDay(time: number): number {
  return new Date(time).setHours(0, 0, 0, 0);
}

function media(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => (matches.value = list.matches));
  return matches;
}
