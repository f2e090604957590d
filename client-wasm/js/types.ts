// The public types of `@bare-chat/client`. Everything here is plain, immutable data, a promise or a `Live` value.

import type { BareError, ErrorCode } from "./error.js";

/** Options of `open()`. */
export interface OpenOptions {
  /** The server's base URL. Default: the page's origin. */
  server?: string;
  /** Names the local database, so that several accounts can share a page. Default: "bare". */
  name?: string;
  /** Where the module is. Default: beside the package's script. */
  wasm?: string | URL | WebAssembly.Module;
}

/** A changing value. Fits Svelte's store contract and React's `useSyncExternalStore`, with its methods passed unbound. */
export interface Live<T> {
  /** The same object until the value changes. */
  get(): T;
  /** Calls `listener` now and after every change. Returns the function that stops it. */
  subscribe(listener: (value: T) => void): () => void;
}

/** One device of one account. A nick may be passed as people type it: `"@Alice "` is `"alice"`. */
export interface Client {
  /** The account whose history is stored here. It stays when its login lapses; `status` then says `signed-out`. */
  readonly account: Live<Account | null>;
  /** The connection and any standing fault, the same in every tab. */
  readonly status: Live<Status>;
  /** Most recent first. Shows only what has been committed to storage. */
  readonly chats: Live<readonly ChatSummary[]>;
  /** The part done, from 0 to 1, of each upload under way in any tab, by `Attachment.id`. */
  readonly uploads: Live<Readonly<Record<string, number>>>;
  /** History on its way to or from another of the account's devices. */
  readonly transfer: Live<Transfer | null>;

  /** Asks the server what it requires. Needs no account. */
  serverInfo(): Promise<ServerInfo>;
  /** Makes an account and signs in to it. The password has at least 12 characters and cannot be recovered. */
  register(credentials: Credentials & { invite?: string | null }): Promise<void>;
  /** Signs in. Rejects with `other_account` while another account's data is stored, unless told to erase it. */
  signIn(credentials: Credentials): Promise<void>;
  /**
   * Removes this device from the server and erases its history, in every tab. Rejects with `network` while offline and
   * with `unsent_messages` while some are unsent, unless forced.
   */
  signOut(options?: { force?: boolean }): Promise<void>;
  /** Changes the password. Other devices are signed out, keeping their history, unless `signOutOthers` is false. */
  changePassword(change: { password: string; newPassword: string; signOutOthers?: boolean }): Promise<void>;
  /** Deletes the account for good and erases this device's history. Nobody can take the nick again. */
  deleteAccount(confirmation: { password: string }): Promise<void>;

  /** A handle on a chat, which need not have any messages yet. `dm:` with one's own nick is a notebook. */
  chat(id: ChatId): Chat;
  /** Makes a room owned by this account. */
  createRoom(name: string, members?: readonly string[]): Promise<Chat>;
  /** Once for each readable message from someone else, in the leading tab only, so a bot answers once. Returns the function that stops it. */
  onMessage(listener: (message: Message) => void): () => void;
  /**
   * The stored messages that contain every word of `query`, newest first, whatever their case and accents. It reads only
   * as far as it is iterated. Aborting `signal` ends the iteration.
   */
  search(query: string, options?: { chat?: ChatId | null; signal?: AbortSignal }): AsyncIterable<Message>;

  /** Looks a person up, or answers from storage when offline. Rejects with `unknown_user`. */
  person(nick: string): Promise<Person>;
  /** Accepts the changed key with this fingerprint, `Person.changedFingerprint`. What waited for it goes on. */
  trust(nick: string, fingerprint: string): Promise<void>;
  /** The nicks that this account has blocked. */
  blocked(): Promise<readonly string[]>;
  /** Stops a person's direct messages and room invitations. */
  block(nick: string): Promise<void>;
  /** Undoes `block`. Messages sent meanwhile do not arrive. */
  unblock(nick: string): Promise<void>;

  /** The account's devices, oldest first. */
  devices(): Promise<readonly Device[]>;
  /** Signs another device out. For this one, call `signOut`. */
  removeDevice(id: string): Promise<void>;

