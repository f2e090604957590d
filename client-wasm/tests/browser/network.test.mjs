// Links that go silent, logins that are revoked, and a real reverse proxy.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { becomes, eventually, never, PASSWORD, Rig, SLOW, sendAll, waitingFor } from "./rig/index.mjs";
import { startNginx } from "./rig/nginx.mjs";

const rig = new Rig("chromium", { browserOptions: { networkEnabled: true } });

/** The proxy keeps the present stream open and passes on no more of it, while two messages are sent. */
async function stalled(t) {
  const pair = await rig.pair(t);
  const { nick, proxy, bob } = pair;
  const dead = proxy.streams.at(-1);
  proxy.relay = (record, chunk, write) => (record === dead ? never() : write(chunk));
  await sendAll(bob, { dm: nick }, ["one", "two"]);
  return { ...pair, dead };
}

test("a stream that a proxy has stalled is replaced on waking, and nothing is missed", async (t) => {
  const { profile, bob, tab, dead } = await stalled(t);
  await tab.shiftClock(30_000);
  // With its timers stopped, only waking can replace the stream.
  await tab.run(() => {
    const newest = setTimeout(() => {});
    for (let timer = 1; timer <= newest; timer++) clearTimeout(timer);
    document.dispatchEvent(new Event("visibilitychange"));
  });
  await tab.shows(bob.dm, ["one", "two"]);
  await eventually(() => !dead.open);
  assert.equal(profile.proxy.streams.filter((stream) => stream.open).length, 1);
});

test("a stream that a proxy has stalled is replaced unaided, and nothing is missed", SLOW, async (t) => {
  const { profile, bob, tab, dead } = await stalled(t);
  await tab.shows(bob.dm, ["one", "two"]);
  t.diagnostic(`the new stream came after ${((profile.proxy.streams.at(-1).at - dead.at) / 1000).toFixed(1)} s`);
  await eventually(() => !dead.open);
  await profile.drains(2);
});

test("a browser whose replies take no buffer of ours, as in Safari, still receives and sends", async (t) => {
  const { nick, profile, bob, tab: first } = await rig.pair(t);
  await first.close();
  const tab = await profile.blankTab();
  await tab.run(() => {
    const { getReader } = ReadableStream.prototype;
    ReadableStream.prototype.getReader = function (options) {
      if (options?.mode) throw new TypeError("not a byte stream");
      return getReader.call(this);
    };
  });
  await tab.open({ server: profile.proxy.url });
  await sendAll(bob, { dm: nick }, ["one", "two"]);
  await tab.shows(bob.dm, ["one", "two"]);
  await tab.chat(bob.dm).send("three");
  await tab.shows(bob.dm, ["one", "two", "three"]);
});

test("a revoked login ends in signed-out after two tries at most, and history and outbox survive", async (t) => {
  const { nick, profile, proxy, bob, tab } = await rig.pair(t);
  await bob.send({ dm: nick }, "kept");
  await eventually(() => proxy.acknowledged.size === 1);
  proxy.beforeRequest = ({ route }) => route === "POST /api/messages" && never();
  await tab.chat(bob.dm).send("unsent");
  await eventually(() => proxy.seen("POST /api/messages").length);

  const streams = proxy.streams.length;
  await profile.asPeer.ok("POST", "logout");
  await tab.reaches("signed-out");
  // A read waits for the write that forgets the token.
  await tab.texts(bob.dm);
  await tab.close();
  const reopened = await profile.tab();
  assert.equal(await reopened.connection(), "signed-out");
  assert.deepEqual(await reopened.texts(bob.dm), ["kept", "unsent (pending)"]);
  assert.ok(proxy.streams.length - streams <= 2);

  proxy.beforeRequest = () => {};
  await reopened.client.signIn({ nick, password: PASSWORD });
  await reopened.shows(bob.dm, ["kept", "unsent"]);
  assert.deepEqual(await waitingFor(bob), ["unsent"]);
});

test("the browser going offline and online again loses nothing either way", async (t) => {
  const { nick, proxy, bob, tab } = await rig.pair(t);
  await tab.page.setOfflineMode(true);
  await tab.reaches("offline");
  await eventually(() => proxy.streams.every((stream) => !stream.open));
  await sendAll(bob, { dm: nick }, ["in"]);
  await tab.chat(bob.dm).send("out");
  assert.deepEqual(await tab.texts(bob.dm), ["out (pending)"]);
  await tab.page.setOfflineMode(false);
  await becomes(async () => (await tab.texts(bob.dm)).sort(), ["in", "out"]);
  assert.deepEqual(await waitingFor(bob), ["out"]);
});

// A browser opens six connections to a server, so their look-ups queue.
test("mail from 30 strangers becomes readable although the look-up of their keys is slow", async (t) => {
  const { nick, profile, proxy, tab } = await rig.pair(t);
  await tab.close();
  const strangers = await Promise.all(Array.from({ length: 30 }, () => rig.peer("stranger")));
  for (const stranger of strangers) await sendAll(stranger, { dm: nick }, ["hello", "are you there?"]);
  const lookUps = new EventEmitter().setMaxListeners(0);
  proxy.beforeRequest = ({ route }) => route.startsWith("GET /api/users/") && once(lookUps, "released");

  const reopened = await profile.tab();
  await becomes(() => reopened.unread(), 60);
  proxy.beforeRequest = () => {};
  lookUps.emit("released");
  for (const { dm } of strangers) await reopened.shows(dm, ["hello", "are you there?"]);
  assert.equal(await reopened.unread(), 60);
  await profile.drains(60);
});

// A proxy that buffered the stream would hold these few bytes back until the client gave up and made another.
test("behind nginx with a bare proxy_pass and gzip on, one stream brings ready and a short message", async (t) => {
  const nginx = await startNginx(`gzip on; gzip_proxied any; location / { proxy_pass ${rig.server.url}; }`);
  t.after(() => nginx.stop());
  const [nick, bob] = [rig.nick("alice"), await rig.peer("bob")];
  const tab = await (await rig.profile(t)).tab({ server: nginx.url });
  const streams = [];
  tab.page.on("request", (request) => {
    if (request.method() === "GET" && request.url().includes("/api/events")) streams.push(request.url());
  });
  await tab.client.register({ nick, password: PASSWORD });
  await tab.reaches("online");
  const opened = streams.length;

  const start = performance.now();
  await sendAll(bob, { dm: nick }, ["hi"]);
  await tab.shows(bob.dm, ["hi"]);
  t.diagnostic(`the message took ${(performance.now() - start).toFixed(0)} ms`);
  await tab.chat(bob.dm).send("hello");
  await tab.shows(bob.dm, ["hi", "hello"]);
  assert.ok(opened > 0 && streams.length === opened);
});
