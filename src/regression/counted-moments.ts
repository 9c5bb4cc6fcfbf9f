import { checkNumber } from "../core/options.ts";
import { type Moments, type PackedMoments, readMoments } from "../table/moments.ts";

/** Moments for standard errors. Made from incomplete rows, they hold less than that many complete rows would. */
export function readCountedMoments(given: Moments, names: readonly string[]): PackedMoments {
  const moments = readMoments(given, { names });
  if (moments.sharedRows === undefined) return moments;
  const rows = checkNumber("The rows that any two columns of the moments share", moments.sharedRows, {
    above: 1,
    atMost: moments.rows,
  });
  const message = `Errors and tests count ${rows} of the ${moments.rows} rows: the fewest that any two columns of the moments share. Pass the rows to use more.`;
  return { ...moments, rows, notes: [...moments.notes, { code: "shared-rows", message }] };
}
