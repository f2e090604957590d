// How long a visible tab is cut off when the leading tab goes: from just before the leader is stopped until the other has
// stored a message that was sent once it had stopped. Chromium only, which can crash and freeze a tab.

import { randomInt } from "node:crypto";
import { Profile } from "../../../client-wasm/tests/browser/rig/profile.mjs";
import { sleep } from "../../harness/peer.mjs";
import { atMost, median, plain } from "./figures.mjs";
import { becomes } from "./stage.mjs";

const ENDINGS = {
  "The leading tab closes": (tab) => tab.close(),
  "It crashes": (tab) => tab.crash(),
  "It freezes without warning": (tab) => tab.freeze({ announced: false }),
};

export default async function* (stage) {
  if (stage.browserName !== "chromium") return;
  const [nick, profile, [sender]] = [
    stage.nick(),
    await Profile.start(stage.browser, stage.server),
    await stage.people(1),
  ];
  let leader = await profile.register(nick);
  const takeOver = async (stop) => {
    const follower = await (await profile.tab()).reaches("online");
    const unread = await follower.unread();
    // Anywhere between two of the follower's pings.
    await sleep(randomInt(1000));
    const start = performance.now();
    await stop(leader);
    await sender.send({ dm: nick }, "anyone there?");
    await becomes(() => follower.unread(), unread + 1);
    const ms = performance.now() - start;
    if (!leader.page.isClosed()) await leader.close();
    leader = follower;
    return { ms };
  };
  for (const [ending, stop] of Object.entries(ENDINGS)) {
    const { ours } = await stage.inTurns({ ours: () => takeOver(stop) });
    yield [ending, plain(median(ours.ms)), atMost(5000, " ms")];
  }
  await leader.close();
}
