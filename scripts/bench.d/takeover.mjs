// Times how long a visible tab is cut off when the leading tab goes: from just before the leader is stopped until the
// other has stored a message that was sent once it had stopped. Chromium only, which can crash and freeze a tab.
//
//   scripts/bench takeover [--rounds 7]

import { randomInt } from "node:crypto";
import { Peer, sleep } from "../harness/peer.mjs";
import { median, ms, printTable } from "./client/figures.mjs";
import { becomes, flags, Profile, startStage } from "./client/stage.mjs";

const ENDINGS = {
  closed: (tab) => tab.close(),
  crashed: (tab) => tab.crash(),
  "frozen, with the freeze event": (tab) => tab.freeze({ announced: true }),
  "frozen without warning": (tab) => tab.freeze({ announced: false }),
};

const { rounds } = flags({ rounds: 7 });
const { server, browser } = await startStage("chromium");
const profile = await Profile.start(browser, server);
const sender = await Peer.register(server.url, "sender");
let leader = await profile.register("reader");

const rows = [];
for (const [ending, stop] of Object.entries(ENDINGS)) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const follower = await (await profile.tab()).reaches("online");
    const unread = await follower.unread();
    // Anywhere between two of the follower's pings.
    await sleep(randomInt(1000));
    const start = performance.now();
    await stop(leader);
    await sender.send({ dm: "reader" }, "anyone there?");
    await becomes(() => follower.unread(), unread + 1);
    times.push(performance.now() - start);
    if (!leader.page.isClosed()) await leader.close();
    leader = follower;
  }
  rows.push({ "the leader is": ending, median: ms(median(times)), longest: ms(Math.max(...times)) });
}
printTable(`Until another tab has taken over, ${rounds} rounds`, rows);
process.exit(0);
