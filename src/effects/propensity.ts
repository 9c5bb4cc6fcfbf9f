// Each row's chance of each treatment level, and the weights that follow from it.

import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import { type Columns, predictInto } from "../numeric/least-squares.ts";
import { fitLogistic, type LogisticFit } from "../numeric/logistic.ts";
import { clamp } from "../numeric/summary.ts";
import { checkIndependent, residualDegrees } from "../regression/model.ts";
import type { Plan } from "./plan.ts";
import type { Sample } from "./sample.ts";
import { type Arms, FROM, TO } from "./treatment.ts";

/** Keeps odds, and their squares summed over many rows, finite. */
const MOST_LOG_ODDS = 150;

export interface ArmSample extends Sample {
  readonly treatment: Arms;
}

/**
 * One logistic fit for each level against `FROM`, which together make a multinomial model (Begg and Gray 1984).
 * Entry 0 of each list is for `TO`. An effect on the treated needs no other.
 */
export interface Propensity {
  readonly fits: readonly LogisticFit[];
  readonly logOdds: readonly Float64Array[];
  /** Each row's chance of the two compared levels. */
  readonly from: Float64Array;
  readonly to: Float64Array;
}

export function indicatorOf(codes: Int32Array, code: number): Float64Array {
  const indicator = new Float64Array(codes.length);
  for (let row = 0; row < codes.length; row++) indicator[row] = codes[row] === code ? 1 : 0;
  return indicator;
}

/** @param training - 1 for the rows to fit on. All by default. */
export function fitLevel(
  columns: Columns,
  { codes, levels }: Arms,
  level: number,
  training?: Float64Array,
  start?: LogisticFit,
): LogisticFit {
  const isAtLevel = indicatorOf(codes, level);
  const inPair = (row: number) => (codes[row] === FROM || codes[row] === level ? (training?.[row] ?? 1) : 0);
  const weights = levels.length > 2 ? isAtLevel.map((_, row) => inPair(row)) : training;
  return fitLogistic(columns, isAtLevel, { weights, start });
}

export function propensityOf(fits: readonly LogisticFit[], logOdds: readonly Float64Array[]): Propensity {
  const rows = logOdds[0].length;
  const from = new Float64Array(rows).fill(1);
  const to = new Float64Array(rows);
  // `TO` comes last, so that its odds are the ones left in `to`.
  for (const values of [...logOdds].reverse()) {
    for (let row = 0; row < rows; row++) {
      to[row] = Math.exp(clamp(values[row], -MOST_LOG_ODDS, MOST_LOG_ODDS));
      from[row] += to[row];
    }
  }
  for (let row = 0; row < rows; row++) {
    from[row] = 1 / from[row];
    to[row] *= from[row];
  }
  return { fits, logOdds, from, to };
}

export function fitPropensity({ covariates, treatment, rows }: ArmSample, plan: Plan): Propensity {
  residualDegrees(rows, covariates.columns.length);
  const levels = plan.target === "treated" ? [TO] : [...treatment.levels.keys()].slice(TO);
  const fits = levels.map((level) => fitLevel(covariates.columns, treatment, level));
  if (treatment.levels.length === 2) checkIndependent(fits[0].dependencies, covariates.sources);
  if (fits.some(({ converged, separated }) => !converged && !separated)) {
    throw new CausalError(
      "not-converged",
      `The model for ${quote(plan.treatment)} did not settle. Look for extreme values among the covariates.`,
    );
  }
  return propensityOf(
    fits,
    fits.map((fit) => predictInto(fit, covariates.columns, new Float64Array(rows))),
  );
}

/** The weights that make both compared groups resemble the target. Rows at other levels get 0. */
export function inverseWeights(
  { codes }: Arms,
  { from, to }: Propensity,
  target: Plan["target"],
): Float64Array {
  const weights = new Float64Array(codes.length);
  const isForTreated = target === "treated";
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] <= TO)
      weights[row] = (isForTreated ? to[row] : 1) / (codes[row] === TO ? to[row] : from[row]);
  }
  return weights;
}

/** A row's smallest chance of a level that the target needs it to have a counterpart at. */
export function neededChance({ from, to }: Propensity, row: number, target: Plan["target"]): number {
  return target === "treated" ? from[row] : Math.min(from[row], to[row]);
}
