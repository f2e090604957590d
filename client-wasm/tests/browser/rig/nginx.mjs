import { freePort } from "../../../../scripts/harness/harness.mjs";
import { startNginx as start } from "../../../../scripts/harness/nginx.mjs";

/** Starts nginx on loopback with these directives in its one `server` block. Resolves with `{ url, stop() }`. */
export async function startNginx(directives) {
  const port = await freePort();
  const { stop } = await start(`server { listen 127.0.0.1:${port}; ${directives} }`);
  return { url: `http://127.0.0.1:${port}`, stop };
}
