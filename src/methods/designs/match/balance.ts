// How alike the treated and the controls are, before and after matching.

import type { ProgressOptions } from "../../../core/progress.ts";
import { reportProgress } from "../../../core/progress.ts";
import { isZeroOne } from "../../../model/frame.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import { addScaled } from "../../../numeric/linalg/matrix.ts";
import { gatherCodes, sortedOrder } from "../../../numeric/order.ts";
import { extent, sum } from "../../../numeric/summary.ts";
import { FROM, TO } from "../../effects/treatment.ts";
import { isRareLevel } from "../columns.ts";
import type { MatchSample } from "./pairs.ts";
import type { MatchBalance, TermBalance } from "./types.ts";

/** Some rows, with weights that sum to 1. */
interface Group {
  readonly rows: Int32Array;
  readonly shares: Float64Array;
}

function groupOf(members: Int32Array, weights?: Float64Array): Group {
  const rows = weights
    ? gatherCodes(
        members,
        rowsWhere(members.length, (i) => weights[members[i]] > 0),
      )
    : members;
  const own = weights ? gather(weights, rows) : new Float64Array(rows.length).fill(1);
  return { rows, shares: addScaled(new Float64Array(rows.length), own, 1 / sum(own)) };
}

function summarize(values: Float64Array, { rows, shares }: Group) {
  const origin = values[rows[0]];
  let shift = 0;
  let squares = 0;
  let concentration = 0;
  for (let i = 0; i < rows.length; i++) {
    const value = values[rows[i]] - origin;
    shift += shares[i] * value;
    squares += shares[i] * value * value;
    concentration += shares[i] * shares[i];
  }
  const spread = Math.max(0, squares - shift * shift);
  return { mean: origin + shift, spread, variance: spread > 0 ? spread / (1 - concentration) : 0 };
}

const BUCKETS = 4096;

function bucketsOf(values: Float64Array): Uint16Array {
  const [min, max] = extent(values);
  const scale = max > min ? (BUCKETS - 1) / (max - min) : 0;
  const buckets = new Uint16Array(values.length);
  for (let row = 0; row < values.length; row++) buckets[row] = ((values[row] - min) * scale) | 0;
  return buckets;
}

/**
 * Kolmogorov's distance. The gap between the distributions is first found at the buckets' edges, so that only the
 * buckets in which it could be larger need sorting.
 */
function largestGap(values: Float64Array, buckets: Uint16Array, groups: readonly Group[]): number {
  // What the controls, and the treated, have in each bucket.
  const [falls, rises] = groups.map(({ rows, shares }) => {
    const totals = new Float64Array(BUCKETS);
    for (let i = 0; i < rows.length; i++) totals[buckets[rows[i]]] += shares[i];
    return totals;
  });
  const gaps = new Float64Array(BUCKETS + 1);
  let largest = 0;
  for (let at = 0; at < BUCKETS; at++) {
    gaps[at + 1] = gaps[at] + rises[at] - falls[at];
    if (Math.abs(gaps[at + 1]) > largest) largest = Math.abs(gaps[at + 1]);
  }
  const isOpen = new Uint8Array(BUCKETS);
  for (let at = 0; at < BUCKETS; at++)
    if (gaps[at] + rises[at] > largest || falls[at] - gaps[at] > largest) isOpen[at] = 1;
  const [open, steps]: number[][] = [[], []];
  for (const arm of [FROM, TO]) {
    const { rows, shares } = groups[arm];
    for (let i = 0; i < rows.length; i++) {
      if (isOpen[buckets[rows[i]]] === 0) continue;
      open.push(rows[i]);
      steps.push(arm === TO ? shares[i] : -shares[i]);
    }
  }
  const own = gather(values, open);
  const order = sortedOrder(own);
  for (let at = 0; at + 1 < order.length; at++) {
    const bucket = buckets[open[order[at]]];
    gaps[bucket] += steps[order[at]];
    if (own[order[at + 1]] !== own[order[at]]) largest = Math.max(largest, Math.abs(gaps[bucket]));
  }
  return largest;
}

export interface Term {
  readonly name: string;
  readonly label: string;
  readonly values: Float64Array;
}

/** A level that a handful of students have is left out: its balance means little, and it would point to them. */
export function measureMatch(
  terms: readonly Term[],
  { treatment }: MatchSample,
  weights: Float64Array,
  progress: ProgressOptions,
): MatchBalance {
  const stages = [undefined, weights].map((own) => treatment.members.map((members) => groupOf(members, own)));
  const measured = terms.flatMap(({ name, label, values }, j) => {
    reportProgress(progress, "balance", j, terms.length);
    if (isRareLevel(values)) return [];
    const isLevel = isZeroOne(values);
    const summaries = stages.map((groups) => groups.map((group) => summarize(values, group)));
    const [fromTreated, fromControls] = [TO, FROM].map(
      (arm) => summaries[0][arm][isLevel ? "spread" : "variance"],
    );
    const sd = Math.sqrt(fromTreated || fromControls) || 1;
    const buckets = bucketsOf(values);
    const [before, after] = summaries.map(([control, treated], stage): TermBalance => {
      const difference = treated.mean - control.mean;
      return {
        treated: treated.mean,
        control: control.mean,
        smd: Math.abs(difference) > 1e-12 * sd ? difference / sd : 0,
        varianceRatio: isLevel || control.variance === 0 ? null : treated.variance / control.variance,
        ks: isLevel ? Math.abs(difference) : largestGap(values, buckets, stages[stage]),
      };
    });
    return { name, label, before, after };
  });
  return {
    terms: measured.map(({ name }) => name),
    labels: measured.map(({ label }) => label),
    before: measured.map(({ before }) => before),
    after: measured.map(({ after }) => after),
  };
}
