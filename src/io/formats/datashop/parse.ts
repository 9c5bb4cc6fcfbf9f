// Reads DataShop's logs of transactions and steps.

import { CausalError } from "../../../core/error.ts";
import { indexOfName } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import { aText, optional, parseOptions } from "../../../core/schema.ts";
import { counted, quoteAll } from "../../../core/wording.ts";
import { type DateOptions, dateFields, resolveSpelling } from "../../../data/csv/csv.ts";
import { numberColumn, takeCells } from "../../../data/table/build.ts";
import { refuseCell } from "../../../data/table/cells.ts";
import { type Labels, relabel } from "../../../data/table/labels.ts";
import { findName, foldName } from "../../../data/table/read.ts";
import type { Column, Table, TimeColumn } from "../../../data/table/types.ts";
import {
  categoryOf,
  combineLabels,
  type ExportFile,
  groupBy,
  joinSkills,
  openExport,
  tableOf,
} from "../export-file.ts";

/** The name in a header such as `KC (Default)`; the KDD Cup files have no space there. */
const modelOf = (header: string) => /^KC ?\((.*)\)$/i.exec(header)?.[1];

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

/** Item names must match across files, so a level's name in capitals, "UNIT Area", becomes "Unit Area". */
function evenLevelNames(hierarchy: string): string {
  return hierarchy.replace(/(?<=(?:^|, )\p{Lu})\p{Lu}+(?= )/gu, (rest) => rest.toLowerCase());
}

