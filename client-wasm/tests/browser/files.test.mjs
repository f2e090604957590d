// Files through a faulty network, and from senders and servers that lie.

import assert from "node:assert/strict";
import { test } from "node:test";
import { filesInAnyBrowser } from "./file-cases.mjs";
import { arrives, contentsFor, digest, fileArrives, MAX_FILE, pattern, readFile, sendFile } from "./rig/files.mjs";
import { becomes, eventually, never, Rig } from "./rig/index.mjs";

const rig = new Rig();
const [UPLOAD, DOWNLOAD] = [/^PUT \/api\/files/, /^GET \/api\/files/];
const uploadsIn = (tab) => tab.run(() => client.uploads.get());

filesInAnyBrowser(rig);

test("a follower sees an upload's progress and cancels it, and what was typed next goes", async (t) => {
  const { profile, proxy, bob, tab: leader } = await rig.pair(t);
  const follower = await profile.tab();
  proxy.duringUpload = never;
  // Too large for the sockets' buffers.
  const message = await sendFile(follower, bob.dm, MAX_FILE, { text: "Large" });
  await follower.chat(bob.dm).send("Next");
  for (const tab of [follower, leader]) {
    assert.ok((await eventually(async () => (await uploadsIn(tab))[message.file.id])) < 1);
  }
  assert.deepEqual(await follower.texts(bob.dm), ["Large (pending)", "Next (pending)"]);

  await follower.chat(bob.dm).deleteMessage(message);
  await follower.shows(bob.dm, ["Next"]);
  for (const tab of [follower, leader]) await becomes(() => uploadsIn(tab), {});
  assert.deepEqual(await contentsFor(bob, 1).then((all) => all.map(({ t }) => t)), ["Next"]);
  await assert.rejects(bob.raw("GET", `files/${message.file.id}`), /404/);
  assert.deepEqual((await follower.dump()).stores.files, {});
});

test("a file goes once, though its upload is cut and then the page is reloaded during it", async (t) => {
  const { profile, proxy, bob, tab } = await rig.pair(t);
  const size = 2 ** 20;
  proxy.duringUpload = () => {
    if (proxy.seen(UPLOAD).length > 1) return never();
    throw new Error("cut");
  };
  const { file } = await sendFile(tab, bob.dm, size, { text: "Through it all" });
  await eventually(() => proxy.seen(UPLOAD)[1]?.pieces.length);
  assert.deepEqual(await tab.texts(bob.dm), ["Through it all (pending)"]);
  await tab.close();
  await assert.rejects(bob.raw("GET", `files/${file.id}`), /404/);

  proxy.duringUpload = () => {};
  await (await profile.tab()).shows(bob.dm, ["Through it all"]);
  const [{ x }, ...others] = await contentsFor(bob, 1);
  assert.deepEqual([digest(await bob.download(x)), others], [digest(pattern(size)), []]);
});

test("a download reports its progress and can be cancelled, and a fetched file needs no network", async (t) => {
  const { profile, proxy, bob, tab } = await rig.pair(t);
  const bytes = pattern(2 ** 20);
  const message = await fileArrives(tab, bob, bytes);
  const { relay } = proxy;
  proxy.relay = async ({ route }, chunk, write) => {
    await write(chunk);
    if (DOWNLOAD.test(route)) await never();
  };
  const cancelOnProgress = (message) => {
    const stop = new AbortController();
    const onProgress = (fraction) => fraction > 0 && fraction < 1 && stop.abort();
    return client.chat(message.chat).fetchFile(message, { signal: stop.signal, onProgress });
  };
  await assert.rejects(tab.run(cancelOnProgress, message), { code: "cancelled" });
  assert.equal(await readFile(tab, message, "storedFile"), null);

  proxy.relay = relay;
  await readFile(tab, message);
  const unfetched = await fileArrives(tab, bob, pattern(10));
  await tab.close();
  proxy.goDown();
  const offline = await profile.tab();
  for (const method of ["fetchFile", "storedFile"]) {
    assert.equal((await readFile(offline, message, method)).digest, digest(bytes));
  }
  await assert.rejects(readFile(offline, unfetched), { code: "network" });
});

test("a file that the server has dropped or altered is refused, and nothing of it is kept", async (t) => {
  const { proxy, bob, tab } = await rig.pair(t);
  const bytes = pattern(1000);
  const [message, longer] = [await fileArrives(tab, bob, bytes), await fileArrives(tab, bob, bytes, { size: 10 })];
  await assert.rejects(readFile(tab, longer), { code: "file_damaged" });

  const { relay } = proxy;
  proxy.relay = ({ route }, chunk, write) => write(DOWNLOAD.test(route) ? chunk.with(0, ~chunk[0]) : chunk);
  await assert.rejects(readFile(tab, message), { code: "file_damaged" });
  proxy.relay = relay;
  assert.equal(await readFile(tab, message, "storedFile"), null);
  assert.equal((await readFile(tab, message)).digest, digest(bytes));

  // Left unclaimed by its message, an upload can be deleted, which the server otherwise does after 30 days.
  const x = { ...(await bob.upload(bytes)), name: "old.bin", type: "" };
  await bob.raw("DELETE", `files/${x.id}`);
  const envelope = await bob.envelope({ dm: (await tab.account()).nick }, { t: x.name, k: "file", x });
  await bob.ok("POST", "messages", envelope);
  await becomes(() => tab.unread(), 3);
  await assert.rejects(readFile(tab, { ...message, key: envelope.id }), { code: "file_expired" });
});

test("no type or thumbnail that a sender claims gives a browser something to run", async (t) => {
  const { bob, tab } = await rig.pair(t);
  const page = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" onload="top.hasRun = true"/>');
  const active = [
    "text/html",
    "image/svg+xml",
    "IMAGE/SVG+XML",
    "application/xhtml+xml",
    "text/xml",
    "application/pdf",
  ];
  for (const type of [...active, "image/png;a=,text/html", "image/x+xml", "", "image/png"]) {
    const message = await fileArrives(tab, bob, page, { name: "picture.svg", type });
    const given = [message.file.type, (await readFile(tab, message)).type];
    const safe = type === "image/png" ? type : "application/octet-stream";
    assert.deepEqual(given, [safe, safe], type);
  }
  for (const thumbnail of [`data:image/svg+xml;base64,${page.toString("base64")}`, "https://tracker.invalid/1.jpg"]) {
    const { file } = await fileArrives(tab, bob, page, { picture: { width: 1, height: 1, thumbnail } });
    assert.equal(file.picture, undefined);
  }
});

test("a file's name loses folders, control characters and changes of direction, on either side", async (t) => {
  const { bob, tab } = await rig.pair(t);
  const names = {
    "../../.bashrc": ".bashrc",
    "C:\\Windows\\win.ini": "win.ini",
    "photo\u202egpj.exe": "photogpj.exe",
    "a\r\nb\0.txt": "ab.txt",
    "..": "file",
    "<b>Счёт</b> 1.pdf": "b> 1.pdf",
    [`${"я".repeat(500)}.txt`]: `${"я".repeat(125)}.txt`,
  };
  for (const [name, clean] of Object.entries(names)) {
    const [received, sent] = [
      await fileArrives(tab, bob, pattern(1), { name }),
      await sendFile(tab, bob.dm, 1, { name }),
    ];
    assert.deepEqual([received.file.name, received.text, sent.file.name], [clean, "", clean]);
  }
  const malformed = await arrives(tab, bob, { t: "Only a caption", k: "file", x: { name: 1 } });
  assert.deepEqual([malformed.text, malformed.file], ["Only a caption", undefined]);
});
