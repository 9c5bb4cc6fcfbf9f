// Joins two tables by id.

import { CausalError } from "../../core/error.ts";
import type { Note, NoteCode } from "../../core/note.ts";
import { aText, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { takeCells, withColumns } from "./build.ts";
import type { Labels } from "./labels.ts";
import { refuseMissing } from "./missing.ts";
import { foldName, openSource, readLabels } from "./read.ts";
import type { Data, Table } from "./types.ts";

export interface JoinOptions {
  /** The column of ids. Default: "student". */
  readonly on?: string;
  /** Its name in the second table. Default: the same. */
  readonly otherOn?: string;
  /** Goes before the name of each added column. Default: nothing. */
  readonly prefix?: string;
}

/** The row of each id, which must have just one. */
function indexRows({ codes, levels }: Labels, name: string): Map<string, number> {
  const rows = new Map<string, number>();
  for (const [row, code] of codes.entries()) {
    if (code < 0) refuseMissing(name, row, "remove that row from the second table");
    if (rows.has(levels[code])) {
      const message = `${quote(levels[code])} has several rows in the second table. Reduce it to one row per ${name}.`;
      throw new CausalError("duplicate-name", message);
    }
    rows.set(levels[code], row);
  }
  return rows;
}

/** Refuses a join in which nothing matches, or ids fail to match only by their spelling. */
function checkMatches(unmatched: readonly string[], unused: readonly string[], matches: number): void {
  const simplify = (id: string) => foldName(id).replace(/^0+(?=\d)/, "");
  const alike = new Map(unused.map((id) => [simplify(id), id]));
  const near = unmatched.find((id) => alike.has(simplify(id)));
  if (near !== undefined) {
    const message = `${quote(near)} and ${quote(alike.get(simplify(near)))} differ only by case, spaces or leading zeros. Spell ids alike in both tables.`;
    throw new CausalError("unmatched-ids", message);
  }
  if (matches > 0 || unmatched.length === 0 || unused.length === 0) return;
  const message = `No id is in both tables: the first has ${quote(unmatched[0])}, the second ${quote(unused[0])}. Check the options on and otherOn.`;
  throw new CausalError("unmatched-ids", message);
}

/**
 * Adds the columns of `other`, which has one row per id, to each row of `data` with that id. The result has the
 * rows of `data`, in order; where `other` lacks the id, the new cells are missing. Ids are compared as text.
 *
 * @example
 * joinTables(roster, fitAfm(log).students); // the roster, with each student's ability
 */
export function joinTables(data: Data, other: Data, options: JoinOptions = {}): Table {
  const {
    on,
    otherOn = on,
    prefix,
  } = parseOptions("joinTables", options, {
    on: optional(aText(), "student"),
    otherOn: optional(aText()),
    prefix: optional(aText(), ""),
  });
  const { codes, levels } = readLabels(data, on);
  const otherRows = indexRows(readLabels(other, otherOn), otherOn);
  const ids = new Set(levels);
  const unmatched = levels.filter((id) => !otherRows.has(id));
  const unused = [...otherRows.keys()].filter((id) => !ids.has(id));
  checkMatches(unmatched, unused, levels.length - unmatched.length);
  const source = openSource(other);
  const key = source.find(otherOn);
  const added = source.names().filter((name) => name !== key);
  const taken = new Set(openSource(data).names());
  const clash = added.find((name) => taken.has(prefix + name));
  if (clash !== undefined) {
    throw new CausalError(
      "duplicate-name",
      `Both tables have a column ${quote(prefix + clash)}. Set the option prefix.`,
    );
  }
  const rowOfCode = levels.map((id) => otherRows.get(id) ?? -1);
  const rows = codes.map((code) => (code < 0 ? -1 : rowOfCode[code]));
  const columns = added.map((name) => takeCells(source.read(name), rows));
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
