// History on its way from an old device to a new one.

import assert from "node:assert/strict";
import { test } from "node:test";
import { digest, fileArrives, pattern, readFile, sendFile } from "./rig/files.mjs";
import { becomes, eventually, never, Rig } from "./rig/index.mjs";

const rig = new Rig();
const PUT_PART = /^PUT \/api\/transfers\/.+\//;
const reaches = (tab, state) => becomes(async () => (await tab.transfer())?.state ?? null, state);

/** Signs a new device in, which asks `old` for its history. */
async function ask(t, nick, old) {
  const profile = await rig.profile(t);
  const tab = await profile.signIn(nick);
  await tab.client.requestHistory();
  await reaches(old, "asked");
  return { profile, tab, code: (await tab.transfer()).code };
}

async function assertGone(profile) {
  const id = profile.proxy
    .seen(/^PUT \/api\/transfers/)
    .at(-1)
    .route.split("/")
    .at(-1);
  await assert.rejects(profile.asPeer.raw("GET", `transfers/${id}/0`), /404/);
}

test("with the right code, however typed, history and files come over, and the server never sees the code", async (t) => {
  const { nick, profile, proxy, bob, tab: old } = await rig.pair(t);
  const fetched = await fileArrives(old, bob, pattern(1000));
  await readFile(old, fetched);
  const sent = await sendFile(old, bob.dm, 2000, { text: "Mine" });
  const reply = await old.chat(bob.dm).send("Thnaks", { replyTo: fetched });
  await old.chat(bob.dm).edit(reply, "Thanks");
  await old.chat(bob.dm).react(fetched, "🙏");
  await eventually(async () => (await bob.queue()).length === 4 && proxy.acknowledged.size === 1);

  const { profile: newProfile, tab: fresh, code } = await ask(t, nick, old);
  assert.match(code, /^[0-9A-Z]{4}([ -][0-9A-Z]{4}){3}$/);
  assert.deepEqual([await fresh.chats(), (await old.transfer()).code], [[], null]);
  for (const wrong of ["", code.slice(0, -1), `${code[0] === "A" ? "B" : "A"}${code.slice(1)}`]) {
    await assert.rejects(old.client.approveHistory(wrong), { code: "wrong_code" });
  }
  assert.deepEqual([(await old.transfer()).state, proxy.seen(PUT_PART)], ["asked", []]);

  const plain = code.replace(/\W/g, "");
  await (await profile.tab()).client.approveHistory(` ${plain.toLowerCase().replace(/../g, "$& ")}`);
  await reaches(old, "sent");
  await becomes(() => fresh.transfer(), { state: "received", code: null, progress: 1, added: 3 });
  assert.deepEqual(await fresh.chat(bob.dm).history(), await old.chat(bob.dm).history());
  assert.equal((await readFile(fresh, fetched, "storedFile")).digest, digest(pattern(1000)));
  assert.equal((await readFile(fresh, sent, "storedFile")).digest, digest(pattern(2000)));
  await assertGone(newProfile);

  const requests = [...proxy.requests, ...newProfile.proxy.requests];
  const wire = requests.map(({ query, pieces = [], ...rest }) => JSON.stringify(rest) + query + Buffer.concat(pieces));
  assert.doesNotMatch(wire.join().replace(/\W/g, ""), new RegExp(`${plain}|Thnaks`, "i"));
});

test("a transfer survives a reload of either side and a cut network, and adds each message once", async (t) => {
  const count = 30_000;
  const { nick, profile, proxy, bob, tab: first } = await rig.pair(t);
  await first.close();
  await profile.fill(bob, { dm: nick }, count);
  let old = await profile.tab();
  let { profile: newProfile, tab: fresh, code } = await ask(t, nick, old);
  await fresh.close();
  fresh = await newProfile.tab();
  await becomes(async () => (await fresh.transfer())?.code, code);

  // The server takes the second part, and the old device never hears so.
  proxy.beforeReply = ({ route }) => /^PUT .*\/1$/.test(route) && never();
  await old.client.approveHistory(code);
  await eventually(() => newProfile.proxy.seen(/^GET .*\/2$/).length);
  const { state, progress, added } = await fresh.transfer();
  assert.ok(state === "receiving" && progress > 0 && progress < 1 && added > 0 && added < count);
  await Promise.all([old.close(), fresh.close()]);

  proxy.beforeReply = () => {};
  proxy.duringUpload = ({ route }) =>
    route.endsWith("/2") && [proxy, newProfile.proxy].forEach((one) => void one.goDown());
  [fresh, old] = [await newProfile.tab(), await profile.tab()];
  await eventually(() => proxy.seen(/^PUT .*\/2$/)[0]?.open === false);
  proxy.duringUpload = () => {};
  for (const one of [proxy, newProfile.proxy]) one.comeUp();

  await reaches(old, "sent");
  await becomes(() => fresh.transfer(), { state: "received", code: null, progress: 1, added: count });
  assert.deepEqual(await fresh.texts(bob.dm), await old.texts(bob.dm));
  await assertGone(newProfile);
});

test("declining on the old device, or cancelling on the new one, ends it on both and sends nothing", async (t) => {
  const { nick, proxy, tab: old } = await rig.pair(t);
  const { profile, tab: fresh, code } = await ask(t, nick, old);
  await old.client.endTransfer();
  await reaches(fresh, "stopped");
  await assertGone(profile);
  await assert.rejects(old.client.approveHistory(code), { code: "wrong_code" });

  await fresh.client.requestHistory();
  await reaches(old, "asked");
  assert.notEqual((await fresh.transfer()).code, code);
  await fresh.client.endTransfer();
  for (const tab of [old, fresh]) await reaches(tab, null);
  await assertGone(profile);
  assert.deepEqual([proxy.seen(PUT_PART), await old.chats()], [[], []]);
});
