// How strong a hidden confounder must be to overturn a regression estimate (Cinelli and Hazlett 2020).

import { CausalError } from "../../../core/error.ts";
import { indexOfName } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { progressFields } from "../../../core/progress.ts";
import { aNameList, aNumber, arrayOf, aText, either, optional, parseOptions } from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import { isMoments, type Moments } from "../../../data/moments.ts";
import type { Data } from "../../../data/table/types.ts";
import { residualDegrees } from "../../../model/fitted.ts";
import { infer } from "../../../model/inference.ts";
import { tQuantile } from "../../../numeric/distributions/jstat.ts";
import { RANK_TOLERANCE } from "../../../numeric/linalg/cholesky.ts";
import type { Leftover } from "../estimators/linear-summary.ts";
import {
  type LinearSummary,
  leftoverGiven,
  regressOn,
  regressSummary,
  residualSquares,
  summarizeMoments,
  summarizeSample,
} from "../estimators/linear-summary.ts";
import { type Plan, planEffect, questionFields } from "../plan.ts";
import { prepareSample } from "../sample.ts";
import type { EffectQuestion } from "../types.ts";

/** The share of the outcome's leftover variance that a regressor with this t value explains. */
export function partialR2(t: number, df: number): number {
  return 1 / (1 + df / (t * t));
}

/**
 * The share of the leftover variance of both treatment and outcome that a hidden confounder must explain to take
 * away `reduction` of a least-squares estimate; with `alpha`, to bring that within its interval.
 * @param t - The estimate over its classical error, on `df` (at least 2) degrees of freedom.
 */
export function robustnessValue(
  t: number,
  df: number,
  { reduction = 1, alpha }: { reduction?: number; alpha?: number } = {},
): number {
  const f = (reduction * Math.abs(t)) / Math.sqrt(df);
  const critical = alpha === undefined ? 0 : tQuantile(1 - alpha / 2, df - 1) / Math.sqrt(df - 1);
  if (!(f > critical)) return 0;
  // Past this point, explaining more of the outcome would narrow the interval faster than it adds bias.
  if (f * critical > 1) return 1 - (1 + critical ** 2) / (1 + f * f);
  return 2 / (1 + Math.sqrt(1 + 4 / (f - critical) ** 2));
}

/** The partial R² of a variable with the treatment given the covariates, and with the outcome given the treatment too. */
export interface ConfounderStrength {
  readonly r2Treatment: number;
  readonly r2Outcome: number;
}

/** The most that a confounder `multiple` times as strong as a covariate explains. Undefined if none can be so strong. */
function boundStrength(benchmark: ConfounderStrength, multiple: number): ConfounderStrength | undefined {
  const { r2Treatment: d, r2Outcome: y } = benchmark;
  const r2Treatment = (multiple * d) / (1 - d);
  if (!(r2Treatment < 1)) return undefined;
  const shared = (r2Treatment * d) / (1 - multiple * d);
  const r2Outcome = ((Math.sqrt(multiple) + Math.sqrt(shared)) ** 2 / (1 - shared)) * (y / (1 - y));
  return { r2Treatment, r2Outcome: Math.min(1, r2Outcome) };
}

/** The estimate and error after adjusting for such a confounder, had it inflated the effect. */
export function adjustForConfounder(
  { estimate, se, df }: { estimate: number; se: number; df: number },
  { r2Treatment, r2Outcome }: ConfounderStrength,
): { estimate: number; se: number } {
  const bias = se * Math.sqrt((df * r2Outcome * r2Treatment) / (1 - r2Treatment));
  return {
    estimate: estimate < 0 ? estimate + bias : estimate - bias,
    se: se * Math.sqrt(((1 - r2Outcome) / (1 - r2Treatment)) * (df / (df - 1))),
  };
}

export interface SensitivityOptions extends EffectQuestion, ProgressOptions {
  /** The covariates to compare a hidden confounder with. Default: each one that is adjusted for. */
  readonly benchmark?: string | readonly string[];
  /** How many times as strong as a benchmark the confounder is. Default `[1]`. */
  readonly multiples?: readonly number[];
  /** The share of the estimate that the confounder must take away. Default 1. */
  readonly reduction?: number;
  /** For `robustnessValueAlpha`. Default 0.05. */
  readonly alpha?: number;
}

/** The worst that a confounder `multiple` times as strong as `benchmark` could do. */
export interface SensitivityBound extends ConfounderStrength {
  readonly benchmark: string;
  readonly multiple: number;
  readonly estimate: number;
  /** Zero where `r2Outcome` reaches 1. The interval then uses the largest error that `r2Treatment` allows. */
  readonly se: number;
  readonly interval: readonly [number, number];
}

export interface Sensitivity {
  readonly kind: "sensitivity";
  readonly treatment: string;
  readonly outcome: string;
  readonly adjustedFor: readonly string[];
  /** By regression, with the classical error and its degrees of freedom. */
  readonly estimate: number;
  readonly se: number;
  readonly df: number;
  /** How much of the treatment a confounder must explain to erase the effect, even if it explains all of the outcome. */
  readonly partialR2: number;
  /** How much of both the treatment and the outcome it must explain to erase the effect. */
  readonly robustnessValue: number;
  /** The same, to make the effect insignificant at `alpha`. */
  readonly robustnessValueAlpha: number;
  readonly bounds: readonly SensitivityBound[];
  readonly rows: number;
  readonly notes: readonly Note[];
}

