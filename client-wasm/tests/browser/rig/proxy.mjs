// Stands between a browser and the server. It records every request, and fails in whatever way a test asks.

import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { serve } from "../../../../scripts/harness/harness.mjs";

export const never = () => new Promise(() => {});
export const framed = (envelopes) => envelopes.map((one) => `event: msg\ndata: ${JSON.stringify(one)}\n\n`).join("");
const PIECE = 65_536;

export class RecordingProxy {
  /**
   * `{ route, headers, query, body, at, status, open }` for each request but preflights, oldest first. An upload has
   * `pieces`, as far as they have come, in place of `body`.
   */
  requests = [];
  /** Is awaited before a request goes on to the server. */
  beforeRequest = (_record) => {};
  /** Is awaited after each piece of an upload has gone on. */
  duringUpload = (_record) => {};
  /** Is awaited before the server's reply goes back. */
  beforeReply = (_record) => {};
  /** Passes on one piece of a reply's body. */
  relay = (_record, chunk, write) => write(chunk);
  #responses = new Set();
  #isDown = false;
  #backlog;

  static async start(target) {
    const proxy = new RecordingProxy();
    proxy.url = await serve((request, response) =>
      proxy.#forward(target, request, response).catch(() => response.destroy()),
    );
    return proxy;
  }

  /** Cuts what is open, and whatever comes until `comeUp()`. */
  goDown() {
    this.#isDown = true;
    for (const response of this.#responses) response.destroy();
  }

  comeUp() {
    this.#isDown = false;
  }

  /** Starts the next stream with these envelopes, as if they were queued. Posting them would take many times as long. */
  replay(envelopes) {
    this.#backlog = { count: envelopes.length, bytes: Buffer.from(framed(envelopes)) };
  }

  /** `route` is a method and a path, such as "POST /api/ack", or a pattern of them. */
  seen(route) {
    return this.requests.filter((record) => route.test?.(record.route) ?? record.route === route);
  }

  get streams() {
    return this.seen("GET /api/events");
  }

  get acknowledged() {
    const accepted = this.seen("POST /api/ack").filter((ack) => ack.status === 204);
    return new Set(accepted.flatMap((ack) => ack.body.ids));
  }

  async #forward(target, request, response) {
    if (this.#isDown) return response.destroy();
    const { method, headers } = request;
    const { pathname, searchParams: query } = new URL(request.url, target);
    const record = { route: `${method} ${pathname}`, headers, query, at: performance.now(), open: true };
    const hangUp = new AbortController();
    this.#responses.add(response);
    response.on("close", () => {
      record.open = false;
      this.#responses.delete(response);
      hangUp.abort();
    });

    const isUpload = /^PUT \/api\/(files|transfers\/.+)\//.test(record.route);
    const body = isUpload ? undefined : await buffer(request);
    if (isUpload) record.pieces = [];
    else if (body.length) record.body = JSON.parse(body);
    if (method !== "OPTIONS") this.requests.push(record);
    await this.beforeRequest(record);

    // A whole write goes through even if the browser has gone, so that its record tells what the server did.
    const signal = method === "GET" || isUpload ? hangUp.signal : undefined;
    const upstream = http.request(target, { method, headers, path: request.url, signal, agent: false });
    upstream.on("error", () => response.destroy());
    const send = async () => {
      for await (const piece of isUpload ? request : []) {
        record.pieces.push(piece);
        upstream.write(piece);
        await this.duringUpload(record);
      }
      upstream.end(body);
    };
    const [[reply]] = await Promise.all([once(upstream, "response"), send()]);
    record.status = reply.statusCode;
    await this.beforeReply(record);

    const backlog = record.route === "GET /api/events" && this.#backlog;
    if (backlog) {
      this.#backlog = undefined;
      reply.headers["bare-backlog"] = Number(reply.headers["bare-backlog"]) + backlog.count;
    }
    response.writeHead(reply.statusCode, reply.headers).flushHeaders();
    const write = (chunk) => response.write(chunk) || once(response, "drain", { signal: hangUp.signal });
    for (let at = 0; backlog && at < backlog.bytes.length; at += PIECE)
      await write(backlog.bytes.subarray(at, at + PIECE));
    for await (const chunk of reply) await this.relay(record, chunk, write);
    response.end();
  }
}
