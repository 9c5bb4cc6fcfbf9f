import { CausalError } from "../core/error.ts";
import { checkNumber, checkOptions } from "../core/options.ts";
import { expandColumn, numberColumns } from "../independence/blocks.ts";
import { findDetermined, MOST_CHECKED_COLUMNS } from "../independence/determined.ts";
import {
  checkVariableCount,
  chooseNames,
  refuseConstant,
  refuseDependent,
  type Sample,
} from "../independence/sample.ts";
import { findDependencies } from "../numeric/cholesky.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import { countedRows } from "../regression/counted-moments.ts";
import { isMoments, type Moments, type PackedMoments, readMoments } from "../table/moments.ts";
import { type FullInformationMoments, fullInformationMomentsOf } from "../table/moments-missing.ts";
import type { Data } from "../table/types.ts";
import { type DataScore, type PreparedDataScore, publishScore } from "./score.ts";
import { type CovarianceInput, type Penalties, scoreOfCovariance } from "./score-covariance.ts";
import {
  checkLevelCount,
  checkRowCount,
  readScoredSample,
  SCORED_KEYS,
  type ScoredColumns,
} from "./score-sample.ts";

export interface BicScoreOptions extends ScoredColumns {
  /** Each slope costs `penalty * ln(rows) / 2`; 1 is the textbook BIC. Default 2. */
  readonly penalty?: number;
  /** Subtracted for each edge, however many slopes it has: the log odds against it. Default 0. */
  readonly edgePenalty?: number;
}

/** The covariances of a score's variables, which are in name order. */
interface NamedCovariance extends CovarianceInput, Pick<Sample, "names" | "nodes" | "notes"> {}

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
  const message = `Covariances come from every cell by maximum likelihood. The score counts ${rows} of the ${all} rows: the fewest that any two columns share.`;
  const scale = ((all - 1) / all) * (rows / (rows - 1));
  return {
    rows,
    covariance: covariance.map((value) => value * scale),
    notes: [{ code: "missing-cells", message }, ...notes],
  };
}

export function covarianceOfSample(sample: Sample): NamedCovariance {
  const { names, nodes, rows, notes } = sample;
  const expanded = sample.columns.map((column, index) => expandColumn(column, names[index]));
  for (const [index, block] of expanded.entries()) checkLevelCount(names[index], block.length + 1, rows);
  const blocks = numberColumns(expanded);
  const columns = expanded.flat();
  if (sample.gaps === null)
    return { names, nodes, blocks, rows, notes, covariance: covarianceOf(columns).covariance };
  const owners = blocks.flatMap((block, index) => block.map(() => names[index]));
  return { names, nodes, blocks, ...withCountedRows(fullInformationMomentsOf(columns, owners)) };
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
  const indexed = scoreOfCovariance(
    { ...input, covariance: scored },
    penalties,
    isSingular ? undefined : refuse,
  );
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
