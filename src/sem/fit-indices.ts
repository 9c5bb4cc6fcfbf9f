import { noncentralChiSquareTail, noncentralityFor } from "../numeric/noncentral.ts";
import { chiSquareTail } from "../numeric/tails.ts";
import { countRows, type Sample } from "./sample.ts";
import type { Solution, Statistic } from "./solution.ts";
import type { SemFitIndices, SemTest } from "./types.ts";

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
