// The package in a page or a Worker, driven from Node.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { until } from "../../../../scripts/harness/peer.mjs";

const PATIENCE_MS = 120_000;

/** Resolves with the first truthy result of `condition`. Only a broken client outlasts the limit. */
export const eventually = (condition) => until(condition, String(condition), PATIENCE_MS);

/** Waits until `read()` gives `expected`, and shows the difference if it never does. */
export async function becomes(read, expected) {
  let actual;
  const matches = async () => {
    actual = await read();
    return isDeepStrictEqual(actual, expected);
  };
  await eventually(matches).catch((error) => {
    if (actual !== undefined) assert.deepEqual(actual, expected);
    throw error;
  });
}

export class Tab {
  /** `realm` evaluates expressions, in `page` or in a Worker of it. */
  constructor(page, realm = page) {
    Object.assign(this, { page, realm });
  }

  /** Runs `action` in the tab, where the global `client` is the open client. A rejection keeps its `code`. */
  async run(action, ...args) {
    const { value, error } = await this.realm.evaluate(`(async () => (${action})(...${JSON.stringify(args)}))().then(
      (value) => ({ value }),
      (error) => ({ error: { code: error.code, message: error.message } }),
    )`);
    if (error) throw Object.assign(new Error(error.message), error);
    return value;
  }

  async open(options) {
    await this.run(async (options) => {
      const { open } = await import("/dist/index.js");
      globalThis.client = await open(options);
    }, options);
    return this;
  }

  /** Sets the global `hooks`. Must come before `open`. */
  async hook() {
    await this.run(async () => {
      globalThis.hooks = (await import("/rig/hooks.js")).hooks;
    });
    return this;
  }

  /** Must come before `open`, for `wasmBytes` to work. */
  watchWasm() {
    return this.run(() => {
      for (const name of ["instantiate", "instantiateStreaming"]) {
        const start = WebAssembly[name];
        WebAssembly[name] = async (...args) => {
          const started = await start(...args);
          const { exports } = started.instance ?? started;
          globalThis.wasmMemory = Object.values(exports).find((item) => item instanceof WebAssembly.Memory);
          return started;
        };
      }
    });
  }

  /** The size of the module's memory, which never shrinks. */
  wasmBytes() {
    return this.run(() => wasmMemory.buffer.byteLength);
  }

  /** The client's methods that take and give plain data. */
  get client() {
    return methods((name, args) => this.run((name, args) => client[name](...args), name, args));
  }

  chat(id) {
    return methods((name, args) => this.run((id, name, args) => client.chat(id)[name](...args), id, name, args));
  }

  account() {
    return this.run(() => client.account.get());
  }

  chats() {
    return this.run(() => client.chats.get());
  }

  transfer() {
    return this.run(() => client.transfer.get());
  }

  async summary(id) {
    return (await this.chats()).find((chat) => chat.id === id);
  }

  unread() {
    return this.run(() => client.chats.get().reduce((sum, chat) => sum + chat.unread, 0));
  }

  problem() {
    return this.run(() => client.status.get().problem?.code ?? null);
  }

  connection() {
    return this.run(() => client.status.get().connection);
  }

  async reaches(connection) {
    await becomes(() => this.connection(), connection);
    return this;
  }

  /** The whole chat without its notices: each text, followed by the state unless that is `sent`. */
  texts(id) {
    return this.run(async (id) => {
      const pages = [];
      do pages.unshift(await client.chat(id).history({ limit: 500, before: pages[0]?.[0].id }));
      while (pages[0].length > 0);
      const messages = pages.flat().filter((message) => message.kind === "text");
      return messages.map(({ text, state }) => (state === "sent" ? text : `${text} (${state})`));
    }, id);
  }

  shows(id, texts) {
    return becomes(() => this.texts(id), texts);
  }

  /** Subscribes to the global `timeline`. */
  watch(id, options = {}) {
    const subscribe = (id, options) => {
      globalThis.timeline = client.chat(id).timeline(options);
      timeline.subscribe((messages) => Object.assign(globalThis, { watched: messages }));
    };
    return this.run(subscribe, id, options);
  }

  /** What that timeline last gave its subscriber. */
  watched() {
    return this.run(() => watched);
  }

  /** The texts of all results. */
  search(query, options = {}) {
    const collect = async (query, options) => {
      const texts = [];
      for await (const { text } of client.search(query, options)) texts.push(text);
      return texts;
    };
    return this.run(collect, query, options);
  }

  createRoom(name, members = []) {
    return this.run(async (name, members) => (await client.createRoom(name, members)).id, name, members);
  }

  /** Whether this tab holds the lock. */
  leads() {
    return this.run(async () => {
      const probe = `probe ${Math.random()}`;
      const { held } = await navigator.locks.request(probe, () => navigator.locks.query());
      const { clientId } = held.find((lock) => lock.name === probe);
      return held.some((lock) => lock.name.startsWith("bare:") && lock.clientId === clientId);
    });
  }

  databases() {
    return this.run(async () => (await indexedDB.databases()).map((database) => database.name));
  }

  dump() {
    return this.run(async () => (await import("/rig/dump.js")).dump());
  }

  load(dump) {
    return this.run(async (dump) => (await import("/rig/dump.js")).load(dump), dump);
  }

  /** Moves the wall clock alone, as sleep does. */
  shiftClock(ms) {
    return this.run((ms) => {
      const { now } = Date;
      Date.now = () => now() + ms;
    }, ms);
  }

  /** Must come before the tab hangs, which then takes no new session. Chromium only. */
  async attach() {
    this.devTools ??= await this.page.createCDPSession();
    return this.devTools;
  }

  /** Ends the tab's process, so that no handler runs. Chromium only. */
  async crash() {
    await this.attach();
    let hasCrashed = false;
    this.page.once("error", () => {
      hasCrashed = true;
    });
    this.devTools.send("Page.crash").catch(() => {});
    await eventually(() => hasCrashed);
  }

  /**
   * Stops the tab while it keeps its locks, and resolves with the function that lets it go on. A browser that saves
   * power announces it with the `freeze` event; a suspended process gets none. Chromium only.
   */
  async freeze({ announced }) {
    await this.attach();
    if (announced) {
      await this.devTools.send("Page.setWebLifecycleState", { state: "frozen" });
      return () => this.devTools.send("Page.setWebLifecycleState", { state: "active" });
    }
    await this.devTools.send("Debugger.enable");
    const paused = new Promise((resolve) => this.devTools.once("Debugger.paused", resolve));
    // A transaction that is open at that moment holds up every tab until the browser ends it. That has its own test.
    await this.run(() => {
      const pause = () => (hooks.aliveTransactions() ? setTimeout(pause) : Function("debugger")());
      setTimeout(pause);
    });
    await paused;
    return () => this.devTools.send("Debugger.disable");
  }

  close() {
    return this.page.close();
  }
}

function methods(call) {
  const method =
    (name) =>
    (...args) =>
      call(name, args);
  return new Proxy({}, { get: (_, name) => method(name) });
}
