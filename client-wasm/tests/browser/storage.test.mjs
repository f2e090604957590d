// Real IndexedDB that fills up, breaks, is upgraded or is damaged.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startServer } from "../../../scripts/harness/harness.mjs";
import { becomes, eventually, numbered, PASSWORD, Rig, sendAll, waitingFor } from "./rig/index.mjs";
import { RecordingProxy } from "./rig/proxy.mjs";

const rig = new Rig();

test("every writing transaction asks for strict durability", async (t) => {
  const { nick, bob, tab } = await rig.pair(t);
  await sendAll(bob, { dm: nick }, ["in"]);
  await tab.shows(bob.dm, ["in"]);
  await tab.chat(bob.dm).send("out");
  await tab.shows(bob.dm, ["in", "out"]);
  await tab.chat(bob.dm).markRead();
  await tab.chat(bob.dm).saveDraft("half a thought");
  await tab.chat(bob.dm).deleteMessage((await tab.chat(bob.dm).history())[0]);
  await tab.createRoom("Room", [bob.nick]);
  await tab.run(async () => client.importArchive(await new Response(client.exportArchive()).blob()));
  await tab.client.signOut();
  assert.deepEqual(new Set(await tab.run(() => hooks.writes)), new Set(["strict"]));
});

test("a transaction that aborts after its writes succeeded is not acknowledged, and is made again", async (t) => {
  const { nick, profile, proxy, bob, tab } = await rig.pair(t);
  await sendAll(bob, { dm: nick }, ["before"]);
  await eventually(() => proxy.acknowledged.size === 1);
  const stored = await tab.dump();

  await tab.run(() => Object.assign(hooks, { diskIsFull: true }));
  await sendAll(bob, { dm: nick }, ["one", "two"]);
  await becomes(() => tab.problem(), "storage_full");
  await assert.rejects(tab.chat(bob.dm).send("no room"), { code: "storage_full" });
  // An ack timer that the failed write had started would fire before this one.
  await tab.run(() => new Promise((resolve) => setTimeout(resolve, 2100)));
  assert.deepEqual([proxy.seen("POST /api/ack").length, await tab.unread()], [1, 1]);
  assert.deepEqual(await tab.dump(), stored);

  await tab.run(() => Object.assign(hooks, { diskIsFull: false }) && dispatchEvent(new Event("online")));
  await tab.shows(bob.dm, ["before", "one", "two"]);
  await becomes(() => tab.problem(), null);
  assert.equal(await tab.unread(), 3);
  await profile.drains(3);
});

test("the browser's own quota gives storage_full, and the messages arrive once there is room", async (t) => {
  const { nick, profile, bob, tab } = await rig.pair(t);
  await tab.close();
  const texts = numbered("a long message ".repeat(200), 100);
  await sendAll(bob, { dm: nick }, texts);
  // Chromium keeps its last look at the quota until it is restarted.
  await rig.restartBrowser();
  const full = await profile.blankTab();
  const devTools = await full.attach();
  await devTools.send("Storage.overrideQuotaForOrigin", { origin: profile.site, quotaSize: 1 });
  await full.open({ server: profile.proxy.url });
  await becomes(() => full.problem(), "storage_full");

  await devTools.send("Storage.overrideQuotaForOrigin", { origin: profile.site });
  await full.shows(bob.dm, texts);
  await becomes(() => full.problem(), null);
  assert.equal(await full.unread(), texts.length);
});

test("a connection that starts throwing is replaced, and each message is written once", async (t) => {
  const { nick, profile, bob, tab } = await rig.pair(t);
  const texts = [];
  for (const name of ["UnknownError", "InvalidStateError"]) {
    await tab.run((name) => hooks.breakConnections(name), name);
    await sendAll(bob, { dm: nick }, [`in after ${name}`]);
    texts.push(`in after ${name}`);
    await becomes(() => tab.unread(), (texts.length + 1) / 2);
    await tab.run((name) => hooks.breakConnections(name), name);
    await tab.chat(bob.dm).send(`out after ${name}`);
    texts.push(`out after ${name}`);
    await tab.shows(bob.dm, texts);
  }
  assert.equal(await tab.problem(), null);
  await profile.drains(2);
});

const BROKEN_OPENINGS = {
  throws: () => {
    IDBFactory.prototype.open = () => {
      throw new DOMException("Not in this mode.", "SecurityError");
    };
  },
  "fails later": () => {
    const { open } = IDBFactory.prototype;
    IDBFactory.prototype.open = function (...args) {
      const request = open.apply(this, args);
      request.addEventListener("upgradeneeded", (event) => {
        event.stopImmediatePropagation();
        Object.defineProperty(request, "error", { value: new DOMException("Internal error.", "UnknownError") });
        request.transaction.abort();
      });
      return request;
    };
  },
  "never answers": async () => {
    // Whatever comes after a blocked deletion waits behind it.
    globalThis.blocker = await (await import("/rig/dump.js")).settled(indexedDB.open("bare"));
    indexedDB.deleteDatabase("bare");
  },
  "is missing": () => Object.defineProperty(globalThis, "indexedDB", { value: undefined }) && null,
};

