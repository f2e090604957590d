import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Peer, until } from "../../scripts/harness/peer.mjs";
import { PASSWORD } from "./tab.mjs";
import { inBrowsers } from "./world.mjs";

const NEW_PASSWORD = "a different long password";

inBrowsers("the account", (world) => {
  test("a second device shares messages, is removed, and comes back with a changed password", async () => {
    const laptop = await world.person("ann");
    const phone = await world.device("#/chat/dm:ann");
    await phone.signIn("ann", "not the password at all");
    await phone.sees("Wrong nick or password");
    await phone.signIn("ann");
    await phone.connection("online");
    await phone.send("Buy milk");
    await laptop.click("Notes to self");
    await laptop.shows(["Buy milk"]);

    await laptop.go("/settings/devices");
    await laptop.count(".page li", 2);
    await laptop.page.click(".page li button");
    await laptop.click("Remove");
    await laptop.count(".page li", 1);
    await phone.sees("This device was signed out");
    await phone.shows(["Buy milk"]);

    await laptop.go("/settings/password");
    await laptop.fill({ "Current password": "not the password", "New password": NEW_PASSWORD });
    await laptop.fill({ "Repeat the password": "a slip of the finger" });
    await laptop.click("Change password");
    await laptop.sees("The two passwords differ");
    await laptop.fill({ "Repeat the password": NEW_PASSWORD });
    await laptop.click("Change password");
    await laptop.sees("The current password is wrong");
    await laptop.fill({ "Current password": PASSWORD });
    await laptop.click("Change password");
    await laptop.sees("The password is changed");

    await phone.click("Sign in");
    await phone.signIn("ann", NEW_PASSWORD);
    await phone.connection("online");
    await phone.sees("Buy milk");
  });

  test("a slow form that ends after the person has moved on leaves them where they are", async () => {
    const ida = await world.person("ida");
    const held = new Promise((resolve) => ida.link.override(/^POST .*password$/, (_, response) => resolve(response)));
    await ida.go("/settings/password");
    await ida.fill({ "Current password": PASSWORD, "New password": NEW_PASSWORD, "Repeat the password": NEW_PASSWORD });
    await ida.click("Change password");
    const response = await held;
    await ida.go("/chat/dm:ida");
    response.writeHead(204).end();
    await ida.sees("The password is changed");
    assert.equal(await ida.page.evaluate(() => location.hash), "#/chat/dm:ida");
  });

  test("signing out erases the history, and an archive brings it back", async () => {
    const [bea, cal] = [await world.person("bea"), await world.peer("cal")];
    await cal.send({ dm: "bea" }, "Keep this");
    await bea.click("cal");
    await bea.send("I will");
    await bea.count("[aria-label=Sent]", 1);

    await bea.go("/settings/sign-out");
    await bea.click("Save an archive first");
    await bea.click("Save the archive");
    await bea.sees("in your downloads");
    const archive = await until(() => finishedDownload(world.downloads), "the archive", 60_000);
    assert.ok(!fs.readFileSync(archive).includes("Keep this"));

    // The server would deliver an unacknowledged message again after the sign-out.
    await until(() => bea.link.answered.includes("POST /api/ack"), "the acknowledgement", 60_000);
    await bea.go("/settings/sign-out");
    await bea.click("Erase and sign out");
    await bea.signIn("bea");
    await bea.connection("online");
    await bea.sees("No chats yet");

    const cut = `${archive}.cut`;
    fs.writeFileSync(cut, fs.readFileSync(archive).subarray(0, -5));
    await bea.go("/settings/archive");
    await bea.pick(cut);
    await bea.sees("This file is cut short");
    await bea.sees("No chats yet");
    await bea.pick(archive);
    await bea.sees("Added 2 messages.");
    await bea.pick(archive);
    await bea.sees("already has everything");
    await bea.click("cal");
    await bea.shows(["Keep this", "I will"]);
  });

  test("signing out offline asks again before it loses an unsent message", async () => {
    const dee = await world.person("dee");
    await dee.disconnect();
    await dee.go("/chat/dm:dee");
    await dee.send("Unsent");
    await dee.shows(["Unsent"]);
    await dee.go("/settings/sign-out");
    await dee.click("Erase and sign out");
    await dee.sees("They will be lost");
    await dee.click("Cancel");
    await dee.sees("Unsent", ".chat-list");
    await dee.click("Erase and sign out");
    await dee.click("Sign out");
    await dee.sees("Sign in to Bare");
  });

  test("another account takes over a signed-out device only after a warning", async () => {
    const fay = await world.person("fay");
    await fay.go("/chat/dm:fay");
    await fay.send("Private");
    await fay.count("[aria-label=Sent]", 1);
    const elsewhere = await Peer.signIn(world.server.url, "fay", PASSWORD);
    const [{ id }] = await elsewhere.ok("GET", "devices");
    await elsewhere.ok("DELETE", `devices/${id}`);
    await Peer.register(world.server.url, "gus", { password: PASSWORD });

    await fay.click("Sign in");
    await fay.signIn("gus");
    await fay.sees("Erase the messages of @fay?");
    await fay.click("Cancel");
    await fay.click("Back to your chats");
    await fay.sees("Private");
    await fay.click("Sign in");
    await fay.signIn("gus");
    await fay.click("Erase and go on");
    await fay.sees("tell them your nick: @gus");
  });

  test("a deleted account's nick cannot be taken again", async () => {
    const eli = await world.person("eli");
    await eli.go("/settings/delete");
    await eli.fill({ "Current password": PASSWORD });
    await eli.click("Delete account");
    await eli.click("Delete");
    await eli.click("Create an account");
    await eli.fill({ "Repeat the password": PASSWORD, Nick: "eli", Password: PASSWORD });
    await eli.click("Create account");
    await eli.sees("That nick is taken");
  });
});

function finishedDownload(dir) {
  const [name, ...partial] = fs.readdirSync(dir);
  const file = name?.endsWith(".bare") && !partial.length && path.join(dir, name);
  return file && fs.statSync(file, { throwIfNoEntry: false })?.size > 0 && file;
}
