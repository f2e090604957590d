// Times exporting a history in 20 chats to a Blob, and importing that on a new device of the same account.
//
//   scripts/bench archive [--messages 200000] [--rounds 3] [--browser chromium|firefox]

import assert from "node:assert/strict";
import { Peer } from "../harness/peer.mjs";
import { median, ms, printTable } from "./client/figures.mjs";
import { flags, PASSWORD, startStage } from "./client/stage.mjs";

const { messages, rounds, browser } = flags({ messages: 200_000, rounds: 3, browser: "chromium" });
const { server, profile } = await startStage(browser);
const senders = await Promise.all(Array.from({ length: 20 }, (_, i) => Peer.register(server.url, `sender_${i}`)));

/** Runs in the page. Another database name makes another device. */
async function roundTrip(server, credentials, name) {
  const watched = async (work) => {
    const start = performance.now();
    let [last, pause] = [start, 0];
    const ticker = setInterval(() => {
      pause = Math.max(pause, performance.now() - last);
      last = performance.now();
    }, 4);
    const result = await work();
    clearInterval(ticker);
    return [result, { time: performance.now() - start, pause }];
  };
  const [file, exporting] = await watched(() => new Response(client.exportArchive()).blob());
  const other = await (await import("/dist/index.js")).open({ server, name });
  await other.signIn(credentials);
  const [{ added }, importing] = await watched(() => other.importArchive(file));
  await other.signOut();
  await other.close();
  return { bytes: file.size, added, exporting, importing };
}

const rows = [];
for (const count of [Math.floor(messages / 10), messages]) {
  const [nick, device, trips] = [`reader_${count}`, await profile(), []];
  await (await device.register(nick)).close();
  await device.fill(senders, { dm: nick }, count);
  const tab = await device.tab();
  for (let round = 0; round < rounds; round++) {
    trips.push(await tab.run(roundTrip, device.proxy.url, { nick, password: PASSWORD }, `copy ${round}`));
    assert.equal(trips[round].added, count);
  }
  await device.close();
  const figure = (way, name) => ms(median(trips.map((trip) => trip[way][name])));
  rows.push({
    messages: count,
    file: `${(trips[0].bytes / 2 ** 20).toFixed(1)} MiB`,
    export: figure("exporting", "time"),
    "longest pause in export": figure("exporting", "pause"),
    import: figure("importing", "time"),
    "longest pause in import": figure("importing", "pause"),
  });
}
printTable(`The archive, median of ${rounds}, ${browser}`, rows);
process.exit(0);
