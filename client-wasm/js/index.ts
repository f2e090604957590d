// The package's entry. Importing it does nothing, so it is harmless on a server.

import { absoluteUrl, optional, record, string, wasmSource } from "./arguments.js";
import { openClient } from "./client.js";
import { loadModule } from "./load.js";
import type { Client, OpenOptions } from "./types.js";

export { BareError, type ErrorCode, type LocalErrorCode, type ServerErrorCode } from "./error.js";
export type * from "./types.js";

/** Loads the wasm module, opens the database and joins the other tabs. Resolves offline too. */
export async function open(options: OpenOptions = {}): Promise<Client> {
  record("options", options);
  const name = optional(string, "name", options.name) ?? "bare";
  const server = optional(absoluteUrl, "server", options.server);
  await loadModule(optional(wasmSource, "wasm", options.wasm));
  return openClient(server ?? absoluteUrl("server", "/"), name);
}
