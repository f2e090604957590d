// Times adding a member to a room of 199, from the call until it resolves: the newcomer's key is looked up, a new room
// key is wrapped 200 times, the server commits it and the device stores it. Each round starts in a new tab.
//
//   scripts/bench rekey [--rounds 7] [--browser chromium|firefox]

import assert from "node:assert/strict";
import { Peer } from "../harness/peer.mjs";
import { median, ms, printTable } from "./client/figures.mjs";
import { flags, startStage, timed } from "./client/stage.mjs";

const { rounds, browser } = flags({ rounds: 7, browser: "chromium" });
const { server, profile } = await startStage(browser);
const owner = await profile();
await (await owner.register("owner")).close();
const members = [];
for (let i = 0; i < 198; i++) members.push((await Peer.register(server.url, `member_${i}`)).nick);

const rows = [];
for (const size of [2, 199]) {
  const tab = await owner.tab();
  const chat = await tab.createRoom("Hall", members.slice(0, size - 1));
  await tab.close();
  const [adding, removing] = [[], []];
  for (let round = 0; round < rounds; round++) {
    const newcomer = await Peer.register(server.url, `new_${size}_${round}`);
    const tab = await (await owner.tab()).reaches("online");
    const change = (change) => timed(tab, (chat, change) => client.chat(chat).changeMembers(change), chat, change);
    adding.push(await change({ add: [newcomer.nick] }));
    assert.equal((await newcomer.loadRooms())[0].members.length, size + 1);
    removing.push(await change({ remove: [newcomer.nick] }));
    await tab.close();
  }
  rows.push({ members: size, "add one": ms(median(adding)), "remove one": ms(median(removing)) });
}
printTable(`Changing a room's members, median of ${rounds}, ${browser}`, rows);
process.exit(0);
