// Where the server's certificate comes from: an ACME authority on loopback, or PEM files.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { selfSigned } from "../../../scripts/harness/certificate.mjs";
import { freePort, SERVER, startProgram, startServer } from "../../../scripts/harness/harness.mjs";
import { until } from "../../../scripts/harness/peer.mjs";
import { request, written } from "./rig.mjs";

const PATIENCE = 120_000;
const read = (file) => fs.readFileSync(file, "utf8");

/** Pebble, with a name server of its own in which every name is 127.0.0.1. It checks names at `tlsPort`. */
async function startAuthority(tlsPort, lifetimeSeconds) {
  const [port, management, dns, dnsManagement] = [
    await freePort(),
    await freePort(),
    await freePort(),
    await freePort(),
  ];
  const off = ["-http01=", "-https01=", "-tlsalpn01=", "-defaultIPv6="];
  const names = [...off, `-dns01=127.0.0.1:${dns}`, `-management=127.0.0.1:${dnsManagement}`];
  await startProgram("pebble-challtestsrv", names, /(Starting management server)/);
  const { cert, key, ca } = selfSigned();
  const pebble = {
    listenAddress: `127.0.0.1:${port}`,
    managementListenAddress: `127.0.0.1:${management}`,
    certificate: cert,
    privateKey: key,
    tlsPort,
    certificateValidityPeriod: lifetimeSeconds,
  };
  const args = ["-config", written("pebble.json", JSON.stringify({ pebble })), "-dnsserver", `127.0.0.1:${dns}`];
  const env = { ...process.env, PEBBLE_VA_NOSLEEP: "1", PEBBLE_WFE_NONCEREJECT: "0" };
  const { stop } = await startProgram("pebble", args, /(ACME directory available)/, { env });
  const answer = (options) => until(() => request({ ca, ...options }).catch(() => null), "Pebble", PATIENCE);
  await answer({ port, path: "/dir" });
  const root = (await answer({ port: management, path: "/roots/0" })).body;
  return { stop, root, flags: ["--acme-directory", `https://127.0.0.1:${port}/dir`, "--acme-root", cert] };
}

async function startWithDomain(lifetimeSeconds) {
  const port = await freePort();
  const authority = await startAuthority(port, lifetimeSeconds);
  const flags = ["--domain", "https://Chat.Example.test/", ...authority.flags];
  const ask = () => request({ port, servername: "chat.example.test", ca: authority.root }).catch(() => null);
  const serial = async (other) => {
    const isNew = (reply) => reply?.body === "ok" && reply.serial !== other && reply.serial;
    return until(async () => isNew(await ask()), "a certificate", PATIENCE);
  };
  return { authority, flags, serial, server: await startServer({ port, flags }) };
}

test("--domain gets a certificate, keeps it privately, and starts with it while the authority is away", async () => {
  const { authority, flags, serial, server } = await startWithDomain(86_400);
  const first = await serial();
  assert.match(server.log, /https:\/\/chat\.example\.test\/#invite=/);
  const folder = path.join(server.data, "acme");
  await until(() => fs.readdirSync(folder).some((name) => name.endsWith(".test")), "the saved certificate", PATIENCE);
  for (const name of ["", ...fs.readdirSync(folder)])
    assert.equal(fs.statSync(path.join(folder, name)).mode & 0o077, 0);

  await Promise.all([server.stop(), authority.stop()]);
  const again = await startServer({ ...server, flags });
  assert.equal(await serial(), first);
  await again.stop();
});

test("--domain renews its certificate while it serves, and says what to check when it cannot", async () => {
  const { authority, serial, server } = await startWithDomain(9);
  await serial(await serial());
  await authority.stop();
  await until(() => server.log.includes("check that the name points to this machine"), "the complaint", PATIENCE);
  await server.stop();
});

test("Let's Encrypt's production directory is the default", () => {
  assert.match(execFileSync(SERVER, ["serve", "--help"], { encoding: "utf8" }), /default: https:\/\/acme-v02\.api\./);
});

test("renewed PEM files are taken up, and a half-written pair is not", async () => {
  const [first, second] = [selfSigned(), selfSigned()];
  const server = await startServer({ flags: ["--tls-cert", first.cert, "--tls-key", first.key] });
  const trusts = async ({ ca }) => (await request({ port: server.port, ca }).catch(() => null))?.body === "ok";
  fs.copyFileSync(second.cert, first.cert);
  await until(() => server.log.includes("keeping the previous certificate"), "the warning", PATIENCE);
  assert.deepEqual([await trusts(first), await trusts(second)], [true, false]);
  fs.copyFileSync(second.key, first.key);
  await until(() => trusts(second), "the new certificate", PATIENCE);
  await server.stop();
});

test("one file may hold both, as an editor on Windows saves it, and a key that everyone can read is pointed out", async () => {
  const { key, ca } = selfSigned();
  const both = written("both.pem", `\ufeff${ca}${read(key)}`.replaceAll("\n", "\r\n  "));
  fs.chmodSync(both, 0o644);
  const server = await startServer({ flags: ["--tls-cert", both] });
  assert.equal((await request({ port: server.port, ca })).body, "ok");
  assert.match(server.log, /chmod o-r/);
  await server.stop();
});

test("PEM files that cannot work stop the start and say why", async () => {
  const [{ cert, key, ca }, other] = [selfSigned(), selfSigned()];
  const locked = written(
    "locked.pem",
    execFileSync("openssl", ["pkey", "-in", key, "-aes256", "-passout", "pass:secret"]),
  );
  for (const [chain, secret, complaint] of [
    [key, cert, /holds no whole certificate/],
    [written("cut.pem", ca.slice(0, 200)), key, /holds no whole certificate/],
    [cert, cert, /name its file with --tls-key/],
    [cert, locked, /passphrase/],
    [cert, other.key, /give a matching pair/],
    [written("reversed.pem", other.ca + ca), key, /own certificate first/],
  ]) {
    await assert.rejects(startServer({ flags: ["--tls-cert", chain, "--tls-key", secret] }), complaint);
  }
});
