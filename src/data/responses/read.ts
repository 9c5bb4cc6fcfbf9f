// Reads a tutor log as each student's first attempts, in order.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { reportProgress } from "../../core/progress.ts";
import { aText, checkValue, once } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { gather, groupRows } from "../../numeric/grouping.ts";
import { checkSpellings } from "../table/ids.ts";
import { aKey, keyName, readIds } from "../table/keys.ts";
import type { Labels } from "../table/labels.ts";
import { aMissingPolicy, refuseMissing, refuseValue } from "../table/missing.ts";
import { columnNames, findName, hasColumn, openSource, readFrom, readLabels } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { gatherSkills, NO_ANSWER, readAnswers, readSkillCells, readSortKeys } from "./cells.ts";
import {
  checkAgainstClock,
  checkRowOrder,
  checkTies,
  readAnswerTimes,
  readClock,
  risesStrictly,
  type Sequences,
  type SortKey,
  sortAnswers,
} from "./order.ts";
import { mayHoldCopies, refuseCopies, refuseRepeatedLog } from "./repeats.ts";
import type { LogNeeds, Responses, TutorLogOptions } from "./types.ts";

/** The rows that are still in use while a log is read. */
interface Selection {
  /** Each row's student, or -1 once the row is out of use. */
  readonly owner: Int32Array;
  readonly missing: "error" | "drop";
  readonly notes: Note[];
}

/** The column of a role that does not depend on which columns the log has. */
export function requiredColumn(options: TutorLogOptions, role: "skill" | "item" | "correct"): string {
  return checkValue(role, options[role] ?? role, aText());
}

/** The log's columns by role, with defaults filled in; null for an optional role that the log lacks. */
export function resolveColumns(log: Data, options: TutorLogOptions) {
  const present = columnNames(log);
  const columnIfAny = (role: "order" | "time" | "attempt", name: string = role) => {
    const given = options[role];
    if (given !== undefined) return given === null ? null : checkValue(role, given, aText());
    const hasOtherRole = [options.order, options.time, options.attempt, options.correct].includes(name);
    return !hasOtherRole && findName(name, present) !== undefined ? name : null;
  };
  // A time column that the caller names outranks an order column that merely exists.
  const order = options.order === undefined && options.time ? null : columnIfAny("order");
  return {
    student: checkValue("student", options.student ?? "student", aKey()),
    skill: requiredColumn(options, "skill"),
    item: requiredColumn(options, "item"),
    correct: requiredColumn(options, "correct"),
    order,
    time: columnIfAny("time") ?? columnIfAny("time", "timestamp"),
    attempt: columnIfAny("attempt"),
  };
}

/** Whether the log numbers first attempts 0. A live row cannot show this, so a model saves it. */
export function countsFromZero(log: Data, options: TutorLogOptions, { rows }: Responses): boolean {
  const { attempt } = resolveColumns(log, options);
  return attempt !== null && readSortKeys(log, attempt)[rows[0]] === 0;
}

/** Applies the `missing` policy to the rows in use whose cell is -1 (codes) or NaN (numbers). */
function requireCells(
  selection: Selection,
  name: string,
  cells: Int8Array | Int32Array | Float64Array,
): void {
  const { owner, missing, notes } = selection;
  const blank = cells instanceof Float64Array ? Number.NaN : NO_ANSWER;
  if (!cells.includes(blank)) return;
  let dropped = 0;
  for (let row = 0; row < owner.length; row++) {
    if (owner[row] < 0 || !Object.is(cells[row], blank)) continue;
    if (missing === "error") refuseMissing(name, row);
    owner[row] = -1;
    dropped++;
  }
  if (dropped === 0) return;
  notes.push({ code: "rows-dropped", message: `Dropped ${counted(dropped, "row")} with no ${quote(name)}.` });
}

