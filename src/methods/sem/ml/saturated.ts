// The models that a fit is compared with need no search: they are products of unrestricted normal distributions.

import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import { cholesky, choleskyLogDeterminant, submatrix } from "../../../numeric/linalg/cholesky.ts";
import { hasMissing, observedPairCounts } from "../../../numeric/missing.ts";
import type { Model } from "../model.ts";
import { momentsAbout } from "../origins.ts";
import { pickRows, type Sample, summarizeRows } from "../sample.ts";
import { casesOf, evaluateWithGaps } from "./likelihood.ts";

const LOG_TWO_PI_E = 2.8378770664093453;

export function saturatedLogLikelihood(sample: Sample): number {
  const { rows, means, covariance, hasGaps } = sample;
  const observed = means.length;
  if (hasGaps) {
    const moments = momentsAbout({ observed, size: observed + 1 }, sample, means);
    return evaluateWithGaps(moments, casesOf(sample, means, true))?.logLikelihood ?? Number.NaN;
  }
  const factor = cholesky(covariance, observed, 0) ?? covariance;
  return (-rows / 2) * (observed * LOG_TWO_PI_E + choleskyLogDeterminant(factor, observed));
}

/** The sample of some variables alone, in the rows that have any of them. */
export function marginalSample(
  sample: Sample,
  variables: readonly number[],
  names: readonly string[],
): Sample {
  const { label, rows, means, covariance, hasGaps, clusters } = sample;
  const columns = sample.columns.length > 0 ? variables.map((j) => sample.columns[j]) : [];
  if (!hasGaps || !columns.some(hasMissing)) {
    const moments = {
      rows,
      means: gather(means, variables),
      covariance: submatrix(covariance, means.length, variables),
    };
    return { label, columns, clusters, hasGaps: false, ...moments };
  }
  const kept = rowsWhere(rows, (row) => columns.some((values) => !Number.isNaN(values[row])));
  return summarizeRows(
    pickRows({ label, columns, clusters }, kept),
    variables.map((j) => names[j]),
  );
}

/** The baseline's independent parts: each modeled variable, and last the predictors together. */
export function baselineParts({ design: { roles } }: Model): number[][] {
  const all = roles.observed.map((_, index) => index);
  const modeled = all.length - roles.predictors.length;
  return [...all.slice(0, modeled).map((index) => [index]), all.slice(modeled)];
}

/** The pairs of variables that no row has together, whose covariance the data says nothing about. */
export function unseenPairs({ columns, hasGaps }: Sample): [number, number][] {
  const pairs: [number, number][] = [];
  if (!hasGaps) return pairs;
  const counts = observedPairCounts(columns);
  for (let i = 0; i < columns.length; i++) {
    for (let j = 0; j < i; j++) if (counts[i * columns.length + j] === 0) pairs.push([j, i]);
  }
  return pairs;
}
