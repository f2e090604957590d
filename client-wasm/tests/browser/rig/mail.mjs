// Messages from and to the accounts that a test plays itself.

import { ulid } from "../../../../scripts/harness/peer.mjs";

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

/** The texts in a peer's queue, in the order of arrival. A queue keeps one envelope for each id. */
export async function waitingFor(peer) {
  await peer.loadRooms();
  return Promise.all((await peer.queue()).map(async (envelope) => (await peer.read(envelope)).t));
}
