// The paths that models with many columns take, against the plain ones.
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { dummyColumns } from "../../src/model/terms.ts";
import { combineColumns, whiteningRows } from "../../src/numeric/combine.ts";
import { covarianceOf, invertScatter, scatterOf } from "../../src/numeric/covariance.ts";
import { cholesky, choleskyInverse } from "../../src/numeric/linalg/cholesky.ts";
import { designProducts } from "../../src/numeric/linalg/design-products.ts";
import { invertPositiveDefinite } from "../../src/numeric/linalg/inverse.ts";
import { identityMatrix } from "../../src/numeric/linalg/matrix.ts";
import { crossProducts } from "../../src/numeric/linalg/product.ts";
import { mean } from "../../src/numeric/summary.ts";
import { expectClose } from "../support/assertions.ts";

const ROWS = 700;

/** Numbers, the levels of two categories, and the first's products with a number, in any order. */
function drawDesign(seed, numbers) {
  const random = createRandom(seed, "wide");
  const draw = (make) => Float64Array.from({ length: ROWS }, make);
  const [first, second] = [30, 40].map((count) =>
    dummyColumns(
      draw((_, row) => (row < 80 ? row % count : random.below(count))),
      count,
    ),
  );
  const products = first.map((level) => level.map((value) => value * random.normal()));
  const dense = Array.from({ length: numbers }, () => draw(() => 100 + random.normal()));
  return {
    columns: random.shuffle([...dense, ...first, ...second, ...products]),
    weights: draw(random.uniform),
    random,
  };
}

describe.each([0, 3, 30])("levels beside %i numbers", (numbers) => {
  const { columns, weights, random } = drawDesign(numbers, numbers);
  const means = columns.map((column) => mean(column));

  it("have the products of dense columns", () => {
    for (const [centers, own] of [[], [means], [undefined, weights], [means, weights]])
      expectClose(designProducts(columns, centers, own), crossProducts(columns, centers, own));
  });

  it("combine as a sum over columns does", () => {
    const combinations = columns.map((_, k) => Float64Array.from({ length: k + 1 }, random.normal));
    const expected = combinations.map((own) =>
      weights.map((_, row) =>
        own.reduce((total, weight, j) => total + weight * (columns[j][row] - means[j]), 0),
      ),
    );
    for (const [k, column] of combineColumns(columns, means, combinations).entries())
      expectClose(column, expected[k]);
  });

  it("are whitened, and inverted in tiles", () => {
    const size = columns.length;
    const { covariance } = covarianceOf(columns);
    const factor = cholesky(covariance, size);
    expectClose(
      covarianceOf(combineColumns(columns, means, whiteningRows(factor, size))).covariance,
      identityMatrix(size),
    );
    expectClose(invertPositiveDefinite(covariance, size), choleskyInverse(factor, size));
  });

  it("show a dependent column, and one that the weights leave constant", () => {
    const total = columns[0].map((value, row) => value + columns[1][row]);
    const { dependencies } = invertScatter(scatterOf([...columns, total]).scatter, columns.length + 1);
    expect(dependencies).toEqual([{ column: columns.length, on: [0, 1] }]);
    const rare = weights.map((_, row) => (row < 9 ? 0.3 : 0));
    expect(
      scatterOf(
        [rare, ...columns],
        weights.map((weight, row) => (row < 9 ? weight : 0)),
      ).scatter[0],
    ).toBe(0);
  });
});
