import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import {
  cholesky,
  choleskyInverse,
  choleskyLogDeterminant,
  choleskySolve,
} from "../../src/numeric/linalg/cholesky.ts";
import {
  factorSparse,
  invertSparse,
  solveSparseLower,
  solveSparseUpper,
} from "../../src/numeric/sparse/cholesky.ts";
import { analyzePattern } from "../../src/numeric/sparse/pattern.ts";
import { expectClose } from "../support/assertions.ts";

/** A diagonally dominant matrix with about so many links per row. */
function randomSystem(size, links) {
  const random = createRandom(size, links);
  const dense = new Float64Array(size * size);
  const [rows, columns] = [[], []];
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      if (j < i && random.uniform() > links / size) continue;
      const value = j < i ? random.normal() : 1;
      if (j < i) dense[i * size + j] = value;
      for (const k of [i, j]) dense[k * (size + 1)] += Math.abs(value);
      rows.push(i);
      columns.push(j);
    }
  }
  const pattern = analyzePattern(
    { size, rows: Int32Array.from(rows), columns: Int32Array.from(columns) },
    size >> 1,
  );
  const values = new Float64Array(pattern.rows.length);
  const cells = rows.map((row, e) => row * size + columns[e]);
  for (const [e, cell] of cells.entries()) values[pattern.slots[e]] = dense[cell];
  return { dense, pattern, values, cells };
}

it.each([
  [1, 0],
  [30, 0],
  [49, 49],
  [150, 2],
  [200, 12],
])("factors, solves and inverts %i rows with %i links as dense algebra does", (size, links) => {
  const { dense, pattern, values, cells } = randomSystem(size, links);
  const factor = cholesky(dense, size);
  expectClose(factorSparse(pattern, values), choleskyLogDeterminant(factor, size), 1e-12);
  const b = Float64Array.from({ length: size }, (_, i) => Math.sin(i + 1));
  expectClose(
    solveSparseUpper(pattern, values, solveSparseLower(pattern, values, b.slice())),
    choleskySolve(factor, size, b),
    1e-12,
  );
  const [inverse, whole] = [values.map(() => Number.NaN), choleskyInverse(factor, size)];
  invertSparse(pattern, values, inverse);
  expectClose(
    Array.from(pattern.slots, (slot) => inverse[slot]),
    cells.map((cell) => whole[cell]),
    1e-12,
  );
});

it.each([0, -1])("gives NaN for a matrix that is not positive definite at step %i", (step) => {
  const { pattern, values } = randomSystem(100, 3);
  values[pattern.starts.subarray(0, 100).at(step)] = -1;
  expect(factorSparse(pattern, values)).toBeNaN();
});
