// Nearest-neighbor matching on the log-odds of treatment, with replacement and with ties averaged.

import { leveragesOf } from "../../../model/covariance.ts";
import { fitGlm } from "../../../model/glm.ts";
import { createPool, spreadOverSites } from "../../../model/matching.ts";
import { sigmoid } from "../../../numeric/distributions/logit.ts";
import { gather } from "../../../numeric/grouping.ts";
import { residualsOf } from "../../../numeric/least-squares.ts";
import { gatherCodes, sortedOrder } from "../../../numeric/order.ts";
import { clamp, dot, extent, mean } from "../../../numeric/summary.ts";
import { FROM, TO } from "../treatment.ts";
import {
  type ArmSample,
  addPropensityInfluence,
  type Comparison,
  inverseWeights,
  type Propensity,
} from "./propensity.ts";

const TIE = 1e-10;
const MOST_LEVERAGE = 0.9;

interface Matches {
  /** Per treated row: its outcome less the mean of its matches, and the variance among these. */
  readonly gaps: Float64Array;
  readonly variances: Float64Array;
  /** Per row: 1 if treated, else the sum of its shares in the matches. */
  readonly weights: Float64Array;
  /** The sum of all squared shares. */
  readonly squaredShares: number;
}

function findMatches({ outcome, treatment, rows }: ArmSample, scores: Float64Array): Matches {
  // In the order of their scores, each search is next to the last in memory.
  const treated = gatherCodes(treatment.members[TO], sortedOrder(gather(scores, treatment.members[TO])));
  const pool = createPool([scores], treatment.members[FROM], { tie: TIE });
  const origin = mean(outcome);
  const [sums, squares, uses] = [0, 0, 0].map(() => new Float64Array(pool.starts.length - 1));
  for (let site = 0; site < sums.length; site++) {
    for (let at = pool.starts[site]; at < pool.starts[site + 1]; at++) {
      const value = outcome[pool.rows[at]] - origin;
      sums[site] += value;
      squares[site] += value * value;
    }
  }
  const [gaps, variances] = [new Float64Array(treated.length), new Float64Array(treated.length)];
  const weights = new Float64Array(rows);
  let squaredShares = 0;
  for (let i = 0; i < treated.length; i++) {
    const matches = pool.share(treated[i], 1);
    let matched = 0;
    let matchedSquare = 0;
    for (const { site, share } of matches) {
      matched += share * sums[site];
      matchedSquare += share * squares[site];
      uses[site] += share;
    }
    gaps[i] = outcome[treated[i]] - origin - matched;
    variances[i] = Math.max(0, matchedSquare - matched * matched);
    squaredShares += matches[0].share;
    weights[treated[i]] = 1;
  }
  spreadOverSites(pool, uses, weights);
  return { gaps, variances, weights, squaredShares };
}

/** The error of Abadie and Imbens (2006) for equal outcome variances and a known propensity. */
function homoskedasticSe({ gaps, variances, weights, squaredShares }: Matches, estimate: number): number {
  const between = gaps.reduce((total, gap) => total + (gap - estimate) ** 2, 0);
  const noise = (between / gaps.length + mean(variances)) / 2;
  const reuse = Math.max(0, dot(weights, weights) - gaps.length - squaredShares);
  return Math.sqrt(between + noise * reuse) / gaps.length;
}

/** Each outcome less a smooth curve in the score, fitted to the controls as weighted by `odds`. */
function residualsAboutScore(
  { outcome, rows }: ArmSample,
  scores: Float64Array,
  odds: Float64Array,
): Float64Array {
  const [lowest, highest] = extent(scores.filter((_, row) => odds[row] > 0));
  const within = scores.map((score) => clamp(score, lowest, highest));
  const chances = within.map(sigmoid);
  const columns = [within, chances, chances.map((chance) => chance * chance)];
  const fit = fitGlm(columns, outcome, { weights: odds });
  const leverages = leveragesOf({ columns, fit, rows, workingWeights: odds });
  return residualsOf(fit, columns, outcome).map(
    (residual, row) => residual / Math.sqrt(1 - Math.min(MOST_LEVERAGE, leverages[row])),
  );
}

/** Allows for unequal variances, and for the balance gained by fitting the propensity (Abadie and Imbens 2016). */
function matchingInfluences(
  sample: ArmSample,
  propensity: Propensity,
  { gaps, weights }: Matches,
): Float64Array {
  const { codes } = sample.treatment;
  const odds = inverseWeights(sample.treatment, propensity, "treated").map((weight, row) =>
    codes[row] === FROM ? weight : 0,
  );
  const residuals = residualsAboutScore(sample, propensity.logOdds[0], odds);
  const effect = mean(gather(residuals, sample.treatment.members[TO]));
  const influences = residuals.map(
    (residual, row) => (codes[row] === TO ? residual - effect : -weights[row] * residual) / gaps.length,
  );
  const slopes = residuals.map((residual, row) => (-odds[row] * residual) / gaps.length);
  addPropensityInfluence(influences, sample, propensity, TO, slopes);
  return influences;
}

export function compareByMatching(sample: ArmSample, propensity: Propensity): Comparison {
  const matches = findMatches(sample, propensity.logOdds[0]);
  const estimate = mean(matches.gaps);
  const to = mean(gather(sample.outcome, sample.treatment.members[TO]));
  return {
    estimate,
    means: { from: to - estimate, to },
    propensity,
    weights: matches.weights,
    influences: () => matchingInfluences(sample, propensity, matches),
    conventionalSe: homoskedasticSe(matches, estimate),
  };
}
