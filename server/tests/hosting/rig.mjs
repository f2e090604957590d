// Files for the programs under test, and requests that check certificates.

import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { text } from "node:stream/consumers";
import { ROOT, scratch } from "../../../scripts/harness/harness.mjs";

/** A file of server/deploy, with each key of `changes` replaced by its value. */
export function deployed(name, changes) {
  const original = fs.readFileSync(path.join(ROOT, "server/deploy", name), "utf8");
  return Object.entries(changes).reduce((content, [from, to]) => {
    if (!content.includes(from)) throw new Error(`${name} no longer has ${from}`);
    return content.replaceAll(from, to);
  }, original);
}

export function written(name, content) {
  const file = path.join(scratch(), name);
  fs.writeFileSync(file, content, { mode: 0o600 });
  return file;
}

/** One HTTP/1.1 request to loopback. Resolves with `{ status, body, serial }`, the last being the certificate's. */
export async function request({ body, ...options }) {
  const sent = https.request({
    host: "127.0.0.1",
    servername: "localhost",
    path: "/healthz",
    agent: false,
    ...options,
  });
  const [response] = await once(sent.end(body), "response");
  const serial = response.socket.getPeerCertificate().serialNumber;
  return { status: response.statusCode, serial, body: await text(response) };
}
