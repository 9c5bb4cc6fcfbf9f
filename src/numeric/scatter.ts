import { cholesky, choleskyInverse, type Dependency, findDependencies, submatrix } from "./cholesky.ts";
import { rowsWhere } from "./grouping.ts";
import { crossProducts } from "./product.ts";
import { mean, sum } from "./summary.ts";

interface Scatter {
  /** Weighted sums of products about the means. */
  readonly scatter: Float64Array;
  readonly means: Float64Array;
  readonly totalWeight: number;
}

/** Unlike a covariance, this suits weights that are not counts and may sum to 1 or less. */
export function scatterOf(columns: readonly Float64Array[], weights?: Float64Array): Scatter {
  const means = Float64Array.from(columns, (values) => mean(values, weights));
  const totalWeight = weights ? sum(weights) : columns[0].length;
  return { scatter: crossProducts(columns, means, weights), means, totalWeight };
}

/** The inverse among the independent columns. Dependent ones are listed, and their rows and columns are 0. */
export function invertScatter(
  scatter: Float64Array,
  size: number,
): { inverse: Float64Array; dependencies: Dependency[] } {
  const factor = cholesky(scatter, size);
  if (factor) return { inverse: choleskyInverse(factor, size), dependencies: [] };
  const dependencies = findDependencies(scatter, size);
  const dependent = new Set(dependencies.map(({ column }) => column));
  const kept = rowsWhere(size, (j) => !dependent.has(j));
  const reduced = cholesky(submatrix(scatter, size, kept), kept.length, 0);
  const inverse = new Float64Array(size * size);
  if (!reduced) return { inverse, dependencies };
  const block = choleskyInverse(reduced, kept.length);
  for (let i = 0; i < kept.length; i++) {
    for (let j = 0; j < kept.length; j++) inverse[kept[i] * size + kept[j]] = block[i * kept.length + j];
  }
  return { inverse, dependencies };
}
