import assert from "node:assert/strict";
import { test } from "node:test";
import { inChromium } from "./world.mjs";

// Only Chromium can pose as a phone.
inChromium("a phone", (world) => {
  test("on a touch screen, Enter makes a new line and a tap opens a message's menu", async () => {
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
  });

  test("the browser offers to install it", async () => {
    const tab = await world.device();
    await tab.installed();
    const devtools = await tab.page.createCDPSession();
    assert.deepEqual(await devtools.send("Page.getInstallabilityErrors"), { installabilityErrors: [] });
  });
});
