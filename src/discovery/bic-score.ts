import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { checkNumber, checkOptions } from "../core/options.ts";
import { expandColumn } from "../independence/blocks.ts";
import { chooseNames, refuseConstant, refuseDependent, type Sample } from "../independence/sample.ts";
import { findDependencies, submatrix } from "../numeric/cholesky.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import { emMoments } from "../numeric/em-moments.ts";
import { crossProducts } from "../numeric/product.ts";
import { extent } from "../numeric/summary.ts";
import { isMoments, type Moments, readMoments } from "../table/moments.ts";
import type { Data } from "../table/types.ts";
import { type DataScore, type PreparedDataScore, publishScore } from "./score.ts";
import { type CovarianceInput, type Penalties, scoreOfCovariance } from "./score-covariance.ts";
import { excluding } from "./score-indexed.ts";
import {
  checkLevelCount,
  checkRowCount,
  checkVariableCount,
  readScoredSample,
  SCORED_KEYS,
  type ScoredColumns,
} from "./score-sample.ts";

/** Above this, the cubic check of all columns would outlast a sparse search, which refuses what it meets. */
const MOST_CHECKED_COLUMNS = 250;

export interface BicScoreOptions extends ScoredColumns {
  /** Each slope costs `penalty * ln(rows) / 2`; 1 is the textbook BIC. Default 2. */
  readonly penalty?: number;
  /** Subtracted for each edge, however many slopes it has: the log odds against it. Default 0. */
  readonly edgePenalty?: number;
}

/** The covariances of a score's variables, which are in name order. */
export interface NamedCovariance extends CovarianceInput, Pick<Sample, "names" | "nodes" | "notes"> {}

export function covarianceOfMoments(moments: Moments, options: ScoredColumns): NamedCovariance {
  if (options.ranks) throw new CausalError("invalid-option", "ranks needs rows of data, not moments.");
  const { names, nodes } = chooseNames(options, () => moments.names);
  checkVariableCount(names.length);
  const { rows, covariance, notes } = readMoments(moments, { names });
  checkRowCount(rows);
  for (const [index, name] of names.entries())
    if (!(covariance[index * (names.length + 1)] > 0)) refuseConstant(name);
  return { names, nodes, rows, covariance, blocks: names.map((_, index) => [index]), notes };
}

/** Counting every row would overstate what is known about a pair that is seldom seen together, and invent edges. */
function estimateWithGaps(
  columns: readonly Float64Array[],
): Pick<NamedCovariance, "rows" | "covariance" | "notes"> {
  const present = columns.map((values) => values.map((value) => (Number.isNaN(value) ? 0 : 1)));
  const rows = Math.round(extent(crossProducts(present, new Float64Array(columns.length)))[0]);
  checkRowCount(rows, "rows that have both of any two columns");
  const { covariance, status } = emMoments(columns);
  if (status !== "converged") {
    throw new CausalError(
      status === "singular" ? "dependent-columns" : "not-converged",
      'The covariances cannot be estimated: too many cells are missing, or a column is an exact function of others. Use fewer columns, or missing: "drop".',
    );
  }
  const message = `Covariances come from every cell by maximum likelihood. The score counts ${rows} of the ${columns[0].length} rows: the fewest that any two columns share.`;
  const notes: Note[] = [{ code: "missing-cells", message }];
  return { rows, covariance: covariance.map((value) => (value * rows) / (rows - 1)), notes };
}

export function covarianceOfSample(sample: Sample): NamedCovariance {
  const { names, nodes, rows, notes } = sample;
  const expanded = sample.columns.map((column, index) => expandColumn(column, names[index]));
  for (const [index, block] of expanded.entries()) checkLevelCount(names[index], block.length + 1, rows);
  let width = 0;
  const blocks = expanded.map((block) => block.map(() => width++));
  const columns = expanded.flat();
  if (sample.gaps !== null) return { names, nodes, blocks, ...estimateWithGaps(columns) };
  return { names, nodes, blocks, rows, notes, covariance: covarianceOf(columns).covariance };
}

/** The variables that determine all the columns of `variable`, or null if the others leave some of it free. */
function determinersOf(
  { covariance, blocks }: CovarianceInput,
  width: number,
  variable: number,
): number[] | null {
  const order = [...excluding([...blocks.keys()], variable), variable];
  const owners = order.flatMap((owner) => blocks[owner].map(() => owner));
  const reordered = submatrix(
    covariance,
    width,
    order.flatMap((owner) => blocks[owner]),
  );
  const own = findDependencies(reordered, width).filter(({ column }) => owners[column] === variable);
  return own.length < blocks[variable].length
    ? null
    : own.flatMap(({ on }) => on.map((column) => owners[column]));
}

export function prepareBic(input: NamedCovariance, penalties: Penalties): PreparedDataScore {
  const { names, nodes, rows, notes, blocks, covariance } = input;
  const refuse = (variables: readonly number[]) =>
    refuseDependent([...new Set(variables)].map((variable) => names[variable]));
  const width = Math.round(Math.sqrt(covariance.length));
  const isCheckable = width <= MOST_CHECKED_COLUMNS && width + 1 < rows;
  const dependencies = isCheckable ? findDependencies(covariance, width) : [];
  const involved = new Set(dependencies.flatMap(({ column, on }) => [column, ...on]));
  for (const [variable, block] of blocks.entries()) {
    const determiners = block.every((column) => involved.has(column))
      ? determinersOf(input, width, variable)
      : null;
    if (determiners !== null) refuse([variable, ...determiners]);
  }
  // What is left is two categories that share a rare level, where neither determines the other.
  const indexed = scoreOfCovariance(input, penalties, dependencies.length > 0 ? undefined : refuse);
  return { method: "bic", names, nodes, indexed, rows, notes };
}

export function checkPenalty(penalty: number): number {
  return checkNumber("penalty", penalty, { above: 0, atMost: 1e6 });
}

/**
 * The BIC of a linear Gaussian model: log-likelihood - penalty × slopes × ln(rows) / 2. A category becomes
 * dummies, less one, that are scored together. A variable and its parents may have half as many columns as rows.
 *
 * @example
 * bicScore(students).local("exam", ["prior", "posts"]);
 * @see Andrews, Ramsey and Cooper (2019), "Learning high-dimensional directed acyclic graphs with mixed data-types".
 */
export function bicScore(data: Data | Moments, options: BicScoreOptions = {}): DataScore {
  checkOptions("bicScore", options, ["penalty", "edgePenalty", ...SCORED_KEYS]);
  const penalty = checkPenalty(options.penalty ?? 2);
  const edgePenalty = checkNumber("edgePenalty", options.edgePenalty ?? 0, { atLeast: 0, atMost: 1e6 });
  const input = isMoments(data)
    ? covarianceOfMoments(data, options)
    : covarianceOfSample(readScoredSample(data, options));
  return publishScore(prepareBic(input, { penalty, edgePenalty }));
}
