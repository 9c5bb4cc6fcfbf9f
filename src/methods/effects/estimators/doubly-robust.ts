// Augmented inverse-propensity weighting (Robins, Rotnitzky and Zhao 1994), cross-fitted (Chernozhukov et al. 2018).
import { CausalError } from "../../../core/error.ts";
import { quote } from "../../../core/wording.ts";
import { predictHeldOut } from "../../../model/folds.ts";
import type { GlmFit } from "../../../model/glm.ts";
import { fitGlm } from "../../../model/glm.ts";
import { gather } from "../../../numeric/grouping.ts";
import { type Columns, predictInto } from "../../../numeric/least-squares.ts";
import { sum } from "../../../numeric/summary.ts";
import type { Plan } from "../plan.ts";
import { targetIndicator } from "../sample.ts";
import { FROM, TO } from "../treatment.ts";
import type { Comparison } from "./propensity.ts";
import { type ArmSample, fitLevel, inverseWeights, type Propensity, propensityOf } from "./propensity.ts";

/** Predicts each row from a fit to the other folds. `fitOn` takes 1 for each row to use, or nothing for all. */
function predictOutOfFold(
  { covariates, folds, rows }: ArmSample,
  fitOn: (training?: Float64Array) => GlmFit,
) {
  const predictions = new Float64Array(rows);
  const predict = (training?: Float64Array) => predictInto(fitOn(training), covariates.columns, predictions);
  return folds ? predictHeldOut(folds, ({ weights }) => predict(weights)) : predict();
}

function crossFitPropensity(sample: ArmSample, whole: Propensity): Propensity {
  if (!sample.folds) return whole;
  const logOdds = whole.fits.map((fit, index) =>
    predictOutOfFold(sample, (training) => {
      const part = fitLevel(sample, TO + index, training, fit.separated ? undefined : fit);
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
    if (rows > columns.length + 1) return fitGlm(columns, outcome, { weights });
    throw new CausalError(
      "too-few-rows",
      `The outcome model for ${quote(plan.treatment)} at ${quote(levels[arm])} has ${columns.length + 1} coefficients, but only ${rows} rows to fit them on. Adjust for less, or use method "regression".`,
    );
  });
}

export function compareDoublyRobustly(sample: ArmSample, whole: Propensity, plan: Plan): Comparison {
  const { treatment, rows, outcome } = sample;
  const propensity = crossFitPropensity(sample, whole);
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
