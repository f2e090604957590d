// One account that receives the same bytes in two ways: through the package, and through baseline.js.

import assert from "node:assert/strict";
import { sealAll } from "../../../client-wasm/tests/browser/rig/mail.mjs";
import { eventually } from "../../../client-wasm/tests/browser/rig/tab.mjs";
import { b64 } from "../../harness/peer.mjs";
import { settledTab, timed } from "./stopwatch.mjs";

const chatOf = ({ sender, to }) => (to.room ? `room:${to.room}` : `dm:${sender.nick}`);

/** Runs in the page. */
async function catchUp(options, unread) {
  globalThis.client = await imported.open(options);
  await new Promise((resolve) => {
    client.chats.subscribe((chats) => chats.reduce((sum, chat) => sum + chat.unread, 0) === unread && resolve());
  });
}

/** Runs in the page. An unreadable message counts as unread too, and is less work. */
async function isAllReadable() {
  const pages = await Promise.all(client.chats.get().map(({ id }) => client.chat(id).history({ limit: 10 })));
  return pages.flat().every(({ state }) => state === "sent");
}

/** Runs in the page. The package's database also exists before its clock starts. */
async function prepareBaseline(rawKeys) {
  const { aesKey, unb64, openDatabase } = imported;
  globalThis.keys = new Map(await Promise.all(rawKeys.map(async ([chat, raw]) => [chat, await aesKey(unb64(raw))])));
  (await openDatabase()).close();
}

/** Runs in the page. */
async function putRows(rows) {
  const transaction = (await imported.openDatabase()).transaction("messages", "readwrite");
  for (const row of rows) transaction.objectStore("messages").put(row);
  await new Promise((resolve) => transaction.addEventListener("complete", resolve));
}

export class Reader {
  #unread = 0;
  #copies = 0;

  /** `sources` are its correspondents, each `{ sender, to }`. */
  constructor(stage, nick, profile, sources) {
    Object.assign(this, { stage, nick, profile, sources, chat: chatOf(sources[0]), proxy: profile.proxy });
    // EventSource cannot send the token, so the proxy adds it.
    const { headers, device } = profile.asPeer;
    this.proxy.beforeRequest = (request) => {
      if (request.route === "GET /api/events") request.headers.authorization ??= headers.authorization;
    };
    this.streamUrl = `${this.proxy.url}/api/events?device=${device}`;
  }

  /** `count` new messages, not yet sent. */
  async mail(count, textOf, sources = this.sources) {
    const texts = Array.from({ length: count }, (_, i) => textOf(i));
    return { count, texts, envelopes: await sealAll(sources, count, (i) => texts[i]) };
  }

  /**
   * Times the package from `open()` until the mail is stored, in its database or in a copy. Mail without `envelopes` is in
   * the server's queue.
   */
  async receive({ count, envelopes }, { inCopy = false } = {}) {
    if (envelopes) this.proxy.replay(envelopes);
    const name = inCopy ? `copy ${++this.#copies}` : "bare";
    const tab = await settledTab(this.profile, "/dist/index.js", "/rig/dump.js");
    if (inCopy) await tab.run(async (name) => imported.write(name, await imported.read("bare")), name);
    await tab.watchWasm();
    const { ms, pause } = await timed(tab, catchUp, { server: this.proxy.url, name }, this.#unread + count);
    const mebibytes = (await tab.wasmBytes()) / 2 ** 20;
    // The first mail may have to wait for its keys.
    if (this.#unread > 0) assert.ok(await tab.run(isAllReadable));
    else await eventually(() => tab.run(isAllReadable));
    if (!inCopy) this.#unread += count;
    await tab.close();
    return { ms, pause, mebibytes };
  }

  /** A tab with the baseline's functions in `imported`, and each chat's key in `keys`. */
  async baselineTab(profile) {
    const rawKey = async ({ sender, to }) =>
      b64(await crypto.subtle.exportKey("raw", await sender.key(sender.header(to))));
    const rawKeys = await Promise.all(this.sources.map(async (source) => [chatOf(source), await rawKey(source)]));
    const tab = await settledTab(profile ?? (await this.stage.profile()), "/harness/baseline.js", "/harness/peer.mjs");
    await tab.run(prepareBaseline, rawKeys);
    return tab;
  }

  /** A profile in which the baseline holds what `mail` left. Its rows are written directly, which is quicker. */
  async baselineWith({ envelopes, texts }) {
    const rows = envelopes.map(({ id, from, ts }, i) => {
      return { id, chat: chatOf(this.sources[i % this.sources.length]), from, text: texts[i], ts, state: "sent" };
    });
    const profile = await this.stage.profile();
    const tab = await this.baselineTab(profile);
    while (rows.length > 0) await tab.run(putRows, rows.splice(0, 25_000));
    await tab.close();
    return profile;
  }

  /** Times the baseline from opening its database until `mail` is stored, in `profile` or else in a new one. */
  async receiveInBaseline({ count, envelopes }, profile) {
    if (envelopes) this.proxy.replay(envelopes);
    const tab = await this.baselineTab(profile);
    const { ms } = await timed(tab, (job) => imported.catchUp({ ...job, keys }), { streamUrl: this.streamUrl, count });
    await tab.close();
    return { ms };
  }
}
