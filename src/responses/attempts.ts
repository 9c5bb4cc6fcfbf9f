import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import type { Labels } from "../table/labels.ts";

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
interface ByStudent {
  readonly rows: Int32Array;
  readonly starts: Int32Array;
}

export function readAttempts(name: string, values: Float64Array, rows: Int32Array): AttemptColumn {
  let first = 1;
  for (const row of rows) {
    if (!Number.isInteger(values[row]) || values[row] < 0) {
      throw new CausalError(
        "invalid-value",
        `Column ${quote(name)} has ${values[row]} in row ${row + 1}. Attempts are counted in whole numbers from 0 or 1.`,
      );
    }
    if (values[row] === 0) first = 0;
  }
  return { name, values, first };
}

/** Refuses a counter that leaves many of the items that a student met with no first attempt. */
export function checkAgainstItems(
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
export function checkWithoutItems(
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

/** Sets `owner` to -1 for the retries among `rows`, and returns their number. */
export function dropRetries(attempt: AttemptColumn, rows: Int32Array, owner: Int32Array): number {
  const { first } = attempt;
  const retries = rows.filter((row) => attempt.values[row] !== first);
  for (const row of retries) owner[row] = -1;
  return retries.length;
}
