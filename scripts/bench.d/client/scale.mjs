// What people do all day, with a large history and with a small one, all of it in the room that they use.

import assert from "node:assert/strict";
import { growth, NO_GROWTH } from "./figures.mjs";
import { becomes, eventually, PASSWORD } from "./stage.mjs";
import { settledTab, timed } from "./stopwatch.mjs";

/** Runs in the page. */
async function openAndShow(server, id) {
  globalThis.client = await imported.open({ server });
  globalThis.chat = client.chat(id);
  globalThis.timeline = chat.timeline();
  await new Promise((resolve) => timeline.subscribe((messages) => messages.length > 0 && resolve()));
}

/** Runs in the page. */
async function sendUntilSent(text) {
  const { key } = await chat.send(text);
  const isSent = (message) => message.key === key && message.state === "sent";
  await new Promise((resolve) => timeline.subscribe((messages) => messages.some(isSent) && resolve()));
}

async function session({ profile, proxy, chat, sources: [{ sender, to }] }, round) {
  const times = {};
  const time = async (work, tab, ...action) => {
    times[work] = (await timed(tab, ...action)).ms;
  };
  const tab = await settledTab(profile, "/dist/index.js");
  await time("`open()` and the first page", tab, openAndShow, proxy.url, chat);
  await tab.reaches("online");
  await sender.send(to, `unread ${round}`);
  await eventually(async () => (await tab.summary(chat)).last.text === `unread ${round}`);

  await time("An older page", tab, () => timeline.loadOlder());
  assert.ok((await tab.run(() => timeline.get().length)) >= 100);
  await time("Marking read", tab, () => chat.markRead());
  await time("`send`, until stored", tab, () => chat.send("an answer"));
  await becomes(async () => (await tab.summary(chat)).last.state, "sent");
  await time("`send`, until accepted", tab, sendUntilSent, "another");

  const follower = await settledTab(profile, "/dist/index.js");
  await time("A follower tab: opening", follower, openAndShow, proxy.url, chat);
  await time("A follower tab: `send`, until accepted", follower, sendUntilSent, "from a follower");
  await follower.close();
  await tab.close();
  return times;
}

async function signIn({ nick, profile }) {
  const tab = await (await profile.tab()).reaches("online");
  const { ms } = await timed(tab, (credentials) => client.signIn(credentials), { nick, password: PASSWORD });
  await tab.close();
  return { "Signing in again": ms };
}

export default async function* (stage) {
  const [many, few] = [await stage.history("latin", 200_000), await stage.history("latin", 200)];
  for (const [work, rounds] of [
    [session, 9],
    [signIn, 3],
  ]) {
    const sides = { large: (round) => work(many, round), small: (round) => work(few, round) };
    const { large, small } = await stage.inTurns(sides, rounds);
    for (const name of Object.keys(large)) yield [name, growth(large[name], small[name]), NO_GROWTH];
  }
}
