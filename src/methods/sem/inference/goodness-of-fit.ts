// How well a model fits: its chi-square test and indices, its residuals, and its test against a freer model.

import { CausalError } from "../../../core/error.ts";
import { standardDeviations } from "../../../numeric/covariance.ts";
import {
  chiSquareTail,
  noncentralChiSquareTail,
  noncentralityFor,
} from "../../../numeric/distributions/tails.ts";
import { toArrays } from "../../../numeric/linalg/matrix.ts";
import type { GroupSolution, Solution, Statistic } from "../model.ts";
import { countRows, type GroupSample } from "../sample.ts";
import { checkSavedFit } from "../schema.ts";
import type { StartMoments } from "../start.ts";
import type { SemComparison, SemFit, SemFitIndices, SemGroup, SemTest } from "../types.ts";

const CLOSE_FIT = 0.05;

type Plain = Pick<Statistic, "chiSquare" | "df">;

/** Steiger's RMSEA with its 90% interval (Browne and Cudeck 1992). `rows` is the number per group. */
function rmseaOf(
  { chiSquare, df }: Plain,
  rows: number,
): Pick<SemTest, "rmsea" | "rmseaInterval" | "rmseaPValue"> {
  const toRmsea = (noncentrality: number) => Math.sqrt(Math.max(0, noncentrality) / (rows * df));
  return {
    rmsea: toRmsea(chiSquare - df),
    rmseaInterval: [
      toRmsea(noncentralityFor(chiSquare, df, 0.05)),
      toRmsea(noncentralityFor(chiSquare, df, 0.95)),
    ],
    rmseaPValue: noncentralChiSquareTail(chiSquare, df, rows * df * CLOSE_FIT ** 2),
  };
}

function describeTest(test: Plain, baseline: Plain, rows: number, rmseaBasis = test): SemTest {
  const { chiSquare, df } = test;
  const counts = {
    testable: df > 0,
    chiSquare,
    df,
    baselineChiSquare: baseline.chiSquare,
    baselineDf: baseline.df,
  };
  if (df === 0)
    return { ...counts, pValue: null, cfi: 1, tli: 1, rmsea: 0, rmseaInterval: [0, 0], rmseaPValue: null };
  const excess = Math.max(0, chiSquare - df);
  const baselineRatio = baseline.chiSquare / baseline.df;
  const tli = (baselineRatio - chiSquare / df) / (baselineRatio - 1);
  return {
    ...counts,
    pValue: chiSquareTail(chiSquare, df),
    cfi: excess === 0 ? 1 : 1 - excess / Math.max(excess, baseline.chiSquare - baseline.df),
    tli: Number.isFinite(tli) ? tli : 1,
    ...rmseaOf(rmseaBasis, rows),
  };
}

function corrected({ chiSquare, df, correction }: Statistic): Plain {
  if (!correction) return { chiSquare, df };
  return { chiSquare: Math.max(0, chiSquare / correction.scalingFactor + correction.shift), df };
}

function scaledTest({ test, baseline }: Solution, rows: number): SemFitIndices["scaled"] {
  const { correction } = test;
  if (!correction) return null;
  // As in lavaan, a mean-corrected RMSEA holds the plain statistic against its expected value.
  const basis =
    correction.method === "scaledShifted" ? corrected(test) : { ...test, df: correction.expectedChiSquare };
  return { ...describeTest(corrected(test), corrected(baseline), rows, basis), ...correction };
}

export function fitIndices(solution: Solution, samples: readonly GroupSample[]): SemFitIndices {
  const { test, baseline, logLikelihood, freeParameters, groups } = solution;
  const rows = countRows(samples);
  // Least squares counts one row less in each group, as its statistic does.
  const rowsPerGroup = rows / samples.length - (logLikelihood === null ? 1 : 0);
  const penalized = (penalty: number) =>
    logLikelihood === null ? null : penalty * freeParameters - 2 * logLikelihood;
  return {
    ...describeTest(test, baseline, rowsPerGroup),
    srmr: groups.reduce((sum, { srmr }, group) => sum + (srmr * samples[group].rows) / rows, 0),
    logLikelihood,
    saturatedLogLikelihood: logLikelihood === null ? null : logLikelihood + test.chiSquare / 2,
    aic: penalized(2),
    bic: penalized(Math.log(rows)),
    freeParameters,
    scaled: scaledTest(solution, rowsPerGroup),
  };
}

