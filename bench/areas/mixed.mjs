import { readFileSync } from "node:fs";
import { fitMixed, parseCsv } from "@ilp/causal";
import seedrandom from "seedrandom";
import { rPeer } from "../support/peers.mjs";
import { sharedPath, workloadFile } from "../support/shared.mjs";

const [threeLevel, logistic] = ["three-level", "logistic"].map((name) => workloadFile("multilevel", name));
const instEval = () => sharedPath("data/multilevel/insteval.csv");

/** lme4 runs without its check of derivatives, and stops a little short, so a higher likelihood is fine. */
function besideLme4(name, pathOf, formula, { seconds, logLikelihood, slope, goal }) {
  const isLogistic = pathOf === logistic;
  const call = isLogistic
    ? `glmer(${formula}, rows, binomial, control = glmerControl(calc.derivs = FALSE))`
    : `lmer(${formula}, rows, control = lmerControl(calc.derivs = FALSE))`;
  return {
    name: `fitMixed, ${name}`,
    prepare: () => parseCsv(readFileSync(pathOf(), "utf8")),
    run: (data) => fitMixed(data, formula, { family: isLogistic ? "binomial" : "gaussian" }),
    check: (fit) => ({
      ok: fit.logLikelihood > logLikelihood - 0.01 && Math.abs(fit.coefficients[1].estimate - slope) < 1e-3,
      text: `log-likelihood ${fit.logLikelihood.toFixed(2)} (lme4: ${logLikelihood.toFixed(2)})`,
    }),
    goal,
    peer: rPeer("lme4", seconds, pathOf, call),
  };
}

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
  besideLme4(
    "200,000 rows in three levels: intercepts",
    threeLevel,
    "y ~ year + ses + (1 | pupil) + (1 | school)",
    { seconds: 1.708, logLikelihood: -239668.4884, slope: 0.6984587457, goal: 20 },
  ),
  besideLme4(
    "200,000 rows in three levels: slopes",
    threeLevel,
    "y ~ year + ses + (year | pupil) + (year | school)",
    { seconds: 11.413, logLikelihood: -228533.9266, slope: 0.6982502912, goal: 20 },
  ),
  besideLme4("InstEval (crossed)", instEval, "y ~ service + (1 | student) + (1 | lecturer) + (1 | dept)", {
    seconds: 2.899,
    logLikelihood: -118866.9171,
    slope: -0.09264171482,
    goal: 4,
  }),
  besideLme4("logistic, 50,000 rows: nested", logistic, "y ~ prior + hint + (1 | learner)", {
    seconds: 2.584,
    logLikelihood: -31739.08997,
    slope: 0.4008957831,
    goal: 10,
  }),
  besideLme4("logistic, 50,000 rows: crossed", logistic, "y ~ prior + hint + (1 | learner) + (1 | item)", {
    seconds: 5.505,
    logLikelihood: -28449.15975,
    slope: 0.4688704848,
    goal: 5,
  }),
  growing(500_000),
  growing(2_000_000),
];
