// From a log or a matrix to the attempts that each student needed, and to a vector per item.

import { CausalError } from "../../../core/error.ts";
import { checkDistinct, compareText, indexOfName } from "../../../core/names.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { aNameList, oneOf, optional, parseOptions } from "../../../core/schema.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { readSortKeys } from "../../../data/responses/cells.ts";
import { readResponses, resolveColumns } from "../../../data/responses/read.ts";
import { type Responses, type TutorLogOptions, tutorLogFields } from "../../../data/responses/types.ts";
import { keyColumns, keyName, readIds } from "../../../data/table/keys.ts";
import { checkHasRows, refuseMissing, refuseValue } from "../../../data/table/missing.ts";
import { columnNames, findColumn, hasColumn, readNumbers, rowCount } from "../../../data/table/read.ts";
import type { Data, Key } from "../../../data/table/types.ts";
import { toArrays } from "../../../numeric/linalg/matrix.ts";
import { type Cloud, orderByValue, rowsOf, takePoints } from "../points.ts";
import { listSequences } from "./sequences.ts";

export interface ItemVectorOptions extends Omit<TutorLogOptions, "skill"> {
  /**
   * Reads one row per student and one column per item, in place of a log. Cells hold 0 or 1 ("correct"), or
   * the attempts needed, with 0 for a skip ("attempts"). An empty cell is a skip.
   */
  readonly matrix?: "correct" | "attempts";
  /** The items to use. Default: all those of the log, or every column of a matrix but `student`. */
  readonly items?: readonly string[];
  /** "raw" is 1 - 1/d with skips as 0. "residual", the default, removes difficulty and ability. */
  readonly input?: "residual" | "raw";
}

export interface ItemVectors {
  readonly kind: "itemVectors";
  readonly items: readonly string[];
  readonly students: readonly string[];
  /** One row per item, and one column per student. */
  readonly vectors: number[][];
  readonly notes: readonly Note[];
}

interface Attempts {
  readonly items: readonly string[];
  readonly students: readonly string[];
  /** Items × students; 0 for a skip. */
  readonly needed: Float64Array;
  /** Per student, positions in `among` in the order first tried. Null where that order is unknown. */
  readonly sequencesOf: (among: readonly string[]) => number[][] | null;
  readonly notes: Note[];
}

const LOG_OPTIONS = ["item", "correct", "order", "time", "attempt", "answerCodes"] as const;
const MOST_CELLS = 3e7;

export function itemVectorFields() {
  const { skill: _, ...logFields } = tutorLogFields();
  return {
    ...logFields,
    matrix: optional(oneOf("correct", "attempts")),
    items: optional(aNameList()),
    input: optional(oneOf("residual", "raw"), "residual"),
  };
}

function createCells(items: number, students: number): Float64Array {
  if (items * students <= MOST_CELLS) return new Float64Array(items * students);
  const message = `${items} items by ${students} students is over ${MOST_CELLS} cells. Pass fewer items, or a sample of the students.`;
  throw new CausalError("limit-exceeded", message);
}

/**
 * Each input row's attempt, counted from 1, if the log has a column that restarts at each item. It gives d
 * even where earlier tries are not in the log.
 */
function readAttemptNumbers(
  log: Data,
  options: ItemVectorOptions,
  responses: Responses,
): Float64Array | null {
  const { attempt } = resolveColumns(log, options);
  if (attempt === null) return null;
  const numbers = readSortKeys(log, attempt);
  const { rows, studentStart, item } = responses;
  const shift = rows.some((row) => numbers[row] === 0) ? 1 : 0;
  let [switches, rises] = [0, 0];
  for (let student = 0; student + 1 < studentStart.length; student++) {
    for (let at = studentStart[student]; at < studentStart[student + 1]; at++) {
      const number = numbers[rows[at]];
      if (Number.isNaN(number) && options.missing !== "drop") refuseMissing(attempt, rows[at]);
      if (number < 0 || number % 1 > 0)
        refuseValue(attempt, rows[at], number, "attempts, as whole numbers from 0 or 1");
      if (at === studentStart[student] || item[at] === item[at - 1]) continue;
      switches++;
      if (number > numbers[rows[at - 1]]) rises++;
    }
  }
  if (switches < 10 || rises <= 0.9 * switches) return numbers.map((number) => number + shift);
  throw new CausalError(
    "ambiguous-data",
    `Column ${quote(attempt)} keeps rising across items. If it sequences the answers, pass { order: ${quote(attempt)} }.`,
  );
}

