// Each way in which `open()` fails on a badly set-up site gives a BareError that names the cure.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { DIST, openPage, serve, startBrowser, startServer, staticFiles } from "../../../scripts/harness/harness.mjs";
import { PASSWORD } from "./stage.mjs";

const MODULE = "/dist/bare_client_bg.wasm";
const MODULE_BYTES = fs.readFileSync(`${DIST}/bare_client_bg.wasm`);

// Both browsers are told that this name is loopback. Unlike localhost, it makes no secure context.
const LAN_NAME = "bare.test";
const LAUNCH = {
  chromium: { args: [`--host-resolver-rules=MAP ${LAN_NAME} 127.0.0.1`, "--no-proxy-server"] },
  firefox: { extraPrefsFirefox: { "network.dns.localDomains": LAN_NAME, "network.proxy.type": 0 } },
};

/** A site with the package under /dist/, where `routes` answer for their paths. */
function site(routes = {}) {
  const files = staticFiles({ "/dist/": DIST, "/moved/": DIST });
  return serve((request, response) => {
    response.setHeader("access-control-allow-origin", "*");
    (routes[request.url] ?? files)(request, response);
  });
}

const answer = (status, headers, body) => (_, response) => response.writeHead(status, headers).end(body);
const html = (headers) =>
  answer(200, { "content-type": "text/html", ...headers }, "<!doctype html><title>Site</title>");

/** Resolves with "opened", or with the BareError's code and message. With `credentials`, it also signs in. */
function attempt(page, options, credentials) {
  const inPage = async (options, credentials) => {
    const { open, BareError } = await import("/dist/index.js");
    try {
      const client = await open(options ?? undefined);
      if (credentials) await client.signIn(credentials);
      await client.close();
      return "opened";
    } catch (error) {
      return error instanceof BareError ? `${error.code}: ${error.message}` : `not a BareError: ${error}`;
    }
  };
  return page.evaluate(inPage, options, credentials);
}

for (const name of ["chromium", "firefox"]) {
  describe(name, () => {
    let browser;
    before(async () => {
      browser = await startBrowser(name, undefined, LAUNCH[name]);
    });
    after(() => browser.close());

    async function visit(t, url) {
      const page = await openPage(browser, url);
      t.after(() => page.close());
      return page;
    }

    test("a missing module, which a second open() can then be pointed to", async (t) => {
      const page = await visit(t, await site({ [MODULE]: answer(404) }));
      assert.match(await attempt(page), /^load_failed: .*bare_client_bg\.wasm answered 404.*open\(\{ wasm \}\)/);
      assert.equal(await attempt(page, { wasm: "/moved/bare_client_bg.wasm" }), "opened");
    });

    test("an HTML page in the module's place", async (t) => {
      const page = await visit(t, await site({ [MODULE]: html() }));
      assert.match(await attempt(page), /^load_failed: .*HTML page.*optimizeDeps\.exclude/);
    });

    test("half a module", async (t) => {
      const half = answer(200, { "content-type": "application/wasm" }, MODULE_BYTES.subarray(0, 50_000));
      assert.match(await attempt(await visit(t, await site({ [MODULE]: half }))), /^load_failed: .*whole file/);
    });

    test("a module served under the wrong media type loads all the same", async (t) => {
      const mislabelled = answer(200, { "content-type": "application/octet-stream" }, MODULE_BYTES);
      assert.equal(await attempt(await visit(t, await site({ [MODULE]: mislabelled }))), "opened");
    });

    test("a policy without 'wasm-unsafe-eval', and the same with it", async (t) => {
      const under = async (policy) =>
        attempt(await visit(t, await site({ "/": html({ "content-security-policy": policy }) })));
      assert.match(await under("script-src 'self'"), /^load_failed: .*Add 'wasm-unsafe-eval'/);
      assert.equal(await under("script-src 'self' 'wasm-unsafe-eval'"), "opened");
    });

    test("an insecure context", async (t) => {
      const page = await visit(t, (await site()).replace("localhost", LAN_NAME));
      assert.match(await attempt(page), /^insecure_context: .*HTTPS.*localhost/);
    });

    test("blocked storage", async (t) => {
      const origin = await site({ "/": html({ "content-security-policy": "sandbox allow-scripts" }) });
      assert.match(await attempt(await visit(t, origin), { server: origin }), /^storage_unavailable: .*allow/i);
    });

    test("an unreachable server", async (t) => {
      const server = await startServer();
      await server.stop();
      const page = await visit(t, await site());
      const outcome = await attempt(page, { server: server.url }, { nick: "alice", password: PASSWORD });
      assert.match(outcome, /^network: /);
      assert.ok(outcome.includes(server.url), outcome);
    });

    test("a server that is not Bare's, as when `server` is left out on a dev server", async (t) => {
      const outcome = await attempt(await visit(t, await site()), undefined, { nick: "alice", password: PASSWORD });
      assert.match(outcome, /^bad_response: .*server/);
    });
  });
}
