import { BareError, type ErrorCode } from "@bare-chat/client";
import { computed } from "@preact/signals";
import { chosenLanguage } from "../device/preferences";
import { en } from "./en";
import { ru } from "./ru";

const languages = { en, ru };

const browserLanguage = navigator.languages
  .map((tag) => tag.split("-")[0])
  .find((code) => code === "en" || code === "ru");

export const language = computed(() =>
  chosenLanguage.value === "system" ? (browserLanguage ?? "en") : chosenLanguage.value,
);

/** The wording in the current language. A component that calls it follows a change of language. */
export const t = () => languages[language.value];

/** An error that the app raises itself, already worded for the person. */
export class Refusal extends Error {}

/** One sentence for the person: what went wrong and what to do. */
export function describe(error: unknown): string {
  if (error instanceof Refusal) return error.message;
  if (error instanceof BareError) return explain(error.code, error.nicks);
  console.error(error);
  return t().errors.internal;
}

/** The codes without wording are those that only a bug can bring to a screen. */
export function explain(code: ErrorCode, nicks: readonly string[] = []): string {
  const errors: Partial<Record<ErrorCode, string>> = t().errors;
  const sentence = errors[code] ?? `${t().errors.internal} (${code})`;
  return nicks.length ? `${listNicks(nicks)}: ${sentence}` : sentence;
}

export function listNicks(nicks: readonly string[]): string {
  return new Intl.ListFormat(language.value).format(nicks.map((nick) => `@${nick}`));
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is BareError {
  return error instanceof BareError && codes.includes(error.code);
}
