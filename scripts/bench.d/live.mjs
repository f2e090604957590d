// Times one live message, from the moment when script first holds its bytes. The package's clock stops when the list of
// chats, and then a watched timeline, shows it; by then it is safe on disk. The clock of baseline.js stops when its
// transaction completes, at default durability. The two get their messages in turn.
//
//   scripts/bench live [--messages 300] [--browser chromium|firefox]

import { Peer, publicHalf, sleep } from "../harness/peer.mjs";
import { median, ms, printTable, ratio } from "./client/figures.mjs";
import { eventually, flags, startStage } from "./client/stage.mjs";

const { messages, browser } = flags({ messages: 300, browser: "chromium" });
const WARM_UP = 20;

/** Runs in the page, before the package opens. */
function noteArrivals() {
  const { read } = ReadableStreamDefaultReader.prototype;
  const first = new TextEncoder().encode("event: m");
  ReadableStreamDefaultReader.prototype.read = function () {
    const reading = read.call(this);
    const note = ({ value }) => {
      if (first.every((byte, i) => value?.[i] === byte)) globalThis.arrived = performance.now();
    };
    reading.then(note, () => {});
    return reading;
  };
}

/** Runs in the page. */
function watchPackage() {
  globalThis.times = { list: [], timeline: [] };
  const noting = (times, newest) => {
    let shown;
    return (value) => {
      if (newest(value) !== shown) times.push(performance.now() - arrived);
      shown = newest(value);
    };
  };
  client.chats.subscribe(noting(times.list, (chats) => chats[0]?.last.id));
  const timeline = client.chat("dm:sender").timeline();
  timeline.subscribe(noting(times.timeline, (messages) => messages.at(-1)?.id));
}

/** Runs in the page. */
async function startBaseline(streamUrl, identity, senderKey) {
  globalThis.times = { stored: [] };
  let arrived;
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
    begun.addEventListener("complete", () => times.stored.push(performance.now() - arrived));
    return begun;
  };
  const [{ catchUp }, { dmKey }] = await Promise.all([import("/harness/baseline.js"), import("/harness/peer.mjs")]);
  const keys = new Map([["sender", await dmKey(identity, senderKey, "usual", "sender")]]);
  catchUp({ streamUrl, keys, count: Number.POSITIVE_INFINITY });
}

const { server, profile } = await startStage(browser);
const [sender, usual] = [await Peer.register(server.url, "sender"), await Peer.register(server.url, "usual")];
const [ours, theirs] = [await profile(), await profile()];

await (await ours.register("ours")).close();
const packageTab = await ours.blankTab();
await packageTab.run(noteArrivals);
await (await packageTab.open({ server: ours.proxy.url })).reaches("online");
await packageTab.run(watchPackage);

// EventSource cannot send the token, so the proxy adds it.
theirs.proxy.beforeRequest = ({ headers }) => void Object.assign(headers, usual.headers);
const baselineTab = await theirs.blankTab();
const streamUrl = `${theirs.proxy.url}/api/events?device=${usual.device}`;
await baselineTab.run(startBaseline, streamUrl, usual.identity, publicHalf(sender.identity));
await eventually(() => theirs.proxy.streams[0]?.status === 200);

for (let sent = 1; sent <= WARM_UP + messages; sent++) {
  for (const [nick, tab] of Object.entries({ ours: packageTab, usual: baselineTab })) {
    await sender.send({ dm: nick }, `${sent}: a message of an ordinary length, with nothing much to say`);
    // Asking at once would disturb what is being timed.
    await sleep(30);
    await eventually(() => tab.run((sent) => Object.values(times).every(({ length }) => length === sent), sent));
  }
}

const [{ list, timeline }, { stored }] = [await packageTab.run(() => times), await baselineTab.run(() => times)];
const row = (until, all) => {
  const times = all.slice(WARM_UP).sort((a, b) => a - b);
  const p95 = times[Math.floor(times.length * 0.95)];
  return {
    until,
    median: ms(median(times)),
    p95: ms(p95),
    "of the baseline's time": ratio(median(times) / median(stored.slice(WARM_UP))),
  };
};
printTable(`One live message, ${messages} times, ${browser}`, [
  row("the baseline has stored it", stored),
  row("the list of chats shows it", list),
  row("the timeline shows it", timeline),
]);
process.exit(0);
