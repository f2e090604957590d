// Which of a chat's messages are on the page. No DOM here: `Scroller` reports where the reader is.

import type { Chat, Message, Reference, Timeline } from "@bare-chat/client";
import { batch, computed, signal } from "@preact/signals";

/** The most rows on the page, however long the chat. */
const CAPACITY = 200;
/** How far the rows move when the reader nears an edge. */
const STEP = 50;
/** A timeline only grows. Past this many messages, returning to the end takes a fresh one. */
const WORTH_KEEPING = 700;

/** Unlike its id, this stays the same when a message is sent or repaired. */
export const identity = (message: Reference) => `${message.from}/${message.key}`;

export class Rows {
  readonly #chat: Chat;
  #timeline!: Timeline;
  /** A timeline that is loading, and will take the place of the present one. */
  #next: Timeline | undefined;
  #unsubscribe = () => {};
  #extending = false;
  #nothingOlder = false;

  readonly #loaded = signal<readonly Message[]>([]);
  readonly #loadedToEnd = signal(true);
  /** The id of the first row, or `null` to show the end of the chat and follow it. */
  readonly #top = signal<string | null>(null);

  readonly #start = computed(() => {
    const [loaded, top] = [this.#loaded.value, this.#top.value];
    const index = top === null ? -1 : loaded.findIndex((message) => message.id >= top);
    return index >= 0 ? index : Math.max(0, loaded.length - CAPACITY);
  });

  readonly shown = computed(() => this.#loaded.value.slice(this.#start.value, this.#start.value + CAPACITY));
  /** The message just before the first row, which decides whether that row starts a day or a group. */
  readonly before = computed(() => this.#loaded.value[this.#start.value - 1]);
  readonly following = computed(() => this.#top.value === null);
  readonly hasNewer = computed(() => this.#newerLoaded > 0 || !this.#loadedToEnd.value);
  /** The message that the reader last asked to see. A new object each time. */
  readonly found = signal<Reference | null>(null);

  constructor(chat: Chat) {
    this.#chat = chat;
  }

  open(): void {
    this.#watch(this.#chat.timeline());
  }

  close(): void {
    this.#next = undefined;
    this.#unsubscribe();
  }

  /** Keeps the present rows while others arrive. */
  hold(): void {
    this.#moveTo(this.#start.value);
  }

  async follow(): Promise<void> {
    if (this.following.value) return;
    const toEnd = () => (this.#top.value = null);
    if (!this.#loadedToEnd.value) return this.#reopen(null, toEnd);
    toEnd();
    if (this.#loaded.value.length > WORTH_KEEPING) await this.#reopen(null, () => {});
  }

  /** Puts the message with this id among the rows, and calls `then` in the same update. */
  async bring(id: string, then = () => {}): Promise<void> {
    const holds = (messages: readonly Message[]) => messages.some((message) => message.id === id);
    const place = () => {
      if (holds(this.shown.value)) this.hold();
      else this.#moveTo(this.#loaded.value.findIndex((message) => message.id >= id) - STEP);
      then();
    };
    this.#next = undefined;
    if (holds(this.#loaded.value)) batch(place);
    else await this.#reopen(id, place);
  }

  reveal({ id, from, key }: Message): Promise<void> {
    return this.bring(id, () => (this.found.value = { from, key }));
  }

  async showNewer(): Promise<void> {
    if (this.#newerLoaded > 0) return this.#moveTo(this.#start.value + Math.min(STEP, this.#newerLoaded));
    await this.#extend((timeline) => timeline.loadNewer());
  }

  async showOlder(): Promise<void> {
    if (this.#start.value > 0) return this.#moveTo(this.#start.value - STEP);
    if (this.#nothingOlder) return;
    await this.#extend(async (timeline) => {
      const extended = await timeline.loadOlder();
      if (timeline === this.#timeline) this.#nothingOlder = !extended;
    });
  }

  get #newerLoaded(): number {
    return this.#loaded.value.length - this.#start.value - CAPACITY;
  }

  #moveTo(index: number): void {
    // The empty id sorts before any other, so older messages appear in the same update that loads them.
    this.#top.value = index <= 0 ? "" : (this.#loaded.value[index]?.id ?? null);
  }

  async #extend(load: (timeline: Timeline) => Promise<unknown>): Promise<void> {
    if (this.#extending || this.#next) return;
    this.#extending = true;
    await load(this.#timeline).finally(() => (this.#extending = false));
    // Reaching the end need not add a message.
    if (!this.#next) batch(() => this.#take(this.#timeline.get()));
  }

  /** The present rows stay until a timeline has loaded with `length` messages from `around` on, or with the end. */
  async #reopen(around: string | null, place: () => void, length = STEP): Promise<void> {
    const timeline = this.#chat.timeline({ around });
    const wanted = () => this.#next === timeline;
    const short = () => around && timeline.get().filter((message) => message.id >= around).length < length;
    this.#next = timeline;
    try {
      await timeline.loadOlder();
      while (wanted() && short() && (await timeline.loadNewer()));
      if (!wanted()) return;
      batch(() => {
        this.#watch(timeline);
        place();
      });
    } finally {
      if (wanted()) this.#next = undefined;
    }
  }

  #watch(timeline: Timeline): void {
    this.#unsubscribe();
    this.#timeline = timeline;
    this.#loaded.value = [];
    this.#unsubscribe = timeline.subscribe((messages) => batch(() => this.#take(messages)));
  }

  #take(messages: readonly Message[]): void {
    const top = this.shown.peek()[0]?.id;
    const first = messages[0]?.id;
    if (!this.following.peek() && top && first && first > top) {
      // Arrivals have made the timeline slide away from under the reader. If this fails, the next arrival tries again.
      this.#loadedToEnd.value = false;
      if (!this.#next) this.#reopen(top, () => (this.#top.value = top), CAPACITY).catch(() => {});
      return;
    }
    // An import can leave older messages where there were none.
    if (first !== this.#loaded.peek()[0]?.id) this.#nothingOlder = false;
    this.#loaded.value = messages;
    this.#loadedToEnd.value = !this.#timeline.hasNewer();
  }
}
