// Whether the compared groups are alike enough, before and after weighting.

import { CausalError } from "../../../core/error.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { formatCount } from "../../../core/number-format.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import { type ArmSample, inverseWeights, type Propensity } from "../estimators/propensity.ts";
import type { Plan } from "../plan.ts";
import { type Arms, FROM, TO } from "../treatment.ts";
import type { ArmOverlap, CovariateBalance, Overlap } from "../types.ts";

const BINS = 20;
const FEWEST_EFFECTIVE_ROWS = 5;
const AMPLE_EFFECTIVE_ROWS = 20;
/** A row is unmatched when its chance of a level is below this share of the average chance. */
const UNMATCHED_CHANCE = 0.01;
const MOST_UNMATCHED_SHARE = 0.05;
const ADVISED_TRIM = 0.1;
export const LARGE_IMBALANCE = 0.25;

export const isUnmatchable = (chance: number, average: number): boolean =>
  chance < UNMATCHED_CHANCE * average;

function describeArm(members: Int32Array, { from, to }: Propensity, weights: Float64Array): ArmOverlap {
  const histogram = new Int32Array(BINS);
  let total = 0;
  let squares = 0;
  for (let i = 0; i < members.length; i++) {
    const row = members[i];
    total += weights[row];
    squares += weights[row] * weights[row];
    histogram[Math.min(BINS - 1, Math.floor((BINS * to[row]) / (from[row] + to[row])))]++;
  }
  return { rows: members.length, effectiveRows: (total * total) / squares, histogram: [...histogram] };
}

export function describeOverlap(
  { codes, members }: Arms,
  propensity: Propensity,
  weights: Float64Array,
  target: Plan["target"],
): Overlap {
  const [from, to] = members.map((rows) => describeArm(rows, propensity, weights));
  const isForTreated = target === "treated";
  const usualFrom = from.rows / codes.length;
  const usualTo = isForTreated ? 0 : to.rows / codes.length;
  let lowest = 1;
  let highest = 0;
  let unmatched = 0;
  for (let row = 0; row < codes.length; row++) {
    const chance = propensity.to[row] / (propensity.from[row] + propensity.to[row]);
    if (chance < lowest) lowest = chance;
    if (chance > highest) highest = chance;
    const isRare =
      isUnmatchable(propensity.from[row], usualFrom) || isUnmatchable(propensity.to[row], usualTo);
    if (isRare && (!isForTreated || codes[row] === TO)) unmatched++;
  }
  const unmatchedShare = unmatched / (isForTreated ? to.rows : codes.length);
  return { from, to, propensityRange: [lowest, highest], unmatchedShare, trimmed: 0 };
}

/** A covariate's mean, variance and weighted mean in some rows, about `origin` so that an offset costs no digits. */
function summarize(values: Float64Array, origin: number, rows: Int32Array, weights: Float64Array) {
  let total = 0;
  let squares = 0;
  let weight = 0;
  let weighted = 0;
  for (let i = 0; i < rows.length; i++) {
    const value = values[rows[i]] - origin;
    total += value;
    squares += value * value;
    weight += weights[i];
    weighted += weights[i] * value;
  }
  const mean = total / rows.length;
  return { mean, variance: (squares - total * mean) / (rows.length - 1), weighted: weighted / weight };
}

function balanceOf(
  name: string,
  values: Float64Array,
  arms: readonly { rows: Int32Array; weights: Float64Array }[],
): CovariateBalance {
  const origin = values[0];
  const [from, to] = arms.map(({ rows, weights }) => summarize(values, origin, rows, weights));
  // A covariate that is constant within each group is scaled by the gap between them.
  const sd = Math.sqrt(Math.max(0, from.variance + to.variance) / 2) || Math.abs(to.mean - from.mean) || 1;
  const [before, after] = [(to.mean - from.mean) / sd, (to.weighted - from.weighted) / sd];
  return { name, meanFrom: origin + from.mean, meanTo: origin + to.mean, before, after };
}