  /**
   * Subscribes this device to Web Push through a service worker, which must show each push. Call it from a click, since
   * the browser asks for permission. Rejects with `push_unavailable`.
   */
  enablePush(registration: ServiceWorkerRegistration): Promise<void>;
  /** Call it at each start: sends the subscription again, if push was enabled. Resolves with whether push is on. */
  refreshPush(registration: ServiceWorkerRegistration): Promise<boolean>;
  /** Ends this device's subscription. */
  disablePush(registration: ServiceWorkerRegistration): Promise<void>;

  /** All of this device's history as one encrypted file, which only this account can open. */
  exportArchive(options?: ProgressOptions): ReadableStream<Uint8Array>;
  /** Merges an archive into the history. It checks the whole file first, and never overwrites a message. */
  importArchive(file: Blob, options?: ProgressOptions): Promise<{ readonly added: number }>;
  /** On a new device: asks the account's other devices for their history. `transfer` then shows the code. */
  requestHistory(): Promise<void>;
  /** On the device that was asked: sends its history, given the new device's code. Rejects with `wrong_code`. */
  approveHistory(code: string): Promise<void>;
  /** Declines or cancels the transfer, or dismisses one that is over. What has been merged stays. */
  endTransfer(): Promise<void>;

  /** Releases the stream, the lock and the database. Stays signed in. */
  close(): Promise<void>;
}

/** What a person types to register or sign in. */
export interface Credentials {
  /** 2 to 32 Latin letters, digits or underscores. */
  nick: string;
  /** It never leaves the device. */
  password: string;
  /** Erases the history of another account that is stored under this database name. */
  eraseOtherAccount?: boolean;
}

/** For work that can take seconds. */
export interface ProgressOptions {
  /** Called with the part done, from 0 to 1. */
  onProgress?: (fraction: number) => void;
}

/** `dm:` and the other person's nick, or `room:` and the room's id. */
export type ChatId = `dm:${string}` | `room:${string}`;

/** A direct chat or a room. */
export interface Chat {
  /** In its clean form. */
  readonly id: ChatId;
  /** Resolves with the pending message once it is stored, offline too. `data` is any JSON, encrypted with the text. */
  send(text: string, options?: { replyTo?: Reference | null; data?: unknown }): Promise<Message>;
  /**
   * Like `send`, for a file of up to 25 MiB. A photo loses its location and gains a thumbnail. `client.uploads` shows the
   * progress, and `deleteMessage` cancels. Rejects with `file_too_large`.
   */
  sendFile(file: Blob, options?: { text?: string; name?: string; replyTo?: Reference | null }): Promise<Message>;
  /**
   * A message's file, from this device or else from the server. Rejects with `file_expired`, `file_damaged` or
   * `cancelled`. Its type is one that a browser cannot run, so an object URL to it is safe.
   */
  fetchFile(message: Reference, options?: ProgressOptions & { signal?: AbortSignal }): Promise<Blob>;
  /** The same, but `null` unless this device has a copy. */
  storedFile(message: Reference): Promise<Blob | null>;
  /** Sets this account's one reaction to a message, or withdraws it with `null`. Resolves once stored, offline too. */
  react(message: Reference, emoji: string | null): Promise<void>;
  /** Gives one's own message a new text, or a file a new caption. The earlier ones stay visible to everyone. */
  edit(message: Reference, text: string): Promise<void>;
  /** The newest `limit` (default 50) messages before the id `before`, oldest first. Unsent ones come last. */
  history(options?: { before?: string | null; limit?: number }): Promise<readonly Message[]>;
  /** A live window on the end of the chat, or on the messages around the one with the id `around`. Oldest first. */
  timeline(options?: { around?: string | null }): Timeline;
  /** Sets the unread count to zero, here and soon on the account's other devices. */
  markRead(): Promise<void>;
  /** Queues the failed message with this key again, after those that are pending. */
  retry(key: string): Promise<void>;
  /** Deletes a message on this device for good, or discards an unsent one. Other devices keep theirs. */
  deleteMessage(message: Pick<Message, "id" | "key">): Promise<void>;
  /** What was last passed to `saveDraft`, or "". */
  draft(): Promise<string>;
  /** Keeps unsent text on this device, until sign-out. */
  saveDraft(text: string): Promise<void>;
  /** Stops or resumes this device's pushes for the chat. */
  setMuted(muted: boolean): Promise<void>;

