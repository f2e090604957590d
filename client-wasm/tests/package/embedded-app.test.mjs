// The built binary serves the built app, compressed and cacheable, from outside the checkout.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { readTree } from "../../../scripts/build.d/output.mjs";
import { ROOT, startServer } from "../../../scripts/harness/harness.mjs";

const files = new Map([...readTree(`${ROOT}/www/dist`)].filter(([name]) => !/\.(br|gz)$/.test(name)));
const module = [...files.keys()].find((name) => name.endsWith(".wasm"));
const server = await startServer();
after(() => server.stop());

/** Unlike `fetch`, this adds no header, decodes no body and tidies no path. */
async function request(name, headers = {}, method = "GET") {
  const [response] = await once(http.request(server.url, { path: `/${name}`, headers, method }).end(), "response");
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
}

test("every file comes whole and with a media type, and only hashed names are kept unchecked", async () => {
  for (const [name, bytes] of [...files, ["", files.get("index.html")]]) {
    const { status, headers, body } = await request(name);
    assert.equal(status, 200, name);
    assert.ok(body.equals(bytes), name);
    assert.notEqual(headers["content-type"], "application/octet-stream", name);
    assert.match(headers["cache-control"], name.startsWith("assets/") ? /immutable/ : /^no-cache$/, name);
  }
});

test("the module comes in the best encoding that is accepted", async () => {
  const decoders = { br: brotliDecompressSync, gzip: gunzipSync, identity: (bytes) => bytes };
  const expected = { "gzip, deflate, br": "br", GZIP: "gzip", "br; q=0.0, gzip;q=0.5": "gzip", zstd: "identity" };
  for (const [accepted, encoding] of Object.entries(expected)) {
    const { headers, body } = await request(module, { "accept-encoding": accepted });
    assert.equal(headers["content-encoding"] ?? "identity", encoding, accepted);
    assert.equal(headers["content-type"], "application/wasm");
    assert.equal(headers.vary, "Accept-Encoding");
    assert.ok(decoders[encoding](body).equals(files.get(module)));
  }
});

test("a file that the browser already has is not sent again", async () => {
  const { etag } = (await request("")).headers;
  const again = await request("", { "if-none-match": `"other", ${etag}` });
  assert.deepEqual([again.status, again.body.length, again.headers.etag], [304, 0, etag]);
  assert.equal((await request(module, { "if-none-match": etag })).status, 200);
});

test("HEAD gives the length alone, and other methods and paths are not found", async () => {
  const { headers, body } = await request(module, {}, "HEAD");
  assert.deepEqual([Number(headers["content-length"]), body.length], [files.get(module).length, 0]);
  assert.equal((await request("", {}, "POST")).status, 404);
  for (const name of ["assets/gone.js", "assets/", "../Cargo.toml", `${module}.br`]) {
    assert.equal((await request(name)).status, 404, name);
  }
});
