// Builds the web app into www/dist, from the built package. The server embeds each file with its .br and .gz copies.

import { brotliCompressSync, gzipSync } from "node:zlib";
import { collect, writeTree } from "./output.mjs";
import { ensureNodeModules, runNodeTool } from "./toolchain.mjs";

const ENCODERS = { br: brotliCompressSync, gz: (bytes) => gzipSync(bytes, { level: 9 }) };

ensureNodeModules();
const files = collect((dir) =>
  runNodeTool("vite", "vite", ["build", "www", "--outDir", dir, "--emptyOutDir", "--logLevel", "warn"]),
);
for (const [name, bytes] of [...files]) {
  for (const [extension, encode] of Object.entries(ENCODERS)) {
    const encoded = encode(bytes);
    if (encoded.length < 0.9 * bytes.length) files.set(`${name}.${extension}`, encoded);
  }
}
writeTree("www/dist", files);
