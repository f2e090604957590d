// Pages and browsers that die, and storage that vanishes, between a message's 202 and its ack.

import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { test } from "node:test";
import { sleep } from "../../../scripts/harness/peer.mjs";
import { becomes, eventually, FULL, never, numbered, PASSWORD, Rig, sendAll } from "./rig/index.mjs";

const rig = new Rig();

/** Each arranges for the page to stand still at one point, and gives the condition that tells when it has. */
const LAST_MOMENTS = {
  "before the write": ({ tab, proxy }) => standStillAt(tab, proxy, "beforeWrite"),
  "after the commit": ({ tab, proxy }) => standStillAt(tab, proxy, "afterCommit"),
  "while its ack is on the way": ({ proxy }) => {
    proxy.beforeRequest = ({ route }) => route === "POST /api/ack" && never();
    return () => proxy.seen("POST /api/ack").length;
  },
  "after the server has its ack": ({ proxy }) => {
    proxy.beforeReply = ({ route }) => route === "POST /api/ack" && never();
    return () => proxy.acknowledged.size;
  },
};

async function standStillAt(tab, proxy, moment) {
  proxy.beforeRequest = ({ route }) => route === "GET /still" && never();
  await tab.run(
    (moment, url) => Object.assign(hooks, { [moment]: () => hooks.standStill(url) }),
    moment,
    `${proxy.url}/still`,
  );
  return () => proxy.seen("GET /still").length;
}

for (const [moment, arrange] of Object.entries(LAST_MOMENTS)) {
  test(`a page that dies ${moment} leaves each message there once, and the queue drains`, async (t) => {
    const { nick, profile, proxy, bob, tab } = await rig.pair(t);
    await tab.attach();
    const hasCome = await arrange({ tab, proxy });
    await sendAll(bob, { dm: nick }, ["one", "two", "three"]);
    await eventually(hasCome);
    await tab.crash();

    proxy.beforeRequest = proxy.beforeReply = () => {};
    const reopened = await (await profile.tab()).reaches("online");
    await profile.drains(3);
    await reopened.shows(bob.dm, ["one", "two", "three"]);
    assert.equal(await reopened.unread(), 3);
  });
}

test("a live message that was shown survives the page's death before it is filed, even offline", async (t) => {
  const { nick, profile, proxy, bob, tab } = await rig.pair(t);
  await bob.send({ dm: nick }, "older");
  await eventually(() => proxy.acknowledged.size === 1);
  await tab.attach();
  proxy.beforeRequest = ({ route }) => route.startsWith("GET /showing") && never();
  await tab.run((url) => {
    hooks.beforeWrite = () => hooks.standStill(`${url}/showing/${client.chats.get()[0].last.text}`);
  }, proxy.url);
  await bob.send({ dm: nick }, "live");
  await becomes(() => proxy.seen(/showing/).map(({ route }) => route), ["GET /showing/live"]);
  await tab.crash();

  proxy.beforeRequest = never;
  const reopened = await profile.tab();
  await reopened.shows(bob.dm, ["older", "live"]);
  assert.equal(await reopened.unread(), 2);
});

const FAREWELLS = {
  "the browser erases its storage": async (tab, profile) => {
    const devTools = await tab.attach();
    await devTools.send("Storage.clearDataForOrigin", { origin: profile.site, storageTypes: "all" });
  },
  "signing out": (tab) => tab.client.signOut(),
};

for (const [farewell, leave] of Object.entries(FAREWELLS)) {
  test(`mail that comes after ${farewell} arrives at the next sign-in, under the same identity`, async (t) => {
    const { nick, profile, bob, tab } = await rig.pair(t);
    const before = await tab.account();
    await leave(tab, profile);
    await becomes(() => tab.account(), null);
    await bob.send({ dm: nick }, "while away");

    await tab.client.signIn({ nick, password: PASSWORD });
    await tab.shows(bob.dm, ["while away"]);
    const after = await tab.account();
    assert.equal(after.fingerprint, before.fingerprint);
    assert.notEqual(after.deviceId, before.deviceId);
  });
}

const KILLS = FULL ? 50 : 3;

test(`a browser that is killed ${KILLS} times in mid-backlog misses nothing and doubles nothing`, async (t) => {
  const { nick, profile, proxy, bob, tab } = await rig.pair(t);
  const senders = [bob, await rig.peer("carol")];
  await tab.close();
  const texts = [];

  for (let kill = 0; kill < KILLS; kill++) {
    const more = numbered(`round ${kill}`, 400);
    for (const sender of senders) await sendAll(sender, { dm: nick }, more);
    texts.push(...more);

    // The backlog trickles, so that writes and acks overlap, and its end never comes.
    let allowance = 150_000;
    proxy.relay = async ({ route }, chunk, write) => {
      if (route !== "GET /api/events") return write(chunk);
      for (let at = 0; at < chunk.length; at += 500) {
        allowance -= 500;
        await (allowance > 0 ? sleep(10) : never());
        await write(chunk.subarray(at, at + 500));
      }
    };
    const acknowledged = proxy.acknowledged.size;
    const doomed = await profile.tab();
    // Just after an ack, the device holds the only copy of what it has just written.
    if (kill % 3 === 1) await doomed.reaches("syncing").then(() => sleep(randomInt(2000)));
    else await eventually(() => proxy.acknowledged.size > acknowledged);
    await rig.restartBrowser({ kill: true });
  }

  t.diagnostic(`${proxy.acknowledged.size} of ${2 * texts.length} messages had been acknowledged by the last kill`);
  proxy.relay = (_, chunk, write) => write(chunk);
  const survivor = await (await profile.tab()).reaches("online");
  for (const { dm } of senders) assert.deepEqual(await survivor.texts(dm), texts);
  assert.deepEqual([await survivor.unread(), await survivor.problem()], [2 * texts.length, null]);
  await profile.drains(2 * texts.length);
});
