// Starts the built server, a static site and real browsers, for tests and benchmarks. Run `scripts/build` first.
// Whatever is started here is ended, and its files are removed, when the process exits.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import puppeteer from "puppeteer-core";

export const ROOT = path.resolve(fileURLToPath(new URL("../..", import.meta.url)));
export const SERVER = process.env.BARE_SERVER_BIN ?? path.join(ROOT, "target/release/bare-server");
export const DIST = process.env.BARE_CLIENT_DIST ?? path.join(ROOT, "client-wasm/dist");

const BROWSERS = {
  chromium: [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  ],
  firefox: ["firefox", "firefox-esr", "/Applications/Firefox.app/Contents/MacOS/firefox"],
};
const MEDIA_TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
};

const cleanups = [];
process.on("exit", () => {
  for (const cleanup of cleanups.reverse()) cleanup();
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

/** A new, empty directory outside the checkout. */
export function scratch() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "bare-"));
  cleanups.push(() => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** Signals a child that leads its own process group, and everything that it started. */
function signalGroup(child, signal) {
  if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal);
}

/**
 * Starts a program that serves HTTP, and resolves with `{ url, pid, log, stop(signal) }` once its output matches
 * `ready`, whose first group is the URL.
 */
export async function startProgram(command, args, ready, options = {}) {
  const child = spawn(command, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");
  cleanups.push(() => signalGroup(child, "SIGKILL"));
  const exited = once(child, "exit");
  const stop = (signal = "SIGTERM") => {
    signalGroup(child, signal);
    return exited;
  };
  const program = { pid: child.pid, log: "", stop };
  program.url = await new Promise((resolve, reject) => {
    const watch = (chunk) => {
      program.log += chunk;
      const url = ready.exec(program.log)?.[1];
      if (url) resolve(url);
    };
    child.stdout.on("data", watch);
    child.stderr.on("data", watch);
    child.on("close", () => reject(new Error(`${command} exited: ${program.log}`)));
  });
  return program;
}

/** Resolves with `{ url, port, data, pid, log, stop(signal) }`. To restart a server, pass its `data` and `port`. */
export async function startServer(options = {}) {
  const { flags = ["--open-registration", "--no-rate-limits"], data = scratch(), port = 0, binary = SERVER } = options;
  if (!fs.existsSync(binary)) throw new Error(`${binary} is missing: run scripts/build`);
  const args = ["serve", "--listen", `127.0.0.1:${port}`, "--data", data, ...flags];
  const server = await startProgram(path.resolve(binary), args, /listening on (https?:\/\/127\.0\.0\.1:\d+)\s/, {
    cwd: os.tmpdir(),
  });
  return Object.assign(server, { data, port: Number(new URL(server.url).port) });
}

const portsGiven = new Set();

/** For a program that cannot pick a port itself. No port is given twice, since its program may not have bound it yet. */
export async function freePort() {
  const probe = http.createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  if (portsGiven.has(port)) return freePort();
  portsGiven.add(port);
  return port;
}

/** Answers requests with `handler` on an origin of its own, and resolves with that origin. */
export async function serve(handler) {
  const site = http.createServer(handler);
  site.on("connection", (socket) => socket.unref());
  await once(site.listen(0, "127.0.0.1").unref(), "listening");
  return `http://localhost:${site.address().port}`;
}

/** A handler for `serve`. `mounts` maps path prefixes to directories; `/` is a blank page unless one provides it. */
export function staticFiles(mounts) {
  return (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const file = Object.entries(mounts)
      .filter(([prefix]) => pathname.startsWith(prefix))
      .map(([prefix, dir]) => path.join(dir, pathname.slice(prefix.length), pathname.endsWith("/") ? "index.html" : ""))
      .find((candidate) => fs.statSync(candidate, { throwIfNoEntry: false })?.isFile());
    const send = (type, body) => response.setHeader("content-type", type).end(body);
    if (file) send(MEDIA_TYPES[path.extname(file)] ?? "application/octet-stream", fs.readFileSync(file));
    else if (pathname === "/") send("text/html", "<!doctype html><title>Bare</title>");
    else response.writeHead(404).end();
  };
}

/** Serves a blank page, the package under /dist/, this folder under /harness/, and any other `mounts`. */
export function startSite(mounts = {}) {
  return serve(staticFiles({ "/dist/": DIST, "/harness/": path.join(ROOT, "scripts/harness"), ...mounts }));
}

function findBrowser(name) {
  if (!BROWSERS[name]) throw new Error(`unknown browser "${name}": use chromium or firefox`);
  const setting = `BARE_${name.toUpperCase()}`;
  const dirs = process.env.PATH.split(path.delimiter);
  const candidates = BROWSERS[name].flatMap((program) => dirs.map((dir) => path.resolve(dir, program)));
  const found = process.env[setting] ?? candidates.find((file) => fs.existsSync(file));
  if (!found) throw new Error(`${name} is not on PATH: install it, or set ${setting} to its path`);
  return found;
}

/** Options of `startBrowser`. A watched browser reports each upload's body and each `EventSource` event, at great cost. */
export const UNWATCHED = { networkEnabled: false };

/** The profile is on disk: a private window keeps IndexedDB in memory and would flatter every figure. */
export async function startBrowser(name = "chromium", userDataDir = scratch(), { args = [], ...options } = {}) {
  // Chromium's sandbox refuses to run as root.
  const sandbox = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const chromiumArgs = ["--disable-gpu", "--disable-quic", "--disable-component-update", ...sandbox];
  const browser = await puppeteer.launch({
    browser: name === "firefox" ? "firefox" : "chrome",
    executablePath: findBrowser(name),
    args: name === "firefox" ? args : [...chromiumArgs, ...args],
    userDataDir,
    timeout: 120_000,
    protocolTimeout: 300_000,
    ...options,
  });
  cleanups.push(() => signalGroup(browser.process(), "SIGKILL"));
  return browser;
}

/** Opens `url` in a new tab of a browser or browser context. Uncaught errors gather in `page.errors`. */
export async function openPage(browser, url) {
  const page = await browser.newPage();
  page.errors = [];
  page.on("pageerror", (error) => {
    page.errors.push(error);
    console.error("page error:", error?.message);
  });
  await page.goto(url);
  return page;
}
