import assert from "node:assert/strict";
import { test } from "node:test";
import { json } from "./link.mjs";
import { inBrowsers, received } from "./world.mjs";

inBrowsers("other people", (world) => {
  test("an owner creates a room, changes its members and name, and deletes it", async () => {
    const [ann, ben, cat] = [await world.person("ann"), await world.peer("ben"), await world.peer("cat")];
    await ben.send({ dm: "ann" }, "Make us a room");
    await ann.sees("Make us a room");
    await ann.click("New chat");
    await ann.click("New room");
    await ann.fill({ "Room name": "Family", "Add by nick": "nobody_here" });
    await ann.page.click("input[value=ben]");
    await ann.click("Create the room");
    await ann.sees("@nobody_here: Nobody on this server has that nick.");
    await ann.fill({ "Add by nick": " " });
    await ann.click("Create the room");
    await ann.sees("2 members");
    await ann.send("Welcome");
    assert.deepEqual(await received(ben, 1), ["Welcome"]);

    await ann.click("Chat details");
    await ann.click("Add people");
    await ann.fill({ "Add by nick": "@Cat," });
    await ann.click("Add");
    await ann.sees("3 members");
    await ann.click("Remove @ben");
    await ann.click("Remove");
    await ann.sees("2 members");
    await ann.click("Rename the room");
    await ann.fill({ "Room name": "x".repeat(65) });
    await ann.click("Save");
    await ann.sees("1 to 64 characters");
    await ann.fill({ "Room name": "Cousins" });
    await ann.click("Save");
    await ann.sees("Cousins", ".profile");
    await ann.click("Back");
    await ann.sees("@cat joined", ".history");
    await ann.sees("@ben is no longer in the room", ".history");
    await ann.send("Just us");
    assert.deepEqual(await received(cat, 1), ["Just us"]);
    assert.equal((await ben.queue()).length, 1);

    await ann.click("Chat details");
    await ann.click("Delete the room");
    await ann.click("Delete");
    await ann.sees("Its history stays on this device");
    await ann.shows(["Welcome", "Just us"]);
    await ann.count("textarea", 0);
    assert.deepEqual(await cat.loadRooms(), []);
  });

  test("a member reads a room, mutes it and leaves it", async () => {
    const [dan, eve] = [await world.person("dan"), await world.peer("eve")];
    const room = await eve.createRoom("Choir", ["dan"]);
    await eve.send({ room }, "Practice at six");
    await dan.sees("eve: Practice at six");
    await dan.go(`/chat/room:${room}/details`);
    await dan.sees("Owner");
    await dan.seesNo("Add people");
    await dan.expect("(1) Bare", () => document.title);
    await dan.click("Mute");
    await dan.expect("Bare", () => document.title);
    await dan.click("Leave the room");
    await dan.click("Leave");
    await dan.sees("You are no longer in this room");
    await dan.shows(["Practice at six"]);
    assert.deepEqual((await eve.loadRooms())[0].members, ["eve"]);
  });

  test("messages wait while a key has changed, and go once it is trusted", async () => {
    const [fay, gus, other] = [await world.person("fay"), await world.peer("gus"), await world.peer("other")];
    await gus.send({ dm: "fay" }, "Before");
    await fay.click("gus");
    await fay.shows(["Before"]);

    fay.link.override(/GET \/api\/users\/gus/, json(200, { ...(await gus.ok("GET", "users/other")), nick: "gus" }));
    await fay.page.reload();
    await fay.sees("The key of @gus has changed");
    await fay.send("Held");
    await fay.count(".message[data-state=pending]", 1);
    await fay.click("Review");
    await fay.count(".fingerprint", 2);
    assert.deepEqual(await gus.queue(), []);

    await fay.click("Trust the new key");
    await fay.count(".fingerprint", 1);
    await fay.click("Back");
    await fay.count("[aria-label=Sent]", 1);
    await fay.shows(["Before", "Held"]);
    // Only the holder of the new key reads it.
    const [envelope] = await gus.queue();
    assert.equal((await Object.assign(other, { nick: "gus" }).read(envelope)).t, "Held");
  });

  test("a blocked person cannot write until unblocked", async () => {
    const [hal, ivy] = [await world.person("hal"), await world.peer("ivy")];
    await ivy.send({ dm: "hal" }, "One");
    await hal.click("ivy");
    await hal.click("Chat details");
    await hal.click("Block");
    await hal.sees("Block @ivy?");
    await hal.click("Block");
    await hal.sees("Unblock");
    await hal.click("Back");
    await hal.sees("You have blocked @ivy");
    await ivy.call("POST", "messages", await ivy.envelope({ dm: "hal" }, "Two"));

    await hal.click("Settings");
    await hal.click("Blocked people");
    await hal.click("Unblock");
    await hal.sees("Nobody is blocked");
    await ivy.send({ dm: "hal" }, "Three");
    await hal.click("ivy");
    await hal.shows(["One", "Three"]);
  });

  test("a wrong nick or link is explained, and Back leads to the list", async () => {
    const jon = await world.person("jon");
    await jon.click("New chat");
    await jon.fill({ Nick: "nobody_here" });
    await jon.click("Start the chat");
    await jon.sees("Nobody on this server has that nick");
    for (const path of ["/chat/dm:%", "/chat/room:gone", "/constructor"]) {
      await jon.go(path);
      await jon.sees("There is nothing here");
    }

    await jon.page.setViewport({ width: 360, height: 640 });
    await jon.go("/settings/devices");
    await jon.click("Back");
    await jon.sees("Your fingerprint");
    await jon.click("Back");
    await jon.click("Settings");
    await jon.sees("Your fingerprint");
    await jon.page.evaluate(() => history.back());
    await jon.sees("No chats yet");
  });
});
