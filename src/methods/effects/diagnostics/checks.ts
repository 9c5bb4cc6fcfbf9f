// Reruns an estimate on data for which the answer is known: placebos, and subsets of the rows.

import { checkDistinct } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import { createRandom, type Random } from "../../../core/random.ts";
import { aCount, aNameList, aNumber, aText, either, optional, parseOptions } from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import { readNumbers } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { checkVaries } from "../../../model/frame.ts";
import { type Inference, infer } from "../../../model/inference.ts";
import { keepSuccesses } from "../../../model/resample.ts";
import type { Units } from "../../../model/units.ts";
import { groupRows, rowNumbers, rowsWhere } from "../../../numeric/grouping.ts";
import { mean, percentileInterval, standardDeviation } from "../../../numeric/summary.ts";
import { effectOfSample } from "../estimate.ts";
import { reestimate, runEstimator } from "../estimators/run.ts";
import { estimatorFields, type Plan, planEffect } from "../plan.ts";
import {
  type EffectSample,
  modelColumns,
  type Prepared,
  prepareSample,
  rankRows,
  takeColumns,
  takeSample,
  takeTreatment,
} from "../sample.ts";
import type { Effect, EffectOptions } from "../types.ts";

export interface EffectCheckOptions extends Omit<EffectOptions, "by" | "bootstrap"> {
  /** Columns that the treatment cannot have changed, such as an earlier mark, and that are not adjusted for. Default: none. */
  readonly placeboOutcomes?: string | readonly string[];
  /** How many shuffles, and how many subsets. Default 100. */
  readonly replicates?: number;
  /** The share of the rows, or of the clusters, in a subset. Default 0.8. */
  readonly subsetShare?: number;
}

/** The estimates from altered data. */
export interface RerunCheck {
  readonly mean: number;
  readonly sd: number;
  /** The central 95% of them. */
  readonly interval: readonly [number, number];
  /** For a placebo, whether that interval holds zero; for subsets, whether the effect's interval holds their mean. */
  readonly passed: boolean;
  /** The reruns that could be estimated. */
  readonly replicates: number;
}

export interface PlaceboOutcomeCheck extends Inference {
  readonly outcome: string;
  /** False if the treatment seems to change it, at 5% shared among these outcomes. That points to a confounder. */
  readonly passed: boolean;
}

export interface EffectChecks {
  readonly kind: "effectChecks";
  readonly effect: Effect;
  /** With the treatment shuffled among the rows, or among whole clusters. */
  readonly placebo: RerunCheck;
  /** On random subsets. `sameSign` is the share whose estimate has the sign of the whole. */
  readonly subset: RerunCheck & { readonly sameSign: number };
  readonly placeboOutcomes: readonly PlaceboOutcomeCheck[];
  /** Whether every check passed. That does not rule out hidden confounding. */
  readonly passed: boolean;
  readonly notes: readonly Note[];
}

/** Each cluster's rows draw on those of one other cluster, which are used again if it is smaller. */
function donorsByCluster({ count, unitOfRow }: Units, shuffled: Int32Array, random: Random): Int32Array {
  const { starts, rows: places } = groupRows(
    shuffled.map((row) => unitOfRow[row]),
    count,
  );
  const donors = new Int32Array(shuffled.length);
  for (const [cluster, donor] of random.shuffle(rowNumbers(count)).entries()) {
    const [own, given] = [cluster, donor].map((unit) => places.subarray(starts[unit], starts[unit + 1]));
    // The step of one keeps a cluster that draws itself from keeping its rows' treatments.
    for (const [k, place] of own.entries()) donors[shuffled[place]] = shuffled[given[(k + 1) % given.length]];
  }
  return donors;
}

/** Instruments and mediators move with the treatment, so that its first stage survives. */
function shuffleTreatment(sample: EffectSample, { unitOfRow }: Units, random: Random): EffectSample {
  const rowOfRank = new Int32Array(sample.rows);
  for (let row = 0; row < sample.rows; row++) rowOfRank[unitOfRow[row]] = row;
  random.shuffle(rowOfRank);
  const donors = sample.clusters
    ? donorsByCluster(sample.clusters, rowOfRank, random)
    : unitOfRow.map((rank) => rowOfRank[rank]);
  return {
    ...sample,
    treatment: takeTreatment(sample.treatment, donors),
    auxiliaries: takeColumns(sample.auxiliaries, donors),
  };
}

function drawSubset(
  sample: EffectSample,
  { count, unitOfRow }: Units,
  share: number,
  random: Random,
): EffectSample {
  const places = random.shuffle(rowNumbers(count));
  const kept = Math.max(1, Math.floor(share * count));
  const rows = rowsWhere(sample.rows, (row) => places[unitOfRow[row]] < kept);
  return takeSample(sample, rows);
}

