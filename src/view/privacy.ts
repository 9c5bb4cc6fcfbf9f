// The one rule of privacy. Without `individuals`, words and figures show no id, and no figure that rests on fewer than
// five students, whether it is printed or follows by subtraction from a total that is.

import { formatNumber } from "../core/number-format.ts";

export const FEWEST_SHOWN = 5;

export interface Audience {
  /** Whether students may be named and their own values shown. */
  readonly individuals: boolean;
}

/** Whether a figure that rests on so many students may be shown. With no audience, it is for anyone. */
export const mayShow = (students: number, audience?: Audience): boolean =>
  students >= FEWEST_SHOWN || audience?.individuals === true;

/**
 * The parts of a whole whose figures may be shown, in their order. The whole less the shown parts gives the rest away,
 * so the smallest parts are withheld until the rest too holds five students (complementary suppression).
 */
export function shownParts<T>(
  parts: readonly T[],
  studentsIn: (part: T) => number,
  audience?: Audience,
): T[] {
  const withheld = new Set<T>();
  let students = 0;
  for (const part of parts.toSorted((a, b) => studentsIn(a) - studentsIn(b))) {
    if (mayShow(studentsIn(part), audience) && (students === 0 || mayShow(students, audience))) break;
    withheld.add(part);
    students += studentsIn(part);
  }
  return parts.filter((part) => !withheld.has(part));
}

/** So many students out of `total`: "12", "fewer than 5" or "all but fewer than 5". */
export function countWords(students: number, total = Infinity, audience?: Audience): string {
  const isFew = (count: number) => count > 0 && !mayShow(count, audience);
  if (isFew(students)) return `fewer than ${FEWEST_SHOWN}`;
  return isFew(total - students) ? `all but fewer than ${FEWEST_SHOWN}` : formatNumber(students);
}

/** Neighbors among ordered parts, such as a histogram's bars, joined until each run holds five students or none. */
export function joinSmallParts<T>(parts: readonly T[], studentsIn: (part: T) => number): T[][] {
  const runs: T[][] = [];
  let students = 0;
  for (const part of parts) {
    if (students === 0 || mayShow(students)) {
      runs.push([]);
      students = 0;
    }
    runs[runs.length - 1].push(part);
    students += studentsIn(part);
  }
  if (students === 0 || mayShow(students)) return runs;
  const last = runs.slice(0, -1).findLastIndex((run) => run.some((part) => studentsIn(part) > 0));
  return last < 0 ? [] : [...runs.slice(0, last), runs.slice(last).flat()];
}

/** The means of the five lowest and the five highest values, to stand for extremes, which are one student's. */
export function shownRange(values: ArrayLike<number>): [number, number] | null {
  const sorted = Float64Array.from(values)
    .filter((value) => !Number.isNaN(value))
    .sort();
  if (!mayShow(sorted.length)) return null;
  // Summed as differences, so that a value that all five share comes back exactly.
  const meanOf = (part: Float64Array) =>
    part[0] + part.reduce((total, value) => total + (value - part[0]), 0) / FEWEST_SHOWN;
  return [meanOf(sorted.subarray(0, FEWEST_SHOWN)), meanOf(sorted.subarray(-FEWEST_SHOWN))];
}

/** Whether a share of so many students, or the rest of them, is a few. */
export function isRareShare(share: number, students: number): boolean {
  const fewer = Math.round(students * Math.min(share, 1 - share));
  return fewer > 0 && !mayShow(fewer);
}

export const WITHHELD = `Figures that rest on fewer than ${FEWEST_SHOWN} students are not shown.`;

/** What to say where `shownParts` left something out. */
export const withheldWords = (shown: number, total: number, parts = "Groups"): string | false =>
  shown < total &&
  `${parts} of fewer than ${FEWEST_SHOWN} students are not shown, nor any from which theirs could be worked out.`;

interface Cell {
  /** Its level of each variable that is crossed. */
  readonly labels: readonly string[];
  readonly rows: number;
}

/** Whether subtracting from the table's margins, one after another, ends at fewer than five students. */
function givesAway(withheld: readonly Cell[]): boolean {
  const lines = [0, 1].map(() => new Map<string, { cells: number; rows: number }>());
  const add = ({ labels, rows }: Cell, sign: number) => {
    for (const [side, label] of labels.entries()) {
      const line = lines[side].get(label) ?? { cells: 0, rows: 0 };
      lines[side].set(label, { cells: line.cells + sign, rows: line.rows + sign * rows });
    }
  };
  for (const cell of withheld) add(cell, 1);
  const tellingLine = ({ labels }: Cell) =>
    labels
      .map((label, side) => lines[side].get(label))
      .find((line) => line && (line.cells === 1 || !mayShow(line.rows)));
  const unknown = [...withheld];
  for (let at = unknown.findIndex(tellingLine); at >= 0; at = unknown.findIndex(tellingLine)) {
    if (!mayShow(tellingLine(unknown[at])?.rows ?? 0)) return true;
    add(unknown.splice(at, 1)[0], -1);
  }
  return false;
}

/**
 * The cells of a table that may be shown beside its margins. A two-way table withholds whole lines, the smallest first,
 * until no small cell can be worked out. One of more ways has too many margins, and is shown whole or not at all.
 */
export function shownCells<T extends Cell>(cells: readonly T[]): T[] {
  const ways = cells[0].labels.length;
  const small = cells.filter(({ rows }) => !mayShow(rows));
  if (ways === 1) return shownParts(cells, ({ rows }) => rows);
  if (ways > 2) return small.length > 0 ? [] : [...cells];
  const [byRows, byColumns] = [0, 1].map((side) => {
    const without = (rest: readonly T[], { labels }: T) =>
      rest.filter((cell) => cell.labels[side] !== labels[side]);
    let shown = small.reduce(without, [...cells]);
    const withheld = (kept: ReadonlySet<T>) => cells.filter((cell) => !kept.has(cell));
    while (shown.length > 0 && givesAway(withheld(new Set(shown))))
      shown = without(
        shown,
        shown.reduce((a, b) => (b.rows < a.rows ? b : a)),
      );
    return shown;
  });
  return byColumns.length > byRows.length ? byColumns : byRows;
}
