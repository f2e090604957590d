// What was stored or exported under each version of the format, which the package must go on reading.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { historyOf, SERVER, viewOf } from "./fixtures/view.mjs";
import { eventually, framed, Rig } from "./rig/index.mjs";

const rig = new Rig();
const fixture = (name) => new URL(`fixtures/${name}`, import.meta.url);
const versions = fs.readdirSync(fixture("")).flatMap((name) => /^(v\d+)\.json$/.exec(name)?.[1] ?? []);

/** What the package shows now, and did not when a fixture was made. */
const SHOWN_SINCE = { v1: ["transfer", "unreadFrom", "quoted"] };

/** Runs in the page. The server cannot be reached, but for a stream of `sentFrames` once they are set. */
async function prepare({ priv, secret }) {
  const [{ load }, { unb64 }] = await Promise.all([import("/rig/dump.js"), import("/harness/peer.mjs")]);
  const keep = (format, data, algorithm) => crypto.subtle.importKey(format, data, algorithm, false, ["deriveBits"]);
  const keys = [keep("jwk", priv, { name: "ECDH", namedCurve: "P-256" }), keep("raw", unb64(secret), "HKDF")];
  await load({ stores: { meta: { secrets: await Promise.all(keys) } } });

  const { fetch } = globalThis;
  globalThis.fetch = async (resource, options) => {
    const url = new URL(resource.url ?? resource);
    if (url.origin === origin) return fetch(resource, options);
    if (url.pathname !== "/api/events" || !globalThis.sentFrames) throw new TypeError("offline");
    return new Response(new ReadableStream({ start: (body) => body.enqueue(new TextEncoder().encode(sentFrames)) }));
  };
}

async function openWith(t, database, secrets) {
  const tab = await (await rig.profile(t)).blankTab();
  await tab.load(database);
  await tab.run(prepare, secrets);
  return tab.open({ server: SERVER });
}

const importInto = (tab, bytes) =>
  tab.run((bytes) => client.importArchive(new Blob([new Uint8Array(bytes)])), [...bytes]);

test("there is a fixture of the format that the package writes, with a row in every store", async (t) => {
  const { version, stores } = await (await (await rig.profile(t)).tab()).dump();
  const { database } = JSON.parse(fs.readFileSync(fixture(`v${version}.json`)));
  const filled = Object.keys(database.stores).filter((name) => Object.keys(database.stores[name]).length > 0);
  assert.deepEqual(filled, Object.keys(stores));
});

for (const version of versions) {
  const { secrets, database, view, arrivals } = JSON.parse(fs.readFileSync(fixture(`${version}.json`)));
  const archive = fs.readFileSync(fixture(`${version}.archive`));
  const empty = Object.fromEntries(Object.keys(database.stores).map((name) => [name, {}]));
  const newDevice = { ...database, stores: { ...empty, meta: { account: database.stores.meta.account } } };
  const asThen = (shown) =>
    JSON.parse(JSON.stringify(shown, (name, value) => (SHOWN_SINCE[version]?.includes(name) ? undefined : value)));

  test(`a database of format ${version} is read whole`, async (t) => {
    const tab = await openWith(t, database, secrets);
    assert.deepEqual(asThen(await viewOf(tab)), view);

    // These read what no view shows: the known ids, the room keys, and the envelopes of unreadable messages.
    const frames = framed(arrivals);
    await tab.run((sentFrames) => Object.assign(globalThis, { sentFrames }).dispatchEvent(new Event("online")), frames);
    await eventually(async () => (await tab.texts(`room:${arrivals[1].to.room}`)).includes("Under a stored key"));
    assert.equal((await tab.texts("dm:bob")).includes("Deleted"), false);
    const again = await tab.run(async () => client.importArchive(await new Response(client.exportArchive()).blob()));
    assert.deepEqual([again, await tab.problem()], [{ added: 0 }, null]);
  });

  for (const [source, start] of Object.entries({ database, archive: newDevice })) {
    test(`the messages in a format ${version} ${source} can be found, answered, edited and reacted to`, async (t) => {
      const tab = await openWith(t, start, secrets);
      if (source === "archive") await importInto(tab, archive);
      assert.deepEqual(await tab.search("ПРИВЕТ"), ["Привет 👋"]);
      const chat = tab.chat("dm:bob");
      const withText = async (wanted) => (await chat.history()).find(({ text }) => text === wanted);
      const [greeting, answer] = [await withText("Привет 👋"), await withText("An answer")];
      assert.deepEqual(answer.quoted, greeting);

      await chat.edit(answer, "A better answer");
      await chat.react(greeting, "👋");
      await chat.send("As I said", { replyTo: answer });
      assert.equal((await withText("As I said")).quoted.text, "A better answer");
      assert.deepEqual((await withText("Привет 👋")).reactions, [{ emoji: "👋", from: ["alice"] }]);
    });
  }

  test(`an archive of format ${version} is imported whole, and once`, async (t) => {
    const tab = await openWith(t, newDevice, secrets);
    assert.ok((await importInto(tab, archive)).added > 0);
    assert.deepEqual(await importInto(tab, archive), { added: 0 });
    const histories = await Promise.all(Object.keys(view.chats).map((id) => historyOf(tab, id)));
    const stored = ({ state }) => state !== "pending" && state !== "failed";
    assert.deepEqual(
      asThen(histories),
      Object.values(view.chats).map(({ history }) => history.filter(stored)),
    );
    assert.deepEqual([await tab.unread(), await tab.problem()], [0, null]);
  });

  test(`an archive of format ${version} that is cut, altered or someone else's adds nothing`, async (t) => {
    const tab = await openWith(t, newDevice, secrets);
    const altered = archive.map((byte, i) => (i === archive.length - 20 ? ~byte : byte));
    for (const bytes of [archive.subarray(0, -1), altered]) {
      await assert.rejects(importInto(tab, bytes), { code: "archive_damaged" });
    }
    assert.deepEqual(await tab.chats(), []);
    const stranger = await (await rig.profile(t)).register(rig.nick("stranger"));
    await assert.rejects(importInto(stranger, archive), { code: "archive_other_account" });
  });
}
