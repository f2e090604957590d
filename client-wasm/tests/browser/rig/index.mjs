// What a test file starts once, the real server and a real browser, and what each of its tests takes from them.

import { after, before } from "node:test";
import { scratch, startBrowser, startServer, UNWATCHED } from "../../../../scripts/harness/harness.mjs";
import { Peer } from "../../../../scripts/harness/peer.mjs";
import { Profile } from "./profile.mjs";

export { numbered, sendAll, waitingFor } from "./mail.mjs";
export { PASSWORD } from "./profile.mjs";
export { framed, never } from "./proxy.mjs";
export { becomes, eventually } from "./tab.mjs";

export const FULL = Boolean(process.env.BARE_FULL);
export const SLOW = { skip: !FULL && "slow: run scripts/test --full" };

export class Rig {
  #userData = scratch();
  #profiles = [];
  #accounts = 0;

  constructor(browserName = "chromium", { serverOptions, browserOptions = UNWATCHED } = {}) {
    Object.assign(this, { browserName, browserOptions });
    before(async () => {
      [this.server, this.browser] = await Promise.all([
        startServer(serverOptions),
        startBrowser(browserName, this.#userData, this.browserOptions),
      ]);
    });
    after(() => Promise.all([this.browser?.close(), this.server?.stop()]));
  }

  /** A nick that no other test has used. */
  nick(name) {
    return `${name}_${++this.#accounts}`;
  }

  /** An empty profile, whose tabs close when the test `t` ends. */
  async profile(t) {
    const profile = await Profile.start(this.browser, this.server);
    this.#profiles.push(profile);
    t.after(() => profile.close());
    return profile;
  }

  /** An account that the test plays, with `dm`, the id under which others chat with it. */
  async peer(name, options) {
    const peer = await Peer.register(this.server.url, this.nick(name), options);
    return Object.assign(peer, { dm: `dm:${peer.nick}` });
  }

  /** The usual start: a tab that is online as `nick`, and `bob` to talk to. */
  async pair(t) {
    const [nick, profile, bob] = [this.nick("alice"), await this.profile(t), await this.peer("bob")];
    return { nick, profile, proxy: profile.proxy, bob, tab: await profile.register(nick) };
  }

  /** Ends the browser, with all its processes at once if `kill` is set, and starts it again on the same files. */
  async restartBrowser({ kill = false } = {}) {
    const child = this.browser.process();
    const exited = new Promise((resolve) => child.once("exit", resolve));
    if (kill) process.kill(-child.pid, "SIGKILL");
    else await this.browser.close();
    await exited;
    this.browser = await startBrowser(this.browserName, this.#userData, this.browserOptions);
    for (const profile of this.#profiles) profile.browser = this.browser;
  }
}
