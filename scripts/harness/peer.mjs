// A second implementation of docs/protocol.md on WebCrypto, to check the Rust one. Runs in Node 20 and in browsers.

const { subtle } = globalThis.crypto;
const P256 = { name: "ECDH", namedCurve: "P-256" };
const CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

export const utf8 = (text) => new TextEncoder().encode(text);
export const random = (length) => crypto.getRandomValues(new Uint8Array(length));
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const b64 = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

export function unb64(text) {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

export function ulid(time = Date.now()) {
  let id = "";
  for (let i = 0; i < 10; i++, time = Math.floor(time / 32)) id = CROCKFORD[time % 32] + id;
  return id + Array.from(random(16), (byte) => CROCKFORD[byte % 32]).join("");
}

export async function until(condition, what, timeoutMs = 10_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(20)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`timed out waiting for ${what}`);
}

async function hkdf(secret, salt, info) {
  const key = await subtle.importKey("raw", secret, "HKDF", false, ["deriveBits"]);
  return subtle.deriveBits({ name: "HKDF", hash: "SHA-256", salt: utf8(salt), info: utf8(info) }, key, 256);
}

export const aesKey = (raw) => subtle.importKey("raw", raw, "AES-GCM", true, ["encrypt", "decrypt"]);

export async function seal(key, aad, data, iv = random(12)) {
  return { iv: b64(iv), ct: b64(await subtle.encrypt({ name: "AES-GCM", iv, additionalData: utf8(aad) }, key, data)) };
}

export const unseal = (key, aad, { iv, ct }) =>
  subtle.decrypt({ name: "AES-GCM", iv: unb64(iv), additionalData: utf8(aad) }, key, unb64(ct));

export async function passwordKeys(nick, password, iterations) {
  const salt = await subtle.digest("SHA-256", utf8(`bare-v1:${nick}`));
  const key = await subtle.importKey("raw", utf8(password.normalize("NFC")), "PBKDF2", false, ["deriveBits"]);
  const master = await subtle.deriveBits({ name: "PBKDF2", hash: "SHA-256", salt, iterations }, key, 256);
  return {
    authKey: b64(await hkdf(master, "", "bare-auth-v1")),
    kek: await aesKey(await hkdf(master, "", "bare-kek-v1")),
  };
}

async function agree(privateJwk, publicJwk, salt, info) {
  const own = await subtle.importKey("jwk", privateJwk, P256, false, ["deriveBits"]);
  const other = await subtle.importKey("jwk", publicJwk, P256, false, []);
  return aesKey(await hkdf(await subtle.deriveBits({ name: "ECDH", public: other }, own, 256), salt, info));
}

export const dmKey = (own, other, a, b) => agree(own, other, "bare-dm-v1", [a, b].sort().join("\0"));
export const wrapKey = (own, other, room, keyId) =>
  agree(own, other, "bare-wrap-v1", `bare-roomkey-v1|${room}|${keyId}`);
export const publicHalf = ({ kty, crv, x, y }) => ({ kty, crv, x, y });

const FILE_CIPHER = { name: "AES-GCM", iv: new Uint8Array(12), additionalData: utf8("bare-file-v1") };

export function messageAad({ id, to, from, keyId }) {
  const chat = to.room ? `room:${to.room}` : `dm:${[from, to.dm].sort().join(":")}`;
  return `bare-msg-v1|${id}|${chat}|${from}|${keyId}`;
}

/** One device of one account. */
export class Peer {
  #dmKeys = new Map();
  roomKeys = new Map();
  currentKeyId = new Map();

  constructor({ server, nick, identity, token, device }) {
    Object.assign(this, { server, nick, identity, token, device });
  }

