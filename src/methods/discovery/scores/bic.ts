import { CausalError } from "../../../core/error.ts";
import { formatCount } from "../../../core/number-format.ts";
import { aNumber, optional, parseOptions } from "../../../core/schema.ts";
import {
  countedRows,
  type FullInformationMoments,
  fullInformationMomentsOf,
  isMoments,
  type Moments,
  type PackedMoments,
  readMoments,
} from "../../../data/moments.ts";
import { countLevels } from "../../../data/table/labels.ts";
import type { Data } from "../../../data/table/types.ts";
import { refuseConstant } from "../../../model/frame.ts";
import { covarianceOf } from "../../../numeric/covariance.ts";
import { findDependencies, submatrix } from "../../../numeric/linalg/cholesky.ts";
import {
  categoriesOf,
  expandSample,
  findDetermined,
  MOST_CHECKED_COLUMNS,
} from "../../independence/blocks.ts";
import {
  checkVariableCount,
  chooseNames,
  refuseDependent,
  type TestSample,
  type TestVariables,
} from "../../independence/sample.ts";
import type { IndexedScore } from "./families.ts";
import { GaussianScore } from "./gaussian.ts";
import {
  checkLevelCount,
  checkRowCount,
  type DataScore,
  edgePenaltyField,
  type PreparedDataScore,
  publishScore,
  readScoredSample,
  type ScoredColumns,
  scoredFields,
} from "./score.ts";

/** Keeps every residual variance positive where exact dependence is not refused. */
const RIDGE = 1e-5;

interface CovarianceInput {
  /** Of the coded columns, row-major, with divisor `rows - 1`. */
  readonly covariance: Float64Array;
  readonly rows: number;
  /** Each variable's columns: one for a number, the indicators less one for a category. */
  readonly blocks: readonly (readonly number[])[];
}

export interface Penalties {
  /** Each slope costs `penalty * ln(rows) / 2`. */
  readonly penalty: number;
  /** Each edge costs this much more, however many slopes it has. */
  readonly edgePenalty: number;
}

/**
 * What a search charges when it is given data: the plain BIC, and a prior against edges that grows with the
 * number of pairs that could be joined by chance. This is the extended BIC of Chen and Chen (2008), less a constant.
 */
export function defaultPenalties(variables: number): Penalties {
  return { penalty: 1, edgePenalty: Math.max(0, 2 * Math.log(variables / 10)) };
}

/** A block without the columns that are constant or that its others determine, as when a resample lacks a level. */
function usableColumns(covariance: Float64Array, width: number, block: readonly number[]): readonly number[] {
  if (block.length === 1) return covariance[block[0] * (width + 1)] > 0 ? block : [];
  const dependencies = findDependencies(submatrix(covariance, width, block), block.length);
  return block.filter((_, position) => !dependencies.some(({ column }) => column === position));
}

/**
 * The Gaussian or mixed BIC from a ready covariance matrix. A constant variable gets no edge.
 *
 * @param refuseDependent - Throws for variables of which one is an exact function of the rest. Without it a small
 * ridge keeps their score finite, so that no resample fails.
 */
export function scoreOfCovariance(
  { covariance, rows, blocks }: CovarianceInput,
  { penalty, edgePenalty }: Penalties = defaultPenalties(blocks.length),
  refuseDependent?: (variables: readonly number[]) => never,
): IndexedScore {
  const fullWidth = Math.round(Math.sqrt(covariance.length));
  const columns: number[] = [];
  const starts = new Int32Array(blocks.length + 1);
  const logVariances = new Float64Array(blocks.length);
  for (const [variable, block] of blocks.entries()) {
    for (const column of usableColumns(covariance, fullWidth, block)) {
      columns.push(column);
      logVariances[variable] += Math.log((covariance[column * (fullWidth + 1)] * (rows - 1)) / rows);
    }
    starts[variable + 1] = columns.length;
  }
  const correlation = correlationAmong(covariance, fullWidth, columns, refuseDependent ? 0 : RIDGE);
  const input = { correlation, starts, logVariances, rows, penalty, edgePenalty };
  return new GaussianScore({ ...input, refuseDependent: refuseDependent ?? refuseIndefinite });
}

