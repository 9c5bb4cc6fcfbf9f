// Finds the stray times at either end of a log, such as a zero read as 1970 or a mistyped year.

import { DAY } from "./iso.ts";

/**
 * Events are strays if they are at most one in `ONE_IN`, and an empty gap parts them from the rest that is longer than
 * both `LEAST_GAP` days and the time that the events between those two tails took. Beyond `SURE_GAP`, any minority is.
 */
export const ONE_IN = 20;
export const LEAST_GAP = 28;
export const SURE_GAP = 3650;

/** The times from `from` up to `to` are no strays. An end with no strays is infinite. */
interface Bulk {
  readonly from: number;
  readonly to: number;
}

const SAMPLED_EVENTS = 20_000;

function hasLongGap(counts: Int32Array): boolean {
  let empty = 0;
  return counts.some((count) => {
    empty = count > 0 ? 0 : empty + 1;
    return empty >= LEAST_GAP;
  });
}

/** Looks at the times `values[row] * scale` from `first`, which is the least, up to `end`. Days are UTC's. */
export function findBulk(values: Float64Array, scale: number, first: number, end: number): Bulk {
  const bulk = { from: -Infinity, to: Infinity };
  const firstDay = Math.floor(first / DAY);
  const length = Math.floor(end / DAY) - firstDay + 1;
  if (length <= LEAST_GAP) return bulk;
  const countDays = (stride: number) => {
    const counts = new Int32Array(length);
    for (let row = 0; row < values.length; row += stride) {
      const time = values[row] * scale;
      if (time < end) counts[Math.floor(time / DAY) - firstDay]++;
    }
    return counts;
  };
  // A gap in the log is one in any sample of it, so a sample clears most logs.
  if (!hasLongGap(countDays(Math.ceil(values.length / SAMPLED_EVENTS)))) return bulk;
  const counts = countDays(1);
  const days: { day: number; before: number; through: number }[] = [];
  let total = 0;
  for (const [day, count] of counts.entries()) {
    if (count > 0) days.push({ day: firstDay + day, before: total, through: total + count });
    total += count;
  }
  const middle = days.filter(
    ({ before, through }) => through * ONE_IN > total && (total - before) * ONE_IN > total,
  );
  for (let index = 1; index < days.length; index++) {
    const { day, before } = days[index];
    const gap = day - days[index - 1].day;
    const isLong = gap > Math.max(LEAST_GAP, middle[middle.length - 1].day - middle[0].day);
    const areStrays = (count: number) =>
      (isLong && count * ONE_IN <= total) || (gap > SURE_GAP && count * 2 < total);
    if (areStrays(before)) bulk.from = day * DAY;
    if (areStrays(total - before)) bulk.to = Math.min(bulk.to, day * DAY);
  }
  return bulk;
}
