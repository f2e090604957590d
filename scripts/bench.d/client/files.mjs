// Sending and fetching a file, straight to the server, beside WebCrypto and `fetch` alone.

import assert from "node:assert/strict";
import { Peer } from "../../harness/peer.mjs";
import { median, NO_STALL, plain, speedUp } from "./figures.mjs";
import { eventually, PASSWORD } from "./stage.mjs";
import { settledTab, timed } from "./stopwatch.mjs";

/** Runs in the page. */
function makeFile(mebibytes) {
  const noise = crypto.getRandomValues(new Uint8Array(2 ** 16));
  globalThis.file = new Blob(Array(16 * mebibytes).fill(noise));
}

/** Runs in the page. */
async function sendUntilAccepted(to) {
  const { from, key } = await client.chat(to).sendFile(file);
  await new Promise((resolve) => {
    client.chats.subscribe(([{ last }]) => last.key === key && last.state === "sent" && resolve());
  });
  return { from, key };
}

async function person(stage) {
  const nick = stage.nick();
  const tab = await (await stage.profile()).tab({ server: stage.server.url });
  await tab.client.register({ nick, password: PASSWORD });
  return { chat: `dm:${nick}`, tab: await tab.reaches("online") };
}

/** Brings the tab to the front, where its timers are not slowed. */
async function timedInFront(tab, ...work) {
  await tab.page.bringToFront();
  return timed(tab, ...work);
}

async function throughPackage(stage, mebibytes) {
  // New accounts each time, so that no quota runs out.
  const [sender, recipient] = [await person(stage), await person(stage)];
  await sender.tab.run(makeFile, mebibytes);
  const up = await timedInFront(sender.tab, sendUntilAccepted, recipient.chat);
  await eventually(async () => (await recipient.tab.summary(sender.chat))?.last.file);
  const fetchSize = async (chat, message) => (await client.chat(chat).fetchFile(message)).size;
  const down = await timedInFront(recipient.tab, fetchSize, sender.chat, up.value);
  await Promise.all([sender.tab.close(), recipient.tab.close()]);
  assert.equal(down.value, mebibytes * 2 ** 20);
  return { up: up.ms, down: down.ms, pause: Math.max(up.pause, down.pause) };
}

async function plainly(stage, mebibytes) {
  const { server, token } = await Peer.register(stage.server.url, stage.nick());
  const tab = await settledTab(await stage.profile(), "/harness/peer.mjs");
  await tab.run(makeFile, mebibytes);
  const upload = async (login) => new imported.Peer(login).upload(await file.arrayBuffer());
  const download = async (login, sent) => new Blob([await new imported.Peer(login).download(sent)]).size;
  const up = await timed(tab, upload, { server, token });
  const down = await timed(tab, download, { server, token }, up.value);
  await tab.close();
  assert.equal(down.value, mebibytes * 2 ** 20);
  return { up: up.ms, down: down.ms };
}

export default async function* (stage) {
  for (const size of [1, 25]) {
    const sides = { ours: () => throughPackage(stage, size), peer: () => plainly(stage, size) };
    const { ours, peer } = await stage.inTurns(sides);
    yield [`Sending ${size} MiB`, speedUp(peer.up, ours.up)];
    yield [`Fetching ${size} MiB`, speedUp(peer.down, ours.down)];
    if (size === 25) yield ["Longest pause with 25 MiB", plain(median(ours.pause)), NO_STALL];
  }
}
