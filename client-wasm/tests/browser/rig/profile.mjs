// One device. An origin of its own gives it its own IndexedDB, locks and channels, in a browser that others share.

import assert from "node:assert/strict";
import path from "node:path";
import { DIST, openPage, ROOT, serve, staticFiles } from "../../../../scripts/harness/harness.mjs";
import { Peer } from "../../../../scripts/harness/peer.mjs";
import { sealAll } from "./mail.mjs";
import { RecordingProxy } from "./proxy.mjs";
import { becomes, eventually, Tab } from "./tab.mjs";

export const PASSWORD = "a long enough password";

const FILES = staticFiles({
  "/dist/": DIST,
  "/harness/": path.join(ROOT, "scripts/harness"),
  "/rig/": path.join(ROOT, "client-wasm/tests/browser/rig"),
});
const ISOLATED = new Headers({
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
});

export class Profile {
  #pages = [];

  /** Its tabs reach `server` through `proxy`. For `timing` they have precise clocks, and no hooks to slow them. */
  static async start(browser, server, { timing = false } = {}) {
    const site = await serve((request, response) => {
      if (timing) response.setHeaders(ISOLATED);
      FILES(request, response);
    });
    return Object.assign(new Profile(), {
      browser,
      server,
      timing,
      site,
      proxy: await RecordingProxy.start(server.url),
    });
  }

  /** A tab that has not yet loaded the package. */
  async blankTab() {
    const page = await openPage(this.browser, this.site);
    this.#pages.push(page);
    return this.timing ? new Tab(page) : new Tab(page).hook();
  }

  async tab(options) {
    return (await this.blankTab()).open({ server: this.proxy.url, ...options });
  }

  /** The package in a dedicated Worker. */
  async worker() {
    const tab = await this.blankTab();
    await tab.run(() => {
      globalThis.worker = new Worker("/rig/worker.js", { type: "module" });
    });
    const ask = (expression) =>
      new Promise((resolve) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = ({ data }) => resolve(data);
        worker.postMessage(expression, [port2]);
      });
    const inside = new Tab(tab.page, { evaluate: (expression) => tab.page.evaluate(ask, expression) });
    return (await inside.hook()).open({ server: this.proxy.url });
  }

  /** A tab that is online with a new account. */
  async register(nick, password = PASSWORD) {
    const tab = await this.tab();
    await tab.client.register({ nick, password });
    return tab.reaches("online");
  }

  async signIn(nick, password = PASSWORD) {
    const tab = await this.tab();
    await tab.client.signIn({ nick, password });
    return tab.reaches("online");
  }

  /** The test's own hands on this device, with the login that its latest stream used. */
  get asPeer() {
    const { headers, query } = this.proxy.streams.at(-1);
    const token = headers.authorization.replace("Bearer ", "");
    return new Peer({ server: this.server.url, token, device: query.get("device") });
  }

  /** Waits until `count` envelopes are acknowledged, and checks that the server holds no more. That ends the stream. */
  async drains(count) {
    await eventually(() => this.proxy.acknowledged.size >= count);
    assert.deepEqual(await this.asPeer.queue(), []);
  }

  /** Stores `count` messages from `sender`, in a profile that has no open tab. */
  async fill(sender, to, count) {
    const textOf = (i) => `${i}: a message of an ordinary length, with nothing much to say, kept in the history`;
    this.proxy.replay(await sealAll([{ sender, to }], count, textOf));
    const tab = await this.tab();
    for (let done = 0; done < count; done += 20_000) await eventually(async () => (await tab.unread()) > done);
    await becomes(() => tab.unread(), count);
    await tab.close();
  }

  /** Closes its tabs, and fails if any of them had an uncaught error. */
  async close() {
    const pages = this.#pages.splice(0);
    await Promise.all(pages.filter((page) => page.browser().connected && !page.isClosed()).map((page) => page.close()));
    assert.deepEqual(
      pages.flatMap((page) => page.errors),
      [],
    );
  }
}
