// Maps values per answer back to students and to the log's rows.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { quote } from "../../core/wording.ts";
import { makeTable, numberColumn } from "../table/build.ts";
import { openSource, type Source } from "../table/read.ts";
import type { Column, Data, Table } from "../table/types.ts";
import type { Responses } from "./types.ts";

/** For each position, the run that holds it: run r goes from `starts[r]` up to `starts[r + 1]`. */
function runOfPositions(starts: Int32Array, count: number): Int32Array {
  const runs = new Int32Array(count);
  for (let run = 0; run + 1 < starts.length; run++) runs.fill(run, starts[run], starts[run + 1]);
  return runs;
}

/** The student of each answer. */
export function studentOfAnswers({
  studentStart,
  count,
}: Pick<Responses, "studentStart" | "count">): Int32Array {
  return runOfPositions(studentStart, count);
}

/** The answer of each entry. */
export function answerOfEntries({ skillStart, skill }: Responses): Int32Array {
  return runOfPositions(skillStart, skill.length);
}

/** Values per answer as a column of the input's length, NaN in the rows that were not used. */
export function toInputRows(
  { rows, inputRows }: Pick<Responses, "rows" | "inputRows">,
  values: ArrayLike<number>,
): Float64Array {
  const column = new Float64Array(inputRows).fill(Number.NaN);
  for (let answer = 0; answer < rows.length; answer++) column[rows[answer]] = values[answer];
  return column;
}

/** A column that is only passed along: as text if its cells are of mixed kinds, undefined if they are objects. */
function carryColumn(source: Source, name: string): Column | undefined {
  for (const type of [undefined, "text"] as const) {
    try {
      return source.read(name, type);
    } catch (error) {
      const isAboutCells =
        error instanceof CausalError && ["invalid-value", "ambiguous-data"].includes(error.code);
      if (!isAboutCells) throw error;
    }
  }
  return undefined;
}

/** The log with more columns, given by answer. Rows that were not used get missing cells. */
export function withAnswerColumns<Row>(
  log: Data,
  responses: Responses,
  added: Readonly<Record<string, Float64Array>>,
): Table<Row> {
  const source = openSource(log);
  const columns = new Map<string, Column>();
  const notes: Note[] = [];
  for (const name of source.names()) {
    const column = carryColumn(source, name);
    if (column) columns.set(name, column);
    else
      notes.push({
        code: "column-left-out",
        message: `Left out ${quote(name)}: a table cannot hold its cells.`,
      });
  }
  for (const [name, values] of Object.entries(added))
    columns.set(name, numberColumn(toInputRows(responses, values)));
  const table = makeTable<Row>([...columns.keys()], [...columns.values()]);
  return notes.length > 0 ? { ...table, notes } : table;
}
