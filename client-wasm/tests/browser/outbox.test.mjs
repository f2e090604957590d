// Messages that are written offline outlive the browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FULL, numbered, Rig, waitingFor } from "./rig/index.mjs";

// The real limit spreads 40 messages over a minute.
const rig = new Rig("chromium", { serverOptions: FULL ? { flags: ["--open-registration"] } : {} });

test("40 messages written offline go out once and in order when the browser reopens an hour later", async (t) => {
  const { profile, proxy, bob, tab } = await rig.pair(t);
  const friends = [bob, await rig.peer("carol")];
  proxy.goDown();
  await tab.reaches("offline");
  await tab.shiftClock(-3_600_000);
  const texts = numbered("written offline", 20);
  for (const text of texts) for (const { dm } of friends) await tab.chat(dm).send(text);

  await rig.restartBrowser();
  proxy.comeUp();
  const reopened = await profile.tab();
  for (const friend of friends) {
    await reopened.shows(friend.dm, texts);
    assert.deepEqual(await waitingFor(friend), texts);
  }
  const statuses = new Set(proxy.seen("POST /api/messages").map(({ status }) => status));
  assert.deepEqual(statuses, new Set(FULL ? [202, 429] : [202]));
});