export function describeBalance(
  { covariates, treatment }: ArmSample,
  weights: Float64Array,
): CovariateBalance[] {
  const arms = treatment.members.map((rows) => ({ rows, weights: gather(weights, rows) }));
  return covariates.columns.map((values, j) => balanceOf(covariates.names[j], values, arms));
}

export function noteImbalance(balance: readonly CovariateBalance[]): Note[] {
  const names = balance.filter(({ after }) => Math.abs(after) > LARGE_IMBALANCE).map(({ name }) => name);
  const message = `The groups still differ by over ${LARGE_IMBALANCE} standard deviations in ${quoteAll(names)}. Add squares or products of covariates, or use "doublyRobust".`;
  return noteIf(names.length > 0, "imbalance", message);
}

const percent = (share: number) => `${Number((100 * share).toPrecision(2))}%`;

/** What is wrong with the overlap, in words, if anything. */
export function findOverlapFault(
  overlap: Overlap,
  { levels }: Arms,
  name: string,
  fewestRows = FEWEST_EFFECTIVE_ROWS,
  mostUnmatched = MOST_UNMATCHED_SHARE,
): string | undefined {
  for (const [arm, { rows, effectiveRows }] of [overlap.from, overlap.to].entries()) {
    if (effectiveRows >= Math.min(fewestRows, rows / 2)) continue;
    return `after weighting, the ${formatCount(rows)} rows with ${quote(name)} at ${quote(levels[arm])} count as only ${Math.min(effectiveRows, fewestRows - 0.1).toFixed(1)}`;
  }
  if (overlap.unmatchedShare <= mostUnmatched) return undefined;
  return `${percent(overlap.unmatchedShare)} of the target have next to no comparable rows at the other level of ${quote(name)}`;
}

/** The rows whose chance of each level at which the target needs a counterpart is at least `trim`. */
export function rowsWithinTrim({ from, to }: Propensity, trim: number, target: Plan["target"]): Int32Array {
  return rowsWhere(to.length, (row) => from[row] >= trim && (target === "treated" || to[row] >= trim));
}

/** What can be estimated instead. */
function listAlternatives(arms: Arms, propensity: Propensity, plan: Plan): string[] {
  const alternatives: string[] = [];
  const treated = describeOverlap(arms, propensity, inverseWeights(arms, propensity, "treated"), "treated");
  if (plan.target === "everyone" && !findOverlapFault(treated, arms, plan.treatment)) {
    alternatives.push('the effect on the treated (target: "treated")');
  }
  const kept = rowsWithinTrim(propensity, ADVISED_TRIM, plan.target);
  const fillsArm = (arm: number) =>
    kept.filter((row) => arms.codes[row] === arm).length >= AMPLE_EFFECTIVE_ROWS;
  if (!plan.trim && kept.length < arms.codes.length && fillsArm(FROM) && fillsArm(TO)) {
    alternatives.push(
      `the effect among the ${counted(kept.length, "row")} that overlap (trim: ${ADVISED_TRIM})`,
    );
  }
  return alternatives;
}

/** Refuses poor overlap, or notes it where it is allowed or slight. */
export function judgeOverlap(overlap: Overlap, arms: Arms, propensity: Propensity, plan: Plan): Note[] {
  const fault = findOverlapFault(overlap, arms, plan.treatment);
  if (fault === undefined) {
    const doubt = findOverlapFault(overlap, arms, plan.treatment, AMPLE_EFFECTIVE_ROWS, 0);
    return doubt ? [{ code: "thin-overlap", message: `The overlap is thin: ${doubt}.` }] : [];
  }
  // Weights say nothing once the covariates decide most rows' treatment.
  const isDecided = propensity.fits[0].separated && overlap.unmatchedShare > 0.5;
  if (plan.overlap === "allow" && !isDecided) {
    return [{ code: "poor-overlap", message: `Do not rely on this estimate: ${fault}.` }];
  }
  const alternatives = listAlternatives(arms, propensity, plan);
  const remedy =
    alternatives.length > 0
      ? `What can be estimated is ${alternatives.join(", or ")}.`
      : 'Only a model can bridge that gap: method "regression" does, if you trust it to be linear.';
  throw new CausalError("poor-overlap", `The groups overlap too little: ${fault}. ${remedy}`);
}
