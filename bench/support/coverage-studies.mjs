// Confounded, heteroskedastic simulations with a known effect, and a tally of how estimators do on them.
import { createRandom } from "../../src/core/random.ts";
import { estimateEffect } from "../../src/methods/effects/index.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";
import { mean, standardDeviation } from "../../src/numeric/summary.ts";

const ROWS = 600;
const HALF_WIDTH = Math.sqrt(3);

const chanceOf = ({ x, w }) => sigmoid(-0.4 + 0.7 * x - 0.4 * w);
const bentChanceOf = ({ x, w }) => sigmoid(-1 + 0.5 * x + 0.8 * x * x - 0.3 * w);
const varyingEffect = ({ x }) => 2 + x;
const riskOf = ({ x, w }, a) => sigmoid(0.2 + 0.8 * a + 0.9 * x + 0.5 * w);

/** The mean of `value` over the two uniform covariates, weighted by `weight`, by the midpoint rule. */
function populationMean(value, weight = () => 1) {
  const grid = Array.from({ length: 200 }, (_, i) => HALF_WIDTH * ((i + 0.5) / 100 - 1));
  const points = grid.flatMap((x) => grid.map((w) => ({ x, w })));
  return mean(points.map(value), points.map(weight));
}

/** Rows of two covariates and whatever `complete` adds. */
function simulateRows(random, complete, rows = ROWS) {
  const draw = () => HALF_WIDTH * (2 * random.uniform() - 1);
  return Array.from({ length: rows }, (_, row) => {
    const covariates = { x: draw(), w: draw() };
    const noise = (a) => (0.5 + Math.abs(a) + 0.5 * Math.abs(covariates.x)) * random.normal();
    const flip = (chance) => Number(random.uniform() < chance);
    return { ...covariates, ...complete(covariates, { noise, flip, row }) };
  });
}

function binaryStudy({ effect = varyingEffect, chance = chanceOf, bend = 0 } = {}) {
  return (random) =>
    simulateRows(random, (c, { noise, flip }) => {
      const a = flip(chance(c));
      return { a, y: 2 * c.x + c.w + bend * Math.exp(1.5 * c.x) + a * effect(c) + noise(a) };
    });
}

const passStudy = (random) =>
  simulateRows(random, (c, { flip }) => {
    const a = flip(chanceOf(c));
    return { a, y: flip(riskOf(c, a)) };
  });

const doseStudy = (random) =>
  simulateRows(random, ({ x, w }, { noise }) => {
    const a = x - 0.5 * w + random.normal();
    return { a, y: 2 * x + w + 2 * a + noise(a) };
  });

const threeLevelStudy = (random) =>
  simulateRows(random, (c, { noise, flip }) => {
    const odds = [1, Math.exp(0.6 * c.x), Math.exp(0.3 - 0.5 * c.x + 0.4 * c.w)];
    const a = flip(odds[2] / (odds[0] + odds[1] + odds[2])) ? 2 : flip(odds[1] / (odds[0] + odds[1]));
    return { a, y: 2 * c.x + c.w + [0, varyingEffect(c), -1][a] + noise(a) };
  });

const hiddenCauseStudy = (random) =>
  simulateRows(random, ({ x, w }, { noise }) => {
    const [hidden, z] = [random.normal(), random.normal()];
    const a = 0.7 * z + 0.5 * x + hidden + random.normal();
    const m = a + 0.5 * w + noise(0.3 * a);
    return { z, a, m, y: 2 * m + 2 * x + w + 2 * hidden + noise(0.5 * z) };
  });

/** Every other section is treated, and sections differ in size and share a shock. */
const sectionStudy = (sections) => (random) => {
  const shocks = Array.from({ length: sections }, () => random.normal());
  return simulateRows(random, ({ x, w }, { noise, row }) => {
    const section = Math.floor(sections * (row / ROWS) ** 1.3);
    const a = section % 2;
    return { section, a, x: x + 0.5 * a, y: 2 * (x + 0.5 * a) + w + 2 * a + shocks[section] + noise(a) };
  });
};

const onTreated = populationMean(varyingEffect, chanceOf);
const riskDifference = populationMean((c) => riskOf(c, 1) - riskOf(c, 0));
const study = (name, simulate, options, truth = 2) => ({ name, simulate, options, truth });

export const coverageStudies = [
  study("regression", binaryStudy({ effect: () => 2 }), {}),
  study("regression, continuous treatment", doseStudy, {}),
  study("standardization", binaryStudy(), { method: "standardization" }),
  study(
    "standardization, on the treated",
    binaryStudy(),
    { method: "standardization", target: "treated" },
    onTreated,
  ),
  study("standardization, pass/fail", passStudy, { method: "standardization" }, riskDifference),
  study("weighting", binaryStudy(), { method: "weighting" }),
  study("weighting, on the treated", binaryStudy(), { method: "weighting", target: "treated" }, onTreated),
  study("weighting, three levels", threeLevelStudy, { method: "weighting", from: 0, to: 1 }),
  study("doubly robust", binaryStudy(), { method: "doublyRobust" }),
  study(
    "doubly robust, on the treated",
    binaryStudy(),
    { method: "doublyRobust", target: "treated" },
    onTreated,
  ),
  study("doubly robust, three levels", threeLevelStudy, { method: "doublyRobust", from: 0, to: 1 }),
  study("matching", binaryStudy(), { method: "matching" }, onTreated),
  study("instrument", hiddenCauseStudy, { method: "instrument", instruments: ["z"] }),
  study("front door", hiddenCauseStudy, { method: "frontDoor", mediators: ["m"] }),
  study("regression, 4 clusters", sectionStudy(4), { cluster: "section" }),
  study("regression, 12 clusters", sectionStudy(12), { cluster: "section" }),
  study("doubly robust, 30 clusters", sectionStudy(30), { method: "doublyRobust", cluster: "section" }),
  study("weighting, 30 clusters", sectionStudy(30), { method: "weighting", cluster: "section" }),
  study("regression, bootstrap of 400", binaryStudy({ effect: () => 2 }), { bootstrap: 400 }),
];

/** Each wrong model, under the method that relies on it alone and under the doubly robust one. */
export const wrongModelStudies = [
  study("outcome model wrong: standardization", binaryStudy({ bend: 1 }), { method: "standardization" }),
  study("outcome model wrong: doubly robust", binaryStudy({ bend: 1 }), { method: "doublyRobust" }),
  study("propensity model wrong: weighting", binaryStudy({ chance: bentChanceOf }), { method: "weighting" }),
  study("propensity model wrong: doubly robust", binaryStudy({ chance: bentChanceOf }), {
    method: "doublyRobust",
  }),
];

export function runStudy({ name, simulate, options, truth }, simulations, seed = 0) {
  const effects = Array.from({ length: simulations }, (_, run) =>
    estimateEffect(simulate(createRandom(seed, name, run)), {
      treatment: "a",
      outcome: "y",
      adjustFor: ["x", "w"],
      seed: run,
      ...options,
    }),
  );
  const estimates = effects.map(({ estimate }) => estimate);
  return {
    coverage: mean(effects.map(({ interval: [low, high] }) => Number(low <= truth && truth <= high))),
    bias: mean(estimates) - truth,
    sd: standardDeviation(estimates),
    unadjustedBias: mean(effects.map(({ unadjusted }) => unadjusted)) - truth,
  };
}
