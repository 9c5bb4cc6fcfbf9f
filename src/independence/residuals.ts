import { RANK_TOLERANCE, submatrix } from "../numeric/cholesky.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import { gather, rowsWhere } from "../numeric/grouping.ts";
import type { Blocks } from "./blocks.ts";

/** The rows in which none of the columns is missing. */
export function completeRows(columns: readonly Float64Array[]): Int32Array {
  return rowsWhere(columns[0].length, (row) => columns.every((values) => !Number.isNaN(values[row])));
}

/** The covariances among the columns of a few variables, which are swept out one block at a time. */
export class Residuals {
  readonly blocks: Blocks;
  rows = 0;
  size = 0;
  /** Only the lower triangle is kept up to date. */
  matrix: Float64Array = new Float64Array(0);
  /** The variance at or below which each column counts as explained. */
  readonly floors: number[] = [];
  /** The log-determinant of the independent columns in the last sweep. */
  logDeterminant = 0;

  constructor(blocks: Blocks) {
    this.blocks = blocks;
  }

  load(variables: readonly number[]): void {
    const { blocks } = this;
    const columns: number[] = [];
    for (const variable of variables) for (const column of blocks.members[variable]) columns.push(column);
    const size = columns.length;
    const { gapped, correlation } = blocks;
    const values = gapped && columns.map((column) => gapped[column]);
    const kept = values && completeRows(values);
    this.size = size;
    this.rows = kept?.length ?? blocks.rows;
    if (this.matrix.length < size * size) this.matrix = new Float64Array(size * size);
    if (correlation) submatrix(correlation, blocks.width, columns, this.matrix);
    else if (values && kept && kept.length > 1)
      this.matrix.set(covarianceOf(values.map((cells) => gather(cells, kept))).covariance);
    for (let i = 0; i < size; i++) this.floors[i] = RANK_TOLERANCE * this.matrix[i * size + i];
  }

  /** Regresses the columns from `start` up to `end` out of all later ones. Returns their rank. */
  sweep(start: number, end: number, matrix = this.matrix): number {
    const { size } = this;
    let rank = 0;
    this.logDeterminant = 0;
    for (let k = start; k < end; k++) {
      const pivot = matrix[k * size + k];
      if (!(pivot > this.floors[k])) continue;
      rank++;
      this.logDeterminant += Math.log(pivot);
      for (let i = k + 1; i < size; i++) {
        const slope = matrix[i * size + k] / pivot;
        for (let j = k + 1; j <= i; j++) matrix[i * size + j] -= slope * matrix[j * size + k];
      }
    }
    return rank;
  }

  /** Whether none of these columns varies in the test's rows, as can happen when rows are dropped. */
  isConstant(start: number, end: number): boolean {
    return this.floors.slice(start, end).every((floor) => floor === 0);
  }
}
