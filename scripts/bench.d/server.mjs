// Times the relay beside ntfy (SQLite, synced) and nginx with nchan (memory only), which it installs. In each round
// every server starts afresh on loopback for each trial. server/examples/load does the work. Linux only.
// `--servers` also takes `postgres`: one node of Bare on PostgreSQL with its default settings.
//
//   scripts/bench server [--trials direct,latency,room,idle,backlog] [--servers bare,ntfy,nchan] [--rounds 3] [--save]
//
// --save writes the table into docs/performance.md.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { parseArgs } from "node:util";
import { freePort, ROOT, scratch, startProgram, startServer } from "../harness/harness.mjs";
import { startNginx } from "../harness/nginx.mjs";
import { until } from "../harness/peer.mjs";
import { memoryPerSecureStream } from "./server/https.mjs";

const SERVERS = { bare: startServer, postgres: startOnPostgres, ntfy: startNtfy, nchan: startNchan };
const OURS = ["bare", "postgres"];
/** The works of each trial: those for every server, then those that only Bare can do. */
const TRIALS = {
  direct: [["direct"], ["queued"]],
  latency: [["latency"], []],
  room: [["room"], []],
  idle: [["idle"], []],
  backlog: [[], ["backlog"]],
};
const FIGURES = {
  direct: "Direct sends a second",
  "direct-cpu": "Processor time for each, µs",
  queued: "Direct sends a second, a million deliveries queued",
  slowdown: "Times slower than with none",
  room: "Deliveries a second in a room of 100",
  "room-cpu": "Processor time for each, µs",
  latency: "p99 at 1,000 sends a second, ms",
  idle: "Memory per idle stream, KiB",
  https: "The same over its own HTTPS, in HTTP/2",
  backlog: "Envelopes a second from a backlog of 20,000",
};

async function accepting(program, port) {
  const connects = () => {
    const socket = net.connect(port, "127.0.0.1");
    return once(socket, "connect").then(
      () => socket.destroy(),
      () => false,
    );
  };
  await until(connects, `a listener on port ${port}`);
  return { ...program, port };
}

async function startOnPostgres() {
  const folder = scratch();
  const postgres = (action) =>
    execFileSync(path.join(ROOT, "scripts/postgres"), [action, folder], { encoding: "utf8" });
  const stopDatabase = () => postgres("stop");
  const url = postgres("start").trim();
  process.prependOnceListener("exit", stopDatabase);
  const node = await startServer({ flags: ["--open-registration", "--no-rate-limits", "--database-url", url] });
  const stop = async (signal) => {
    await node.stop(signal);
    process.off("exit", stopDatabase);
    stopDatabase();
  };
  return { ...node, stop };
}

async function startNtfy() {
  const [port, folder] = [await freePort(), scratch()];
  fs.writeFileSync(path.join(folder, "server.yml"), "");
  const flags = {
    config: path.join(folder, "server.yml"),
    "listen-http": `127.0.0.1:${port}`,
    // In the file's name, the settings reach every connection of its pool.
    "cache-file": path.join(folder, "cache.db?_journal_mode=WAL&_synchronous=FULL"),
    "visitor-request-limit-exempt-hosts": "127.0.0.1",
    "visitor-subscription-limit": 100_000,
  };
  const args = ["serve", ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)];
  return accepting(await startProgram("ntfy", args, /(Listening on)/), port);
}

async function startNchan() {
  const [port, debian] = [await freePort(), path.join(ROOT, "target/debian")];
  const main = `load_module ${debian}/usr/lib/nginx/modules/ngx_nchan_module.so;
    worker_processes 1; worker_rlimit_nofile 16384; events { worker_connections 8192; }`;
  const http = `keepalive_requests 100000000; nchan_message_buffer_length 100;
    server {
      listen 127.0.0.1:${port} backlog=4096;
      location ~ ^/(\\w+)/sse$ { nchan_subscriber eventsource; nchan_channel_id $1; }
      location ~ ^/(\\w+)$ { nchan_publisher; nchan_channel_id $1; }
    }`;
  return accepting(await startNginx(http, { main, program: `${debian}/usr/sbin/nginx` }), port);
}

