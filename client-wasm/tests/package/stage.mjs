// What most tests here need: the real server, a browser, and "friend", an account that the test itself plays.

import assert from "node:assert/strict";
import { after, before } from "node:test";
import { openPage, startBrowser, startServer } from "../../../scripts/harness/harness.mjs";
import { Peer, until } from "../../../scripts/harness/peer.mjs";

export const PASSWORD = "a long enough password";
export const PATIENCE_MS = 60_000;
const FLAGS = ["--open-registration", "--no-rate-limits", "--metrics-listen", "127.0.0.1:0"];

/** Resolves once the page shows `text`. */
export async function shows(page, text) {
  const shown = () => page.evaluate(() => document.body?.innerText ?? "");
  await until(async () => (await shown()).includes(text), text, PATIENCE_MS).catch(async () => {
    assert.fail(`expected "${text}" in a page that shows "${await shown()}", with errors [${page.errors}]`);
  });
}

export class Stage {
  /** Starts before the file's first test and stops after its last. */
  constructor(browserName = "chromium") {
    before(async () => {
      [this.server, this.browser] = await Promise.all([startServer({ flags: FLAGS }), startBrowser(browserName)]);
      this.friend = await Peer.register(this.server.url, "friend");
      this.inbox = await this.friend.connect();
    });
    after(() => Promise.all([this.browser?.close(), this.server?.stop()]));
  }

  /** Opens `url` with empty storage, until the test `t` ends. */
  async visit(t, url) {
    const context = await this.browser.createBrowserContext();
    t.after(() => context.close());
    return openPage(context, url);
  }

  /**
   * A page of `site` with a new account that is online. Its globals are `open`, `client`, `chat` (with
   * friend) and `outcomeOf(call)`.
   */
  async signedIn(t, site, nick) {
    const page = await this.visit(t, site);
    const inPage = async (server, credentials) => {
      const { open, BareError } = await import("/dist/index.js");
      const outcomeOf = async (call) => {
        try {
          await call();
          return "ok";
        } catch (error) {
          return error instanceof BareError ? `${error.code}: ${error.message}` : `not a BareError: ${error}`;
        }
      };
      const client = await open({ server });
      await client.register(credentials);
      Object.assign(window, { open, client, chat: client.chat("dm:friend"), outcomeOf });
    };
    await page.evaluate(inPage, this.server.url, { nick, password: PASSWORD });
    await page.waitForFunction(() => client.status.get().connection === "online");
    return page;
  }

  /** How many streams the server has open, besides friend's. */
  async streams() {
    const url = await until(() => /metrics at (\S+)\s/.exec(this.server.log)?.[1], "the address of the metrics");
    const metrics = await (await fetch(url)).text();
    return /^bare_streams (\d+)$/m.exec(metrics)[1] - 1;
  }

  /** The content of the first message that friend got from `nick`. */
  async heardFrom(nick) {
    const find = () => this.inbox.messages.find((envelope) => envelope.from === nick);
    return this.friend.read(await until(find, `a message from ${nick}`, PATIENCE_MS));
  }

  /** Checks that the copy of sites/talk at `origin` sends a message and receives one. */
  async assertTalks(t, origin, nick, query = {}) {
    const page = await this.visit(t, `${origin}/?${new URLSearchParams({ server: this.server.url, nick, ...query })}`);
    await shows(page, `hello from ${nick}`);
    assert.equal((await this.heardFrom(nick)).t, `hello from ${nick}`);
    await this.friend.send({ dm: nick }, `welcome, ${nick}`);
    await shows(page, `welcome, ${nick}`);
    assert.deepEqual(page.errors, []);
  }
}
