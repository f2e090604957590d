import assert from "node:assert/strict";
import { test } from "node:test";
import { json } from "./link.mjs";
import { inBrowsersIfFull, received } from "./world.mjs";

inBrowsersIfFull("a chat", (world) => {
  test("the Enter that confirms IME input sends nothing, and the next one sends once", async () => {
    const { tab, peer } = await world.chat("ann");
    await tab.fill({ Message: "你好" });
    await tab.page.$eval("textarea", (field) => {
      const enter = (more) => field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ...more }));
      const composition = (phase) => field.dispatchEvent(new CompositionEvent(`composition${phase}`));
      // Chrome's order, then Safari's.
      composition("start");
      enter({ isComposing: true });
      composition("end");
      composition("start");
      composition("end");
      enter({ keyCode: 229 });
    });
    await tab.paste("世界");
    await tab.press("Enter");
    await tab.press("Enter");
    await tab.send("Next");
    assert.deepEqual(await received(peer, 2), ["你好世界", "Next"]);
  });

  test("each line has its own direction, and an override stays inside its message", async () => {
    const { tab, peer } = await world.chat("ben");
    const room = await peer.createRoom("Mixed", ["ben"]);
    const text = "سلام دنیا!\nHello world!\nabc \u202edef";
    await peer.send({ room }, text);
    await tab.click("Mixed");
    await tab.shows([text]);
    const directions = await tab.page.$eval(".bubble", (bubble) => {
      const direction = (selector, from, to) => {
        const node = document.createTreeWalker(bubble.querySelector(selector), NodeFilter.SHOW_TEXT).nextNode();
        const left = (offset) => {
          const range = new Range();
          range.setStart(node, offset);
          range.setEnd(node, offset + 1);
          return range.getBoundingClientRect().left;
        };
        return left(from) < left(to) ? "ltr" : "rtl";
      };
      // The closing "!" has no direction of its own, so it shows that of its line.
      const [persian, english] = [direction(".text", 0, 9), direction(".text", 11, 22)];
      return { persian, english, sender: direction(".sender", 0, 2), time: direction("time", 0, 3) };
    });
    assert.deepEqual(directions, { persian: "rtl", english: "ltr", sender: "ltr", time: "ltr" });
  });

  test("markup stays text, only http(s) is linked, and a 4,000-letter word fits", async () => {
    const { tab, say } = await world.chat("cat");
    await tab.page.setViewport({ width: 360, height: 640 });
    const texts = [
      '<img src=x onerror="alert(1)"><b>bold</b>',
      "javascript:alert(1) javascript://x.test/%0Aalert(1) file:///notes main.rs (https://site.test/a?b=1).",
      "https://site.test/\u202etxt.exe",
      "W".repeat(4000),
    ];
    for (const text of texts) await say(text);
    await tab.shows(texts);
    const elements = await tab.page.$$eval(".text *", (all) => all.map((link) => `${link.href} ${link.rel}`));
    assert.deepEqual(elements, ["https://site.test/a?b=1 noopener noreferrer"]);
    const overflowing = (all) => all.filter((box) => box.scrollWidth > Math.min(360, box.clientWidth)).length;
    assert.equal(await tab.page.$$eval("html, .scroller, .text", overflowing), 0);
  });

  test("a paste over the limit loses nothing, and the composer says by how much", async () => {
    const { tab, peer } = await world.chat("dan");
    const [typed, pasted] = ["Look: ", "😀".repeat(4000)];
    await tab.fill({ Message: typed });
    await tab.paste(pasted);
    await tab.sees("Too long by 6 characters");
    await tab.press("Enter");
    await tab.go("/");
    await tab.go(`/chat/dm:${peer.nick}`);
    await tab.composes(typed + pasted);
    await tab.send(pasted);
    assert.deepEqual(await received(peer, 1), [pasted]);
    await tab.composes("");
  });

  test("a refused message is retried or discarded, and the keyboard alone deletes one", async () => {
    const { tab, peer } = await world.chat("eve");
    const accept = tab.link.override(/POST \/api\/messages/, json(507, { error: "quota", message: "" }));
    await tab.send("First");
    await tab.send("Second");
    await tab.count(".failure", 2);
    await tab.sees("Not sent. Too many of your messages are waiting");
    accept();
    await tab.click("Discard");
    await tab.shows(["First"]);
    await tab.click("Retry");
    await tab.send("Third");
    await tab.count("[aria-label=Sent]", 2);
    assert.deepEqual(await received(peer, 2), ["First", "Third"]);

    await tab.press("Shift+Tab", "ArrowUp", "Enter");
    await tab.sees("Copy the text");
    await tab.press("Tab", "Tab", "Tab", "Enter");
    await tab.sees("Delete this message?");
    await tab.press("Tab", "Enter");
    await tab.shows(["Third"]);
    await tab.page.reload();
    await tab.shows(["Third"]);
  });

  test("Russian has its plurals and dates", async () => {
    const { tab, peer, say } = await world.chat("gus");
    await say("Привет");
    await tab.go("/settings");
    await (await tab.page.waitForSelector("select:has([value=ru])")).select("ru");
    await tab.go(`/chat/dm:${peer.nick}`);
    await tab.page.reload();
    await tab.expect("ru", () => document.documentElement.lang);
    await tab.expect(true, () => /^\d\d:\d\d$/.test(document.querySelector(".meta time")?.textContent));
    for (const [excess, noun] of Object.entries({ 1: "символ", 3: "символа", 11: "символов", 21: "символ" })) {
      await tab.fill({ Сообщение: "я".repeat(4000 + Number(excess)) });
      await tab.expect(`Длиннее допустимого на ${excess} ${noun}`, () => document.querySelector("#excess").textContent);
    }
  });
});
