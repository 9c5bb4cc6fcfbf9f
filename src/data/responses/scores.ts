// Reads one score per student and item, from a log or from a table with a column per item.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText, lookUp } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { aNameList, aNumber, arrayOf, aText, either, keyedBy, oneOf, optional } from "../../core/schema.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { gather, groupRows, rowNumbers } from "../../numeric/grouping.ts";
import { refuseCell } from "../table/cells.ts";
import { keyName, readIds } from "../table/keys.ts";
import { codeOf, countLevels, type Labels, recode } from "../table/labels.ts";
import { checkHasRows, refuseMissing } from "../table/missing.ts";
import { columnNames, hasColumn, readColumn, readLabels, requireName, rowCount } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { answerDecoder, NO_ANSWER, readAnswers } from "./cells.ts";
import { padDigits } from "./order.ts";
import { studentOfAnswers } from "./per-answer.ts";
import { readResponses } from "./read.ts";
import { type Responses, type TutorLogOptions, tutorLogFields } from "./types.ts";

/**
 * How to read the answers to a test. Only a student's first answer to an item counts.
 *
 * @remarks
 * `attempt`, `order` or `time` says which answer was first, and failing those the rows do. To count a second sitting
 * as another student, pass `student: ["student", "sitting"]`. A log that has scores needs no `key` for its `choice`
 * column. A total among the items is refused.
 */
export interface ItemLogOptions extends Omit<TutorLogOptions, "skill" | "correct"> {
  /** The column of scores: 0 and 1, false and true, or points from 0 up. Default "correct". */
  readonly score?: string;
  /** For a table with a row per student: its items' columns. Default with a `key`: the key's items. */
  readonly items?: readonly string[];
  /**
   * What an empty score or choice means. By default a table's is an item that was not given, and a log's is
   * `missing`. "wrong" scores it 0, except in a table's row that is all empty, whose student was absent.
   */
  readonly blanks?: "wrong";
  /** The column of a log that holds the option chosen, such as "B". */
  readonly choice?: string;
  /** Each item's right option, or several. It scores the `choice` column, or the cells of `items`. */
  readonly key?: Readonly<Record<string, string | number | readonly (string | number)[]>>;
}

export function itemLogFields() {
  const { skill: _skill, correct: score, ...fields } = tutorLogFields();
  const option = either("text or a number", aText(), aNumber());
  const key = optional(keyedBy(either("an option, or an array of options", option, arrayOf(option))));
  const blanks = optional(oneOf("wrong"));
  return { ...fields, score, items: optional(aNameList()), choice: optional(aText()), key, blanks };
}

/** Answers by student, and within a student by item. Items are sorted as people would: q2 before q10. */
export interface ItemScores
  extends Pick<Responses, "count" | "rows" | "students" | "studentStart" | "items" | "item" | "notes"> {
  readonly score: Float64Array;
  /** By answer, where choices were given. */
  readonly choices?: Labels;
}

/** The scores that a method takes. `remedy` says what to do with any other. */
export interface ScoreRange {
  readonly most: number;
  readonly isWhole: boolean;
  readonly remedy: string;
  /** The key has served a fit, so answers that all miss it are simply wrong. */
  readonly isKeyProven?: boolean;
}

/** Each row's score, or NaN. */
function readScoreCells(data: Data, name: string, { answerCodes }: ItemLogOptions, range: ScoreRange) {
  const column = readColumn(data, name);
  if (answerCodes || "codes" in column) {
    const decode = answerDecoder(answerCodes);
    const row = answerCodes || !("codes" in column) ? -1 : findCode(column, (level) => decode(level) < 0);
    if (row >= 0 && "codes" in column) {
      const remedy = "Score the options with key: { item: option }, or list the codes in answerCodes";
      refuseCell(name, `row ${row + 1}`, column.levels[column.codes[row]], `which is no score. ${remedy}`);
    }
    const answers = readAnswers(data, name, answerCodes, new Int32Array(rowCount(data)));
    return Float64Array.from(answers, (answer) => (answer === NO_ANSWER ? Number.NaN : answer));
  }
  const { values } = column;
  const { most, isWhole, remedy } = range;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (value < 0 || value > most || (isWhole && value > Math.floor(value)))
      refuseCell(name, `row ${row + 1}`, value, `which is out of range. ${remedy}`);
  }
  return values;
}

function findCode(
  { codes, levels }: { codes: Int32Array; levels: readonly string[] },
  holds: (level: string) => boolean,
) {
  const isFound = levels.map(holds);
  return codes.findIndex((code) => isFound[code]);
}

/** Options are compared without their case and stray spaces. */
export const foldChoice = (choice: string | number): string => String(choice).trim().toUpperCase();

/** The choice of one who skipped an item that counts. No folded option has its lower case. */
export const BLANK = "(blank)";

function readChoices(data: Data, name: string, dictionary: Map<string, number>): Int32Array {
  const { codes, levels } = readLabels(data, name);
  return recode(
    codes,
    Int32Array.from(levels, (level) => codeOf(dictionary, foldChoice(level))),
    new Int32Array(codes.length),
  );
}

