// One live message, from the moment when script first holds its bytes. The package's clock stops when a watched timeline
// shows it, and the baseline's when its transaction completes.

import { sleep } from "../../harness/peer.mjs";
import { atLeast, median, speedUp } from "./figures.mjs";
import { becomes, LAYOUTS } from "./stage.mjs";
import { prose } from "./texts.mjs";

/** A millisecond is easily disturbed, hence the many rounds. */
const [WARM_UP, TIMED, ROUNDS] = [5, 21, 15];

/** Runs in the page. */
async function startPackage(server, chat) {
  let arrived;
  const { read } = ReadableStreamBYOBReader.prototype;
  const first = new TextEncoder().encode("event: m");
  ReadableStreamBYOBReader.prototype.read = function (v) {
    const reading = read.call(this, v);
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

/** The median time of some messages, each sent when the last is done. */
async function oneByOne({ sources: [{ sender, to }] }, tab) {
  await tab.page.bringToFront();
  for (let sent = 1; sent <= WARM_UP + TIMED; sent++) {
    await sender.send(to, prose("latin")(sent));
    // Asking at once would disturb what is being timed.
    await sleep(30);
    await becomes(() => tab.run(() => times.length), sent);
  }
  return { ms: median((await tab.run(() => times.splice(0))).slice(WARM_UP)) };
}

export default async function* (stage) {
  const [ours, theirs] = [await stage.reader(LAYOUTS.direct), await stage.reader(LAYOUTS.direct)];
  const [ourTab, theirTab] = [await ours.profile.blankTab(), await theirs.baselineTab()];
  await ourTab.run(startPackage, ours.proxy.url, ours.chat);
  await theirTab.run(startBaseline, theirs.streamUrl);
  await ourTab.reaches("online");

  const sides = { ours: () => oneByOne(ours, ourTab), baseline: () => oneByOne(theirs, theirTab) };
  const times = await stage.inTurns(sides, ROUNDS);
  await Promise.all([ourTab.close(), theirTab.close()]);
  yield ["One message, from arrival until shown", speedUp(times.baseline.ms, times.ours.ms), atLeast(0.8)];
}
