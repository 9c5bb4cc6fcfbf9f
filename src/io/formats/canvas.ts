// The gradebook that Canvas exports.

import { CausalError } from "../../core/error.ts";
import { suggestName } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportRow } from "../../core/progress.ts";
import { aNumber, aText, either, keyedBy, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { unguard } from "../../data/csv/columns.ts";
import { parseCsv } from "../../data/csv/csv.ts";
import { tidyText } from "../../data/csv/sheet.ts";
import { guessDelimiter, readBlocks, splitRecords } from "../../data/csv/split.ts";
import { labelColumn, makeTable, numberColumn, takeCells } from "../../data/table/build.ts";
import { columnFromCells, refuseCell } from "../../data/table/cells.ts";
import { findMissing } from "../../data/table/missing.ts";
import { parseWrittenNumber } from "../../data/table/number-text.ts";
import { foldName, readColumn, readNumbers, requireName } from "../../data/table/read.ts";
import type { Column, Table } from "../../data/table/types.ts";

export interface CanvasOptions extends ProgressOptions {
  /**
   * When each assignment was due, by its title or its whole header: ISO text, or a number in the log's `timeUnit`.
   * Only these become `assessments`, so leave out the outcome. Default: all assignments, with no `time`.
   */
  readonly times?: Readonly<Record<string, string | number>>;
  /** The column that holds the log's ids, such as `"SIS User ID"`. Default: `"ID"`, Canvas's own. */
  readonly identifyBy?: string;
  /** What the results call the id column. Default `"student"`. */
  readonly student?: string;
  /** The decimal mark. Default: the one that the file shows. */
  readonly decimal?: "." | ",";
}

export interface CanvasGradebook {
  readonly kind: "canvasGradebook";
  /** `student`, then the file's columns under their headers, with assignments in points. Its "Student" is `name`. */
  readonly students: Table;
  /** A row per marked piece of work: `student`, `assessment`, `time`, and `mark` as a share of the points possible. */
  readonly assessments: Table;
  readonly notes: readonly Note[];
}

interface Assignment {
  readonly header: string;
  readonly title: string;
  readonly points: number;
}

/** Canvas ends an assignment's header with its id. */
const ASSIGNMENT_ID = /\s*[(（]\p{Nd}+[)）]$/u;
const ID_COLUMNS = ["ID", "SIS User ID", "SIS Login ID", "Integration ID"];
/** Excused, and not assigned to this student. */
const NO_MARK = ["EX", "Ex", "ex", "N/A"];

/** `parseCsv` skips the row of points possible, so that is read here. */
function readTop(
  text: string,
  { decimal, onProgress, signal }: CanvasOptions,
): { headers: string[]; assignments: Assignment[] } {
  const blocks = readBlocks("parseCanvasGradebook", text, { onProgress, signal });
  const records = [...splitRecords(blocks, guessDelimiter(blocks))()].flat();
  const headers = records
    .find((cells) => cells.some((cell) => cell.trim() === "ID"))
    ?.map((cell) => unguard(tidyText(cell)));
  const possible = records.find(([label]) => foldName(label) === "points possible");
  if (!headers || !possible) {
    throw new CausalError(
      "malformed-data",
      'A Canvas gradebook has a column "ID" and a row "Points Possible", and this file lacks one. Export it again, or read it with parseCsv.',
    );
  }
  const hasComma = (cell: string, position: number) =>
    ASSIGNMENT_ID.test(headers[position] ?? "") && /\d,\d\d?$/.test(tidyText(cell));
  const mark = decimal ?? (records.some((cells) => cells.some(hasComma)) ? "," : ".");
  const assignments = headers.flatMap((header, position) => {
    const cell = tidyText(possible[position] ?? "");
    // A total has "(read only)" there, and may end in the name of a grading period, such as "(2024)".
    if (!ASSIGNMENT_ID.test(header) || /^[(（]/.test(cell)) return [];
    const points = parseWrittenNumber(cell, mark);
    if (cell !== "" && !Number.isFinite(points))
      refuseCell(
        header,
        'the row "Points Possible"',
        cell,
        "which is no number. Correct it, or leave it empty",
      );
    return [{ header, title: header.replace(ASSIGNMENT_ID, ""), points }];
  });
  return { headers, assignments };
}

function findAssignment(name: string, assignments: readonly Assignment[]): Assignment {
  const found = assignments.filter(({ header, title }) =>
    [header, title].map(foldName).includes(foldName(name)),
  );
  if (found.length === 1) return found[0];
  const headers = (found.length > 0 ? found : assignments).map(({ header }) => header);
  if (found.length > 0)
    throw new CausalError(
      "ambiguous-data",
      `${quote(name)} may be any of ${quoteAll(headers)}. Give the whole header in times.`,
    );
  const hint = suggestName(
    name,
    assignments.map(({ title }) => title),
  );
  throw new CausalError(
    "unknown-column",
    `times names ${quote(name)}, which is no assignment of the file. ${hint}`,
  );
}

/** The assignments that `times` names, in its order, or else all that have a share of points. */
function chooseAssignments(table: Table, assignments: readonly Assignment[], times: CanvasOptions["times"]) {
  // On a GPA scale, Canvas exports letters.
  const hasShare = ({ header, points }: Assignment) =>
    points > 0 && readColumn(table, header).type === "number";
  if (!times) return assignments.filter(hasShare);
  return Object.keys(times)
    .map((name) => findAssignment(name, assignments))
    .map((assignment, index, chosen) => {
      const name = quote(assignment.header);
      if (chosen.indexOf(assignment) < index)
        throw new CausalError("duplicate-name", `times names ${name} twice. Keep one.`);
      if (hasShare(assignment)) return assignment;
      const message = `${name} has no points possible, or marks that are no numbers. Leave it out of times.`;
      throw new CausalError("invalid-value", message);
    });
}

const STUDENTS_PER_REPORT = 1000;

function listMarks(
  table: Table,
  ids: Column,
  chosen: readonly Assignment[],
  student: string,
  times: Column | undefined,
  progress: ProgressOptions,
): Table {
  const scores = chosen.map(({ header }) => readNumbers(table, header));
  const [rows, codes, marks]: number[][] = [[], [], []];
  for (let row = 0; row < table.rows; row++) {
    reportRow(progress, "marks", row, table.rows, STUDENTS_PER_REPORT);
    for (const [code, { points }] of chosen.entries()) {
      if (Number.isNaN(scores[code][row])) continue;
      rows.push(row);
      codes.push(code);
      marks.push(scores[code][row] / points);
    }
  }
  const assessment = labelColumn(
    Int32Array.from(codes),
    chosen.map(({ header }) => header),
  );
  return makeTable(
    [student, "assessment", ...(times ? ["time"] : []), "mark"],
    [takeCells(ids, rows), assessment, ...(times ? [takeCells(times, codes)] : []), numberColumn(marks)],
  );
}

/**
 * Reads the CSV that Canvas's gradebook exports, as a roster and `assessments` for `analyze`. Work that is excused,
 * not assigned or not yet graded has no mark.
 *
 * @remarks
 * Canvas's test student is left out. A bare date in `times` is the start of that day; add a time to count that day's
 * activity toward the mark.
 *
 * @throws CausalError `malformed-data` if the file has no row of points possible.
 * @example
 * ```ts
 * const { students, assessments } = parseCanvasGradebook(text, { times: { "Quiz 1": "2024-01-22" } });
 * ```
 */
export function parseCanvasGradebook(text: string, options: CanvasOptions = {}): CanvasGradebook {
  const { times, identifyBy, student, decimal, onProgress, signal } = parseOptions(
    "parseCanvasGradebook",
    options,
    {
      times: optional(keyedBy(either("ISO text, or a number in the log's timeUnit", aText(), aNumber()))),
      identifyBy: optional(aText(), "ID"),
      student: optional(aText(), "student"),
      decimal: optional(oneOf(".", ",")),
      ...progressFields(),
    },
  );
  const { headers, assignments } = readTop(text, options);
  const key = requireName(identifyBy, headers);
  const labels = [key, ...ID_COLUMNS].filter((name) => headers.includes(name));
  const types = Object.fromEntries(labels.map((name) => [name, "category" as const]));
  const table = parseCsv(text, { decimal, types, missingValues: NO_MARK, onProgress, signal });
  const ids = readColumn(table, key);
  if (findMissing(ids) >= 0) {
    const message = `Student ${findMissing(ids) + 1} of the file has no ${quote(key)}. Fill it in, or set identifyBy to another column.`;
    throw new CausalError("missing-value", message);
  }
  const chosen = chooseAssignments(table, assignments, times);
  const due = times && Object.values(times);
  const dueColumn = due && columnFromCells(due, "times", due.every(Number.isFinite) ? "number" : "time");
  const others = table.names.filter((name) => name !== student);
  const unused = assignments.filter((assignment) => !chosen.includes(assignment)).map(({ header }) => header);
  const reason = times ? "no time" : "no share of points";
  return {
    kind: "canvasGradebook",
    students: makeTable(
      [student, ...others.map((name) => (name === "Student" ? "name" : name))],
      [ids, ...others.map((name) => readColumn(table, name))],
    ),
    assessments: listMarks(table, ids, chosen, student, dueColumn, options),
    notes: [
      ...(table.notes ?? []),
      ...noteIf(
        unused.length > 0,
        "column-left-out",
        `Not among the assessments, having ${reason}: ${quoteAll(unused)}.`,
      ),
    ],
  };
}
