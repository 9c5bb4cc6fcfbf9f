import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { countedRows, fullInformationMomentsOf, type Moments, selectMoments } from "../../data/moments.ts";
import { type Labels, labelsByValue } from "../../data/table/labels.ts";
import type { Column } from "../../data/table/types.ts";
import { completeRows, refuseConstant } from "../../model/frame.ts";
import { dummyColumns } from "../../model/terms.ts";
import { correlationOf, covarianceOf } from "../../numeric/covariance.ts";
import { gather } from "../../numeric/grouping.ts";
import { RANK_TOLERANCE, submatrix } from "../../numeric/linalg/cholesky.ts";
import type { TestVariables } from "./sample.ts";
import {
  checkVariableCount,
  chooseNames,
  type TestOptions,
  type TestSample,
  testVariables,
} from "./sample.ts";

const MOST_LEVELS = 100;

/** Variables as blocks of numeric columns: one for a number, and dummies for a category. */
export interface Blocks extends TestVariables {
  /** The columns of each variable. */
  readonly members: readonly (readonly number[])[];
  readonly width: number;
  /** Of all columns. Null when each test takes its own rows. */
  readonly correlation: Float64Array | null;
  /** The columns, NaN where missing. Null when no cell is missing. */
  readonly gapped: readonly Float64Array[] | null;
}

/** A column's values as categories, refusing one with too many to count. */
export function categoriesOf(column: Column, name: string): Labels {
  const labels = labelsByValue(column);
  if (labels.levels.length <= MOST_LEVELS) return labels;
  throw new CausalError(
    "wrong-type",
    `Column ${quote(name)} has ${labels.levels.length} distinct values, and this test takes at most ${MOST_LEVELS} categories. Group its values, or use mixedTest or fisherZ for a quantity.`,
  );
}

/** A number as it is, or a category as one dummy for each level but the first. */
export function expandColumn(column: Column, name: string): Float64Array[] {
  if (!("codes" in column)) return [column.values];
  const { codes, levels } = categoriesOf(column, name);
  return dummyColumns(codes, levels.length);
}

/** The positions of each block's columns, once the blocks are laid end to end. */
export function numberColumns(blocks: readonly (readonly unknown[])[]): number[][] {
  let next = 0;
  return blocks.map((block) => block.map(() => next++));
}

/** Correlations, refusing a column whose variance is zero or beyond floating point. */
function correlate(covariance: Float64Array, owners: readonly string[]): Float64Array {
  for (const [index, name] of owners.entries()) {
    const variance = covariance[index * (owners.length + 1)];
    if (variance === 0) refuseConstant(name);
    if (variance > 1e-300 && variance < Infinity) continue;
    throw new CausalError(
      "invalid-value",
      `Column ${quote(name)} is too large or small to square. Rescale it.`,
    );
  }
  return correlationOf(covariance, owners.length);
}

/** All the variables' numeric columns end to end, with the positions of each variable's and each column's owner. */
export function expandSample({ columns, names }: TestSample, expand = expandColumn) {
  const expanded = columns.map((column, index) => expand(column, names[index]));
  const owners = expanded.flatMap((block, index) => block.map(() => names[index]));
  return { columns: expanded.flat(), members: numberColumns(expanded), owners };
}

export function blocksOf(sample: TestSample, expand = expandColumn): Blocks {
  const { columns, members, owners } = expandSample(sample, expand);
  checkVariableCount(columns.length);
  const covariance =
    sample.gaps === "perTest"
      ? null
      : (sample.gaps ? fullInformationMomentsOf(columns, owners) : covarianceOf(columns)).covariance;
  return {
    ...testVariables(sample),
    members,
    width: columns.length,
    correlation: covariance && correlate(covariance, owners),
    gapped: sample.gaps && columns,
  };
}

export function blocksOfMoments(moments: Moments, options: TestOptions): Blocks {
  const { names, nodes } = chooseNames(options, () => moments.names);
  const selected = selectMoments(moments, names);
  return {
    names,
    nodes,
    rows: countedRows(selected),
    notes: selected.notes,
    members: names.map((_, index) => [index]),
    width: names.length,
    correlation: correlate(selected.covariance, names),
    gapped: null,
  };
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
