import fc from "fast-check";
import { determinant, inverse, Matrix } from "ml-matrix";
import { describe, expect, it, vi } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { covarianceOf } from "../../src/numeric/covariance.ts";
import { absorbPlain, absorbWorkspace } from "../../src/numeric/kernels/absorb.ts";
import {
  cholesky,
  choleskyInverse,
  choleskyLogDeterminant,
  choleskySolve,
  findDependencies,
} from "../../src/numeric/linalg/cholesky.ts";
import { symmetricEigen } from "../../src/numeric/linalg/eigen.ts";
import { leadingEigenvector } from "../../src/numeric/linalg/power.ts";
import {
  addProductPlain,
  crossProducts,
  multiply,
  multiplyTransposed,
  productWorkspace,
} from "../../src/numeric/linalg/product.ts";
import { expectClose } from "../support/assertions.ts";

const draws = (random, length) => Float64Array.from({ length }, () => random.normal());
const size = (max) => fc.integer({ min: 1, max });
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 25 });

describe("dense products", () => {
  it("equal ml-matrix's, whatever the shape", () => {
    holds(size(70), size(70), size(520), (m, n, k) => {
      const random = createRandom(m, n, k);
      const [a, b] = [draws(random, m * k), draws(random, k * n)];
      const expected = Matrix.from1DArray(m, k, a).mmul(Matrix.from1DArray(k, n, b));
      expectClose(multiply(a, b, m, n, k), expected.to1DArray(), 1e-11);
    });
  });

  it("give the same bits in WebAssembly and in plain loops", () => {
    const input = draws(createRandom(1), 8 * 30 + 6 * 30 + 8 * 6);
    const plain = input.slice();
    const { functions, buffer } = productWorkspace(input.byteLength);
    expect(String(functions.addProduct)).toContain("[native code]");
    new Float64Array(buffer).set(input);
    for (const kernel of [addProductPlain(plain.buffer), functions]) {
      kernel.centerAndScale(30, 240, 30, 0.3);
      kernel.addProduct(0, 240, 420, 8, 6, 30, false);
    }
    expect(new Float64Array(buffer, 0, input.length)).toEqual(plain);
  });

  it("never grow a memory, which would slow every typed array in the process", () => {
    const grow = vi.spyOn(WebAssembly.Memory.prototype, "grow");
    expect(productWorkspace(2 ** 26).buffer.byteLength).toBe(2 ** 26);
    expect(grow).not.toHaveBeenCalled();
    grow.mockRestore();
  });

  it("absorb to the same bits in WebAssembly and in plain loops", () => {
    // Values of 3 levels and their products, 5 weights and 2 totals; then the lists.
    const input = draws(createRandom(2), 36).map(Math.abs);
    new Int32Array(input.buffer).set([0, 2, 5, 0, 2, 1, 1, 2], 62);
    const plain = input.slice();
    const { functions, buffer } = absorbWorkspace(input.byteLength);
    new Uint8Array(buffer).set(new Uint8Array(input.buffer));
    for (const kernel of [absorbPlain(plain.buffer), functions])
      kernel.subtractGroupMeans(2, 62, 65, 24, 29, 0, 12);
    expect(new Float64Array(buffer, 0, 24)).toEqual(plain.subarray(0, 24));
    expect(plain.subarray(12, 24).every((value, at) => value < input[12 + at])).toBe(true);
  });

  it("carry nothing over from an earlier call", () => {
    crossProducts([new Float64Array(999).fill(Number.NaN), new Float64Array(999)]);
    expect([...multiplyTransposed(Float64Array.of(1, 2, 3), Float64Array.of(4, 5, 6), 1, 1, 3)]).toEqual([
      32,
    ]);
  });
});

describe("covariances", () => {
  it("count a row as often as its weight, and ignore a large offset", () => {
    holds(size(70), fc.integer({ min: 20, max: 600 }), (p, rows) => {
      const random = createRandom(p, rows);
      const columns = Array.from({ length: p }, () => draws(random, rows));
      const weights = Float64Array.from({ length: rows }, () => random.below(3));
      const repeated = new Matrix(
        columns.map((values) => [...values].flatMap((x, row) => Array(weights[row]).fill(x))),
      );
      const centered = repeated.clone().center("row");
      const expected = centered.mmul(centered.transpose()).div(repeated.columns - 1);
      const shifted = columns.map((values) => values.map((x) => x + 1e9));
      expectClose(covarianceOf(shifted, weights).covariance, expected.to1DArray(), 1e-6);
    });
  });

  it("are exactly zero for a constant 0.1", () => {
    expect(covarianceOf([new Float64Array(1001).fill(0.1)]).covariance[0]).toBe(0);
  });
});

describe("Cholesky factors", () => {
  it("solve, invert and give determinants as ml-matrix does", () => {
    holds(size(12), (n) => {
      const random = createRandom(n);
      const a = crossProducts(Array.from({ length: n }, () => draws(random, n + 5)));
      const [factor, matrix, b] = [cholesky(a, n), Matrix.from1DArray(n, n, a), draws(random, n)];
      expectClose(choleskyInverse(factor, n), inverse(matrix).to1DArray());
      expectClose(choleskyLogDeterminant(factor, n), Math.log(determinant(matrix)));
      expectClose(multiply(a, choleskySolve(factor, n, b.slice()), n, 1, n), b);
      const { values, vectors } = symmetricEigen(a, n);
      const leading = vectors.slice(0, n);
      expectClose(
        multiply(a, leading, n, 1, n),
        leading.map((x) => x * Math.max(...values)),
      );
      const powered = leadingEigenvector(a, n);
      const sign = Math.sign(powered[0] * leading[0]);
      expectClose(
        powered.map((x) => sign * x),
        leading,
      );
    });
  });

  it("find what each dependent column is made of, in any units", () => {
    const random = createRandom(2);
    const [quiz, other, exam] = [draws(random, 50), draws(random, 50), draws(random, 50)];
    const total = quiz.map((x, row) => 1e6 * (x + exam[row]));
    const columns = [
      quiz,
      other,
      exam.map((x) => x * 1e-6),
      total,
      new Float64Array(50),
      other,
      draws(random, 50),
    ];
    const { covariance } = covarianceOf(columns);
    expect(cholesky(covariance, 7)).toBeNull();
    expect(findDependencies(covariance, 7)).toEqual([
      { column: 3, on: [0, 2] },
      { column: 4, on: [] },
      { column: 5, on: [1] },
    ]);
  });
});
