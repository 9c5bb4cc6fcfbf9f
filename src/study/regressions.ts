// The regressions behind a study's effects: robust or clustered, and pooled over imputations by Rubin's rules.

import { quote } from "../core/wording.ts";
import { clusterSums, rowLoadings } from "../model/design.ts";
import { createSpreads, type FittedDesign } from "../model/errors.ts";
import { type Inference, infer, type Spread } from "../model/inference.ts";
import { sigmoid } from "../numeric/distributions/logit.ts";
import {
  type CenteredFit,
  type Columns,
  fitLeastSquares,
  predictInto,
  solveLeastSquares,
} from "../numeric/least-squares.ts";
import { submatrix } from "../numeric/linalg/cholesky.ts";
import { unitVector } from "../numeric/linalg/matrix.ts";
import { fitLogistic } from "../numeric/logistic.ts";
import { observedValues } from "../numeric/missing.ts";
import { dot, extent, mean, quantile, standardDeviation, variance } from "../numeric/summary.ts";
import type { Cohort } from "./cohort.ts";

/** One column's slope; for a pass/fail outcome, on the scale of log-odds. */
export interface Slope extends Inference {
  /** Turns it into the outcome's own units: for a pass/fail outcome, the mean of p(1 - p). */
  readonly scale: number;
  /** Each student's or cluster's share of its error, from which the covariance of two slopes follows. */
  readonly influences: Float64Array;
  readonly residualDf: number;
}

export interface Regressions {
  /** The slope of one of a variable's columns, adjusted for other variables. */
  slopeOf(variable: number, column: number, adjustFor: readonly number[]): Slope;
  /** The variables with which the outcome clearly bends. */
  readonly curved: readonly number[];
}

interface Fitted extends FittedDesign {
  readonly fit: CenteredFit;
}

/** Keeps log-odds finite where a rare level predicts the outcome perfectly, and hardly moves any other slope. */
const LOGISTIC_RIDGE = 1 / 16;
/** A bend is adjusted for when its t value exceeds this. */
const CLEAR_BEND = 2.5;

/** Least-squares slopes from a covariance matrix. */
export function slopesFrom(
  covariance: Float64Array,
  predictors: readonly number[],
  target: number,
): Float64Array {
  const indices = [...predictors, target];
  const scatter = submatrix(covariance, Math.round(Math.sqrt(covariance.length)), indices);
  return solveLeastSquares(scatter, new Float64Array(indices.length), 1).slopes;
}

function fitOutcome(columns: Columns, outcome: Float64Array, passFail: boolean): Fitted {
  const rows = outcome.length;
  const fit = passFail
    ? fitLogistic(columns, outcome, { ridge: LOGISTIC_RIDGE })
    : fitLeastSquares(columns, outcome);
  const predicted = predictInto(fit, columns, new Float64Array(rows));
  const expected = passFail ? predicted.map(sigmoid) : predicted;
  return {
    columns,
    fit,
    rows,
    residuals: expected.map((value, row) => outcome[row] - value),
    residualDf: Math.max(1, rows - columns.length - 1 + fit.dependencies.length),
    curvatures: passFail ? expected.map((p) => p * (1 - p)) : undefined,
  };
}

/** The likeliest way for an effect to bend: a logarithm for a skewed amount, else a square. Null for few values. */
function bendOf(column: Float64Array): ((value: number) => number) | null {
  const values = observedValues(column);
  if (new Set(values).size < 4) return null;
  const [center, spread, [least]] = [mean(values), standardDeviation(values), extent(values)];
  const skewness = mean(values.map((value) => ((value - center) / spread) ** 3));
  if (skewness < 1) return (value) => ((value - center) / spread) ** 2;
  const unit = (quantile(values, 0.5) - least || spread) / 4;
  return (value) => Math.log1p(Math.max(0, value - least) / unit);
}

/** Rubin (1987), with the degrees of freedom of Barnard and Rubin (1999). */
function pool(estimates: readonly number[], spreads: readonly Spread[]): Inference {
  if (estimates.length === 1) return infer(estimates[0], spreads[0]);
  const within = mean(spreads.map(({ intervalSe }) => intervalSe ** 2));
  const between = (1 + 1 / estimates.length) * variance(estimates);
  const lost = between / (within + between) || 0;
  const df =
    1 / (lost ** 2 / (estimates.length - 1) + 1 / (mean(spreads.map((spread) => spread.df)) * (1 - lost)));
  const se = Math.sqrt(within + between);
  return infer(mean(estimates), { se, intervalSe: se, df: Math.max(1, df) });
}

export function createRegressions(cohort: Cohort, imputations: readonly Columns[]): Regressions {
  const { variables, passFail, units, isClustered } = cohort;
  const outcome = cohort.columns[variables[cohort.outcome].columns[0]];
  const bends = new Map<number, (value: number) => number>();

  /** Marks of undefined values and bends come last, so that they give way if the columns before them determine them. */
  function fitEach(among: readonly number[], bent: readonly number[], chosen = imputations): Fitted[] {
    const flags = among.flatMap((node) => variables[node].undefinedRows ?? []);
    return chosen.map((columns) => {
      const own = among.flatMap((node) => variables[node].columns.map((column) => columns[column]));
      const curves = bent.map((node) => columns[variables[node].columns[0]].map(bends.get(node) ?? Number));
      return fitOutcome([...own, ...flags, ...curves], outcome, passFail);
    });
  }

  const causes = [...variables.keys()].filter(
    (node) => !["outcome", "laterMark"].includes(variables[node].role),
  );
  for (const node of causes) {
    const bend = variables[node].levels ? null : bendOf(variables[node].values[0]);
    if (bend) bends.set(node, bend);
  }
  const isCurved = (node: number) => {
    const [{ fit, columns, residuals, residualDf }] = fitEach(causes, [node], imputations.slice(0, 1));
    const dispersion = passFail ? 1 : dot(residuals, residuals) / residualDf;
    return (
      residualDf > 30 &&
      Math.abs(fit.slopes[columns.length - 1]) >
        CLEAR_BEND * Math.sqrt(dispersion * (fit.inverse.at(-1) ?? 0))
    );
  };
  const curved = [...bends.keys()].filter(isCurved);

  // Most behaviors share one regression, on everything.
  const cache = new Map<string, { fitted: Fitted; spreadOf: ReturnType<typeof createSpreads> }[]>();
  function slopeOf(variable: number, column: number, adjustFor: readonly number[]): Slope {
    const among = [variable, ...adjustFor].sort((a, b) => a - b);
    const bent = curved.filter((node) => adjustFor.includes(node));
    const key = `${among} ${bent}`;
    const choice = { se: "hc3", clusters: isClustered ? units : undefined } as const;
    const fits =
      cache.get(key) ??
      fitEach(among, bent).map((fitted) => ({ fitted, spreadOf: createSpreads(fitted, choice) }));
    cache.set(key, fits);
    const position = among.flatMap((node) => variables[node].columns).indexOf(column);
    const loadings = fits.map(({ fitted }) =>
      rowLoadings(fitted, unitVector(fitted.columns.length, position)),
    );
    const [{ fitted }] = fits;
    return {
      ...pool(
        fits.map(({ fitted: { fit } }) => fit.slopes[position]),
        fits.map(({ spreadOf }, index) => spreadOf(loadings[index], quote(variables[variable].name))),
      ),
      scale: fitted.curvatures ? mean(fitted.curvatures) : 1,
      influences: clusterSums(units, loadings[0], fitted.residuals),
      residualDf: fitted.residualDf,
    };
  }

  return { slopeOf, curved };
}
