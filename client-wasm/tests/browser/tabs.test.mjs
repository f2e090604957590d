// Several tabs of one profile, in Chromium, which can also crash and freeze a tab on demand.

import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, eventually, never, PASSWORD, Rig, SLOW, waitingFor } from "./rig/index.mjs";
import { tabsInAnyBrowser, takeOver } from "./tab-cases.mjs";

const rig = new Rig();

tabsInAnyBrowser(rig);

test("when the leading tab crashes, another takes over and sends what was pending, once", (t) =>
  takeOver(rig, t, (leader) => leader.crash()));

test("a leader that is frozen with the freeze event hands over, and follows when it wakes", (t) =>
  takeOver(rig, t, (leader) => leader.freeze({ announced: true })));

test("a frozen tab keeps no transaction open and begins none, so it holds up no other tab", async (t) => {
  const { profile, bob, tab: busy } = await rig.pair(t);
  const other = await profile.tab();
  await busy.run((chat) => {
    const read = () => client.chat(chat).history().then(read, read);
    read();
  }, bob.dm);
  await busy.run(() => {
    // Later than the package's own listener.
    document.addEventListener("freeze", () => {
      globalThis.atFreeze = { begun: hooks.begun, alive: hooks.aliveTransactions() };
    });
    addEventListener("resume", () => Object.assign(atFreeze, { begunSince: hooks.begun - atFreeze.begun }), true);
  });
  const resume = await busy.freeze({ announced: true });
  await other.chat(bob.dm).send("meanwhile");
  await other.shows(bob.dm, ["meanwhile"]);
  await resume();
  const { alive, begunSince } = await busy.run(() => atFreeze);
  assert.deepEqual({ alive, begunSince }, { alive: 0, begunSince: 0 });
  await busy.shows(bob.dm, ["meanwhile"]);
});

test("a leader that stops without warning loses its lock, and follows when it wakes", (t) =>
  takeOver(rig, t, (leader) => leader.freeze({ announced: false })));

test("a follower that closes in mid-send still has its message sent, once", async (t) => {
  const { profile, bob, tab: leader } = await rig.pair(t);
  const follower = await profile.tab();
  await follower.chat(bob.dm).send("told");
  await follower.close();
  await becomes(() => waitingFor(bob), ["told"]);
  await leader.shows(bob.dm, ["told"]);
});

test("a follower that dies between storing a message and telling the leader still has it sent", async (t) => {
  const { profile, bob, tab: leader } = await rig.pair(t);
  const follower = await (await profile.tab()).reaches("online");
  await follower.run(() => {
    BroadcastChannel.prototype.postMessage = () => {};
  });
  await follower.chat(bob.dm).send("untold");
  await follower.crash();
  await leader.page.bringToFront();
  await becomes(() => waitingFor(bob), ["untold"]);
  await leader.shows(bob.dm, ["untold"]);
});

// No page can end another's transaction. Chromium does, after a minute.
test("a leader that hangs inside a writing transaction delays the other tabs, and loses nothing", SLOW, async (t) => {
  const { nick, profile, proxy, bob, tab: leader } = await rig.pair(t);
  const follower = await (await profile.tab()).reaches("online");
  proxy.beforeRequest = ({ route }) => route === "GET /stuck" && never();
  await leader.run((url) => Object.assign(hooks, { beforeWrite: () => hooks.standStill(url) }), `${proxy.url}/stuck`);
  await bob.send({ dm: nick }, "in");
  await eventually(() => proxy.seen("GET /stuck").length);
  await follower.page.bringToFront();
  await eventually(() => follower.leads());
  await follower.shows(bob.dm, ["in"]);
});

test("a frozen tab holds up neither signing out nor signing in, and wakes to the new account", async (t) => {
  const { nick, profile, bob, tab: frozen } = await rig.pair(t);
  const tab = await profile.tab();
  await bob.send({ dm: nick }, "for the first account");
  await tab.shows(bob.dm, ["for the first account"]);
  // Chromium cannot close a connection that is frozen in mid-transaction, and the deletion then waits for the thaw.
  await eventually(() => profile.proxy.acknowledged.size === 1);
  const resume = await frozen.freeze({ announced: true });

  await tab.client.signOut();
  const next = rig.nick("carol");
  await tab.client.register({ nick: next, password: PASSWORD });
  await bob.send({ dm: next }, "for the second");
  await tab.shows(bob.dm, ["for the second"]);
  await resume();
  await becomes(async () => (await frozen.account())?.nick, next);
  await frozen.shows(bob.dm, ["for the second"]);
});

test("a leader that goes to another page and comes back hands over, and catches up", async (t) => {
  const { nick, profile, bob, tab } = await rig.pair(t);
  const other = await profile.tab();
  await tab.page.goto(`${profile.site}/?elsewhere`);
  await bob.send({ dm: nick }, "meanwhile");
  await other.shows(bob.dm, ["meanwhile"]);

  await tab.page.goBack();
  const wasKept = await tab.run(() => "client" in globalThis);
  t.diagnostic(`the browser ${wasKept ? "kept the page" : "loaded the page again"}`);
  if (!wasKept) await tab.open({ server: profile.proxy.url });
  await becomes(() => tab.unread(), 1);
  await other.close();
  await tab.chat(bob.dm).send("back");
  await becomes(() => waitingFor(bob), ["back"]);
});
