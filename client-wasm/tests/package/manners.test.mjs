// How the API treats callers who pass the wrong thing, and listeners that throw or call back.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startSite } from "../../../scripts/harness/harness.mjs";
import { Stage } from "./stage.mjs";

const site = await startSite();
const stage = new Stage();

/** Each call, with the argument that its error must name. */
const WRONG_CALLS = [
  ["open('http://localhost')", "options"],
  ["open({ server: 8080 })", "server"],
  ["open({ server: 'not a URL' })", "server"],
  ["open({ name: {} })", "name"],
  ["open({ wasm: 1 })", "wasm"],
  ["client.register()", "credentials"],
  ["client.register({ nick: 1, password: 'a long enough password' })", "nick"],
  ["client.register({ nick: 'bob', password: 'a long enough password', invite: 1 })", "invite"],
  ["client.signIn({ nick: 'bob' })", "password"],
  ["client.signOut({ force: 'no' })", "force"],
  ["client.changePassword({ password: 'a long enough password' })", "newPassword"],
  ["client.deleteAccount({})", "password"],
  ["client.chat('friend')", "id"],
  ["client.chat(null)", "id"],
  ["client.createRoom(7)", "name"],
  ["client.createRoom('room', 'friend')", "members"],
  ["client.onMessage()", "listener"],
  ["client.chats.subscribe({})", "listener"],
  ["client.person(['friend'])", "nick"],
  ["client.trust('friend')", "fingerprint"],
  ["client.block(undefined)", "nick"],
  ["client.removeDevice(3)", "id"],
  ["client.enablePush({})", "registration"],
  ["client.importArchive('history.bare')", "file"],
  ["client.importArchive(new Blob(), { onProgress: 1 })", "onProgress"],
  ["chat.send(42)", "text"],
  ["chat.send('hi', { replyTo: 'friend' })", "replyTo"],
  ["chat.send('hi', { data: 1n })", "data"],
  ["chat.send('hi', { data: window })", "data"],
  ["chat.history({ limit: -1 })", "limit"],
  ["chat.history({ limit: NaN })", "limit"],
  ["chat.history({ before: 'yesterday' })", "before"],
  ["chat.retry(null)", "key"],
  ["chat.deleteMessage('01ARZ3NDEKTSV4RRFFQ69G5FAV')", "message"],
  ["chat.saveDraft()", "text"],
  ["chat.setMuted('false')", "muted"],
  ["chat.changeMembers({ add: 'friend' })", "add"],
  ["chat.rename(null)", "name"],
];

test("a wrong argument gets invalid_argument with its name, and changes nothing", async (t) => {
  const page = await stage.signedIn(t, site, "untyped");
  const outcomes = [];
  for (const [call, name] of WRONG_CALLS) {
    const outcome = await page.evaluate(`outcomeOf(() => ${call})`);
    if (!new RegExp(`^invalid_argument: .*\\b${name}\\b`).test(outcome)) outcomes.push(`${call} -> ${outcome}`);
  }
  assert.deepEqual(outcomes, []);
  assert.deepEqual(await page.evaluate(() => chat.history()), []);
  await page.evaluate(() => chat.send("still works"));
  assert.equal((await stage.heardFrom("untyped")).t, "still works");
});

test("no method answers any value with anything but a result or a BareError", async (t) => {
  const page = await stage.signedIn(t, site, "careless");
  const { calls, faults } = await page.evaluate(async () => {
    const values = [
      undefined,
      null,
      true,
      -1,
      2 ** 53,
      NaN,
      1n,
      Symbol("s"),
      "",
      "\ud83d",
      "x".repeat(1e6),
      [],
      [null],
      {},
      () => {},
    ];
    const ending = ["constructor", "close", "signOut"];
    const [faults, objectMethods] = [[], Object.getOwnPropertyNames(Object.prototype)];
    let calls = 0;
    for (const target of [client, chat, chat.timeline()]) {
      const names = [target, Object.getPrototypeOf(target)].flatMap(Object.getOwnPropertyNames);
      for (const name of names.filter((name) => ![...ending, ...objectMethods].includes(name))) {
        if (typeof target[name] !== "function") continue;
        for (const args of values.flatMap((value) => [[value], ["friend", value]])) {
          const outcome = await outcomeOf(() => target[name](...args));
          if (outcome.startsWith("not a BareError"))
            faults.push(`${name}(${args.map((arg) => typeof arg)}): ${outcome}`);
          calls++;
        }
      }
    }
    return { calls, faults };
  });
  assert.ok(calls > 500, `only ${calls} calls`);
  assert.deepEqual([...faults, ...page.errors], []);
});

