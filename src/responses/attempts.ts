import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";

/** A log cut off at some date loses a few first attempts; a counter that runs on across items loses most. */
const MOST_WITHOUT_FIRST = 0.2;

export function refuseAttempts(name: string, problem: string): never {
  throw new CausalError(
    "ambiguous-data",
    `Column ${quote(name)} should count the tries at one item, but ${problem}. ` +
      `If it sequences the answers, pass { order: ${quote(name)} }; to ignore it, { attempt: null }.`,
  );
}

export interface AttemptColumn {
  readonly name: string;
  readonly values: Float64Array;
  readonly item: { readonly codes: Int32Array; readonly levels: readonly string[] };
}

/** The number that marks a first attempt: 0 if the column counts from 0, else 1. */
function findFirstNumber({ name, values }: AttemptColumn, rows: Int32Array): number {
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
  return first;
}

/** Sets `owner` to -1 for retries and returns their number. `rows` and `starts` group the rows by student. */
export function dropRetries(
  attempt: AttemptColumn,
  rows: Int32Array,
  starts: Int32Array,
  owner: Int32Array,
): number {
  const first = findFirstNumber(attempt, rows);
  const { codes, levels } = attempt.item;
  const lastToMeet = new Int32Array(levels.length).fill(-1);
  const lastToBegin = new Int32Array(levels.length).fill(-1);
  let met = 0;
  let unbegun = 0;
  let retries = 0;
  for (let student = 0; student + 1 < starts.length; student++) {
    for (let at = starts[student]; at < starts[student + 1]; at++) {
      const row = rows[at];
      const item = codes[row];
      if (lastToMeet[item] !== student) {
        lastToMeet[item] = student;
        met++;
        unbegun++;
      }
      if (attempt.values[row] !== first) {
        owner[row] = -1;
        retries++;
      } else if (lastToBegin[item] !== student) {
        lastToBegin[item] = student;
        unbegun--;
      }
    }
  }
  if (unbegun > MOST_WITHOUT_FIRST * met) {
    refuseAttempts(
      attempt.name,
      `it keeps rising across items: ${unbegun} of ${met} student-item pairs have no attempt ${first}`,
    );
  }
  return retries;
}