/** d is the first right attempt. An item never solved counts as one more attempt than were made. */
function readLog(log: Data, options: ItemVectorOptions): Attempts {
  const responses = readResponses(log, options, { skills: false, items: true, retries: true });
  const { students, studentStart, item, correct, rows } = responses;
  const numbers = readAttemptNumbers(log, options, responses);
  const items = options.items ? [...options.items].sort(compareText) : responses.items;
  const rowOfItem = new Int32Array(responses.items.length).fill(-1);
  const needed = createCells(items.length, students.length);
  for (const [row, name] of items.entries())
    rowOfItem[options.items ? indexOfName(name, responses.items, "item") : row] = row;
  const isSolved = new Uint8Array(needed.length);
  for (let student = 0; student < students.length; student++) {
    for (let at = studentStart[student]; at < studentStart[student + 1]; at++) {
      const cell = rowOfItem[item[at]] * students.length + student;
      if (cell < 0 || isSolved[cell]) continue;
      const attempt = Math.max(1, needed[cell], numbers?.[rows[at]] || 0);
      needed[cell] = attempt + 1 - correct[at];
      isSolved[cell] = correct[at];
    }
  }
  const sequencesOf = (among: readonly string[]) => listSequences(log, options, responses, among);
  return { items, students, needed, sequencesOf, notes: [...responses.notes] };
}

/** Students and their rows, in an order that does not depend on the rows'. Without ids, they are row numbers. */
function listStudents(data: Data, key: Key | undefined, cells: Float64Array, size: number) {
  const count = rowCount(data);
  if (key === undefined) {
    const rows = orderByValue({ values: cells, count, size });
    return { rows, students: Array.from(rows, (row) => String(row + 1)) };
  }
  const name = keyName(key);
  const { codes, levels } = readIds(data, key);
  if (codes.includes(-1)) refuseMissing(name, codes.indexOf(-1), "remove the row");
  checkDistinct(
    Array.from(codes, (code) => levels[code]),
    `column ${quote(name)}`,
  );
  const rows = new Int32Array(count);
  for (const [row, code] of codes.entries()) rows[code] = row;
  return { rows, students: levels };
}

/** Numeric ids would otherwise pass for attempts. */
function refuseIds(name: string, values: Float64Array): void {
  if (values.length < 20 || new Set(values).size < values.length) return;
  const message = `Column ${quote(name)} differs in every row, as ids do. Pass { student: ${quote(name)} }, or list the items.`;
  throw new CausalError("ambiguous-data", message);
}

function readMatrix(data: Data, options: ItemVectorOptions): Attempts {
  const isAnswers = options.matrix === "correct";
  const stray = LOG_OPTIONS.find((key) => options[key] !== undefined);
  if (stray)
    throw new CausalError("invalid-option", `${stray} describes a log, so it does not go with matrix.`);
  const student = options.student ?? findColumn(data, "student");
  const idColumns = keyColumns(student ?? []).map((name) => findColumn(data, name));
  const items = [...(options.items ?? columnNames(data).filter((name) => !idColumns.includes(name)))].sort(
    compareText,
  );
  const count = rowCount(data);
  checkHasRows(count);
  const cells = createCells(items.length, count);
  const rule = isAnswers
    ? '0 or 1; for counts, pass { matrix: "attempts" }'
    : "attempts, as whole numbers with 0 for a skip";
  for (const [column, name] of items.entries()) {
    const values = readNumbers(data, name);
    refuseIds(name, values);
    for (const [row, value] of values.entries()) {
      if (Number.isNaN(value)) continue;
      if (!Number.isInteger(value) || value < 0 || (isAnswers && value > 1))
        refuseValue(name, row, value, rule);
      cells[row * items.length + column] = isAnswers ? 2 - value : value;
    }
  }
  const { rows, students } = listStudents(data, student, cells, items.length);
  const needed = cells.map((_, at) => cells[rows[at % count] * items.length + Math.floor(at / count)]);
  const message = `There is no student column, so the ${counted(count, "student")} are named by row number.`;
  const notes = noteIf(student === undefined, "students-numbered", message);
  return { items, students, needed, sequencesOf: () => null, notes };
}

/** Without this, a table with a column per item would be told to pass one of them as `item`. */
function refuseWide(data: Data, { item, items }: ItemVectorOptions): void {
  if (item !== undefined || hasColumn(data, "item")) return;
  const isWide = items
    ? items.some((name) => hasColumn(data, name))
    : !hasColumn(data, "correct") && columnNames(data).filter((name) => /\d$/.test(name)).length > 2;
  if (!isWide) return;
  throw new CausalError(
    "unknown-column",
    'There is no column "item". For a row per student and a column per item, pass { matrix: "correct" } if the cells are 0 or 1, or { matrix: "attempts" }. For a log, name its column as item.',
  );
}

export function readAttempts(data: Data, options: ItemVectorOptions): Attempts {
  checkDistinct(options.items ?? [], "items");
  if (options.matrix !== undefined) return readMatrix(data, options);
  refuseWide(data, options);
  return readLog(data, options);
}

export interface AttemptScores extends Attempts {
  /** Items × students: 1 - 1/d, and NaN for a skip. */
  readonly scores: Cloud;
  readonly skippedItems: readonly string[];
}

const FEWEST_STUDENTS = 3;

