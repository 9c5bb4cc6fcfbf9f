// The spread of the rows' scores and moments: the middle of a sandwich.
import { cholesky, solveLower } from "../numeric/cholesky.ts";
import { groupRows, rowNumbers } from "../numeric/grouping.ts";
import { addScaled } from "../numeric/matrix.ts";
import { crossProducts } from "../numeric/product.ts";
import { dot } from "../numeric/summary.ts";
import { sandwich } from "./derivatives.ts";
import { PatternView } from "./information.ts";
import type { Cases, GroupState } from "./likelihood.ts";

/** Each row's deviation from expectation: `cases` squared, less `predicted` squared, less `expected`. */
export interface Deviations {
  readonly cases: Cases;
  /** The rows as fixed predictors alone would have them. */
  readonly predicted: readonly Float64Array[] | null;
  /** Null for the model's own moments. */
  readonly expected: Float64Array | null;
}

const CHUNK = 992;

/** Sums the outer products of rows, or of clusters of rows, without holding them all. */
class ProductSum {
  private readonly sum: Float64Array;
  readonly columns: Float64Array[];
  private filled = 0;

  constructor(count: number, clusters: number | null) {
    this.sum = new Float64Array(count * count);
    this.columns = Array.from({ length: count }, () => new Float64Array(clusters ?? CHUNK));
  }

  nextSlot(): number {
    if (this.filled === CHUNK) this.flush();
    return this.filled++;
  }

  flush(): Float64Array {
    addScaled(this.sum, crossProducts(this.columns), 1);
    for (const column of this.columns) column.fill(0);
    this.filled = 0;
    return this.sum;
  }
}

function addScores(
  state: GroupState,
  { cases, predicted, expected }: Deviations,
  products: ProductSum,
): void {
  const { left, right, weights, cells } = state.plan;
  const { clusters } = state.sample;
  const view = new PatternView(state);
  const width = view.projection.length;
  const center = expected ? sandwich(view.pulled, expected, state.structure.size) : view.gram;
  const targets = cells.map(({ row }) => products.columns[row.parameter]);
  const fixed = new Float64Array(width);
  for (const pattern of cases.patterns) {
    view.select(pattern);
    for (const row of pattern.rows) {
      if (predicted) fixed.set(view.project(predicted, row));
      const own = view.project(cases.columns, row);
      const slot = clusters ? clusters[row] : products.nextSlot();
      for (let a = 0; a < left.length; a++) {
        const u = left[a];
        const v = right[a];
        targets[a][slot] += weights[a] * (own[u] * own[v] - fixed[u] * fixed[v] - center[u * width + v]);
      }
    }
  }
}

/** The sum over rows, or over clusters, of each one's score times its transpose. */
export function scoreProducts(
  states: readonly GroupState[],
  deviations: readonly Deviations[],
  count: number,
  clusters: number | null,
): Float64Array {
  const products = new ProductSum(count, clusters);
  for (const [group, state] of states.entries()) addScores(state, deviations[group], products);
  return products.flush();
}

/** tr(WΓ), for complete rows: the spread of their moments, measured against that of a normal with this covariance. */
export function momentTrace(
  { cases, predicted, expected }: Deviations,
  covariance: Float64Array,
  clusters: Int32Array | null,
): number {
  const size = cases.columns.length;
  const rows = cases.columns[0].length;
  const factor = cholesky(covariance, size, 0) ?? covariance;
  const whitener = new Float64Array(size * size);
  const row = new Float64Array(size);
  for (let j = 0; j < size; j++) {
    solveLower(factor, size, row.fill(0).fill(1, j, j + 1));
    for (let i = 0; i < size; i++) whitener[i * size + j] = row[i];
  }
  const center = sandwich(whitener, expected ?? covariance, size);
  const total = new Float64Array(size * size);
  const addSquare = (columns: readonly Float64Array[], at: number, sign: number) => {
    for (let j = 0; j < size; j++) row[j] = columns[j][at];
    solveLower(factor, size, row);
    for (let i = 0; i < size; i++)
      for (let j = 0; j < size; j++) total[i * size + j] += sign * row[i] * row[j];
  };
  const codes = clusters ?? rowNumbers(rows);
  const units = groupRows(
    codes,
    codes.reduce((most, code) => Math.max(most, code + 1), 0),
  );
  let squares = 0;
  for (let unit = 0; unit + 1 < units.starts.length; unit++) {
    addScaled(total.fill(0), center, units.starts[unit] - units.starts[unit + 1]);
    for (let k = units.starts[unit]; k < units.starts[unit + 1]; k++) {
      addSquare(cases.columns, units.rows[k], 1);
      if (predicted) addSquare(predicted, units.rows[k], -1);
    }
    squares += dot(total, total);
  }
  return squares / (2 * rows);
}
