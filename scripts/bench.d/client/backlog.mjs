// Backlogs of many shapes, from opening until all is stored, in the package and in the baseline.

import { atLeast, atMost, growth, LINEAR, median, NO_STALL, plain, speedUp } from "./figures.mjs";
import { LAYOUTS, never } from "./stage.mjs";
import { prose } from "./texts.mjs";

const anyOf = (count) => Math.floor(Math.random() * count);
const shuffled = (list) =>
  list
    .map((item) => [Math.random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);
/** Puts a repeat of some earlier envelope before each one. */
const withRepeats = (list) => list.flatMap((item, i) => [list[anyOf(i)], item]);

/** Each differs in one way from 10,000 messages of 80 Latin characters in 20 direct chats, on a nearly empty device. */
const SHAPES = {
  queue: { work: "20,000 from the server's queue", count: 20_000, isPosted: true, rounds: 5, target: atLeast(5) },
  one: { work: "One chat", layout: "direct" },
  hundreds: { work: "300 chats", layout: "hundreds" },
  rooms: { work: "20 rooms with 10 writers", layout: "rooms" },
  short: { work: "Texts of 5 characters", textOf: prose("latin", 5) },
  long: { work: "2,500 texts of 4,000 characters", count: 2500, textOf: prose("latin", 4000) },
  cyrillic: { work: "Cyrillic and emoji", textOf: prose("cyrillic") },
  shuffled: { work: "Ids in random order", arrange: shuffled },
  repeats: { work: "Half of them duplicates", count: 5000, arrange: withRepeats },
  full: { work: "200,000 already stored", isFull: true },
};

/** Queues the mail on the real server. Acks are held back, so that every run reads the same queue. */
async function post(reader, { count, envelopes }) {
  const { beforeRequest } = reader.proxy;
  reader.proxy.beforeRequest = (request) => (request.route === "POST /api/ack" ? never() : beforeRequest(request));
  const waiting = envelopes.entries();
  const work = async () => {
    for (const [i, envelope] of waiting)
      await reader.sources[i % reader.sources.length].sender.ok("POST", "messages", envelope);
  };
  await Promise.all(Array.from({ length: 64 }, work));
  return { count };
}

function readerFor(stage, { layout = "usual", isPosted, isFull }) {
  if (isFull) return stage.history("cyrillic", 200_000);
  return isPosted ? stage.reader(LAYOUTS[layout]) : stage.once(layout, () => stage.reader(LAYOUTS[layout]));
}

async function race(stage, shape) {
  const { count = 10_000, textOf = prose("latin"), arrange = (list) => list, isPosted, isFull } = shape;
  const reader = await readerFor(stage, shape);
  const sources = isFull ? reader.sources.slice(0, LAYOUTS.usual.people) : reader.sources;
  const newMail = async () => {
    const mail = await reader.mail(count, textOf, sources);
    return isPosted ? post(reader, mail) : { count, envelopes: arrange(mail.envelopes) };
  };
  // A copy of a nearly empty database is cheap. A full one is added to instead, and so needs new mail in each round.
  const mails = [];
  const mailFor = (round) => (mails[isFull ? round : 0] ??= newMail());

  const sides = { ours: async (round) => reader.receive(await mailFor(round), { inCopy: !isFull }) };
  if (!stage.alone) {
    const profile = isFull ? await stage.baselineHistory("cyrillic", 200_000) : undefined;
    sides.baseline = async (round) => reader.receiveInBaseline(await mailFor(round), profile);
  }
  return stage.inTurns(sides, shape.rounds);
}

async function* tenfold(stage) {
  const reader = await readerFor(stage, {});
  const side = async (count) => {
    const mail = await reader.mail(count, prose("latin"));
    return () => reader.receive(mail, { inCopy: true });
  };
  const { large, small } = await stage.inTurns({ large: await side(200_000), small: await side(20_000) });
  yield ["200,000 waiting, or 20,000", growth(large.ms, small.ms), LINEAR];
  yield ["Wasm memory after 200,000", plain(Math.max(...large.mebibytes), "MiB"), atMost(64, " MiB")];
  yield ["Longest pause in 200,000", plain(median(large.pause)), NO_STALL];
}

export default async function* (stage) {
  const known = [...Object.keys(SHAPES), "tenfold"];
  const names = stage.shapes ?? known;
  if (!names.every((name) => known.includes(name))) throw new Error(`--shape takes any of: ${known}`);

  const otherPauses = [];
  for (const [name, shape] of Object.entries(SHAPES).filter(([name]) => names.includes(name))) {
    const { ours, baseline } = await race(stage, shape);
    yield [shape.work, speedUp(baseline?.ms, ours.ms), baseline && (shape.target ?? atLeast(2))];
    if (shape.isPosted) yield ["Longest pause in the 20,000", plain(median(ours.pause)), NO_STALL];
    else otherPauses.push(plain(median(ours.pause), `ms (\`${name}\`)`));
  }
  const [worst] = otherPauses.sort((a, b) => b.value - a.value);
  if (worst) yield ["Longest pause in any other shape", worst, NO_STALL];
  if (names.includes("tenfold")) yield* tenfold(stage);
}
