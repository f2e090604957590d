// What an idle device costs when the server does the TLS: a connection in HTTP/2 for each, with one stream.

import { once } from "node:events";
import fs from "node:fs";
import http2 from "node:http2";
import { selfSigned } from "../../harness/certificate.mjs";
import { startServer } from "../../harness/harness.mjs";
import { b64, Peer, random } from "../../harness/peer.mjs";

const [ACCOUNTS, DEVICES_EACH] = [50, 20];

/** In KiB. */
export async function memoryPerSecureStream() {
  const [plain, devices] = [await startServer(), []];
  for (let account = 0; account < ACCOUNTS; account++) {
    const peer = await Peer.register(plain.url, `idle${account}`);
    const add = async () => (await peer.ok("POST", "devices", { id: b64(random(16)) })).id;
    const ids = [peer.device, ...(await Promise.all(Array.from({ length: DEVICES_EACH - 1 }, add)))];
    devices.push(...ids.map((id) => ({ ...peer.headers, ":path": `/api/events?device=${id}` })));
  }
  await plain.stop();

  const { cert, key, ca } = selfSigned();
  const server = await startServer({ data: plain.data, flags: ["--tls-cert", cert, "--tls-key", key] });
  const resident = () => Number(/VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]);
  const [before, sessions] = [resident(), []];
  for (const headers of devices) {
    sessions.push(http2.connect(server.url, { ca }));
    await once(sessions.at(-1).request(headers), "data");
  }
  const each = (resident() - before) / devices.length;
  for (const session of sessions) session.destroy();
  await server.stop();
  return each;
}
