// Runs each file of client-wasm/examples, and the framework recipes of docs/sdk.md, on the installed tarball.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { ROOT } from "../../../scripts/harness/harness.mjs";
import { Peer } from "../../../scripts/harness/peer.mjs";
import { EXAMPLES, Project, pack, SITES } from "./project.mjs";
import { PASSWORD, Stage, shows } from "./stage.mjs";

const tarball = await pack();
const stage = new Stage();
const example = (name) => fs.readFileSync(`${EXAMPLES}/${name}`, "utf8");

/** The examples name the default address, and the test's server has a port of its own. */
const withOurServer = (source) => source.replace("http://localhost:8080", stage.server.url);

test("the README and the guide begin with the quick start", () => {
  for (const doc of ["README.md", "docs/sdk.md"]) {
    const firstScript = /^```js\n(.*?)^```/ms.exec(fs.readFileSync(`${ROOT}/${doc}`, "utf8"))?.[1];
    assert.equal(firstScript, example("quick-start.js"), doc);
  }
});

test("the quick start registers, sends and receives, and is still signed in after a reload", async (t) => {
  const project = await Project.installing(tarball);
  project.write("main.js", withOurServer(example("quick-start.js")));
  project.page("./main.js");
  const page = await stage.visit(t, "about:blank");
  const answers = ["quick", PASSWORD, "@Friend ", "friend"];
  page.on("dialog", (dialog) => dialog.accept(answers.shift()));
  await page.goto(await project.viteBuild());

  await shows(page, "quick: Hello! (sent)");
  assert.equal((await stage.heardFrom("quick")).t, "Hello!");
  await stage.friend.send({ dm: "quick" }, "Hello yourself");
  await shows(page, "friend: Hello yourself (sent)");
  await page.reload();
  await shows(page, "quick: Hello! (sent)\nfriend: Hello yourself (sent)\nquick: Hello! (sent)");
  assert.deepEqual(page.errors, []);
});

test("the React chat shows a refusal, registers, counts unread messages and answers", async (t) => {
  const project = await Project.installing(tarball);
  project.borrow("react", "react-dom");
  project.copy(`${EXAMPLES}/react-chat`);
  project.write("main.jsx", withOurServer(example("react-chat/main.jsx")));
  const page = await stage.visit(t, await project.viteBuild());
  const submit = async (fields) => {
    for (const [name, text] of Object.entries(fields)) await page.locator(`[name=${name}]`).fill(text);
    await page.keyboard.press("Enter");
  };

  await submit({ nick: "reactor", password: PASSWORD });
  await page.waitForSelector("output:not(:empty)");
  await page.click("[name=isNew]");
  await submit({ nick: "reactor", password: PASSWORD });
  await shows(page, "reactor is online");
  await stage.friend.send({ dm: "reactor" }, "anyone there?");
  await shows(page, "friend (1)");
  await page.click("nav button");
  await shows(page, "friend: anyone there?");
  await shows(page, "friend (0)");
  await submit({ text: "here" });
  await shows(page, "reactor: here (sent)");
  assert.equal((await stage.heardFrom("reactor")).t, "here");
  assert.deepEqual(page.errors, []);
});

test("the echo bot answers a person, and not another bot", async (t) => {
  await Peer.register(stage.server.url, "echo", { password: PASSWORD });
  const project = await Project.installing(tarball);
  project.write("echo-bot.js", example("echo-bot.js"));
  project.write(
    "main.js",
    `import { startEchoBot } from "./echo-bot.js";
     await startEchoBot(${JSON.stringify({ server: stage.server.url, nick: "echo", password: PASSWORD })});
     document.body.append("started");`,
  );
  project.page("./main.js");
  await shows(await stage.visit(t, await project.viteBuild()), "started");

  // A chat's messages leave in order, so an answer to the first would come first.
  await stage.friend.send({ dm: "echo" }, { t: "from a bot", x: { echo: true } });
  await stage.friend.send({ dm: "echo" }, "from a person");
  assert.equal((await stage.heardFrom("echo")).t, "from a person");
});

test("a Live value drives React in strict mode, Svelte and Vue", async (t) => {
  const project = await Project.installing(tarball);
  project.borrow("react", "react-dom", "svelte", "vue");
  project.copy(`${SITES}/frameworks`);
  project.page("./main.js");
  const page = await stage.visit(t, "about:blank");
  const complaints = [];
  page.on("console", (entry) => entry.type() === "error" && entry.args().length > 0 && complaints.push(entry.text()));
  await page.goto(`${await project.viteBuild()}/?server=${stage.server.url}`);
  await shows(page, "mounted");

  for (const text of ["first", "second"]) {
    await stage.friend.send({ dm: "alice" }, text);
    for (const framework of ["React", "Svelte", "Vue"]) await shows(page, `${framework}: ${text}`);
  }
  assert.deepEqual([...complaints, ...page.errors], []);
});
