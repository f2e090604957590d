// One whole build in one cache. Scripts and wasm have hashed names, so a page only ever loads those of its own build.

declare const self: ServiceWorkerGlobalScope;
/** Filled in by `vite.config.ts`. */
declare const BUILD: { id: string; files: { url: string; integrity: string }[] };

const PREFIX = "bare-app-";
const CACHE = PREFIX + BUILD.id;
/** How long a slow network may delay the start before the stored page is used. */
const PATIENCE_MS = 2000;

const stored = new Set(BUILD.files.map(({ url }) => new URL(url, self.registration.scope).href));

/** Stores all of the build or nothing. The hashes refuse a file that a deployment has replaced meanwhile. */
export async function storeBuild(): Promise<void> {
  const cache = await caches.open(CACHE);
  await cache.addAll(BUILD.files.map(({ url, integrity }) => new Request(url, { integrity })));
}

export async function dropOtherBuilds(): Promise<void> {
  const others = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(others.map((name) => caches.delete(name)));
}

/** Leaves everything but the app's own files to the browser, the API above all. */
export function answer(request: Request): Promise<Response> | undefined {
  const { origin, pathname } = new URL(request.url);
  if (request.mode === "navigate" && origin + pathname === self.registration.scope) return page(request);
  if (stored.has(request.url)) return fromCache(request.url).then((file) => file ?? fetch(request));
}

/** Asks the network first, so that one reload brings a new build. */
async function page(request: Request): Promise<Response> {
  const fresh = fetch(request);
  const tooLate = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fresh, tooLate]).catch(() => undefined);
  if (response && response.status < 500) return response;
  return (await fromCache("index.html")) ?? fresh;
}

function fromCache(url: string): Promise<Response | undefined> {
  return caches.match(url, { cacheName: CACHE, ignoreVary: true });
}
