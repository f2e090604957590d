// Search, in both browsers, whose Unicode tables it uses.

import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, eventually, sendAll } from "./rig/index.mjs";

/** Each text, with queries that must find it and no other. */
const FINDS = {
  "Meet at the CAFÉ on Zoë's street": ["cafe", "Café", "cafe\u0301", "zoe's", "zoe’s", "  STREET   meet "],
  "Cre\u0300me bru\u0302le\u0301e": ["creme", "crème brûlée"],
  "Новогодняя Ёлка": ["елка", "ЁЛКА", "е\u0308лка", "новогодняя"],
  "зеленый чай": ["зелёный", "ЧАЙ"],
  "ΟΔΥΣΣΕΑΣ στην Αθήνα": ["οδυσσέας", "αθηνα"],
  "Tiếng Việt ở Đà Nẵng": ["tieng viet", "da nang"],
  "Große Straße in Łódź": ["STRASSE", "lodz"],
  "İSTANBUL ılık": ["istanbul", "ILIK"],
  "مَرْحَبًا بِكُمْ": ["مرحبا"],
  "שָׁלוֹם עֲלֵיכֶם": ["שלום"],
  我们明天去北京看长城: ["北京", "长"],
  "한국어 공부": ["국어", "한국어".normalize("NFD")],
  'She said "no", twice': ['"no"', "“no”"],
  "C:\\new\\table.txt": ["c:\\new", "\\table"],
  "first line\nsecond 100% (.*)": ["line second", "100%", "(.*)"],
  "Party 🎉": ["🎉"],
};
/** Nothing has these in its text, though some are in the JSON that holds it. */
const MISSES = ["", "  ", "cafeteria", "cafe елка", "北长", "nsecond", '{"t"', '\\"', "\\\\", "^.+$", "hidden"];

export function searchInAnyBrowser(rig) {
  test("search ignores case and accents in any script, and takes a query as plain text", async (t) => {
    const { nick, bob, tab } = await rig.pair(t);
    await sendAll(bob, { dm: nick }, [...Object.keys(FINDS), { t: "With data", x: "hidden" }]);
    await becomes(() => tab.unread(), Object.keys(FINDS).length + 1);
    const expected = [
      ...Object.entries(FINDS).flatMap(([text, queries]) => queries.map((query) => [query, [text]])),
      ...MISSES.map((query) => [query, []]),
    ];
    const found = await Promise.all(expected.map(async ([query]) => [query, await tab.search(query)]));
    assert.deepEqual(found, expected);
  });

  test("search gives each message as it now reads, once, newest first across chats", async (t) => {
    const { nick, bob, tab } = await rig.pair(t);
    const carol = await rig.peer("carol");
    for (const [i, sender] of [bob, carol, bob, carol].entries()) await sendAll(sender, { dm: nick }, [`plum ${i}`]);
    await becomes(() => tab.unread(), 4);
    const [oldest, deleted] = await tab.chat(bob.dm).history();
    for (const [n, text] of ["ripe plum", "ripe pear"].entries()) {
      await bob.send(
        { dm: nick },
        { t: "", k: "edit", re: { from: bob.nick, key: oldest.key }, x: { n: n + 1, text } },
      );
    }
    await tab.shows(bob.dm, ["ripe pear", "plum 2"]);
    assert.deepEqual(await tab.search("p"), ["plum 3", "plum 2", "plum 1", "ripe pear"]);
    assert.deepEqual(await tab.search("ripe"), ["ripe pear"]);
    assert.deepEqual(await tab.search("plum", { chat: bob.dm }), ["plum 2"]);
    await tab.chat(bob.dm).deleteMessage(deleted);
    assert.deepEqual(await tab.search("plum"), ["plum 3", "plum 1"]);
  });

  test("in a long history, search can be cancelled, and a result leads to its place and on to the end", async (t) => {
    const { nick, profile, bob, tab: first } = await rig.pair(t);
    await first.close();
    await profile.fill(bob, { dm: nick }, 5000);
    const tab = await profile.tab();
    const numbers = (texts) => texts.map((text) => Number.parseInt(text, 10));
    const run = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
    const bytesRead = () => tab.run(() => hooks.bytesRead);

    const cancelled = await tab.run(async () => {
      const [stop, texts] = [new AbortController(), []];
      for await (const { text } of client.search("ordinary", { signal: stop.signal })) {
        if (texts.push(text) === 3) stop.abort();
      }
      return texts;
    });
    assert.deepEqual(numbers(cancelled), [4999, 4998, 4997]);
    const readUntilCancelled = await bytesRead();
    assert.deepEqual(
      numbers(await tab.search("99:")),
      run(0, 49).map((i) => 4999 - 100 * i),
    );
    assert.ok(readUntilCancelled < (await bytesRead()) - readUntilCancelled);

    const around = await tab.run(async () => {
      for await (const { id } of client.search("4700:")) return id;
    });
    await tab.watch(bob.dm, { around });
    const shown = async () => numbers((await tab.watched()).map(({ text }) => text));
    await eventually(async () => (await shown()).includes(4700));
    const [window, hasNewer] = [await shown(), await tab.run(() => timeline.hasNewer())];
    assert.ok(window[0] < 4700 && window.at(-1) > 4700 && window.length <= 100 && hasNewer);
    while (await tab.run(() => timeline.loadNewer()));
    await sendAll(bob, { dm: nick }, ["5000: live"]);
    await becomes(shown, run(window[0], 5000));
    assert.equal(await tab.run(() => timeline.hasNewer()), false);
  });
}
