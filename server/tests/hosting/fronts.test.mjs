// Real browsers through each way of facing the world: the server's own HTTPS, and the proxies of server/deploy.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, test } from "node:test";
import tls from "node:tls";
import { selfSigned } from "../../../scripts/harness/certificate.mjs";
import {
  freePort,
  openPage,
  scratch,
  startBrowser,
  startProgram,
  startServer,
} from "../../../scripts/harness/harness.mjs";
import { startNginx } from "../../../scripts/harness/nginx.mjs";
import { b64, Peer, random, ulid, until } from "../../../scripts/harness/peer.mjs";
import { deployed, request, written } from "./rig.mjs";

const { cert, key, ca } = selfSigned();
const FLAGS = ["--open-registration", "--quota-mib", "40"];
const LARGEST = (25 << 20) + 16;

/** Each starts a server on `data`, and resolves with the port that speaks HTTPS and what to stop. */
const FRONTS = {
  async "its own HTTPS"(data) {
    const server = await startServer({ data, flags: [...FLAGS, "--tls-cert", cert, "--tls-key", key] });
    return { port: server.port, programs: [server] };
  },
  async nginx(data) {
    const [server, port] = [await startProxied(data), await freePort()];
    const site = deployed("nginx.conf", {
      "listen 443": `listen 127.0.0.1:${port}`,
      "/etc/letsencrypt/live/chat.example.org/fullchain.pem": cert,
      "/etc/letsencrypt/live/chat.example.org/privkey.pem": key,
      ":8080": `:${server.port}`,
    });
    return { port, programs: [await startNginx(site), server] };
  },
  async Caddy(data) {
    const [server, port] = [await startProxied(data), await freePort()];
    const site = deployed("Caddyfile", {
      "chat.example.org {": `https://localhost:${port} {\nbind 127.0.0.1\ntls ${cert} ${key}`,
      ":8080": `:${server.port}`,
    });
    const config = written("Caddyfile", `{\nadmin off\nauto_https off\n}\n${site}`);
    const env = { ...process.env, XDG_CONFIG_HOME: scratch(), XDG_DATA_HOME: scratch() };
    const caddy = await startProgram("caddy", ["run", "--config", config], /(serving initial)/, { env });
    return { port, programs: [caddy, server] };
  },
};

function startProxied(data) {
  return startServer({ data, flags: [...FLAGS, "--trusted-proxy", "127.0.0.1"] });
}

/** A data folder in which Alice has a device, and Bob has eight. */
async function populate() {
  const server = await startServer();
  const [alice, bob] = [await Peer.register(server.url, "alice"), await Peer.register(server.url, "bob")];
  const devices = [];
  while (devices.length < 8) devices.push((await bob.ok("POST", "devices", { id: b64(random(16)) })).id);
  await server.stop();
  return { data: server.data, alice: alice.headers, bob: bob.headers, devices };
}

/** In the page. Resolves once a message has come live on every stream. */
async function converse({ alice, bob, devices }, envelope) {
  const reaches = async (reader, wanted) => {
    for (let seen = ""; !seen.includes(wanted); ) seen += new TextDecoder().decode((await reader.read()).value);
  };
  const open = async (device) => (await fetch(`/api/events?device=${device}`, { headers: bob })).body.getReader();
  const readers = await Promise.all(devices.map(open));
  await Promise.all(readers.map((reader) => reaches(reader, "event: ready")));
  const { status } = await fetch("/api/messages", { method: "POST", headers: alice, body: JSON.stringify(envelope) });
  await Promise.all(readers.map((reader) => reaches(reader, envelope.id)));
  return [status, performance.getEntriesByType("navigation")[0].nextHopProtocol];
}