/** Starts from the rows that have a skill, and gives each its student. */
function selectRows(
  name: string,
  students: Int32Array,
  skills: Int32Array | null,
  options: TutorLogOptions,
): Selection {
  const { missing = "error" } = options;
  checkValue("missing", missing, aMissingPolicy());
  const notes: Note[] = [];
  const owner = students.includes(-1) ? students.map((code) => Math.max(code, 0)) : students.slice();
  if (skills?.includes(-1)) {
    let skipped = 0;
    for (let row = skills.indexOf(-1); row >= 0; row = skills.indexOf(-1, row + 1), skipped++)
      owner[row] = -1;
    notes.push({ code: "rows-without-skill", message: `Skipped ${counted(skipped, "row")} with no skill.` });
  }
  const selection = { owner, missing, notes };
  requireCells(selection, name, students);
  return selection;
}

function readFilled(log: Data, name: string, selection: Selection) {
  const items = readLabels(log, name);
  requireCells(selection, name, items.codes);
  return items;
}

function readKeys(log: Data, name: string, selection: Selection): Float64Array {
  const keys = readSortKeys(log, name);
  requireCells(selection, name, keys);
  return keys;
}

/** A log cut off at some date loses a few first attempts; a counter that runs on across items loses most. */
const MOST_WITHOUT_FIRST = 0.2;
/** First attempts per student and skill. A counter of opportunities has one. */
const LEAST_STARTS = 1.5;

function refuseAttempts(name: string, problem: string): never {
  throw new CausalError(
    "ambiguous-data",
    `Column ${quote(name)} should count the tries at one item, but ${problem}. ` +
      `If it sequences the answers, pass { order: ${quote(name)} }; to ignore it, { attempt: null }.`,
  );
}

interface AttemptColumn {
  readonly name: string;
  readonly values: Float64Array;
  /** The number that marks a first attempt: 0 if the column counts from 0, else 1. */
  readonly first: number;
}

/** The rows in use, grouped by student. */
type ByStudent = ReturnType<typeof groupRows>;

function readAttempts(name: string, values: Float64Array, rows: Int32Array): AttemptColumn {
  let first = 1;
  for (const row of rows) {
    if (!Number.isInteger(values[row]) || values[row] < 0)
      refuseValue(name, row, values[row], "attempts, counted in whole numbers from 0 or 1");
    if (values[row] === 0) first = 0;
  }
  return { name, values, first };
}

/** Refuses a counter that leaves many of the items that a student met with no first attempt. */
function checkAgainstItems(
  attempt: AttemptColumn,
  { rows, starts }: ByStudent,
  { codes, levels }: Labels,
): void {
  const { first } = attempt;
  const lastToMeet = new Int32Array(levels.length).fill(-1);
  const lastToBegin = new Int32Array(levels.length).fill(-1);
  let met = 0;
  let begun = 0;
  for (let student = 0; student + 1 < starts.length; student++) {
    for (let at = starts[student]; at < starts[student + 1]; at++) {
      const item = codes[rows[at]];
      if (lastToMeet[item] !== student) met++;
      lastToMeet[item] = student;
      if (attempt.values[rows[at]] !== first) continue;
      if (lastToBegin[item] !== student) begun++;
      lastToBegin[item] = student;
    }
  }
  if (met - begun > MOST_WITHOUT_FIRST * met) {
    refuseAttempts(
      attempt.name,
      `it keeps rising across items: ${met - begun} of ${met} student-item pairs have no attempt ${first}`,
    );
  }
}

/** With no items to go by, a counter of tries shows itself by starting again within a student's work on a skill. */
function checkWithoutItems(
  attempt: AttemptColumn,
  { rows, starts }: ByStudent,
  skills: Int32Array | undefined,
  itemName: string,
): void {
  const { first } = attempt;
  const isFirst = (row: number) => attempt.values[row] === first;
  if (rows.every(isFirst)) return;
  let firsts = 0;
  let sequences = 0;
  for (let student = 0; student + 1 < starts.length; student++) {
    const own = rows.subarray(starts[student], starts[student + 1]);
    firsts += own.filter(isFirst).length;
    sequences += new Set(own.map((row) => skills?.[row] ?? 0)).size;
  }
  if (firsts < LEAST_STARTS * sequences) {
    refuseAttempts(attempt.name, `it seldom starts again, and there is no item column ${quote(itemName)}`);
  }
}

