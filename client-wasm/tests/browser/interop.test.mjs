// The package against peer.mjs, a second implementation of the protocol that shares no code with it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Peer } from "../../../scripts/harness/peer.mjs";
import { arrives, contentsFor, digest, pattern, readFile, sendFile } from "./rig/files.mjs";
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

test("files, edits and reactions are read both ways", async (t) => {
  const { nick, proxy, bob, tab } = await rig.pair(t);
  const bytes = pattern(70_000);
  const upload = await bob.upload(bytes);
  const picture = { width: 640, height: 480, thumbnail: "data:image/jpeg;base64,/9j/" };
  const described = { name: "view.jpg", type: "image/jpeg", picture };
  const theirs = await arrives(tab, bob, { t: "A veiw", k: "file", x: { ...upload, ...described } });
  assert.deepEqual(theirs.file, { id: upload.id, size: bytes.length, ...described });
  assert.deepEqual(await readFile(tab, theirs), { type: "image/jpeg", digest: digest(bytes) });

  const re = { from: bob.nick, key: theirs.key };
  await bob.send({ dm: nick }, { t: "", k: "edit", re, x: { n: 1, text: "A view" } });
  await bob.send({ dm: nick }, { t: "", k: "reaction", re, x: { n: 2, text: "🌄" } });
  const amended = async () => (await tab.chat(bob.dm).history()).map(({ text, reactions }) => [text, reactions]);
  await becomes(amended, [["A view", [{ emoji: "🌄", from: [bob.nick] }]]]);

  const ours = await sendFile(tab, bob.dm, bytes.length, { name: "notes.txt", type: "text/plain" });
  await tab.chat(bob.dm).edit(ours, TEXT);
  await tab.chat(bob.dm).react(re, "👍");
  await tab.chat(bob.dm).react(re, null);
  const [file, ...amendments] = await contentsFor(bob, 4);
  assert.deepEqual([file.t, file.k, file.x.name, file.x.type], ["notes.txt", "file", "notes.txt", "text/plain"]);
  assert.deepEqual([file.x.size, digest(await bob.download(file.x))], [bytes.length, digest(bytes)]);
  assert.deepEqual(
    amendments.map(({ o: _retried, ...content }) => content),
    [
      { t: "", k: "edit", re: { from: nick, key: ours.key }, x: { n: 1, text: TEXT } },
      { t: "", k: "reaction", re, x: { n: 1, text: "👍" } },
      { t: "", k: "reaction", re, x: { n: 2, text: "" } },
    ],
  );
  const flags = proxy.seen("POST /api/messages").map(({ body }) => body.file ?? body.quiet);
  assert.deepEqual(flags, [file.x.id, true, true, true]);
});

test("read markers pass both ways between an account's devices, and the peer opens a history transfer", async (t) => {
  const { nick, bob, tab } = await rig.pair(t);
  const peer = await Peer.signIn(rig.server.url, nick, PASSWORD);
  const first = await arrives(tab, bob, "first");
  await eventually(() => Date.now() > first.ts);
  const second = await arrives(tab, bob, "second");
  await peer.send({ dm: nick }, { t: "", k: "read", x: [{ chat: bob.dm, ts: first.ts }] });
  await becomes(() => tab.unread(), 1);
  await tab.chat(bob.dm).markRead();
  assert.deepEqual((await contentsFor(peer, 3))[2], { t: "", k: "read", x: [{ chat: bob.dm, ts: second.ts }] });

  const code = "0123456789ABCDEF";
  const { id, part } = await peer.transfer(code);
  await peer.ok("PUT", `transfers/${id}`);
  await peer.send({ dm: nick }, { t: "", k: "history", x: id });
  await becomes(async () => (await tab.transfer())?.state, "asked");
  await tab.client.approveHistory(code);
  await becomes(async () => (await tab.transfer()).state, "sent");
  assert.match(Buffer.from(await part(0)).toString(), /first.*second/s);
  assert.equal((await part(1)).byteLength, 0);
  assert.deepEqual(
    (await tab.chats()).map((chat) => chat.id),
    [bob.dm],
  );
});
