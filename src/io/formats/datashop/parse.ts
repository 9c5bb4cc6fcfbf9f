// Reads DataShop's logs of transactions and steps.

import { CausalError } from "../../../core/error.ts";
import { indexOfName, recordOf } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { progressFields, reportProgress } from "../../../core/progress.ts";
import { aText, optional, parseOptions } from "../../../core/schema.ts";
import { counted, quoteAll } from "../../../core/wording.ts";
import { type DateOptions, dateFields, resolveSpelling } from "../../../data/csv/csv.ts";
import { runsBackward } from "../../../data/responses/order.ts";
import { numberColumn } from "../../../data/table/build.ts";
import { refuseCell } from "../../../data/table/cells.ts";
import { type Labels, relabel } from "../../../data/table/labels.ts";
import { findName, foldName } from "../../../data/table/read.ts";
import type { Table, TimeColumn } from "../../../data/table/types.ts";
import { rowsWhere } from "../../../numeric/grouping.ts";
import {
  categoryOf,
  checkRetyped,
  combineLabels,
  type ExportFile,
  filledCategory,
  foldHeader,
  foldRetyped,
  groupBy,
  joinSkills,
  openExport,
  skillColumn,
  tableOfPresent,
} from "../export-file.ts";

/** The name in a header such as `KC (Default)`. KDD Cup files have no space there, and a retyped bracket may be full-width. */
function nameIn(header: string, kind: "kc" | "level" | "cf"): string | undefined {
  const [, start = "", name] = /^([^(（]*)[(（](.*)[)）]$/.exec(header) ?? [];
  return foldHeader(start) === kind ? name : undefined;
}

const modelOf = (header: string) => nameIn(header, "kc");

export function listSkillModels({ headers }: ExportFile): string[] {
  return [...new Set(headers.flatMap((header) => modelOf(header) ?? []))];
}

/** The model that the caller chose, by name or by header, or else the only one. */
export function chooseSkillModel(models: readonly string[], chosen: string | undefined): string | undefined {
  if (chosen !== undefined) {
    const name = findName(chosen, models) ?? modelOf(chosen) ?? chosen;
    return findName(name, models) ?? models[indexOfName(name, models, "skill model")];
  }
  if (models.length <= 1) return models[0];
  throw new CausalError(
    "ambiguous-data",
    `The file has ${models.length} skill models. Set the option skillModel to one of ${quoteAll(models, 100)}.`,
  );
}

/** Each row's skills. A model with several skills per step repeats its column, or joins them with `~~`. */
export function readSkills(file: ExportFile, model: string): Labels {
  const columns = file.headers.flatMap((header, position) =>
    modelOf(header) === model ? [file.texts(position)] : [],
  );
  return combineLabels(columns, joinSkills);
}

/** Item names must match across files, so "UNIT Area" and "unit Area" both become "Unit Area". */
function evenLevelNames(hierarchy: string): string {
  return hierarchy.replace(
    /(?<=^|, )(?:\p{Lu}+|\p{Ll}+)(?= )/gu,
    (name) => name[0].toUpperCase() + name.slice(1).toLowerCase(),
  );
}

/** Where each row's problem is, as in "Unit Area, Section 2", which the three layouts write in three ways. */
function readHierarchy(file: ExportFile): Labels {
  const levels = file.headers.flatMap((header, position) => {
    const name = nameIn(header, "level");
    if (name === undefined) return [];
    // DataShop writes "Level", so a header that begins otherwise has lost its letter case.
    return [{ name: header.startsWith("l") ? name.toUpperCase() : name, position }];
  });
  if (levels.length === 0) {
    const written = file.texts(file.find("Problem Hierarchy"));
    return combineLabels([written], ([cell]) =>
      evenLevelNames(cell.replace(/(^|, )\(([^()]*)\) /g, "$1$2 ")),
    );
  }
  return combineLabels(
    levels.map(({ position }) => file.texts(position)),
    (cells) =>
      evenLevelNames(
        cells.flatMap((cell, index) => (cell === "" ? [] : `${levels[index].name} ${cell}`)).join(", "),
      ),
  );
}

/** The columns that tell steps apart, and `item`, which joins them. */
export function readStepNames(file: ExportFile) {
  const hierarchy = readHierarchy(file);
  // Steps may well differ only by case, as x and X do in algebra. Units do not.
  checkRetyped(hierarchy.levels, "unit");
  const problem = file.texts(file.require("Problem Name"));
  const step = file.texts(file.require("Step Name"));
  const item = combineLabels([hierarchy, problem, step], (cells) =>
    cells.filter((cell) => cell !== "").join(" / "),
  );
  return { hierarchy, problem, step, item };
}

interface Steps {
  /** For each step of a student, the file's row that holds its first attempt. */
  readonly rows: Int32Array;
  /** Each row's position in OUTCOMES. */
  readonly outcomes: Int32Array;
  /** The step's totals, at those rows. They are absent if the file has none. */
  readonly measures: Readonly<
    Record<"duration" | "hints" | "incorrects" | "corrects", Float64Array | undefined>
  >;
  /** How many of the file's rows went into the steps. */
  readonly used: number;
}

const OUTCOMES = ["correct", "incorrect", "hint"];
const UNGRADED = /^(?:study|unknown|ungraded|na|\.)$/i;
const [CORRECT, INCORRECT, HINT] = [0, 1, 2];

/** Each row's position in OUTCOMES; -1 where it was neither graded nor a hint, as in a study trial. */
function readOutcomes({ codes, levels }: Labels): Int32Array {
  const outcomes = levels.map(foldName).map((text) => {
    if (/^(?:ok|1|1\.0|true)$/.test(text)) return CORRECT;
    if (/^(?:error|bug|0|0\.0|false)$/.test(text)) return INCORRECT;
    return /hint|help/.test(text) ? HINT : OUTCOMES.indexOf(text);
  });
  return codes.map((code) => (code < 0 ? -1 : outcomes[code]));
}

/** As `readOutcomes`, but refuses a first attempt whose outcome is neither known nor marked as ungraded. */
function readFirstOutcomes(file: ExportFile, position: number, isFirst = (_row: number) => true): Int32Array {
  const { codes, levels } = file.texts(position);
  const outcomes = readOutcomes({ codes, levels });
  const odd = codes.findIndex(
    (code, row) => code >= 0 && outcomes[row] < 0 && isFirst(row) && !UNGRADED.test(levels[code]),
  );
  if (odd < 0) return outcomes;
  const problem = "which is none of correct, incorrect, hint, study, 1 and 0. Correct it, or leave it empty";
  refuseCell(file.headers[position], `line ${file.lineOf(odd)}`, levels[codes[odd]], problem);
}

/** The graded rows of a student-step export or a KDD Cup file. */
function readSteps(file: ExportFile): Steps {
  const outcomes = readFirstOutcomes(file, file.require("First Attempt", "Correct First Attempt"));
  const rows = rowsWhere(file.rows, (row) => outcomes[row] >= 0);
  const headers = ["Step Duration (sec)", "Hints", "Incorrects", "Corrects"];
  const [duration, hints, incorrects, corrects] = headers.map((header) => file.numbers(file.find(header)));
  return { rows, outcomes, measures: { duration, hints, incorrects, corrects }, used: rows.length };
}

/** The rows by key, ties in file order unless the file runs backward; the file's own order if any key is missing. */
function sortRows(rows: Int32Array, keys: Float64Array | undefined): Int32Array {
  if (keys === undefined || rows.some((row) => Number.isNaN(keys[row]))) return rows;
  const tieSign = runsBackward(keys) ? -1 : 1;
  return rows.slice().sort((a, b) => keys[a] - keys[b] || tieSign * (a - b));
}

/** Refuses retries that have lost their first attempt to another spelling of the student or the step. */
function checkStrays(strays: Int32Array, columns: Readonly<Record<string, Labels>>): void {
  if (strays.length === 0) return;
  for (const [name, { codes, levels }] of Object.entries(columns)) {
    const folded = new Set(Array.from(strays, (row) => foldRetyped(levels[codes[row]] ?? "")));
    const alike = levels.filter((level) => folded.has(foldRetyped(level)));
    checkRetyped(alike, name);
  }
}

/**
 * Rolls transactions up into steps. A step starts at `Attempt At Step` 1, or else at a student's first
 * transaction on it in one view of the problem, and takes in those that follow. Retries whose first attempt
 * is not in the file are left out.
 */
function rollUp(
  file: ExportFile,
  { student, item, step }: Readonly<Record<"student" | "item" | "step", Labels>>,
  times: Float64Array | undefined,
): Steps {
  const attempts = file.numbers(file.find("Attempt At Step"));
  const durations = file.numbers(file.find("Duration (sec)"));
  const view = file.texts(file.find("Problem View"));
  const { groups, firstRows } = groupBy([student, item, view]);
  const isRetried = new Uint8Array(firstRows.length);
  const isBegun = new Uint8Array(firstRows.length);
  for (const [row, group] of groups.entries()) {
    if (attempts && attempts[row] > 1) isRetried[group] = 1;
    else isBegun[group] = 1;
  }
  // If such a row were left out, its retry would pass for the first attempt.
  const isFirst = (row: number) =>
    attempts?.[row] === 1 && step.codes[row] >= 0 && isRetried[groups[row]] === 1;
  const outcomes = readFirstOutcomes(file, file.require("Outcome"), isFirst);
  const strays = rowsWhere(file.rows, (row) => isBegun[groups[row]] === 0);
  checkStrays(strays, { student, step: item });
  const graded = rowsWhere(
    file.rows,
    (row) => outcomes[row] >= 0 && step.codes[row] >= 0 && isBegun[groups[row]] === 1,
  );
  const openRow = new Int32Array(firstRows.length).fill(-1);
  const counts = OUTCOMES.map(() => new Float64Array(file.rows));
  const seconds = new Float64Array(file.rows);
  const starts: number[] = [];
  for (const row of sortRows(graded, times)) {
    const group = groups[row];
    if (openRow[group] < 0 || attempts?.[row] === 1) {
      openRow[group] = row;
      starts.push(row);
    }
    const start = openRow[group];
    counts[outcomes[row]][start]++;
    // One unknown duration leaves the step's unknown.
    if (durations) seconds[start] += durations[row];
  }
  const [corrects, incorrects, hints] = counts;
  const measures = { duration: durations && seconds, hints, incorrects, corrects };
  return { rows: new Int32Array(starts).sort(), outcomes, measures, used: graded.length };
}

export interface DataShopOptions extends DateOptions, ProgressOptions {
  /** The model that fills `skill`: "Original" for `KC (Original)`. Default: the file's only one. */
  readonly skillModel?: string;
}

export interface DataShopLog {
  readonly kind: "dataShopLog";
  /**
   * One row per first attempt at a step, in file order: `student`, `skill`, `item`, `correct` and `order`; then
   * `time`, `duration` (seconds), `hints`, `incorrects` and `corrects` where the file has them; `hierarchy`,
   * `problem`, `step`, any `condition`, and the factors.
   */
  readonly log: Table;
  readonly skillModels: string[];
  /** The log's custom fields, named as in the file, such as `CF (Factor repeat)`. */
  readonly factors: string[];
  readonly notes: Note[];
}

const TEXT_HEADERS =
  /^(?:cf|level) ?\(|^(?:anon student id|problem (?:hierarchy|name|view)|step name|condition(?: name)?|(?:first transaction |step start )?time|(?:correct )?first attempt|outcome)$/;
const NUMBER_HEADERS = /^(?:row|attempt at step|(?:step )?duration \(sec\)|hints|(?:in)?corrects)$/;

/** An export may have dozens of skill models, so only those that may be the chosen one are read at once. */
function layoutFor(skillModel = "") {
  const chosen = foldHeader(modelOf(skillModel) ?? skillModel);
  const test = (header: string) =>
    TEXT_HEADERS.test(header) || (modelOf(header)?.startsWith(chosen) ?? false);
  return { allowShortRows: true, expected: { test }, numeric: NUMBER_HEADERS };
}

/**
 * The time of each row. A file of steps has its own order, so there, dates that fit both day first and month
 * first cost only this column. Transactions are put in order by it.
 */
function readTime(file: ExportFile, isRolledUp: boolean, notes: Note[]): TimeColumn | undefined {
  const position = file.find("First Transaction Time", "Time", "Step Start Time");
  try {
    return position < 0 ? undefined : file.times(position);
  } catch (error) {
    if (isRolledUp || !(error instanceof CausalError) || error.code !== "ambiguous-data") throw error;
    notes.push({ code: "time-left-out", message: `The log has no time column. ${error.message}` });
    return undefined;
  }
}

/** At each step's row, its place among the steps of its student, from 1. */
function rankSteps(rows: Int32Array, keys: Float64Array | undefined, student: Labels): Float64Array {
  const ranks = new Float64Array(student.codes.length);
  const counts = new Int32Array(student.levels.length + 1);
  for (const row of sortRows(rows, keys)) ranks[row] = ++counts[student.codes[row] + 1];
  return ranks;
}

function noteGaps(file: ExportFile, { rows, used }: Steps, skill: Labels | undefined): Note[] {
  const notes: Note[] = [];
  if (used < file.rows) {
    const message = `Left out ${counted(file.rows - used, "row")} with no step, with no first attempt before it, or with an outcome that is not correct, incorrect or a hint.`;
    notes.push({ code: "rows-dropped", message });
  }
  const unskilled = rows.filter((row) => skill === undefined || skill.codes[row] < 0).length;
  if (unskilled > 0) {
    const message = `There is no skill for ${counted(unskilled, "step")}. Models of skills leave such rows out.`;
    notes.push({ code: "no-skill", message });
  }
  return notes;
}

/**
 * Reads a DataShop transaction export, a student-step export or a KDD Cup file as a log of first attempts,
 * ready for `fitBkt`, `fitAfm` or `lfa`. A hint counts as wrong.
 *
 * @remarks
 * - `skill` joins several skills by `~~`. It is missing where the step has none, and models of skills leave those
 *   rows out.
 * - `item` joins `hierarchy`, `problem` and `step` by `/`. A level named `UNIT` or `unit` is written `Unit`.
 * - `order` is the step's place among the student's: by `Row` in a file of steps, as DataShop counts opportunities,
 *   and by time in transactions.
 * - `duration`, like the counts, covers the whole step, so it is missing if any transaction's is.
 *
 * In transactions, a step starts at `Attempt At Step` 1, or else at the student's first transaction on it in one view
 * of the problem. Rows with no step, study trials, and retries whose first attempt is not in the file are left out
 * and counted in `notes`. A unit or condition that is spelled in two ways is refused, as is a retry that spells its
 * student or step in another way than its first attempt. If no date shows whether the day comes first, transactions
 * need `dateOrder`; a file of steps is read without `time` until you give it.
 *
 * @throws CausalError `ambiguous-data`, listing the skill models, if there are several and none is chosen.
 * @example
 * ```ts
 * const { log, factors } = parseDataShop(text, { skillModel: "Original" });
 * const search = lfa(log, { factors });
 * ```
 */
export function parseDataShop(text: string, options: DataShopOptions = {}): DataShopLog {
  parseOptions("parseDataShop", options, {
    skillModel: optional(aText()),
    ...dateFields(),
    ...progressFields(),
  });
  const settings = resolveSpelling({ ...options, missingValues: ["."] });
  const file = openExport("parseDataShop", text, settings, layoutFor(options.skillModel), options);
  const notes = [...file.notes];
  const student = file.texts(file.require("Anon Student Id"));
  const isRolledUp =
    file.require("First Attempt", "Correct First Attempt", "Outcome") === file.find("Outcome");
  const skillModels = listSkillModels(file);
  const model = chooseSkillModel(skillModels, options.skillModel);
  const skill = model === undefined ? undefined : readSkills(file, model);
  const { item, ...names } = readStepNames(file);
  const time = readTime(file, isRolledUp, notes);
  reportProgress(options, "steps", 0, 1);
  const steps = isRolledUp
    ? rollUp(file, { student, item, step: names.step }, time?.values)
    : readSteps(file);
  if (steps.rows.length === 0) {
    throw new CausalError(
      "malformed-data",
      "No row of the file is a correct or incorrect attempt at a named step.",
    );
  }
  // DataShop counts opportunities in the order of Row, which survives sorting in a spreadsheet.
  const sequence = isRolledUp ? time?.values : file.numbers(file.find("Row"));
  reportProgress(options, "steps", 1, 1);
  const factors = [...new Set(file.headers.filter((header) => nameIn(header, "cf") !== undefined))];
  const conditions = file.texts(file.find("Condition", "Condition Name"));
  const condition = relabel(conditions, (name) => (name === "." ? null : name));
  checkRetyped(condition.levels, "condition");
  const measures = Object.entries(steps.measures).map(([name, values]) => [
    name,
    values && numberColumn(values),
  ]);
  const labels = Object.entries({ ...names, condition }).map(([name, cells]) => [
    name,
    filledCategory(cells),
  ]);
  const columns = {
    student: categoryOf(student),
    skill: skill && skillColumn(skill),
    item: categoryOf(item),
    correct: numberColumn(steps.outcomes.map((outcome) => Number(outcome === CORRECT))),
    order: numberColumn(rankSteps(steps.rows, sequence, student)),
    time,
    ...Object.fromEntries([...measures, ...labels]),
    ...recordOf(factors, (name) => file.read(file.headers.indexOf(name), "category")),
  };
  notes.push(...noteGaps(file, steps, skill));
  return { kind: "dataShopLog", log: tableOfPresent(columns, steps.rows), skillModels, factors, notes };
}
