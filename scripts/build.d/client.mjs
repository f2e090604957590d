// Builds the npm package into client-wasm/dist: one script, the module beside it, and the declarations.

import fs from "node:fs";
import path from "node:path";
import { collect, writeTree } from "./output.mjs";
import { ensureNodeModules, ensureWasmTarget, run, runNodeTool } from "./toolchain.mjs";

const SOURCE = "client-wasm/js";
const MODULE = "bare_client_bg.wasm";

/** One file, so that a page without a bundler makes one request for the script and one for the module. */
async function script() {
  const { build } = await import("rolldown");
  const { output } = await build({ input: `${SOURCE}/index.ts`, write: false, output: { minify: true } });
  return Buffer.from(output[0].code);
}

/** Those that the entry point reaches. The rest describe private files. */
function declarations() {
  const emit = ["-p", SOURCE, "--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--rootDir", SOURCE];
  const all = collect((dir) => runNodeTool("typescript", "tsc", [...emit, "--outDir", dir]));
  const reached = new Map([["index.d.ts", all.get("index.d.ts")]]);
  for (const [name, text] of reached) {
    if (!text) throw new Error(`the public types refer to ${name}, which is generated and private`);
    for (const [, imported] of String(text).matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)) {
      const file = path.join(path.dirname(name), `${imported}.d.ts`);
      reached.set(file, all.get(file));
    }
  }
  return reached;
}

ensureWasmTarget();
ensureNodeModules();
run("cargo", ["run", "--locked", "--package", "bare-pack", "--example", "pack", "--profile", "pack"]);
const module = fs.readFileSync(`${SOURCE}/wasm/${MODULE}`);
writeTree("client-wasm/dist", new Map([...declarations(), ["index.js", await script()], [MODULE, module]]));
