import assert from "node:assert/strict";
import { test } from "node:test";
import { ulid, until } from "../../scripts/harness/peer.mjs";
import { json } from "./link.mjs";
import { inBrowsersIfFull } from "./world.mjs";

const chips = () =>
  [...document.querySelectorAll(".reactions button")].map((chip) => `${chip.ariaLabel} ${chip.ariaPressed}`);

inBrowsersIfFull("replies, reactions and edits", (world) => {
  test("a reply quotes its original and jumps to it, however far back that is", async () => {
    const { tab, peer, say } = await world.chat("ann");
    const question = await say("Tea or coffee?");
    await tab.choose("Tea or coffee?", "Reply");
    await tab.sees("Tea or coffee?", ".subject");
    await tab.paste("Tea");
    await tab.press("Escape");
    await tab.count(".subject", 0);
    await tab.composes("Tea");
    await tab.choose("Tea or coffee?", "Reply");
    await tab.count(".subject", 1);
    await tab.press("Enter");
    await tab.count("[aria-label=Sent]", 1);
    await tab.lists(".quote bdi", ["Tea or coffee?"]);
    assert.deepEqual((await peer.read((await peer.queue())[0])).re, question);

    await Promise.all(Array.from({ length: 120 }, (_, n) => say(`chatter ${n}`)));
    await say({ t: "Lost", re: { ...question, key: ulid() } });
    await say({ t: "I meant with milk", re: question });
    await tab.sees("I meant with milk", ".scroller");
    await tab.expect("Bare", () => document.title);
    await tab.page.reload();
    await tab.sees("The original is not on this device");
    await tab.click("Tea or coffee?");
    await tab.found("Tea or coffee?");
    await tab.send("Back at the end");
    await tab.sees("Back at the end", ".scroller");
    await tab.count(".jump", 0);
  });

  test("a reaction shows who made it, is replaced or withdrawn, and can be any emoji", async () => {
    const { tab, say } = await world.chat("ben");
    const news = await say("We won");
    await say({ t: "", k: "reaction", re: news, x: { n: 1, text: "🎉" } });
    await tab.count(".reactions", 1);
    await tab.choose("We won", "👍");
    await tab.expect(["🎉 1: @ben_friend false", "👍 1: @ben true"], chips);
    await tab.click("🎉 1: @ben_friend");
    await tab.count(".reactions button", 1);
    await tab.sees("2", ".reactions [aria-pressed=true]");
    await tab.press("Enter");
    await tab.expect(["🎉 1: @ben_friend false"], chips);

    await tab.choose("We won", "Another emoji");
    await tab.count(".emoji.all", 1);
    await tab.press("ArrowRight", "ArrowDown", "Enter");
    await tab.expect(["🎉 1: @ben_friend false", "😈 1: @ben true"], chips);
    await tab.choose("We won", "Another emoji");
    await tab.fill({ "Type or paste any emoji": "go 🇧🇷" });
    await tab.expect(["🎉 1: @ben_friend false", "🇧🇷 1: @ben true"], chips);
  });

  test("an edit keeps the draft and the earlier versions, and a refused one can be retried", async () => {
    const { tab, peer, say } = await world.chat("cat");
    await tab.send("See you at five");
    await tab.count("[aria-label=Sent]", 1);
    await say("Fine");
    await tab.shows(["See you at five", "Fine"]);
    await tab.press("ArrowUp");
    await tab.composes("See you at five");
    await tab.send("See you at six");
    await tab.shows(["See you at six", "Fine"]);

    await tab.fill({ Message: "Half a thought" });
    await tab.choose("See you at six", "Edit");
    await tab.composes("See you at six");
    await tab.press("Escape");
    await tab.composes("Half a thought");

    const toPeer = () => tab.link.envelopes.filter(({ to }) => to.dm === peer.nick);
    await until(() => toPeer().length === 2, "the edit", 60_000);
    const accept = tab.link.override(/POST \/api\/messages/, json(507, { error: "quota", message: "" }));
    await tab.choose("See you at six", "Edit");
    await tab.composes("See you at six");
    await tab.send("See you at seven");
    await tab.composes("Half a thought");
    await tab.sees("Edit not sent");
    await tab.choose("Fine", "👍");
    await tab.sees("Reaction not sent");
    accept();
    await tab.click("Discard");
    await tab.seesNo("Reaction not sent");
    await tab.click("Retry");
    await tab.shows(["See you at seven", "Fine"]);
    await tab.count(".reactions", 0);
    await tab.click("edited");
    await tab.lists(".versions .text", ["See you at seven", "See you at six", "See you at five"]);
  });
});
