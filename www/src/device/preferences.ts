// Choices that belong to this browser, not to the account. Every tab follows a change.

import { type Signal, signal } from "@preact/signals";

export const theme = preference("theme", ["system", "light", "dark"]);
export const chosenLanguage = preference("language", ["system", "en", "ru"]);
export const notificationChoice = preference("notifications", ["undecided", "on", "off"]);
/** On from a sign-in on an empty device until the person answers. */
export const historyOffer = preference("history-offer", ["off", "on"]);

/** The first option is the default. */
function preference<const T extends string>(name: string, options: [T, ...T[]]): Signal<T> {
  const key = `bare.${name}`;
  const read = () => options.find((option) => option === localStorage.getItem(key)) ?? options[0];
  const choice = signal(options[0]);
  try {
    choice.value = read();
    choice.subscribe((value) => value === read() || localStorage.setItem(key, value));
    addEventListener("storage", () => (choice.value = read()));
  } catch {
    // Site data is forbidden. The app must still start, in order to say so.
  }
  return choice;
}
