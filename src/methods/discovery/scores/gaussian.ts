import { choleskyInPlace, choleskyInverse, RANK_TOLERANCE } from "../../../numeric/linalg/cholesky.ts";
import type { IndexedScore } from "./families.ts";

/**
 * Regresses a few columns of a correlation matrix out of all of them, one at a time.
 * A search asks about sets that differ little, so the steps that the last set shares with the next are kept.
 */
class Sweep {
  /** One row per swept column: the part of every column that it explains, beyond those before it. */
  loadings = new Float64Array(0);
  /** Row d holds every column's residual variance after d steps. */
  residuals: Float64Array;
  private readonly correlation: Float64Array;
  private readonly width: number;
  private readonly swept: Int32Array;
  private depth = 0;
  private readonly isWanted: Uint8Array;

  constructor(correlation: Float64Array, width: number) {
    this.correlation = correlation;
    this.width = width;
    this.residuals = new Float64Array(width).fill(1);
    this.swept = new Int32Array(width);
    this.isWanted = new Uint8Array(width);
  }

  /** Sweeps out the first `leading` of the columns in any order, and then the rest up to `count`. */
  run(columns: Int32Array, leading: number, count: number): void {
    const { isWanted, swept } = this;
    this.reserve(count);
    for (let i = 0; i < leading; i++) isWanted[columns[i]] = 1;
    let kept = 0;
    while (kept < this.depth && isWanted[swept[kept]] === 1) isWanted[swept[kept++]] = 0;
    this.depth = kept;
    for (let i = 0; i < count; i++) {
      if (i >= leading || isWanted[columns[i]] === 1) this.push(columns[i]);
      isWanted[columns[i]] = 0;
    }
  }

  private reserve(count: number): void {
    if (this.loadings.length >= count * this.width) return;
    this.loadings = new Float64Array(2 * count * this.width);
    this.residuals = new Float64Array((2 * count + 1) * this.width).fill(1, 0, this.width);
    this.depth = 0;
  }

  private push(column: number): void {
    const { correlation, loadings, residuals, width } = this;
    const row = this.depth * width;
    const source = column * width;
    for (let j = 0; j < width; j++) loadings[row + j] = correlation[source + j];
    let first = 0;
    // Several earlier rows at a time cut the traffic on this one.
    for (; first + 2 * width < row; first += 3 * width) {
      const second = first + width;
      const third = second + width;
      const a = loadings[first + column];
      const b = loadings[second + column];
      const c = loadings[third + column];
      for (let j = 0; j < width; j++)
        loadings[row + j] -= a * loadings[first + j] + b * loadings[second + j] + c * loadings[third + j];
    }
    for (; first < row; first += width) {
      const a = loadings[first + column];
      for (let j = 0; j < width; j++) loadings[row + j] -= a * loadings[first + j];
    }
    const scale = 1 / Math.sqrt(residuals[row + column]);
    for (let j = 0; j < width; j++) {
      const loading = scale * loadings[row + j];
      loadings[row + j] = loading;
      residuals[row + width + j] = residuals[row + j] - loading * loading;
    }
    this.swept[this.depth++] = column;
  }
}

const LOG_TWO_PI_E = /* @__PURE__ */ Math.log(2 * Math.PI * Math.E);

interface GaussianScoreInput {
  /** Of all the columns, each variable's together and in the variables' order. */
  readonly correlation: Float64Array;
  /** Variable v has the columns from `starts[v]` up to `starts[v + 1]`. */
  readonly starts: Int32Array;
  /** Per variable, the summed logs of its columns' variances with divisor `rows`. */
  readonly logVariances: Float64Array;
  readonly rows: number;
  readonly penalty: number;
  readonly edgePenalty: number;
  /** Throws. Called with variables of which one is an exact linear function of the rest. */
  readonly refuseDependent: (variables: readonly number[]) => never;
}

/**
 * The BIC of a linear Gaussian model. A variable with several columns is scored jointly, which for the indicators
 * of a category is the degenerate Gaussian score of Andrews, Ramsey and Cooper (2019).
 */
export class GaussianScore implements IndexedScore {
  readonly size: number;
  private readonly input: GaussianScoreInput;
  private readonly width: number;
  private readonly slopeCost: number;
  /** Greedy choice among many candidates fits noise exactly once a family has nearly as many columns as rows. */
  private readonly mostColumns: number;
  private readonly columns: Int32Array;
  private factor = new Float64Array(0);
  private inverse = new Float64Array(0);
  private readonly sweep: Sweep;

  constructor(input: GaussianScoreInput) {
    this.input = input;
    this.size = input.starts.length - 1;
    this.width = input.starts[this.size];
    this.slopeCost = (input.penalty * Math.log(input.rows)) / 2;
    this.mostColumns = Math.floor(input.rows / 2);
    this.columns = new Int32Array(this.width);
    this.sweep = new Sweep(input.correlation, this.width);
  }

  local(node: number, parents: readonly number[]): number {
    const { starts, rows, logVariances, edgePenalty } = this.input;
    const count = this.listColumns(node, parents);
    const own = starts[node + 1] - starts[node];
    if (count > this.mostColumns && parents.length > 0) return -Infinity;
    const logShare = this.logResidual(count, count - own);
    if (Number.isNaN(logShare)) this.input.refuseDependent([...parents, node]);
    const logLikelihood = (-rows / 2) * (logShare + logVariances[node] + own * LOG_TWO_PI_E);
    return logLikelihood - this.slopeCost * own * (count - own) - edgePenalty * parents.length;
  }

