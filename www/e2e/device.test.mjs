import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { INSECURE_HOST, inBrowsers, received } from "./world.mjs";

const loadedCode = () =>
  performance
    .getEntriesByType("resource")
    .map(({ name }) => new URL(name).pathname)
    .filter((path) => /^\/assets\/.*\.(js|wasm)$/.test(path))
    .sort();

inBrowsers("the installed app", (world) => {
  test("after one visit it opens with no network, shows history and queues messages", async () => {
    const [ann, ben] = [await world.person("ann"), await world.peer("ben")];
    await ben.send({ dm: "ann" }, "Safe trip");
    await ann.click("ben");
    await ann.shows(["Safe trip"]);
    await ann.installed();

    await ann.disconnect();
    await ann.page.reload();
    await ann.sees("Offline");
    await ann.send("From the tunnel");
    await ann.count(".message[data-state=pending]", 1);
    await ann.reconnect();
    await ann.count("[aria-label=Sent]", 1);
    await ann.shows(["Safe trip", "From the tunnel"]);
    assert.deepEqual(await received(ben, 1), ["From the tunnel"]);
  });

  test("one reload after a deployment gives matching script and wasm, and keeps the draft and outbox", async () => {
    const [cat, dan] = [await world.person("cat"), await world.peer("dan")];
    await cat.installed();
    const oldCode = await cat.page.evaluate(loadedCode);
    assert.equal(oldCode.length, 2);
    const allowSending = cat.link.override(/POST \/api\/messages/, (request) => request.socket.destroy());
    await cat.go("/chat/dm:dan");
    await cat.send("Queued");
    await cat.count(".message[data-state=pending]", 1);
    await cat.fill({ Message: "Half a thought" });

    await deployRenamedBuild(world.server, cat.link, oldCode);
    await cat.page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
    await cat.sees("A new version of Bare is ready");
    await cat.click("Reload");
    await cat.expect(oldCode.map(renamed), loadedCode);
    await cat.composes("Half a thought");
    await cat.seesNo("A new version");

    // The new build is the stored one too.
    await cat.disconnect();
    await cat.page.reload();
    await cat.shows(["Queued"]);
    await cat.expect(oldCode.map(renamed), loadedCode);
    allowSending();
    await cat.reconnect();
    assert.deepEqual(await received(dan, 1), ["Queued"]);
  });

  test("a failed download of the wasm offers a retry and erases nothing", async () => {
    const eve = await world.person("eve");
    await eve.go("/chat/dm:eve");
    await eve.send("Still here");
    await eve.shows(["Still here"]);
    await eve.installed();
    const oldCode = await eve.page.evaluate(loadedCode);

    const allowWasm = eve.link.override(/GET .*\.wasm/, (request) => request.socket.destroy());
    await deployRenamedBuild(world.server, eve.link, oldCode);
    await eve.page.reload();
    await eve.sees("Part of the app did not download");
    await eve.count("button", 1);
    allowWasm();
    await eve.click("Try again");
    await eve.shows(["Still here"]);
  });

  test("over plain HTTP it asks for HTTPS before any password", async () => {
    const tab = await world.open(`http://${INSECURE_HOST}:${world.server.port}/`);
    await tab.sees("Bare needs HTTPS");
    await tab.count("input", 0);
  });

  test("a second tab is fully usable, and follows a sign-out", async () => {
    const first = await world.person("fay");
    const second = await world.open(`${first.link.url}/#/chat/dm:fay`);
    await second.send("From the second tab");
    await second.count("[aria-label=Sent]", 1);
    await first.sees("From the second tab");
    await second.go("/settings/sign-out");
    await second.click("Erase and sign out");
    await first.sees("Sign in to Bare");
  });
});

const renamed = (path) => path.replace("/assets/", "/assets/next-");

/** Serves the same app under new file names and withdraws the old ones, as a deployment does. */
async function deployRenamedBuild(server, link, code) {
  const hash = (bytes) => createHash("sha256").update(bytes).digest("base64");
  const names = code.map((path) => path.replace("/assets/", ""));
  const replacements = names.map((name) => [name, `next-${name}`]);

  // The worker goes last, since it holds the hashes of the others.
  for (const path of [...code, "/index.html", "/sw.js"]) {
    const response = await fetch(server.url + path);
    const before = Buffer.from(await response.arrayBuffer());
    const edit = (text) => replacements.reduce((text, [from, to]) => text.replaceAll(from, to), text);
    let after = path.endsWith(".wasm") ? before : edit(before.toString());
    // Its one hash that belongs to no file names the build.
    if (path === "/sw.js") after = after.replace(/(?<!integrity:.)sha256-/, "next-");
    replacements.push([hash(before), hash(after)]);

    const headers = { "content-type": response.headers.get("content-type"), "cache-control": "no-cache" };
    const address = path === "/index.html" ? "/(index.html)?$" : renamed(path);
    link.override(new RegExp(`^GET ${address}`), (_request, reply) => reply.writeHead(200, headers).end(after));
  }
  for (const path of code) link.override(new RegExp(`^GET ${path}`), (_request, reply) => reply.writeHead(404).end());
}
