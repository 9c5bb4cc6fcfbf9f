// How alike the treated and the controls are, before and after matching.

import { isZeroOne } from "../../../model/frame.ts";
import { gather } from "../../../numeric/grouping.ts";
import { sortedOrder } from "../../../numeric/order.ts";
import { sum } from "../../../numeric/summary.ts";
import { mayShow } from "../../../view/privacy.ts";
import { FROM, TO } from "../../effects/treatment.ts";
import type { MatchSample } from "./pairs.ts";
import type { MatchBalance, TermBalance } from "./types.ts";

/** Some rows, with weights that sum to 1. */
interface Group {
  readonly rows: Int32Array;
  readonly shares: Float64Array;
}

function groupOf(members: Int32Array, weights?: Float64Array): Group {
  const rows = weights ? members.filter((row) => weights[row] > 0) : members;
  const own = weights ? gather(weights, rows) : new Float64Array(rows.length).fill(1);
  const total = sum(own);
  return { rows, shares: own.map((weight) => weight / total) };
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

/** Kolmogorov's distance before and after. `steps` holds each row's two steps in the gap between the distributions. */
function largestGaps(values: Float64Array, steps: Float64Array): number[] {
  const order = sortedOrder(values);
  let before = 0;
  let after = 0;
  let mostBefore = 0;
  let mostAfter = 0;
  for (let i = 1; i < order.length; i++) {
    const row = order[i - 1];
    before += steps[2 * row];
    after += steps[2 * row + 1];
    if (values[order[i]] === values[row]) continue;
    if (Math.abs(before) > mostBefore) mostBefore = Math.abs(before);
    if (Math.abs(after) > mostAfter) mostAfter = Math.abs(after);
  }
  return [mostBefore, mostAfter];
}

export interface Term {
  readonly name: string;
  readonly values: Float64Array;
}

/** A level that a handful of students have is left out: its balance means little, and it would point to them. */
export function measureMatch(
  terms: readonly Term[],
  { treatment, rows }: MatchSample,
  weights: Float64Array,
): MatchBalance {
  const stages = [undefined, weights].map((own) => treatment.members.map((members) => groupOf(members, own)));
  const steps = new Float64Array(2 * rows);
  for (const [stage, groups] of stages.entries())
    for (const [arm, { rows: members, shares }] of groups.entries())
      for (let i = 0; i < members.length; i++)
        steps[2 * members[i] + stage] = arm === TO ? shares[i] : -shares[i];
  const measured = terms.flatMap(({ name, values }) => {
    const isLevel = isZeroOne(values);
    if (isLevel && !mayShow(Math.min(sum(values), rows - sum(values)))) return [];
    const summaries = stages.map((groups) => groups.map((group) => summarize(values, group)));
    const [fromTreated, fromControls] = [TO, FROM].map(
      (arm) => summaries[0][arm][isLevel ? "spread" : "variance"],
    );
    const sd = Math.sqrt(fromTreated || fromControls) || 1;
    const gaps = isLevel ? null : largestGaps(values, steps);
    const [before, after] = summaries.map(([control, treated], stage): TermBalance => {
      const difference = treated.mean - control.mean;
      return {
        treated: treated.mean,
        control: control.mean,
        smd: Math.abs(difference) > 1e-12 * sd ? difference / sd : 0,
        varianceRatio: isLevel || control.variance === 0 ? null : treated.variance / control.variance,
        ks: gaps?.[stage] ?? Math.abs(difference),
      };
    });
    return { name, before, after };
  });
  return {
    terms: measured.map(({ name }) => name),
    before: measured.map(({ before }) => before),
    after: measured.map(({ after }) => after),
  };
}
