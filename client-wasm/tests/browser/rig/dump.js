// Runs in the browser. Reads and writes the package's database directly.

export const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

const toText = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
const toBytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/** `{ version, stores: { name: { key: value } } }` */
export async function read(name) {
  const database = await settled(indexedDB.open(name));
  const stores = {};
  for (const name of database.objectStoreNames) {
    const store = database.transaction(name).objectStore(name);
    const [keys, values] = await Promise.all([settled(store.getAllKeys()), settled(store.getAll())]);
    stores[name] = Object.fromEntries(keys.map((key, i) => [key, values[i]]));
  }
  database.close();
  return { version: database.version, stores };
}

/** Writes what `read` gave over the rows that are there. */
export async function write(name, { version, stores }) {
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    const missing = Object.keys(stores).filter((name) => !request.result.objectStoreNames.contains(name));
    for (const name of missing) request.result.createObjectStore(name);
  };
  const database = await settled(request);
  const transaction = database.transaction(Object.keys(stores), "readwrite");
  for (const [name, rows] of Object.entries(stores)) {
    for (const [key, value] of Object.entries(rows)) transaction.objectStore(name).put(value, key);
  }
  await settled(transaction);
  database.close();
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
const mapRows = ({ version, stores }, change) => ({
  version,
  stores: mapValues(stores, (rows) => mapValues(rows, change)),
});

/** The database as JSON, with bytes in base64. It lacks the keys, which a browser does not give out. */
export async function dump() {
  const database = await read("bare");
  delete database.stores.meta.secrets;
  return mapRows(database, toText);
}

/** Strings are bytes; other values are stored as they are. */
export const load = (dump) =>
  write(
    "bare",
    mapRows(dump, (value) => (typeof value === "string" ? toBytes(value) : value)),
  );
