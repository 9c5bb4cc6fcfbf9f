// Who is at risk at each time of an event. Every sum over risk sets takes one pass over the rows, in any order.

import type { Units } from "../../model/units.ts";
import { groupRows, rowNumbers } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { clamp } from "../../numeric/summary.ts";
import { findSpans, type Spans, sumByRow, sumBySlot } from "./spans.ts";

/** A row is at risk on (start, time]. */
export interface Spells {
  readonly start?: Float64Array;
  readonly time: Float64Array;
  /** 0 for a row that was censored. */
  readonly event: Float64Array;
}

/** Each stratum has an empty opening slot, and then a slot for each time at which it has an event. */
export interface RiskSets {
  /** The time of each slot; -Infinity for an opening one. */
  readonly times: Float64Array;
  /** Each stratum's opening slot, and then the number of slots. */
  readonly firsts: Int32Array;
  /** A row is at risk in the slots after `entry`, up to and including `exit`. */
  readonly entry: Int32Array;
  readonly exit: Int32Array;
  /** Twice `exit`, plus 1 for a row that ends in an event. */
  readonly ending: Int32Array;
  /** Only where rows have starts of their own. */
  readonly spans: Spans | undefined;
}

export interface SlotSums {
  readonly atRisk: Float64Array;
  /** Over the rows whose event is in the slot. */
  readonly leaving: Float64Array;
}

/** How many of the ascending times are at or before `time`. It has no branch on the data, which would be mispredicted. */
export function countUpTo(sorted: ArrayLike<number>, time: number): number {
  if (sorted.length === 0) return 0;
  let low = 0;
  for (let size = sorted.length; size > 1; size -= size >> 1)
    low += (size >> 1) & -Number(sorted[low + (size >> 1)] <= time);
  return low + Number(sorted[low] <= time);
}

function eventTimesIn({ time, event }: Spells, rows: Int32Array): Float64Array {
  const times = new Set<number>();
  for (let at = 0; at < rows.length; at++) if (event[rows[at]] > 0) times.add(time[rows[at]]);
  return Float64Array.from(times).sort();
}

function placeRows(
  values: Float64Array,
  rows: Int32Array,
  times: Float64Array,
  first: number,
  slots: Int32Array,
) {
  const [origin, span] = [times[0] - 1, times[times.length - 1] - times[0] + 1];
  if (!(span < rows.length && times.every(Number.isSafeInteger))) {
    for (let at = 0; at < rows.length; at++) slots[rows[at]] = first + countUpTo(times, values[rows[at]]);
    return;
  }
  // Events fall on whole days or weeks, which are fewer than the rows, so each is searched for only once.
  const slotOfDay = new Int32Array(span + 1).map((_, day) => first + countUpTo(times, origin + day));
  for (let at = 0; at < rows.length; at++)
    slots[rows[at]] = slotOfDay[clamp(Math.floor(values[rows[at]]) - origin, 0, span)];
}

export function findRiskSets(spells: Spells, strata?: Units, onPass?: () => void): RiskSets {
  const { start, time, event } = spells;
  const { starts, rows } = strata
    ? groupRows(strata.unitOfRow, strata.count)
    : { starts: [0, time.length], rows: rowNumbers(time.length) };
  const [entry, exit, ending] = [0, 1, 2].map(() => new Int32Array(time.length));
  const firsts = new Int32Array(starts.length);
  const times: number[] = [];
  for (let stratum = 0; stratum + 1 < starts.length; stratum++) {
    const own = rows.subarray(starts[stratum], starts[stratum + 1]);
    const ownTimes = eventTimesIn(spells, own);
    onPass?.();
    const first = times.push(-Infinity) - 1;
    for (const value of ownTimes) times.push(value);
    firsts[stratum + 1] = times.length;
    placeRows(time, own, ownTimes, first, exit);
    onPass?.();
    if (start) placeRows(start, own, ownTimes, first, entry);
    else if (first > 0) for (const row of own) entry[row] = first;
  }
  for (let row = 0; row < time.length; row++) ending[row] = 2 * exit[row] + Number(event[row] > 0);
  const spans = start && findSpans(entry, exit, times.length);
  return { times: Float64Array.from(times), firsts, entry, exit, ending, spans };
}

