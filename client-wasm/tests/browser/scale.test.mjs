// Large queues and large histories. These count work and memory; `scripts/bench` times it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, eventually, FULL, numbered, Rig, SLOW, sendAll, waitingFor } from "./rig/index.mjs";

const rig = new Rig();
const MIB = 2 ** 20;

test("with 100,000 waiting and more coming, the client is usable and its memory stays flat", SLOW, async (t) => {
  const { nick, profile, proxy, bob, tab: first } = await rig.pair(t);
  const carol = await rig.peer("carol");
  await first.close();
  await sendAll(bob, { dm: nick }, numbered("a message that waits in the queue. ".repeat(10), 100_000));

  const tab = await profile.blankTab();
  await tab.page.emulateCPUThrottling(8);
  await tab.watchWasm();
  await tab.open({ server: proxy.url });
  const stored = () => tab.run(() => client.status.get().backlog?.done ?? 0);
  await becomes(async () => (await stored()) > 0, true);
  await tab.chat(carol.dm).send("sent meanwhile");
  await becomes(() => waitingFor(carol), ["sent meanwhile"]);
  assert.equal((await tab.chat(bob.dm).history({ limit: 1 })).length, 1);
  assert.equal(await tab.connection(), "syncing");

  const [live, heaps] = [[], []];
  const devTools = await tab.attach();
  while ((await tab.connection()) !== "online") {
    live.push(`live ${live.length}`);
    await sendAll(carol, { dm: nick }, live.slice(-1));
    await devTools.send("HeapProfiler.collectGarbage");
    heaps.push((await devTools.send("Runtime.getHeapUsage")).usedSize);
  }
  await becomes(() => tab.unread(), 100_000 + live.length);
  const [wasm, heap] = [await tab.wasmBytes(), Math.max(...heaps)];
  t.diagnostic(`wasm memory ${(wasm / MIB).toFixed(1)} MiB, script heap at most ${(heap / MIB).toFixed(1)} MiB`);
  // The queue is over 60 MiB on the wire. The module holds two batches of it, one of them also opened and in pages.
  assert.ok(wasm < 32 * MIB && heap < 10 * MIB);

  // An ack carries 1,000 ids, and one leaves every 2 s.
  await tab.page.emulateCPUThrottling(null);
  for (const count of [25_000, 50_000, 75_000]) await becomes(() => proxy.acknowledged.size >= count, true);
  await profile.drains(100_000 + live.length);
});

const LARGE = FULL ? 200_000 : 20_000;

test(`opening, the first page, sending and a new room key read as little with ${LARGE} stored as with 200`, async (t) => {
  const workWith = async (count) => {
    const { nick, profile, proxy, bob, tab: first } = await rig.pair(t);
    const room = await bob.createRoom("Room", [nick]);
    const chat = `room:${room}`;
    await eventually(() => first.summary(chat));
    await first.close();
    await profile.fill(bob, { room }, count);

    const tab = await profile.tab();
    assert.equal((await tab.chat(chat).history()).length, 50);
    await bob.changeMembers(room, {});
    await sendAll(bob, { room }, ["under a new key"]);
    await becomes(() => tab.unread(), count + 1);
    await tab.chat(chat).markRead();
    await tab.chat(chat).send("an answer");
    await becomes(async () => (await tab.summary(chat)).last.state, "sent");
    assert.equal(proxy.seen("POST /api/messages").at(-1).status, 202);
    return tab.run(() => hooks.bytesRead);
  };
  const [small, large] = [await workWith(200), await workWith(LARGE)];
  t.diagnostic(`${small} bytes read with 200 stored, ${large} with ${LARGE}`);
  // Pages are between half full and full, and one pass over the history would read a megabyte or more.
  assert.ok(small > 0 && large < small + 400_000);
});
