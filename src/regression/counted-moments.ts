import { checkNumber } from "../core/options.ts";
import { type Moments, type PackedMoments, selectMoments } from "../table/moments.ts";

/**
 * The sample size of tests, scores and errors. For moments of incomplete rows it is the fewest that any two columns
 * share: counting every row would overstate what is known about a pair that is seldom seen together.
 */
export function countedRows({ rows, sharedRows = rows }: Pick<PackedMoments, "rows" | "sharedRows">): number {
  return checkNumber("The moments' sharedRows", sharedRows, { above: 1, atMost: rows });
}

/** Moments for standard errors, with a note if they count fewer rows than they were made from. */
export function readCountedMoments(given: Moments, names: readonly string[]): PackedMoments {
  const moments = selectMoments(given, names);
  if (moments.sharedRows === undefined) return moments;
  const rows = countedRows(moments);
  const message = `Errors and tests count ${rows} of the ${moments.rows} rows: the fewest that any two columns of the moments share. Pass the rows to use more.`;
  return { ...moments, rows, notes: [...moments.notes, { code: "shared-rows", message }] };
}
