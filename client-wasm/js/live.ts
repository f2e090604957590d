import { callback, record } from "./arguments.js";
import type { Live, ProgressOptions } from "./types.js";

/** A listener's exception is its own: it is reported, and stops nothing else. */
export function notify<T>(listener: (value: T) => void, value: T): void {
  try {
    listener(value);
  } catch (error) {
    reportError(error);
  }
}

export class Listeners<T> {
  readonly #all = new Set<{ listener: (value: T) => void }>();
  readonly #onCount: (count: number) => void;

  constructor(onCount: (count: number) => void = () => {}) {
    this.#onCount = onCount;
  }

  add(listener: (value: T) => void): () => void {
    callback("listener", listener);
    // Wrapped, so that the same function can be added twice.
    const entry = { listener };
    this.#onCount(this.#all.add(entry).size);
    return () => {
      if (this.#all.delete(entry)) this.#onCount(this.#all.size);
    };
  }

  emit(value: T): void {
    for (const entry of [...this.#all]) if (this.#all.has(entry)) notify(entry.listener, value);
  }
}

/** The writable side of a `Live` value. */
export class Source<T> {
  #value: T;
  readonly #listeners: Listeners<T>;

  readonly live: Live<T> = {
    get: () => this.#value,
    subscribe: (listener) => {
      const stop = this.#listeners.add(listener);
      notify(listener, this.#value);
      return stop;
    },
  };

  constructor(value: T, onCount?: (count: number) => void) {
    this.#value = Object.freeze(value);
    this.#listeners = new Listeners(onCount);
  }

  set(value: T): void {
    if (value === this.#value) return;
    // A caller's `.reverse()` or `.sort()` would otherwise corrupt what the next change builds on.
    this.#value = Object.freeze(value);
    this.#listeners.emit(value);
  }
}

/** `old` if `fresh` says the same, so that identity means equality. */
export function reuse<T>(old: T | undefined, fresh: T): T {
  return old !== undefined && JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh;
}

export function reuseList<T>(old: readonly T[], fresh: readonly T[]): readonly T[] {
  return old.length === fresh.length && old.every((item, index) => item === fresh[index]) ? old : fresh;
}

export function progress(options: ProgressOptions): (fraction: number) => void {
  record("options", options);
  const onProgress = options.onProgress ?? (() => {});
  callback("onProgress", onProgress);
  return (fraction) => notify(onProgress, fraction);
}
