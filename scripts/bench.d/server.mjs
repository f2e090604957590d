// Times the relay beside ntfy (SQLite, synced) and nginx with nchan (memory only), each started afresh on loopback.
// Linux only. A peer that is not installed is left out.
//
//   scripts/bench server [--work direct,room,latency,idle,queued,backlog] [--servers bare,ntfy,nchan] [--rounds 3]

import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { freePort, ROOT, scratch, startProgram, startServer } from "../harness/harness.mjs";

const NCHAN = "/usr/lib/nginx/modules/ngx_nchan_module.so";
const WORK = {
  direct: { title: "Direct sends a second" },
  room: { title: "Deliveries a second in a room of 100" },
  latency: { title: "p99 at 1,000 sends a second, ms" },
  idle: { title: "Memory per idle stream, KiB" },
  queued: { title: "Direct sends a second, a million queued", oursAlone: true },
  backlog: { title: "Envelopes a second from a backlog of 20,000", oursAlone: true },
};
const SERVERS = {
  bare: { start: startServer },
  ntfy: { start: startNtfy, missing: !runs("ntfy", "--help") && "put conda-forge's ntfy-server on PATH" },
  nchan: {
    start: startNchan,
    missing: !(runs("nginx", "-v") && fs.existsSync(NCHAN)) && "put nginx on PATH, with Debian's libnginx-mod-nchan",
  },
};

function runs(command, flag) {
  return spawnSync(command, [flag]).status === 0;
}

async function accepting(program, port) {
  for (let tries = 0; tries < 500; tries++) {
    const socket = net.connect(port, "127.0.0.1");
    const connected = await once(socket, "connect").catch(() => false);
    socket.destroy();
    if (connected) return Object.assign(program, { port });
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  throw new Error(`nothing listens on port ${port}: ${program.log}`);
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
  const [port, folder] = [await freePort(), scratch()];
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const config = `load_module ${NCHAN};
    daemon off; pid nginx.pid; error_log stderr notice; worker_processes 1; worker_rlimit_nofile 16384;
    events { worker_connections 8192; }
    http {
      access_log off; keepalive_requests 100000000; ${temporary.join(" ")}
      nchan_message_buffer_length 1000;
      server {
        listen 127.0.0.1:${port} backlog=4096;
        location ~ ^/(\\w+)/sse$ { nchan_subscriber eventsource; nchan_channel_id $1; }
        location ~ ^/(\\w+)$ { nchan_publisher; nchan_channel_id $1; }
      }
    }`;
  fs.writeFileSync(path.join(folder, "nginx.conf"), config);
  const args = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  const nginx = await startProgram("nginx", args, /start worker process (\d+)\n/);
  return Object.assign(await accepting(nginx, port), { pid: Number(nginx.url) });
}

async function measure(name, work) {
  const server = await SERVERS[name].start();
  const args = [name === "bare" ? "bare" : "topics", work, server.port, server.pid].map(String);
  const figure = Number(execFileSync(path.join(ROOT, "target/release/examples/load"), args, { encoding: "utf8" }));
  await server.stop();
  return figure;
}

const defaults = { work: Object.keys(WORK).join(), servers: Object.keys(SERVERS).join(), rounds: "3" };
const { values } = parseArgs({
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]),
  ),
});
for (const [flag, known] of Object.entries({ work: WORK, servers: SERVERS })) {
  if (!values[flag].split(",").every((name) => name in known)) throw new Error(`--${flag} takes ${defaults[flag]}`);
}
const names = values.servers.split(",").filter((name) => {
  if (SERVERS[name].missing) console.log(`${name} is left out: ${SERVERS[name].missing}`);
  return !SERVERS[name].missing;
});
const build = [
  "build",
  "--quiet",
  "--locked",
  "--release",
  "--no-default-features",
  "--package=bare-server",
  "--example=load",
];
execFileSync("cargo", build, { cwd: ROOT, stdio: "inherit" });

const format = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const median = (figures) => figures.toSorted((a, b) => a - b)[figures.length >> 1];
console.log(
  `${os.availableParallelism()} cores, shared with the load generator. Medians, with ranges and Bare's ratio.`,
);
for (const work of values.work.split(",")) {
  const figures = new Map(names.filter((name) => name === "bare" || !WORK[work].oursAlone).map((name) => [name, []]));
  for (let round = 0; round < Number(values.rounds); round++) {
    for (const [name, list] of figures) list.push(await measure(name, work));
  }
  console.log(WORK[work].title);
  for (const [name, list] of figures) {
    const range = `${format(Math.min(...list))} to ${format(Math.max(...list))}`;
    const ratio =
      name !== "bare" && figures.has("bare") ? `${(median(figures.get("bare")) / median(list)).toFixed(2)}x` : "";
    console.log(`  ${name.padEnd(6)}${format(median(list)).padStart(10)}  ${`(${range})`.padEnd(28)}${ratio}`);
  }
}
