// Runs in the browser before the package. Watches the real IndexedDB, and makes it fail on demand.

export const hooks = {
  /** The `durability` of each writing transaction. */
  writes: [],
  /** Aborts writing transactions as a full disk does, after each of their writes has reported success. */
  diskIsFull: false,
  begun: 0,
  /** How many transactions await an answer. One that awaits none commits without the page's help. */
  aliveTransactions: () => new Set([...unanswered].map((request) => request.transaction)).size,
  /** How much has come out of the database. */
  bytesRead: 0,
  /** Called before and after the transaction that stores messages. */
  beforeWrite() {},
  afterCommit() {},
  /** Makes every connection that has been used so far throw this kind of error. New ones work. */
  breakConnections(name) {
    for (const connection of connections) broken.set(connection, name);
  },
  /** Blocks the thread on a request, which tells the test where the page stands. */
  standStill(url) {
    const request = new XMLHttpRequest();
    request.open("GET", url, false);
    request.send();
  },
};

const unanswered = new Set();
const connections = new Set();
const broken = new Map();
const unfinishedWrites = new WeakMap();

function wrap(type, name, wrapper) {
  const original = type.prototype[name];
  type.prototype[name] = function (...args) {
    return wrapper(this, () => original.apply(this, args));
  };
}

wrap(IDBDatabase, "transaction", (connection, begin) => {
  connections.add(connection);
  if (broken.has(connection)) throw new DOMException("The connection was lost.", broken.get(connection));
  const transaction = begin();
  if (transaction.mode === "readwrite") hooks.writes.push(transaction.durability);
  hooks.begun += 1;
  // Added here, so that it runs before the package's own handler.
  transaction.addEventListener("complete", () => transaction.storesMessages && hooks.afterCommit());
  return transaction;
});

wrap(IDBObjectStore, "put", ({ name, transaction }, put) => {
  if (name === "timelines") {
    transaction.storesMessages = true;
    hooks.beforeWrite();
  }
  const request = put();
  unfinishedWrites.set(transaction, (unfinishedWrites.get(transaction) ?? 0) + 1);
  request.addEventListener("success", () => {
    unfinishedWrites.set(transaction, unfinishedWrites.get(transaction) - 1);
    if (!hooks.diskIsFull || unfinishedWrites.get(transaction) > 0) return;
    Object.defineProperty(transaction, "error", { value: new DOMException("No room.", "QuotaExceededError") });
    transaction.abort();
  });
  return request;
});

wrap(IDBTransaction, "abort", (transaction, abort) => {
  for (const request of unanswered) if (request.transaction === transaction) unanswered.delete(request);
  abort();
});

for (const method of ["get", "getAll", "openKeyCursor", "put", "delete", "clear"]) {
  wrap(IDBObjectStore, method, (_, start) => {
    const request = start();
    unanswered.add(request);
    for (const end of ["success", "error"]) request.addEventListener(end, () => unanswered.delete(request));
    return request;
  });
}

// Once it is told to commit, a transaction can no longer be aborted from here.
wrap(IDBTransaction, "commit", (_, commit) => hooks.diskIsFull || commit());

for (const read of ["get", "getAll"]) {
  wrap(IDBObjectStore, read, (_, start) => {
    const request = start();
    request.addEventListener("success", () => {
      for (const value of [request.result].flat()) hooks.bytesRead += value?.byteLength ?? 0;
    });
    return request;
  });
}
