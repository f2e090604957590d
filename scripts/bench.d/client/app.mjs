// The web app that the server holds: how soon it paints, and how smoothly a very long chat scrolls.

import { sealAll } from "../../../client-wasm/tests/browser/rig/mail.mjs";
import { RecordingProxy } from "../../../client-wasm/tests/browser/rig/proxy.mjs";
import { Tab } from "../../../www/e2e/tab.mjs";
import { growth, median, NO_GROWTH, NO_STALL, plain } from "./figures.mjs";
import { eventually } from "./stage.mjs";
import { prose } from "./texts.mjs";

/** Runs in the page, before the app. Notes the frame after a message or the sign-in form is first drawn. */
async function notePaint() {
  while (!document.querySelector(".bubble, input[type=password]")) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  globalThis.painted = performance.now();
}

/** Runs in the page. Scrolls back at the pace of a hard fling, and gives the 99th percentile of a frame's time. */
async function scroll() {
  // A chat opens at its first unread message.
  document.querySelector(".jump")?.click();
  while (document.querySelector(".jump")) await new Promise(requestAnimationFrame);
  const [box, gaps] = [document.querySelector(".scroller"), []];
  const start = box.textContent;
  for (let last = await new Promise(requestAnimationFrame); gaps.length < 300; ) {
    box.scrollTop -= 100;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  if (box.textContent === start) throw new Error("nothing older was shown");
  return gaps.sort((a, b) => a - b).at(-3);
}

/** Loads `url` in a new window, and then does `more` there. */
async function visit(stage, url, more) {
  const { page } = await Tab.open(stage.browser, url, notePaint);
  const ms = await eventually(() => page.evaluate(() => globalThis.painted));
  const result = more && (await page.evaluate(more));
  await page.close();
  return { ms, result };
}

/** The address of a chat that holds `count` messages, on an origin of its own. */
async function chatWith(stage, count) {
  const [proxy, nick, [sender]] = [await RecordingProxy.start(stage.server.url), stage.nick(), await stage.people(1)];
  const tab = await Tab.open(stage.browser, `${proxy.url}/#/register`);
  await tab.register(nick);
  await tab.connection("online");
  proxy.replay(await sealAll([{ sender, to: { dm: nick } }], count, prose("latin")));
  await tab.page.reload();
  await tab.expect(`(${count}) Bare`, () => document.title);
  await tab.page.close();
  return `${proxy.url}/#/chat/dm:${sender.nick}`;
}

export default async function* (stage) {
  const [long, short] = [await chatWith(stage, 200_000), await chatWith(stage, 200)];
  const { large, small, first } = await stage.inTurns({
    large: () => visit(stage, long),
    small: () => visit(stage, short),
    first: async () => visit(stage, (await RecordingProxy.start(stage.server.url)).url),
  });
  yield ["From loading until the chat is painted", growth(large.ms, small.ms), NO_GROWTH];
  yield ["A first visit, until the sign-in form is painted", plain(median(first.ms))];
  yield ["A frame while scrolling back, 99th percentile", plain((await visit(stage, long, scroll)).result), NO_STALL];
}
