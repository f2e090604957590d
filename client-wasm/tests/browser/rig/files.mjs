// Files to and from a tab. Large ones are compared by their digests, since bytes cross into a page slowly.

import { createHash } from "node:crypto";
import { eventually } from "./tab.mjs";

export const MAX_FILE = 25 * 2 ** 20;
export const digest = (bytes) => createHash("sha256").update(new Uint8Array(bytes)).digest("base64");

/** Runs in the page too. No two stretches of it are alike. */
export const pattern = (size) =>
  new Uint8Array(new Uint32Array((size + 3) >> 2).map((_, i) => Math.imul(i + 1, 0x9e3779b1)).buffer, 0, size);

/** `contents` is bytes, or the size of a `pattern`. Resolves with the pending message. */
export function sendFile(tab, chat, contents, { name = "data.bin", type, text } = {}) {
  const bytes = typeof contents === "number" ? `(${pattern})(${contents})` : `new Uint8Array([${contents.join()}])`;
  const send = `(chat, name, type, text) => client.chat(chat).sendFile(new File([${bytes}], name, { type }), { text })`;
  return tab.run(send, chat, name, type ?? "", text);
}

/** What `method`, `fetchFile` or `storedFile`, gives for a message: `{ type, digest }` or null. */
export function readFile(tab, message, method = "fetchFile") {
  const read = async (message, method) => {
    const blob = await client.chat(message.chat)[method](message);
    if (!blob) return null;
    const hash = await crypto.subtle.digest("SHA-256", await blob.arrayBuffer());
    return { type: blob.type, digest: btoa(String.fromCharCode(...new Uint8Array(hash))) };
  };
  return tab.run(read, message, method);
}

/** Has `peer` send `content` to the tab's account, and resolves with the message as the tab shows it. */
export async function arrives(tab, peer, content) {
  const { id } = await peer.send({ dm: (await tab.account()).nick }, content);
  const isIt = (message) => message.id === id && message.state === "sent";
  return eventually(async () => (await tab.chat(peer.dm).history()).find(isIt));
}

/** The same for a file. `claims` replace what an honest sender would say of it. */
export async function fileArrives(tab, peer, bytes, claims) {
  const x = { ...(await peer.upload(bytes)), name: "data.bin", type: "", ...claims };
  return arrives(tab, peer, { t: x.name, k: "file", x });
}

/** Waits until the peer's queue holds `count` envelopes, and gives their contents. */
export async function contentsFor(peer, count) {
  const queue = await eventually(() => peer.queue().then((queue) => queue.length >= count && queue));
  return Promise.all(queue.map((envelope) => peer.read(envelope)));
}
