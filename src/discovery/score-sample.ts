import { CausalError } from "../core/error.ts";
import { checkChoice, checkFlag } from "../core/options.ts";
import { counted, quote } from "../core/wording.ts";
import { checkVariableCount, readSample, type Sample } from "../independence/sample.ts";
import { normalScoresOf } from "../numeric/normal-scores.ts";
import { numberColumn } from "../table/build.ts";
import { findMissing, refuseMissing } from "../table/missing.ts";
import type { Data } from "../table/types.ts";

const FEWEST_ROWS = 6;

export interface ScoredColumns {
  /** The columns to use. Default: all. */
  readonly columns?: readonly string[];
  /**
   * `"error"` (default) refuses a missing cell, and `"drop"` drops incomplete rows. `"ml"` estimates covariances
   * from every cell, and counts as the sample the fewest rows that any two columns share.
   */
  readonly missing?: "error" | "drop" | "ml";
  /** Replaces each number column by the normal scores of its ranks, for skewed counts and outliers. Default false. */
  readonly ranks?: boolean;
}

export const SCORED_KEYS = ["columns", "missing", "ranks"] as const;

export function checkRowCount(rows: number, counting = "rows"): void {
  if (rows >= FEWEST_ROWS) return;
  throw new CausalError(
    "too-few-rows",
    `A score needs at least ${FEWEST_ROWS} ${counting}, got ${rows}. Add rows.`,
  );
}

/** Refuses a category with so many levels that it is an id or a measurement. */
export function checkLevelCount(name: string, levels: number, rows: number): void {
  if (levels <= rows / 2) return;
  throw new CausalError(
    "wrong-type",
    `Column ${quote(name)} has ${levels} distinct values in ${counted(rows, "row")}, too many for a category. Merge levels, or leave it out if it is an id.`,
  );
}

/** The chosen columns in name order, checked. Scores compare models, so they cannot drop rows test by test. */
export function readScoredSample(
  data: Data,
  { columns, missing = "error", ranks = false }: ScoredColumns,
): Sample {
  checkChoice("missing", missing, ["error", "drop", "ml"]);
  // Gaps are let through, to be refused here with a remedy that suits a score.
  const sample = readSample(data, { columns, missing: missing === "error" ? "perTest" : missing });
  if (sample.gaps === "perTest") {
    const gapped = sample.columns.findIndex((column) => findMissing(column) >= 0);
    refuseMissing(sample.names[gapped], findMissing(sample.columns[gapped]));
  }
  checkVariableCount(sample.names.length);
  checkRowCount(sample.rows);
  return checkFlag("ranks", ranks) ? withNormalScores(sample) : sample;
}

function withNormalScores(sample: Sample): Sample {
  const scores = normalScoresOf(
    sample.columns.flatMap((column) => (column.type === "number" ? [column.values] : [])),
  );
  let next = 0;
  const columns = sample.columns.map((column) =>
    column.type === "number" ? numberColumn(scores[next++]) : column,
  );
  return { ...sample, columns };
}