export type AnswerKey = NonNullable<ItemLogOptions["key"]>;

/** An item's right options, folded; undefined if the key lacks the item. */
export function rightOptions(key: AnswerKey | undefined, item: string): string[] | undefined {
  const option = lookUp(key, item);
  return option === undefined ? undefined : [option].flat().map(foldChoice);
}

function scoreChoices({ items, item, choices }: ItemScores, key: AnswerKey, { isKeyProven }: ScoreRange) {
  const { codes, levels } = choices as Labels;
  const right = items.map((name) => {
    const options = rightOptions(key, name);
    if (options) return options.map((option) => levels.indexOf(option));
    throw new CausalError("invalid-option", `key has no right option for item ${quote(name)}. Add it.`);
  });
  if (!isKeyProven && right.flat().every((code) => code < 0)) {
    const problem = `Nobody chose any option that key names: the answers are ${quoteAll(levels)}.`;
    throw new CausalError("invalid-option", `${problem} If they are scores already, leave out key.`);
  }
  return Float64Array.from(codes, (code, answer) => Number(right[item[answer]].includes(code)));
}

function sortNaturally(names: readonly string[]): string[] {
  const padded = new Map(names.map((name) => [name, padDigits(name)]));
  return names.toSorted((a, b) => compareText(padded.get(a) ?? a, padded.get(b) ?? b) || compareText(a, b));
}

/** The students of a table that has a row for each. Without a column of ids, they are its row numbers. */
function readRoster(data: Data, { student }: ItemLogOptions): Labels {
  const rows = rowNumbers(rowCount(data));
  if (student === undefined && !hasColumn(data, "student"))
    return { codes: rows, levels: Array.from(rows, (row) => String(row + 1)) };
  const key = student ?? "student";
  const { codes, levels } = readIds(data, key);
  if (codes.includes(-1)) refuseMissing(keyName(key), codes.indexOf(-1), "remove the row");
  if (levels.length === codes.length) return { codes, levels };
  const counts = countLevels(codes, levels.length);
  const row = codes.findLastIndex((code) => counts[code] > 1);
  throw new CausalError(
    "duplicate-name",
    `Row ${row + 1} repeats the ${quote(keyName(key))} of row ${codes.indexOf(codes[row]) + 1}. Keep each student's first sitting; if two students share a name, pass more columns as student.`,
  );
}

/** Fills the empty cells of every row that has an answer. */
function fillBlanks(columns: readonly { cells: Float64Array }[], value: number): void {
  const isPresent = Array.from(columns[0].cells, (_, row) =>
    columns.some(({ cells }) => !Number.isNaN(cells[row])),
  );
  for (const column of columns)
    column.cells = column.cells.map((cell, row) => (Number.isNaN(cell) && isPresent[row] ? value : cell));
}

function readWide(
  data: Data,
  names: readonly string[],
  options: ItemLogOptions,
  range: ScoreRange,
): ItemScores {
  const present = columnNames(data);
  checkDistinct(
    names.map((name) => requireName(name, present)),
    "items",
  );
  const dictionary = new Map<string, number>();
  const readCells = (name: string) =>
    options.key
      ? Float64Array.from(readChoices(data, name, dictionary), (code) => (code < 0 ? Number.NaN : code))
      : readScoreCells(data, name, options, range);
  const columns = sortNaturally(names).map((name) => ({ name, cells: readCells(name) }));
  if (options.blanks) fillBlanks(columns, options.key ? codeOf(dictionary, BLANK) : 0);
  const used = columns.filter(({ cells }) => !cells.every(Number.isNaN));
  if (used.length === 0) throw new CausalError("too-few-rows", "The columns under items hold no answer.");
  const roster = readRoster(data, options);
  const most = used.length * roster.codes.length;
  const [rows, item, score] = [new Int32Array(most), new Int32Array(most), new Float64Array(most)];
  const [students, starts]: [string[], number[]] = [[], [0]];
  let count = 0;
  for (const row of groupRows(roster.codes, roster.levels.length).rows) {
    for (let at = 0; at < used.length; at++) {
      score[count] = used[at].cells[row];
      if (Number.isNaN(score[count])) continue;
      rows[count] = row;
      item[count++] = at;
    }
    if (count === starts.at(-1)) continue;
    students.push(roster.levels[roster.codes[row]]);
    starts.push(count);
  }
  const empty = columns.filter((column) => !used.includes(column)).map(({ name }) => name);
  const cells = score.subarray(0, count);
  return {
    count,
    rows: rows.subarray(0, count),
    students,
    studentStart: Int32Array.from(starts),
    items: used.map(({ name }) => name),
    item: item.subarray(0, count),
    score: cells,
    choices: options.key && { codes: Int32Array.from(cells), levels: [...dictionary.keys()] },
    notes: [
      ...noteIf(empty.length > 0, "items-skipped", `Left out ${quoteAll(empty)}, which nobody answered.`),
      ...noteIf(
        count < most,
        "missing-cells",
        options.blanks
          ? `Left out ${counted(roster.codes.length - students.length, "row")} with no answer.`
          : `${counted(most - count, "empty cell")} counted as not given. If a skipped item is wrong, pass blanks: "wrong".`,
      ),
    ],
  };
}

