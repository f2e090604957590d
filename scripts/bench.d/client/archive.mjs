// Exporting a history to a Blob, and importing that on a new device of the same account.

import assert from "node:assert/strict";
import { growth, LINEAR, median, NO_STALL, plain } from "./figures.mjs";
import { PASSWORD } from "./stage.mjs";
import { timed } from "./stopwatch.mjs";

/** Runs in the page. Another database name makes another device. */
async function addDevice(options, credentials) {
  globalThis.other = await (await import("/dist/index.js")).open(options);
  await other.signIn(credentials);
}

async function roundTrip({ nick, profile, proxy, seed }, round) {
  const tab = await profile.tab();
  await tab.run(addDevice, { server: proxy.url, name: `import ${round}` }, { nick, password: PASSWORD });
  const out = await timed(tab, async () => {
    globalThis.file = await new Response(client.exportArchive()).blob();
  });
  const back = await timed(tab, () => other.importArchive(file));
  assert.ok(back.value.added >= seed.count);
  await tab.run(() => other.signOut());
  await tab.close();
  return { exporting: out.ms, importing: back.ms, pause: Math.max(out.pause, back.pause) };
}

export default async function* (stage) {
  const [many, few] = [await stage.history("latin", 200_000), await stage.history("latin", 20_000)];
  const sides = { large: (round) => roundTrip(many, round), small: (round) => roundTrip(few, round) };
  const { large, small } = await stage.inTurns(sides);
  yield ["Exporting 200,000, or 20,000", growth(large.exporting, small.exporting), LINEAR];
  yield ["Importing them", growth(large.importing, small.importing), LINEAR];
  yield ["Longest pause with 200,000", plain(median(large.pause)), NO_STALL];
}
