// Each row's chance of each treatment level, and the estimators that weight by it.

import { CausalError } from "../../../core/error.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { quote } from "../../../core/wording.ts";
import { rowLoadings } from "../../../model/covariance.ts";
import { checkIndependent, residualDegrees } from "../../../model/fitted.ts";
import { predictHeldOut } from "../../../model/folds.ts";
import { fitGlm, type GlmFit, linearPredictors } from "../../../model/glm.ts";
import { indicatorOf } from "../../../model/terms.ts";
import { sigmoid } from "../../../numeric/distributions/logit.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import { type Columns, predictInto } from "../../../numeric/least-squares.ts";
import { centeredDot, clamp, sum } from "../../../numeric/summary.ts";
import type { Plan } from "../plan.ts";
import { type EffectSample, targetIndicator } from "../sample.ts";
import { type Arms, FROM, TO } from "../treatment.ts";
import type { EffectDetails } from "../types.ts";

/** Keeps odds, and their squares summed over many rows, finite. */
const MOST_LOG_ODDS = 150;

export interface ArmSample extends EffectSample {
  readonly treatment: Arms;
}

/** What the propensity is fitted on. */
type Assignment = Pick<ArmSample, "covariates" | "treatment" | "rows">;

/**
 * One logistic fit for each level against `FROM`, which together make a multinomial model (Begg and Gray 1984).
 * Entry 0 of each list is for `TO`. An effect on the treated needs no other.
 */
export interface Propensity {
  readonly fits: readonly GlmFit[];
  readonly logOdds: readonly Float64Array[];
  /** Each row's chance of the two compared levels. */
  readonly from: Float64Array;
  readonly to: Float64Array;
}

/** @param training - 1 for the rows to fit on. All by default. */
function fitLevel(
  sample: Assignment,
  level: number,
  progress: ProgressOptions,
  training?: Float64Array,
  start?: GlmFit,
): GlmFit {
  const { codes, levels } = sample.treatment;
  const { columns } = sample.covariates;
  const isAtLevel = indicatorOf(codes, level);
  const options = { family: "binomial", start, progress } as const;
  if (levels.length === 2) return fitGlm(columns, isAtLevel, { ...options, weights: training });
  const pair = rowsWhere(codes.length, (row) => codes[row] === FROM || codes[row] === level);
  const weights = training && gather(training, pair);
  return fitGlm(
    columns.map((values) => gather(values, pair)),
    gather(isAtLevel, pair),
    { ...options, weights },
  );
}

