// Variables as blocks of numeric columns, their partial covariances, and exact dependence among them.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { countedRows, fullInformationMomentsOf, type Moments, selectMoments } from "../../data/moments.ts";
import { type Labels, labelsByValue } from "../../data/table/labels.ts";
import type { Column } from "../../data/table/types.ts";
import { completeRows, refuseConstant } from "../../model/frame.ts";
import { dummyColumns } from "../../model/terms.ts";
import { correlationOf, covarianceOf } from "../../numeric/covariance.ts";
import { gather } from "../../numeric/grouping.ts";
import { findDependencies, RANK_TOLERANCE, submatrix } from "../../numeric/linalg/cholesky.ts";
import {
  checkVariableCount,
  chooseNames,
  refuseDependent,
  type TestOptions,
  type TestSample,
  type TestVariables,
} from "./sample.ts";
import { type TestEngine, type TestResult, untestable } from "./test.ts";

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
function numberColumns(blocks: readonly (readonly unknown[])[]): number[][] {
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
  const { names, nodes, rows, notes, progress } = sample;
  const { columns, members, owners } = expandSample(sample, expand);
  checkVariableCount(columns.length);
  const covariance =
    sample.gaps === "perTest"
      ? null
      : (sample.gaps
          ? fullInformationMomentsOf(columns, owners, progress)
          : covarianceOf(columns, undefined, progress)
        ).covariance;
  return {
    names,
    nodes,
    rows,
    notes,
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
export class PartialCovariances {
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

/** Above this many columns, the cubic check of all of them would outlast a sparse search, which refuses what it meets. */
export const MOST_CHECKED_COLUMNS = 250;
const FEWEST_TELLING_ROWS = 30;

/**
 * A variable whose every column is a linear function of other variables, followed by those. Empty if there is
 * none, as where two categories only share a rare level.
 * @param members - Each variable's columns in the matrix.
 */
export function findDetermined(
  covariance: Float64Array,
  width: number,
  members: readonly (readonly number[])[],
): number[] {
  const involved = new Set(findDependencies(covariance, width).flatMap(({ column, on }) => [column, ...on]));
  for (const [variable, block] of members.entries()) {
    if (!block.every((column) => involved.has(column))) continue;
    const order = [...members.keys()].filter((other) => other !== variable).concat(variable);
    const owners = order.flatMap((owner) => members[owner].map(() => owner));
    const columns = order.flatMap((owner) => members[owner]);
    const own = findDependencies(submatrix(covariance, width, columns), width).filter(
      ({ column }) => owners[column] === variable,
    );
    if (own.length === block.length)
      return [...new Set([variable, ...own.flatMap(({ on }) => on.map((column) => owners[column]))])];
  }
  return [];
}

/** The names of a variable that others among those given determine, and of those others. Empty if there is none. */
function determinedAmong(blocks: Blocks, variables: readonly number[]): string[] {
  const partial = new PartialCovariances(blocks);
  partial.load(variables);
  if (partial.rows <= partial.size + 1) return [];
  const members = numberColumns(variables.map((variable) => blocks.members[variable]));
  return findDetermined(partial.matrix, partial.size, members).map((index) => blocks.names[variables[index]]);
}

/** Refuses a test whose x or y is determined in its `rows`, naming just the variables involved. */
export function handleDetermined(
  blocks: Blocks,
  rows: number,
  x: number,
  y: number,
  given: readonly number[],
): TestResult {
  // In the few rows that deletion may leave, codes agree by chance.
  if (rows < blocks.rows && rows < FEWEST_TELLING_ROWS + given.length) return untestable(rows);
  const variables = [x, y, ...given];
  const involved = determinedAmong(blocks, variables);
  return refuseDependent(
    involved.length > 1 ? involved : variables.map((variable) => blocks.names[variable]),
  );
}

/** Refuses a dependency that takes in a whole variable. Two categories may share a rare level. */
export function checkBlocks(blocks: Blocks): void {
  if (blocks.width > MOST_CHECKED_COLUMNS || blocks.correlation === null) return;
  const involved = determinedAmong(blocks, [...blocks.names.keys()]);
  if (involved.length > 1) refuseDependent(involved);
}

/** One test of x and y, from the covariances of the given variables, x and y, loaded in that order. */
type BlockTest = (partial: PartialCovariances, x: number, y: number, given: readonly number[]) => TestResult;

/** The engine of a test that reads nothing but covariances. */
export function blockEngine(method: string, blocks: Blocks, cost: number, test: BlockTest): TestEngine {
  const { names, nodes, rows, notes } = blocks;
  const partial = new PartialCovariances(blocks);
  return {
    names,
    nodes,
    rows,
    notes,
    method,
    cost,
    measure(x, y, given) {
      partial.load([...given, x, y]);
      return test(partial, x, y, given);
    },
    checkDependencies: () => checkBlocks(blocks),
  };
}
