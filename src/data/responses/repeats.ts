// Finds steps that a log repeats once for each skill.

import { CausalError } from "../../core/error.ts";
import { hasColumn, readLabels } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { readSortKeys } from "./cells.ts";
import { resolveColumns } from "./read.ts";
import type { Responses, TutorLogOptions } from "./types.ts";

/** Of each outcome. Separate answers would hardly ever agree so often both ways. */
const FEWEST_COPIES = 10;
const MOST_DISAGREEING = 0.02;

/** The columns in which the copies of one step are equal; none if the log has nothing to tell steps by. */
function readStepMarks(log: Data, options: TutorLogOptions, durations?: Float64Array): ArrayLike<number>[] {
  const { item, order, time } = resolveColumns(log, options);
  const items = hasColumn(log, item) ? readLabels(log, item).codes : undefined;
  const marks = [items, durations].filter((column) => column !== undefined);
  const key = order ?? time;
  return marks.length === 0 || key === null ? marks : [...marks, readSortKeys(log, key)];
}

/**
 * Refuses a log that writes a step once for each of its skills. In a model that reads a student's history
 * across skills, the first copy would give away the answer to the second.
 */
export function refuseRepeatedSteps(
  log: Data,
  options: TutorLogOptions,
  { rows, correct, studentStart, skillStart, skill }: Responses,
  durations?: Float64Array,
): void {
  const marks = readStepMarks(log, options, durations);
  if (marks.length === 0) return;
  const isAlike = (answer: number) => marks.every((mark) => mark[rows[answer]] === mark[rows[answer - 1]]);
  const copies = [0, 0];
  let disagreeing = 0;
  let example = 0;
  for (let student = 0; student + 1 < studentStart.length; student++) {
    for (let answer = studentStart[student] + 1; answer < studentStart[student + 1]; answer++) {
      if (skill[skillStart[answer]] === skill[skillStart[answer - 1]] || !isAlike(answer)) continue;
      if (correct[answer] === correct[answer - 1]) {
        copies[correct[answer]]++;
        example ||= answer;
      } else disagreeing++;
    }
  }
  const total = copies[0] + copies[1];
  if (Math.min(copies[0], copies[1]) < FEWEST_COPIES || disagreeing > MOST_DISAGREEING * total) return;
  throw new CausalError(
    "ambiguous-data",
    `${total} rows repeat a step under another skill, as row ${rows[example] + 1} repeats row ${rows[example - 1] + 1}, so each answer would predict its own copy. ` +
      'Give each step one row, with its skills as "a~~b" or an array; parseAssistments does that for its files.',
  );
}
