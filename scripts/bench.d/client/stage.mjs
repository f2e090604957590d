// The client's benchmarks drive browsers with the browser tests' rig.

import { parseArgs } from "node:util";
import { Profile } from "../../../client-wasm/tests/browser/rig/profile.mjs";
import { startBrowser, startServer } from "../../harness/harness.mjs";

export { PASSWORD, Profile } from "../../../client-wasm/tests/browser/rig/profile.mjs";
export { becomes, eventually } from "../../../client-wasm/tests/browser/rig/tab.mjs";

/** The command line's `--name value` flags, each of the type of its default. */
export function flags(defaults) {
  const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: "string" }]));
  const given = Object.entries(parseArgs({ options }).values);
  return { ...defaults, ...Object.fromEntries(given.map(([name, text]) => [name, defaults[name].constructor(text)])) };
}

/** A server without rate limits and a browser. `profile()` gives a new device to time. */
export async function startStage(browserName) {
  const [server, browser] = await Promise.all([startServer(), startBrowser(browserName)]);
  return { server, browser, profile: () => Profile.start(browser, server, { timing: true }) };
}

/** How many milliseconds `action` takes in the tab, on the tab's own clock. */
export function timed(tab, action, ...args) {
  const stopwatch = `async (...args) => {
    const start = performance.now();
    await (${action})(...args);
    return performance.now() - start;
  }`;
  return tab.run(stopwatch, ...args);
}
