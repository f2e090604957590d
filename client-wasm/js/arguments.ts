// Callers may be untyped, and a value of the wrong type must not reach the wasm module.

import { BareError } from "./error.js";
import type { Reference } from "./types.js";

type Check<T> = (name: string, value: unknown) => T;

function invalid(name: string, expected: string, cause?: unknown): BareError {
  return new BareError("invalid_argument", `\`${name}\` must be ${expected}.`, { cause });
}

function check<T>(expected: string, passes: (value: unknown) => boolean): Check<T> {
  return (name, value) => {
    if (!passes(value)) throw invalid(name, expected);
    return value as T;
  };
}

const isString = (value: unknown) => typeof value === "string";
const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

export const string = check<string>("a string", isString);
export const strings = check<string[]>(
  "an array of strings",
  (value) => Array.isArray(value) && [...value].every(isString),
);
export const boolean = check<boolean>("true or false", (value) => typeof value === "boolean");
export const record = check<object>("an object", (value) => isObject(value) && !Array.isArray(value));
export const callback = check<unknown>("a function", (value) => typeof value === "function");
export const blob = check<Blob>("a File or a Blob", (value) => value instanceof Blob);
export const abortSignal = check<AbortSignal>("an AbortSignal", (value) => value instanceof AbortSignal);
export const count = check<number>(
  "a whole number, 0 or more",
  (value) => (Number.isInteger(value) && Number(value) >= 0) || value === Infinity,
);
export const serviceWorker = check<ServiceWorkerRegistration>(
  "a ServiceWorkerRegistration",
  (value) => isObject(value) && "scope" in value,
);
export const wasmSource = check<string | URL | WebAssembly.Module>(
  "a URL or a WebAssembly.Module",
  (value) => isString(value) || value instanceof URL || value instanceof WebAssembly.Module,
);

export function optional<T>(check: Check<T>, name: string, value: unknown): T | undefined {
  return value === undefined || value === null ? undefined : check(name, value);
}

export function reference(name: string, value: unknown): [from: string, key: string] {
  const { from, key } = record(name, value) as Reference;
  return [string(`${name}.from`, from), string(`${name}.key`, key)];
}

/** One spelling for each server, since the URL is part of an account's identity. */
export function absoluteUrl(name: string, value: unknown): string {
  const text = value instanceof URL ? value.href : string(name, value).trim();
  // A bare host name would pass for a relative path.
  const base = text.startsWith("/") ? globalThis.origin : undefined;
  const url = URL.canParse(text, base) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw invalid(name, 'a URL such as "https://chat.example.org"');
  return url.origin + url.pathname.replace(/\/+$/, "");
}

export function json(name: string, value: unknown): string {
  let text: string | undefined;
  try {
    text = JSON.stringify(value);
  } catch (cause) {
    throw invalid(name, "fit for JSON.stringify", cause);
  }
  if (text === undefined) throw invalid(name, "fit for JSON.stringify");
  return text;
}
