// Finds a column that looks like the times of the answers, in a log that names none.

import { type Note, noteIf } from "../../core/note.ts";
import { quote } from "../../core/wording.ts";
import { columnNames } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { readIfSortable } from "./order.ts";
import { resolveColumns } from "./read.ts";
import type { Responses, TutorLogOptions } from "./types.ts";

/** The name only prompts a note: whether a rising column is time, or a count of something, is the user's to say. */
const TIME_NAME = /time|date|stamp|created|submitted|[ _]at$|^(?:ms|sec|second|minute|hour|day|week)s?$/i;
/** Durations fall about as often as they rise. */
const RISES_PER_FALL = 4;

function rises(values: Float64Array, { rows, studentStart }: Responses): boolean {
  let balance = 0;
  for (let student = 0; student + 1 < studentStart.length; student++) {
    for (let at = studentStart[student] + 1; at < studentStart[student + 1]; at++) {
      const step = values[rows[at]] - values[rows[at - 1]];
      balance += step > 0 ? 1 : step < 0 ? -RISES_PER_FALL : 0;
    }
  }
  return balance > 0;
}

/** Says that a fit has no forgetting only because the log's times go by another name. */
export function noteUnnamedTimes(log: Data, options: TutorLogOptions, responses: Responses): Note[] {
  if (options.time === null || resolveColumns(log, options).time !== null) return [];
  const [name] = columnNames(log)
    .filter((column) => {
      const key = TIME_NAME.test(column) && readIfSortable(log, column);
      return key && rises(key.values, responses);
    })
    .sort();
  const message = `Forgetting is left out, since no column was named as time. If ${quote(name)} says when each answer was given, pass { time: ${quote(name)} }.`;
  return noteIf(name !== undefined, "time-left-out", message);
}
