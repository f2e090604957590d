// Tests that run in both browsers.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { becomes, eventually, PASSWORD, sendAll, waitingFor } from "./rig/index.mjs";

export function tabsInAnyBrowser(rig) {
  test("three tabs that open and sign in together are one device, with one stream and one view", async (t) => {
    const [alice, bob] = [await rig.peer("alice", { password: PASSWORD }), await rig.peer("bob")];
    const profile = await rig.profile(t);
    const { proxy } = profile;
    const tabs = [await profile.blankTab(), await profile.blankTab(), await profile.blankTab()];
    await Promise.all(tabs.map((tab) => tab.open({ server: proxy.url })));
    await Promise.all(tabs.map((tab) => tab.client.signIn({ nick: alice.nick, password: PASSWORD })));
    for (const tab of tabs) await Promise.all([tab.run(listen), tab.watch(bob.dm)]);
    await Promise.all(tabs.map((tab, i) => tab.chat(bob.dm).send(`from tab ${i}`)));
    await eventually(async () => (await bob.queue()).length >= 3);
    const sent = await waitingFor(bob);
    assert.deepEqual(sent.toSorted(), ["from tab 0", "from tab 1", "from tab 2"]);

    await sendAll(bob, { dm: alice.nick }, ["to all"]);
    for (const tab of tabs) {
      await tab.reaches("online");
      const sentTexts = async () => (await tab.watched()).map(({ state, text }) => state === "sent" && text);
      await becomes(sentTexts, [...sent, "to all"]);
      await becomes(() => tab.chats(), await tabs[0].chats());
    }
    await tabs[2].chat(bob.dm).markRead();
    for (const tab of tabs) await becomes(() => tab.unread(), 0);

    const heard = await Promise.all(tabs.map((tab) => tab.run(() => heard)));
    assert.deepEqual(heard.flat(), ["to all"], "onMessage fires in one tab");
    const devices = await Promise.all(tabs.map(async (tab) => (await tab.account()).deviceId));
    const registered = (await alice.ok("GET", "devices")).map(({ id }) => id);
    assert.deepEqual(registered, [alice.device, ...new Set(devices)]);
    assert.equal(registered.length, 2);
    await eventually(() => proxy.acknowledged.size === 1);
    assert.equal(proxy.streams.filter((stream) => stream.open).length, 1);
    assert.equal(proxy.seen("POST /api/ack").length, 1);
  });

  test("when the leading tab closes, another takes over and sends what was pending, once", (t) =>
    takeOver(rig, t, (leader) => leader.close()));

  test("signing out in a follower signs out every tab, and the database stays deleted", async (t) => {
    const { nick, profile, proxy, bob, tab } = await rig.pair(t);
    const tabs = [tab, await profile.worker(), await profile.tab()];
    await bob.send({ dm: nick }, "before");
    await tabs[2].shows(bob.dm, ["before"]);

    await tabs[2].client.signOut();
    const requests = proxy.requests.length;
    await bob.send({ dm: nick }, "after");
    for (const tab of tabs) {
      await becomes(() => tab.account(), null);
      assert.deepEqual([await tab.connection(), await tab.chats()], ["signed-out", []]);
      await assert.rejects(tab.chat(bob.dm).send("too late"), { code: "unauthenticated" });
      await assert.rejects(tab.chat(bob.dm).saveDraft("too late"), { code: "unauthenticated" });
      await tab.run(() => dispatchEvent(new Event("online")) && dispatchEvent(new Event("pageshow")));
    }
    await becomes(() => tab.databases(), []);
    // An ack timer that had survived would fire before this one.
    await tab.run(() => new Promise((resolve) => setTimeout(resolve, 2100)));
    assert.deepEqual(await tab.databases(), []);
    assert.deepEqual(
      proxy.requests.slice(requests).filter(({ status }) => status !== 401),
      [],
    );

    await tab.client.signIn({ nick, password: PASSWORD });
    for (const tab of tabs) await eventually(async () => (await tab.summary(bob.dm))?.last.text === "after");
  });

  test("a dedicated Worker works as a follower and as the leader", async (t) => {
    const { nick, profile, bob, tab } = await rig.pair(t);
    const worker = await (await profile.worker()).reaches("online");
    const talk = async (follower, leader, earlier) => {
      await eventually(() => leader.leads());
      await follower.chat(bob.dm).send("out");
      await leader.shows(bob.dm, [...earlier, "out"]);
      await sendAll(bob, { dm: nick }, ["in"]);
      await becomes(() => follower.unread(), earlier.length / 2 + 1);
      assert.deepEqual(await follower.texts(bob.dm), [...earlier, "out", "in"]);
    };
    await talk(worker, tab, []);
    await tab.close();
    await eventually(() => worker.leads());
    await talk(await profile.tab(), worker, ["out", "in"]);
    assert.deepEqual(await waitingFor(bob), ["out", "out"]);
  });
}

/** Runs in a tab. Keeps what `onMessage` gives in `heard`. */
function listen() {
  globalThis.heard = [];
  client.onMessage((message) => heard.push(message.text));
}

/** The leader is stopped while the server has accepted a message and the reply has not come. */
export async function takeOver(rig, t, stop) {
  const { nick, profile, proxy, bob, tab: leader } = await rig.pair(t);
  const follower = await (await profile.tab()).reaches("online");
  const replies = new EventEmitter();
  proxy.beforeReply = ({ route }) => route === "POST /api/messages" && once(replies, "released");
  await follower.chat(bob.dm).send("in flight");
  await follower.chat(bob.dm).send("waiting");
  await eventually(() => proxy.seen("POST /api/messages")[0]?.status);
  proxy.beforeReply = () => {};
  assert.equal(await leader.leads(), true);

  const resume = await stop(leader);
  await follower.page.bringToFront();
  await follower.shows(bob.dm, ["in flight", "waiting"]);
  await sendAll(bob, { dm: nick }, ["received"]);
  await follower.shows(bob.dm, ["in flight", "waiting", "received"]);

  if (resume) {
    replies.emit("released");
    await resume();
    await becomes(() => leader.unread(), 1);
    await leader.reaches("online");
    await leader.chat(bob.dm).send("awake");
    await leader.shows(bob.dm, ["in flight", "waiting", "received", "awake"]);
    assert.deepEqual([await leader.leads(), await follower.leads()], [false, true]);
  }
  assert.deepEqual(await waitingFor(bob), ["in flight", "waiting", ...(resume ? ["awake"] : [])]);
  await eventually(() => proxy.streams.filter((stream) => stream.open).length === 1);
}
