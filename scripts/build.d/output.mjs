import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";

/** The bytes of every file under `dir`, by relative path. */
export function readTree(dir) {
  const names = fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true }) : [];
  const files = names.filter((name) => fs.statSync(path.join(dir, name)).isFile());
  return new Map(files.map((name) => [name, fs.readFileSync(path.join(dir, name))]));
}

/** The files that `build(dir)` writes into an empty directory. */
export function collect(build) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "bare-build-"));
  process.on("exit", () => fs.rmSync(dir, { recursive: true, force: true }));
  build(dir);
  return readTree(dir);
}

/** Makes `dir` hold exactly `files`. If it already does it is left untouched, so that cargo sees no change. */
export function writeTree(dir, files) {
  if (isDeepStrictEqual(readTree(dir), files)) return;
  fs.rmSync(dir, { recursive: true, force: true });
  for (const [name, bytes] of files) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), bytes);
  }
}
