// The ways to install Bare without a checkout. Each builds the last commit from nothing, which takes minutes.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { ROOT, scratch, startServer } from "../../../scripts/harness/harness.mjs";
import { Project, run, SITES, SLOW } from "./project.mjs";
import { Stage } from "./stage.mjs";

const REPOSITORY = pathToFileURL(ROOT).href;

describe("installing", SLOW, () => {
  const stage = new Stage();

  async function assertServesTheApp(t, binary) {
    const server = await startServer({ binary });
    t.after(() => server.stop());
    const page = await stage.visit(t, server.url);
    await page.waitForSelector("input[type=password]");
    assert.deepEqual(page.errors, []);
  }

  test("npm install from a git URL", async (t) => {
    const project = await Project.installing(`git+${REPOSITORY}`);
    project.copy(`${SITES}/talk`);
    project.page("./main.js");
    await stage.assertTalks(t, await project.viteBuild(), "from_git");
  });

  test("cargo install from a git URL", async (t) => {
    const prefix = scratch();
    await run(prefix, "cargo", "install", "--locked", "--git", REPOSITORY, "--root", prefix);
    await assertServesTheApp(t, path.join(prefix, "bin/bare-server"));
  });

  test("the release archive", async (t) => {
    const [archive, dir] = [(await run(ROOT, "scripts/release")).trim(), scratch()];
    await run(dir, "tar", "--extract", "--strip-components=1", "--file", archive);
    assert.deepEqual(fs.readdirSync(dir).sort(), ["CHANGELOG.md", "LICENSE", "README.md", "bare-server", "docs"]);
    await assertServesTheApp(t, path.join(dir, "bare-server"));
  });

  test("cargo package of the protocol crate", () =>
    run(ROOT, "cargo", "package", "--locked", "--allow-dirty", "--package", "bare-protocol"));
});
