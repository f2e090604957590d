// A real server and a real browser for a suite, and the people in its tests.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, afterEach, before, describe } from "node:test";
import { scratch, startBrowser, startServer } from "../../scripts/harness/harness.mjs";
import { Peer, ulid, until } from "../../scripts/harness/peer.mjs";
import { startLink } from "./link.mjs";
import { Tab } from "./tab.mjs";

export const BROWSERS = process.env.BARE_BROWSERS?.split(",") ?? ["chromium", "firefox"];
/** A name for this machine that browsers do not count as secure. */
export const INSECURE_HOST = "bare.test";

export const FULL = !!process.env.BARE_FULL;

export function inBrowsers(title, define) {
  for (const name of BROWSERS) suite(name, title, define);
}

export function inChromium(title, define) {
  suite("chromium", title, define);
}

/** For flows that have little to do with the browser. */
export const inBrowsersIfFull = FULL ? inBrowsers : inChromium;

function suite(name, title, define) {
  describe(`${title}, in ${name}`, () => {
    const world = new World(name);
    before(() => world.start());
    afterEach(() => world.closeTabs());
    after(() => world.stop());
    define(world);
  });
}

class World {
  downloads = scratch();
  #tabs = [];

  constructor(browserName) {
    this.browserName = browserName;
  }

  async start() {
    this.server = await startServer();
    const chromium = {
      args: [`--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1`],
      downloadBehavior: { policy: "allow", downloadPath: this.downloads },
    };
    const firefox = {
      extraPrefsFirefox: {
        "network.dns.localDomains": INSECURE_HOST,
        "browser.download.folderList": 2,
        "browser.download.dir": this.downloads,
        "browser.download.alwaysOpenPanel": false,
        "alerts.useSystemBackend": false,
      },
    };
    this.browser = await startBrowser(this.browserName, scratch(), { chromium, firefox }[this.browserName]);
  }

  async open(url, prepare) {
    const tab = await Tab.open(this.browser, url, prepare);
    this.#tabs.push(tab);
    return tab;
  }

  /** The app on a device that nobody has used yet. */
  async device(path = "", prepare) {
    const link = await startLink(this.server);
    const tab = await this.open(`${link.url}/${path}`, prepare);
    return Object.assign(tab, {
      link,
      async disconnect() {
        link.cut();
        await tab.connection("offline");
      },
      async reconnect() {
        link.mend();
        await tab.page.evaluate(() => dispatchEvent(new Event("online")));
        await tab.connection("online");
      },
    });
  }

  /** A new account, signed in to the app. */
  async person(nick, prepare) {
    const tab = await this.device("#/register", prepare);
    await tab.register(nick);
    return tab;
  }

  /** Another device of an account. */
  async signedIn(nick, prepare) {
    const tab = await this.device("", prepare);
    await tab.signIn(nick);
    await tab.connection("online");
    return tab;
  }

  /** A person with their chat with a peer open. `say` keeps its order, and resolves with a reference to the message. */
  async chat(nick) {
    const [tab, peer] = [await this.person(nick), await this.peer(`${nick}_friend`)];
    await tab.go(`/chat/dm:${peer.nick}`);
    let time = 0;
    async function say(content) {
      time = Math.max(time + 1, Date.now());
      return { from: peer.nick, key: (await peer.send({ dm: nick }, content, ulid(time))).id };
    }
    return { tab, peer, say };
  }

  /** The bytes of a download, once it is whole. */
  downloaded(name) {
    const file = path.join(this.downloads, name);
    const partial = () => fs.readdirSync(this.downloads).some((other) => /\.(part|crdownload)$/.test(other));
    const read = () => fs.statSync(file, { throwIfNoEntry: false })?.size > 0 && !partial() && fs.readFileSync(file);
    return until(read, name, 60_000);
  }

  /** A new account outside the browser. */
  peer(nick) {
    return Peer.register(this.server.url, nick);
  }

  async closeTabs() {
    const tabs = this.#tabs.splice(0);
    for (const { page } of tabs) if (!page.isClosed()) await page.close();
    assert.deepEqual(
      tabs.flatMap((tab) => tab.errors),
      [],
    );
  }

  async stop() {
    await this.browser?.close();
    await this.server?.stop();
  }
}

/** The texts in a peer's queue, once it holds `count` messages. */
export async function received(peer, count) {
  const stream = await peer.connect();
  await until(() => stream.messages.length >= count, `${count} messages for ${peer.nick}`, 60_000);
  stream.close();
  await peer.loadRooms();
  return Promise.all(stream.messages.map(async (envelope) => (await peer.read(envelope)).t));
}
