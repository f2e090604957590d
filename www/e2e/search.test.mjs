import assert from "node:assert/strict";
import { test } from "node:test";
import { inBrowsersIfFull } from "./world.mjs";

inBrowsersIfFull("search", (world) => {
  test("it finds a lower-case Russian word, е for ё, and two characters inside Chinese, in all chats or one", async () => {
    const { tab, say } = await world.chat("ann");
    const other = await world.peer("cafe_owner");
    for (const text of ["Привет из МОСКВЫ", "Зелёная ёлка", "我们明天去北京看长城", "Café (at 5?)"]) await say(text);
    await other.send({ dm: "ann" }, "The cafe is shut");
    await tab.sees("The cafe is shut");

    await tab.press("Control+k");
    await tab.expect("search", () => document.activeElement.type);
    for (const [query, match] of Object.entries({ москвы: "МОСКВЫ", елка: "ёлка", 北京: "北京", "5?)": "5?)" })) {
      await tab.fill({ Search: query });
      await tab.lists(".results mark", [match]);
    }
    await tab.fill({ Search: "tea" });
    await tab.sees("Nothing found");
    await tab.fill({ Search: "CAFE" });
    await tab.lists(".results mark", ["cafe", "Café"]);
    await tab.lists(".results a .entry-title", ["cafe_owner"]);

    await tab.click("Search this chat");
    await tab.lists(".results mark", ["Café"]);
    await tab.press("ArrowDown", "Enter");
    await tab.found("Café (at 5?)");
    await tab.press("ArrowUp", "Escape");
    await tab.count(".results", 0);
  });

  test("more results come on scrolling, and one opens in its place without reading the chat", async () => {
    const { tab, say } = await world.chat("ben");
    await tab.go("/");
    await Promise.all(Array.from({ length: 400 }, (_, n) => say(`${n % 4 ? "hay" : "needle"} ${n}`)));
    await tab.expect("(400) Bare", () => document.title);

    await tab.page.type("[type=search]", "needle");
    await tab.count(".results[data-state=paused] mark", 40);
    await tab.expect(true, () => {
      document.querySelector(".results").scrollBy(0, 10_000);
      return document.querySelector(".results").innerText.includes("100 messages found");
    });
    const expected = Array.from({ length: 100 }, (_, n) => `needle ${396 - 4 * n}`);
    await tab.lists(".excerpt", expected);

    await tab.click("needle 200");
    await tab.found("needle 200");
    const scrollTo = (text, step) =>
      tab.expect(
        true,
        (text, step) => {
          const box = document.querySelector(".scroller");
          box.scrollBy(0, step);
          return [...box.querySelectorAll(".text")].some((each) => each.textContent === text);
        },
        text,
        step,
      );
    await scrollTo("needle 0", -2000);
    assert.equal(await tab.page.title(), "(400) Bare");
    await scrollTo("hay 399", 2000);
    await tab.page.$eval(".scroller", (box) => box.scrollBy(0, 100_000));
    await tab.expect("Bare", () => document.title);
  });
});
