// History for a new device, from approving on the old one until the new one has it all. Both run in one browser.

import assert from "node:assert/strict";
import { growth, LINEAR, median, plain } from "./figures.mjs";
import { becomes } from "./stage.mjs";

/** Runs in the page. */
const untilReceived = () =>
  new Promise((resolve) => client.transfer.subscribe((now) => now?.state === "received" && resolve(now.added)));

async function transfer(stage, { nick, profile, seed }) {
  const [old, fresh] = [await profile.tab(), await (await stage.profile()).signIn(nick)];
  await fresh.client.requestHistory();
  await becomes(async () => (await old.transfer())?.state, "asked");
  const [{ code }, start] = [await fresh.transfer(), performance.now()];
  await old.client.approveHistory(code);
  assert.ok((await fresh.run(untilReceived)) >= seed.count);
  const ms = performance.now() - start;
  await Promise.all([old.client.endTransfer(), fresh.client.signOut()]);
  await Promise.all([old.close(), fresh.close()]);
  return { ms };
}

export default async function* (stage) {
  const side = async (count) => transfer.bind(null, stage, await stage.history("latin", count));
  const sides = { large: await side(200_000), small: await side(20_000), tiny: await side(200) };
  const { large, small, tiny } = await stage.inTurns(sides);
  yield ["200,000 messages, or 20,000", growth(large.ms, small.ms), LINEAR];
  yield ["200 messages", plain(median(tiny.ms))];
}
