// The speed baseline: the three ADRs done the usual way in JavaScript. EventSource, WebCrypto, one IndexedDB row per
// message, one transaction per self-sizing batch, default durability. Keys arrive already derived.

import { messageAad, unseal } from "./peer.mjs";

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const committed = (transaction) =>
  new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });

export function openDatabase() {
  const request = indexedDB.open("baseline", 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("messages", { keyPath: "id" }).createIndex("chat", ["chat", "id"]);
    request.result.createObjectStore("chats", { keyPath: "id" });
  };
  return result(request);
}

/** Returns how many of `rows` were new. */
async function store(db, rows) {
  const transaction = db.transaction(["messages", "chats"], "readwrite");
  const [messages, chats] = [transaction.objectStore("messages"), transaction.objectStore("chats")];
  const chatIds = [...new Set(rows.map((row) => row.chat))];
  const [known, records] = await Promise.all([
    Promise.all(rows.map((row) => result(messages.getKey(row.id)))),
    Promise.all(chatIds.map((id) => result(chats.get(id)))),
  ]);
  const touched = new Map(chatIds.map((id, i) => [id, records[i] ?? { id, unread: 0 }]));
  const added = new Set();
  rows.forEach((row, i) => {
    if (known[i] || added.has(row.id)) return;
    added.add(row.id);
    messages.put(row);
    touched.get(row.chat).unread += 1;
  });
  for (const record of touched.values()) chats.put(record);
  await committed(transaction);
  return added.size;
}

/** Resolves once `count` new messages are stored. `keys` maps a chat's id to its key. */
export async function catchUp({ streamUrl, keys, count }) {
  const db = await openDatabase();
  const source = new EventSource(streamUrl);
  const decoder = new TextDecoder();
  const inbox = [];
  let wake = () => {};
  source.addEventListener("msg", (event) => {
    if (inbox.push(JSON.parse(event.data)) === 1) setTimeout(() => wake());
  });
  const open = async (envelope) => {
    const { id, to, from, ts } = envelope;
    const chat = to.room ? `room:${to.room}` : `dm:${from}`;
    const { t } = JSON.parse(decoder.decode(await unseal(keys.get(chat), messageAad(envelope), envelope)));
    return { id, chat, from, text: t, ts, state: "sent" };
  };
  for (let stored = 0; stored < count; ) {
    if (inbox.length === 0)
      await new Promise((resolve) => {
        wake = resolve;
      });
    else stored += await store(db, await Promise.all(inbox.splice(0).map(open)));
  }
  source.close();
  db.close();
}

const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Yields the rows that contain `word`, newest first. It reads in batches, which is quicker than a cursor. */
export async function* search(db, word) {
  const wanted = fold(word);
  for (let query, rows; rows?.length !== 0; query = rows.length && IDBKeyRange.upperBound(rows.at(-1).id, true)) {
    const messages = db.transaction("messages").objectStore("messages");
    rows = await result(messages.getAll({ query, count: 1000, direction: "prev" }));
    yield* rows.filter((row) => fold(row.text).includes(wanted));
  }
}
