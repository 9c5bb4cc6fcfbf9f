// Puts each student's answers in order, and refuses a log whose order is contradicted or unknown.

import { CausalError } from "../../core/error.ts";
import { compareText } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import { gather } from "../../numeric/grouping.ts";
import type { Labels } from "../table/labels.ts";
import { columnNames, findColumn, readColumn } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { DAY } from "../time/iso.ts";
import { readKeyColumn, readSortKeys } from "./cells.ts";
import type { AnswerTimes } from "./types.ts";

/** A log's rows in use, grouped by student. All but `rows` and `starts` is by input row. */
export interface Sequences {
  readonly rows: Int32Array;
  readonly starts: Int32Array;
  readonly answers: Int8Array;
  /** Each row's cell of skills, or else its item. A model depends most on the order within one of these. */
  readonly strand: Int32Array;
  readonly strands: number;
  /** Read only on demand: most logs need no look at them. */
  readonly items: () => Labels | undefined;
}

/** A column by which answers can be sorted. */
export interface SortKey {
  readonly name: string;
  readonly values: Float64Array;
}

/** Real logs go back in time now and then, as when a student has two problems open. A wrong order does so half the time. */
const MOST_FALLING = 0.2;
const FEWEST_PAIRS = 10;
/** The share of successive answers that may differ and yet be in unknown order. */
const MOST_UNORDERED = 0.03;
/** Seconds since 1970 have been above this since 1973, and no duration is. */
const LEAST_EPOCH = 1e8;

/** Shows `visit` each row with the one before it of the same student and strand. */
function forEachPair(
  { rows, starts, strand, strands }: Sequences,
  visit: (before: number, row: number) => void,
): void {
  const last = new Int32Array(strands).fill(-1);
  for (let student = 0; student + 1 < starts.length; student++) {
    for (let at = starts[student]; at < starts[student + 1]; at++) {
      const code = strand[rows[at]];
      if (last[code] >= starts[student]) visit(rows[last[code]], rows[at]);
      last[code] = at;
    }
  }
}

/** How often values change from one answer to the next, and the share of those changes that are falls. */
function measureTrend(
  sequences: Sequences,
  values: ArrayLike<number>,
  isCounted?: (before: number, row: number) => boolean,
) {
  let [rises, falls, example] = [0, 0, ""];
  forEachPair(sequences, (before, row) => {
    if (isCounted?.(before, row) === false) return;
    if (values[row] > values[before]) rises++;
    else if (values[row] < values[before] && ++falls === 1)
      example = `from row ${before + 1} to row ${row + 1}`;
  });
  return { changes: rises + falls, falls, falling: falls / Math.max(1, rises + falls), example };
}

/** Whether the keys fall and never rise from the first row to the last. */
export function runsBackward(keys: Float64Array): boolean {
  for (let row = 1; row < keys.length; row++) if (keys[row] > keys[row - 1]) return false;
  return keys[0] > keys[keys.length - 1];
}

/** Whether each student's keys rise at every row, so that there is nothing to sort and no tie. */
export function risesStrictly({ rows, starts }: Sequences, keys: Float64Array): boolean {
  for (let student = 0; student + 1 < starts.length; student++) {
    const end = starts[student + 1];
    for (let at = starts[student] + 1; at < end; at++) if (keys[rows[at - 1]] >= keys[rows[at]]) return false;
  }
  return true;
}

/**
 * Sorts each student's rows by key. Ties go by `clock`, and then keep the order of the rows; but tied times
 * are reversed where the rows run newest first.
 *
 * @returns Whether the rows' own order can be trusted to settle ties.
 */
export function sortAnswers(
  sequences: Sequences,
  keys: Float64Array,
  isTime: boolean,
  clock = keys,
): boolean {
  const { rows, starts } = sequences;
  const { falling } = measureTrend(sequences, keys);
  const isNewestFirst = isTime && (falling === 1 || runsBackward(keys));
  const tieSign = isNewestFirst ? -1 : 1;
  const compareRows = (a: number, b: number) => keys[a] - keys[b] || clock[a] - clock[b] || tieSign * (a - b);
  for (let student = 0; student + 1 < starts.length; student++) {
    const end = starts[student + 1];
    let at = starts[student] + 1;
    while (at < end && compareRows(rows[at - 1], rows[at]) < 0) at++;
    if (at < end) rows.subarray(starts[student], end).sort(compareRows);
  }
  // An export that runs newest first reverses a day's answers, and a spreadsheet's sort by date does not.
  return isNewestFirst ? rows.some((row) => keys[row] % DAY !== 0) : falling <= MOST_FALLING;
}

/** A name that sorts as people would sort it: q2 before q10. */
export const padDigits = (name: string) => name.replace(/\d+/g, (run) => run.padStart(20, "0"));