function keepFirstAttempts(
  log: Data,
  name: string,
  itemName: string,
  students: number,
  skills: Int32Array | undefined,
  selection: Selection,
) {
  const item = hasColumn(log, itemName) ? readFilled(log, itemName, selection) : undefined;
  const values = readKeys(log, name, selection);
  const groups = groupRows(selection.owner, students);
  const attempt = readAttempts(name, values, groups.rows);
  if (item) checkAgainstItems(attempt, groups, item);
  else checkWithoutItems(attempt, groups, skills, itemName);
  const retries = groups.rows.filter((row) => values[row] !== attempt.first);
  for (const row of retries) selection.owner[row] = -1;
  if (retries.length === 0) return;
  const message = `Skipped ${counted(retries.length, "retry", "retries")}: only first attempts count.`;
  selection.notes.push({ code: "retries-skipped", message });
}

/** The labels of `rows`, renumbered so that only the levels that occur there remain. */
export function gatherLabels(labels: { codes: Int32Array; levels: readonly string[] }, rows: Int32Array) {
  const codes = new Int32Array(rows.length);
  const renumbered = new Int32Array(labels.levels.length);
  for (let at = 0; at < rows.length; at++) {
    codes[at] = labels.codes[rows[at]];
    renumbered[codes[at]] = 1;
  }
  const levels = labels.levels.filter((_, code) => renumbered[code]);
  if (levels.length === labels.levels.length) return { codes, levels };
  for (let code = 1; code < renumbered.length; code++) renumbered[code] += renumbered[code - 1];
  return { codes: codes.map((code) => (code < 0 ? code : renumbered[code] - 1)), levels };
}

function gatherAnswers(answers: Int8Array, rows: Int32Array): Uint8Array {
  const correct = new Uint8Array(rows.length);
  for (let at = 0; at < rows.length; at++) correct[at] = answers[rows[at]];
  return correct;
}

/** Sorts each student's rows by `key`, and checks that they are then separate answers in a known order. */
function arrangeAnswers(
  log: Data,
  sequences: Sequences,
  key: SortKey | null,
  {
    names,
    options,
    needs,
  }: { names: ReturnType<typeof resolveColumns>; options: TutorLogOptions; needs: LogNeeds },
): void {
  const { item, order, time } = names;
  const { allowsRowPerSkill = false, durations } = needs;
  const clock =
    order !== null && time !== null ? readClock(log, time, options.time === time, sequences) : undefined;
  const isPlain = key !== null && risesStrictly(sequences, key.values);
  const trustsRows =
    key === null || isPlain || sortAnswers(sequences, key.values, key.name === time, clock?.values);
  if (
    !needs.allowsCopies &&
    (!isPlain ||
      (hasColumn(log, item) &&
        mayHoldCopies(sequences, readFrom(openSource(log), item, "ids"), allowsRowPerSkill)))
  )
    refuseCopies(
      sequences,
      { keys: key?.values, durations, hasSkills: needs.skills !== false },
      allowsRowPerSkill,
    );
  // A model of first attempts at items, with no skills, does not depend on their order.
  if (needs.skills === false && !needs.retries && !needs.ordered) return;
  if (key && clock) checkAgainstClock(sequences, key.name, clock);
  if (key && !isPlain) checkTies(sequences, key, trustsRows, clock?.values);
  if (!key && options.time !== null && options.order !== null)
    checkRowOrder(log, [names.student, names.skill, names.item, names.correct].flat(), sequences);
}

/** Fewer rows are read too quickly to report on. */
export const LONG_LOG = 50_000;
const READING_STEPS = 8;

