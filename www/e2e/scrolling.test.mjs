import assert from "node:assert/strict";
import { test } from "node:test";
import { inBrowsersIfFull } from "./world.mjs";

inBrowsersIfFull("a long chat", (world) => {
  test("it opens at the first of over 500 unread messages, and holds its place as rows come and go", async () => {
    const { tab, peer, say } = await world.chat("fay");
    const sayAll = (from, to) => Promise.all(Array.from({ length: to - from }, (_, n) => say(`m${from + n}`)));
    await tab.go("/");
    await sayAll(0, 220);
    await tab.count("[aria-label='220 unread']", 1);
    await tab.click(peer.nick);
    await tab.click("Jump to the latest");
    await tab.sees("m219", ".scroller");
    await tab.expect("Bare", () => document.title);
    await tab.go("/");
    await sayAll(220, 740);
    await tab.count("[aria-label='520 unread']", 1);

    await tab.click(peer.nick);
    await tab.expect("m220", () => document.querySelector(".unread-line + * .text")?.textContent);
    const place = await tab.placeOf("m220");
    assert.ok(place > 0 && place < 300, `the first unread message is at ${place}`);
    await say("Latest");
    await tab.count(".jump [aria-label='521 unread']", 1);
    assert.ok(Math.abs((await tab.placeOf("m220")) - place) < 2);

    for (let first; first !== "m0"; ) {
      const before = await tab.page.$eval(".scroller", (box) => {
        box.scrollTop = -box.scrollHeight;
        const text = box.querySelector(".text");
        return { text: text.textContent, place: text.getBoundingClientRect().top };
      });
      await tab.expect(true, (text) => document.querySelector(".text").textContent !== text, before.text);
      const shift = (await tab.placeOf(before.text)) - before.place;
      assert.ok(Math.abs(shift) < 2, `${before.text} moved by ${shift}`);
      assert.ok((await tab.page.$$eval(".message", (rows) => rows.length)) <= 200);
      first = await tab.page.$eval(".text", (text) => text.textContent);
    }

    await tab.expect("Bare", () => {
      document.querySelector(".scroller").scrollTop = 0;
      return document.title;
    });
    await tab.sees("Latest", ".scroller");
    await tab.count(".jump", 0);
  });

  test("a reader who has scrolled up keeps their place while over 500 messages arrive", async () => {
    const { tab, say } = await world.chat("gil");
    await Promise.all(Array.from({ length: 40 }, (_, n) => say(`old ${n}`)));
    await tab.count(".message", 40);
    await tab.page.$eval(".scroller", (box) => box.scrollBy(0, -400));
    await tab.count(".jump", 1);
    const place = await tab.placeOf("old 20");

    await Promise.all(Array.from({ length: 700 }, (_, n) => say(`new ${n}`)));
    await tab.count(".jump [aria-label='700 unread']", 1);
    await tab.expect("new 0", () => document.querySelector(".unread-line + * .text")?.textContent);
    assert.ok(Math.abs((await tab.placeOf("old 20")) - place) < 2);
    await tab.click("Jump to the latest");
    await tab.sees("new 699", ".scroller");
    await tab.expect("Bare", () => document.title);
  });
});
