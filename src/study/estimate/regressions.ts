// The regressions behind a study's effects: robust or clustered, and pooled over imputations by Rubin's rules.

import { quote } from "../../core/wording.ts";
import { createErrors, rowLoadings } from "../../model/covariance.ts";
import type { FittedModel } from "../../model/fitted.ts";
import { fitModel } from "../../model/fitted.ts";
import { type Inference, poolImputations } from "../../model/inference.ts";
import { unitSums } from "../../model/units.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { unitVector } from "../../numeric/linalg/matrix.ts";
import { observedValues } from "../../numeric/missing.ts";
import { dot, extent, mean, quantile, standardDeviation } from "../../numeric/summary.ts";
import type { Cohort } from "../measure/cohort.ts";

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

/** Keeps log-odds finite where a rare level predicts the outcome perfectly, and hardly moves any other slope. */
const LOGISTIC_RIDGE = 1 / 16;
/** A bend is adjusted for when its t value exceeds this. */
const CLEAR_BEND = 2.5;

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

export function createRegressions(cohort: Cohort, imputations: readonly Columns[]): Regressions {
  const { variables, passFail, units, isClustered } = cohort;
  const outcome = cohort.columns[variables[cohort.outcome].columns[0]];
  const bends = new Map<number, (value: number) => number>();

  /** Marks of undefined values and bends come last, so that they give way if the columns before them determine them. */
  function fitEach(among: readonly number[], bent: readonly number[], chosen = imputations): FittedModel[] {
    const flags = among.flatMap((node) => variables[node].undefinedRows ?? []);
    return chosen.map((columns) => {
      const own = among.flatMap((node) => variables[node].columns.map((column) => columns[column]));
      const curves = bent.map((node) => columns[variables[node].columns[0]].map(bends.get(node) ?? Number));
      return fitModel(
        [...own, ...flags, ...curves],
        outcome,
        passFail ? { family: "binomial", ridge: LOGISTIC_RIDGE } : {},
      );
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
  const cache = new Map<string, { fitted: FittedModel; spreadOf: ReturnType<typeof createErrors> }[]>();
  function slopeOf(variable: number, column: number, adjustFor: readonly number[]): Slope {
    const among = [variable, ...adjustFor].sort((a, b) => a - b);
    const bent = curved.filter((node) => adjustFor.includes(node));
    const key = `${among} ${bent}`;
    const choice = { se: "hc3", clusters: isClustered ? units : undefined } as const;
    const fits =
      cache.get(key) ??
      fitEach(among, bent).map((fitted) => ({ fitted, spreadOf: createErrors(fitted, choice) }));
    cache.set(key, fits);
    const position = among.flatMap((node) => variables[node].columns).indexOf(column);
    const errors = fits.map(({ fitted, spreadOf }) =>
      spreadOf({ bySlopes: unitVector(fitted.columns.length, position) }, quote(variables[variable].name)),
    );
    const [{ fitted }] = fits;
    return {
      ...poolImputations(
        fits.map(({ fitted: { fit } }) => fit.slopes[position]),
        errors,
      ),
      scale: fitted.workingWeights ? mean(fitted.workingWeights) : 1,
      influences: unitSums(
        units,
        rowLoadings(fitted, { bySlopes: unitVector(fitted.columns.length, position) }),
        fitted.residuals,
      ),
      residualDf: fitted.residualDf,
    };
  }

  return { slopeOf, curved };
}
