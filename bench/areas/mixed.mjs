import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fitMixed, parseCsv } from "@ilp/causal";
import seedrandom from "seedrandom";
import { generatedWorkloads, readShared } from "../support/shared.mjs";

/** lme4's times go with a yardstick of 0.0315, and recorded times with one of 0.04. */
const lme4 = (seconds) => ({ name: "lme4", recordedSeconds: (seconds * 0.04) / 0.0315 });

const generated = (name) => () =>
  parseCsv(
    readFileSync(
      join(generatedWorkloads("multilevel", "multilevel/make-workloads.mjs"), `${name}.csv`),
      "utf8",
    ),
  );

/** lme4 stops a little short by default, so a higher likelihood is fine. */
const matches = (logLikelihood, slope) => (fit) => ({
  ok: fit.logLikelihood > logLikelihood - 0.01 && Math.abs(fit.coefficients[1].estimate - slope) < 1e-3,
  text: `log-likelihood ${fit.logLikelihood.toFixed(2)} (lme4: ${logLikelihood.toFixed(2)})`,
});

/** Ten marks for each pupil, from the 20 teachers of a school of 400. */
function simulateMarks(rows) {
  const uniform = seedrandom.alea("marks");
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const quality = Array.from({ length: rows / 200 }, () => 0.3 * normal());
  const [pupil, teacher, x, y] = Array.from({ length: 4 }, () => new Float64Array(rows));
  for (let row = 0, ability = 0; row < rows; row++) {
    if (row % 10 === 0) ability = normal();
    pupil[row] = Math.floor(row / 10);
    teacher[row] = 20 * Math.floor(row / 4000) + Math.floor(20 * uniform());
    x[row] = normal();
    y[row] = ability + quality[teacher[row]] + 0.3 * x[row] + normal();
  }
  return { pupil, teacher, x, y };
}

/** The peak memory per row should not rise with the rows. It includes the garbage of the repeated calls. */
const growing = (rows) => ({
  name: `fitMixed, ${rows / 1e6}M rows, pupils crossed with ${rows / 200} teachers`,
  prepare: () => ({ marks: simulateMarks(rows), before: process.resourceUsage().maxRSS }),
  run: ({ marks }) => fitMixed(marks, "y ~ x + (1 | pupil) + (1 | teacher)"),
  check({ coefficients: [, slope] }, { before }) {
    const bytes = (1024 * (process.resourceUsage().maxRSS - before)) / rows;
    return {
      ok: Math.abs(slope.estimate - 0.3) < 4 * slope.se && bytes < 1000,
      text: `${Math.round(bytes)} bytes per row at the peak`,
    };
  },
  limitSeconds: (3 * rows) / 1e6,
});

export const workloads = [
  {
    name: "fitMixed, 200,000 rows in three levels: intercepts",
    prepare: generated("three-level"),
    run: (data) => fitMixed(data, "y ~ year + ses + (1 | pupil) + (1 | school)"),
    check: matches(-239668.4884, 0.6984587457),
    goal: 20,
    peer: lme4(1.708),
  },
  {
    name: "fitMixed, 200,000 rows in three levels: slopes",
    prepare: generated("three-level"),
    run: (data) => fitMixed(data, "y ~ year + ses + (year | pupil) + (year | school)"),
    check: matches(-228533.9266, 0.6982502912),
    goal: 20,
    peer: lme4(11.413),
  },
  {
    name: "fitMixed, InstEval (crossed)",
    prepare: () => parseCsv(readShared("data/multilevel/insteval.csv")),
    run: (data) => fitMixed(data, "y ~ service + (1 | student) + (1 | lecturer) + (1 | dept)"),
    check: matches(-118866.9171, -0.09264171482),
    goal: 4,
    peer: lme4(2.899),
  },
  {
    name: "fitMixed, logistic, 50,000 rows: nested",
    prepare: generated("logistic"),
    run: (data) => fitMixed(data, "y ~ prior + hint + (1 | learner)", { family: "binomial" }),
    check: matches(-31739.08997, 0.4008957831),
    goal: 10,
    peer: lme4(2.584),
  },
  {
    name: "fitMixed, logistic, 50,000 rows: crossed",
    prepare: generated("logistic"),
    run: (data) => fitMixed(data, "y ~ prior + hint + (1 | learner) + (1 | item)", { family: "binomial" }),
    check: matches(-28449.15975, 0.4688704848),
    goal: 5,
    peer: lme4(5.505),
  },
  growing(500_000),
  growing(2_000_000),
];
