// What the client's benchmarks share in one browser: correspondents, and histories that are stored once.

import { PASSWORD, Profile } from "../../../client-wasm/tests/browser/rig/profile.mjs";
import { startBrowser, UNWATCHED } from "../../harness/harness.mjs";
import { Peer } from "../../harness/peer.mjs";
import { Reader } from "./reader.mjs";
import { prose } from "./texts.mjs";

export { never } from "../../../client-wasm/tests/browser/rig/proxy.mjs";
export { becomes, eventually } from "../../../client-wasm/tests/browser/rig/tab.mjs";
export { PASSWORD };

/** Who writes where: `people` each in a direct chat, or all in each of `rooms`. */
export const LAYOUTS = {
  direct: { people: 1 },
  usual: { people: 20 },
  hundreds: { people: 300 },
  room: { people: 1, rooms: 1 },
  rooms: { people: 10, rooms: 20 },
};

const [ROUNDS, SLOW_MS] = [3, 1500];
const people = [];
let accounts = 0;

export class Stage {
  #made = new Map();

  static async start(browserName, server, options) {
    const browser = await startBrowser(browserName, undefined, UNWATCHED);
    return Object.assign(new Stage(), options, { browserName, server, browser });
  }

  /** Calls `make` the first time that `name` is asked for. */
  once(name, make) {
    if (!this.#made.has(name)) this.#made.set(name, make());
    return this.#made.get(name);
  }

  nick() {
    return `reader_${++accounts}`;
  }

  profile() {
    return Profile.start(this.browser, this.server, { timing: true });
  }

  /** The same accounts each time, played from Node. */
  async people(count) {
    while (people.length < count) {
      const more = Array.from({ length: Math.min(10, count - people.length) }, (_, i) => `sender_${people.length + i}`);
      people.push(...(await Promise.all(more.map((nick) => Peer.register(this.server.url, nick)))));
    }
    return people.slice(0, count);
  }

  /** A new account whose device holds one message from each correspondent, and so knows their keys. */
  async reader({ people, rooms = 0 }) {
    const [nick, profile, senders] = [this.nick(), await this.profile(), await this.people(people)];
    await (await profile.register(nick)).close();
    const places = rooms ? [] : [{ dm: nick }];
    const [owner, ...members] = senders;
    while (places.length < rooms) {
      places.push({ room: await owner.createRoom("Hall", [nick, ...members.map((member) => member.nick)]) });
    }
    if (rooms) await Promise.all(members.map((member) => member.loadRooms()));
    const sources = senders.flatMap((sender) => places.map((to) => ({ sender, to })));
    const reader = new Reader(this, nick, profile, sources);
    await reader.receive(await reader.mail(sources.length, prose("latin")));
    return reader;
  }

  /** A reader with `count` messages stored: Latin in one room, or Cyrillic in hundreds of direct chats. */
  history(script, count) {
    return this.once(`${script} ${count}`, async () => {
      const reader = await this.reader(script === "latin" ? LAYOUTS.room : LAYOUTS.hundreds);
      reader.seed = await reader.mail(count, prose(script));
      await reader.receive(reader.seed);
      return reader;
    });
  }

  /** The baseline's profile, with the same messages. */
  baselineHistory(script, count) {
    return this.once(`baseline ${script} ${count}`, async () => {
      const reader = await this.history(script, count);
      return reader.baselineWith(reader.seed);
    });
  }

  /**
   * Runs each of `sides`, taking turns at going first. A side resolves with named numbers, and each name comes back with
   * the list of its values: `{ ours: { ms: [...] } }`. Unless the command line or else `rounds` says how many times,
   * slow work is not repeated.
   */
  async inTurns(sides, rounds) {
    const [order, asked] = [Object.keys(sides), this.rounds ?? rounds];
    const results = Object.fromEntries(order.map((side) => [side, {}]));
    const isSlow = (side) => Object.values(results[side]).some(([first]) => first > SLOW_MS);
    for (let round = 0; round < (asked ?? ROUNDS); round++) {
      for (const side of round % 2 ? order.toReversed() : order) {
        if (!asked && isSlow(side)) continue;
        for (const [name, value] of Object.entries(await sides[side](round))) {
          results[side][name] = [...(results[side][name] ?? []), value];
        }
      }
    }
    return results;
  }
}
