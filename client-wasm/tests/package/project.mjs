// A user's project: a directory outside the checkout, with the package installed by npm.

import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { ROOT, scratch, serve, startProgram, staticFiles } from "../../../scripts/harness/harness.mjs";

export const SITES = path.join(ROOT, "client-wasm/tests/package/sites");
export const EXAMPLES = path.join(ROOT, "client-wasm/examples");

/** Test options for what only `scripts/test --full` runs. */
export const SLOW = { skip: !process.env.BARE_FULL && "needs scripts/test --full" };

// A user's shell has none of the settings that the test run has.
const { CARGO_TARGET_DIR, NODE_TEST_CONTEXT, ...inherited } = process.env;
const env = { ...inherited, NO_COLOR: "1", NEXT_TELEMETRY_DISABLED: "1" };

/** Resolves with the command's standard output. */
export async function run(cwd, command, ...args) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 1 << 26 })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Packs what is built, and resolves with the tarball's path. */
export async function pack() {
  const dir = scratch();
  const output = await run(ROOT, "npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", dir);
  return path.join(dir, output.trim());
}

export class Project {
  dir = scratch();

  /** `specs` are what follows `npm install`. */
  static async installing(...specs) {
    const project = new Project();
    project.write("package.json", JSON.stringify({ private: true, type: "module" }));
    await project.run("npm", "install", "--no-audit", "--no-fund", ...specs);
    return project;
  }

  path(...parts) {
    return path.join(this.dir, ...parts);
  }

  write(name, text) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), text);
  }

  /** Writes an index.html that runs `script`. */
  page(script, head = "") {
    this.write(
      "index.html",
      `<!doctype html><meta charset="utf-8">${head}<script type="module" src="${script}"></script>`,
    );
  }

  copy(dir) {
    fs.cpSync(dir, this.dir, { recursive: true });
  }

  /** Lends it packages from our own lockfile, which spares a download and keeps their versions fixed. */
  borrow(...names) {
    for (const name of names) fs.symlinkSync(path.join(ROOT, "node_modules", name), this.path("node_modules", name));
  }

  run(command, ...args) {
    return run(this.dir, command, ...args);
  }

  /** Starts a Node program that prints its address. */
  start(...args) {
    return startProgram(process.execPath, args, /(http:\/\/(?:localhost|127\.0\.0\.1):\d+)\D/, { cwd: this.dir, env });
  }

  /** Serves one of its directories as static files, and resolves with the origin. */
  serve(dir = ".") {
    return serve(staticFiles({ "/": this.path(dir) }));
  }

  viteDev() {
    return this.start(VITE, "--host", "127.0.0.1", "--port", "0");
  }

  async viteBuild() {
    await this.run(process.execPath, VITE, "build");
    return this.serve("dist");
  }
}

const VITE = path.join(ROOT, "node_modules/vite/bin/vite.js");
