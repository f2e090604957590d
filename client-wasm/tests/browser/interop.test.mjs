// The package against peer.mjs, a second implementation of the protocol that shares no code with it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Peer } from "../../../scripts/harness/peer.mjs";
import { becomes, eventually, PASSWORD, Rig, sendAll, waitingFor } from "./rig/index.mjs";

const rig = new Rig();
const TEXT = 'Привет, "мир" 👩‍👩‍👧 \\ \n\u0000 سلام';

test("direct messages are read both ways, and history survives a reload", async (t) => {
  const { nick, profile, bob, tab } = await rig.pair(t);
  const question = await bob.send({ dm: nick }, { t: TEXT, x: { poll: [1, null] } });
  await tab.shows(bob.dm, [TEXT]);
  const [received] = await tab.chat(bob.dm).history();
  const { id, ts } = question;
  const expected = { id, key: id, chat: bob.dm, kind: "text", from: bob.nick, ts, state: "sent", text: TEXT };
  assert.deepEqual(received, { ...expected, data: { poll: [1, null] } });

  const [longest, replyTo] = ["😀".repeat(4000), { from: bob.nick, key: id }];
  await tab.chat(bob.dm).send(TEXT, { replyTo, data: ["vote", 1] });
  await tab.chat(bob.dm).send(longest);
  await tab.shows(bob.dm, [TEXT, TEXT, longest]);
  const [answer, long] = await Promise.all((await bob.queue()).map((envelope) => bob.read(envelope)));
  assert.deepEqual([answer.t, answer.re, answer.x, long.t], [TEXT, replyTo, ["vote", 1], longest]);

  await profile.drains(1);
  await tab.close();
  const reloaded = await profile.tab();
  assert.deepEqual(await reloaded.texts(bob.dm), [TEXT, TEXT, longest]);
  assert.equal(await reloaded.unread(), 1);
});

test("a room that the package makes and rekeys is read both ways", async (t) => {
  const { bob, tab } = await rig.pair(t);
  const carol = await rig.peer("carol");
  const chat = await tab.createRoom(" Kitchen ", [bob.nick]);
  const room = chat.replace("room:", "");
  const said = [];
  const say = async (text) => {
    await tab.chat(chat).send(text);
    said.push(text);
    await tab.shows(chat, said);
  };
  const hear = async (peer, text) => {
    await peer.loadRooms();
    await sendAll(peer, { room }, [text]);
    said.push(text);
    await tab.shows(chat, said);
  };

  await say("for two");
  await hear(bob, "from bob");
  await tab.chat(chat).changeMembers({ add: [carol.nick] });
  await say("for three");
  await hear(carol, "from carol");
  assert.deepEqual(await waitingFor(bob), ["for two", "for three", "from carol"]);

  await bob.ok("POST", `rooms/${room}/leave`);
  await eventually(async () => (await carol.loadRooms())[0].keys.length === 2);
  await say("without bob");
  assert.deepEqual(await waitingFor(carol), ["for three", "without bob"]);
  assert.equal((await bob.queue()).length, 3);
  assert.equal((await carol.loadRooms())[0].name, "Kitchen");
});

test("a room that the peer makes and rekeys is read both ways, and passes to the package", async (t) => {
  const { nick, bob, tab } = await rig.pair(t);
  const carol = await rig.peer("carol");
  const room = await bob.createRoom("Garden", [nick]);
  const chat = `room:${room}`;
  await sendAll(bob, { room }, ["first key"]);
  await bob.changeMembers(room, { add: [carol.nick] });
  await sendAll(bob, { room }, ["second key"]);
  await tab.shows(chat, ["first key", "second key"]);
  await tab.chat(chat).send("thanks");
  await becomes(() => waitingFor(carol), ["second key", "thanks"]);
  assert.deepEqual(await waitingFor(bob), ["thanks"]);

  await bob.ok("POST", `rooms/${room}/leave`);
  await eventually(async () => (await carol.loadRooms())[0].keys.at(-1).from === nick);
  await sendAll(carol, { room }, ["third key"]);
  await tab.shows(chat, ["first key", "second key", "thanks", "third key"]);
  const { title, unread, room: state } = await tab.summary(chat);
  assert.deepEqual([title, unread, state], ["Garden", 3, { owner: nick, members: [nick, carol.nick], joined: true }]);
});

test("each signs in to an account that the other made", async (t) => {
  const [nick, bob] = [rig.nick("alice"), await rig.peer("bob", { password: PASSWORD })];
  const alice = await (await rig.profile(t)).register(nick);
  const alicesPeer = await Peer.signIn(rig.server.url, nick, PASSWORD);
  const bobsTab = await (await rig.profile(t)).signIn(bob.nick);

  await alicesPeer.send({ dm: bob.nick }, "from the peer");
  await bobsTab.shows(`dm:${nick}`, ["from the peer"]);
  await bobsTab.chat(`dm:${nick}`).send("from the package");
  await becomes(() => waitingFor(alicesPeer), ["from the package"]);
  await alice.shows(bob.dm, ["from the peer", "from the package"]);
  assert.equal((await alice.client.person(bob.nick)).fingerprint, (await bobsTab.account()).fingerprint);
});
