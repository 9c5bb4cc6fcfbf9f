// What a mixed model says of rows in groups that it has seen, and in new ones.

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import { aNameList, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { makeTable, numberColumn } from "../../data/table/build.ts";
import { checkSpellings, foldId } from "../../data/table/ids.ts";
import { readIds } from "../../data/table/keys.ts";
import { recode } from "../../data/table/labels.ts";
import { checkHasRows } from "../../data/table/missing.ts";
import { rowCount } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { FAMILIES, type Family } from "../../model/glm.ts";
import { termColumn } from "../../model/terms.ts";
import { tQuantile } from "../../numeric/distributions/jstat.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { normalDensity } from "../../numeric/distributions/tails.ts";
import { errorAlong, evaluateRows, leastDf } from "../regression/predict.ts";
import { joinLevels } from "./problem.ts";
import { checkMixed } from "./saved.ts";
import type { MixedModel } from "./types.ts";

export interface MixedPredictionOptions {
  /** The groupings whose own effects to use. In the others every row is in a new group, and needs no column. Default: all. */
  readonly groups?: readonly string[];
  /** Whether the interval is for the expected outcome or, in a linear model, for one row's own. Default `"mean"`. */
  readonly interval?: "mean" | "outcome";
}

export type MixedPrediction = Record<"predicted" | "lower" | "upper", number | null> & { known: boolean };

/** Each row's position among the fitted levels, or -1. A known id in another spelling is refused, not taken for new. */
function findLevels(data: Data, columns: readonly string[], fitted: readonly string[]): Int32Array {
  const { codes, levels } = joinLevels(columns.map((column) => readIds(data, column)));
  const positions = new Map(fitted.map((level, position) => [level, position]));
  const unseen = levels.filter((level) => !positions.has(level));
  if (unseen.length > 0) checkSpellings([...fitted, ...unseen], columns.join(":"), foldId);
  const found = Int32Array.from(levels, (level) => positions.get(level) ?? -1);
  return recode(codes, found, new Int32Array(codes.length));
}

/** The mean outcome where the linear predictor is normal. The trapezoid rule is all but exact for such a smooth curve. */
function averageOver(family: Family, center: number, variance: number): number {
  if (family === "poisson") return Math.exp(center + variance / 2);
  if (family === "gaussian" || variance === 0) return FAMILIES[family].mean(center);
  const deviation = Math.sqrt(variance);
  const step = 0.5 / Math.max(1, deviation);
  let total = sigmoid(center) * normalDensity(0);
  for (let z = step; z < 7; z += step)
    total += (sigmoid(center - z * deviation) + sigmoid(center + z * deviation)) * normalDensity(z);
  return total * step;
}

/** One grouping in the rows to predict: each row's level, and the values of its terms. */
interface Placed {
  readonly levels: Int32Array;
  readonly values: readonly Float64Array[];
}

function sumProducts(
  row: number,
  one: Placed,
  other: Placed,
  weight: (a: number, b: number) => number,
): number {
  let total = 0;
  for (let a = 0; a < one.values.length; a++)
    for (let b = 0; b < other.values.length; b++)
      total += one.values[a][row] * other.values[b][row] * weight(a, b);
  return total;
}

/**
 * The sum of a row's known effects, its conditional variance, and the variance of the row's new groups. The errors of
 * crossed groupings are taken as independent. `contrast` loses the part of the coefficients that the effects take back.
 */
function sumEffects(model: MixedModel, placed: readonly Placed[], row: number, contrast: Float64Array) {
  let [effect, known, unknown] = [0, 0, 0];
  for (const [g, own] of placed.entries()) {
    const { covariance, shifts, within } = model.equation.groups[g];
    const level = own.levels[row];
    if (level < 0) {
      unknown += sumProducts(row, own, own, (a, b) => covariance[a][b]);
      continue;
    }
    for (const [a, values] of own.values.entries()) {
      effect += values[row] * model.groups[g].effects[a].estimates[level];
      for (let j = 0; j < contrast.length; j++) contrast[j] -= values[row] * shifts[a][j][level];
    }
    for (const { group, levels, covariances } of within) {
      if (placed[group].levels[row] !== (levels ? levels[level] : level)) continue;
      known +=
        (group === g ? 1 : 2) * sumProducts(row, own, placed[group], (a, b) => covariances[a][b][level]);
    }
  }
  return { effect, known: Math.max(0, known), unknown: Math.max(0, unknown) };
}

/**
 * Each row's expected outcome in its own units, as `predicted`, with a 95% interval from `lower` to `upper`. A row gets
 * the shrunken effects of its groups. Where a group is new or missing, `known` is false, the prediction is the mean over
 * such groups, and the interval also spans how much they differ. A row with a missing predictor gets none.
 *
 * @remarks
 * In a logistic or Poisson model, the mean over new groups is not lme4's prediction at an effect of 0. `groups: []`
 * takes every group for new.
 *
 * @example
 * ```ts
 * predictMixed(fitMixed(lastYear, "math ~ ses + (1 | school)"), thisYear, { interval: "outcome" });
 * ```
 */
export function predictMixed(
  model: MixedModel,
  data: Data,
  given: MixedPredictionOptions = {},
): Table<MixedPrediction> {
  checkMixed(model);
  const { family, equation } = model;
  const names = model.groups.map(({ group }) => group);
  const { groups = names, interval } = parseOptions("predictMixed", given, {
    groups: optional(aNameList()),
    interval: optional(oneOf("mean", "outcome")),
  });
  for (const name of groups) indexOfName(name, names, "grouping");
  if (interval === "outcome" && family !== "gaussian")
    throw new CausalError("invalid-option", 'interval: "outcome" is for linear models. Leave it out.');
  const rows = rowCount(data);
  checkHasRows(rows);
  const { columns, linear, source } = evaluateRows(model, data);
  const placed = equation.groups.map(
    (own, g): Placed => ({
      levels: groups.includes(names[g])
        ? findLevels(data, own.columns, model.groups[g].levels)
        : new Int32Array(rows).fill(-1),
      values: own.terms.map((term) => (term ? termColumn(term, source) : new Float64Array(rows).fill(1))),
    }),
  );
  const covariance = Float64Array.from(equation.covariance.flat());
  const residual = interval === "outcome" ? (model.residualVariance ?? 0) : 0;
  const contrast = new Float64Array(columns.length + 1);
  const [predicted, lower, upper, isKnown] = [0, 1, 2, 3].map(() => new Float64Array(rows));
  // What few groups determine is less sure than what the rows do.
  const [ofGroups, ofRows] = [leastDf(model), family === "gaussian" ? model.rows - 1 : Infinity].map(
    (df) => tQuantile(0.975, df) ** 2,
  );
  for (let row = 0; row < rows; row++) {
    contrast.fill(1);
    for (let j = 0; j < columns.length; j++) contrast[j] = columns[j][row] - equation.centers[j];
    const { effect, known, unknown } = sumEffects(model, placed, row, contrast);
    const center = linear[row] + effect;
    const margin = Math.sqrt(
      ofGroups * (errorAlong(covariance, contrast) ** 2 + unknown) + ofRows * (known + residual),
    );
    predicted[row] = Number.isNaN(unknown) ? unknown : averageOver(family, center, unknown);
    lower[row] = FAMILIES[family].mean(center - margin);
    upper[row] = FAMILIES[family].mean(center + margin);
    isKnown[row] = Number(placed.every(({ levels }) => levels[row] >= 0));
  }
  return makeTable(
    ["predicted", "lower", "upper", "known"],
    [...[predicted, lower, upper].map(numberColumn), { type: "boolean", values: isKnown }],
  );
}
