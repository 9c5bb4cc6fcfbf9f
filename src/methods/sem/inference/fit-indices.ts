import { standardDeviations } from "../../../numeric/covariance.ts";
import {
  chiSquareTail,
  noncentralChiSquareTail,
  noncentralityFor,
} from "../../../numeric/distributions/tails.ts";
import { toArrays } from "../../../numeric/linalg/matrix.ts";
import type { GroupSolution, Solution, Statistic } from "../model.ts";
import { countRows, type Sample } from "../sample.ts";
import type { StartMoments } from "../start.ts";
import type { SemFitIndices, SemTest } from "../types.ts";

const CLOSE_FIT = 0.05;

type Plain = Pick<Statistic, "chiSquare" | "df">;

/** Steiger's RMSEA with its 90% interval (Browne and Cudeck 1992). `rows` is the number per group. */
function approximation(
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
    ...approximation(rmseaBasis, rows),
  };
}

function corrected({ chiSquare, df, correction }: Statistic): Plain {
  return {
    chiSquare: correction ? Math.max(0, chiSquare / correction.scalingFactor + correction.shift) : chiSquare,
    df,
  };
}

function scaledTest({ test, baseline }: Solution, rows: number): SemFitIndices["scaled"] {
  const { correction } = test;
  if (!correction) return null;
  // As in lavaan, a mean-corrected RMSEA holds the plain statistic against its expected value.
  const basis =
    correction.method === "scaledShifted" ? corrected(test) : { ...test, df: correction.expectedChiSquare };
  return { ...describeTest(corrected(test), corrected(baseline), rows, basis), ...correction };
}

export function fitIndices(solution: Solution, samples: readonly Sample[]): SemFitIndices {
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
