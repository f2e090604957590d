// Times what people do all day with a small history and with a large one, all of it in the room that they use. The two
// devices take turns, and each round starts in a new tab.
//
//   scripts/bench scale [--messages 200000] [--rounds 15] [--browser chromium|firefox]

import assert from "node:assert/strict";
import { Peer } from "../harness/peer.mjs";
import { median, ms, printTable, ratio } from "./client/figures.mjs";
import { becomes, eventually, flags, startStage, timed } from "./client/stage.mjs";

const { messages, rounds, browser } = flags({ messages: 200_000, rounds: 15, browser: "chromium" });
const { server, profile } = await startStage(browser);
const [friend, guest] = [await Peer.register(server.url, "friend"), await Peer.register(server.url, "guest")];

async function prepare(count) {
  const device = await profile();
  const tab = await device.register(`reader_${count}`);
  const chat = await tab.createRoom("Hall", [friend.nick]);
  await tab.close();
  await friend.loadRooms();
  const to = { room: chat.replace("room:", "") };
  await device.fill([friend], to, count);
  return { device, chat, to, rounds: [] };
}

/** Runs in the page. */
async function openAndShow(server, id) {
  globalThis.client = await (await import("/dist/index.js")).open({ server });
  globalThis.chat = client.chat(id);
  globalThis.timeline = chat.timeline();
  await new Promise((resolve) => timeline.subscribe((messages) => messages.length > 0 && resolve()));
}

async function round({ device, chat: id, to }) {
  const [tab, times] = [await device.blankTab(), {}];
  times["open() and the first page"] = await timed(tab, openAndShow, device.proxy.url, id);
  await tab.reaches("online");
  await friend.loadRooms();
  await friend.send(to, "something unread");
  await eventually(async () => (await tab.summary(id)).last.text === "something unread");

  times["an older page"] = await timed(tab, () => timeline.loadOlder());
  assert.ok((await tab.run(() => timeline.get().length)) >= 100);
  times["mark read"] = await timed(tab, () => chat.markRead());
  times["send, until stored"] = await timed(tab, () => chat.send("an answer"));
  await becomes(async () => (await tab.summary(id)).last.state, "sent");
  times["a new room key"] = await timed(tab, (nick) => chat.changeMembers({ add: [nick] }), guest.nick);
  await tab.chat(id).changeMembers({ remove: [guest.nick] });
  await tab.close();
  return times;
}

const [small, large] = [await prepare(200), await prepare(messages)];
for (let i = 0; i < rounds; i++) for (const size of [small, large]) size.rounds.push(await round(size));

const rows = Object.keys(small.rounds[0]).map((work) => {
  const [few, many] = [small, large].map((size) => median(size.rounds.map((times) => times[work])));
  return { work, "200 stored": ms(few), [`${messages} stored`]: ms(many), ratio: ratio(many / few) };
});
printTable(`Small and large histories, median of ${rounds}, ${browser}`, rows);
process.exit(0);
