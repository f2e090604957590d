import fs from "node:fs";
import path from "node:path";
import { scratch, startProgram } from "./harness.mjs";

/** Starts nginx with `http` inside its `http` block and `main` before it. Resolves with `{ pid, stop() }` of its worker. */
export async function startNginx(http, { main = "events {}", program = "nginx" } = {}) {
  const dir = scratch();
  // Its workers may run as another user.
  fs.chmodSync(dir, 0o755);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  fs.writeFileSync(
    path.join(dir, "nginx.conf"),
    `${main}
     daemon off; pid nginx.pid; error_log stderr notice;
     http { access_log off; ${temporary.join(" ")}
     ${http} }`,
  );
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const args = ["-p", dir, "-c", "nginx.conf", "-e", "stderr"];
  const { url: pid, stop } = await startProgram(program, args, /start worker process (\d+)\n/, { env });
  return { pid: Number(pid), stop };
}
