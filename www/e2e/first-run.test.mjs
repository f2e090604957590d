import assert from "node:assert/strict";
import { test } from "node:test";
import { scratch, startBrowser, startServer } from "../../scripts/harness/harness.mjs";
import { until } from "../../scripts/harness/peer.mjs";
import { Tab } from "./tab.mjs";
import { BROWSERS } from "./world.mjs";

test("two browser profiles follow the printed invite link, register and chat", async (t) => {
  const server = await startServer({ flags: [] });
  t.after(() => server.stop());
  const invite = await until(() => /http:\S+#invite=\S+/.exec(server.log)?.[0], "the invite link", 60_000);

  async function launch(name, profile, url) {
    const browser = await startBrowser(name, profile);
    t.after(() => browser.connected && browser.close());
    return Object.assign(await Tab.open(browser, url), { browser });
  }

  const bobsProfile = scratch();
  const alice = await launch(BROWSERS.at(-1), scratch(), invite);
  await alice.sees("A lost password cannot be recovered");
  await alice.register("@Alice ");
  let bob = await launch(BROWSERS[0], bobsProfile, invite);
  await bob.register("bob");
  await bob.expect("#/", () => location.hash);

  await alice.click("Start a chat");
  await alice.fill({ Nick: "@Bob" });
  await alice.click("Start the chat");
  await alice.send("Hello, Bob");
  await alice.count("[aria-label=Sent]", 1);

  await bob.expect("(1) Bare", () => document.title);
  await bob.click("alice");
  await bob.shows(["Hello, Bob"]);
  await bob.expect("Bare", () => document.title);
  await bob.send("Hello, Alice");
  await alice.shows(["Hello, Bob", "Hello, Alice"]);

  await alice.page.reload();
  await alice.shows(["Hello, Bob", "Hello, Alice"]);

  await bob.count("[aria-label=Sent]", 1);
  await bob.browser.close();
  await alice.send("Are you there?");
  await alice.count("[aria-label=Sent]", 2);
  bob = await launch(BROWSERS[0], bobsProfile, server.url);
  await bob.count("[aria-label='1 unread']", 1);
  await bob.page.reload();
  await bob.connection("online");
  await bob.count("[aria-label='1 unread']", 1);
  await bob.click("alice");
  await bob.shows(["Hello, Bob", "Hello, Alice", "Are you there?"]);
  assert.deepEqual([...alice.errors, ...bob.errors], []);
});
