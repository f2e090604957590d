import { test } from "node:test";
import { inBrowsersIfFull } from "./world.mjs";

inBrowsersIfFull("history on a new device", (world) => {
  test("it is offered at sign-in, can be declined or cancelled, and arrives once the code is typed", async () => {
    const { tab: laptop, peer, say } = await world.chat("ann");
    await say("Remember this");
    await laptop.choose("Remember this", "👍");
    await laptop.send("I will");
    await laptop.count("[aria-label=Sent]", 1);
    await laptop.seesNo("Bring them here");
    // Until then the message also waits for any device that signs in.
    await laptop.expect(true, () => performance.getEntriesByType("resource").some(({ name }) => name.endsWith("/ack")));

    const phone = await world.signedIn("ann");
    await phone.click("Bring them here");
    await phone.click("Ask my other devices");
    await laptop.click("Review");
    await laptop.sees("hands over every message");
    await laptop.click("Decline");
    await phone.sees("The transfer has stopped");
    await phone.click("Done");
    await phone.sees("Choose a chat");
    await phone.seesNo("The transfer has stopped");
    await phone.sees("No chats yet");
    await phone.seesNo("Bring them here");

    await phone.go("/settings");
    await phone.click("Transfer history");
    await phone.click("Ask my other devices");
    await laptop.sees("Another device asks");
    await phone.click("Cancel");
    await laptop.seesNo("Another device asks");
    await phone.click("Ask my other devices");
    await phone.sees("type this code there");
    await phone.page.reload();
    const code = await (await phone.page.waitForSelector("code")).evaluate((box) => box.textContent);

    await laptop.click("Review");
    await laptop.fill({ Code: "AAAA BBBB CCCC DDDD" });
    await laptop.click("Send all my history");
    await laptop.sees("That is not the code");
    await laptop.fill({ Code: ` ${code.toLowerCase()}` });
    await laptop.click("Send all my history");
    await laptop.sees("Your history is sent");
    await phone.sees("Your history is here: 2 messages added");
    await phone.click("Done");
    await phone.sees("Choose a chat");
    await phone.seesNo("Your history is here");
    await phone.click(peer.nick);
    await phone.shows(["Remember this", "I will"]);
    await phone.count(".reactions [aria-pressed=true]", 1);
  });
});