/** The count, mean and standard deviation of the values that are not NaN. */
export function describeTried(values: Float64Array): { tried: number; mean: number; sd: number } {
  let [tried, total, squares] = [0, 0, 0];
  for (let i = 0; i < values.length; i++) {
    if (Number.isNaN(values[i])) continue;
    tried++;
    total += values[i];
  }
  const mean = total / tried;
  for (let i = 0; i < values.length; i++) if (!Number.isNaN(values[i])) squares += (values[i] - mean) ** 2;
  return { tried, mean, sd: Math.sqrt(squares / tried) };
}

/** Gives each item mean 0 and, unless nothing is left of it, standard deviation 1. */
function standardizeItems(cloud: Cloud): Cloud {
  for (const row of rowsOf(cloud)) {
    const { mean, sd } = describeTried(row);
    const scale = sd > 1e-9 ? 1 / sd : 0;
    for (let i = 0; i < row.length; i++) row[i] = (row[i] - mean) * scale;
  }
  return cloud;
}

export function zeroSkips(cloud: Cloud): Cloud {
  for (let at = 0; at < cloud.values.length; at++) cloud.values[at] ||= 0;
  return cloud;
}

const copyCloud = (cloud: Cloud): Cloud => ({ ...cloud, values: cloud.values.slice() });

/** Each student's mean over the items tried. */
function averageStudents({ values, size }: Cloud): Float64Array {
  const [totals, tried] = [new Float64Array(size), new Float64Array(size)];
  for (let row = 0; row < values.length; row += size) {
    for (let i = 0; i < size; i++) {
      if (Number.isNaN(values[row + i])) continue;
      totals[i] += values[row + i];
      tried[i]++;
    }
  }
  return totals.map((total, i) => total / tried[i]);
}

/** A standardized copy of the scores, and each student's mean of them, which stands for ability. */
export function measureAbility(scores: Cloud): { standardized: Cloud; ability: Float64Array } {
  const standardized = standardizeItems(copyCloud(scores));
  return { standardized, ability: averageStudents(standardized) };
}

export function toVectors(scores: Cloud, input: "residual" | "raw"): Cloud {
  if (input === "raw") return zeroSkips(copyCloud(scores));
  const { standardized: vectors, ability } = measureAbility(scores);
  for (const row of rowsOf(vectors)) for (let i = 0; i < row.length; i++) row[i] -= ability[i];
  return zeroSkips(standardizeItems(vectors));
}

/** Reads the scores, and sets aside items that tell nothing about who is good at them. */
export function readAttemptScores(data: Data, options: ItemVectorOptions, keepsAll = false): AttemptScores {
  const { items, students, needed, sequencesOf, notes } = readAttempts(data, options);
  const values = needed.map((d) => (d > 0 ? 1 - 1 / d : Number.NaN));
  const all = { values, count: items.length, size: students.length };
  const isUsable = rowsOf(all)
    .map(describeTried)
    .map(({ tried, sd }) => keepsAll || (tried >= FEWEST_STUDENTS && sd > 1e-9));
  const kept = [...items.keys()].filter((row) => isUsable[row]);
  const skippedItems = items.filter((_, row) => !isUsable[row]);
  const rule = `at least ${FEWEST_STUDENTS} students must have tried an item, and not all with the same result`;
  if (kept.length < 2) {
    throw new CausalError(
      "too-few-rows",
      `Two usable items are needed, but there are ${kept.length} of ${items.length}: ${rule}.`,
    );
  }
  const message = `Left out ${counted(skippedItems.length, "item")} (${quoteAll(skippedItems)}): ${rule}.`;
  notes.push(...noteIf(skippedItems.length > 0, "items-skipped", message));
  return {
    items: kept.map((row) => items[row]),
    students,
    needed: takePoints({ ...all, values: needed }, kept).values,
    scores: takePoints(all, kept),
    sequencesOf,
    skippedItems,
    notes,
  };
}

/**
 * Each item as a vector over the students, from 1 - 1/d, where d is the attempts needed.
 * An item never solved counts as one more attempt than were made.
 *
 * @remarks
 * Answers are sequenced by `order`, else `time`, else `attempt`, else as the rows come. Those after the first right
 * one are ignored, and a single wrong answer scores 0.5. An item with fewer than 3 students, or on which all have
 * one result, is left out.
 *
 * `"residual"` standardizes each item, subtracts each student's mean and standardizes again, and a skip then counts
 * as 0. `"raw"` mostly sorts items by difficulty.
 *
 * @example
 * ```ts
 * itemVectors(log, { input: "raw" }).vectors; // as published by Zhao and Rivers
 * ```
 */
export function itemVectors(data: Data, options: ItemVectorOptions = {}): ItemVectors {
  const { input } = parseOptions("itemVectors", options, itemVectorFields());
  const { items, students, scores, notes } = readAttemptScores(data, options, input === "raw");
  const { values, count, size } = toVectors(scores, input);
  return { kind: "itemVectors", items, students, vectors: toArrays(values, count, size), notes };
}