/** Reads a tutor log as each student's answers in order. The caller parses the options (`tutorLogFields`). */
export function readResponses(
  log: Data,
  options: TutorLogOptions & ProgressOptions = {},
  needs: LogNeeds = {},
): Responses {
  const names = resolveColumns(log, options);
  const { codes, levels } = readIds(log, names.student);
  const report = (done: number) => {
    if (codes.length >= LONG_LOG) reportProgress(options, "reading", done, READING_STEPS);
  };
  report(1);
  const cells =
    needs.skills === false ? null : readSkillCells(needs.skills ?? readLabels(log, names.skill), names.skill);
  const selection = selectRows(keyName(names.student), codes, cells?.codes ?? null, options);
  report(2);
  if (names.attempt !== null && !needs.retries) {
    keepFirstAttempts(log, names.attempt, names.item, levels.length, cells?.codes, selection);
  }
  report(3);
  const allItems = needs.items ? readFilled(log, names.item, selection) : null;
  if (allItems) checkSpellings(allItems.levels, names.item);
  for (const name of needs.complete ?? []) readFilled(log, name, selection);
  report(4);
  const answers = needs.answers ?? readAnswers(log, names.correct, options.answerCodes, selection.owner);
  requireCells(selection, names.correct, answers);
  const sortName = names.order ?? names.time ?? (needs.retries ? names.attempt : null);
  const key = sortName === null ? null : { name: sortName, values: readKeys(log, sortName, selection) };
  report(5);
  const { rows, starts } = groupRows(selection.owner, levels.length);
  if (rows.length === 0) {
    const reasons = selection.notes.map(({ message }) => ` ${message}`).join("");
    throw new CausalError("too-few-rows", `The log has no usable answer.${reasons}`);
  }
  const sequences: Sequences = {
    rows,
    starts,
    answers,
    strand: (cells ?? allItems)?.codes ?? new Int32Array(codes.length),
    strands: (cells?.lists ?? allItems?.levels)?.length ?? 1,
    items: once(() => allItems ?? (hasColumn(log, names.item) ? readLabels(log, names.item) : undefined)),
  };
  refuseRepeatedLog(codes, () => [answers, sequences.strand, sequences.items()?.codes ?? key?.values]);
  report(6);
  arrangeAnswers(log, sequences, key, { names, options, needs });
  report(7);
  const hasAnswers = (student: number) => student === levels.length || starts[student + 1] > starts[student];
  const items = allItems ? gatherLabels(allItems, rows) : { codes: new Int32Array(0), levels: [] };
  const noSkills = () => ({
    skills: [],
    skillStart: new Int32Array(rows.length + 1),
    skill: new Int32Array(0),
  });
  return {
    count: rows.length,
    inputRows: codes.length,
    rows,
    correct: gatherAnswers(answers, rows),
    students: levels.filter((_, student) => hasAnswers(student)),
    studentStart: starts.filter((_, student) => hasAnswers(student)),
    ...(cells ? gatherSkills(cells, rows) : noSkills()),
    items: items.levels,
    item: items.codes,
    times: needs.times && names.time !== null ? readAnswerTimes(log, names.time, sequences) : undefined,
    notes: selection.notes,
  };
}

/** The answers of some students. Every code keeps its meaning, so the others remain, with no answers. */
export function selectStudents(responses: Responses, isKept: (student: number) => boolean): Responses {
  const { students, rows, correct, item, skill, times } = responses;
  const answers: number[] = [];
  const studentStart = new Int32Array(students.length + 1);
  for (let student = 0; student < students.length; student++) {
    const end = isKept(student) ? responses.studentStart[student + 1] : 0;
    for (let answer = responses.studentStart[student]; answer < end; answer++) answers.push(answer);
    studentStart[student + 1] = answers.length;
  }
  const entries: number[] = [];
  const skillStart = new Int32Array(answers.length + 1);
  answers.forEach((answer, kept) => {
    const end = responses.skillStart[answer + 1];
    for (let entry = responses.skillStart[answer]; entry < end; entry++) entries.push(skill[entry]);
    skillStart[kept + 1] = entries.length;
  });
  const picked = Int32Array.from(answers);
  return {
    ...responses,
    count: picked.length,
    rows: picked.map((answer) => rows[answer]),
    correct: new Uint8Array(picked.map((answer) => correct[answer])),
    item: item.length > 0 ? picked.map((answer) => item[answer]) : item,
    times: times && { ...times, values: gather(times.values, picked) },
    studentStart,
    skillStart,
    skill: Int32Array.from(entries),
  };
}
