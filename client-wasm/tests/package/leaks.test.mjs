import assert from "node:assert/strict";
import { test } from "node:test";
import { startSite } from "../../../scripts/harness/harness.mjs";
import { until } from "../../../scripts/harness/peer.mjs";
import { Stage } from "./stage.mjs";

const site = await startSite();
const stage = new Stage();

/** Runs in the page. Each round uses the client as an app would, and leaves its listeners subscribed. */
async function openAndClose(server, rounds) {
  const reaches = (live, condition) =>
    new Promise((resolve) => live.subscribe((value) => condition(value) && resolve()));
  for (let round = 0; round < rounds; round++) {
    const client = await open({ server });
    client.onMessage(() => {});
    await reaches(client.status, (status) => status.connection === "online");
    await reaches(client.chat("dm:friend").timeline(), (messages) => messages.length > 0);
    await client.close();
  }
}

/** What the page still holds after a garbage collection. */
async function holdings(page) {
  const live = async (prototype, measure = (objects) => objects.length) => {
    const handle = await page.evaluateHandle(prototype);
    const objects = await page.queryObjects(handle);
    const measured = await objects.evaluate(measure);
    await Promise.all([handle.dispose(), objects.dispose()]);
    return measured;
  };
  return {
    databases: await live("IDBDatabase.prototype"),
    channels: await live("BroadcastChannel.prototype"),
    abortControllers: await live("AbortController.prototype"),
    wasmBytes: await live("WebAssembly.Memory.prototype", ([memory]) => memory.buffer.byteLength),
    // The module holds JavaScript values in a table, which grows when it runs out of slots.
    wasmTableSlots: await live("WebAssembly.Table.prototype", (all) =>
      all.reduce((sum, table) => sum + table.length, 0),
    ),
    eventListeners: (await page.metrics()).JSEventListeners,
    locks: await page.evaluate(async () => Object.values(await navigator.locks.query()).flat().length),
    // The server's count, because Chromium may never report the end of a request that is aborted in its preflight.
    streams: await stage.streams(),
  };
}

test("opening and closing 100 times leaks nothing", async (t) => {
  const page = await stage.signedIn(t, site, "restless");
  assert.equal(await stage.streams(), 1);
  await page.evaluate(() => chat.send("something to load").then(() => client.close()));

  // A handle's share of the module's memory is freed when the handle is collected, and that memory never shrinks.
  const devtools = await page.createCDPSession();
  const cycle = async (times) => {
    for (let done = 0; done < times; done += 5) {
      await page.evaluate(openAndClose, stage.server.url, 5);
      await devtools.send("HeapProfiler.collectGarbage");
    }
  };

  await cycle(20);
  const warm = await holdings(page);
  // Memory grows by whole pages, and the warm-up may have ended just short of one.
  const limits = { ...warm, wasmBytes: warm.wasmBytes + 65_536, locks: 0, streams: 0 };
  await cycle(100);

  // The browser lets go of a closed connection a moment later.
  let excess;
  const settled = async () => {
    excess = Object.entries(await holdings(page)).filter(([name, now]) => now > limits[name]);
    return excess.length === 0;
  };
  await until(settled, "").catch(() => assert.fail(`from ${JSON.stringify(warm)} to ${JSON.stringify(excess)}`));
  t.diagnostic(JSON.stringify(warm));
  assert.deepEqual(page.errors, []);
});
