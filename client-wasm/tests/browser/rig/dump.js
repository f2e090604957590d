// Runs in the browser. Reads and writes the package's database directly, as plain JSON with bytes in base64.

export const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

const toText = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
const toBytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/** `{ version, stores: { name: { key: value } } }`, without the keys, which a browser does not give out. */
export async function dump() {
  const database = await settled(indexedDB.open("bare"));
  const stores = {};
  for (const name of database.objectStoreNames) {
    const store = database.transaction(name).objectStore(name);
    const [keys, values] = await Promise.all([settled(store.getAllKeys()), settled(store.getAll())]);
    const rows = keys.map((key, i) => [key, values[i]]).filter(([key]) => key !== "secrets");
    stores[name] = Object.fromEntries(rows.map(([key, value]) => [key, toText(value)]));
  }
  database.close();
  return { version: database.version, stores };
}

/** Writes the rows of a dump over those that are there. Strings are bytes; other values are stored as they are. */
export async function load({ version, stores }) {
  const request = indexedDB.open("bare", version);
  request.onupgradeneeded = () => {
    const missing = Object.keys(stores).filter((name) => !request.result.objectStoreNames.contains(name));
    for (const name of missing) request.result.createObjectStore(name);
  };
  const database = await settled(request);
  const transaction = database.transaction(Object.keys(stores), "readwrite");
  for (const [name, rows] of Object.entries(stores)) {
    for (const [key, value] of Object.entries(rows)) {
      transaction.objectStore(name).put(typeof value === "string" ? toBytes(value) : value, key);
    }
  }
  await settled(transaction);
  database.close();
}
