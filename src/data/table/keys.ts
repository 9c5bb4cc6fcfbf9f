// Reads ids from one column, or from several that identify a row together.

import { satisfying } from "../../core/schema.ts";
import { checkIds, checkIntact, refuseRounded } from "./ids.ts";
import { firstRows, type Labels, labelsOf, numberCombinations } from "./labels.ts";
import { openSource, readFrom } from "./read.ts";
import type { Column, Data, Key } from "./types.ts";

const isName = (value: unknown) => typeof value === "string";

/** The schema of an option that is a `Key`. */
export const aKey = () =>
  satisfying<Key>(
    "a column name, or a list of different ones",
    (value) =>
      isName(value) ||
      (Array.isArray(value) &&
        value.length > 0 &&
        value.every(isName) &&
        new Set(value).size === value.length),
  );

export const keyColumns = (key: Key): readonly string[] => (typeof key === "string" ? [key] : key);

/** What a key is called in messages, and as one column: `term|student`. */
export const keyName = (key: Key): string => keyColumns(key).join("|");

/** One label per row, such as `2013J|11391`, sorted by each part in turn. It is missing where any part is. */
export function combineLabels(parts: readonly Labels[], separator = "|"): Labels {
  if (parts.length === 1) return parts[0];
  const { keys, count } = numberCombinations(parts, parts[0].codes.length);
  const rows = Array.from(firstRows(keys, count)).filter((row) =>
    parts.every(({ codes }) => codes[row] >= 0),
  );
  rows.sort((a, b) => parts.reduce((order, { codes }) => order || codes[a] - codes[b], 0));
  const ranks = new Int32Array(count).fill(-1);
  for (const [rank, row] of rows.entries()) ranks[keys[row]] = rank;
  const escaped = parts.map(({ levels }) =>
    levels.map((level) => level.replaceAll("\\", "\\\\").replaceAll(separator, `\\${separator}`)),
  );
  return {
    codes: keys.map((key) => ranks[key]),
    levels: rows.map((row) => parts.map(({ codes }, part) => escaped[part][codes[row]]).join(separator)),
  };
}

/** The parts of a label that `combineLabels` made. */
export const splitKey = (label: string): string[] =>
  (label.match(/(?:\\.|[^|\\])+/gs) ?? []).map((part) => part.replace(/\\(.)/gs, "$1"));

/**
 * A column as sorted ids, refused if they are damaged or one is spelled in two ways.
 * @param check - `checkIntact` lets both spellings stand, where another table says which ids there are.
 */
export function idsOf(column: Column, name: string, check = checkIds): Labels {
  const labels = labelsOf(column);
  const { levels } = labels;
  if (column.type !== "number" || column.written) check(levels, name);
  else if (levels.length > 0 && Number(levels.at(-1)) >= 1e11) {
    if (Number(levels.at(-1)) > Number.MAX_SAFE_INTEGER) refuseRounded(name, levels[levels.length - 1]);
    checkIntact(levels, name);
  }
  return labels;
}

/** As `readLabels`, for the ids in one column or several, which are checked as in `idsOf`. */
export function readIds(data: Data, key: Key, check = checkIds): Labels {
  const source = openSource(data);
  return combineLabels(keyColumns(key).map((name) => idsOf(readFrom(source, name, "ids"), name, check)));
}

/** The recipient of an event stands for the last column of a key, and shares the others with its author. */
export const recipientKey = (key: Key, recipient: string): Key => [
  ...keyColumns(key).slice(0, -1),
  recipient,
];