/** Each student's first answer to each item, by item, as input rows. */
function keepFirstAnswers(responses: Responses) {
  const { count, rows, students, studentStart } = responses;
  const items = sortNaturally(responses.items);
  const ranks = new Map(items.map((name, rank) => [name, rank]));
  const item = recode(
    responses.item,
    Int32Array.from(responses.items, (name) => ranks.get(name) ?? 0),
    responses.item,
  );
  const isInOrder = students.every((_, student) => {
    const end = studentStart[student + 1];
    for (let at = studentStart[student] + 1; at < end; at++) if (item[at - 1] >= item[at]) return false;
    return true;
  });
  if (isInOrder) return { count, rows, studentStart, items, item };
  const byItem = groupRows(item, items.length).rows;
  const sorted = groupRows(studentOfAnswers(responses), students.length, byItem).rows;
  const [keptRows, keptItems] = [new Int32Array(count), new Int32Array(count)];
  const starts = new Int32Array(students.length + 1);
  let kept = 0;
  for (let student = 0; student < students.length; student++) {
    for (let at = studentStart[student]; at < studentStart[student + 1]; at++) {
      const answer = sorted[at];
      if (kept > starts[student] && keptItems[kept - 1] === item[answer]) continue;
      keptRows[kept] = rows[answer];
      keptItems[kept++] = item[answer];
    }
    starts[student + 1] = kept;
  }
  return {
    count: kept,
    rows: keptRows.subarray(0, kept),
    studentStart: starts,
    items,
    item: keptItems.subarray(0, kept),
  };
}

/** All that the reader of logs needs of a score: whether it is missing, and whether two are the same. */
function toAnswerCodes(cells: Float64Array | Int32Array): Int8Array {
  const answers = new Int8Array(cells.length);
  for (let row = 0; row < cells.length; row++)
    answers[row] = cells[row] >= 0 ? Math.ceil(cells[row]) & 127 : NO_ANSWER;
  return answers;
}

function readLong(log: Data, options: ItemLogOptions, range: ScoreRange): ItemScores {
  const { key, choice = key && "choice", score = "correct" } = options;
  const dictionary = new Map<string, number>();
  let choices = choice === undefined ? undefined : readChoices(log, choice, dictionary);
  if (options.blanks) choices = choices?.map((code) => (code < 0 ? codeOf(dictionary, BLANK) : code));
  let cells = key && choices ? Float64Array.from(choices) : readScoreCells(log, score, options, range);
  if (options.blanks) cells = cells.map((cell) => cell || 0);
  const roles = { ...options, correct: key ? choice : score };
  const needs = { skills: false, items: true, allowsCopies: true, answers: toAnswerCodes(cells) } as const;
  const responses = readResponses(log, roles, needs);
  const firsts = keepFirstAnswers(responses);
  const repeats = responses.count - firsts.count;
  // Only now does it matter which answer came first.
  if (repeats > 0) readResponses(log, roles, { ...needs, ordered: true });
  const message = `Skipped ${counted(repeats, "later answer")} to the same item: only a student's first counts.`;
  const notes: Note[] = [...responses.notes, ...noteIf(repeats > 0, "retries-skipped", message)];
  return {
    ...firsts,
    students: responses.students,
    score: gather(cells, firsts.rows),
    choices: choices && { codes: firsts.rows.map((row) => choices[row]), levels: [...dictionary.keys()] },
    notes,
  };
}

function refuseIdle(options: ItemLogOptions, cause: "items" | "key", idle: (keyof ItemLogOptions)[]): void {
  const name = options[cause] && idle.find((option) => options[option] !== undefined);
  if (name)
    throw new CausalError("invalid-option", `With ${cause}, the option ${name} has no use. Leave one out.`);
}

/** A key whose items are columns of the data says by itself that there is a row per student. */
function withItemsOfKey(data: Data, options: ItemLogOptions): ItemLogOptions {
  if (options.items || options.item !== undefined || hasColumn(data, "item")) return options;
  const items = Object.keys(options.key ?? {});
  return items.some((name) => hasColumn(data, name)) ? { ...options, items } : options;
}

/** Reads a test's answers. The caller parses the options (`itemLogFields`). */
export function readItemScores(data: Data, given: ItemLogOptions, range: ScoreRange): ItemScores {
  const options = withItemsOfKey(data, given);
  refuseIdle(options, "items", ["item", "score", "choice", "order", "time", "attempt"]);
  refuseIdle(options, "key", ["score", "answerCodes"]);
  checkHasRows(rowCount(data));
  if (!options.items && options.item === undefined && !hasColumn(data, "item")) {
    throw new CausalError(
      "unknown-column",
      `There is no column "item" among ${quoteAll(columnNames(data), 6)}. For a row per answer, name it as item; for a row per student, list the items' columns as items: [...].`,
    );
  }
  const scores = options.items
    ? readWide(data, options.items, options, range)
    : readLong(data, options, range);
  return options.key ? { ...scores, score: scoreChoices(scores, options.key, range) } : scores;
}