/** In the page. Uploads as the package does, and tells what became of each. */
async function moveFiles(headers, bytes, [first, second]) {
  const content = new Uint8Array(bytes + 1).map((_, place) => place % 251);
  const put = (id, length) =>
    new Promise((resolve) => {
      const upload = new XMLHttpRequest();
      upload.open("PUT", `/api/files/${id}`);
      upload.setRequestHeader("authorization", headers.authorization);
      upload.onloadend = () => resolve(upload.status >= 400 ? JSON.parse(upload.response).error : upload.status);
      upload.send(new Blob([content.subarray(0, length)]));
    });
  const outcomes = [
    await put(first, bytes),
    await put(first, bytes),
    await put(second, bytes),
    await put(second, bytes + 1),
  ];
  const fetched = new Uint8Array(await (await fetch(`/api/files/${first}`, { headers })).arrayBuffer());
  await fetch(`/api/files/${first}`, { method: "DELETE", headers });
  return [...outcomes, fetched.length === bytes && fetched.every((byte, place) => byte === content[place])];
}

async function checkFiles(page, people) {
  const outcomes = await page.evaluate(moveFiles, people.alice, LARGEST, [b64(random(16)), b64(random(16))]);
  assert.deepEqual(outcomes, [204, 204, "quota", "too_large", true]);
}

const browsers = new Map(process.env.BARE_FULL ? [["chromium"], ["firefox"]] : [["chromium"]]);
before(async () => {
  for (const name of browsers.keys())
    browsers.set(name, await startBrowser(name, scratch(), { acceptInsecureCerts: true }));
});
after(() => Promise.all([...browsers.values()].map((browser) => browser.close())));

for (const [front, start] of Object.entries(FRONTS)) {
  describe(`through ${front}`, () => {
    let [people, port, programs] = [];
    before(async () => {
      people = await populate();
      ({ port, programs } = await start(people.data));
    });
    after(() => Promise.all(programs.map((program) => program.stop("SIGKILL"))));

    for (const name of browsers.keys()) {
      test(`${name} holds eight streams over HTTP/2, moves the largest file and sees each refusal`, async () => {
        const page = await openPage(browsers.get(name), `https://localhost:${port}/healthz`);
        const envelope = { id: ulid(), to: { dm: "bob" }, keyId: "dm", iv: b64(random(12)), ct: b64(random(32)) };
        assert.deepEqual(await page.evaluate(converse, people, envelope), [202, "h2"]);
        await checkFiles(page, people);
        await page.close();
      });
    }

    test("a stream works over HTTP/1.1 too, and browsers are told to keep to HTTPS", async () => {
      const socket = tls.connect({ host: "127.0.0.1", port, servername: "localhost", ca });
      let seen = "";
      await once(
        socket.on("data", (chunk) => (seen += chunk)),
        "secureConnect",
      );
      const head = [`GET /api/events?device=${people.devices[0]} HTTP/1.1`, `host: localhost:${port}`];
      socket.write([...head, `authorization: ${people.bob.authorization}`, "\r\n"].join("\r\n"));
      await until(() => seen.includes("event: ready"), "ready", 120_000);
      assert.match(seen, /strict-transport-security: max-age=/i);
      socket.destroy();
    });

    test("each address has its own rate limit, and cannot choose another", async () => {
      const guess = async (localAddress, claimed) => {
        const headers = { host: `localhost:${port}`, "x-forwarded-for": `192.0.2.${claimed}` };
        const body = JSON.stringify({ nick: "alice", authKey: b64(random(32)) });
        return (await request({ port, ca, localAddress, method: "POST", path: "/api/login", headers, body })).status;
      };
      const statuses = await Promise.all(Array.from({ length: 11 }, (_, claimed) => guess("127.0.0.2", claimed)));
      assert.deepEqual(statuses.sort(), [...Array(10).fill(401), 429]);
      assert.equal(await guess("127.0.0.3", 0), 401);
    });
  });
}

test("over plain HTTP/1.1 a browser sees each refusal of an upload", async () => {
  const people = await populate();
  const server = await startServer({ data: people.data, flags: FLAGS });
  for (const browser of browsers.values()) await checkFiles(await openPage(browser, `${server.url}/healthz`), people);
  await server.stop();
});
