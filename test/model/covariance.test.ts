import { inverse, Matrix } from "ml-matrix";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { fitRegression } from "../../src/index.ts";
import { leveragesOf, rowLoadings, sandwichBias } from "../../src/model/covariance.ts";
import { fitModel } from "../../src/model/fitted.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

const [ROWS, LEVELS] = [300, 24];
const random = createRandom(7);
const draw = (make) => Float64Array.from({ length: ROWS }, (_, row) => make(row));
const level = draw((row) => (row < 120 ? 0 : row % LEVELS));
const [x, y] = [draw(() => random.normal()), draw(() => random.normal())];
const columns = [
  x,
  ...Array.from({ length: LEVELS - 1 }, (_, at) => draw((row) => +(level[row] === at + 1))),
];
const data = { x, y, level: Array.from(level, (code) => `l${String(code).padStart(2, "0")}`) };

const design = new Matrix([draw(() => 1), ...columns]).transpose();
const loadings = inverse(design.transpose().mmul(design)).mmul(design.transpose());
const residualMaker = Matrix.eye(ROWS).sub(design.mmul(loadings));

/** Satterthwaite's degrees of freedom of the sandwich, from the whole hat matrix. */
function naiveDf(coefficient, clusterOf, clusters) {
  const byCluster = Matrix.zeros(clusters, ROWS);
  for (let row = 0; row < ROWS; row++) byCluster.set(clusterOf(row), row, loadings.get(coefficient, row));
  const form = byCluster.mmul(residualMaker).mmul(byCluster.transpose());
  return form.trace() ** 2 / form.norm() ** 2;
}

describe("errors with many columns", () => {
  const model = fitModel(columns, y);

  it("have the leverages of the hat matrix", () => {
    for (const [row, leverage] of leveragesOf(model).entries())
      expect(leverage).toBeCloseTo(1 - residualMaker.get(row, row), 10);
  });

  it.each([1, 4, 7])(
    "have the same leverages from the kernel and the plain loop with %i columns",
    (count) => {
      const few = fitModel(columns.slice(0, count), y, { weights: x.map(Math.exp) });
      const own = few.columns.map(() => new Float64Array(ROWS));
      expectClose(leveragesOf(few, own), leveragesOf(few), 1e-12);
      expectClose(own[0], rowLoadings(few, { bySlopes: own.map((_, j) => +(j === 0)) }), 1e-12);
    },
  );

  it("give a rare level the few degrees of freedom of its rows", () => {
    const { coefficients } = fitRegression(data, "y ~ x + level");
    expect(coefficients[1].df).toBe(ROWS - LEVELS - 1);
    for (const at of [2, 9]) expect(coefficients[at].df / naiveDf(at, (row) => row, ROWS)).toBeCloseTo(1, 4);
  });

  it.each([7, 50])("have the sandwich's degrees of freedom in %i clusters", (count) => {
    const clusters = { count, unitOfRow: Int32Array.from(x, (_, row) => row % count) };
    const contrast = { bySlopes: columns.map((_, j) => +(j === 3)) };
    const { df } = sandwichBias(model, rowLoadings(model, contrast), clusters);
    expect(df).toBeCloseTo(
      naiveDf(4, (row) => row % count, count),
      8,
    );
  });
});

describe("fitRegression's progress", () => {
  const school = draw((row) => row % 7);
  const cases = [
    [{}, ["fitting", "leverages", "errors", "covariance"]],
    [{ cluster: "school" }, ["fitting", "clusters", "errors", "covariance"]],
    [{ absorb: ["school"] }, ["absorbing", "fitting", "leverages", "errors", "covariance"]],
  ];

  it.each(cases)("covers each stage with %j, and stops in any of them", (options, stages) => {
    const regress = (more) => fitRegression({ ...data, school }, "y ~ x + level", { ...options, ...more });
    const seen = new Set();
    regress({ onProgress: ({ stage }) => seen.add(stage) });
    expect([...seen]).toEqual(stages);
    for (const last of stages) {
      const signal = { aborted: false };
      const onProgress = ({ stage }) => Object.assign(signal, { aborted: stage === last });
      expectRefusal(() => regress({ signal, onProgress }), "aborted", last);
    }
  });
});
