// One pass of the main flow, the tabs, search and files in Firefox.

import assert from "node:assert/strict";
import { test } from "node:test";
import { filesInAnyBrowser } from "./file-cases.mjs";
import { becomes, numbered, Rig, sendAll, waitingFor } from "./rig/index.mjs";
import { searchInAnyBrowser } from "./search-cases.mjs";
import { tabsInAnyBrowser } from "./tab-cases.mjs";

const rig = new Rig("firefox");

test("two people talk, directly and in a room, and mail that came while the browser was closed arrives once", async (t) => {
  const { nick, profile, bob, tab } = await rig.pair(t);
  await tab.chat(bob.dm).send("hello");
  const room = await tab.createRoom("Kitchen", [bob.nick]);
  await tab.chat(room).send("welcome");
  await becomes(async () => (await waitingFor(bob)).sort(), ["hello", "welcome"]);
  await tab.shows(room, ["welcome"]);
  assert.deepEqual(new Set(await tab.run(() => hooks.writes)), new Set(["strict"]));

  await rig.restartBrowser();
  const backlog = numbered("while away", 300);
  await sendAll(bob, { dm: nick }, backlog);
  await sendAll(bob, { room: room.replace("room:", "") }, ["thanks"]);
  const reopened = await profile.tab();
  await reopened.shows(bob.dm, ["hello", ...backlog]);
  await reopened.shows(room, ["welcome", "thanks"]);
  assert.equal(await reopened.unread(), backlog.length + 1);
  await profile.drains(backlog.length + 1);
});

tabsInAnyBrowser(rig);
searchInAnyBrowser(rig);
filesInAnyBrowser(rig);