  /** Rooms only, for the owner. Rejects with `key_changed` while a member's key awaits trust. */
  changeMembers(change: { add?: readonly string[]; remove?: readonly string[] }): Promise<void>;
  /** Rooms only, for the owner. */
  rename(name: string): Promise<void>;
  /** Rooms only. The history stays. If the owner leaves, the longest-standing member takes over. */
  leave(): Promise<void>;
  /** Rooms only, for the owner. Everyone loses the room and keeps its history. */
  deleteRoom(): Promise<void>;
}

/**
 * The newest 50 messages, and 50 more for each `loadOlder()`. It follows the chat while it has a subscriber. Arrivals
 * extend it by up to 500 messages, and then it slides.
 */
export interface Timeline extends Live<readonly Message[]> {
  /** Extends the window backwards. Resolves with false if there was nothing older. */
  loadOlder(): Promise<boolean>;
  /** Extends a window that was opened `around` a message. Resolves with false once it follows the chat's end. */
  loadNewer(): Promise<boolean>;
  /** Whether the messages that it now holds stop short of the chat's end. */
  hasNewer(): boolean;
}

/** An entry in the list of chats. */
export interface ChatSummary {
  /** Pass it to `client.chat()`. */
  readonly id: ChatId;
  /** The other person's nick, or the room's name. */
  readonly title: string;
  /** Other people's messages stored since the last `markRead()`, less those read on another device. */
  readonly unread: number;
  /** Where they begin, for `timeline({ around })`. */
  readonly unreadFrom: string | null;
  /** The message that ends the chat, without its reactions, versions or quote. */
  readonly last: Message | null;
  /** Set by `setMuted()`. */
  readonly muted: boolean;
  /** Who is in the room; `null` for a direct chat. */
  readonly room: Room | null;
  /** People in this chat whose key has changed and awaits `trust()`. */
  readonly changedKeys: readonly string[];
}

/** The server's word on a room. */
export interface Room {
  /** The only one who can change it. */
  readonly owner: string;
  /** In the order in which they joined. */
  readonly members: readonly string[];
  /** False once this account has left or been removed, or the room was deleted. */
  readonly joined: boolean;
}

/** Names a message within its chat, the same on every device. */
export interface Reference {
  /** Its sender. */
  readonly from: string;
  /** Its `key`. */
  readonly key: string;
}

/** One entry of a chat. */
export interface Message {
  /** The envelope id, which orders the chat. It may change while the message is pending. */
  readonly id: string;
  /** Never changes once readable. With `from`, it identifies the message in its chat on every device. */
  readonly key: string;
  /** The chat that holds it. */
  readonly chat: ChatId;
  /** A notice is made on this device, such as a change of members, and is never unread. */
  readonly kind: "text" | "notice";
  /** The sender's nick; one's own for a notice. */
  readonly from: string;
  /** Server time in Unix milliseconds; local time while pending. */
  readonly ts: number;
  /** `sent` is every readable message that the server accepted, other people's too. */
  readonly state: "pending" | "sent" | "failed" | "unreadable";
  /** As last edited. `null` while unreadable. For a file, its caption or "". For a notice, an English sentence. */
  readonly text: string | null;
  /** Why it is `failed` or `unreadable`. */
  readonly reason?: ErrorCode;
  /** What a notice reports, for wording it yourself. */
  readonly notice?: Notice;
  /** The message that it answers. */
  readonly replyTo?: Reference;
  /** What the sender passed as `data`. */
  readonly data?: unknown;
  /** The message that it answers as it now reads, if this device has it. It has no `quoted` of its own. */
  readonly quoted?: Message;
  /** The file that it carries. */
  readonly file?: Attachment;
  /** In the same order on every device. Absent if there are none. */
  readonly reactions?: readonly Reaction[];
  /** Every text that it has had, from the original to the present one. Absent unless it was edited. */
  readonly versions?: readonly Version[];
  /** On a `failed` message that is really an edit of `replyTo` or a reaction to it. Retry or delete it like any other. */
  readonly amends?: "edit" | "reaction";
}

/** A file as its sender described it. */
export interface Attachment {
  /** Names its upload. */
  readonly id: string;
  /** Without folders, control characters or changes of direction. */
  readonly name: string;
  /** A picture's, sound's or video's media type that is safe to show, or else `application/octet-stream`. */
  readonly type: string;
  /** In bytes. */
  readonly size: number;
  /** For a picture that the sender's browser could read. */
  readonly picture?: Picture;
}

