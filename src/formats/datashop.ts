import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { checkOptions } from "../core/options.ts";
import { counted } from "../core/wording.ts";
import { numberColumn, takeCells } from "../table/build.ts";
import { DATE_KEYS, resolveSpelling, type SpellingOptions } from "../table/csv.ts";
import { type Labels, relabel } from "../table/labels.ts";
import type { Column, Table, TimeColumn } from "../table/types.ts";
import { chooseSkillModel, listSkillModels, readSkills, readStepNames } from "./datashop-columns.ts";
import { readSteps, rollUp, type Steps, sortRows } from "./datashop-rollup.ts";
import { categoryOf, type ExportFile, openExport, tableOf } from "./export-file.ts";

export interface DataShopOptions extends Pick<SpellingOptions, (typeof DATE_KEYS)[number]> {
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
  checkOptions("parseDataShop", options, ["skillModel", ...DATE_KEYS]);
  const settings = resolveSpelling({ ...options, missingValues: ["."] });
  const file = openExport("parseDataShop", text, settings, { allowShortRows: true });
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