for (const [how, breakIt] of Object.entries(BROKEN_OPENINGS)) {
  test(`IndexedDB that ${how} gives storage_unavailable, and the server hears nothing`, async (t) => {
    const profile = await rig.profile(t);
    const tab = await profile.blankTab();
    await tab.run(breakIt);
    await assert.rejects(tab.open({ server: profile.proxy.url }), { code: "storage_unavailable" });
    assert.deepEqual(profile.proxy.requests, []);
  });
}

test("an old build lets a newer one upgrade the database, then refuses it and harms nothing", async (t) => {
  const { nick, profile, proxy, bob, tab } = await rig.pair(t);
  const follower = await profile.tab();
  await bob.send({ dm: nick }, "kept");
  await follower.shows(bob.dm, ["kept"]);
  await eventually(() => proxy.acknowledged.size === 1);
  const { version, stores } = await tab.dump();
  const newer = { version: version + 1, stores: { ...stores, future: { row: "AAAA" } } };

  const newTab = await profile.blankTab();
  await newTab.load({ version: newer.version, stores: { future: newer.stores.future } });
  for (const old of [tab, follower]) {
    await becomes(() => old.problem(), "reload_required");
    await assert.rejects(old.chat(bob.dm).send("too late"), { code: "reload_required" });
    assert.equal(await old.leads(), false);
  }
  await assert.rejects(tab.client.signOut({ force: true }), { code: "reload_required" });
  await assert.rejects(profile.tab(), { code: "reload_required" });
  await eventually(() => proxy.streams.every((stream) => !stream.open));
  await bob.send({ dm: nick }, "for the new build");
  assert.equal((await profile.asPeer.queue()).length, 1);
  assert.deepEqual(await newTab.dump(), newer);
});

test("opened with another server's address, the database gives no token away and loses nothing", async (t) => {
  const { nick, profile, bob, tab } = await rig.pair(t);
  await bob.send({ dm: nick }, "kept");
  await tab.shows(bob.dm, ["kept"]);
  await tab.close();
  const server = await startServer();
  t.after(() => server.stop());
  const elsewhere = await RecordingProxy.start(server.url);

  const stray = await profile.tab({ server: elsewhere.url });
  assert.deepEqual([await stray.account(), await stray.chats()], [null, []]);
  await stray.client.serverInfo();
  await assert.rejects(stray.client.devices(), { code: "unauthenticated" });
  await assert.rejects(stray.client.register({ nick, password: PASSWORD }), { code: "other_account" });
  await assert.rejects(stray.client.signIn({ nick, password: PASSWORD }), { code: "other_account" });
  await stray.client.signOut({ force: true });
  assert.deepEqual(new Set(elsewhere.requests.map(({ headers }) => headers.authorization)), new Set([undefined]));

  const back = await (await profile.tab()).reaches("online");
  assert.deepEqual(await back.texts(bob.dm), ["kept"]);
});

/** Flips one bit in the middle of a stored value. */
function damaged(value) {
  const bytes = Buffer.from(value, "base64");
  bytes[bytes.length >> 1] ^= 1;
  return bytes.toString("base64");
}

test("a damaged page gives storage_damaged, and the rest of history stays readable", async (t) => {
  const { nick, profile, bob, tab } = await rig.pair(t);
  const texts = numbered("words ".repeat(100), 200);
  await sendAll(bob, { dm: nick }, texts);
  await profile.drains(texts.length);
  const pages = Object.entries((await tab.dump()).stores.timelines);
  const [key, value] = pages[pages.length >> 1];
  const onOtherPages = (text) => !atob(value).includes(`${text.slice(-10)}"`);
  await tab.load({ stores: { timelines: { [key]: damaged(value) } } });
  await tab.close();

  const reopened = await profile.tab();
  const rest = texts.filter(onOtherPages);
  assert.ok(rest.length < texts.length && rest.includes(texts[0]) && rest.includes(texts.at(-1)));
  assert.deepEqual(await reopened.texts(bob.dm), rest);
  assert.equal(await reopened.problem(), "storage_damaged");
  await sendAll(bob, { dm: nick }, ["life goes on"]);
  await reopened.shows(bob.dm, [...rest, "life goes on"]);
});

test("a damaged page of ids or a damaged chat record doubles no message and hides none", async (t) => {
  const { nick, profile, bob, tab } = await rig.pair(t);
  const envelope = await bob.envelope({ dm: nick }, "once");
  await bob.ok("POST", "messages", envelope);
  await profile.drains(1);
  const { ids, chats } = (await tab.dump()).stores;
  const damageAll = (rows) => Object.fromEntries(Object.entries(rows).map(([key, value]) => [key, damaged(value)]));
  await tab.load({ stores: { ids: damageAll(ids), chats: damageAll(chats) } });
  await tab.close();

  await bob.ok("POST", "messages", envelope);
  await sendAll(bob, { dm: nick }, ["next"]);
  const reopened = await profile.tab();
  await reopened.shows(bob.dm, ["once", "next"]);
  assert.equal(await reopened.problem(), "storage_damaged");
  await reopened.chat(bob.dm).send("answer");
  await becomes(() => waitingFor(bob), ["answer"]);
});