/** The figures of one trial, by name. */
async function measure(name, trial) {
  const isOurs = OURS.includes(name);
  const works = isOurs ? TRIALS[trial].flat() : TRIALS[trial][0];
  if (works.length === 0) return {};
  const server = await SERVERS[name]();
  const args = [isOurs ? "bare" : "topics", server.port, server.pid, ...works].map(String);
  const lines = execFileSync(path.join(ROOT, "target/release/examples/load"), args, { encoding: "utf8" });
  await server.stop("SIGKILL");
  const figures = Object.fromEntries(Array.from(lines.matchAll(/(\S+) (\S+)/g), ([, key, value]) => [key, +value]));
  if (name === "bare" && trial === "idle") figures.https = await memoryPerSecureStream();
  return figures.queued ? { ...figures, slowdown: figures.direct / figures.queued } : figures;
}

function table(names, rounds) {
  const format = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
  const sorted = (name, figure) => rounds.flatMap((round) => round[name][figure] ?? []).sort((a, b) => a - b);
  const median = (list) => list[list.length >> 1];
  const cell = (name, figure) => {
    const list = sorted(name, figure);
    if (list.length === 0) return "";
    const isPeer = !OURS.includes(name) && names.includes("bare");
    const ratio = isPeer ? `, **${(median(sorted("bare", figure)) / median(list)).toFixed(2)}x**` : "";
    return `${format(median(list))} (${format(list[0])} to ${format(list.at(-1))})${ratio}`;
  };
  const rows = Object.entries(FIGURES).map(([figure, title]) => [title, ...names.map((name) => cell(name, figure))]);
  const lines = [
    ["", ...names],
    ["---", ...names.map(() => "--:")],
    ...rows.filter((row) => row.slice(1).some(Boolean)),
  ];
  const caption = `Medians of ${rounds.length}, with ranges. In bold is Bare's figure on SQLite over the peer's.\n`;
  return [caption, ...lines.map((line) => `| ${line.join(" | ")} |`)].join("\n");
}

const defaults = { trials: Object.keys(TRIALS).join(), servers: "bare,ntfy,nchan", rounds: "3" };
const options = Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]);
const { values } = parseArgs({ options: { ...Object.fromEntries(options), save: { type: "boolean" } } });
const [trials, names] = Object.entries({ trials: TRIALS, servers: SERVERS }).map(([flag, known]) => {
  const chosen = values[flag].split(",");
  if (!chosen.every((name) => name in known)) throw new Error(`--${flag} takes ${Object.keys(known)}`);
  return chosen;
});

const run = (command, args) => execFileSync(command, args.split(" "), { cwd: ROOT, stdio: "inherit" });
if (names.some((name) => !OURS.includes(name))) run("scripts/setup", "peers");
if (names.includes("postgres")) run("scripts/setup", "postgres");
run("cargo", "build --quiet --locked --release --no-default-features --package=bare-server --example=load");

const rounds = Array.from({ length: Number(values.rounds) }, () => Object.fromEntries(names.map((name) => [name, {}])));
for (const round of rounds) {
  for (const trial of trials) {
    for (const name of names) {
      const figures = await measure(name, trial);
      console.error(`${process.uptime().toFixed(0)} s: ${name}, ${trial}: ${JSON.stringify(figures)}`);
      Object.assign(round[name], figures);
    }
  }
}
const report = table(names, rounds);
console.log(report);
if (values.save) {
  const page = path.join(ROOT, "docs/performance.md");
  const place = /(?<=<!-- server -->\n).*(?=\n<!-- \/server -->)/s;
  fs.writeFileSync(page, fs.readFileSync(page, "utf8").replace(place, report));
}
