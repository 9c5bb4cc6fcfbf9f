// The regressions behind a study's effects: robust or clustered, and pooled over imputations.

import { quote } from "../../core/wording.ts";
import { spellColumn } from "../../methods/regression/formula.ts";
import type { ErrorEstimator } from "../../model/covariance.ts";
import { createErrors, dispersionOf } from "../../model/covariance.ts";
import type { FittedModel } from "../../model/fitted.ts";
import { fitModel } from "../../model/fitted.ts";
import type { Inference } from "../../model/inference.ts";
import { poolImputations } from "../../model/inference.ts";
import type { Transform } from "../../model/terms.ts";
import { transformColumn } from "../../model/terms.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { unitVector } from "../../numeric/linalg/matrix.ts";
import { observedValues } from "../../numeric/missing.ts";
import { extent, mean, quantile, standardDeviation } from "../../numeric/summary.ts";
import type { Cohort, CohortVariable } from "../measure/cohort.ts";
import { FEWEST_DF_FOR_NONLINEAR, NONLINEAR_T, SKEWED } from "../policy.ts";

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
  /** That model as `fitRegression` takes it, with no behavior if `variable` is null. */
  formulaOf(variable: number | null, adjustFor: readonly number[]): string;
  /** The variables with which the outcome is clearly nonlinear. As covariates, they get a second term. */
  readonly nonlinear: readonly number[];
}

/** The likeliest nonlinear term: a logarithm for a skewed amount, else a square. Null for few values. */
function proposeTransform(column: Float64Array): Transform | null {
  const values = observedValues(column);
  if (new Set(values).size < 4) return null;
  const [center, sd, [origin]] = [mean(values), standardDeviation(values), extent(values)];
  const skewness = mean(values.map((value) => ((value - center) / sd) ** 3));
  // Any center gives the same fit; one is needed only to keep the digits of a column far from zero.
  if (skewness < SKEWED) return { name: "square", center: Math.abs(center) > 100 * sd ? origin : 0 };
  return { name: "log", origin, unit: Number(((quantile(values, 0.5) - origin || sd) / 4).toPrecision(3)) };
}

function spellTransform(name: string, transform: Transform): string {
  const less = (value: number) =>
    value === 0 ? name : `(${name} ${value < 0 ? "+" : "-"} ${Math.abs(value)})`;
  if (transform.name === "square") return `I(${less(transform.center)}^2)`;
  return transform.name === "log" ? `log1p(${less(transform.origin)}/${transform.unit})` : name;
}

function spellTerms(
  { name, levels, hasMergedLevels, undefinedRows }: CohortVariable,
  transform?: Transform,
): string[] {
  const column = spellColumn(name);
  if (levels && hasMergedLevels)
    return levels.slice(1).map((level) => `I(${column} == ${JSON.stringify(level)})`);
  const terms = transform ? [column, spellTransform(column, transform)] : [column];
  return undefinedRows ? [...terms.map((term) => `coalesce(${term}, 0)`), `isMissing(${column})`] : terms;
}

export function createRegressions(cohort: Cohort, imputations: readonly Columns[]): Regressions {
  const { variables, passFail, units, isClustered } = cohort;
  const outcome = cohort.columns[variables[cohort.outcome].columns[0]];
  const causes = [...variables.keys()].filter(
    (node) => !["outcome", "laterMark"].includes(variables[node].role),
  );
  const transforms = variables.map(({ levels, values }, node) =>
    levels || !causes.includes(node) ? null : proposeTransform(values[0]),
  );

  /** Flags of undefined values and nonlinear terms come last, so that they give way if the columns before them determine them. */
  function fitOn(columns: Columns, among: readonly number[], curved: readonly number[]): FittedModel {
    const own = among.flatMap((node) => variables[node].columns.map((column) => columns[column]));
    const flags = among.flatMap((node) => variables[node].undefinedRows ?? []);
    const curves = curved.flatMap((node) => {
      const transform = transforms[node];
      return transform ? [transformColumn(columns[variables[node].columns[0]], transform)] : [];
    });
    const model = fitModel([...own, ...flags, ...curves], outcome, {
      family: passFail ? "binomial" : "gaussian",
      shrinkIfSeparated: true,
    });
    return { ...model, residualDf: Math.max(1, model.residualDf) };
  }

  const nonlinear = causes.filter((node) => {
    if (!transforms[node]) return false;
    const model = fitOn(imputations[0], causes, [node]);
    const { slopes, inverse } = model.fit;
    const se = Math.sqrt(dispersionOf(model) * inverse[inverse.length - 1]);
    return (
      model.residualDf > FEWEST_DF_FOR_NONLINEAR && Math.abs(slopes[slopes.length - 1]) > NONLINEAR_T * se
    );
  });

  // Most behaviors share one regression, on everything.
  const cache = new Map<string, { model: FittedModel; errorOf: ErrorEstimator }[]>();
  function slopeOf(variable: number, column: number, adjustFor: readonly number[]): Slope {
    const among = [variable, ...adjustFor].sort((a, b) => a - b);
    const curved = nonlinear.filter((node) => adjustFor.includes(node));
    const key = `${among} ${curved}`;
    const fits =
      cache.get(key) ??
      imputations.map((columns) => {
        const model = fitOn(columns, among, curved);
        return {
          model,
          errorOf: createErrors(model, { se: "hc3", clusters: isClustered ? units : undefined }),
        };
      });
    cache.set(key, fits);
    const [{ model }] = fits;
    const position = among.flatMap((node) => variables[node].columns).indexOf(column);
    const contrast = { bySlopes: unitVector(model.columns.length, position) };
    const errors = fits.map(({ errorOf }) => errorOf(contrast, quote(variables[variable].name)));
    return {
      ...poolImputations(
        fits.map((fitted) => fitted.model.fit.slopes[position]),
        errors,
      ),
      scale: model.workingWeights ? mean(model.workingWeights) : 1,
      influences: errors[0].influences,
      residualDf: model.residualDf,
    };
  }

  function formulaOf(variable: number | null, adjustFor: readonly number[]): string {
    const terms = [
      ...(variable === null ? [] : spellTerms(variables[variable])),
      ...adjustFor.flatMap((node) =>
        spellTerms(variables[node], (nonlinear.includes(node) && transforms[node]) || undefined),
      ),
    ];
    const { name } = variables[cohort.outcome];
    return `${cohort.isOutcomeColumn ? spellColumn(name) : `I(${name})`} ~ ${terms.join(" + ") || "1"}`;
  }
  return { slopeOf, formulaOf, nonlinear };
}
