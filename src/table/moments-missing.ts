import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { type ColumnMoments, covarianceOf } from "../numeric/covariance.ts";
import { emMoments } from "../numeric/em-moments.ts";
import { hasMissing, observedPairCounts } from "../numeric/missing-patterns.ts";
import { extent } from "../numeric/summary.ts";
import { checkHasRows } from "./missing.ts";
import { numbersOf, readFrom } from "./read.ts";
import { openSource } from "./source.ts";
import type { Data } from "./types.ts";

export interface FullInformationMoments extends ColumnMoments {
  readonly notes: Note[];
  /** The fewest rows that any two columns share, if a cell is missing. */
  readonly sharedRows?: number;
}

const FEWEST_SHARED_ROWS = 3;

function checkCoverage(
  columns: readonly Float64Array[],
  names: readonly string[],
  pairCounts: Float64Array,
): void {
  for (const [i, values] of columns.entries()) {
    const [min, max] = extent(values);
    if (min === max)
      throw new CausalError("constant-column", `Column ${quote(names[i])} never varies. Leave it out.`);
    for (let j = i; j >= 0; j--) {
      const shared = pairCounts[i * columns.length + j];
      if (shared >= FEWEST_SHARED_ROWS) continue;
      throw new CausalError(
        "too-few-rows",
        `Only ${shared} rows have a value for ${quoteAll([...new Set([names[j], names[i]])])}, too few for a covariance. Leave one out.`,
      );
    }
  }
}

/** Full-information moments of columns in which NaN is missing, with divisor `rows - 1`. */
export function fullInformationMomentsOf(
  columns: readonly Float64Array[],
  names: readonly string[],
): FullInformationMoments {
  const gapped = names.filter((_, index) => hasMissing(columns[index]));
  if (gapped.length === 0 && columns[0]?.length > 1) return { ...covarianceOf(columns), notes: [] };
  const pairCounts = observedPairCounts(columns);
  checkCoverage(columns, names, pairCounts);
  const { rows, means, covariance, status } = emMoments(columns);
  if (status !== "converged") {
    const cause =
      status === "singular"
        ? "some columns determine another in the rows that have them"
        : "too many cells are missing";
    throw new CausalError(
      status === "singular" ? "dependent-columns" : "not-converged",
      `Cannot estimate the covariances: ${cause}. Leave out some of ${quoteAll(gapped)}.`,
    );
  }
  const message = `Cells of ${quoteAll(gapped)} are taken to be missing at random; ${rows} of ${columns[0].length} rows have a value.`;
  return {
    rows,
    means,
    covariance: covariance.map((value) => (value * rows) / (rows - 1)),
    sharedRows: extent(pairCounts)[0],
    notes: [{ code: "missing-at-random", message }],
  };
}

export function fullInformationMoments(data: Data, names: readonly string[]): FullInformationMoments {
  const source = openSource(data);
  checkHasRows(source.rows);
  return fullInformationMomentsOf(
    names.map((name) => numbersOf(readFrom(source, name), name)),
    names,
  );
}
