import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { json } from "./link.mjs";
import { picture, sample } from "./samples.mjs";
import { inBrowsersIfFull } from "./world.mjs";

/** Notes the type of each object URL that is still alive. */
function watchObjectUrls() {
  const { createObjectURL, revokeObjectURL } = URL;
  window.alive = new Map();
  URL.createObjectURL = (blob) => {
    const url = createObjectURL(blob);
    window.alive.set(url, blob.type);
    return url;
  };
  URL.revokeObjectURL = (url) => window.alive.delete(url) && revokeObjectURL(url);
}

const aliveTypes = () => [...window.alive.values()];
const loadedWidths = () => [...document.querySelectorAll("img[src^='blob:']")].map((image) => image.naturalWidth);
const hang = () => {};

/** As if a file had been dropped on the field, or pasted into it. */
function hand(tab, how, name, type, content) {
  const dispatch = (field, how, name, type, content) => {
    const data = new DataTransfer();
    data.items.add(new File([content], name, { type }));
    const event = new Event(how, { bubbles: true, cancelable: true });
    field.dispatchEvent(Object.assign(event, { clipboardData: data, dataTransfer: data }));
  };
  return tab.page.$eval("textarea", dispatch, how, name, type, content);
}

inBrowsersIfFull("files", (world) => {
  async function pair(sender, reader) {
    const tabs = [await world.person(sender, watchObjectUrls), await world.person(reader, watchObjectUrls)];
    await tabs[0].go(`/chat/dm:${reader}`);
    return tabs;
  }
  const fetches = (tab) => tab.link.answered.filter((request) => request.startsWith("GET /api/files/")).length;

  test("a small picture loads unasked and in place, a large one on request, and HTML and SVG only download", async () => {
    const [ann, ben] = await pair("ann", "ben");
    await ann.pick(await picture(ann, "small.png", 600, 300), sample("huge.bin", Buffer.alloc(25 * 2 ** 20 + 1)));
    await ann.sees("huge.bin: A file can be up to 25 MB");
    await ann.send("The view");
    await ben.sees("📷 The view");

    const release = ben.link.override(/GET \/api\/files/, (request) => request.socket.destroy());
    await ben.click("ann");
    await ben.sees("The server cannot be reached");
    const frame = () => ben.page.$eval(".picture", (box) => [box.offsetWidth, box.offsetHeight]);
    assert.deepEqual(await frame(), [320, 160]);
    release();
    await ben.disconnect();
    await ben.reconnect();
    await ben.expect([600], loadedWidths);
    assert.deepEqual(await frame(), [320, 160]);

    await ann.pick(await picture(ann, "large.png", 1500, 1400, { noise: true }));
    await ann.click("Send");
    await ben.sees("MB", ".picture .disc");
    assert.equal(fetches(ben), 1);
    await ben.click("Open");
    await ben.expect([600, 1500, 1500], loadedWidths);
    await ben.press("Escape");
    await ben.go("/");
    await ben.expect([], aliveTypes);

    const script = "<script>localStorage.ran = true</script>";
    const hostile = {
      "page.html": ["paste", "text/html", script],
      "drawing.svg": [
        "drop",
        "image/svg+xml",
        `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">${script}</svg>`,
      ],
    };
    await ben.click("ann");
    for (const [name, [how, type, content]] of Object.entries(hostile)) {
      await hand(ann, how, name, type, content);
      await ann.click("Send");
      await ben.click(name);
      assert.equal(String(await world.downloaded(name)), content);
    }
    for (const tab of [ann, ben]) {
      const types = new Set(await tab.page.evaluate(aliveTypes));
      assert.deepEqual(
        [...types].filter((type) => type !== "image/png"),
        tab === ben ? ["application/octet-stream"] : [],
      );
      assert.equal(await tab.page.evaluate(() => localStorage.ran ?? document.querySelector("dialog")), null);
    }
  });

  test("uploads and downloads can be cancelled and retried, and an expired file says so", async () => {
    const [cat, dan] = await pair("cat", "dan");
    const bytes = randomBytes(300_000);
    let accept = cat.link.override(/PUT \/api\/files/, hang);
    await cat.pick(sample("mistake.zip", bytes));
    await cat.click("Send");
    await cat.count(".attachment progress", 1);
    await cat.page.click("[title='Cancel the upload'] .disc");
    await cat.count(".message", 0);
    accept();

    const refuse = json(507, { error: "quota", message: "" });
    accept = cat.link.override(/PUT \/api\/files/, (request, response) =>
      request.resume().on("end", () => refuse(request, response)),
    );
    await cat.pick(sample("notes.zip", bytes));
    await cat.click("Send");
    await cat.sees("Not sent");
    accept();
    await cat.click("Retry");
    await cat.count("[aria-label=Sent]", 1);
    await cat.pick(sample("old.txt", "Gone"), sample("empty.txt", ""));
    await cat.click("Send");

    await dan.sees("📎 empty.txt");
    await dan.click("cat");
    await dan.lists(".file bdi", ["notes.zip", "old.txt", "empty.txt"]);
    accept = dan.link.override(/GET \/api\/files/, hang);
    await dan.click("notes.zip");
    await dan.count(".attachment progress", 1);
    await dan.page.click("[title='Cancel the download'] .disc");
    await dan.count(".attachment progress", 0);
    accept();
    await dan.click("notes.zip");
    assert.ok(bytes.equals(await world.downloaded("notes.zip")));

    dan.link.override(/GET \/api\/files/, json(404, { error: "not_found", message: "" }));
    await dan.click("old.txt");
    await dan.sees("This file has expired");
    // The copy on the device outlives the server's.
    fs.rmSync(path.join(world.downloads, "notes.zip"));
    await dan.page.reload();
    await dan.click("notes.zip");
    assert.ok(bytes.equals(await world.downloaded("notes.zip")));
  });
});
