// Joins two tables by id.

import { CausalError } from "../../core/error.ts";
import type { Note, NoteCode } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress, reportRow } from "../../core/progress.ts";
import { aText, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { carryFrom, takeCells, withColumns } from "./build.ts";
import { checkIntact, checkNearMisses, matchesLittle } from "./ids.ts";
import { aKey, keyColumns, keyName, readIds } from "./keys.ts";
import type { Labels } from "./labels.ts";
import { refuseMissing } from "./missing.ts";
import { openSource } from "./read.ts";
import type { Data, Key, Table } from "./types.ts";

export interface JoinOptions extends ProgressOptions {
  /** The column of ids, or several that identify together. Default: "student". */
  readonly on?: Key;
  /** Their names in the second table, in the same order. Default: the same. */
  readonly otherOn?: Key;
  /** Goes before the name of each added column. Default: nothing. */
  readonly prefix?: string;
}

/** The row of each id, which must have just one. */
function indexRows({ codes, levels }: Labels, name: string, progress: ProgressOptions): Map<string, number> {
  const rows = new Map<string, number>();
  for (const [row, code] of codes.entries()) {
    reportRow(progress, "indexing", row, codes.length);
    if (code < 0) refuseMissing(name, row, "remove that row from the second table");
    if (rows.has(levels[code])) {
      const message = `${quote(levels[code])} has several rows in the second table. Reduce it to one row per ${name}, or join on more columns.`;
      throw new CausalError("duplicate-name", message);
    }
    rows.set(levels[code], row);
  }
  return rows;
}

/** Refuses a join in which little matches, or ids fail to match only by their spelling. */
function checkMatches(
  unmatched: readonly string[],
  unused: readonly string[],
  known: readonly string[],
): void {
  checkNearMisses(unmatched, known, unused, ["The first table", "the second"]);
  const matches = known.length - unused.length;
  if (unmatched.length === 0 || unused.length === 0) return;
  if (matches > 0 && !matchesLittle(matches, unused.length, unmatched.length)) return;
  const message = `${matches > 0 ? `Only ${counted(matches, "id is", "ids are")}` : "No id is"} in both tables: the first has ${quote(unmatched[0])}, the second ${quote(unused[0])}. Check the options on and otherOn, or filter one table to the ids of the other.`;
  throw new CausalError("unmatched-ids", message);
}

/**
 * Adds the columns of `other`, which has one row per id, to each row of `data` with that id. The result has the
 * rows of `data`, in order; where `other` lacks the id, the new cells are missing. Ids are compared as text.
 *
 * @remarks
 * `notes` count the ids on one side only, and list them in `students`. An id that repeats in `other`, and a column
 * name in both tables, are errors. Joins and logs also refuse:
 *
 * - An unmatched id that is another spelling of a listed one, by letter case, leading zeros, a wrong decoding or a
 *   zero-width space. With no roster, two such spellings in a log. Ids that differ by case stay apart if the roster
 *   lists both.
 * - Ids rounded as numbers: `1.23457E+11`, or long ids that all end in zeros.
 * - Ids that lost letters in decoding.
 * - Most ids on each side without a match, for a roster of ten or more. A roster may still be a small part of its
 *   log, or hold many students with no events.
 *
 * @example
 * ```ts
 * joinTables(roster, fitAfm(log).students); // the roster, with each student's ability
 * joinTables(students, data, { on: ["term", "student"], otherOn: ["term", "id"], prefix: "survey_" });
 * ```
 */
export function joinTables(data: Data, other: Data, options: JoinOptions = {}): Table {
  const {
    on,
    otherOn = on,
    prefix,
  } = parseOptions("joinTables", options, {
    on: optional(aKey(), "student"),
    otherOn: optional(aKey()),
    prefix: optional(aText(), ""),
    ...progressFields(),
  });
  if (keyColumns(on).length !== keyColumns(otherOn).length)
    throw new CausalError("invalid-option", "on and otherOn must name equally many columns.");
  reportProgress(options, "ids", 0, 2);
  const { codes, levels } = readIds(data, on, checkIntact);
  reportProgress(options, "ids", 1, 2);
  const otherRows = indexRows(readIds(other, otherOn, checkIntact), keyName(otherOn), options);
  const rowOfCode = levels.map((id, code) => {
    reportRow(options, "matching", code, levels.length);
    return otherRows.get(id) ?? -1;
  });
  // Each id of the second table has one row, so they are listed in the order of its rows.
  const known = [...otherRows.keys()];
  const isUsed = new Uint8Array(known.length);
  for (const row of rowOfCode) if (row >= 0) isUsed[row] = 1;
  const unmatched = levels.filter((_, code) => rowOfCode[code] < 0);
  const unused = known.filter((_, row) => !isUsed[row]);
  checkMatches(unmatched, unused, known);
  const source = openSource(other);
  const key = keyColumns(otherOn).map((name) => source.find(name));
  const added = source.names().filter((name) => !key.includes(name));
  const taken = new Set(openSource(data).names());
  const clash = added.find((name) => taken.has(prefix + name));
  if (clash !== undefined) {
    throw new CausalError(
      "duplicate-name",
      `Both tables have a column ${quote(prefix + clash)}. Set the option prefix.`,
    );
  }
  const rows = codes.map((code) => (code < 0 ? -1 : rowOfCode[code]));
  const columns = added.map((name, done) => {
    reportProgress(options, "columns", done, added.length);
    return takeCells(carryFrom(source, name), rows);
  });
  const names = added.map((name) => prefix + name);
  return { ...withColumns(data, names, columns), notes: noteMisses(unmatched, unused) };
}

function noteMisses(unmatched: readonly string[], unused: readonly string[]): Note[] {
  const note = (code: NoteCode, ids: readonly string[], where: string): Note[] =>
    ids.length === 0
      ? []
      : [{ code, message: `Only in the ${where}: ${counted(ids.length, "id")}.`, students: ids }];
  return [
    ...note("ids-without-match", unmatched, "first table, so with missing cells"),
    ...note("unmatched-ids", unused, "second table, so left out"),
  ];
}
