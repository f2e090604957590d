import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { SERVER } from "../../../scripts/harness/harness.mjs";
import { deployed, written } from "./rig.mjs";

test("systemd finds no fault in the unit, and little exposure", { skip: process.platform !== "linux" }, () => {
  const unit = written(
    "bare-server.service",
    deployed("bare-server.service", { "/usr/local/bin/bare-server": SERVER }),
  );
  const analyze = (...args) => spawnSync("systemd-analyze", [...args, unit], { encoding: "utf8" });
  // A setting that it does not know is only a warning.
  const { status, stderr } = analyze("verify");
  assert.deepEqual([status, stderr.split("\n").filter((line) => /bare-server\.service:/.test(line))], [0, []]);
  const rating = analyze("security", "--offline=true", "--threshold=20");
  assert.equal(rating.status, 0, rating.stdout + rating.stderr);
});
