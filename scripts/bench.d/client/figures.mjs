// How benchmarks sum up, judge and print what they measure. A figure is `{ table, text, value, ms }`.

import os from "node:os";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const rounded = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 2 ? 2 : value < 20 ? 1 : 0 });

function ratio(table, above, below) {
  const [a, b] = [median(above), median(below)];
  return { table, text: `${rounded(a / b)}× (${rounded(a)} / ${rounded(b)} ms)`, value: a / b, ms: b };
}

/** Without the peer's times it gives the package's alone. */
export const speedUp = (peers, ours) =>
  peers ? ratio("Beside a peer: its time ÷ the package's", peers, ours) : { ...plain(median(ours)), ms: median(ours) };
export const growth = (large, small) => ratio("As the job grows: the large one's time ÷ the small one's", large, small);
export const plain = (value, unit = "ms") => ({ table: "On its own", text: `${rounded(value)} ${unit}`, value });

export const atLeast = (least) => ({ text: `≥ ${least}×`, isMet: ({ value }) => value >= least });
export const atMost = (most, unit = "×") => ({
  text: `≤ ${rounded(most)}${unit}`,
  isMet: ({ value }) => value <= most,
});
/** On the package's own time, in a comparison with a peer. */
export const within = (most) => ({ text: `≤ ${rounded(most)} ms`, isMet: ({ ms }) => ms <= most });

export const NO_GROWTH = atMost(1.5);
/** For ten times the work. */
export const LINEAR = atMost(12);
export const NO_STALL = atMost(50, " ms");

export const line = (cells) => `| ${cells.join(" | ")} |`;

/** Prints rows, which are objects with the same keys, as a Markdown table. */
export function printTable(title, rows) {
  const lines = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(String))];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((cells) => cells[column].length)));
  const format = (cells) => line(cells.map((cell, i) => cell.padEnd(widths[i])));
  const rule = widths.map((width) => "-".repeat(width));
  console.log(`\n${title} (${os.availableParallelism()} cores, load ${os.loadavg()[0].toFixed(1)})\n`);
  console.log([lines[0], rule, ...lines.slice(1)].map(format).join("\n"));
}
