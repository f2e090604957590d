// Fetches and starts the wasm module, and turns each way in which that fails into advice.

import { BareError } from "./error.js";
import init from "./wasm/bare_client.js";

type Source = string | URL | WebAssembly.Module;

const WHERE_TO_PUT_IT =
  'Serve "@bare-chat/client/bare_client_bg.wasm" at that address, or pass its address as open({ wasm }). ' +
  'With the dev server of Vite 7 or older, add "@bare-chat/client" to optimizeDeps.exclude.';

let loading: Promise<void> | undefined;

/** Loads the module once for all clients. After a failure, the next call tries again. */
export function loadModule(wasm?: Source): Promise<void> {
  loading ??= load(wasm).catch((error: unknown) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

async function load(wasm?: Source): Promise<void> {
  if (globalThis.isSecureContext === undefined) {
    throw failure("Bare runs in a page or a Worker. When rendering on a server, call open() from an effect.");
  }
  if (!isSecureContext) {
    throw new BareError(
      "insecure_context",
      "Browsers offer cryptography only to secure pages. Serve this one over HTTPS, or open it on localhost.",
    );
  }
  if (typeof WebAssembly === "undefined") throw failure("WebAssembly is off. Allow it in the browser's settings.");

  // Bundlers find the file by this exact expression.
  const source = wasm ?? new URL("./bare_client_bg.wasm", import.meta.url);
  const module = source instanceof WebAssembly.Module ? source : await download(source);
  await init({ module_or_path: module }).catch((cause: unknown) => {
    throw failure(whyItDidNotStart(cause), cause);
  });
}

async function download(url: string | URL): Promise<Response> {
  const response = await fetch(url).catch((cause: unknown) => {
    throw failure(`Could not fetch ${url}. Check the connection, CORS and the page's connect-src policy.`, cause);
  });
  if (!response.ok) throw failure(`${url} answered ${response.status}. ${WHERE_TO_PUT_IT}`);
  if (response.headers.get("content-type")?.startsWith("text/html")) {
    throw failure(`${url} answered with an HTML page in place of the wasm module. ${WHERE_TO_PUT_IT}`);
  }
  return response;
}

function whyItDidNotStart(cause: unknown): string {
  // Browsers have no error type of their own for this.
  if (/unsafe-eval|Content.Security.Policy|\bCSP\b/i.test(String(cause))) {
    return "The page's Content-Security-Policy forbids WebAssembly. Add 'wasm-unsafe-eval' to its script-src.";
  }
  return (
    `The wasm module did not start (${cause}). Serve the whole file, from the same version of the package as the ` +
    "script, to a browser from 2023 or later."
  );
}

function failure(message: string, cause?: unknown): BareError {
  return new BareError("load_failed", message, { cause });
}
