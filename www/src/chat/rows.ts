// Which of a chat's messages are on the page. No DOM here: `Scroller` reports where the reader is.

import type { Chat, ChatSummary, Message, Timeline } from "@bare-chat/client";
import { computed, signal } from "@preact/signals";
import { me } from "../session";

/** The most rows on the page, however long the chat. */
const CAPACITY = 200;
/** How far the rows move when the reader nears an edge. */
const STEP = 50;
/** With more unread messages than this, a chat opens at its end and not at the first of them. */
const REACH = 500;

/** Unlike its id, this stays the same when a message is sent or repaired. */
export const identity = (message: Message) => `${message.from}/${message.key}`;

export class Rows {
  readonly #chat: Chat;
  #timeline!: Timeline;
  #unsubscribe = () => {};
  #loading = false;
  #nothingOlder = false;

  readonly #loaded = signal<readonly Message[]>([]);
  /** The id of the first row, or `null` to show the end of the chat and follow it. */
  readonly #top = signal<string | null>(null);
  readonly #unread = signal<{ count: number; last: Message } | null>(null);

  /** False until the rows that the chat opens on are loaded. */
  readonly ready = signal(false);
  readonly following = computed(() => this.#top.value === null);

  readonly #start = computed(() => {
    const [loaded, top] = [this.#loaded.value, this.#top.value];
    const index = top === null ? -1 : loaded.findIndex((message) => message.id >= top);
    return index >= 0 ? index : Math.max(0, loaded.length - CAPACITY);
  });

  readonly shown = computed(() => this.#loaded.value.slice(this.#start.value, this.#start.value + CAPACITY));
  /** The message just before the first row, which decides whether that row starts a day or a group. */
  readonly before = computed(() => this.#loaded.value[this.#start.value - 1]);

  /** The message under the "new messages" line. */
  readonly firstUnread = computed(() => {
    if (!this.#unread.value) return undefined;
    const { count, last } = this.#unread.value;
    const loaded = this.#loaded.value;
    const end = loaded.findLastIndex((message) => message.key === last.key) + 1;
    // The list of chats can run ahead of the timeline for a moment.
    if (end === 0) return this.#lastFirstUnread;
    const incoming = loaded.slice(0, end).filter((message) => message.kind === "text" && message.from !== me.value);
    this.#lastFirstUnread = incoming.at(-count);
    return this.#lastFirstUnread;
  });
  #lastFirstUnread: Message | undefined;

  constructor(chat: Chat) {
    this.#chat = chat;
  }

  /** Starts at the first unread message, or else at the end. */
  async open(summary: ChatSummary | undefined): Promise<void> {
    this.#subscribe();
    this.markUnread(summary);
    try {
      if (summary?.unread && summary.unread <= REACH) await this.#reachFirstUnread();
    } finally {
      this.ready.value = true;
    }
  }

  close(): void {
    this.#unsubscribe();
  }

  /** Moves the "new messages" line. It outlasts reading, so that the reader keeps their place. */
  markUnread(summary: ChatSummary | undefined): void {
    this.#unread.value = summary?.unread && summary.last ? { count: summary.unread, last: summary.last } : null;
  }

  /** Keeps the present rows while others arrive. */
  hold(): void {
    this.#moveTo(this.#start.value);
  }

  follow(): void {
    if (this.following.value) return;
    this.#top.value = null;
    // A timeline only grows. A fresh one lets go of what a long scroll has loaded.
    if (this.#loaded.value.length > REACH + CAPACITY) this.#subscribe();
  }

  get hasNewer(): boolean {
    return this.#start.value + CAPACITY < this.#loaded.value.length;
  }

  showNewer(): void {
    this.#moveTo(Math.min(this.#start.value + STEP, this.#loaded.value.length - CAPACITY));
  }

  async showOlder(): Promise<void> {
    if (this.#start.value > 0) return this.#moveTo(this.#start.value - STEP);
    if (this.#loading || this.#nothingOlder) return;
    this.#loading = true;
    this.#nothingOlder = !(await this.#timeline.loadOlder().finally(() => (this.#loading = false)));
  }

  async #reachFirstUnread(): Promise<void> {
    while (!this.firstUnread.value && this.#loaded.value.length < 2 * REACH && (await this.#timeline.loadOlder()));
    const first = this.firstUnread.value;
    if (first) this.#moveTo(this.#loaded.value.indexOf(first) - STEP);
  }

  #moveTo(index: number): void {
    // The empty id sorts before any other, so older messages appear in the same update that loads them.
    this.#top.value = index <= 0 ? "" : (this.#loaded.value[index]?.id ?? null);
  }

  #subscribe(): void {
    this.#unsubscribe();
    this.#timeline = this.#chat.timeline();
    const unloaded = this.#timeline.get();
    this.#unsubscribe = this.#timeline.subscribe((messages) => {
      if (messages === unloaded && !messages.length) return;
      // A timeline that has slid, or an import, can leave older messages where there were none.
      if (messages[0]?.id !== this.#loaded.peek()[0]?.id) this.#nothingOlder = false;
      this.#loaded.value = messages;
    });
  }
}