  scanAdditions(node: number, parents: readonly number[], gains: Float64Array): void {
    const { size, width } = this;
    const { starts, rows, edgePenalty } = this.input;
    const count = this.listColumns(node, parents);
    const own = starts[node + 1] - starts[node];
    const room = this.mostColumns - count;
    if (room <= 0) {
      gains.fill(0);
      return;
    }
    this.sweep.run(this.columns, count - own, count);
    const { residuals } = this.sweep;
    const givenParents = (count - own) * width;
    const givenFamily = count * width;
    const cost = this.slopeCost * own;
    // Comparing variances spares a logarithm for each of the many candidates that gain nothing.
    const breakEven = Math.exp((-2 * (cost + edgePenalty)) / rows);
    for (let x = 0; x < size; x++) {
      if (gains[x] === 0) continue;
      const first = starts[x];
      const span = starts[x + 1] - first;
      let logRatio = 0;
      if (span === 1) {
        const left = residuals[givenFamily + first];
        const before = residuals[givenParents + first];
        if (left > RANK_TOLERANCE && left >= breakEven * before) {
          gains[x] = -cost - edgePenalty;
          continue;
        }
        logRatio = left > RANK_TOLERANCE ? Math.log(before / left) : Number.NaN;
      } else if (span <= room) {
        logRatio =
          this.logBlockResidual(first, span, count - own) - this.logBlockResidual(first, span, count);
      }
      if (Number.isNaN(logRatio)) this.input.refuseDependent([...parents, node, x]);
      gains[x] = (rows / 2) * logRatio - cost * span - edgePenalty;
    }
  }

  /** With one column each, a parent's partial correlation with the node follows from the family's inverse. */
  scanRemovals(node: number, parents: readonly number[]): number[] | null {
    const { starts, rows, edgePenalty } = this.input;
    const count = this.listColumns(node, parents);
    const isSingle = (variable: number) => starts[variable + 1] - starts[variable] === 1;
    if (!isSingle(node) || !parents.every(isSingle)) return null;
    if (Number.isNaN(this.logResidual(count, count))) return null;
    if (this.inverse.length < count * count) this.inverse = new Float64Array(4 * count * count);
    const inverse = choleskyInverse(this.factor, count, this.inverse);
    const last = (count - 1) * count;
    const gains: number[] = [];
    for (let i = 0; i < parents.length; i++) {
      const explained = inverse[last + i] ** 2 / (inverse[last + count - 1] * inverse[i * count + i]);
      gains.push((rows / 2) * Math.log(1 - explained) + this.slopeCost + edgePenalty);
    }
    return gains;
  }

  isFull(node: number, parents: readonly number[]): boolean {
    return this.listColumns(node, parents) >= this.mostColumns;
  }

  /** Lists the parents' columns and then the node's, and returns how many there are. */
  private listColumns(node: number, parents: readonly number[]): number {
    const { columns } = this;
    const { starts } = this.input;
    let count = 0;
    for (let i = 0; i <= parents.length; i++) {
      const variable = i < parents.length ? parents[i] : node;
      for (let column = starts[variable]; column < starts[variable + 1]; column++) columns[count++] = column;
    }
    return count;
  }

  /** The log-determinant of the listed columns from `first` on, given those before. NaN if any is dependent. */
  private logResidual(count: number, first: number): number {
    const { columns, width } = this;
    const { correlation } = this.input;
    const factor = this.factorOfSize(count);
    for (let i = 0; i < count; i++) {
      const row = columns[i] * width;
      for (let j = 0; j <= i; j++) factor[i * count + j] = correlation[row + columns[j]];
    }
    return logPivots(factor, count, first);
  }

  /** The log-determinant of a block of columns, given the first `depth` swept columns. */
  private logBlockResidual(first: number, span: number, depth: number): number {
    const { width } = this;
    const { loadings } = this.sweep;
    const { correlation } = this.input;
    const factor = this.factorOfSize(span);
    for (let i = 0; i < span; i++) {
      for (let j = 0; j <= i; j++) {
        let rest = correlation[(first + i) * width + first + j];
        for (let at = first; at < depth * width; at += width) rest -= loadings[at + i] * loadings[at + j];
        factor[i * span + j] = rest;
      }
    }
    return logPivots(factor, span, 0);
  }

  private factorOfSize(count: number): Float64Array {
    if (this.factor.length < count * count) this.factor = new Float64Array(4 * count * count);
    return this.factor;
  }
}

/** Factors a matrix in place, and sums the logs of its squared pivots from `first` on. NaN if it is singular. */
function logPivots(matrix: Float64Array, size: number, first: number): number {
  if (!choleskyInPlace(matrix, size)) return Number.NaN;
  let sum = 0;
  for (let i = 0; i < size; i++) {
    const pivot = matrix[i * size + i] ** 2;
    if (pivot <= RANK_TOLERANCE) return Number.NaN;
    if (i >= first) sum += Math.log(pivot);
  }
  return sum;
}