function refuseIndefinite(): never {
  throw new CausalError(
    "invalid-value",
    "The covariance matrix is not positive semidefinite. Compute it from one set of rows.",
  );
}

/** Picks, reorders and scales in one pass, since the matrix may have millions of entries. */
function correlationAmong(
  covariance: Float64Array,
  width: number,
  columns: number[],
  ridge: number,
): Float64Array {
  const count = columns.length;
  const scales = new Float64Array(count);
  for (let i = 0; i < count; i++)
    scales[i] = 1 / Math.sqrt(covariance[columns[i] * (width + 1)] * (1 + ridge));
  const correlation = new Float64Array(count * count);
  for (let i = 0; i < count; i++) {
    const row = columns[i] * width;
    for (let j = 0; j < count; j++)
      correlation[i * count + j] = covariance[row + columns[j]] * (scales[i] * scales[j]);
    correlation[i * count + i] = 1;
  }
  return correlation;
}

export interface BicScoreOptions extends ScoredColumns {
  /** Each slope costs `penalty * ln(rows) / 2`; 1 is the textbook BIC. Default 2. */
  readonly penalty?: number;
  /** Subtracted for each edge, however many slopes it has: the log odds against it. Default 0. */
  readonly edgePenalty?: number;
}

type NamedCovariance = CovarianceInput & TestVariables;

export function covarianceOfMoments(moments: Moments, options: ScoredColumns): NamedCovariance {
  if (options.ranks) throw new CausalError("invalid-option", "ranks needs rows of data, not moments.");
  const { names, nodes } = chooseNames(options, () => moments.names);
  checkVariableCount(names.length);
  const { rows, covariance, notes } = withCountedRows(readMoments(moments, { names }));
  checkRowCount(rows);
  for (const [index, name] of names.entries())
    if (!(covariance[index * (names.length + 1)] > 0)) refuseConstant(name);
  return { names, nodes, rows, covariance, blocks: names.map((_, index) => [index]), notes };
}

/** Counts fewer rows where cells are missing, and keeps the maximum-likelihood covariances as they were. */
function withCountedRows(
  moments: FullInformationMoments | PackedMoments,
): Pick<NamedCovariance, "rows" | "covariance" | "notes"> {
  const { rows: all, covariance, notes } = moments;
  if (moments.sharedRows === undefined) return { rows: all, covariance, notes };
  const rows = countedRows(moments);
  checkRowCount(rows, "rows that have both of any two columns");
  const message = `Covariances come from every cell by maximum likelihood. The score counts ${formatCount(rows)} of the ${formatCount(all)} rows: the fewest that any two columns share.`;
  const scale = ((all - 1) / all) * (rows / (rows - 1));
  return {
    rows,
    covariance: covariance.map((value) => value * scale),
    notes: [{ code: "missing-cells", message }, ...notes],
  };
}

export function covarianceOfSample(sample: TestSample): NamedCovariance {
  const { names, nodes, rows, notes, progress } = sample;
  const { columns, members: blocks, owners } = expandSample(sample);
  for (const [index, block] of blocks.entries()) checkLevelCount(names[index], block.length + 1, rows);
  if (sample.gaps === null)
    return {
      names,
      nodes,
      blocks,
      rows,
      notes,
      covariance: covarianceOf(columns, undefined, progress).covariance,
    };
  return { names, nodes, blocks, ...withCountedRows(fullInformationMomentsOf(columns, owners, progress)) };
}

