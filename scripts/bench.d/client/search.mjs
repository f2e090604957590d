// Searching 200,000 messages, beside a plain scan of the baseline's rows.

import assert from "node:assert/strict";
import { median, NO_STALL, plain, speedUp, within } from "./figures.mjs";
import { settledTab, timed } from "./stopwatch.mjs";
import { ABSENT, RARE } from "./texts.mjs";

const SCREENFUL = 20;
const HISTORIES = { latin: "Latin, one chat", cyrillic: "Cyrillic, 300 chats" };

/** Runs in the page. */
async function timesOfResults(word, most) {
  const [start, times] = [performance.now(), []];
  for await (const _ of search(word)) if (times.push(performance.now() - start) === most) break;
  return times;
}

/** Each round has a new tab, in which `prepare` sets the global `search`. */
const side = (script, profile, module, prepare, server) => async () => {
  const tab = await settledTab(profile, module);
  await tab.run(prepare, server);
  const first = await timed(tab, timesOfResults, RARE[script].toLowerCase(), SCREENFUL);
  const miss = await timed(tab, timesOfResults, ABSENT[script], SCREENFUL);
  assert.deepEqual([first.value.length, miss.value.length], [SCREENFUL, 0]);
  await tab.close();
  return { one: first.value[0], first: first.ms, miss: miss.ms, pause: Math.max(first.pause, miss.pause) };
};

async function openPackage(server) {
  globalThis.search = (await imported.open({ server })).search;
}

async function openBaseline() {
  globalThis.search = imported.search.bind(null, await imported.openDatabase());
}

export default async function* (stage) {
  const pauses = [];
  for (const [script, history] of Object.entries(HISTORIES)) {
    const { profile, proxy } = await stage.history(script, 200_000);
    const sides = { ours: side(script, profile, "/dist/index.js", openPackage, proxy.url) };
    if (!stage.alone) {
      sides.scan = side(script, await stage.baselineHistory(script, 200_000), "/harness/baseline.js", openBaseline);
    }
    const { ours, scan } = await stage.inTurns(sides);
    yield [`${history}: first result`, speedUp(scan?.one, ours.one), within(100)];
    yield [`${history}: first ${SCREENFUL} results`, speedUp(scan?.first, ours.first), within(100)];
    yield [`${history}: a complete miss`, speedUp(scan?.miss, ours.miss), within(1000)];
    pauses.push(median(ours.pause));
  }
  yield ["Longest pause", plain(Math.max(...pauses)), NO_STALL];
}