/** Residual moments and their standardized root mean square, over the diagonal and any means too (Bentler 1995). */
export function compareMoments(
  sample: StartMoments,
  implied: StartMoments,
  hasMeans: boolean,
): Omit<GroupSolution, "chiSquare"> {
  const size = sample.means.length;
  const deviations = standardDeviations(sample.covariance, size);
  const means = sample.means.map((mean, i) => mean - implied.means[i]);
  const raw = new Float64Array(size * size);
  const standardized = new Float64Array(size * size);
  let squares = 0;
  for (let i = 0; i < size; i++) {
    if (hasMeans) squares += (means[i] / deviations[i]) ** 2;
    for (let j = 0, at = i * size; j < size; j++, at++) {
      raw[at] = sample.covariance[at] - implied.covariance[at];
      standardized[at] = raw[at] / (deviations[i] * deviations[j]);
      if (j <= i) squares += standardized[at] ** 2;
    }
  }
  return {
    srmr: Math.sqrt(squares / ((size * (size + (hasMeans ? 3 : 1))) / 2)),
    implied: {
      covariance: toArrays(implied.covariance, size, size),
      means: hasMeans ? [...implied.means] : null,
    },
    residuals: {
      covariance: toArrays(raw, size, size),
      means: hasMeans ? [...means] : null,
      standardized: toArrays(standardized, size, size),
    },
  };
}

function refuse(problem: string): never {
  throw new CausalError("invalid-option", `The two fits cannot be compared: ${problem}.`);
}

function haveSameSample(first: SemFit, second: SemFit): boolean {
  const positions = first.observed.map((name) => second.observed.indexOf(name));
  if (first.observed.length !== second.observed.length || positions.includes(-1)) return false;
  const variance = ({ implied, residuals }: SemGroup, j: number) =>
    implied.covariance[j]?.[j] + residuals.covariance[j]?.[j];
  const differ = (a: SemGroup, i: number, b: SemGroup, j: number) =>
    Math.abs(variance(a, i) / variance(b, j) - 1) > 1e-6 ||
    Math.abs(a.means[i] - b.means[j]) > 1e-6 * Math.sqrt(variance(a, i));
  const hasMatch = (a: SemGroup) => {
    const b = second.groups.find(({ label }) => label === a.label);
    return a.rows === b?.rows && !positions.some((j, i) => differ(a, i, b, j));
  };
  return first.groups.length === second.groups.length && first.groups.every(hasMatch);
}

function expectedChiSquare({ fit, estimator, clusters }: SemFit): number {
  if ((estimator === "ml" && clusters === null) || fit.df === 0) return fit.df;
  return fit.scaled?.expectedChiSquare ?? refuse("one has no scaled test");
}

/**
 * Tests a model against a freer one in which it is nested, fitted to the same rows. The order does not matter.
 * Robust, clustered and ordered fits get the scaled difference of Satorra and Bentler (2001).
 *
 * @remarks
 * It refuses fits that are plainly not nested, but cannot prove that two are.
 *
 * @throws CausalError `invalid-option` if the fits differ in their data or estimator, or are plainly not nested.
 * @example
 * ```ts
 * const scale = "interest =~ q1 + q2 + q3";
 * const freer = fitSem(students, scale, { group: "school" });
 * compareSem(freer, fitSem(students, scale, { group: "school", groupEqual: ["loadings"] })).pValue;
 * ```
 */
export function compareSem(first: SemFit, second: SemFit): SemComparison {
  checkSavedFit(first);
  checkSavedFit(second);
  if (first.estimator !== second.estimator || first.clusters !== second.clusters)
    refuse("they differ in estimator or cluster");
  if (!haveSameSample(first, second)) refuse("they must use the same variables, rows and groups");
  const [freer, restricted] = first.fit.df < second.fit.df ? [first, second] : [second, first];
  const df = restricted.fit.df - freer.fit.df;
  const difference = restricted.fit.chiSquare - freer.fit.chiSquare;
  if (df === 0)
    refuse("they have the same degrees of freedom, so neither is nested in the other. Compare their BIC");
  if (difference < -1e-6 * (1 + freer.fit.chiSquare))
    refuse("the one with fewer parameters fits better, so it is not nested in the other");
  const scalingFactor = (expectedChiSquare(restricted) - expectedChiSquare(freer)) / df;
  if (!(scalingFactor > 0))
    refuse(
      "the scaled difference is negative, as can happen with few rows. Test a defined parameter instead",
    );
  const chiSquare = Math.max(0, difference) / scalingFactor;
  const [before, after] = [freer, restricted].map(({ fit }) => fit.scaled ?? fit);
  return {
    kind: "semComparison",
    chiSquare,
    df,
    pValue: chiSquareTail(chiSquare, df),
    scalingFactor,
    cfiChange: after.cfi - before.cfi,
    rmseaChange: after.rmsea - before.rmsea,
    notes: [first, second].some(({ improper }) => improper)
      ? [{ code: "improper-fit", message: "One of the solutions is improper, so the test may mislead." }]
      : [],
  };
}
