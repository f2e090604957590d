import assert from "node:assert/strict";
import { test } from "node:test";
import { inChromium } from "./world.mjs";

// Only Chromium can pose as a phone.
inChromium("a phone", (world) => {
  test("on a touch screen, Enter makes a new line, a tap opens a message's menu and a swipe replies", async () => {
    const tab = await world.person("tim");
    await tab.page.setViewport({ width: 360, height: 640, hasTouch: true, isMobile: true });
    await tab.go("/chat/dm:tim");
    await tab.send("One");
    await tab.paste("Two");
    await tab.click("Send");
    await tab.shows(["One\nTwo"]);
    await tab.page.tap(".text");
    await world.browser
      .defaultBrowserContext()
      .overridePermissions(tab.link.url, ["clipboard-read", "clipboard-sanitized-write"]);
    await tab.click("Copy the text");
    await tab.expect("One\nTwo", () => navigator.clipboard.readText());

    await tab.page.tap(".text");
    await tab.click("Reply");
    await tab.count(".subject", 1);
    await tab.paste("Three");
    await tab.click("Send");
    await tab.count("[aria-label=Sent]", 2);
    await tab.page.tap("button.quote");
    await tab.found("One\nTwo");

    // A search takes the chat's place, and Back leads from a result to the results.
    await tab.click("Search this chat");
    await tab.expect("search", () => document.activeElement.type);
    await tab.paste("three");
    await tab.click("Three");
    await tab.found("Three");
    await tab.click("Back");
    await tab.click("Close the search");
    await tab.shows(["One\nTwo", "Three"]);

    const y = (await tab.placeOf("One\nTwo")) + 10;
    const finger = await tab.page.touchscreen.touchStart(320, y);
    for (const x of [290, 260, 230]) await finger.move(x, y);
    await finger.end();
    await tab.sees("One", ".subject");
  });

  test("the browser offers to install it", async () => {
    const tab = await world.device();
    await tab.installed();
    const devtools = await tab.page.createCDPSession();
    assert.deepEqual(await devtools.send("Page.getInstallabilityErrors"), { installabilityErrors: [] });
  });
});
