import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { analyze, fitRegression } from "../../src/index.ts";
import { areaUnderCurve, rSquared } from "../../src/model/metrics.ts";
import { drawUnits } from "../../src/model/resample.ts";
import { covarianceOf } from "../../src/numeric/covariance.ts";
import { slopesFrom } from "../../src/numeric/least-squares.ts";
import { compareWithin, fitWithin } from "../../src/study/estimate/comparison.ts";
import { createLinearSlopes } from "../../src/study/estimate/linear-slopes.ts";
import { createSharedFit } from "../../src/study/estimate/shared-fit.ts";
import { resampleAreaUnderCurve, resampleRSquared } from "../../src/study/forecast/resampled-scores.ts";
import { fitPathModel } from "../../src/study/path-model.ts";
import { createResampledCovariance } from "../../src/study/resampled-covariance.ts";
import { expectPlainData } from "../support/assertions.ts";
import { claimsOf, covers, effectOf, noteOf } from "./support.ts";

const ROWS = 601;

function drawColumns(seed, count) {
  const { normal } = createRandom(seed);
  const draw = (value) => Float64Array.from({ length: ROWS }, (_, row) => value(row) + normal());
  const columns = [];
  for (let j = 0; j < count; j++) columns.push(draw((row) => 3 + 0.4 * (columns.at(-1)?.[row] ?? 0)));
  return { columns, draw, outcome: draw((row) => 0.3 * (columns[3][row] - columns[20][row])) };
}

describe("a fit that follows from the one on all columns", () => {
  const { columns, draw, outcome } = drawColumns(1, 51);
  const sections = { count: 9, unitOfRow: Int32Array.from(outcome, (_, row) => row % 9) };
  const traits = [
    { score: columns[7].map((value, row) => value + columns[8][row]), strength: 0.1, range: [0, 0.2] },
  ];
  const pool = [...columns, columns[10].map((value, row) => value - columns[11][row])];
  const cases = {
    "fewer columns": [pool.toSpliced(12, 6)],
    "a column that the others no longer determine": [pool.toSpliced(10, 1)],
    "a new column": [
      pool.with(
        3,
        draw((row) => columns[3][row]),
      ),
    ],
    "fewer rows": [pool.toSpliced(30, 4), outcome.map((_, row) => Number(row % 150 !== 0))],
  };

  it.each(Object.entries(cases))("is the linear fit itself, with %s", (_, [own, weights]) => {
    const comparison = compareWithin([sections], outcome, "gaussian");
    const derived = createSharedFit(comparison, pool, traits)(own, 3, weights);
    const direct = fitWithin(comparison, own, traits, weights);
    expect(derived.model).toBeUndefined();
    expect(derived.slopeAt(3)).toBeCloseTo(direct.slopeAt(3), 10);
    expect(derived.errorOf(3, "x").se).toBeCloseTo(direct.errorOf(3, "x").se, 10);
    expect(derived.logLikelihood).toBeCloseTo(direct.logLikelihood, 7);
    expect(derived.residualDf).toBe(direct.residualDf);
  });

  it("is near the logistic fit, and says when a clear slope is not", () => {
    const comparison = compareWithin(
      [],
      outcome.map((value) => Number(value > 0)),
      "binomial",
    );
    const fitWith = createSharedFit(comparison, columns);
    const own = columns.toSpliced(40, 3);
    const [derived, direct] = [fitWith(own, 3), fitWithin(comparison, own)];
    const { se } = direct.errorOf(3, "x");
    expect(Math.abs(derived.slopeAt(3) - direct.slopeAt(3))).toBeLessThan(0.1 * se);
    expect(derived.errorOf(3, "x").se / se).toBeCloseTo(1, 1);
    expect(derived.isRough).toBe(false);
    expect(fitWith(columns.toSpliced(19, 3), 3).isRough).toBe(true);
  });

  it("gives the slopes of a covariance matrix, even with a constant column", () => {
    const all = [...columns.with(5, new Float64Array(ROWS)), outcome];
    const { covariance } = covarianceOf(all);
    const slopesOf = createLinearSlopes(
      { columns: all, variables: all.map((_, j) => ({ columns: [j] })) },
      covariance,
    );
    for (const count of [2, 20, 45]) {
      const others = Array.from({ length: count }, (_, j) => 4 + j);
      expect(slopesOf(3, others, 51)[0]).toBeCloseTo(slopesFrom(covariance, [3, ...others], 51)[0], 7);
    }
  });
});

