// Times the package in real browsers. docs/performance.md gives the method, and client/NAME.mjs is each benchmark.

import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { ROOT, startServer } from "../harness/harness.mjs";
import { line, printTable } from "./client/figures.mjs";
import { Stage } from "./client/stage.mjs";

// Those that add to the stored histories come after those that only read them.
const BENCHMARKS = ["search", "archive", "transfer", "scale", "backlog", "live", "files", "rekey", "takeover", "app"];
const BROWSERS = { chromium: "Chromium", firefox: "Firefox" };
const USAGE = `usage: scripts/bench client [BENCHMARK...] [FLAGS]
  BENCHMARK        ${BENCHMARKS.join(", ")}; all by default
  --browser NAME   chromium or firefox; both by default
  --shape A,B      only these shapes of backlog
  --rounds N       how many runs give each median; by default fewer for slow work than for quick
  --alone          leaves the baseline out of backlog and search
  --save           writes the figures into docs/performance.md
BARE_CLIENT_DIST=FOLDER times another build of the package.`;

function readCommandLine() {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }];
  const options = { browser: text, shape: text, rounds: text, alone: flag, save: flag };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !BENCHMARKS.includes(name));
    if (unknown) throw new Error(`there is no benchmark "${unknown}"`);
    if (!/^[1-9]\d*$/.test(values.rounds ?? "1")) throw new Error("--rounds takes a whole number above 0");
    if (values.save && (values.browser || values.alone)) throw new Error("--save needs both browsers and the baseline");
    const names = BENCHMARKS.filter((name) => positionals.length === 0 || positionals.includes(name));
    return { ...values, names, rounds: values.rounds && Number(values.rounds), shapes: values.shape?.split(",") };
  } catch (error) {
    console.error(`error: ${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

/** The cells of a row that has a figure for each of `browsers`. */
function cells({ name, work, target, figures }) {
  const measured = Object.keys(figures);
  const missed = measured.filter((browser) => target && !target.isMet(figures[browser]));
  const verdict = missed.length < measured.length ? `not in ${BROWSERS[missed[0]]}` : "no";
  return {
    Benchmark: `\`${name}\``,
    Work: work,
    ...Object.fromEntries(browsers.map((browser) => [BROWSERS[browser], figures[browser]?.text ?? ""])),
    Target: target?.text ?? "",
    Met: target ? (missed.length ? verdict : "yes") : "",
  };
}

function save(rows) {
  const file = path.join(ROOT, "docs/performance.md");
  const lines = fs.readFileSync(file, "utf8").split("\n");
  for (const row of rows.map((row) => Object.values(cells(row)))) {
    const at = lines.findIndex((old) => old.startsWith(line(row.slice(0, 2))));
    if (at < 0) console.error(`${file} has no row for ${line(row)}`);
    else lines[at] = line(row);
  }
  fs.writeFileSync(file, lines.join("\n"));
}

const options = readCommandLine();
const browsers = options.browser ? [options.browser] : Object.keys(BROWSERS);
const [server, rows] = [await startServer(), new Map()];
for (const browser of browsers) {
  const stage = await Stage.start(browser, server, options);
  for (const name of options.names) {
    const { default: measure } = await import(`./client/${name}.mjs`);
    for await (const [work, figure, target] of measure(stage)) {
      console.error(`${process.uptime().toFixed(0)} s: ${browser}, ${name}, ${work}: ${figure.text}`);
      if (!rows.has(name + work)) rows.set(name + work, { name, work, target, table: figure.table, figures: {} });
      rows.get(name + work).figures[browser] = figure;
    }
  }
  await stage.browser.close();
}

const all = [...rows.values()];
for (const title of new Set(all.map(({ table }) => table))) {
  printTable(title, all.filter(({ table }) => table === title).map(cells));
}
if (options.save) save(all);
process.exit(0);
