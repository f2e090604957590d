// Visits every screen and state, and checks each with axe. BARE_SCREENSHOTS names a folder to save pictures in.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { ulid } from "../../scripts/harness/peer.mjs";
import { json, startLink } from "./link.mjs";
import { picture, sample } from "./samples.mjs";
import { FULL, INSECURE_HOST, inChromium } from "./world.mjs";

const PICTURES = process.env.BARE_SCREENSHOTS;
const PHONE = { width: 360, height: 720 };
const DESKTOP = { width: 1100, height: 720 };
const LOOKS = [
  [PHONE, "dark"],
  [DESKTOP, "light"],
  [PHONE, "light"],
  [DESKTOP, "dark"],
].slice(0, PICTURES || FULL ? 4 : 2);

async function inspect({ page }, name) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const [viewport, theme] of LOOKS) {
    await page.setViewport(viewport);
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: theme }]);
    await page.waitForSelector(`[data-theme=${theme}]`);
    if (PICTURES) await page.screenshot({ path: path.join(PICTURES, `${name}-${viewport.width}-${theme}.png`) });
    const faults = await page.evaluate(async () => {
      const { violations } = await window.axe.run({ resultTypes: ["violations"] });
      const tooWide = [...document.querySelectorAll("html, .page, .entrance, .scroller")].filter(
        (box) => box.scrollWidth > box.clientWidth,
      );
      return [
        ...violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
        ...tooWide.map((box) => `${box.tagName} scrolls sideways`),
      ];
    });
    assert.deepEqual(faults, [], `${name} at ${viewport.width} px, ${theme}`);
  }
}

async function visit(tab, address, text, name) {
  await tab.go(address);
  await tab.sees(text);
  await inspect(tab, name);
}