describe("a study of many variables", () => {
  const behavior = Array.from({ length: 48 }, (_, j) => `x${j}`);
  /** x0 and x1 cause x2, which with x3 causes the exam. */
  function drawWide(loading) {
    const { normal } = createRandom(2);
    return Array.from({ length: 1200 }, () => {
      const trait = normal();
      const x = behavior.map(() => loading * trait + normal());
      x[2] += loading ? 0 : 0.6 * (x[0] + x[1]);
      const exam = loading * trait + 0.5 * (x[2] + x[3]) + normal();
      return { ...Object.fromEntries(behavior.map((name, j) => [name, x[j]])), exam };
    });
  }
  const options = { outcome: "exam", behavior, replicates: 20 };

  it("finds total effects, each that of its own formula", () => {
    const rows = drawWide(0);
    const study = analyze(rows, options);
    expect(claimsOf(study)).toEqual(["x0", "x1", "x2", "x3"]);
    const effect = effectOf(study, "x0");
    expect(covers(effect, 0.3) && covers({ interval: effect.resampledInterval }, 0.3)).toBe(true);
    const own = fitRegression(rows, effect.formula, { se: "hc3" }).coefficients.find(
      ({ term }) => term === "x0",
    );
    expect(effect.estimate).toBeCloseTo(own.estimate, 9);
    expect(effect.se).toBeCloseTo(own.se, 9);
    expectPlainData(study);
    expect(claimsOf(analyze(rows, { ...options, outcome: "exam > 0" }))).toEqual(claimsOf(study));
  });

  it("draws no edge for what one trait explains, and says so", () => {
    const study = analyze(drawWide(0.8), options);
    expect(claimsOf(study)).toEqual(["x2", "x3"]);
    expect(study.edges.length).toBeLessThan(6);
    expect(noteOf(study, "factors-removed")).toContain("move together");
  });

  it("fits the part of its graph that a path model can hold", () => {
    const { columns } = drawColumns(3, 310);
    const variables = columns.map((_, j) => ({ name: `x${j}`, levels: null, columns: [j] }));
    const nodes = variables.map(({ name }) => name);
    const edges = nodes.slice(1).map((to, j) => ({ from: nodes[j], to, type: "-->" }));
    const fitted = fitPathModel({ variables, columns, outcome: 309 }, columns, { nodes, edges, latent: [] });
    expect(fitted.fit.observed).toContain("x309");
    expect(fitted.fit.observed).not.toContain("x0");
    expect(noteOf(fitted, "fit-partial")).toContain("of its 310");
  });
});

it("gives a resample the covariances of its weighted rows, and a constant exactly none", () => {
  const weights = Float64Array.from(drawUnits(ROWS, 0, 0));
  const columns = [...drawColumns(5, 21).columns, weights.map((weight) => (weight > 0 ? 0.1 : 1))];
  const covariance = createResampledCovariance(22, ROWS)(columns, weights);
  for (const [at, value] of covarianceOf(columns, weights).covariance.entries())
    expect(covariance[at]).toBeCloseTo(value, 11);
  expect(covariance.at(-1)).toBe(0);
});

it("scores a resample by its counts as by its rows", () => {
  const { below } = createRandom(4);
  const [observed, predicted] = [2, 7].map((levels) => Array.from({ length: 40 }, () => below(levels)));
  for (let replicate = 0; replicate < 20; replicate++) {
    const counts = drawUnits(40, 0, replicate);
    const drawn = [observed, predicted].map((values) =>
      values.flatMap((value, row) => Array(counts[row]).fill(value)),
    );
    expect(resampleAreaUnderCurve(observed, predicted)(counts)).toBeCloseTo(areaUnderCurve(...drawn), 12);
    expect(resampleRSquared(observed, predicted)(counts)).toBeCloseTo(rSquared(...drawn), 10);
  }
});
