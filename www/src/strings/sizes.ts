import { language } from ".";

const UNITS = ["byte", "kilobyte", "megabyte"];

/** In steps of 1,024, so that the largest file reads as 25 MB. */
export function formatSize(bytes: number): string {
  const power = bytes < 1000 ? 0 : bytes < 1000 * 1024 ? 1 : 2;
  const unitDisplay = power ? "short" : "long";
  const options = { style: "unit", unit: UNITS[power], unitDisplay, maximumFractionDigits: power > 1 ? 1 : 0 } as const;
  return (bytes / 1024 ** power).toLocaleString(language.value, options);
}
