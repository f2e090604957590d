// ADR-063's measurement, under the real rate limits: four people each send one account 30 messages a minute for three
// minutes. Near the end it makes ten other writes and leaves a room. One account has one device and another has three,
// each on a server of its own. Exits with 1 if a figure misses its mark.
//
//   scripts/bench ack-flood [--seconds 180] [--browser chromium|firefox]

import { parseArgs } from "node:util";
import { Profile } from "../../client-wasm/tests/browser/rig/profile.mjs";
import { eventually } from "../../client-wasm/tests/browser/rig/tab.mjs";
import { startBrowser, startServer } from "../harness/harness.mjs";
import { Peer, sleep } from "../harness/peer.mjs";
import { printTable } from "./client/figures.mjs";

const options = { seconds: { type: "string", default: "180" }, browser: { type: "string", default: "chromium" } };
const { seconds, browser: browserName } = parseArgs({ options }).values;
const [SENDERS, PACE_MS, PROBES] = [4, 2000, 10];
const EACH = Math.floor((seconds * 1000) / PACE_MS);
const browser = await startBrowser(browserName);

async function prepare(devices) {
  const server = await startServer({ flags: ["--open-registration"] });
  const [profiles, tabs, senders] = [[], [], []];
  for (let i = 0; i < devices; i++) {
    profiles.push(await Profile.start(browser, server));
    tabs.push(await profiles[i][i === 0 ? "register" : "signIn"]("reader"));
  }
  for (let i = 0; i < SENDERS; i++) senders.push(await Peer.register(server.url, `sender_${i}`));
  return { profiles, tabs, senders, room: await senders[0].createRoom("Noisy", ["reader"]) };
}

async function flood(sender, start) {
  for (let i = 0; i < EACH; i++) {
    await sleep(start + i * PACE_MS - performance.now());
    await sender.send({ dm: "reader" }, `message ${i}`);
  }
}

async function probe(tab, room, bystander) {
  await sleep(seconds * 900);
  for (let i = 0; i < PROBES; i++) await tab.client.unblock(bystander).catch(() => {});
  await tab
    .chat(`room:${room}`)
    .leave()
    .catch(() => {});
}

async function measure({ profiles, tabs, senders, room }) {
  const [start, envelopes] = [performance.now(), SENDERS * EACH];
  const floods = senders.map((sender, i) => flood(sender, start + (i * PACE_MS) / SENDERS));
  await Promise.all([...floods, probe(tabs[0], room, senders[0].nick)]);
  // What is still queued after the wait is counted below.
  await eventually(() => profiles.every(({ proxy }) => proxy.acknowledged.size >= envelopes)).catch(() => {});

  const requests = profiles.flatMap(({ proxy }) => proxy.requests);
  const statuses = (route) => requests.filter((request) => request.route === route).map(({ status }) => status);
  const acks = requests.filter(({ route }) => route === "POST /api/ack").map(({ at }) => at);
  const queues = await Promise.all(profiles.map((profile) => profile.asPeer.queue()));
  const stored = await Promise.all(tabs.map((tab) => tab.unread()));
  const busiest = Math.max(...acks.map((from) => acks.filter((at) => at >= from && at < from + 60_000).length));
  const [refused, queued] = [requests.filter(({ status }) => status === 429).length, queues.flat().length];
  const accepted = statuses(`DELETE /api/blocks/${senders[0].nick}`).filter((status) => status === 204).length;
  const hasLeft = statuses(`POST /api/rooms/${room}/leave`).join() === "204";
  const row = {
    Devices: tabs.length,
    Envelopes: Math.min(...stored),
    Acks: acks.length,
    "Most in a minute": busiest,
    "429s": refused,
    "Other writes accepted": `${accepted} of ${PROBES}, ${hasLeft ? "and" : "but not"} leaving a room`,
    "Left in queues": queued,
  };
  const isWhole = stored.every((count) => count === envelopes) && queued === 0;
  return { row, isMet: isWhole && busiest <= 30 + tabs.length && refused === 0 && accepted === PROBES && hasLeft };
}

const results = await Promise.all([await prepare(1), await prepare(3)].map(measure));
printTable(
  `Acks under a flood of ${seconds} s, ${browserName}`,
  results.map(({ row }) => row),
);
process.exit(results.every(({ isMet }) => isMet) ? 0 : 1);