inChromium("every screen is accessible", (world) => {
  test("before the chats", async () => {
    const tab = await world.device();
    await tab.signIn("nobody");
    await tab.sees("Wrong nick or password");
    await inspect(tab, "sign-in");
    await visit(tab, "invite=code", "Repeat the password", "register");

    const insecure = await world.open(`http://${INSECURE_HOST}:${world.server.port}/`);
    await insecure.sees("Bare needs HTTPS");
    await inspect(insecure, "needs-https");

    const broken = await startLink(world.server);
    broken.override(/\.wasm/, (request) => request.socket.destroy());
    const unloaded = await world.open(broken.url);
    await unloaded.sees("Bare could not start");
    await inspect(unloaded, "start-failed");
  });

  test("the settings", async () => {
    const tab = await world.person("ann");
    await visit(tab, "/", "No chats yet", "no-chats");
    await visit(tab, "/chat/dm:ann", "They reach all your devices", "empty-chat");
    await visit(tab, "/nowhere", "There is nothing here", "not-found");
    await visit(tab, "/settings", "Your fingerprint", "settings");
    await visit(tab, "/settings/blocked", "Nobody is blocked", "nobody-blocked");
    await visit(tab, "/settings/archive", "Save a copy", "archive");
    await visit(tab, "/settings/password", "New password", "password");
    await visit(tab, "/settings/sign-out", "erases every message", "sign-out");
    await visit(tab, "/settings/delete", "cannot be undone", "delete-account");

    const other = await world.signedIn("ann");
    await visit(other, "/", "Bring them here", "transfer-offer");
    await other.click("Bring them here");
    await other.click("Ask my other devices");
    await visit(other, "/settings/transfer", "type this code there", "transfer-code");
    await visit(tab, "/settings/transfer", "in your own hands", "transfer-asked");
    await tab.click("Decline");
    await tab.sees("Choose a chat");

    await visit(tab, "/settings/devices", "Last seen", "devices");
    await tab.page.click(".page li button");
    await tab.sees("change your password too");
    await inspect(tab, "question");
    await tab.click("Remove");
    await visit(other, "/", "This device was signed out", "signed-out");
    await tab.disconnect();
    await tab.sees("The server cannot be reached");
    await inspect(tab, "devices-offline");
  });

  test("chats and people", async () => {
    const tab = await world.person("me");
    const [dad, gran] = [await world.peer("dad"), await world.peer("gran")];
    await gran.send({ dm: "me" }, "The parcel has arrived. Thank you, it fits!");
    await dad.send({ dm: "me" }, "Call me when you land");
    await tab.count(".entry", 2);
    await visit(tab, "/new", "People you know", "new-chat");
    await visit(tab, "/new/room", "Room name", "new-room");
    await tab.fill({ "Room name": "Family", "Add by nick": "dad gran" });
    await tab.click("Create the room");
    await tab.sees("3 members");
    await gran.loadRooms();
    const [{ id: room }] = await dad.loadRooms();
    await gran.send({ room }, "Who is coming on Sunday?");
    await dad.send({ room }, "We are, around noon");
    await dad.send({ room }, "I found the recipe: https://example.com/plum-cake");
    await dad.ok("POST", "messages", { ...(await dad.envelope({ room }, "Garbled")), iv: "A".repeat(16) });
    await tab.count(".bubble", 4);
    await tab.send("Count me in. I will bring the plums and the big baking tin.");
    await tab.count("[aria-label=Sent]", 1);
    tab.link.override(/POST \/api\/messages/, json(507, { error: "quota", message: "" }));
    await tab.send("And some cream");
    await tab.sees("Not sent");
    await inspect(tab, "room");
    await visit(tab, "/", "Call me when you land", "chats");

    await tab.go(`/chat/room:${room}/details`);
    await tab.click("Add people");
    await inspect(tab, "room-details");
    await visit(tab, "/chat/dm:gran/details", "Fingerprint", "person");
    await tab.click("Block");
    await tab.sees("Block @gran?");
    await tab.click("Block");
    await tab.sees("Unblock");
    await visit(tab, "/settings/blocked", "Unblock", "blocked");

    tab.link.override(/GET \/api\/users\/dad/, json(200, { ...(await dad.ok("GET", "users/gran")), nick: "dad" }));
    await tab.page.reload();
    await visit(tab, "/chat/dm:dad/details", "New fingerprint", "changed-key");
    await tab.disconnect();
    await tab.go("/chat/dm:dad");
    await tab.send("Just landed");
    await tab.count(".message[data-state=pending]", 1);
    await inspect(tab, "chat-offline");
  });

  test("replies, reactions, edits, files and search", async () => {
    const { tab, say } = await world.chat("sam");
    const question = await say("Which cake shall I bake?");
    await say({ t: "Or the one from last year", re: { ...question, key: ulid() } });
    await say({ t: "", k: "edit", re: question, x: { n: 1, text: "Which cake shall I bake on Sunday?" } });
    await say({ t: "", k: "reaction", re: question, x: { n: 1, text: "🎂" } });
    await tab.count(".reactions", 1);
    await tab.choose("Which cake shall I bake on Sunday?", "👍");
    await tab.choose("Which cake shall I bake on Sunday?", "Reply");
    await tab.pick(await picture(tab, "plums.png", 900, 400), sample("Plum cake.pdf", "A recipe"));
    await tab.count(".attached li", 2);
    await inspect(tab, "composing");
    await tab.send("This cake");
    await tab.count("[aria-label=Sent]", 2);
    await tab.choose("This cake", "❤️");
    await tab.count(".reactions button", 3);
    await tab.fill({ Search: "cake" });
    await tab.sees("messages found");
    await inspect(tab, "conversation");
    await visit(tab, "/", "messages found", "search");
    await tab.go("/chat/dm:sam_friend");

    for (const [name, open] of Object.entries({
      "message-menu": () => tab.click("Message actions"),
      emoji: () => tab.choose("This cake", "Another emoji").then(() => tab.count(".emoji.all", 1)),
      versions: () => tab.click("edited"),
      viewer: () => tab.click("Open"),
    })) {
      await open();
      await tab.count("dialog[open]", 1);
      await inspect(tab, name);
      await tab.press("Escape");
      await tab.count("dialog", 0);
    }
  });
});
