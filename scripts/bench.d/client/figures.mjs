// How the client's benchmarks sum up and print what they measure.

import os from "node:os";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const ms = (value) => `${value.toFixed(value < 10 ? 2 : 0)} ms`;
export const ratio = (value) => `${value.toFixed(2)}x`;

/** Prints rows, which are objects with the same keys, as a Markdown table. */
export function printTable(title, rows) {
  const lines = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(String))];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  const format = (cells) => `| ${cells.map((cell, i) => cell[i ? "padStart" : "padEnd"](widths[i])).join(" | ")} |`;
  const rule = widths.map((width) => "-".repeat(width));
  console.log(`${title} (${os.availableParallelism()} cores, load ${os.loadavg()[0].toFixed(1)})\n`);
  console.log(`${[lines[0], rule, ...lines.slice(1)].map(format).join("\n")}\n`);
}
