import { parseCsv } from "../../src/data/csv/csv.ts";
import { createMoments } from "../../src/data/moments.ts";
import { chiSquare, fisherZ, gSquare, mixedTest } from "../../src/methods/independence/index.ts";
import { readShared, readSharedJson } from "./shared.ts";

export const discoveryCases = (file) => readSharedJson(`reference/discovery/${file}.json`).cases;

function parseCovariance(text) {
  const [rows, names, ...triangle] = text
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const covariance = names.map((_, i) =>
    names.map((_, j) => Number(triangle[Math.max(i, j)][Math.min(i, j)])),
  );
  return createMoments({ names, covariance, rows: Number(rows) });
}

const TESTS = { fisherZ, g2: gSquare, chiSquare, degenerateGaussian: mixedTest };
const made = new Map();

/** The test that a reference case names, on its data. */
export function testOfCase({ data, columns, discrete, test }) {
  const key = JSON.stringify([data, columns, test]);
  if (!made.has(key)) {
    const types = Object.fromEntries(discrete.map((name) => [name, "category"]));
    const text = readShared(data);
    const input = data.endsWith(".cov.txt") ? parseCovariance(text) : parseCsv(text, { columns, types });
    made.set(key, TESTS[test](input, { missing: "perTest" }));
  }
  return made.get(key);
}
