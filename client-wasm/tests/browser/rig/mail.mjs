// Messages from and to the accounts that a test plays itself.

import { createCipheriv, KeyObject, randomBytes } from "node:crypto";
import { messageAad, ulid } from "../../../../scripts/harness/peer.mjs";

export const numbered = (prefix, count) => Array.from({ length: count }, (_, i) => `${prefix} ${i}`);

let newest = 0;

/** Sends many texts at once. Their ids rise, so a chat shows them in this order. */
export async function sendAll(sender, to, texts) {
  const waiting = texts.values();
  const work = async () => {
    for (const text of waiting) {
      newest = Math.max(newest + 1, Date.now());
      await sender.send(to, text, ulid(newest));
    }
  };
  await Promise.all(Array.from({ length: 32 }, work));
}

/**
 * Makes `count` envelopes as the server would deliver them, from `sources`, each `{ sender, to }`, in turn. WebCrypto
 * would take ten times as long.
 */
export async function sealAll(sources, count, textOf) {
  const keys = await Promise.all(
    sources.map(async ({ sender, to }) => KeyObject.from(await sender.key(sender.header(to)))),
  );
  const start = Date.now() - count;
  return Array.from({ length: count }, (_, i) => {
    const { sender, to } = sources[i % sources.length];
    const [head, iv] = [sender.header(to, ulid(start + i)), randomBytes(12)];
    const cipher = createCipheriv("aes-256-gcm", keys[i % keys.length], iv).setAAD(Buffer.from(messageAad(head)));
    const ct = Buffer.concat([cipher.update(JSON.stringify({ t: textOf(i) })), cipher.final(), cipher.getAuthTag()]);
    return { ...head, iv: iv.toString("base64url"), ct: ct.toString("base64url"), ts: start + i };
  });
}

/** The texts in a peer's queue, in the order of arrival. A queue keeps one envelope for each id. */
export async function waitingFor(peer) {
  await peer.loadRooms();
  return Promise.all((await peer.queue()).map(async (envelope) => (await peer.read(envelope)).t));
}
