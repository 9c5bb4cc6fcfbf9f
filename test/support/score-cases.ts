import { parseCsv } from "../../src/data/csv/csv.ts";
import { createMoments } from "../../src/data/moments.ts";
import { readShared } from "./shared.ts";

/** The table or moments that a reference case of a score names. */
export function dataOfCase({ data, columns, discrete }) {
  const text = readShared(data);
  if (!data.endsWith(".cov.txt"))
    return parseCsv(text, { columns, types: Object.fromEntries(discrete.map((name) => [name, "category"])) });
  const [[rows], names, ...lower] = text
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const covariance = lower.map((row, i) => names.map((_, j) => Number(row[j] ?? lower[j][i])));
  return createMoments({ names, covariance, rows: Number(rows) });
}
