import assert from "node:assert/strict";
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { test } from "node:test";
import tls from "node:tls";
import { selfSigned } from "../../../scripts/harness/certificate.mjs";
import { startServer } from "../../../scripts/harness/harness.mjs";
import { Peer } from "../../../scripts/harness/peer.mjs";

const skip = !process.env.BARE_FULL && "takes a minute";

test("over TLS, unused connections are closed and a quiet stream is not", { skip, timeout: 300_000 }, async () => {
  const plain = await startServer();
  const alice = await Peer.register(plain.url, "alice");
  await plain.stop();
  const { cert, key, ca } = selfSigned();
  const server = await startServer({ data: plain.data, flags: ["--tls-cert", cert, "--tls-key", key] });
  const stream = http2
    .connect(server.url, { ca })
    .request({ ...alice.headers, ":path": `/api/events?device=${alice.device}` });
  await once(stream, "data");

  const address = { host: "127.0.0.1", port: server.port, ca };
  const unused = [
    net.connect(address).resume(),
    ...["h2", "http/1.1"].map((protocol) => tls.connect({ ...address, ALPNProtocols: [protocol] }).resume()),
    http2.connect(server.url, { ca }),
  ];
  await Promise.all(unused.map((peer) => new Promise((closed) => peer.on("error", closed).on("close", closed))));
  assert.match(String(await once(stream, "data")), /ping/);

  await Promise.all([once(stream, "end"), server.stop()]);
});