  /** Without a password the account gets random credentials, which skips the slow derivation. */
  static async register(server, nick, { password, invite } = {}) {
    const identity = await subtle.exportKey("jwk", (await subtle.generateKey(P256, true, ["deriveBits"])).privateKey);
    const iter = 1_000_000;
    const { authKey, kek } = password
      ? await passwordKeys(nick, password, iter)
      : { authKey: b64(random(32)), kek: await aesKey(random(32)) };
    const sealed = await seal(
      kek,
      `bare-blob-v1|${nick}`,
      utf8(JSON.stringify({ priv: identity, secret: b64(random(32)) })),
    );
    const blob = JSON.stringify({ v: 1, iter, ...sealed });
    const peer = new Peer({ server, nick, identity });
    peer.authKey = authKey;
    peer.token = (
      await peer.ok("POST", "register", { nick, authKey, publicKey: publicHalf(identity), blob, invite })
    ).token;
    return peer.#enrol();
  }

  static async signIn(server, nick, password) {
    const peer = new Peer({ server, nick });
    const { authKey, kek } = await passwordKeys(nick, password, (await peer.ok("GET", `kdf?nick=${nick}`)).iterations);
    const { blob, token } = await peer.ok("POST", "login", { nick, authKey });
    const { priv, secret } = JSON.parse(
      new TextDecoder().decode(await unseal(kek, `bare-blob-v1|${nick}`, JSON.parse(blob))),
    );
    return Object.assign(peer, { authKey, token, identity: priv, secret }).#enrol();
  }

  async newDevice() {
    const { server, nick, identity, authKey } = this;
    const peer = Object.assign(new Peer({ server, nick, identity }), { authKey });
    peer.token = (await peer.ok("POST", "login", { nick, authKey })).token;
    return peer.#enrol();
  }

