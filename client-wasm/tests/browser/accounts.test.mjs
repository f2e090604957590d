// Accounts and devices, through the package.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Peer } from "../../../scripts/harness/peer.mjs";
import { becomes, PASSWORD, Rig, sendAll } from "./rig/index.mjs";

const rig = new Rig();
const NEW_PASSWORD = "another long password";

test("a nick, a password and a server's address work as people type them", async (t) => {
  const password = "un café très serré";
  const first = await (await rig.profile(t)).register("@Alice ", password.normalize("NFD"));
  const profile = await rig.profile(t);
  const second = await profile.tab({ server: `${profile.proxy.url}/` });
  await second.client.signIn({ nick: " ALICE", password: password.normalize("NFC") });
  assert.equal((await second.account()).nick, "alice");
  assert.equal((await second.account()).fingerprint, (await first.account()).fingerprint);

  await second.chat("dm:@Alice ").send("a note");
  await first.shows("dm:alice", ["a note"]);
  await second.close();
  assert.equal((await (await profile.tab()).account())?.nick, "alice", "the slash makes no other server");
});

test("one's own messages reach one's other device, and are not unread there", async (t) => {
  const { nick, bob, tab } = await rig.pair(t);
  const other = await (await rig.profile(t)).signIn(nick);
  const chats = [bob.dm, `dm:${nick}`, await tab.createRoom("Us", [bob.nick])];
  for (const chat of chats) {
    await tab.chat(chat).send("from here");
    await other.shows(chat, ["from here"]);
    await other.chat(chat).send("from there");
    for (const device of [tab, other]) await device.shows(chat, ["from here", "from there"]);
  }
  assert.deepEqual([await tab.unread(), await other.unread()], [0, 0]);
});

test("changing the password signs other devices out, and they keep their history", async (t) => {
  const { nick, bob, tab } = await rig.pair(t);
  const other = await (await rig.profile(t)).signIn(nick);
  await sendAll(bob, { dm: nick }, ["before"]);
  await other.shows(bob.dm, ["before"]);

  const wrong = tab.client.changePassword({ password: "not the password", newPassword: NEW_PASSWORD });
  await assert.rejects(wrong, { code: "invalid_credentials" });
  assert.equal((await other.client.devices()).length, 2, "a wrong password signs nobody out");
  await tab.client.changePassword({ password: PASSWORD, newPassword: NEW_PASSWORD });
  await other.reaches("signed-out");
  await sendAll(bob, { dm: nick }, ["meanwhile"]);
  await tab.shows(bob.dm, ["before", "meanwhile"]);

  const { deviceId } = await other.account();
  await assert.rejects(other.client.signIn({ nick, password: PASSWORD }), { code: "invalid_credentials" });
  await other.client.signIn({ nick, password: NEW_PASSWORD });
  await other.shows(bob.dm, ["before", "meanwhile"]);
  assert.equal((await other.account()).deviceId, deviceId);
  const peer = await Peer.signIn(rig.server.url, nick, NEW_PASSWORD);
  await sendAll(peer, { dm: bob.nick }, ["after"]);
  await tab.shows(bob.dm, ["before", "meanwhile", "after"]);
});

test("deleting the account erases this device, signs out the others and keeps the nick taken", async (t) => {
  const { nick, bob, tab } = await rig.pair(t);
  const other = await (await rig.profile(t)).signIn(nick);
  await assert.rejects(tab.client.deleteAccount({ password: "not the password" }), { code: "invalid_credentials" });
  await bob.send({ dm: nick }, "still here");
  await tab.shows(bob.dm, ["still here"]);

  await tab.client.deleteAccount({ password: PASSWORD });
  assert.deepEqual([await tab.account(), await tab.chats(), await tab.databases()], [null, [], []]);
  await other.reaches("signed-out");
  await assert.rejects(tab.client.register({ nick, password: PASSWORD }), { code: "nick_taken" });
});

test("devices are listed by name, and removing one signs it out", async (t) => {
  const { nick, tab } = await rig.pair(t);
  const other = await (await rig.profile(t)).signIn(nick);
  const ids = [(await tab.account()).deviceId, (await other.account()).deviceId];
  const list = async () => (await tab.client.devices()).map(({ id, current }) => ({ id, current }));
  assert.deepEqual(await list(), [
    { id: ids[0], current: true },
    { id: ids[1], current: false },
  ]);
  assert.match((await tab.client.devices())[1].name, /^Chrome on /);

  await assert.rejects(tab.client.removeDevice(ids[0]), { code: "invalid_argument" });
  await tab.client.removeDevice(ids[1]);
  await other.reaches("signed-out");
  assert.deepEqual(await list(), [{ id: ids[0], current: true }]);
  await other.client.signIn({ nick, password: PASSWORD });
  await other.reaches("online");
  assert.equal((await list()).length, 2);
});

test("a blocked person's messages do not arrive, even after unblocking", async (t) => {
  const { nick, bob, tab } = await rig.pair(t);
  await tab.client.block(`@${bob.nick.toUpperCase()} `);
  assert.deepEqual(await tab.client.blocked(), [bob.nick]);
  await bob.send({ dm: nick }, "unwanted");
  await tab.client.unblock(bob.nick);
  assert.deepEqual(await tab.client.blocked(), []);
  await bob.send({ dm: nick }, "welcome");
  await tab.shows(bob.dm, ["welcome"]);
});

test("signing out refuses to lose unsent messages or to strand the device, unless forced", async (t) => {
  const { proxy, bob, tab } = await rig.pair(t);
  proxy.goDown();
  await assert.rejects(tab.client.signOut(), { code: "network" });
  await tab.chat(bob.dm).send("unsent");
  await assert.rejects(tab.client.signOut(), { code: "unsent_messages" });
  assert.deepEqual(await tab.texts(bob.dm), ["unsent (pending)"]);
  await tab.client.signOut({ force: true });
  assert.deepEqual([await tab.account(), await tab.connection(), await tab.databases()], [null, "signed-out", []]);
});

test("another account's history is erased only when the caller says so", async (t) => {
  const { nick, bob, tab } = await rig.pair(t);
  await bob.send({ dm: nick }, "for alice");
  await tab.shows(bob.dm, ["for alice"]);
  const carol = { nick: rig.nick("carol"), password: PASSWORD };
  await assert.rejects(tab.client.register(carol), { code: "other_account" });
  assert.deepEqual(await tab.texts(bob.dm), ["for alice"]);

  await tab.client.register({ ...carol, eraseOtherAccount: true });
  await bob.send({ dm: carol.nick }, "for carol");
  await tab.shows(bob.dm, ["for carol"]);
  await becomes(() => tab.unread(), 1);
});
