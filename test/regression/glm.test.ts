import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { fitGlm, fittedMeans } from "../../src/model/glm.ts";
import { logit, sigmoid } from "../../src/numeric/distributions/logit.ts";
import { gather } from "../../src/numeric/grouping.ts";
import { residualsOf } from "../../src/numeric/least-squares.ts";
import { dot, sum, variance } from "../../src/numeric/summary.ts";
import { expectClose } from "../support/assertions.ts";

const fitLogistic = (columns, outcome, options) =>
  fitGlm(columns, outcome, { ...options, family: "binomial" });

const ROWS = 300;
const random = createRandom(1);
const draw = (value) => Float64Array.from({ length: ROWS }, (_, row) => value(row));
const [a, b] = [draw(random.normal), draw(random.normal)];
const y = draw((row) => 1 + 2 * a[row] - b[row] + random.normal());
const passed = draw((row) => Number(random.uniform() < sigmoid(y[row] - 1)));
const FITS = [
  ["least squares", fitGlm, y],
  ["logistic regression", fitLogistic, passed],
];

describe.each(FITS)("%s", (_, regress, outcome) => {
  const residualsFor = (result) =>
    regress === fitLogistic
      ? fittedMeans(result, [a, b], ROWS).map((p, row) => outcome[row] - p)
      : residualsOf(result, [a, b], outcome);

  it.each([0, 7])("solves its score equations with a ridge of %d", (ridge) => {
    const result = regress([a, b], outcome, { ridge });
    const residuals = residualsFor(result);
    const pulls = [a, b].map(
      (column, j) => (ridge * result.slopes[j] * variance(column) * (ROWS - 1)) / ROWS,
    );
    expectClose([sum(residuals), dot(residuals, a), dot(residuals, b)], [0, ...pulls], 1e-8);
  });

  it("treats a weight as repeated rows", () => {
    const weights = draw((row) => row % 3);
    const rows = [...weights.keys()].flatMap((row) => Array(weights[row]).fill(row));
    const [weighted, repeated] = [
      regress([a, b], outcome, { weights }),
      regress([gather(a, rows), gather(b, rows)], gather(outcome, rows)),
    ];
    expectClose(
      [weighted.intercept, weighted.slopes, weighted.inverse],
      [repeated.intercept, repeated.slopes, repeated.inverse],
    );
  });

  it("is unharmed by units", () => {
    const { slopes } = regress([a.map((value) => value + 1e9), b.map((value) => value * 1e-6)], outcome);
    expectClose([slopes[0], slopes[1] * 1e-6], regress([a, b], outcome).slopes, 1e-6);
  });

  it("reports and leaves out dependent columns", () => {
    const result = regress([a, draw(() => 0.1), b, draw((row) => a[row] - b[row])], outcome);
    expect(result.dependencies).toEqual([
      { column: 1, on: [] },
      { column: 3, on: [0, 2] },
    ]);
    const { slopes } = regress([a, b], outcome);
    expectClose(result.slopes, [slopes[0], 0, slopes[1], 0]);
  });
});

describe("logistic regression", () => {
  it("gives the log odds ratio of a table, with Woolf's variance", () => {
    const cells = [
      [0, 0, 30],
      [0, 1, 10],
      [1, 0, 15],
      [1, 1, 25],
    ];
    const [x, outcome, weights] = [0, 1, 2].map((k) => Float64Array.from(cells, (cell) => cell[k]));
    const fit = fitLogistic([x], outcome, { weights });
    const logLikelihood =
      30 * Math.log(0.75) + 10 * Math.log(0.25) + 15 * Math.log(0.375) + 25 * Math.log(0.625);
    expectClose([fit.intercept, fit.slopes[0], fit.logLikelihood], [logit(0.25), Math.log(5), logLikelihood]);
    expectClose(fit.inverse[0], 1 / 30 + 1 / 10 + 1 / 15 + 1 / 25, 1e-6);
  });

  it("reaches the optimum of a long fit from its thinned start", () => {
    const x = new Float64Array(80_000).map(random.normal);
    const outcome = x.map((value) => Number(random.uniform() < sigmoid(value)));
    const fit = fitLogistic([x], outcome);
    const residuals = fittedMeans(fit, [x], x.length).map((p, row) => outcome[row] - p);
    expectClose([sum(residuals), dot(residuals, x)], [0, 0], 1e-5);
    expect(fit.iterations).toBeLessThanOrEqual(3);
    const isRare = outcome.map((value, row) => Number(row < 6 && value === 1));
    expect([fit.separated, fitLogistic([x, isRare], outcome).separated]).toEqual([false, true]);
  });

  it("drops from a warm start a column that has become constant", () => {
    const isEarly = draw((row) => Number(row < 30));
    const weights = isEarly.map((flag) => 1 - flag);
    const fit = fitLogistic([a, isEarly], passed, { weights, start: fitLogistic([a, isEarly], passed) });
    expectClose(fit.slopes, [fitLogistic([a], passed, { weights }).slopes[0], 0]);
  });

  it("reports complete and partial separation, which a ridge cures", () => {
    const isRare = draw((row) => Number(row < 40 && passed[row] === 1));
    const split = a.map((value) => Number(value > 0));
    expect(fitLogistic([a, b], passed).separated).toBe(false);
    expect(fitLogistic([a, b], split).separated).toBe(true);
    expect(fitLogistic([a, isRare], passed).separated).toBe(true);
    expect(fitLogistic([a, isRare.map((flag) => 1 - flag)], passed).separated).toBe(true);
    expect(
      fitLogistic(
        [a],
        draw(() => 1),
      ).separated,
    ).toBe(true);
    expect(fitLogistic([a, b], split, { ridge: 1 })).toMatchObject({ separated: false, converged: true });
  });
});
