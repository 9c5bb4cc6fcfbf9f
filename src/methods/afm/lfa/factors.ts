// Reads the factors by which a search may split or add skills.

import { CausalError } from "../../../core/error.ts";
import { checkDistinct } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import { quote } from "../../../core/wording.ts";
import { requiredColumn } from "../../../data/responses/read.ts";
import type { TutorLogOptions } from "../../../data/responses/types.ts";
import { firstRows, type Labels } from "../../../data/table/labels.ts";
import { columnNames, findColumn, readLabels } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { findRole, labelAt, stackLabels } from "../skill-model.ts";
import { noteOn } from "../verdict.ts";

/** A label for each row of the log. */
export interface Factor extends Labels {
  readonly name: string;
  /** False if it came from a table of items. */
  readonly isInLog: boolean;
}

function readLogFactors(log: Data, names: readonly string[], correct: string): Factor[] {
  checkDistinct(names, "factors");
  return names.map((name) => {
    const labels = readLabels(log, name);
    if (findColumn(log, name) === findColumn(log, correct)) {
      const message = `${quote(name)} holds the answers, so it cannot be a factor. Factors describe steps.`;
      throw new CausalError("invalid-option", message);
    }
    return { name, ...labels, isInLog: true };
  });
}

/** For each row of the log, its item's row in the table, or -1. */
function matchItems(log: Data, table: Data, inLog: string, inTable: string): Int32Array {
  const listed = readLabels(table, inTable);
  const { codes, levels } = stackLabels(listed, readLabels(log, inLog));
  const rowOfItem = firstRows(listed.codes, levels.length);
  const repeated = listed.codes.findIndex((code, row) => code >= 0 && rowOfItem[code] !== row);
  if (repeated >= 0) {
    const message = `Item ${quote(labelAt(listed, repeated))} appears twice in factors. Give one row per item.`;
    throw new CausalError("duplicate-name", message);
  }
  const rows = codes.slice(listed.codes.length).map((code) => (code < 0 ? -1 : rowOfItem[code]));
  if (rows.some((row) => row >= 0)) return rows;
  throw new CausalError(
    "unmatched-ids",
    `No item of the log is in factors. Use the same ids in column ${quote(inTable)}.`,
  );
}

function isFraction(level: string): boolean {
  return Number.isFinite(Number(level)) && !Number.isInteger(Number(level));
}

function readItemFactors(log: Data, table: Data, itemName: string): { factors: Factor[]; notes: Note[] } {
  const item = findRole(table, itemName, "item");
  if (item === undefined) {
    throw new CausalError(
      "unknown-column",
      `factors must be column names, or a table with a column ${quote(itemName)}.`,
    );
  }
  const rows = matchItems(log, table, itemName, item);
  const factors: Factor[] = [];
  const quantities: string[] = [];
  for (const name of columnNames(table).filter((other) => other !== item)) {
    const { codes, levels } = readLabels(table, name);
    if (levels.some(isFraction)) quantities.push(name);
    else
      factors.push({ name, codes: rows.map((row) => (row < 0 ? -1 : codes[row])), levels, isInLog: false });
  }
  const word = (listed: string) => `Left out ${listed}: a column with fractions is a quantity, not a factor.`;
  return { factors, notes: noteOn("factors-skipped", quantities, word) };
}

/** Reads the factors, noting those that some of the rows in `used` lack. */
export function readFactors(
  log: Data,
  given: readonly string[] | Data,
  options: TutorLogOptions,
  used: Int32Array,
) {
  const item = requiredColumn(options, "item");
  const correct = requiredColumn(options, "correct");
  const { factors, notes } =
    Array.isArray(given) && given.every((name) => typeof name === "string")
      ? { factors: readLogFactors(log, given, correct), notes: [] }
      : readItemFactors(log, given as Data, item);
  const incomplete = factors
    .filter(({ codes }) => used.some((row) => codes[row] < 0))
    .map(({ name }) => name);
  const word = (listed: string) =>
    `Some steps have no value of ${listed}. A split leaves them with their old skill.`;
  return { factors, notes: [...notes, ...noteOn("factor-unlabeled", incomplete, word)] };
}
