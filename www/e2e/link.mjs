// The network between one browser and the server, which a test can cut or make lie.

import http from "node:http";
import { serve } from "../../scripts/harness/harness.mjs";

/** Each link is an origin of its own, so it also gives the app storage of its own: one link is one device. */
export async function startLink(server) {
  const open = new Set();
  const overrides = new Map();
  const answered = [];
  const envelopes = [];
  let down = false;

  const url = await serve((request, response) => {
    if (down) return request.socket.destroy();
    const override = [...overrides].find(([pattern]) => pattern.test(`${request.method} ${request.url}`))?.[1];
    if (override) return override(request, response);

    const upstream = http.request(server.url + request.url, { method: request.method, headers: request.headers });
    upstream.on("error", () => response.destroy());
    upstream.on("response", (reply) => {
      answered.push(`${request.method} ${request.url}`);
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.on("error", () => response.destroy()).pipe(response);
    });
    request.pipe(upstream);
    if (request.url === "/api/messages") {
      let body = "";
      request.on("data", (chunk) => (body += chunk)).on("end", () => envelopes.push(JSON.parse(body)));
    }
    open.add(response);
    response.on("close", () => {
      open.delete(response);
      upstream.destroy();
    });
  });

  return {
    url,
    /** "METHOD /path" of each request that the server has answered. */
    answered,
    /** Each envelope that the app has sent. */
    envelopes,
    cut() {
      down = true;
      for (const response of open) response.destroy();
    },
    mend() {
      down = false;
    },
    /** Answers the requests whose "METHOD /path" matches, until the returned function is called. */
    override(pattern, handler) {
      overrides.set(pattern, handler);
      return () => overrides.delete(pattern);
    },
  };
}

export const json = (status, body) => (_request, response) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
