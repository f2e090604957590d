import fs from "node:fs";
import path from "node:path";
import { freePort, scratch, startProgram } from "../../../../scripts/harness/harness.mjs";

/** Starts nginx on loopback with these directives in its one `server` block. Resolves with `{ url, stop() }`. */
export async function startNginx(directives) {
  const [dir, port] = [scratch(), await freePort()];
  // Its workers may run as another user.
  fs.chmodSync(dir, 0o755);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  fs.writeFileSync(
    path.join(dir, "nginx.conf"),
    `daemon off; pid nginx.pid; error_log stderr notice; events {}
     http { access_log off; ${temporary.join(" ")} server { listen 127.0.0.1:${port}; ${directives} } }`,
  );
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const args = ["-p", dir, "-c", "nginx.conf", "-e", "stderr"];
  const { stop } = await startProgram("nginx", args, /(start worker process)/, { env });
  return { url: `http://127.0.0.1:${port}`, stop };
}
