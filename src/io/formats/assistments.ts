// Reads ASSISTments exports.

import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields } from "../../core/progress.ts";
import { oneOf, optional, parseOptions } from "../../core/schema.ts";
import { counted } from "../../core/wording.ts";
import { type DateOptions, dateFields, resolveSpelling } from "../../data/csv/csv.ts";
import { numberColumn } from "../../data/table/build.ts";
import { LIST_SEPARATOR, refuseCell } from "../../data/table/cells.ts";
import { type Labels, relabel } from "../../data/table/labels.ts";
import { findMissing, refuseMissing } from "../../data/table/missing.ts";
import type { Table } from "../../data/table/types.ts";
import {
  categoryOf,
  combineLabels,
  type ExportFile,
  filledCategory,
  groupBy,
  joinSkills,
  openExport,
  skillColumn,
  tableOfPresent,
} from "./export-file.ts";

export interface AssistmentsOptions extends DateOptions, ProgressOptions {
  /** What to do with the scaffolding questions that follow a wrong answer. Default: "keep". */
  readonly scaffolding?: "keep" | "drop";
}

export interface AssistmentsLog {
  readonly kind: "assistmentsLog";
  /**
   * One row per answer: `student`, `skill`, `correct` and `order`; then `item`, `time`, `duration` (seconds to the
   * first response), `hints`, `template` and `original` (0 for scaffolding) where the file has them.
   */
  readonly log: Table;
  readonly notes: Note[];
}

const USED_HEADERS =
  /^(?:skill|(?:user|order|log|problem|template|sequence) id|problem log id|correct|original|start time|ms first response|hint count)/;

/** Ids as text. Files that went through pandas write 10 as 10.0. */
function readIds(file: ExportFile, position: number): Labels {
  return relabel(file.texts(position), (id) =>
    /^(?:NA|NaN|NULL)$/i.test(id) ? null : id.replace(/^(\d+)[.,]0$/, "$1"),
  );
}

/** A skill goes by its name, or by its id where it has none. The collapsed release joins ids, as in 1_13. */
function readSkillCells(file: ExportFile): Labels {
  const named = file.require("skill_name", "skill", "skill_id", "sequence_id");
  const ids = readIds(file, file.find("skill_id"));
  if (ids.levels.some((id) => /^\d+_\d/.test(id)))
    return relabel(ids, (id) => id.replaceAll("_", LIST_SEPARATOR));
  return combineLabels([readIds(file, named), ids], ([name, id]) => name || id);
}

/** The 2009 release repeats an answer once for each of its skills, and some answers many times more. */
function mergeRepeats(skills: Labels, groups: Int32Array, firstRows: readonly number[]): Labels {
  const cells = firstRows.map((): string[] => []);
  for (const [row, code] of skills.codes.entries())
    if (code >= 0) cells[groups[row]].push(skills.levels[code]);
  return relabel({ codes: groups, levels: cells.map(joinSkills) }, (cell) => cell || null);
}

/** Partial credit, given for an answer after hints, counts as wrong. */
function readCorrect(file: ExportFile): Float64Array {
  const credit = file.numbers(file.require("correct")) ?? new Float64Array();
  const row = credit.findIndex((value) => value < 0 || value > 1);
  if (row >= 0)
    refuseCell("correct", `line ${file.lineOf(row)}`, credit[row], "which is not between 0 and 1");
  return credit.map(Math.floor);
}

/**
 * Reads an ASSISTments export (the layouts of 2009, 2012 and 2015) as a log for `fitBkt`, `fitAfm` or `lfa`.
 * An answer that is repeated for each of its skills becomes one row, with the skills joined by `~~`.
 *
 * @remarks
 * The file needs `user_id`, `correct`, one of `order_id`, `problem_log_id` and `log_id`, and one of `skill_name`,
 * `skill`, `skill_id` and `sequence_id`. Partial credit counts as wrong, and a negative response time is missing.
 *
 * @example
 * ```ts
 * const model = fitBkt(parseAssistments(text, { scaffolding: "drop" }).log);
 * ```
 */
export function parseAssistments(text: string, options: AssistmentsOptions = {}): AssistmentsLog {
  const { scaffolding } = parseOptions("parseAssistments", options, {
    scaffolding: optional(oneOf("keep", "drop"), "keep"),
    ...dateFields(),
    ...progressFields(),
  });
  const file = openExport(
    "parseAssistments",
    text,
    resolveSpelling(options),
    { expected: USED_HEADERS },
    options,
  );
  const student = readIds(file, file.require("user_id"));
  const orderAt = file.require("order_id", "problem_log_id", "log_id");
  const order = file.read(orderAt, "number");
  const blank = findMissing(order);
  if (blank >= 0) refuseMissing(file.headers[orderAt], blank, "remove that row");
  const item = readIds(file, file.find("problem_id"));
  const { groups, firstRows } = groupBy([student, readIds(file, orderAt), item]);
  const original = file.numbers(file.find("original"));
  const rows = firstRows.filter((row) => scaffolding === "keep" || original?.[row] !== 0);
  if (rows.length === 0) throw new CausalError("malformed-data", "Every row of the file is scaffolding.");
  const numbers = (values?: Float64Array) => values && numberColumn(values);
  const timeAt = file.find("start_time");
  const columns = {
    student: categoryOf(student),
    skill: skillColumn(mergeRepeats(readSkillCells(file), groups, firstRows)),
    item: filledCategory(item),
    correct: numberColumn(readCorrect(file)),
    order,
    time: timeAt < 0 ? undefined : file.times(timeAt),
    // Some response times in the releases are negative.
    duration: numbers(
      file.numbers(file.find("ms_first_response"))?.map((ms) => (ms < 0 ? Number.NaN : ms / 1000)),
    ),
    hints: numbers(file.numbers(file.find("hint_count"))),
    template: filledCategory(readIds(file, file.find("template_id"))),
    original: numbers(original),
  };
  const notes = [...file.notes];
  const message = `Merged ${counted(file.rows - firstRows.length, "row")} into earlier rows of the same answer.`;
  notes.push(...noteIf(firstRows.length < file.rows, "rows-merged", message));
  return { kind: "assistmentsLog", log: tableOfPresent(columns, rows), notes };
}
