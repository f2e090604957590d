// The one client, and its live values as signals.

import {
  type Account,
  type ChatId,
  type ChatSummary,
  type Client,
  open,
  type Status,
  type Transfer,
} from "@bare-chat/client";
import { computed, effect, signal } from "@preact/signals";

/** Set by `openSession()`, before any screen that uses it is shown. */
export let client: Client;

export const account = signal<Account | null>(null);
export const status = signal<Status | null>(null);
export const chats = signal<readonly ChatSummary[]>([]);
export const uploads = signal<Readonly<Record<string, number>>>({});
export const transfer = signal<Transfer | null>(null);
/** As of the last connection, or the last change made in this tab. */
export const blocked = signal<readonly string[]>([]);

export const me = computed(() => account.value?.nick);
export const connection = computed(() => status.value?.connection);

export async function openSession(): Promise<void> {
  client = await open();
  client.account.subscribe((value) => (account.value = value));
  client.status.subscribe((value) => (status.value = value));
  client.chats.subscribe((value) => (chats.value = value));
  client.uploads.subscribe((value) => (uploads.value = value));
  client.transfer.subscribe((value) => (transfer.value = value));
  effect(() => {
    if (!me.value) blocked.value = [];
    // The list only adds a hint to a chat. Its own screen reports a failure to load it.
    else if (connection.value === "online") loadBlocked().catch(() => {});
  });
}

export function summaryOf(id: ChatId): ChatSummary | undefined {
  return chats.value.find((chat) => chat.id === id);
}

export async function loadBlocked(): Promise<void> {
  blocked.value = await client.blocked();
}

export async function setBlocked(nick: string, block: boolean): Promise<void> {
  await (block ? client.block(nick) : client.unblock(nick));
  await loadBlocked();
}
