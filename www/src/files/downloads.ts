// Files on their way from the server. They are kept outside the rows, which come and go as the reader scrolls.

import type { Chat, Message } from "@bare-chat/client";
import { signal } from "@preact/signals";
import { identity } from "../chat/rows";
import { me } from "../session";
import { hasCode } from "../strings";
import { saveAs } from "./objectUrl";

type Download =
  | { state: "running"; fraction: number; cancel: () => void; outcome: Promise<Blob | null> }
  | { state: "failed"; error: unknown }
  | { state: "cancelled" };

const downloads = signal<Record<string, Download | undefined>>({});
me.subscribe(() => (downloads.value = {}));

const nameOf = (message: Message) => `${message.chat}/${identity(message)}`;

/** `undefined` before a download and after one that succeeded. */
export function downloadOf(message: Message): Download | undefined {
  return downloads.value[nameOf(message)];
}

/** The message's file, or `null` with the reason in `downloadOf()`. A second call joins the first. */
export async function download(chat: Chat, message: Message): Promise<Blob | null> {
  // A failure to read the copy is met again, and reported, below.
  const stored = await chat.storedFile(message).catch(() => null);
  if (stored) return stored;
  const present = downloadOf(message);
  if (present?.state === "running") return present.outcome;

  const note = (next?: Download) => (downloads.value = { ...downloads.value, [nameOf(message)]: next });
  const control = new AbortController();
  const onProgress = (fraction: number) => note({ state: "running", fraction, cancel: () => control.abort(), outcome });
  const outcome: Promise<Blob | null> = chat.fetchFile(message, { signal: control.signal, onProgress }).then(
    (blob) => {
      note(undefined);
      return blob;
    },
    (error) => {
      note(hasCode(error, "cancelled") ? { state: "cancelled" } : { state: "failed", error });
      return null;
    },
  );
  onProgress(0);
  return outcome;
}

export async function saveFile(chat: Chat, message: Message): Promise<void> {
  const blob = await download(chat, message);
  if (blob && message.file) saveAs(blob, message.file.name);
}
