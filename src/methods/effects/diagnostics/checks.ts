// Reruns an estimate on data for which the answer is known: placebos, and subsets of the rows.
import { CausalError } from "../../../core/error.ts";
import { checkDistinct } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import { checkNumber, checkOptions } from "../../../core/options.ts";
import { reportProgress } from "../../../core/progress.ts";
import { createRandom } from "../../../core/random.ts";
import { quote } from "../../../core/wording.ts";
import { readNumbers } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { nameList } from "../../../graph/links.ts";
import { checkVaries } from "../../../model/frame.ts";
import { type Inference, infer } from "../../../model/inference.ts";
import type { Units } from "../../../model/units.ts";
import { rowNumbers, rowsWhere } from "../../../numeric/grouping.ts";
import { mean, percentileInterval, standardDeviation } from "../../../numeric/summary.ts";
import { effectOfSample } from "../estimate.ts";
import { reestimate, runEstimator } from "../estimators/run.ts";
import { ESTIMATOR_KEYS, type Plan, planEffect } from "../plan.ts";
import {
  modelColumns,
  type Prepared,
  prepareSample,
  rankRows,
  type Sample,
  takeColumns,
  takeSample,
  takeTreatment,
  unitsOf,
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
  /** With the treatment shuffled among the rows. */
  readonly placebo: RerunCheck;
  /** On random subsets. `sameSign` is the share whose estimate has the sign of the whole. */
  readonly subset: RerunCheck & { readonly sameSign: number };
  readonly placeboOutcomes: readonly PlaceboOutcomeCheck[];
  /** Whether every check passed. That does not rule out hidden confounding. */
  readonly passed: boolean;
  readonly notes: readonly Note[];
}

/** Instruments and mediators move with the treatment, so that its first stage survives. */
function shuffleTreatment(sample: Sample, { unitOfRow }: Units, plan: Plan, replicate: number): Sample {
  const rowOfRank = new Int32Array(sample.rows);
  for (let row = 0; row < sample.rows; row++) rowOfRank[unitOfRow[row]] = row;
  createRandom(plan.seed, "placebo", replicate).shuffle(rowOfRank);
  const donors = unitOfRow.map((rank) => rowOfRank[rank]);
  return {
    ...sample,
    treatment: takeTreatment(sample.treatment, donors),
    auxiliaries: takeColumns(sample.auxiliaries, donors),
  };
}

function drawSubset(
  sample: Sample,
  { count, unitOfRow }: Units,
  share: number,
  plan: Plan,
  replicate: number,
): Sample {
  const places = createRandom(plan.seed, "subset", replicate).shuffle(rowNumbers(count));
  const kept = Math.max(1, Math.floor(share * count));
  return takeSample(
    sample,
    rowsWhere(sample.rows, (row) => places[unitOfRow[row]] < kept),
  );
}

function rerun(
  stage: string,
  replicates: number,
  plan: Plan,
  alter: (replicate: number) => Sample,
): number[] {
  const estimates = Array.from({ length: replicates }, (_, replicate) => {
    reportProgress(plan, stage, replicate + 1, replicates);
    return reestimate(alter(replicate), plan);
  }).filter((estimate) => estimate !== null);
  if (estimates.length >= replicates / 2) return estimates;
  throw new CausalError(
    "too-few-rows",
    `Only ${estimates.length} of ${replicates} ${stage} reruns could be estimated. Add rows or clusters.`,
  );
}

function describeReruns(estimates: readonly number[]): Omit<RerunCheck, "passed"> {
  const interval = percentileInterval(estimates);
  return { mean: mean(estimates), sd: standardDeviation(estimates), interval, replicates: estimates.length };
}

function holds([low, high]: readonly [number, number], value: number): boolean {
  const rounding = 1e-9 * Math.abs(value);
  return low - rounding <= value && value <= high + rounding;
}

function checkPlacebo({ sample, table }: Prepared, plan: Plan, replicates: number): RerunCheck {
  const ranks = rankRows(table, plan);
  const reruns = describeReruns(
    rerun("placebo", replicates, plan, (replicate) => shuffleTreatment(sample, ranks, plan, replicate)),
  );
  return { ...reruns, passed: holds(reruns.interval, 0) };
}

function checkSubsets(
  { sample, table }: Prepared,
  plan: Plan,
  replicates: number,
  share: number,
  effect: Effect,
): EffectChecks["subset"] {
  const units = unitsOf(table, plan);
  const estimates = rerun("subset", replicates, plan, (replicate) =>
    drawSubset(sample, units, share, plan, replicate),
  );
  const sameSign = mean(
    estimates.map((estimate) => Number(Math.sign(estimate) === Math.sign(effect.estimate))),
  );
  const reruns = describeReruns(estimates);
  return { ...reruns, sameSign, passed: holds(effect.interval, reruns.mean) };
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
  const inference = infer(estimate, finish().spread);
  return { outcome, ...inference, passed: inference.pValue >= alpha };
}

/** Estimates an effect, then reruns it with a shuffled treatment, on random subsets, and on placebo outcomes. */
export function checkEffect(data: Data, options: EffectCheckOptions): EffectChecks {
  checkOptions("checkEffect", options, [...ESTIMATOR_KEYS, "placeboOutcomes", "replicates", "subsetShare"]);
  const replicates = checkNumber("replicates", options.replicates ?? 100, {
    atLeast: 10,
    atMost: 100_000,
    whole: true,
  });
  const share = checkNumber("subsetShare", options.subsetShare ?? 0.8, { above: 0, below: 1 });
  const outcomes = nameList("placeboOutcomes", options.placeboOutcomes ?? []);
  const plan = planEffect(options, "checkEffect");
  checkDistinct([...modelColumns(plan), ...outcomes], "the columns of checkEffect");
  const prepared = prepareSample(data, plan, outcomes);
  const effect = effectOfSample(prepared, plan);
  const placebo = checkPlacebo(prepared, plan, replicates);
  const subset = checkSubsets(prepared, plan, replicates, share, effect);
  const placeboOutcomes = outcomes.map((outcome) =>
    checkPlaceboOutcome(prepared, plan, outcome, 0.05 / outcomes.length),
  );
  const notes = placeboOutcomes
    .filter(({ passed }) => !passed)
    .map(({ outcome }) => ({
      code: "placebo-effect",
      message: `${quote(plan.treatment)} seems to change ${quote(outcome)}, which it cannot. A confounder is probably missing.`,
    }));
  const passed = [placebo, subset, ...placeboOutcomes].every((check) => check.passed);
  return { kind: "effectChecks", effect, placebo, subset, placeboOutcomes, passed, notes };
}
