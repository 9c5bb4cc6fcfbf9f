import { readFileSync } from "node:fs";
import { join } from "node:path";
import { differenceInDifferences, matchRows, parseCsv, regressionDiscontinuity } from "@ilp/causal";
import { rPeer } from "../support/peers.mjs";
import { generatedWorkloads, workloadFile } from "../support/shared.mjs";

function readWorkload(name, rows = Infinity) {
  const folder = generatedWorkloads("designs", "designs/make-workloads.mjs");
  const lines = readFileSync(join(folder, `${name}.csv`), "utf8").split("\n");
  return parseCsv(lines.slice(0, rows + 1).join("\n"));
}

/** Each peer's time goes with a yardstick of its own, and recorded times with one of 0.04. */
const peer = (name, seconds, yardstick) => ({ name, recordedSeconds: (seconds * 0.04) / yardstick });

const agreesWith =
  (expected, read = (result) => result) =>
  (result) => {
    const found = read(result);
    const wrong = Object.keys(expected).filter(
      (name) => !(Math.abs(found[name] / expected[name] - 1) < 1e-5),
    );
    const text = wrong.map((name) => `${name} ${found[name]}`).join(", ");
    return { ok: wrong.length === 0, text: text || `the same ${Object.keys(expected).join(", ")}` };
  };

const cutoff = (name, treatment, expected, recorded) => ({
  name: `regressionDiscontinuity, 100,000 rows, ${name}`,
  prepare: () => readWorkload("cutoff"),
  run: (rows) => regressionDiscontinuity(rows, { outcome: "y", running: "x", cutoff: 0, treatment }),
  check: agreesWith(expected, (result) => ({ ...result, ...result.bandwidth })),
  goal: 20,
  peer: peer("rdrobust", recorded, 0.0313),
});

const COVARIATES = Array.from({ length: 10 }, (_, j) => `z${j}`);
const matchBy = (distance) => (rows) =>
  matchRows(rows, { treatment: "a", outcome: "y", covariates: COVARIATES, distance });

const matchIt = (seconds, distance, rows) =>
  rPeer(
    "MatchIt",
    seconds,
    workloadFile("designs", "matching"),
    `matchit(a ~ ${COVARIATES.join(" + ")}, rows, distance = '${distance}')`,
    `head(rows, ${rows})`,
  );

export const workloads = [
  {
    name: "differenceInDifferences, 10,000 schools over 10 years, doubly robust",
    prepare: () => readWorkload("staggered"),
    run: (years) =>
      differenceInDifferences(years, {
        outcome: "y",
        unit: "school",
        time: "year",
        cohort: "cohort",
        covariates: ["x1", "x2"],
      }),
    check: agreesWith({ estimate: 0.40497947, se: 0.009895627812 }, ({ byTimeSince }) => byTimeSince),
    goal: 5,
    peer: peer("did", 0.427, 0.0316),
  },
  cutoff("sharp", undefined, { h: 6.11924357, estimate: 0.1553136893, seRobust: 0.02541486647 }, 1.336),
  cutoff("fuzzy", "took", { h: 6.743238342, estimate: 0.2451873288, seRobust: 0.0397091149 }, 1.309),
  {
    name: "matchRows, 100,000 rows, propensity",
    prepare: () => readWorkload("matching"),
    run: matchBy("propensity"),
    check: agreesWith({ estimate: 1.016772868 }),
    goal: 2,
    peer: matchIt(0.226, "glm", 100_000),
  },
  {
    name: "matchRows, 20,000 rows, Mahalanobis",
    prepare: () => readWorkload("matching", 20_000),
    run: matchBy("mahalanobis"),
    check: agreesWith({ estimate: 1.263138648 }),
    goal: 20,
    peer: matchIt(6.543, "mahalanobis", 20_000),
  },
];
