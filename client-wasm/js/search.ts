import { abortSignal, optional, record, string } from "./arguments.js";
import type { Gate } from "./gate.js";
import type { Client, Message } from "./types.js";
import type { Core } from "./wasm/bare_client.js";

type Options = NonNullable<Parameters<Client["search"]>[1]>;

export async function* search(core: Core, gate: Gate, query: string, options: Options): AsyncIterable<Message> {
  record("options", options);
  const signal = optional(abortSignal, "signal", options.signal);
  const rounds = gate.now(() => core.search(string("query", query), optional(string, "chat", options.chat)));
  try {
    while (!signal?.aborted) {
      const found = await gate.ask<Message[] | null>(() => rounds.next());
      if (!found) return;
      for (const message of found) if (!signal?.aborted) yield message;
    }
  } finally {
    // Each keystroke starts a search, which is too much to leave to the garbage collector.
    rounds.free();
  }
}