test("a listener that throws is reported, and stops neither the client nor other listeners", async (t) => {
  const page = await stage.signedIn(t, site, "thrower");
  await page.evaluate(() => {
    Object.assign(window, { heard: [], reported: new Set() });
    addEventListener("error", (event) => {
      reported.add(event.error.message);
      event.preventDefault();
    });
    // An error is hidden from the page when the function that threw it came from no script of its origin.
    const script = document.createElement("script");
    script.text = "window.thrower = (message) => () => { throw new Error(message); }";
    document.head.append(script);
    client.onMessage(thrower("onMessage"));
    client.chats.subscribe(thrower("chats"));
    chat.timeline().subscribe(thrower("timeline"));
    client.onMessage((message) => heard.push(message.text));
    client.chats.subscribe((chats) => Object.assign(window, { unread: chats[0]?.unread }));
  });
  for (const [index, text] of ["one", "two"].entries()) {
    await stage.friend.send({ dm: "thrower" }, text);
    await page.waitForFunction((count) => heard.length === count && unread === count, {}, index + 1);
  }
  assert.deepEqual(await page.evaluate(() => [heard, [...reported].sort()]), [
    ["one", "two"],
    ["chats", "onMessage", "timeline"],
  ]);
});

test("a listener may call back into the client, unsubscribe, subscribe and close it", async (t) => {
  const page = await stage.signedIn(t, site, "caller");
  await page.evaluate(() => {
    client.onMessage((message) => chat.send(`got ${message.text}`));
    const stop = client.chats.subscribe((chats) => {
      if (!chats[0]?.unread) return;
      stop();
      chat.markRead();
      chat.timeline().subscribe((messages) => {
        if (messages.at(-1)?.text === "bye") window.closing ??= client.close().then(() => "closed");
      });
    });
  });
  await stage.friend.send({ dm: "caller" }, "hello");
  assert.equal((await stage.heardFrom("caller")).t, "got hello");
  await page.waitForFunction(() => client.chats.get()[0].unread === 0);
  await stage.friend.send({ dm: "caller" }, "bye");
  await page.waitForFunction(() => window.closing);
  assert.equal(await page.evaluate(() => window.closing), "closed");
  assert.deepEqual(
    page.errors.filter((error) => !/closed/.test(error.message)),
    [],
  );
});

test("after close(), calls reject with `closed` and a second close() is harmless", async (t) => {
  const page = await stage.signedIn(t, site, "closer");
  assert.equal(await page.evaluate(() => outcomeOf(() => Promise.all([client.close(), client.close()]))), "ok");
  for (const call of ["chat.send('late')", "chat.history()", "client.devices()", "client.signOut()"]) {
    assert.match(await page.evaluate(`outcomeOf(() => ${call})`), /^closed: /, call);
  }
  assert.equal(await page.evaluate(() => client.account.get().nick), "closer");
});

test("a Live value keeps its identity until it changes, and so does each message", async (t) => {
  const page = await stage.signedIn(t, site, "steady");
  await stage.friend.send({ dm: "steady" }, "one");
  await page.evaluate(() => {
    window.timeline = chat.timeline();
    timeline.subscribe(() => {});
  });
  await page.waitForFunction(() => timeline.get().length === 1);
  await page.evaluate(() => Object.assign(window, { earlier: timeline.get(), account: client.account.get() }) && null);
  await stage.friend.send({ dm: "steady" }, "two");
  await page.waitForFunction(() => timeline.get().length === 2);
  assert.deepEqual(
    await page.evaluate(() => ({
      earlierIsUntouched: earlier.length === 1,
      sameMessage: timeline.get()[0] === earlier[0],
      sameAccount: client.account.get() === account,
    })),
    { earlierIsUntouched: true, sameMessage: true, sameAccount: true },
  );
});

test("a Live value cannot be rearranged in place, and null stands for an absent option", async (t) => {
  const page = await stage.signedIn(t, site, "tidy");
  await page.evaluate(async () => {
    await chat.send("one", { replyTo: null });
    await chat.send("two");
    window.timeline = chat.timeline();
  });
  await page.waitForFunction(() => timeline.get().length === 2);
  await assert.rejects(
    page.evaluate(() => timeline.get().reverse()),
    /read only/,
  );
  assert.equal((await page.evaluate(() => chat.history({ before: null }))).length, 2);
});
