// Columns made uncorrelated, with a mean square of 1. The fit works on these, so no unit or origin can trouble it.

import type { ProgressOptions } from "../../core/progress.ts";
import { rowReporter } from "../../core/progress.ts";
import { combineColumns, whiteningRows } from "../../numeric/combine.ts";
import { rowsWhere } from "../../numeric/grouping.ts";
import { type Columns, predictInto } from "../../numeric/least-squares.ts";
import {
  choleskyInPlace,
  type Dependency,
  findDependencies,
  submatrix,
} from "../../numeric/linalg/cholesky.ts";
import { designProducts } from "../../numeric/linalg/design-products.ts";
import { dot, mean } from "../../numeric/summary.ts";

/** A matrix as its rows. */
export type Rows = readonly Float64Array[];

/** The intercept, if there is one, comes first in all but `kept` and `centers`. */
export interface Basis {
  readonly columns: Columns;
  /** The given columns that earlier ones do not determine, and their means (zeros with no intercept). */
  readonly kept: readonly number[];
  readonly centers: Float64Array;
  readonly dependencies: readonly Dependency[];
  /** Each centered column as a combination of `columns`: a lower triangle. */
  readonly loadings: Rows;
  /** Each coefficient of a centered column, and of a given one, as a combination of the coefficients of `columns`. */
  readonly centered: Rows;
  readonly original: Rows;
}

/** Σ weight x column. */
export function combine(
  columns: Columns,
  weights: Float64Array,
  out: Float64Array = new Float64Array(columns[0].length),
): Float64Array {
  return predictInto({ slopes: weights, means: new Float64Array(weights.length), level: 0 }, columns, out);
}

/** The rows of a lower triangle, with zeros above its diagonal. */
export function lowerRows(factor: Float64Array, size: number): Float64Array[] {
  return Array.from({ length: size }, (_, i) => factor.slice(i * size, (i + 1) * size).fill(0, i + 1));
}

export function orthonormalize(
  given: Columns,
  ones: Float64Array,
  hasIntercept: boolean,
  progress?: ProgressOptions,
): Basis {
  const onRows = rowReporter(progress, "preparing", ones.length);
  const means = given.map((column) => (hasIntercept ? mean(column) : 0));
  const products = designProducts(given, means, undefined, onRows).map((total) => total / ones.length);
  const dependencies = findDependencies(products, given.length);
  const kept = Array.from(rowsWhere(given.length, (j) => dependencies.every(({ column }) => column !== j)));
  const factor = submatrix(products, given.length, kept);
  choleskyInPlace(factor, kept.length);
  const centers = Float64Array.from(kept, (j) => means[j]);
  const whitening = whiteningRows(factor, kept.length);
  const inverse = kept.map((_, j) => Float64Array.from(whitening, (row) => (j < row.length ? row[j] : 0)));
  const columns = combineColumns(
    kept.map((at) => given[at]),
    centers,
    whitening,
    onRows,
  );
  const loadings = lowerRows(factor, kept.length);
  const shared = { kept, centers, dependencies };
  if (!hasIntercept) return { ...shared, columns, loadings, centered: inverse, original: inverse };
  const widen = (rows: Rows, first: readonly number[] = kept.map(() => 0)) => [
    Float64Array.of(1, ...first),
    ...rows.map((row) => Float64Array.of(0, ...row)),
  ];
  return {
    ...shared,
    columns: [ones, ...columns],
    loadings: widen(loadings),
    centered: widen(inverse),
    original: widen(
      inverse,
      whitening.map((row) => -dot(row, centers)),
    ),
  };
}
