// The installed tarball sends and receives, from another origin than the server's, with no settings anywhere.

import fs from "node:fs";
import { test } from "node:test";
import { Project, pack, SITES, SLOW } from "./project.mjs";
import { Stage } from "./stage.mjs";

const WEBPACK = ["webpack@5", "webpack-cli@6"];
const NEXT = ["next@16", "react@19", "react-dom@19"];

const tarball = await pack();
const stage = new Stage();

async function talkProject(...packages) {
  const project = await Project.installing(tarball, ...packages);
  project.copy(`${SITES}/talk`);
  project.page("./main.js");
  return project;
}

async function assertTalksInPageAndWorker(t, origin, nick) {
  await t.test("in a page", (t) => stage.assertTalks(t, origin, nick));
  await t.test("in a dedicated Worker", (t) => stage.assertTalks(t, origin, `${nick}_worker`, { worker: "" }));
}

test("a plain module script", async (t) => {
  const project = await talkProject();
  const source = fs.readFileSync(project.path("talk.js"), "utf8");
  project.write("talk.js", source.replace("@bare-chat/client", "./node_modules/$&/client-wasm/dist/index.js"));
  await assertTalksInPageAndWorker(t, await project.serve(), "plain");
});

test("Vite's dev server", async (t) => {
  const vite = await (await talkProject()).viteDev();
  t.after(() => vite.stop());
  await assertTalksInPageAndWorker(t, vite.url, "vite_dev");
});

test("Vite's build", async (t) => {
  await assertTalksInPageAndWorker(t, await (await talkProject()).viteBuild(), "vite_build");
});

test("webpack", SLOW, async (t) => {
  const project = await talkProject(...WEBPACK);
  await project.run("npx", "webpack", "--mode", "production", "./main.js");
  fs.renameSync(project.path("index.html"), project.path("dist/index.html"));
  await assertTalksInPageAndWorker(t, await project.serve("dist"), "webpack");
});

test("Next, which also renders the page on its server", SLOW, async (t) => {
  const project = await talkProject(...NEXT);
  project.copy(`${SITES}/next`);
  await project.run("npx", "next", "build");
  const next = await project.start("node_modules/.bin/next", "start", "--hostname", "127.0.0.1", "--port", "0");
  t.after(() => next.stop());
  await stage.assertTalks(t, next.url, "next");
});
