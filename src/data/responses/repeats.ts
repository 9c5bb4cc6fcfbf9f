// Finds answers that a log holds more than once. A copy counts as practice, and gives its answer away to any model.

import { CausalError } from "../../core/error.ts";
import type { Column } from "../table/types.ts";
import type { Sequences } from "./order.ts";

/** Of each outcome. Separate answers would hardly ever agree so often both ways. */
const FEWEST_COPIES = 10;
/** As a share of the copies with the rarer outcome. */
const MOST_DISAGREEING = 0.1;
/** Real logs hold a few identical rows, too few to move an estimate. */
const MOST_COPIED = 0.01;
/** Later answers in a long drill on one item agree by themselves. */
const LONGEST_RUN = 4;
const MOST_EXPORTS = 10;
const SHORTEST_EXPORT = 20;

/** Refuses a log that is one block of rows, of several students, over and over. */
export function refuseRepeatedLog(
  students: Int32Array,
  readOthers: () => (ArrayLike<number> | undefined)[],
): void {
  const count = students.length;
  for (let times = MOST_EXPORTS; times > 1; times--) {
    const period = count / times;
    if (!Number.isInteger(period) || period < SHORTEST_EXPORT) continue;
    const repeats = (cells: ArrayLike<number>) => {
      for (let row = period; row < count; row++)
        if (!Object.is(cells[row], cells[row - period])) return false;
      return true;
    };
    if (
      !repeats(students) ||
      students.every((code) => code === students[0]) ||
      !readOthers().every((cells) => !cells || repeats(cells))
    )
      continue;
    throw new CausalError(
      "ambiguous-data",
      `The log holds the same ${period} rows ${times} times over: row ${period + 1} starts a copy of them, so each answer would count ${times} times. Keep one copy.`,
    );
  }
}

const SAMPLE_SIZE = 20_000;

/**
 * Where no keys tie, a copy can only follow its original on the same item. Says from a sample whether such
 * answers agree so often that all should be looked at.
 */
export function mayHoldCopies(
  { rows, answers, strand }: Sequences,
  item: Column,
  allowsRowPerSkill: boolean,
): boolean {
  const cells = "codes" in item ? item.codes : item.values;
  // For pairs with the same skills, and with others.
  const surplus = [0, 0];
  // An odd stride cannot fall in step with rows that come in twos or fours.
  const stride = Math.ceil(rows.length / SAMPLE_SIZE) | 1;
  for (let at = 1; at < rows.length; at += stride) {
    const before = rows[at - 1];
    const row = rows[at];
    if (cells[before] !== cells[row]) continue;
    surplus[Number(strand[before] !== strand[row])] +=
      answers[before] === answers[row] ? 1 : -1 / MOST_DISAGREEING;
  }
  return surplus[0] * stride > (MOST_COPIED / 4) * rows.length || (!allowsRowPerSkill && surplus[1] > 0);
}

/** Pairs of rows that may be one answer. */
class Pairs {
  private readonly agreeing = [0, 0];
  private disagreeing = 0;
  example = "";

  add(answers: Int8Array, before: number, row: number): void {
    if (answers[row] !== answers[before]) this.disagreeing++;
    else {
      this.agreeing[answers[row]]++;
      this.example ||= `as row ${row + 1} repeats row ${before + 1}`;
    }
  }

  /** Zero unless the pairs agree too well to be separate answers. */
  get copies(): number {
    const [wrong, right] = this.agreeing;
    const rarer = Math.min(wrong, right);
    return rarer >= FEWEST_COPIES && this.disagreeing <= MOST_DISAGREEING * rarer ? wrong + right : 0;
  }
}

/** What tells one answer of a student from another, by input row. */
interface Marks {
  readonly keys?: Float64Array;
  readonly durations?: Float64Array;
  readonly hasSkills: boolean;
}

/**
 * Pairs each answer with an earlier one of the student on the same item, at the same key or else just before.
 * Both lists hold the pairs with different keys, and then those with the same.
 */
function pairAnswers(sequences: Sequences, { keys, durations, hasSkills }: Marks) {
  const { rows, starts, answers, strand, strands } = sequences;
  const items = sequences.items();
  const [sameSkill, otherSkill] = [0, 1].map(() => [new Pairs(), new Pairs()]);
  const last = new Int32Array(items ? items.levels.length : strands).fill(-1);
  let run = 0;
  const pair = (before: number, row: number) => {
    const isTied = keys !== undefined && keys[before] === keys[row];
    if (!hasSkills || strand[before] === strand[row]) {
      if (isTied || (items && run < LONGEST_RUN)) sameSkill[Number(isTied)].add(answers, before, row);
    } else if (
      durations ? Object.is(durations[before], durations[row]) && (items || isTied || !keys) : items || isTied
    )
      otherSkill[Number(isTied)].add(answers, before, row);
  };
  // With nothing but a student and a skill to go by, no two rows can be shown to be one answer.
  if (!items && !keys && !durations) return { sameSkill, otherSkill };
  for (let student = 0; student + 1 < starts.length; student++) {
    for (let at = starts[student]; at < starts[student + 1]; at++) {
      const row = rows[at];
      const code = items ? items.codes[row] : strand[row];
      if (code < 0) continue;
      const earlier = last[code];
      last[code] = at;
      run = earlier === at - 1 && at > starts[student] ? run + 1 : 0;
      if (at === starts[student]) continue;
      if (earlier === at - 1 || (earlier >= starts[student] && keys && keys[rows[earlier]] === keys[row]))
        pair(rows[earlier], row);
      if (!items && earlier !== at - 1) pair(rows[at - 1], row);
    }
  }
  return { sameSkill, otherSkill };
}

/**
 * Refuses sorted answers of which many are copies.
 * @param allowsRowPerSkill - Whether a step may be written once for each of its skills.
 */
export function refuseCopies(sequences: Sequences, marks: Marks, allowsRowPerSkill: boolean): void {
  const { sameSkill, otherSkill } = pairAnswers(sequences, marks);
  const remedy = 'one row, with its skills as "a~~b" or an array; parseAssistments does that for its files.';
  const copied = sameSkill.find(({ copies }) => copies > MOST_COPIED * sequences.rows.length);
  if (copied) {
    throw new CausalError(
      "ambiguous-data",
      `${copied.copies} rows copy an earlier answer of the same student, ${copied.example}, so each answer would predict its own copy. Remove the copies: give each answer ${remedy}`,
    );
  }
  const repeated = allowsRowPerSkill ? undefined : otherSkill.find(({ copies }) => copies > 0);
  if (repeated) {
    throw new CausalError(
      "ambiguous-data",
      `${repeated.copies} rows repeat a step under another skill, ${repeated.example}, so each answer would predict its own copy. Give each step ${remedy}`,
    );
  }
}