function describeReruns(estimates: readonly number[]): Omit<RerunCheck, "passed"> {
  const interval = percentileInterval(estimates);
  return { mean: mean(estimates), sd: standardDeviation(estimates), interval, replicates: estimates.length };
}

function holds([low, high]: readonly [number, number], value: number): boolean {
  const rounding = 1e-9 * Math.abs(value);
  return low - rounding <= value && value <= high + rounding;
}

function checkReruns(
  { sample, table }: Prepared,
  plan: Plan,
  effect: Effect,
  replicates: number,
  share: number,
) {
  const rerun = (stage: string, alter: (random: Random) => EffectSample) => {
    const altered = (replicate: number) => alter(createRandom(plan.seed, stage, replicate));
    const all = reestimate([0, replicates], altered, plan, stage);
    return keepSuccesses(all, `Add rows or clusters for the ${stage} check.`).draws;
  };
  const ranks = rankRows(table, plan);
  const units = sample.clusters ?? ranks;
  const placebo = describeReruns(rerun("placebo", (random) => shuffleTreatment(sample, ranks, random)));
  const estimates = rerun("subset", (random) => drawSubset(sample, units, share, random));
  const subset = describeReruns(estimates);
  const sameSign = mean(estimates.map((value) => Number(Math.sign(value) === Math.sign(effect.estimate))));
  return {
    placebo: { ...placebo, passed: holds(placebo.interval, 0) },
    subset: { ...subset, sameSign, passed: holds(effect.interval, subset.mean) },
  };
}

function checkPlaceboOutcome(
  { sample, table }: Prepared,
  plan: Plan,
  outcome: string,
  alpha: number,
): PlaceboOutcomeCheck {
  const values = readNumbers(table, outcome);
  checkVaries(values, outcome);
  const { estimate, finish } = runEstimator({ ...sample, outcome: values }, { ...plan, outcome });
  const inference = infer(estimate, finish().error);
  return { outcome, ...inference, passed: inference.pValue >= alpha };
}

/**
 * Looks for signs that an effect is wrong, by estimating it again with a shuffled treatment, on random subsets, and on
 * placebo outcomes.
 *
 * @remarks
 * | Check | Rerun | Passes if |
 * |---|---|---|
 * | `placebo` | The treatment is shuffled among the rows, or from whole cluster to whole cluster, `replicates` (100) times | The central 95% of the estimates hold zero |
 * | `subset` | On random `subsetShare` (0.8) of the rows or clusters, as often | Their mean lies in the effect's interval. `sameSign` is the share that keep its sign |
 * | `placeboOutcomes` | On columns that the treatment cannot have changed | None is significant, with 5% shared among them |
 *
 * Reruns that cannot be estimated are left out. As in the bootstrap, the call is refused if over a fifth of them fail.
 *
 * The first two test the estimator and its stability. Only a placebo outcome can reveal a confounder, and passing does
 * not rule one out.
 *
 * @example
 * ```ts
 * const question = { treatment: "tutored", outcome: "exam", adjustFor: ["prior"] };
 * checkEffect(students, { ...question, placeboOutcomes: ["entryTest"] }).passed;
 * ```
 */
export function checkEffect(data: Data, options: EffectCheckOptions): EffectChecks {
  const { replicates, subsetShare, ...parsed } = parseOptions("checkEffect", options, {
    ...estimatorFields(),
    placeboOutcomes: optional(either("a name or an array of names", aText(), aNameList())),
    replicates: optional(aCount(10, 100_000), 100),
    subsetShare: optional(aNumber({ above: 0, below: 1 }), 0.8),
  });
  const outcomes = [parsed.placeboOutcomes ?? []].flat();
  const plan = planEffect(parsed, "checkEffect");
  checkDistinct([...modelColumns(plan), ...outcomes], "the columns of checkEffect");
  const prepared = prepareSample(data, plan, outcomes);
  const effect = effectOfSample(prepared, plan);
  const { placebo, subset } = checkReruns(prepared, plan, effect, replicates, subsetShare);
  const placeboOutcomes = outcomes.map((outcome) =>
    checkPlaceboOutcome(prepared, plan, outcome, 0.05 / outcomes.length),
  );
  const notes: Note[] = placeboOutcomes
    .filter(({ passed }) => !passed)
    .map(({ outcome }) => ({
      code: "placebo-effect",
      message: `${quote(plan.treatment)} seems to change ${quote(outcome)}, which it cannot. A confounder is probably missing.`,
    }));
  const passed = [placebo, subset, ...placeboOutcomes].every((check) => check.passed);
  return { kind: "effectChecks", effect, placebo, subset, placeboOutcomes, passed, notes };
}
