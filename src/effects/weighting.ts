import { centeredDot } from "../numeric/logistic.ts";
import { sigmoid } from "../numeric/logit.ts";
import { sum } from "../numeric/summary.ts";
import { rowLoadings } from "../regression/design.ts";
import type { Plan } from "./plan.ts";
import { type ArmSample, inverseWeights, type Propensity } from "./propensity.ts";
import { FROM, TO } from "./treatment.ts";
import type { EffectDetails } from "./types.ts";

/** An estimate that compares two groups through the propensity. */
export interface Comparison extends Pick<EffectDetails, "means"> {
  readonly estimate: number;
  readonly propensity: Propensity;
  /** How much each row counts within its group. */
  readonly weights: Float64Array;
  /** Each row's share of the estimate's error. Their sum of squares is its variance. */
  readonly influences: () => Float64Array;
  /** Where the conventional error is not the one that the influences give. */
  readonly conventionalSe?: number;
}

/**
 * Adds to `influences` what each row does to the estimate through one fit of the propensity.
 * @param slopes - The estimate's derivative by each row's log-odds of `level`.
 */
export function addPropensityInfluence(
  influences: Float64Array,
  { covariates: { columns }, treatment: { codes }, rows }: ArmSample,
  { fits, logOdds }: Propensity,
  level: number,
  slopes: Float64Array,
): void {
  const fit = fits[level - TO];
  const gradient = fit.means.map((mean, j) => centeredDot(columns[j], mean, slopes));
  const loadings = rowLoadings({ columns, fit, rows }, gradient, sum(slopes));
  const values = logOdds[level - TO];
  for (let row = 0; row < rows; row++) {
    if (codes[row] === level) influences[row] += loadings[row] * sigmoid(-values[row]);
    else if (codes[row] === FROM) influences[row] -= loadings[row] * sigmoid(values[row]);
  }
}

/** The derivative of a row's log weight by its log-odds of `level`. */
function logWeightSlope(
  propensity: Propensity,
  code: number,
  row: number,
  level: number,
  plan: Plan,
): number {
  if (plan.target === "treated") return code === FROM ? 1 : 0;
  const chance =
    level === TO
      ? propensity.to[row]
      : Math.min(1, propensity.from[row] * Math.exp(propensity.logOdds[level - TO][row]));
  return chance - (code === level ? 1 : 0);
}

/**
 * Normalized inverse-propensity weighting, with a sandwich error that allows for fitting the propensity.
 * @see Lunceford and Davidian (2004), "Stratification and weighting via the propensity score".
 */
export function compareByWeighting(sample: ArmSample, propensity: Propensity, plan: Plan): Comparison {
  const { outcome, treatment, rows } = sample;
  const { codes } = treatment;
  const weights = inverseWeights(treatment, propensity, plan.target);
  const totals = new Float64Array(treatment.levels.length);
  const means = new Float64Array(treatment.levels.length);
  for (let row = 0; row < rows; row++) {
    totals[codes[row]] += weights[row];
    means[codes[row]] += weights[row] * (outcome[row] - outcome[0]);
  }
  for (const arm of [FROM, TO]) means[arm] /= totals[arm];
  const influences = () => {
    const direct = weights.map((weight, row) => {
      const code = codes[row];
      return code > TO
        ? 0
        : ((2 * code - 1) * weight * (outcome[row] - outcome[0] - means[code])) / totals[code];
    });
    const whole = direct.slice();
    for (let level = TO; level < TO + propensity.fits.length; level++) {
      const slopes = direct.map(
        (share, row) => share * logWeightSlope(propensity, codes[row], row, level, plan),
      );
      addPropensityInfluence(whole, sample, propensity, level, slopes);
    }
    return whole;
  };
  const levels = { from: outcome[0] + means[FROM], to: outcome[0] + means[TO] };
  return { estimate: means[TO] - means[FROM], means: levels, propensity, weights, influences };
}