/** From totals by `ending`, each `stride` apart from `offset` on, to the sums over those still at risk. */
function sumBackward({ firsts, times }: RiskSets, ends: Float64Array, stride = 1, offset = 0): SlotSums {
  const atRisk = new Float64Array(times.length);
  const leaving = new Float64Array(times.length);
  for (let stratum = 0; stratum + 1 < firsts.length; stratum++) {
    for (let slot = firsts[stratum + 1] - 1, total = 0; slot > firsts[stratum]; slot--) {
      leaving[slot] = ends[(2 * slot + 1) * stride + offset];
      total += ends[2 * slot * stride + offset] + leaving[slot];
      atRisk[slot] = total;
    }
  }
  return { atRisk, leaving };
}

/** The total weight in each slot. */
export function sumAtRisk(sets: RiskSets, weights: Float64Array): SlotSums {
  const { ending, spans } = sets;
  const ends = new Float64Array(2 * sets.times.length);
  for (let row = 0; row < ending.length; row++) ends[ending[row]] += weights[row];
  const sums = sumBackward(sets, ends);
  return spans ? { atRisk: sumBySlot(spans, weights), leaving: sums.leaving } : sums;
}

const LANES = 4;

/** Adds four columns in one pass, each row at four times its place. Past the last column, the lanes repeat the first. */
function addFourColumns(
  ends: Float64Array,
  places: Int32Array,
  weights: Float64Array,
  columns: Columns,
  centers: Float64Array,
): void {
  const [a, b = a, c = a, d = a] = columns;
  const lanes = new Float64Array(LANES);
  lanes.set(centers);
  const centerA = lanes[0];
  const centerB = lanes[1];
  const centerC = lanes[2];
  const centerD = lanes[3];
  for (let row = 0; row < places.length; row++) {
    // Bitwise indices need no check for overflow, and loads before stores need not wait for them.
    const at = places[row] << 2;
    const weight = weights[row];
    const termA = weight * (a[row] - centerA);
    const termB = weight * (b[row] - centerB);
    const termC = weight * (c[row] - centerC);
    const termD = weight * (d[row] - centerD);
    ends[at] += termA;
    ends[at | 1] += termB;
    ends[at | 2] += termC;
    ends[at | 3] += termD;
  }
}

/** For each column, Σ weight x (value - center) in each slot. */
export function sumColumnsAtRisk(
  sets: RiskSets,
  weights: Float64Array,
  columns: Columns,
  centers: Float64Array,
): SlotSums[] {
  if (sets.spans) {
    const terms = new Float64Array(weights.length);
    return columns.map((column, j) => {
      const center = centers[j];
      for (let row = 0; row < terms.length; row++) terms[row] = weights[row] * (column[row] - center);
      return sumAtRisk(sets, terms);
    });
  }
  const ends = new Float64Array(2 * LANES * sets.times.length);
  const sums: SlotSums[] = [];
  for (let first = 0; first < columns.length; first += LANES) {
    const [own, ownCenters] = [columns.slice(first, first + LANES), centers.subarray(first, first + LANES)];
    addFourColumns(ends.fill(0), sets.ending, weights, own, ownCenters);
    for (const lane of own.keys()) sums.push(sumBackward(sets, ends, LANES, lane));
  }
  return sums;
}

/** The number of rows in each slot. */
export const countAtRisk = (sets: RiskSets): SlotSums =>
  sumAtRisk(sets, new Float64Array(sets.exit.length).fill(1));

/** Running totals over the slots, which start again in each stratum. */
export function accumulate({ firsts }: RiskSets, values: Float64Array): Float64Array {
  const totals = new Float64Array(values.length);
  for (let stratum = 0; stratum + 1 < firsts.length; stratum++) {
    for (let slot = firsts[stratum] + 1; slot < firsts[stratum + 1]; slot++)
      totals[slot] = totals[slot - 1] + values[slot];
  }
  return totals;
}

/** Each row's weight times the total of `values` over its slots, less `spared` in the slot of its own event. */
export function sumOverSpells(
  sets: RiskSets,
  weights: Float64Array,
  values: Float64Array,
  spared: Float64Array,
  out: Float64Array = new Float64Array(weights.length),
): Float64Array {
  const { ending, spans } = sets;
  if (spans) {
    sumByRow(spans, values, out);
    for (let row = 0; row < out.length; row++)
      out[row] = weights[row] * (out[row] - (ending[row] & 1) * spared[ending[row] >> 1]);
    return out;
  }
  const totals = accumulate(sets, values);
  const ends = new Float64Array(2 * totals.length);
  for (let slot = 0; slot < totals.length; slot++) {
    ends[2 * slot] = totals[slot];
    ends[2 * slot + 1] = totals[slot] - spared[slot];
  }
  for (let row = 0; row < out.length; row++) out[row] = weights[row] * ends[ending[row]];
  return out;
}
