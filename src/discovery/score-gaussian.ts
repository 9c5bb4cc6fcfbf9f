import { choleskyInPlace, RANK_TOLERANCE } from "../numeric/cholesky.ts";
import type { IndexedScore } from "./score-indexed.ts";

const LOG_TWO_PI_E = /* @__PURE__ */ Math.log(2 * Math.PI * Math.E);

export interface GaussianScoreInput {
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
  /** One row per column of the family: the part of every column that it explains, beyond the rows before it. */
  private loadings = new Float64Array(0);
  /** The columns whose rows `loadings` holds from the last scan. */
  private readonly swept: Int32Array;
  private sweptCount = 0;
  private readonly givenParents: Float64Array;
  private readonly givenFamily: Float64Array;

  constructor(input: GaussianScoreInput) {
    this.input = input;
    this.size = input.starts.length - 1;
    this.width = input.starts[this.size];
    this.slopeCost = (input.penalty * Math.log(input.rows)) / 2;
    this.mostColumns = Math.floor(input.rows / 2);
    this.columns = new Int32Array(this.width);
    this.swept = new Int32Array(this.width);
    this.givenParents = new Float64Array(this.width);
    this.givenFamily = new Float64Array(this.width);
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
    const { givenParents, givenFamily, size } = this;
    const { starts, rows, edgePenalty } = this.input;
    const count = this.listColumns(node, parents);
    const own = starts[node + 1] - starts[node];
    const room = this.mostColumns - count;
    if (room <= 0) {
      gains.fill(0);
      return;
    }
    this.sweep(count, count - own);
    const cost = this.slopeCost * own;
    // Comparing variances spares a logarithm for each of the many candidates that gain nothing.
    const breakEven = Math.exp((-2 * (cost + edgePenalty)) / rows);
    for (let x = 0; x < size; x++) {
      if (gains[x] === 0) continue;
      const first = starts[x];
      const span = starts[x + 1] - first;
      let logRatio = 0;
      if (span === 1) {
        if (!(givenFamily[first] > RANK_TOLERANCE)) logRatio = Number.NaN;
        else if (givenFamily[first] < breakEven * givenParents[first])
          logRatio = Math.log(givenParents[first] / givenFamily[first]);
      } else if (span <= room) {
        logRatio =
          this.logBlockResidual(first, span, count - own) - this.logBlockResidual(first, span, count);
      }
      if (Number.isNaN(logRatio)) this.input.refuseDependent([...parents, node, x]);
      gains[x] = (rows / 2) * logRatio - cost * span - edgePenalty;
    }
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

  /** The log-determinant of a block of columns, given the first `depth` listed columns. */
  private logBlockResidual(first: number, span: number, depth: number): number {
    const { loadings, width } = this;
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

  /** Fills every column's residual variance, given the first `parentCount` listed columns and given all. */
  private sweep(count: number, parentCount: number): void {
    const { columns, swept, width, givenFamily } = this;
    if (this.loadings.length < count * width) {
      this.loadings = new Float64Array(2 * count * width);
      this.sweptCount = 0;
    }
    const { loadings } = this;
    let kept = 0;
    while (kept < count && kept < this.sweptCount && swept[kept] === columns[kept]) kept++;
    givenFamily.fill(1);
    for (let depth = 0; depth < count; depth++) {
      if (depth === parentCount) this.givenParents.set(givenFamily);
      if (depth >= kept) this.fillLoadings(depth, columns[depth]);
      const row = depth * width;
      for (let j = 0; j < width; j++) givenFamily[j] -= loadings[row + j] * loadings[row + j];
    }
    this.sweptCount = count;
  }

  private fillLoadings(depth: number, column: number): void {
    const { loadings, width } = this;
    const { correlation } = this.input;
    const row = depth * width;
    const scale = 1 / Math.sqrt(this.givenFamily[column]);
    for (let j = 0; j < width; j++) loadings[row + j] = scale * correlation[column * width + j];
    let earlier = 0;
    // Two earlier rows at a time halve the traffic on this one.
    for (; earlier + width < row; earlier += 2 * width) {
      const next = earlier + width;
      const a = scale * loadings[earlier + column];
      const b = scale * loadings[next + column];
      for (let j = 0; j < width; j++) loadings[row + j] -= a * loadings[earlier + j] + b * loadings[next + j];
    }
    if (earlier < row) {
      const a = scale * loadings[earlier + column];
      for (let j = 0; j < width; j++) loadings[row + j] -= a * loadings[earlier + j];
    }
    this.swept[depth] = column;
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
