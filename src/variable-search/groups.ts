import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import { assignFolds } from "../evaluation/folds.ts";
import { type Units, unitsById } from "../evaluation/units.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import { codeOf } from "../table/labels.ts";
import { rowCount } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { addNote, type Log } from "../variables/log.ts";
import type { Timeline } from "../variables/timeline.ts";
import type { Settings } from "./options.ts";
import type { Sample } from "./sample.ts";

/** Two students do not share this many times of day by chance. */
const FEWEST_SHARED_TIMES = 10;
/** Times on a quarter hour may be dates or timetabled lessons, which many students share. */
const QUARTER_HOUR = 900_000;

/** A fingerprint of a student's set of event times; undefined if it is too small to tell a copy by. */
function fingerprint({ starts, times }: Timeline, student: number, fewest: number): string | undefined {
  let distinct = 0;
  let timesOfDay = 0;
  let hash = 0;
  for (let i = starts[student]; i < starts[student + 1]; i++) {
    if (distinct > 0 && times[i] === times[i - 1]) continue;
    distinct++;
    if (times[i] % QUARTER_HOUR !== 0) timesOfDay++;
    hash = Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) + (times[i] | 0);
  }
  return timesOfDay < fewest
    ? undefined
    : `${distinct} ${hash} ${times[starts[student]]} ${times[starts[student + 1] - 1]}`;
}

/** Renumbers the units of the caller's roster for the students who are studied. */
function amongSample({ unitOfRow }: Units, { sourceRows }: Sample): Units {
  const used = [...new Set(sourceRows.map((row) => unitOfRow[row]))].sort((a, b) => a - b);
  const ranks = new Map(used.map((unit, rank) => [unit, rank]));
  return { count: used.length, unitOfRow: sourceRows.map((row) => ranks.get(unitOfRow[row]) ?? 0) };
}

function unitsByTimes(timeline: Timeline, fewest: number): Units {
  const dictionary = new Map<string | number, number>();
  const unitOfRow = rowNumbers(timeline.start.length).map((student) =>
    codeOf(dictionary, fingerprint(timeline, student, fewest) ?? student),
  );
  return { count: dictionary.size, unitOfRow };
}

/** Students whose events have exactly the same times, as copied records do, are one unit. */
export function findCopies(log: Log): Units {
  const certain = unitsByTimes(log.own(), FEWEST_SHARED_TIMES);
  if (certain.count === log.roster.rows) return certain;
  // In a log known to hold copies, short records that match are copies too, and their extreme shares mislead most.
  const units = unitsByTimes(log.own(), 1);
  addNote(
    log.notes,
    "copied-students",
    `${log.roster.rows - units.count} of the students have exactly the same event times as another. Only one of each set counts as evidence for a variable.`,
  );
  return units;
}

/** The first of these rows from each unit. */
export function onePerUnit(rows: Int32Array, { count, unitOfRow }: Units): Int32Array {
  const seen = new Int32Array(count);
  return rows.filter((row) => seen[unitOfRow[row]]++ === 0);
}

function givenFolds(roster: Data, folds: string | readonly number[], sample: Sample): Units {
  if (typeof folds === "string") return unitsById(sample.roster, folds);
  const isValid =
    folds.length === rowCount(roster) && sample.sourceRows.every((row) => Number.isInteger(folds[row]));
  if (!isValid)
    throw new CausalError(
      "invalid-option",
      `folds must have a whole number for each of the roster's ${rowCount(roster)} rows.`,
    );
  return amongSample({ count: 0, unitOfRow: Int32Array.from(folds) }, sample);
}

/** Each student's fold, counted from 0. */
export function chooseFolds(
  sample: Sample,
  groups: Units,
  { roster, folds, seed, cluster }: Settings,
): Units {
  if (typeof folds !== "string" && !Array.isArray(folds) && !ArrayBuffer.isView(folds)) {
    return {
      count: folds as number,
      unitOfRow: assignFolds(groups, folds as number, seed, cluster === undefined ? "student" : "cluster"),
    };
  }
  const given = givenFolds(roster, folds as string | readonly number[], sample);
  if (given.count < 2)
    throw new CausalError(
      "invalid-option",
      `folds must name at least two folds, but ${quote(folds)} has one.`,
    );
  return given;
}