/** @param scored - The covariances to score, where they are not quite those that are checked. */
export function prepareBic(
  input: NamedCovariance,
  penalties: Penalties,
  scored = input.covariance,
): PreparedDataScore {
  const { names, nodes, rows, notes, blocks, covariance } = input;
  const refuse = (variables: readonly number[]) =>
    refuseDependent([...new Set(variables)].map((variable) => names[variable]));
  const width = Math.round(Math.sqrt(covariance.length));
  const isCheckable = width <= MOST_CHECKED_COLUMNS && width + 1 < rows;
  const isSingular = isCheckable && findDependencies(covariance, width).length > 0;
  const determined = isSingular ? findDetermined(covariance, width, blocks) : [];
  if (determined.length > 0) refuse(determined);
  // What is left is two categories that share a rare level, where neither determines the other.
  const scoredInput = { ...input, covariance: scored };
  const indexed = scoreOfCovariance(scoredInput, penalties, isSingular ? undefined : refuse);
  return { method: "bic", names, nodes, indexed, rows, notes };
}

export const aPenalty = () => aNumber({ above: 0, atMost: 1e6 });

/**
 * Scores graphs of numbers and categories, for `ges` and `boss`. This is the BIC of a linear Gaussian model:
 * log-likelihood - penalty × slopes × ln(rows) / 2. A category becomes dummies, less one, that are scored together. A
 * variable and its parents may have half as many columns as rows.
 *
 * @remarks
 * It needs 6 rows. It refuses a constant column, a column that others determine, and a category with over 100 levels
 * or more than half the rows. It overrates a chance meeting of two rare levels. So a search that is given data and no
 * `penalty` raises the variance of each rare level to that of a level with √(rows / ln rows) members.
 *
 * @example
 * ```ts
 * bicScore(students).local("exam", ["prior", "posts"]);
 * ```
 * @see Andrews, Ramsey and Cooper (2019), "Learning high-dimensional directed acyclic graphs with mixed data-types".
 */
export function bicScore(data: Data | Moments, options: BicScoreOptions = {}): DataScore {
  const { penalty, edgePenalty } = parseOptions("bicScore", options, {
    penalty: optional(aPenalty(), 2),
    ...edgePenaltyField(),
    ...scoredFields(),
  });
  const input = isMoments(data)
    ? covarianceOfMoments(data, options)
    : covarianceOfSample(readScoredSample(data, options));
  return publishScore(prepareBic(input, { penalty, edgePenalty }));
}

/** For each variable, the rows at each of its levels; none for a number. */
export function levelCountsOf({ columns, names }: TestSample): number[][] {
  return columns.map((column, variable) => {
    if (column.type === "number") return [];
    const { codes, levels } = categoriesOf(column, names[variable]);
    return [...countLevels(codes, levels.length)];
  });
}

/**
 * Covariances in which no level's indicator varies less than that of a level with √(rows / ln rows) members.
 * A Gaussian score gains rows / 2km when levels with k and m members share one row, which for rare levels is far
 * beyond the evidence. With this floor that gain is about the cost of one slope, and equivalent DAGs still tie.
 */
export function steadyRareLevels(
  { covariance, blocks, rows }: CovarianceInput,
  levelCounts: readonly (readonly number[])[],
): Float64Array {
  if (levelCounts.every((counts) => counts.length === 0)) return covariance;
  const steadied = covariance.slice();
  const width = Math.round(Math.sqrt(covariance.length));
  const floor = Math.sqrt(rows / Math.log(rows));
  for (const [variable, counts] of levelCounts.entries()) {
    const commonest = counts.indexOf(Math.max(...counts));
    for (const [level, count] of counts.entries()) {
      if (level === commonest || count >= floor) continue;
      // The noise moves rows between this level and the commonest, so it does not matter which level has no dummy.
      const dummies = [level, commonest].filter((code) => code > 0).map((code) => blocks[variable][code - 1]);
      for (const i of dummies)
        for (const j of dummies) steadied[i * width + j] += ((i === j ? 1 : -1) * (floor - count)) / rows;
    }
  }
  return steadied;
}