/** Whether tied answers follow their items' names, and the other answers do not show that to be the course's order. */
function isSortedByItem(sequences: Sequences, isTied: (before: number, row: number) => boolean): boolean {
  const items = sequences.items();
  if (!items) return false;
  // Some programs sort q2 before q10, and some after.
  const padded = items.levels.map((name) => padDigits(name.toLowerCase()));
  const ranks = new Map(padded.toSorted(compareText).map((name, rank) => [name, rank]));
  return [items.codes, items.codes.map((code) => ranks.get(padded[code]) ?? -1)].some((places) => {
    const tied = measureTrend(sequences, places, isTied);
    if (tied.changes < FEWEST_PAIRS || tied.falls % tied.changes !== 0) return false;
    const others = measureTrend(sequences, places, (before, row) => !isTied(before, row));
    return others.changes === 0 || Math.abs(others.falling - tied.falling) > MOST_FALLING;
  });
}

/** Refuses sorted answers whose ties are many, and were settled by rows that are in some other order. */
export function checkTies(sequences: Sequences, key: SortKey, trustsRows: boolean, clock = key.values): void {
  const { answers, rows } = sequences;
  const isTied = (a: number, b: number) => key.values[a] === key.values[b] && !Math.abs(clock[a] - clock[b]);
  const { changes, example } = measureTrend(sequences, answers, isTied);
  if (changes < Math.max(FEWEST_PAIRS, MOST_UNORDERED * rows.length)) return;
  if (trustsRows && !isSortedByItem(sequences, isTied)) return;
  throw new CausalError(
    "ambiguous-data",
    `Column ${quote(key.name)} is the same for many of a student's answers${example && `, as ${example}`}, and the rows are ${trustsRows ? "sorted by item" : "not oldest first"}, so their order is unknown. ` +
      "Pass a finer column as order or time; or, if the rows are in order, { order: null, time: null }.",
  );
}

/** A column that has no role yet, if it can be sorted by. */
export function readIfSortable(log: Data, name: string): (SortKey & { isClock: boolean }) | undefined {
  try {
    const column = readColumn(log, name);
    const isTime = column.type === "time";
    const values = isTime || column.type === "number" ? column.values : readSortKeys(log, name);
    return { name, values, isClock: isTime || !values.some((value) => value < LEAST_EPOCH) };
  } catch (error) {
    if (error instanceof CausalError) return undefined;
    throw error;
  }
}

/**
 * The times beside an order column, while the rows are as they came. Small numbers that the caller did not
 * name may be durations, so they count only if the rows follow them.
 */
export function readClock(
  log: Data,
  name: string,
  isNamed: boolean,
  sequences: Sequences,
): SortKey | undefined {
  const key = readIfSortable(log, name);
  if (!key || key.isClock || isNamed) return key;
  const { changes, falls } = measureTrend(sequences, key.values);
  return changes >= FEWEST_PAIRS && falls % changes === 0 ? key : undefined;
}

/** The times of sorted answers. Numbers that often fall from one answer to the next are durations, and no times. */
export function readAnswerTimes(log: Data, name: string, sequences: Sequences): AnswerTimes | undefined {
  const key = readIfSortable(log, name);
  if (!key || measureTrend(sequences, key.values).falling > MOST_FALLING) return undefined;
  const scale = readKeyColumn(log, name).type === "time" ? "dates" : "numbers";
  return { values: gather(key.values, sequences.rows), scale };
}

/** Refuses answers, sorted by the column `order`, that often go back in time. */
export function checkAgainstClock(sequences: Sequences, order: string, { name, values }: SortKey): void {
  const { falls, falling, example } = measureTrend(sequences, values);
  if (falling <= MOST_FALLING || (falls < FEWEST_PAIRS && falling < 1)) return;
  throw new CausalError(
    "ambiguous-data",
    `Columns ${quote(order)} and ${quote(name)} disagree: in the order of the first, the second often goes back, as ${example}. ` +
      `Pass { order: null, time: ${quote(name)} } to go by time, or { time: null } to go by ${quote(order)}.`,
  );
}

const CLOCK_NAME = /time|date|stamp|created|submitted|[ _]at$/i;
const COUNTER_NAME =
  /^(?:order[ _]?id|(?:\w+[ _])?order|(?:seq|sequence|trial|opportunity)(?:[ _]?(?:no|num|number|index))?)$/i;

/**
 * Refuses to take answers as the rows come when a column of times or a counter says otherwise. Of several
 * such columns, the one that changes most often is believed.
 */
export function checkRowOrder(log: Data, roles: readonly string[], sequences: Sequences): void {
  const taken = new Set(roles.map((name) => findColumn(log, name)));
  const trends = columnNames(log).flatMap((name) => {
    const key = taken.has(name) ? undefined : readIfSortable(log, name);
    if (!key) return [];
    const isTime = key.isClock && (CLOCK_NAME.test(name) || readColumn(log, name).type === "time");
    return isTime || COUNTER_NAME.test(name)
      ? [{ name, isTime, ...measureTrend(sequences, key.values) }]
      : [];
  });
  const [finest] = trends.sort((a, b) => b.changes - a.changes || a.falls - b.falls);
  if (!finest || finest.falling <= MOST_FALLING) return;
  throw new CausalError(
    "ambiguous-data",
    `The log has no order or time column, and its rows are not in the order of ${quote(finest.name)}, which goes back ${finest.example}. ` +
      `Pass { ${finest.isTime ? "time" : "order"}: ${quote(finest.name)} } to go by it, or { time: null } to take the rows as they come.`,
  );
}