function strengthOf(having: Leftover, lacking: Leftover): ConfounderStrength {
  return {
    r2Treatment: Math.max(0, 1 - having.tt / lacking.tt),
    r2Outcome: Math.max(0, 1 - residualSquares(having) / residualSquares(lacking)),
  };
}

function findBounds(summary: LinearSummary, benchmarks: readonly string[], multiples: readonly number[]) {
  const fitted = regressSummary(summary);
  const { covariates, sources } = summary;
  const leftWithout = regressOn(summary, covariates);
  const bounds: SensitivityBound[] = [];
  const notes: Note[] = [];
  for (const benchmark of benchmarks) {
    // The dummies of a category count together.
    const own = [...covariates.keys()].filter((at) => sources[covariates[at]] === benchmark);
    const observed = strengthOf(leftWithout(), leftWithout(own));
    for (const multiple of multiples) {
      const strength = boundStrength(observed, multiple);
      if (strength) {
        const { estimate, se } = adjustForConfounder(fitted, strength);
        // A bound that reaches all of the outcome has no error left, but a weaker confounder would leave some.
        const intervalSe = se > 0 ? se : adjustForConfounder(fitted, { ...strength, r2Outcome: 0 }).se;
        const { interval } = infer(estimate, { se, intervalSe, df: fitted.df });
        bounds.push({ benchmark, multiple, ...strength, estimate, se, interval });
      } else {
        const message = `No confounder can be ${multiple} times as strong as ${quote(benchmark)}: it would explain more than all of the treatment.`;
        notes.push({ code: "impossible-bound", message });
      }
    }
  }
  return { bounds, notes };
}

function readSummary(data: Data | Moments, plan: Plan): { summary: LinearSummary; notes: readonly Note[] } {
  if (plan.isZero)
    throw new CausalError("invalid-option", `${plan.notes[0].message} There is no estimate to question.`);
  const summarizeRows = (rows: Data) => {
    const { sample, notes } = prepareSample(rows, plan);
    return { summary: summarizeSample(sample, plan), notes };
  };
  const { summary, notes } = isMoments(data) ? summarizeMoments(data, plan) : summarizeRows(data);
  // The confounder would take a degree of freedom of its own.
  residualDegrees(summary.rows, summary.covariates.length + 2);
  const total = summary.scatter[summary.scatter.length - 1];
  if (residualSquares(leftoverGiven(summary, summary.covariates)) <= RANK_TOLERANCE * total) {
    throw new CausalError(
      "dependent-columns",
      `${quote(plan.outcome)} follows exactly from the other columns, so no confounder is left to weigh.`,
    );
  }
  return { summary, notes };
}

/**
 * Says how strong a hidden confounder would have to be to overturn a regression estimate, and what one as strong as
 * each measured covariate could do to it. It uses classical errors.
 *
 * @remarks
 * | Field | Meaning |
 * |---|---|
 * | `robustnessValue` | The share of the leftover variance of both treatment and outcome that a hidden confounder must explain to erase the effect, or the share `reduction` of it |
 * | `robustnessValueAlpha` | The same, to make it insignificant at `alpha` (0.05) |
 * | `partialR2` | The share of the treatment's that it must explain, even if it explains all of the outcome's |
 * | `bounds` | The estimate and interval under the worst confounder that is each of `multiples` (1) times as strong as each `benchmark` (every covariate). If `r2Outcome` reaches 1, the interval uses the largest error that `r2Treatment` allows |
 *
 * @example
 * ```ts
 * const question = { treatment: "tutored", outcome: "exam", adjustFor: ["prior"] };
 * const { robustnessValue, bounds } = effectSensitivity(students, { ...question, multiples: [1, 2] });
 * ```
 * @see Cinelli and Hazlett (2020), "Making sense of sensitivity: extending omitted variable bias".
 */
export function effectSensitivity(data: Data | Moments, options: SensitivityOptions): Sensitivity {
  const { reduction, alpha, benchmark, ...parsed } = parseOptions("effectSensitivity", options, {
    ...questionFields(),
    ...progressFields(),
    benchmark: optional(either("a name or an array of names", aText(), aNameList())),
    multiples: optional(arrayOf(aNumber({ above: 0 })), [1]),
    reduction: optional(aNumber({ above: 0 }), 1),
    alpha: optional(aNumber({ above: 0, below: 1 }), 0.05),
  });
  const plan = planEffect({ ...parsed, method: "regression", seed: 0 }, "effectSensitivity");
  const { summary, notes } = readSummary(data, plan);
  const benchmarks = [benchmark ?? plan.adjustFor].flat();
  if (options.multiples && benchmarks.length === 0) {
    const message = "multiples needs a benchmark to multiply. Adjust for a covariate, or remove multiples.";
    throw new CausalError("invalid-option", message);
  }
  for (const name of benchmarks) indexOfName(name, plan.adjustFor, "adjusted covariate");
  const { estimate, se, df } = regressSummary(summary);
  const found = findBounds(summary, benchmarks, parsed.multiples);
  return {
    kind: "sensitivity",
    treatment: plan.treatment,
    outcome: plan.outcome,
    adjustedFor: [...plan.adjustFor],
    estimate,
    se,
    df,
    partialR2: partialR2(estimate / se, df),
    robustnessValue: robustnessValue(estimate / se, df, { reduction }),
    robustnessValueAlpha: robustnessValue(estimate / se, df, { reduction, alpha }),
    bounds: found.bounds,
    rows: summary.rows,
    notes: [...notes, ...found.notes],
  };
}
