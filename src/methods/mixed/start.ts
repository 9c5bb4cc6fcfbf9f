// A start for θ in a linear model: the covariances at which sums of squares and products have their expected values.
// Henderson (1953), "Estimation of variance and covariance components", method 1.

import { solveLeastSquares } from "../../numeric/least-squares.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { type Block, type Place, partOf, type RandomEffects } from "../../numeric/sparse/random-effects.ts";
import { clamp } from "../../numeric/summary.ts";

/** Σ a x b over some cells, each times the weight of its level. */
function sumWeighted(a: Float64Array, b: Float64Array, { left }: Block, weights: Float64Array): number {
  let total = 0;
  for (let cell = 0; cell < left.length; cell++) total += a[cell] * b[cell] * weights[left[cell]];
  return total;
}

/** The multiple of each covariance, then that of σ², then the sum that they should give. */
function momentEquation(
  design: RandomEffects,
  sums: Float64Array,
  squares: number,
  { row: a, column: b }: Place,
) {
  const { blocks, places, components } = design;
  const own = blocks[a][b];
  const [ofA, ofB] = [blocks[a][a].products, blocks[b][b].products];
  const weights = new Float64Array(ofA.length);
  let residual = 0;
  for (let level = 0; level < weights.length; level++) {
    const size = Math.sqrt(ofA[level] * ofB[level]);
    weights[level] = size > 0 ? 1 / size : 0;
    residual += weights[level] * own.products[level];
  }
  const part = (c: number, d: number) =>
    sumWeighted(blocks[a][c].products, blocks[b][d].products, blocks[a][c], weights);
  const multiples = places.map(({ row: c, column: d }) => (c === d ? part(c, c) : part(c, d) + part(d, c)));
  return [
    ...[...multiples, residual].map((total) => total / components[a].values.length),
    sumWeighted(partOf(design, sums, a), partOf(design, sums, b), own, weights) / squares,
  ];
}

/**
 * @param sums - Zᵀy, for an outcome with no part that the coefficients explain.
 * @param squares - yᵀy.
 */
export function startByMoments(design: RandomEffects, sums: Float64Array, squares: number): Float64Array {
  const { places, components } = design;
  const equations = [
    ...places.map((place) => momentEquation(design, sums, squares, place)),
    [...places.map(({ row, column }) => Number(row === column)), 1, 1],
  ];
  const columns = equations[0].map((_, j) => Float64Array.from(equations, (equation) => equation[j]));
  const { slopes } = solveLeastSquares(crossProducts(columns), new Float64Array(columns.length), 1);
  const ratios = slopes.map((value) => value / Math.max(slopes[places.length], 0.01));
  // Moments need not be positive definite, so this Cholesky factor keeps its pivots away from zero.
  const root = components.map(() => new Float64Array(components.length));
  return Float64Array.from(places, ({ row, column }, i) => {
    const least = components[row].factor.count / components[row].values.length / 4;
    const rest = root[row].reduce((left, entry, k) => left - entry * root[column][k], ratios[i]);
    const most = Math.sqrt(Math.max(ratios[i + row - column], least));
    root[row][column] =
      row === column ? Math.sqrt(Math.max(rest, least)) : clamp(rest / root[column][column], -most, most);
    return root[row][column];
  });
}