  async #enrol() {
    this.device = (await this.ok("POST", "devices", { id: b64(random(16)) })).id;
    return this;
  }

  get headers() {
    return {
      ...(this.token && { authorization: `Bearer ${this.token}` }),
      ...(this.device && { "x-device": this.device }),
    };
  }

  async call(method, path, body) {
    const headers = { ...this.headers, "content-type": "application/json" };
    const response = await fetch(`${this.server}/api/${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : null };
  }

  async ok(method, path, body) {
    const reply = await this.call(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${reply.body?.error}`);
    return reply.body;
  }

  async #publicKey(nick) {
    return (await this.ok("GET", `users/${nick}`)).publicKey;
  }

  key({ to, from, keyId }) {
    if (to.room) return this.roomKeys.get(keyId);
    const other = from === this.nick ? to.dm : from;
    if (!this.#dmKeys.has(other)) {
      this.#dmKeys.set(
        other,
        this.#publicKey(other).then((key) => dmKey(this.identity, key, this.nick, other)),
      );
    }
    return this.#dmKeys.get(other);
  }

  /** `to` is `{dm}` or `{room}`. */
  header(to, id = ulid()) {
    return { id, to, from: this.nick, keyId: to.room ? this.currentKeyId.get(to.room) : "dm" };
  }

  /** `content` is a text or a content object. */
  async envelope(to, content, id) {
    const head = this.header(to, id);
    const plain = utf8(JSON.stringify(typeof content === "string" ? { t: content } : content));
    return { ...head, ...(await seal(await this.key(head), messageAad(head), plain)) };
  }

  async send(to, content, id) {
    const [quiet, file] = [content.t === "", content.k === "file" ? content.x?.id : undefined];
    return this.ok("POST", "messages", { ...(await this.envelope(to, content, id)), quiet, file });
  }

  /** For the routes whose bodies are bytes. */
  async raw(method, path, body) {
    const response = await fetch(`${this.server}/api/${path}`, { method, headers: this.headers, body });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status}`);
    return response.arrayBuffer();
  }

  /** Seals and uploads a file. Resolves with what a message of the kind `file` needs, but for `name` and `type`. */
  async upload(bytes) {
    const [id, key] = [b64(random(16)), random(32)];
    await this.raw("PUT", `files/${id}`, await subtle.encrypt(FILE_CIPHER, await aesKey(key), bytes));
    return { id, key: b64(key), size: bytes.byteLength };
  }

  async download({ id, key }) {
    return subtle.decrypt(FILE_CIPHER, await aesKey(unb64(key)), await this.raw("GET", `files/${id}`));
  }

  /** The id of the history transfer with this code, and a function that fetches and opens one of its parts. */
  async transfer(code) {
    const key = await hkdf(unb64(this.secret), code, "bare-transfer-v1");
    const id = b64((await subtle.digest("SHA-256", key)).slice(0, 16));
    const part = async (number) => {
      const sealed = await this.raw("GET", `transfers/${id}/${number}`);
      const additionalData = new DataView(new ArrayBuffer(4));
      additionalData.setUint32(0, number);
      const cipher = { name: "AES-GCM", iv: sealed.slice(-12), additionalData };
      return subtle.decrypt(cipher, await aesKey(key), sealed.slice(0, -12));
    };
    return { id, part };
  }

  async read(envelope) {
    return JSON.parse(new TextDecoder().decode(await unseal(await this.key(envelope), messageAad(envelope), envelope)));
  }

  ack(ids) {
    return this.call("POST", "ack", { ids });
  }

  async #rekey(room, members, path, body) {
    const [keyId, raw] = [b64(random(16)), random(32)];
    const wrap = async (to) => {
      const key = await wrapKey(this.identity, await this.#publicKey(to), room, keyId);
      return { to, ...(await seal(key, `bare-roomkey-v1|${room}|${keyId}|${this.nick}|${to}`, raw)) };
    };
    await this.ok("POST", path, { ...body, keyId, keys: await Promise.all(members.map(wrap)) });
    this.roomKeys.set(keyId, await aesKey(raw));
    this.currentKeyId.set(room, keyId);
  }

  async createRoom(name, add = []) {
    const id = b64(random(16));
    await this.#rekey(id, [this.nick], "rooms", { id, name });
    if (add.length) await this.changeMembers(id, { add });
    return id;
  }

  async changeMembers(id, { add = [], remove = [] }) {
    const { members } = (await this.ok("GET", "rooms")).find((room) => room.id === id);
    await this.#rekey(
      id,
      [...members, ...add].filter((nick) => !remove.includes(nick)),
      `rooms/${id}/members`,
      { add, remove },
    );
  }

  async loadRooms(query = "") {
    const rooms = await this.ok("GET", `rooms${query}`);
    for (const { id, keys } of rooms) {
      for (const held of keys) {
        const key = await wrapKey(this.identity, await this.#publicKey(held.from), id, held.keyId);
        const raw = await unseal(key, `bare-roomkey-v1|${id}|${held.keyId}|${held.from}|${this.nick}`, held);
        this.roomKeys.set(held.keyId, await aesKey(raw));
        this.currentKeyId.set(id, held.keyId);
      }
    }
    return rooms;
  }

  /** Opens the stream and resolves at `ready`. `messages` and `events` keep filling until `close()`. */
  async connect() {
    const abort = new AbortController();
    const response = await fetch(`${this.server}/api/events?device=${this.device}`, {
      headers: this.headers,
      signal: abort.signal,
    });
    if (!response.ok) throw new Error(`events: ${response.status}`);
    const stream = { events: [], messages: [], ended: false, close: () => abort.abort() };
    const pump = async () => {
      let rest = "";
      for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
        const frames = (rest + chunk).split("\n\n");
        rest = frames.pop();
        for (const frame of frames) {
          const [name, data] = [/^event: ?(.*)$/m.exec(frame)?.[1], /^data: ?(.*)$/m.exec(frame)?.[1]];
          if (name === "msg") stream.messages.push(JSON.parse(data));
          else if (name) stream.events.push({ name, data: JSON.parse(data), after: stream.messages.length });
        }
      }
    };
    pump()
      .catch(() => {})
      .finally(() => {
        stream.ended = true;
      });
    await until(() => stream.events.some((event) => event.name === "ready"), "ready", 60_000);
    return stream;
  }

  /** What the device's queue holds now. Replaces any open stream of the device. */
  async queue() {
    const stream = await this.connect();
    stream.close();
    return stream.messages;
  }
}