function propensityOf(fits: readonly GlmFit[], logOdds: readonly Float64Array[]): Propensity {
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

export function fitPropensity(
  sample: Assignment,
  plan: Pick<Plan, "treatment" | "target" | keyof ProgressOptions>,
): Propensity {
  const { covariates, treatment, rows } = sample;
  residualDegrees(rows, covariates.columns.length);
  const levels = plan.target === "treated" ? [TO] : [...treatment.levels.keys()].slice(TO);
  const fits = levels.map((level) => fitLevel(sample, level, plan));
  if (treatment.levels.length === 2) checkIndependent(fits[0].dependencies, covariates.sources);
  if (fits.some(({ converged, separated }) => !converged && !separated)) {
    throw new CausalError(
      "not-converged",
      `The model for ${quote(plan.treatment)} did not settle. Look for extreme values among the covariates.`,
    );
  }
  const logOdds = fits.map((fit) => linearPredictors(fit, covariates.columns, rows));
  return propensityOf(fits, logOdds);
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
  const loadings = rowLoadings({ columns, fit, rows }, { bySlopes: gradient, byLevel: sum(slopes) });
  const values = logOdds[level - TO];
  for (let row = 0; row < rows; row++) {
    if (codes[row] === level) influences[row] += loadings[row] * sigmoid(-values[row]);
    else if (codes[row] === FROM) influences[row] -= loadings[row] * sigmoid(values[row]);
  }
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
  /** The derivative of a row's log weight by its log-odds of `level`. */
  const logWeightSlope = (row: number, level: number) => {
    if (plan.target === "treated") return codes[row] === FROM ? 1 : 0;
    const { from, to, logOdds } = propensity;
    const chance = level === TO ? to[row] : Math.min(1, from[row] * Math.exp(logOdds[level - TO][row]));
    return chance - (codes[row] === level ? 1 : 0);
  };
  const influences = () => {
    const direct = weights.map((weight, row) => {
      const code = codes[row];
      if (code > TO) return 0;
      return ((2 * code - 1) * weight * (outcome[row] - outcome[0] - means[code])) / totals[code];
    });
    const whole = direct.slice();
    for (let level = TO; level < TO + propensity.fits.length; level++) {
      const slopes = direct.map((share, row) => share * logWeightSlope(row, level));
      addPropensityInfluence(whole, sample, propensity, level, slopes);
    }
    return whole;
  };
  const levels = { from: outcome[0] + means[FROM], to: outcome[0] + means[TO] };
  return { estimate: means[TO] - means[FROM], means: levels, propensity, weights, influences };
}

/** Predicts each row from a fit to the other folds. `fitOn` takes 1 for each row to use, or nothing for all. */
function predictOutOfFold(
  { covariates, folds, rows }: ArmSample,
  fitOn: (training?: Float64Array) => GlmFit,
) {
  const predictions = new Float64Array(rows);
  const predict = (training?: Float64Array) => predictInto(fitOn(training), covariates.columns, predictions);
  return folds ? predictHeldOut(folds, ({ weights }) => predict(weights)) : predict();
}

function crossFitPropensity(sample: ArmSample, whole: Propensity, plan: Plan): Propensity {
  if (!sample.folds) return whole;
  const logOdds = whole.fits.map((fit, index) =>
    predictOutOfFold(sample, (training) => {
      const part = fitLevel(sample, TO + index, plan, training, fit.separated ? undefined : fit);
      // A rare level can be separated in one fold alone, which would give its held-out rows infinite weight.
      // `shrinkIfSeparated` would leave that weight huge: its ridge is weakest on a rare level's indicator.
      return part.separated || !part.converged ? fit : part;
    }),
  );
  return propensityOf(whole.fits, logOdds);
}

function predictArm(sample: ArmSample, arm: number, plan: Plan): Float64Array {
  const { levels } = sample.treatment;
  const members = sample.treatment.members[arm];
  const columns: Columns = sample.covariates.columns.map((column) => gather(column, members));
  const outcome = gather(sample.outcome, members);
  return predictOutOfFold(sample, (training) => {
    const weights = training && gather(training, members);
    const rows = weights ? sum(weights) : members.length;
    if (rows > columns.length + 1) return fitGlm(columns, outcome, { weights, progress: plan });
    throw new CausalError(
      "too-few-rows",
      `The outcome model for ${quote(plan.treatment)} at ${quote(levels[arm])} has ${columns.length + 1} coefficients, but only ${rows} rows to fit them on. Adjust for less, or use method "regression".`,
    );
  });
}

/** Augmented weighting (Robins, Rotnitzky and Zhao 1994), cross-fitted (Chernozhukov et al. 2018). */
export function compareDoublyRobustly(sample: ArmSample, whole: Propensity, plan: Plan): Comparison {
  const { treatment, rows, outcome } = sample;
  const propensity = crossFitPropensity(sample, whole, plan);
  const weights = inverseWeights(treatment, propensity, plan.target);
  const inTarget = targetIndicator(sample, plan);
  const size = sum(inTarget);
  // Each row's term in the mean outcome of the target, had all of it been in the arm.
  const [from, to] = [FROM, TO].map((arm) => {
    const scores = arm === TO && plan.target === "treated" ? outcome.slice() : predictArm(sample, arm, plan);
    for (let row = 0; row < rows; row++) {
      const correction = treatment.codes[row] === arm ? weights[row] * (outcome[row] - scores[row]) : 0;
      scores[row] = inTarget[row] * (scores[row] - outcome[0]) + correction;
    }
    return scores;
  });
  const [meanFrom, meanTo] = [sum(from) / size, sum(to) / size];
  const estimate = meanTo - meanFrom;
  const influences = () => {
    const scale = Math.sqrt(rows / (rows - 1)) / size;
    const shares = new Float64Array(rows);
    for (let row = 0; row < rows; row++)
      shares[row] = (to[row] - from[row] - estimate * inTarget[row]) * scale;
    return shares;
  };
  const means = { from: outcome[0] + meanFrom, to: outcome[0] + meanTo };
  return { estimate, means, propensity, weights, influences };
}
