// Times a backlog from `open()` until all of it is stored, for the package and for baseline.js, on the same envelopes,
// server and browser. Loading the wasm module counts against the package. The last line is the median ratio.
//
//   scripts/bench catch-up [--messages 20000] [--chats 20] [--length 80] [--rounds 3] [--browser chromium|firefox]

import fs from "node:fs";
import { parseArgs } from "node:util";
import { openPage, startBrowser, startServer, startSite } from "../harness/harness.mjs";
import { b64, Peer, publicHalf, random, sleep } from "../harness/peer.mjs";

const PASSWORD = "a long enough password";
const defaults = { messages: "20000", chats: "20", length: "80", rounds: "3", browser: "chromium" };
const { values } = parseArgs({
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]),
  ),
});
const [count, chats, length, rounds] = [values.messages, values.chats, values.length, values.rounds].map(Number);

async function flood(senders, to, total) {
  let next = 0;
  const work = async () => {
    while (next < total) await senders[next++ % senders.length].send({ dm: to }, b64(random(length)).slice(0, length));
  };
  await Promise.all(Array.from({ length: 32 }, work));
}

/** Runs in the page. Signs in if needed, then waits until `unread` messages are stored. */
async function packageRun(server, password, unread) {
  const { open } = await import("/dist/index.js");
  let [last, longestPause] = [performance.now(), 0];
  const ticker = setInterval(() => {
    longestPause = Math.max(longestPause, performance.now() - last);
    last = performance.now();
  }, 4);
  const start = performance.now();
  const client = await open({ server });
  if (!client.account.get()) await client.signIn({ nick: "reader", password });
  await new Promise((resolve) => {
    client.chats.subscribe((list) => list.reduce((sum, chat) => sum + chat.unread, 0) === unread && resolve());
  });
  const ms = performance.now() - start;
  clearInterval(ticker);
  if (unread === 0)
    await new Promise((resolve) => client.status.subscribe((s) => s.connection === "online" && resolve()));
  await client.close();
  return { ms, longestPause };
}

/** Runs in a page of the server's own origin, because EventSource can only authenticate by cookie. */
async function baselineRun({ reader, senders, count }) {
  const keys = new Map();
  for (const { nick, publicKey } of senders) keys.set(nick, await dmKey(reader.identity, publicKey, "reader", nick));
  // biome-ignore lint/suspicious/noDocumentCookie: older Firefox has no Cookie Store.
  document.cookie = `bare_session=${reader.token}; path=/`;
  const start = performance.now();
  await catchUp({ streamUrl: `/api/events?device=${reader.device}`, keys, count });
  return { ms: performance.now() - start };
}

/** That origin's policy forbids foreign modules, so the baseline travels as one expression. */
function baselineScript(job) {
  const inline = (name) =>
    fs.readFileSync(new URL(`../harness/${name}`, import.meta.url), "utf8").replace(/^import .*$|^export /gm, "");
  return `(() => { ${inline("peer.mjs")}\n${inline("baseline.js")}\nreturn (${baselineRun})(${JSON.stringify(job)}); })()`;
}

async function round(site, baselineFirst) {
  const server = await startServer();
  const reader = await Peer.register(server.url, "reader", { password: PASSWORD });
  const senders = await Promise.all(Array.from({ length: chats }, (_, i) => Peer.register(server.url, `sender_${i}`)));
  const browser = await startBrowser(values.browser);
  const inPage = async (url, run, ...args) => {
    const page = await openPage(browser, url);
    await sleep(500);
    const outcome = await page.evaluate(run, ...args);
    await page.close();
    return outcome;
  };

  // Both sides know their correspondents' keys before the clock starts.
  await inPage(site, packageRun, server.url, PASSWORD, 0);
  await flood(senders, "reader", chats);
  await inPage(site, packageRun, server.url, PASSWORD, chats);
  const known = (await reader.queue()).map((envelope) => envelope.id);
  for (let i = 0; i < known.length; i += 1000) await reader.ack(known.slice(i, i + 1000));
  await flood(senders, "reader", count);

  const job = {
    reader: { identity: reader.identity, token: reader.token, device: reader.device },
    senders: senders.map(({ nick, identity }) => ({ nick, publicKey: publicHalf(identity) })),
    count,
  };
  const runs = {
    ours: () => inPage(site, packageRun, server.url, PASSWORD, chats + count),
    baseline: () => inPage(`${server.url}/healthz`, baselineScript(job)),
  };
  const outcome = {};
  for (const name of baselineFirst ? ["baseline", "ours"] : ["ours", "baseline"]) outcome[name] = await runs[name]();
  await browser.close();
  await server.stop();
  return outcome;
}

const site = await startSite();
const ratios = [];
for (let i = 0; i < rounds; i++) {
  const { ours, baseline } = await round(site, i % 2 === 0);
  ratios.push(baseline.ms / ours.ms);
  console.log(
    `package ${ours.ms.toFixed(0)} ms (longest pause ${ours.longestPause.toFixed(0)} ms), baseline ${baseline.ms.toFixed(0)} ms`,
  );
}
const median = ratios.sort((a, b) => a - b)[ratios.length >> 1];
console.log(
  `${median.toFixed(2)}x the baseline: ${count} messages of ${length} characters in ${chats} chats, ${values.browser}`,
);
process.exit(0);
