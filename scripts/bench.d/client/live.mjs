// One live message, from the moment when script first holds its bytes. The package's clock stops when a watched timeline
// shows it, and the baseline's when its transaction completes.

import { sleep } from "../../harness/peer.mjs";
import { atLeast, speedUp } from "./figures.mjs";
import { eventually, LAYOUTS } from "./stage.mjs";
import { prose } from "./texts.mjs";

const WARM_UP = 10;

/** Runs in the page. */
async function startPackage(server, chat) {
  let arrived;
  const { read } = ReadableStreamDefaultReader.prototype;
  const first = new TextEncoder().encode("event: m");
  ReadableStreamDefaultReader.prototype.read = function () {
    const reading = read.call(this);
    const note = ({ value }) => {
      if (first.every((byte, i) => value?.[i] === byte)) arrived = performance.now();
    };
    reading.then(note, () => {});
    return reading;
  };
  globalThis.times = [];
  globalThis.client = await (await import("/dist/index.js")).open({ server });
  client
    .chat(chat)
    .timeline()
    .subscribe(() => arrived && times.push(performance.now() - arrived));
}

/** Runs in the page. */
function startBaseline(streamUrl) {
  let arrived;
  globalThis.times = [];
  globalThis.EventSource = class extends EventSource {
    constructor(url) {
      super(url);
      this.addEventListener("msg", () => {
        arrived = performance.now();
      });
    }
  };
  const { transaction } = IDBDatabase.prototype;
  IDBDatabase.prototype.transaction = function (...args) {
    const begun = transaction.apply(this, args);
    begun.addEventListener("complete", () => times.push(performance.now() - arrived));
    return begun;
  };
  imported.catchUp({ streamUrl, keys, count: Number.POSITIVE_INFINITY });
}

export default async function* (stage) {
  const [ours, theirs] = [await stage.reader(LAYOUTS.direct), await stage.reader(LAYOUTS.direct)];
  const [ourTab, theirTab] = [await ours.profile.blankTab(), await theirs.baselineTab()];
  await ourTab.run(startPackage, ours.proxy.url, ours.chat);
  await theirTab.run(startBaseline, theirs.streamUrl);
  await ourTab.reaches("online");

  const textOf = prose("latin");
  const side =
    ({ sources: [{ sender, to }] }, tab) =>
    async (round) => {
      // A browser slows the timers of a tab that is behind another.
      await tab.page.bringToFront();
      await sleep(15);
      await sender.send(to, textOf(round));
      // Asking at once would disturb what is being timed.
      await sleep(15);
      return { ms: await eventually(() => tab.run(() => times.shift())) };
    };
  const sides = { ours: side(ours, ourTab), baseline: side(theirs, theirTab) };
  await stage.inTurns(sides, WARM_UP);
  const times = await stage.inTurns(sides, 20 * stage.rounds);
  await Promise.all([ourTab.close(), theirTab.close()]);
  yield ["One message, from arrival until shown", speedUp(times.baseline.ms, times.ours.ms), atLeast(0.8)];
}
