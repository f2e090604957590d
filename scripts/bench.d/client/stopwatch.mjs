// Times work in a tab, on the tab's own clock.

import { sleep } from "../../harness/peer.mjs";

/** Runs in the page. A pause is the time between two turns of a 4 ms timer. */
async function stopwatch(action) {
  const start = performance.now();
  let [last, pause] = [start, 0];
  const tick = () => {
    const now = performance.now();
    [last, pause] = [now, Math.max(pause, now - last)];
  };
  const ticker = setInterval(tick, 4);
  const value = await action();
  tick();
  clearInterval(ticker);
  return { ms: last - start, pause, value };
}

/** Runs `action` in the tab. Resolves with its time, the page's longest pause meanwhile, and its result. */
export function timed(tab, action, ...args) {
  return tab.run(`(...args) => (${stopwatch})(() => (${action})(...args))`, ...args);
}

/** A new tab with the exports of `modules` in the global `imported`, once the browser has done starting it. */
export async function settledTab(profile, ...modules) {
  const tab = await profile.blankTab();
  await tab.run(async (modules) => {
    globalThis.imported = Object.assign({}, ...(await Promise.all(modules.map((url) => import(url)))));
  }, modules);
  await sleep(250);
  return tab;
}
