import { CausalError } from "../core/error.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { isMoments, type Moments, type PackedMoments, readMoments, unpackMoments } from "./moments.ts";

/** A part, with its columns in the order of `names`. */
function readPart(part: Moments, index: number, names: readonly string[]): PackedMoments {
  const packed = readMoments(part);
  const odd = [...names, ...packed.names].find(
    (name) => !names.includes(name) || !packed.names.includes(name),
  );
  if (odd !== undefined) {
    throw new CausalError(
      "unknown-column",
      `Only one of parts 1 and ${index + 1} has the column ${quote(odd)}. Give every part ${quoteAll(names)}.`,
    );
  }
  if (!packed.hasMeans) {
    throw new CausalError(
      "malformed-data",
      `Part ${index + 1} has no means, so the spread between the parts is unknown. Give its means.`,
    );
  }
  return readMoments(part, { names });
}

/** The pooled means, summed as differences from the first part's so that a constant column stays exactly constant. */
function poolMeans(parts: readonly PackedMoments[], rows: number): Float64Array {
  return parts[0].means.map(
    (origin, i) =>
      origin + parts.reduce((shift, part) => shift + part.rows * (part.means[i] - origin), 0) / rows,
  );
}

/**
 * The moments of all the rows of several partitions or sites, from the moments of each.
 * The columns may come in any order; the result has the first part's.
 *
 * @throws CausalError `unknown-column` if the parts have different columns, `malformed-data` if one has no means.
 */
export function mergeMoments(parts: readonly Moments[]): Moments {
  if (!Array.isArray(parts as unknown) || parts.length === 0 || !Array.from(parts).every(isMoments))
    throw new CausalError("invalid-option", "mergeMoments takes an array of one or more Moments.");
  const { names } = readMoments(parts[0]);
  const packed = parts.map((part, index) => readPart(part, index, names));
  const size = names.length;
  const rows = packed.reduce((total, part) => total + part.rows, 0);
  const means = poolMeans(packed, rows);
  const covariance = new Float64Array(size * size);
  for (const part of packed) {
    const shifts = part.means.map((mean, i) => mean - means[i]);
    for (let i = 0; i < size; i++) {
      for (let j = 0; j < size; j++) {
        const products =
          (part.rows - 1) * part.covariance[i * size + j] + part.rows * (shifts[i] * shifts[j]);
        covariance[i * size + j] += products / (rows - 1);
      }
    }
  }
  const notes = packed.flatMap((part, index) =>
    part.notes.map(({ code, message }) => ({ code, message: `Part ${index + 1}: ${message}` })),
  );
  const shared = packed.reduce((total, part) => total + (part.sharedRows ?? part.rows), 0);
  const sharedRows = shared < rows ? shared : undefined;
  return unpackMoments({ names, rows, sharedRows, means, hasMeans: true, covariance, notes });
}
