// How soon a very long chat opens in the app, and how smoothly it scrolls.
//
//   scripts/bench long-chat [MESSAGES] [chromium|firefox]

import { Tab } from "../../www/e2e/tab.mjs";
import { startBrowser, startServer } from "../harness/harness.mjs";
import { Peer } from "../harness/peer.mjs";

const [count = 100_000, browserName = "chromium"] = process.argv.slice(2);
const FRAMES = 1800;
const PIXELS_PER_FRAME = 100;

/** Runs in the page: from following the link until the frame after the messages are drawn. */
async function open() {
  const start = performance.now();
  location.hash = "/chat/dm:writer";
  while (!document.querySelector(".bubble")) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}

/** Runs in the page: scrolls back at the pace of a hard fling. */
async function scroll(frames, step) {
  const box = document.querySelector(".scroller");
  const gaps = [];
  for (let last = await new Promise(requestAnimationFrame); gaps.length < frames; ) {
    box.scrollTop -= step;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  const at = (fraction) => Math.round(gaps.sort((a, b) => a - b)[Math.floor(fraction * (frames - 1))]);
  const reached = Number.parseInt(box.querySelector(".text").textContent, 10);
  return { median: at(0.5), p99: at(0.99), worst: at(1), reached, rows: box.querySelectorAll("li").length };
}

const server = await startServer();
const tab = await Tab.open(await startBrowser(browserName), `${server.url}/#/register`);
await tab.register("reader");
await tab.page.goto("about:blank");

const writer = await Peer.register(server.url, "writer");
let sent = 0;
async function write() {
  while (sent < count) await writer.send({ dm: "reader" }, `${sent++} ${"some words ".repeat(sent % 12)}`);
}
await Promise.all(Array.from({ length: 32 }, write));

await tab.page.goto(server.url);
await tab.expect(`(${count}) Bare`, () => document.title);
await tab.page.reload();
await tab.connection("online");
console.log(`${count} messages, ${browserName}: opens in ${Math.round(await tab.page.evaluate(open))} ms`);
const { median, p99, worst, reached, rows } = await tab.page.evaluate(scroll, FRAMES, PIXELS_PER_FRAME);
console.log(`scrolling back over ${count - reached} messages, with ${rows} rows on the page:`);
console.log(`a frame takes ${median} ms at the median, ${p99} ms at the 99th percentile and ${worst} ms at worst`);
process.exit(0);