/** Where each row's problem is, as in "Unit Area, Section 2", which the three layouts write in three ways. */
function readHierarchy(file: ExportFile): Labels {
  const levels = file.headers.flatMap((header, position) => {
    const name = /^Level ?\((.*)\)$/i.exec(header)?.[1];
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
  const problem = file.texts(file.require("Problem Name"));
  const step = file.texts(file.require("Step Name"));
  const item = combineLabels([hierarchy, problem, step], (cells) =>
    cells.filter((cell) => cell !== "").join(" / "),
  );
  return { hierarchy, problem, step, item };
}

/** One entry per step of a student. Counts and durations are absent if the file has none. */
interface Steps {
  /** The file's row that holds the step's first attempt. */
  readonly rows: Int32Array;
  readonly correct: Float64Array;
  readonly duration?: Float64Array;
  readonly hints?: Float64Array;
  readonly incorrects?: Float64Array;
  readonly corrects?: Float64Array;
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

/** The graded rows of a student-step export or a KDD Cup file. */
function readSteps(file: ExportFile): Steps {
  const position = file.require("First Attempt", "Correct First Attempt");
  const { codes, levels } = file.texts(position);
  const outcomes = readOutcomes({ codes, levels });
  const odd = codes.findIndex((code, row) => code >= 0 && outcomes[row] < 0 && !UNGRADED.test(levels[code]));
  if (odd >= 0) {
    const problem =
      "which is none of correct, incorrect, hint, study, 1 and 0. Correct it, or leave it empty";
    refuseCell(file.headers[position], `line ${file.lineOf(odd)}`, levels[codes[odd]], problem);
  }
  const rows = Int32Array.from(outcomes.keys()).filter((row) => outcomes[row] >= 0);
  const take = (header: string) => {
    const values = file.numbers(file.find(header));
    return values && Float64Array.from(rows, (row) => values[row]);
  };
  return {
    rows,
    correct: Float64Array.from(rows, (row) => Number(outcomes[row] === CORRECT)),
    duration: take("Step Duration (sec)"),
    hints: take("Hints"),
    incorrects: take("Incorrects"),
    corrects: take("Corrects"),
  };
}

/** The rows by key, ties in file order; the file's own order if any key is missing. */
function sortRows(rows: Int32Array, keys: Float64Array | undefined): Int32Array {
  if (keys === undefined || rows.some((row) => Number.isNaN(keys[row]))) return rows;
  return rows.slice().sort((a, b) => keys[a] - keys[b] || a - b);
}

/**
 * Rolls transactions up into steps. A step starts at `Attempt At Step` 1, or else at a student's first
 * transaction on it in one view of the problem, and takes in those that follow.
 */
function rollUp(
  file: ExportFile,
  { student, item, step }: Readonly<Record<"student" | "item" | "step", Labels>>,
  times: Float64Array | undefined,
): Steps {
  const outcomes = readOutcomes(file.texts(file.require("Outcome")));
  const attempts = file.numbers(file.find("Attempt At Step"));
  const durations = file.numbers(file.find("Duration (sec)"));
  const view = file.texts(file.find("Problem View"));
  const { groups, firstRows } = groupBy([student, item, view]);
  const graded = Int32Array.from(outcomes.keys()).filter((row) => outcomes[row] >= 0 && step.codes[row] >= 0);
  const openRow = new Int32Array(firstRows.length).fill(-1);
  const counts = OUTCOMES.map(() => new Float64Array(file.rows));
  const seconds = new Float64Array(file.rows).fill(Number.NaN);
  const starts: number[] = [];
  for (const row of sortRows(graded, times)) {
    const group = groups[row];
    if (openRow[group] < 0 || attempts?.[row] === 1) {
      openRow[group] = row;
      starts.push(row);
    }
    const start = openRow[group];
    counts[outcomes[row]][start]++;
    if (durations && !Number.isNaN(durations[row])) seconds[start] = (seconds[start] || 0) + durations[row];
  }
  const rows = Int32Array.from(starts).sort();
  const take = (values: Float64Array) => Float64Array.from(rows, (row) => values[row]);
  return {
    rows,
    correct: Float64Array.from(rows, (row) => Number(outcomes[row] === CORRECT)),
    duration: durations && take(seconds),
    hints: take(counts[HINT]),
    incorrects: take(counts[INCORRECT]),
    corrects: take(counts[CORRECT]),
  };
}

export interface DataShopOptions extends DateOptions {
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

const USED_HEADERS =
  /^(?:kc|cf|level) ?\(|^(?:row|anon student id|problem (?:hierarchy|name|view)|step name|condition(?: name)?|(?:first transaction |step start )?time|(?:correct )?first attempt|outcome|attempt at step|(?:step )?duration \(sec\)|hints|(?:in)?corrects)$/;
const MEASURES = ["duration", "hints", "incorrects", "corrects"] as const;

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

/** Each step's place among those of its student, from 1. */
function rankSteps(rows: Int32Array, keys: Float64Array | undefined, student: Labels): Float64Array {
  const ranks = new Float64Array(student.codes.length);
  const counts = new Int32Array(student.levels.length + 1);
  for (const row of sortRows(rows, keys)) ranks[row] = ++counts[student.codes[row] + 1];
  return Float64Array.from(rows, (row) => ranks[row]);
}

function noteGaps(file: ExportFile, steps: Steps, skill: Labels | undefined, isRolledUp: boolean): Note[] {
  const notes: Note[] = [];
  const sum = (counts?: Float64Array) => counts?.reduce((total, count) => total + count, 0) ?? 0;
  const used = isRolledUp
    ? sum(steps.corrects) + sum(steps.incorrects) + sum(steps.hints)
    : steps.rows.length;
  if (used < file.rows) {
    const message = `Left out ${counted(file.rows - used, "row")} with no step, or with an outcome that is not correct, incorrect or a hint.`;
    notes.push({ code: "rows-dropped", message });
  }
  const unskilled = steps.rows.filter((row) => skill === undefined || skill.codes[row] < 0).length;
  if (unskilled > 0) {
    const message = `There is no skill for ${counted(unskilled, "step")}. Models of skills leave such rows out.`;
    notes.push({ code: "no-skill", message });
  }
  return notes;
}

/** The columns that describe a step rather than an attempt at it, for every row of the file. */
function readDescriptions(file: ExportFile, names: Record<string, Labels>, factors: readonly string[]) {
  const conditions = file.texts(file.find("Condition", "Condition Name"));
  const condition = relabel(conditions, (name) => (name === "." ? null : name));
  const filled = Object.entries({ ...names, condition }).filter(([, { levels }]) => levels.length > 0);
  return [
    ...filled.map(([name, labels]) => [name, categoryOf(labels)] as const),
    ...factors.map((name) => [name, file.read(file.headers.indexOf(name), "category")] as const),
  ];
}

/**
 * Reads a DataShop transaction export, a student-step export or a KDD Cup file as a log of first attempts,
 * ready for `fitBkt`, `fitAfm` or `lfa`. A hint counts as wrong.
 *
 * @throws CausalError `ambiguous-data`, listing the skill models, if there are several and none is chosen.
 */
export function parseDataShop(text: string, options: DataShopOptions = {}): DataShopLog {
  parseOptions("parseDataShop", options, { skillModel: optional(aText()), ...dateFields() });
  const settings = resolveSpelling({ ...options, missingValues: ["."] });
  const file = openExport("parseDataShop", text, settings, { allowShortRows: true, expected: USED_HEADERS });
  const notes = [...file.notes];
  const student = file.texts(file.require("Anon Student Id"));
  const isRolledUp =
    file.require("First Attempt", "Correct First Attempt", "Outcome") === file.find("Outcome");
  const skillModels = listSkillModels(file);
  const model = chooseSkillModel(skillModels, options.skillModel);
  const skill = model === undefined ? undefined : readSkills(file, model);
  const { item, ...names } = readStepNames(file);
  const time = readTime(file, isRolledUp, notes);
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
  const take = (column?: Column) => column && takeCells(column, steps.rows);
  const factors = [...new Set(file.headers.filter((header) => /^CF ?\(.*\)$/i.test(header)))];
  const log = tableOf([
    ["student", take(categoryOf(student))],
    ["skill", take(skill && categoryOf(skill))],
    ["item", take(categoryOf(item))],
    ["correct", numberColumn(steps.correct)],
    ["order", numberColumn(rankSteps(steps.rows, sequence, student))],
    ["time", take(time)],
    ...MEASURES.map((name) => [name, steps[name] && numberColumn(steps[name])] as const),
    ...readDescriptions(file, names, factors).map(([name, column]) => [name, take(column)] as const),
  ]);
  notes.push(...noteGaps(file, steps, skill, isRolledUp));
  return { kind: "dataShopLog", log, skillModels, factors, notes };
}
