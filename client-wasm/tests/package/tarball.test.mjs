// The package as npm packs it: what it holds, what it weighs, and how Node and TypeScript see it.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { readTree } from "../../../scripts/build.d/output.mjs";
import { ROOT } from "../../../scripts/harness/harness.mjs";
import { Project, pack, run } from "./project.mjs";

const MAX_GZIPPED_BYTES = 250_000;

const tarball = await pack();
const project = await Project.installing(tarball);
const installed = [...readTree(project.path("node_modules/@bare-chat/client"))];
const tool = (name) => path.join(ROOT, "node_modules/.bin", name);

test("all script and wasm together are at most 250 KB gzipped", (t) => {
  const code = installed.filter(([name]) => /\.(m?js|wasm)$/.test(name));
  const sizes = new Map(code.map(([name, bytes]) => [path.basename(name), gzipSync(bytes, { level: 9 }).length]));
  const total = [...sizes.values()].reduce((sum, size) => sum + size);
  t.diagnostic(`${total} bytes gzipped: ${[...sizes].map((entry) => entry.join(" ")).join(", ")}`);
  assert.deepEqual([...sizes.keys()].sort(), ["bare_client_bg.wasm", "index.js"]);
  assert.ok(total <= MAX_GZIPPED_BYTES, `${total} bytes`);
});

test("it brings no other package", async () => {
  const { dependencies } = JSON.parse(await project.run("npm", "ls", "--all", "--json"));
  assert.deepEqual(Object.keys(dependencies), ["@bare-chat/client"]);
  assert.equal(dependencies["@bare-chat/client"].dependencies, undefined);
});

test("publint finds nothing", () => run(ROOT, tool("publint"), "run", tarball, "--strict"));

test("arethetypeswrong finds nothing", () =>
  run(ROOT, tool("attw"), tarball, "--profile", "esm-only", "--entrypoints", ".", "--no-definitely-typed"));

test("importing it in Node does nothing, and open() says where it belongs", async () => {
  project.write(
    "render.js",
    `const before = Reflect.ownKeys(globalThis);
     const bare = await import("@bare-chat/client");
     const added = Reflect.ownKeys(globalThis).filter((key) => !before.includes(key)).map(String);
     const { code, message } = await bare.open({ server: "http://localhost" }).catch((error) => error);
     const wasm = import.meta.resolve("@bare-chat/client/bare_client_bg.wasm");
     const isWasm = WebAssembly.validate((await import("node:fs")).readFileSync(new URL(wasm)));
     console.log(JSON.stringify({ exports: Object.keys(bare), added, code, message, isWasm }));`,
  );
  const { message, ...rest } = JSON.parse(await project.run(process.execPath, "render.js"));
  assert.deepEqual(rest, { exports: ["BareError", "open"], added: [], code: "load_failed", isWasm: true });
  assert.match(message, /from an effect/);
});

test("its types hold in a strict project", async () => {
  project.write(
    "typed.ts",
    `import { BareError, type Message, open } from "@bare-chat/client";
     const client = await open();
     export const message: Message = await client.chat("dm:bob").send("hello");
     // @ts-expect-error: a chat id has a prefix.
     client.chat("bob");
     // @ts-expect-error: the codes are a closed union.
     export const isKnown = (error: unknown) => error instanceof BareError && error.code === "no_such_code";`,
  );
  for (const module of ["nodenext", "preserve"]) {
    await project.run(tool("tsc"), "--strict", "--noEmit", "--target", "es2022", "--module", module, "typed.ts");
  }
});

test("its declarations have no `any`, and document every export", () => {
  const declarations = installed.filter(([name]) => name.endsWith(".d.ts"));
  assert.ok(declarations.length > 0);
  for (const [name, bytes] of declarations) {
    const text = String(bytes);
    assert.doesNotMatch(text.replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, ""), /\bany\b/, name);
    assert.deepEqual(text.match(/(?<!\*\/\n)^export (declare|interface|type \w).*/gm), null, name);
  }
});
