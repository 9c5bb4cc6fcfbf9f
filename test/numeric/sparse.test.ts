import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { conditionalErrors, fitSparseGlm, maximizeLogistic } from "../../src/model/sparse-glm.ts";
import { cholesky, choleskyInverse } from "../../src/numeric/linalg/cholesky.ts";
import { createConstraints } from "../../src/numeric/optimize/maximize.ts";
import { predictRows, rowLikelihood } from "../../src/numeric/sparse/rows.ts";
import { expectClose } from "../support/assertions.ts";

function toDesign(matrix, group, groups, ceiling = null) {
  const entries = matrix.map((row) => [...row.entries()].filter(([, value]) => value !== 0));
  const starts = [0];
  for (const row of entries) starts.push(starts.at(-1) + row.length);
  return {
    columns: matrix[0].length,
    groups,
    group: Int32Array.from(group),
    starts: Int32Array.from(starts),
    entryColumns: Int32Array.from(entries.flat(), ([column]) => column),
    entryValues: Float64Array.from(entries.flat(), ([, value]) => value),
    ceiling,
  };
}

/** Groups range from one row to dozens, so both the sparse and the dense elimination run. */
function randomProblem(seed, ceiling = null) {
  const random = createRandom(seed);
  const [rows, columns, groups] = [200, 23, 30];
  const matrix = Array.from({ length: rows }, () =>
    Array.from({ length: columns }, () => (random.uniform() < 0.1 ? random.normal() : 0)),
  );
  const group = matrix.map(() => Math.floor(random.uniform() ** 3 * (groups + 1)) - 1);
  const constraints = createConstraints(columns + groups);
  constraints.ridge.fill(0.3);
  for (let j = 0; j < columns; j++) constraints.lower[j] = random.below(2) ? 0 : -Infinity;
  return {
    design: toDesign(matrix, group, groups, ceiling),
    dense: matrix.map((row, r) => [
      ...row,
      ...Array.from({ length: groups }, (_, g) => Number(g === group[r])),
    ]),
    outcomes: Uint8Array.from(matrix, () => random.below(2)),
    constraints,
  };
}

function naiveLogLikelihood({ design, outcomes }, coefficients) {
  return predictRows(design, coefficients).reduce(
    (sum, p, row) => sum + Math.log(outcomes[row] ? p : 1 - p),
    0,
  );
}

/** The Karush-Kuhn-Tucker conditions, by finite differences. */
function expectOptimal(problem, { coefficients, logLikelihood }, tolerance) {
  expectClose(logLikelihood, naiveLogLikelihood(problem, coefficients), 1e-5);
  for (const [j, value] of coefficients.entries()) {
    const at = (shift) => naiveLogLikelihood(problem, coefficients.with(j, value + shift));
    const slope = (at(1e-5) - at(-1e-5)) / 2e-5 - problem.constraints.ridge[j] * value;
    if (problem.constraints.lower[j] === 0) expect(value).toBeGreaterThanOrEqual(0);
    expect(problem.constraints.lower[j] === 0 && value === 0 ? slope : Math.abs(slope)).toBeLessThan(
      tolerance,
    );
  }
}

const fitWith = (likelihood, { constraints }) =>
  maximizeLogistic(likelihood, new Float64Array(constraints.ridge.length), constraints);
const forSeeds = (check) => fc.assert(fc.property(fc.nat(), check), { seed: 1, numRuns: 15 });

describe("the sparse logistic engine", () => {
  it.each([
    ["direct", false],
    ["iterative", true],
  ])("reaches the bounded optimum with %s steps", (_, isIterative) => {
    forSeeds((seed) => {
      const problem = randomProblem(seed);
      const { design, outcomes, constraints } = problem;
      expectOptimal(problem, fitSparseGlm(design, outcomes, { ...constraints, isIterative }), 1e-5);
    });
  });

  it("reaches an optimum under a ceiling", () => {
    forSeeds((seed) => {
      const problem = randomProblem(seed, { firstColumn: 18, offset: 2 });
      expectOptimal(problem, fitSparseGlm(problem.design, problem.outcomes, problem.constraints), 2e-3);
    });
  });

  it("gives the standard errors of the full inverse information, and of its diagonal", () => {
    const problem = randomProblem(3);
    const { design, dense, constraints } = problem;
    const likelihood = rowLikelihood(design, problem.outcomes);
    const { coefficients } = fitWith(likelihood, problem);
    const chances = predictRows(design, coefficients);
    const size = dense[0].length;
    const information = new Float64Array(size * size).map((_, cell) => {
      const [i, j] = [Math.floor(cell / size), cell % size];
      return dense.reduce(
        (sum, row, r) => sum + row[i] * row[j] * chances[r] * (1 - chances[r]),
        i === j ? 0.3 : 0,
      );
    });
    const covariance = choleskyInverse(cholesky(information, size), size);
    const expected = Array.from({ length: size }, (_, j) => Math.sqrt(covariance[j * (size + 1)]));
    expectClose(likelihood.standardErrors(constraints).errors, expected, 1e-4);
    const conditional = expected.map((_, j) => information[j * (size + 1)] ** -0.5);
    expectClose(conditionalErrors(design, coefficients, constraints.ridge), conditional, 1e-8);
  });

  it("finds columns that the groups or earlier columns determine", () => {
    const matrix = [1, 2, 4, 3, 7, 5].map((x, row) => [x, row < 3 ? 0.1 : 0.7, 2 * x, x * x, 0]);
    const likelihood = rowLikelihood(toDesign(matrix, [0, 0, 0, 1, 1, 1], 2), new Uint8Array(6));
    expect(likelihood.findAliased(createConstraints(7))).toEqual([
      { column: 1, on: [] },
      { column: 2, on: [0] },
      { column: 4, on: [] },
    ]);
  });
});