/** What can be shown of a picture before it is fetched. */
export interface Picture {
  /** In pixels. */
  readonly width: number;
  /** In pixels. */
  readonly height: number;
  /** A small JPEG, as a `data:` URL. */
  readonly thumbnail: string;
}

/** Everyone who reacted to a message in one way. */
export interface Reaction {
  /** Up to 16 code points, as the senders chose them. */
  readonly emoji: string;
  /** Their nicks. */
  readonly from: readonly string[];
}

/** One text of an edited message. */
export interface Version {
  /** What it said. */
  readonly text: string;
  /** As `Message.ts`. */
  readonly ts: number;
}

/** History on its way between two of the account's devices. It goes on after a reload or a lost connection. */
export interface Transfer {
  /**
   * A new device is `waiting` for approval, then `receiving`, then `received`. An old one is `asked`, then `sending`, then
   * `sent`. `stopped` means that the other side declined or cancelled, or that a day passed.
   */
  readonly state: "waiting" | "receiving" | "received" | "asked" | "sending" | "sent" | "stopped";
  /** While `waiting`: what to type on the old device, in four groups of four. */
  readonly code: string | null;
  /** The part done, from 0 to 1. */
  readonly progress: number;
  /** How many messages were new to this device. */
  readonly added: number;
}

/** A change in a room, as this device saw it. */
export type Notice =
  /** This device learnt that the account is in the room, with these members. */
  | { readonly type: "entered"; readonly nicks: readonly string[] }
  | { readonly type: "joined"; readonly nicks: readonly string[] }
  /** They left or were removed. */
  | { readonly type: "left"; readonly nicks: readonly string[] }
  | { readonly type: "owner"; readonly nick: string }
  | { readonly type: "renamed"; readonly name: string }
  /** This account left or was removed, or the room was deleted. */
  | { readonly type: "exited" };

/** Who this device belongs to. */
export interface Account {
  /** In its clean form. */
  readonly nick: string;
  /** This browser profile's id. */
  readonly deviceId: string;
  /** 64 hex digits in groups of four, for others to compare. */
  readonly fingerprint: string;
}

/** Someone's identity, as this device knows it. */
export interface Person {
  /** In its clean form. */
  readonly nick: string;
  /** Of the trusted key: the first one seen, or the last one accepted. */
  readonly fingerprint: string;
  /** Of a different key that the server now gives. Until it is trusted, nothing is sent to this person. */
  readonly changedFingerprint: string | null;
  /** The account was deleted. Its messages can still be read. */
  readonly deleted: boolean;
}

/** A browser profile that is signed in to the account. */
export interface Device {
  /** Pass it to `removeDevice()`. */
  readonly id: string;
  /** Such as "Firefox on Linux". */
  readonly name: string | null;
  /** Unix milliseconds. */
  readonly createdAt: number;
  /** Unix milliseconds. */
  readonly lastSeen: number;
  /** Whether it has a push subscription. */
  readonly hasPush: boolean;
  /** Whether it is this device. */
  readonly current: boolean;
}

/** What a server requires and offers. */
export interface ServerInfo {
  /** Whether `register()` needs an invite. */
  readonly inviteRequired: boolean;
  /** The longest text, in Unicode code points. */
  readonly maxMessageChars: number;
  /** The server's version. */
  readonly version: string;
}

/** How the device is doing. */
export interface Status {
  /** `syncing` lasts from the stream's opening until its backlog is stored. */
  readonly connection: "signed-out" | "connecting" | "syncing" | "online" | "offline";
  /** While `syncing`: how many of the waiting messages are stored. */
  readonly backlog: { readonly done: number; readonly total: number } | null;
  /** The server's clock less the device's, while they are more than five minutes apart. Sending still works. */
  readonly clockOffsetMs: number | null;
  /** A standing fault, such as `storage_full`. */
  readonly problem: BareError | null;
  /** This device was away for over 30 days, so the server may have dropped messages. Lasts until `close()`. */
  readonly messagesMayBeMissing: boolean;
  /** Whether the browser has promised not to evict the history. `null` until it answers. */
  readonly storagePersisted: boolean | null;
}
