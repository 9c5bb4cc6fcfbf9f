// The students of a search: their outcome and background, copies among them, and their folds.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { takeRows } from "../../data/table/build.ts";
import { checkIntact } from "../../data/table/ids.ts";
import { readIds } from "../../data/table/keys.ts";
import { codeOf } from "../../data/table/labels.ts";
import { refuseMissing } from "../../data/table/missing.ts";
import { findColumn, numbersOf, rowCount } from "../../data/table/read.ts";
import type { Table } from "../../data/table/types.ts";
import { type Folds, readFolds } from "../../model/folds.ts";
import { type Coding, codeColumns, isZeroOne, learnCodings, type ModelMatrix } from "../../model/frame.ts";
import { type Units, unitsById } from "../../model/units.ts";
import { gather, rowNumbers, rowsWhere } from "../../numeric/grouping.ts";
import { fillWithMean, hasMissing } from "../../numeric/missing.ts";
import { extent } from "../../numeric/summary.ts";
import { evaluateOnRoster } from "../variables/evaluate.ts";
import { addNote, indexRoster, type Log } from "../variables/log/open.ts";
import { openStore } from "../variables/log/store.ts";
import type { Timeline } from "../variables/log/timeline.ts";
import type { Settings } from "./options.ts";

/** The students who are studied, sorted by id so that the roster's order changes nothing. */
export interface SearchSample {
  readonly roster: Table;
  /** Each one's row in the caller's roster. */
  readonly sourceRows: Int32Array;
  readonly outcome: Float64Array;
  readonly outcomeColumns: readonly string[];
  readonly isBinary: boolean;
  readonly codings: readonly Coding[];
  /** Every level has a column, so that levels shrink toward their average and not toward the first. */
  readonly background: ModelMatrix;
  /** Its columns with unknown values at the mean. */
  readonly filled: readonly Float64Array[];
  readonly notes: readonly Note[];
}

const FEWEST_STUDENTS = 20;

function checkBackground({ roster, background }: Settings, outcomeColumns: readonly string[]): void {
  checkDistinct(background, "background");
  const leak = background.find((name) => outcomeColumns.includes(findColumn(roster, name) ?? name));
  if (leak !== undefined)
    throw new CausalError(
      "invalid-option",
      `${quote(leak)} is part of the outcome, so it cannot be background. Leave it out.`,
    );
}

function checkEnough(outcome: Float64Array, name: string, backgroundColumns: number): void {
  const needed = FEWEST_STUDENTS + backgroundColumns;
  if (outcome.length < needed) {
    throw new CausalError(
      "too-few-rows",
      `The search needs ${needed} students with an outcome, got ${outcome.length}. Add students, or use less background.`,
    );
  }
  const [least, greatest] = extent(outcome);
  if (least === greatest)
    throw new CausalError(
      "constant-column",
      `The outcome ${quote(name)} is the same for everyone. Choose one that varies.`,
    );
}

function noteUnknown(unknown: number, students: number): Note {
  return {
    code: "rows-dropped",
    message: `Left out ${formatCount(unknown)} of ${counted(students, "student")} for having no outcome, so the result describes only the rest. If they failed or withdrew, count them with an outcome such as coalesce(exam, 0).`,
  };
}

export function readSearchSample(settings: Settings): SearchSample {
  const { student = "student" } = settings;
  indexRoster(openStore(settings.roster), student);
  const {
    column,
    reads,
    notes: formulaNotes,
  } = evaluateOnRoster(settings.roster, settings.outcome, settings);
  const all = numbersOf(column, settings.outcome);
  const firstUnknown = all.findIndex(Number.isNaN);
  if (firstUnknown >= 0 && settings.missing === "error") refuseMissing(settings.outcome, firstUnknown);
  checkBackground(settings, reads);
  const { codes } = readIds(settings.roster, student, checkIntact);
  const sourceRows = rowsWhere(all.length, (row) => !Number.isNaN(all[row])).sort(
    (a, b) => codes[a] - codes[b],
  );
  const roster = takeRows(settings.roster, sourceRows);
  const outcome = gather(all, sourceRows);
  // From everyone, so that a student with no outcome can be given a prediction.
  const codings = learnCodings(settings.roster, [...settings.background].sort());
  const background = codeColumns(roster, codings, { everyLevel: true });
  checkEnough(outcome, settings.outcome, background.columns.length);
  const notes = [...formulaNotes];
  if (firstUnknown >= 0) notes.push(noteUnknown(all.length - outcome.length, all.length));
  const gapped = [...new Set(background.sources.filter((_, j) => hasMissing(background.columns[j])))];
  const message = `Missing cells in ${quoteAll(gapped)} count as average.`;
  notes.push(...noteIf(gapped.length > 0, "background-imputed", message));
  // A column with no value at all has no mean.
  const filled = background.columns.map((column) => fillWithMean(column).map((value) => value || 0));
  const isBinary = isZeroOne(outcome);
  return { roster, sourceRows, outcome, outcomeColumns: reads, isBinary, codings, background, filled, notes };
}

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
    `${formatCount(log.roster.rows - units.count)} of the students have exactly the same event times as another. Only one of each set counts as evidence for a variable.`,
  );
  return units;
}

/** The first of these rows from each unit. */
export function onePerUnit(rows: Int32Array, { count, unitOfRow }: Units): Int32Array {
  const seen = new Int32Array(count);
  return rows.filter((row) => seen[unitOfRow[row]]++ === 0);
}

/** Each student's fold. */
export function chooseFolds(
  sample: SearchSample,
  groups: Units,
  { roster, folds, seed, cluster }: Settings,
): Folds {
  return readFolds(typeof folds === "string" ? unitsById(sample.roster, folds) : folds, {
    units: () => groups,
    noun: cluster === undefined ? "student" : "cluster",
    seed,
    rows: sample.sourceRows,
    inputRows: rowCount(roster),
  });
}
