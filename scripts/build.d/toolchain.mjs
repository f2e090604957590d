// Runs the build's tools, after installing those that can be installed and naming those that cannot.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const WASM_TARGET = "wasm32-unknown-unknown";

process.chdir(fileURLToPath(new URL("../..", import.meta.url)));

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

/** Its output goes to stderr, because `npm pack` reports on stdout. */
export function run(command, args, advice = `${command} ${args.join(" ")} failed`) {
  const shell = command === "npm" && process.platform === "win32";
  if (spawnSync(command, args, { stdio: ["ignore", 2, 2], shell }).status !== 0) fail(advice);
}

/** Runs a program of an installed npm package. */
export function runNodeTool(name, program, args) {
  const dir = path.join("node_modules", name);
  run(process.execPath, [path.join(dir, readJson(path.join(dir, "package.json")).bin[program]), ...args]);
}

export function ensureNodeModules() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (!(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19))) {
    fail(
      `Node ${process.versions.node} is too old for Vite: install 22.12 or later (or 20.19) from https://nodejs.org`,
    );
  }
  const { packages } = readJson("package-lock.json");
  const isInstalled = (name) => {
    const dir = `node_modules/${name}`;
    return fs.existsSync(`${dir}/package.json`) && readJson(`${dir}/package.json`).version === packages[dir].version;
  };
  if (Object.keys(packages[""].devDependencies).every(isInstalled)) return;
  // The package's own `prepare` script would start this build again.
  run("npm", ["ci", "--ignore-scripts", "--include=dev"], "npm ci failed: Bare's build needs npm and its registry");
}

export function ensureWasmTarget() {
  const rustc = process.env.RUSTC ?? "rustc";
  const libraries = spawnSync(rustc, ["--print", "target-libdir", "--target", WASM_TARGET], { encoding: "utf8" });
  if (libraries.status !== 0) fail("Rust is missing, and Bare's client is compiled from it: see https://rustup.rs");
  if (fs.existsSync(libraries.stdout.trim())) return;
  const advice = `Rust's ${WASM_TARGET} target is missing, and rustup could not add it: install it as you installed Rust`;
  run("rustup", ["target", "add", WASM_TARGET], advice);
}
