// Replies, edits, reactions and search, as live timelines show them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, eventually, never, Rig } from "./rig/index.mjs";
import { searchInAnyBrowser } from "./search-cases.mjs";

const rig = new Rig();

/** What the tab's timeline last gave its subscriber, in brief. */
async function briefly(tab) {
  const messages = await tab.watched();
  const brief = ({ text, quoted, versions, reactions }) => ({
    text,
    ...(quoted && { quotes: quoted.text }),
    ...(versions && { versions: versions.map(({ text }) => text) }),
    ...(reactions && { reactions: Object.fromEntries(reactions.map(({ emoji, from }) => [emoji, from.toSorted()])) }),
  });
  return messages.map(brief);
}

test("a reply, edits and reactions show live in both tabs and on the other side, and raise no count", async (t) => {
  const [alice, bob, profile] = [rig.nick("alice"), rig.nick("bob"), await rig.profile(t)];
  const bobs = await (await rig.profile(t)).register(bob);
  const [leader, follower] = [await profile.register(alice), await profile.tab()];
  const [toBob, toAlice] = [`dm:${bob}`, `dm:${alice}`];
  await Promise.all([leader.watch(toBob), follower.watch(toBob), bobs.watch(toAlice)]);
  const allShow = async (...expected) => {
    for (const tab of [leader, follower, bobs]) await becomes(() => briefly(tab), expected);
  };

  const question = await bobs.chat(toAlice).send("Lunch at noon?");
  await allShow({ text: "Lunch at noon?" });
  const answer = await follower.chat(toBob).send("Yes", { replyTo: question });
  await allShow({ text: "Lunch at noon?" }, { text: "Yes", quotes: "Lunch at noon?" });

  await bobs.chat(toAlice).edit(question, "Lunch at one?");
  await follower.chat(toBob).react(question, "👍🏽");
  await bobs.chat(toAlice).react(question, "👍🏽");
  const edited = { text: "Lunch at one?", versions: ["Lunch at noon?", "Lunch at one?"] };
  await allShow({ ...edited, reactions: { "👍🏽": [alice, bob] } }, { text: "Yes", quotes: edited.text });

  await leader.chat(toBob).react(question, "🍜");
  await bobs.chat(toAlice).react(question, null);
  await leader.chat(toBob).edit(answer, "Even better");
  await allShow(
    { ...edited, reactions: { "🍜": [alice] } },
    { text: "Even better", quotes: edited.text, versions: ["Yes", "Even better"] },
  );
  for (const [tab, chat] of [
    [leader, toBob],
    [follower, toBob],
    [bobs, toAlice],
  ]) {
    const shown = async () => [await tab.unread(), (await tab.summary(chat)).last.text];
    await becomes(shown, [1, "Even better"]);
  }
  await assert.rejects(follower.chat(toBob).edit(question, "Lunch is on Bob"), { code: "invalid_argument" });
});

test("an edit and a reaction to an unsent message show at once, and go out after a reload", async (t) => {
  const { nick, profile, proxy, bob, tab } = await rig.pair(t);
  proxy.beforeRequest = ({ route }) => route === "POST /api/messages" && never();
  await tab.watch(bob.dm);
  const message = await tab.chat(bob.dm).send("Helo");
  await tab.chat(bob.dm).edit(message, "Hello");
  await tab.chat(bob.dm).react(message, "👋");
  const expected = [{ text: "Hello", versions: ["Helo", "Hello"], reactions: { "👋": [nick] } }];
  await becomes(() => briefly(tab), expected);

  await tab.close();
  proxy.beforeRequest = () => {};
  const reloaded = await profile.tab();
  await eventually(async () => (await bob.queue()).length === 3);
  await reloaded.watch(bob.dm);
  await becomes(() => briefly(reloaded), expected);
});

searchInAnyBrowser(rig);
