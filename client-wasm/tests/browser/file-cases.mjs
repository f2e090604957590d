// Files and photos, in both browsers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { contentsFor, digest, fileArrives, MAX_FILE, pattern, readFile, sendFile } from "./rig/files.mjs";
import { eventually } from "./rig/index.mjs";
import { HEIGHT, TAGGERS, TRACES, WIDTH } from "./rig/photos.mjs";

/** Runs in the tab. One corner is marked, so that any turn shows. */
async function draw(width, height, type) {
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext("2d");
  for (const [fillStyle, part] of Object.entries({ teal: 1, orange: 0.5 })) {
    Object.assign(context, { fillStyle }).fillRect(0, 0, width * part, height * part);
  }
  return [...new Uint8Array(await (await canvas.convertToBlob({ type, quality: 0.9 })).arrayBuffer())];
}

/** Runs in the tab. */
async function decode(bytes) {
  const bitmap = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(bitmap, 0, 0);
  return { width, height, pixels: [...context.getImageData(0, 0, width, height).data] };
}

async function looks(tab, bytes) {
  const { pixels, ...size } = await tab.run(decode, [...bytes]);
  return { ...size, pixels: digest(pixels) };
}

export function filesInAnyBrowser(rig) {
  test("an empty file and one of 25 MiB arrive whole, and one byte more is refused before any request", async (t) => {
    const { nick, proxy, tab } = await rig.pair(t);
    const bob = rig.nick("bob");
    const bobs = await (await rig.profile(t)).register(bob);
    await assert.rejects(sendFile(tab, `dm:${bob}`, MAX_FILE + 1), { code: "file_too_large" });
    assert.deepEqual([await tab.chats(), proxy.seen(/files|messages/)], [[], []]);

    for (const size of [0, MAX_FILE]) {
      const sent = await sendFile(tab, `dm:${bob}`, size, { name: "Отчёт.bin", text: "As promised" });
      const isIt = ({ key, state }) => key === sent.key && state === "sent";
      const received = await eventually(async () => (await bobs.chat(`dm:${nick}`).history()).find(isIt));
      const type = "application/octet-stream";
      assert.deepEqual(
        [received.text, received.file],
        ["As promised", { id: sent.file.id, name: "Отчёт.bin", type, size }],
      );
      const expected = { type, digest: digest(pattern(size)) };
      assert.deepEqual([await readFile(bobs, received), await readFile(tab, sent, "storedFile")], [expected, expected]);
    }
    const uploads = proxy.seen(/PUT .*files/).map(({ pieces }) => Buffer.concat(pieces));
    assert.deepEqual(
      uploads.map(({ length }) => length),
      [16, MAX_FILE + 16],
    );
    assert.equal(uploads[1].includes(pattern(16)), false);
  });

  for (const [type, tag] of Object.entries(TAGGERS)) {
    test(`a photo of type ${type} leaves without its location, and looks the same`, async (t) => {
      const { bob, tab } = await rig.pair(t);
      const photo = tag(Buffer.from(await tab.run(draw, WIDTH, HEIGHT, type)));
      const tracesIn = (bytes) => TRACES.filter((trace) => bytes.includes(trace));
      assert.equal(tracesIn(photo).length, 3);
      const before = await looks(tab, photo);
      // Browsers differ on whether the other formats can be turned.
      if (type === "image/jpeg") assert.deepEqual([before.width, before.height], [HEIGHT, WIDTH]);

      await sendFile(tab, bob.dm, photo, { type });
      const [{ x }] = await contentsFor(bob, 1);
      const received = Buffer.from(await bob.download(x));
      assert.deepEqual(tracesIn(received), []);
      assert.deepEqual(await looks(tab, received), before);
      const thumbnail = await looks(
        tab,
        Buffer.from(x.picture.thumbnail.replace("data:image/jpeg;base64,", ""), "base64"),
      );
      for (const { width, height } of [x.picture, thumbnail])
        assert.deepEqual([width, height], [before.width, before.height]);
    });
  }

  test("a Worker sends a picture with its thumbnail, and fetches a file", async (t) => {
    const { profile, bob, tab } = await rig.pair(t);
    const worker = await profile.worker();
    await tab.close();
    await eventually(() => worker.leads());
    const picture = await worker.run(draw, WIDTH, HEIGHT, "image/jpeg");
    await sendFile(worker, bob.dm, picture, { type: "image/jpeg" });
    const [{ x }] = await contentsFor(bob, 1);
    assert.deepEqual([x.picture.width, digest(await bob.download(x))], [WIDTH, digest(picture)]);
    const received = await fileArrives(worker, bob, pattern(1000));
    assert.equal((await readFile(worker, received)).digest, digest(pattern(1000)));
  });
}
