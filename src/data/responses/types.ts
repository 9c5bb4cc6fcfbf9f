// The options of a tutor log, and the form in which models get its answers.

import type { Note } from "../../core/note.ts";
import { aText, optional, optionsWith, orNothing, satisfying } from "../../core/schema.ts";
import { aKey } from "../table/keys.ts";
import type { Labels } from "../table/labels.ts";
import { aMissingPolicy } from "../table/missing.ts";
import type { Cell, Key } from "../table/types.ts";

/** Which cells of the `correct` column mean right and which wrong. They are compared as text. */
export interface AnswerCodes {
  readonly right: readonly Exclude<Cell, null>[];
  readonly wrong: readonly Exclude<Cell, null>[];
}

/**
 * How to read a tutor log. `order`, `time` and `attempt` are used if present; null ignores such a column.
 *
 * @remarks
 * - Ids are compared as text. Two spellings of one student or skill, such as `s1` and `S1`, are refused.
 * - Tied times are reversed when the rows run newest first.
 * - `attempt` is refused when over a fifth of student-item pairs have no first attempt or, without an item column,
 *   when it has retries and under 1.5 first attempts per student and skill.
 *
 * Every learner model refuses these logs:
 *
 * | Log | Sign | Remedy |
 * |---|---|---|
 * | `order` contradicts `time` | Time goes back at over a fifth of a student's successive answers on a skill | Set the wrong one to `null` |
 * | Neither is there, and the rows are out of order | The same, in another column of times or a counter such as `order_id` | Name that column, or pass `time: null` |
 * | Only dates, in rows that are out of order or sorted by item | At least 10 answers, and 3% of all, differ from the one before and tie with it | Give a finer column |
 * | Exported twice, or with over 1% of rows copied | Rows that share student, item and order, or follow one another on one item, nearly always share the answer | Remove the copies |
 * | A step written once per skill | The same, under different skills | Give each step one row. Standard BKT and PFA take each skill by itself, and accept this |
 *
 * Copies cannot be told from answers in a log with no items, order or times, unless the whole log repeats.
 */
export interface TutorLogOptions {
  /** The column of student ids, or several that identify a student together. Default "student". */
  readonly student?: Key;
  /** The column of skills; several in a cell as "a~~b" or an array. Rows with none are skipped. Default "skill". */
  readonly skill?: string;
  /** The column of item ids. Default "item". */
  readonly item?: string;
  /** The column of answers: 0, 1, false or true, unless `answerCodes` is given. Default "correct". */
  readonly correct?: string;
  /** The column that sequences each student's answers. Ties go by `time`, then by row. Default "order". */
  readonly order?: string | null;
  /** Sequences the answers where there is no `order`; failing both, the rows do. Default "time", or else "timestamp". */
  readonly time?: string | null;
  /** The column that counts tries at one item, from 0 or 1. Only first attempts are used. Default "attempt". */
  readonly attempt?: string | null;
  /** For other codings, such as `{ right: ["CORRECT"], wrong: ["INCORRECT", "HINT"] }`. */
  readonly answerCodes?: AnswerCodes;
  /** What to do with a row that lacks its student, answer, item, order or attempt. Default "error". */
  readonly missing?: "error" | "drop";
}

export function anAnswerCoding() {
  const codes = satisfying("an array of codes, as in { right: [2], wrong: [1] }", Array.isArray);
  return optionsWith({ right: codes, wrong: codes });
}

/** The fields of `TutorLogOptions`. They have no defaults here: `resolveColumns` must know which columns the caller named. */
export const tutorLogFields = () => ({
  student: optional(aKey()),
  skill: optional(aText()),
  item: optional(aText()),
  correct: optional(aText()),
  order: orNothing(aText()),
  time: orNothing(aText()),
  attempt: orNothing(aText()),
  answerCodes: optional(anAnswerCoding()),
  missing: optional(aMissingPolicy()),
});

/** What a model wants from the log. */
export interface LogNeeds {
  /** Cells to use in place of the skill column; false gives every answer no skills. */
  readonly skills?: Labels | false;
  /** True for a model that takes each skill by itself, to which a row per skill of a step is the same as one row. */
  readonly allowsRowPerSkill?: boolean;
  /** By input row. They help to tell copies from separate answers. */
  readonly durations?: Float64Array;
  /** Default false. */
  readonly items?: boolean;
  /** Whether to read each answer's time, if the log has any. Default false. */
  readonly times?: boolean;
  /** True keeps retries; `attempt` then sequences a log that has no order or time. Default false. */
  readonly retries?: boolean;
  /** By input row, in place of the column of answers: codes from 0 up, or -1 for none. */
  readonly answers?: Int8Array;
  /** True for a model that keeps one answer per student and item, which copies cannot mislead. */
  readonly allowsCopies?: boolean;
  /** True checks the order of the answers even where there are no skills. */
  readonly ordered?: boolean;
  /** Further columns in which an answer needs a value, under the `missing` policy. */
  readonly complete?: readonly string[];
}

/** Dates become milliseconds since 1970. Numbers stay in the log's own unit, which is never guessed. */
export type TimeScale = "dates" | "numbers";

export interface AnswerTimes {
  /** NaN where missing. Beside an order column, they may now and then go back. */
  readonly values: Float64Array;
  readonly scale: TimeScale;
}

/**
 * The answers of a log, grouped by student and in each student's order. Arrays are indexed by answer
 * unless marked. Names are in an order that does not depend on the order of the rows.
 */
export interface Responses {
  readonly count: number;
  readonly inputRows: number;
  /** The input row of each answer. */
  readonly rows: Int32Array;
  readonly correct: Uint8Array;
  readonly students: readonly string[];
  /** Student s has the answers from `studentStart[s]` up to `studentStart[s + 1]`. */
  readonly studentStart: Int32Array;
  readonly skills: readonly string[];
  /** Answer a has the *entries* from `skillStart[a]` up to `skillStart[a + 1]`, one per skill. */
  readonly skillStart: Int32Array;
  /** The skill of each entry, rising within an answer. With one skill per answer, entries are answers. */
  readonly skill: Int32Array;
  /** Both empty unless items were asked for. */
  readonly items: readonly string[];
  readonly item: Int32Array;
  /** Present only if times were asked for, and the log has them. */
  readonly times?: AnswerTimes;
  readonly notes: readonly Note[];
}

/** The answers that were a student's nth on a skill. */
export interface LearningCurvePoint {
  /** Counted from 1. */
  readonly opportunity: number;
  readonly answers: number;
  /** The share that were right. */
  readonly observed: number;
  /** Their mean predicted probability. */
  readonly predicted: number;
}
