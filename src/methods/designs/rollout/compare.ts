// Every cohort in every period, gathered by time since the start, by cohort and by period.

import { CausalError } from "../../../core/error.ts";
import { reportProgress } from "../../../core/progress.ts";
import { waldTest } from "../../../model/inference.ts";
import { unitSums } from "../../../model/units.ts";
import { groupRows } from "../../../numeric/grouping.ts";
import { crossProducts } from "../../../numeric/linalg/product.ts";
import { gatherCodes } from "../../../numeric/order.ts";
import { dot } from "../../../numeric/summary.ts";
import { addCell, createTally, type Tally } from "./average.ts";
import { type Comparison, createComparison, estimateCell } from "./cells.ts";
import type { Panel } from "./panel.ts";
import type {
  DifferenceInDifferences,
  DifferenceInDifferencesOptions as Options,
  RolloutCell,
} from "./types.ts";

/** Keyed by positions in the periods. Only `since` has cells from before the start. */
export interface Tallies {
  readonly since: Map<number, Tally>;
  readonly cohort: Map<number, Tally>;
  readonly period: Map<number, Tally>;
}

export interface Compared extends Pick<DifferenceInDifferences, "cells" | "preTest"> {
  readonly tallies: Tallies;
  /** Of the treated units' periods with the program: those with a known change, with controls, and with too few. */
  readonly followed: number;
  readonly possible: number;
  readonly uncontrolled: number;
  /** Of those in the estimate: with no comparable control, and in cells that could not be weighted. */
  readonly stranded: number;
  readonly unweighted: number;
}

/** The joint test of more cells than this would hold no level anyway. */
const MOST_TESTED_CELLS = 100;
/** Cells times units. */
const MOST_WORK = 500_000_000;

/** Of some runs of units, those seen in both periods, and how many of those are in the first run. */
function listMembers({ starts, outcomes }: Panel, runs: readonly Int32Array[], time: number, base: number) {
  const [after, before] = [outcomes[time], outcomes[base]];
  const members = new Int32Array(starts.length);
  let count = 0;
  let size = 0;
  for (const units of runs) {
    for (let i = 0; i < units.length; i++)
      if (!Number.isNaN(after[units[i]] + before[units[i]])) members[count++] = units[i];
    if (units === runs[0]) size = count;
  }
  return { members: members.subarray(0, count), size };
}

function isSame(a: ArrayLike<unknown>, b: ArrayLike<unknown>): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

function byCluster(
  { clusterOf, clusters }: Panel,
  members: Int32Array,
  influences: Float64Array,
): Float64Array {
  return unitSums(
    { count: clusters, unitOfRow: clusterOf ? gatherCodes(clusterOf, members) : members },
    influences,
  );
}

function testCells(estimates: readonly number[], influences: readonly Float64Array[]): Compared["preTest"] {
  if (estimates.length === 0 || estimates.length > influences.length) return null;
  const test = waldTest(Float64Array.from(estimates), crossProducts(influences), Infinity);
  return test && { wald: test.statistic * test.df1, df: test.df1, pValue: test.pValue };
}

export function compareCohorts(panel: Panel, options: Options): Compared {
  const { periods, starts, covariates } = panel;
  const never = periods.length;
  const grouped = groupRows(starts, never + 1);
  const units = [...periods.keys(), never].map((start) =>
    grouped.rows.subarray(grouped.starts[start], grouped.starts[start + 1]),
  );
  const cohorts = [...periods.keys()].filter((start) => start > 0 && units[start].length > 0);
  if (cohorts.length * never * starts.length > MOST_WORK)
    throw new CausalError(
      "limit-exceeded",
      `Cohorts times periods times units may be at most ${MOST_WORK}. Use longer periods, with repeats: "mean".`,
    );
  const tallies: Tallies = { since: new Map(), cohort: new Map(), period: new Map() };
  const tallyOf = (by: keyof Tallies, key: number) => {
    const tally = tallies[by].get(key) ?? createTally(panel);
    tallies[by].set(key, tally);
    return tally;
  };
  const counts = { followed: 0, possible: 0, uncontrolled: 0, stranded: 0, unweighted: 0 };
  const scratch = [new Float64Array(starts.length), new Float64Array(starts.length)];
  const cells: RolloutCell[] = [];
  const earlier = { estimates: [] as number[], influences: [] as Float64Array[] };
  const isWeighted = covariates[0].length > 0 && options.method !== "regression";
  const fewestControls = covariates[0].length > 0 ? covariates[0].length + 2 : 1;

  /** @param last - The cohort's previous comparison, which is used again if it fits. */
  function addComparison(
    cohort: number,
    time: number,
    base: number,
    last?: Comparison,
  ): Comparison | undefined {
    const isAfter = time >= cohort;
    const firstControl = options.controls === "never" ? never : Math.max(time, base) + 1;
    const controls = units.filter((_, start) => start >= firstControl && start !== cohort);
    const { members, size } = listMembers(panel, [units[cohort], ...controls], time, base);
    const hasControls = members.length - size >= fewestControls;
    if (isAfter) counts[hasControls ? "possible" : "uncontrolled"] += units[cohort].length;
    if (isAfter) counts.followed += size;
    if (size === 0 || !hasControls) return last;
    const source = covariates[Math.min(time, base)];
    const comparison =
      last && isSame(last.members, members) && isSame(last.source, source)
        ? last
        : createComparison(panel, members, size, source, isWeighted, last);
    const cell = estimateCell(panel, comparison, time, base, scratch);
    const isTested = !isAfter && earlier.influences.length < MOST_TESTED_CELLS;
    const influences =
      isTested || panel.clusterOf ? byCluster(panel, members, cell.influences) : cell.influences;
    const [estimate, se] = [cell.estimate, Math.sqrt(dot(influences, influences))];
    cells.push({
      cohort: periods[cohort],
      time: periods[time],
      estimate,
      se,
      treated: size,
      controls: members.length - size,
    });
    addCell(tallyOf("since", time - cohort), cell, time - base);
    if (isAfter) {
      addCell(tallyOf("cohort", cohort), cell, time - base);
      addCell(tallyOf("period", time), cell, time - base);
      counts.stranded += comparison.stranded;
      if (isWeighted && !comparison.propensity) counts.unweighted += size;
    } else earlier.estimates.push(estimate);
    if (isTested) earlier.influences.push(influences);
    return comparison;
  }

  for (const [done, cohort] of cohorts.entries()) {
    let last: Comparison | undefined;
    // Going back in time, the controls change little from one cell to the next.
    for (let time = never - 1; time >= cohort; time--) {
      reportProgress(options, "cohorts", done, cohorts.length);
      last = addComparison(cohort, time, cohort - 1, last);
    }
    // A cohort that only serves as a control has no trend of its own to check.
    if (!last) continue;
    for (let time = cohort - 1; time > 0; time--) {
      reportProgress(options, "cohorts", done, cohorts.length);
      const [own, base] = options.basePeriod === "universal" ? [time - 1, cohort - 1] : [time, time - 1];
      last = addComparison(cohort, own, base, last);
    }
  }
  return {
    ...counts,
    tallies,
    cells: cells.sort((a, b) => a.cohort - b.cohort || a.time - b.time),
    preTest: testCells(earlier.estimates, earlier.influences),
  };
}
