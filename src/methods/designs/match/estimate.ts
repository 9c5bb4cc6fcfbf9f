// The effect on the matched treated.

import { CausalError } from "../../../core/error.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { createErrors } from "../../../model/covariance.ts";
import { fitModel } from "../../../model/fitted.ts";
import { type Estimate, estimateOf } from "../../../model/inference.ts";
import { indicatorOf } from "../../../model/terms.ts";
import { type Units, unitSums, unitsByCode } from "../../../model/units.ts";
import { twoSidedTTail } from "../../../numeric/distributions/jstat.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import type { Columns } from "../../../numeric/least-squares.ts";
import { unitVector } from "../../../numeric/linalg/matrix.ts";
import { findRoot } from "../../../numeric/optimize/find-root.ts";
import { gatherCodes } from "../../../numeric/order.ts";
import { TO } from "../../effects/treatment.ts";
import { checkSides, differenceDf } from "../sides.ts";
import type { Matching, MatchSample } from "./pairs.ts";
import type { MatchRowsOptions } from "./types.ts";

export interface MatchEffects {
  readonly plain: Estimate;
  readonly adjusted: Estimate;
}

const LEVEL = 0.05;
/** Adjusting takes this many matched rows for each coefficient. */
const ROWS_PER_SLOPE = 3;

/**
 * The plain difference is off by about its distance from the adjusted one. An interval about it that allows for that
 * bias covers 95% of the time, whether the matches are close or poor.
 * @see Armstrong and Kolesár (2021), "Finite-sample optimal estimation and inference on average treatment effects".
 */
function allowForBias({ estimate, se }: Estimate, adjusted: Estimate): Estimate {
  const { df } = adjusted;
  if (!(adjusted.se > 0))
    return {
      ...adjusted,
      estimate,
      se,
      interval: [Math.min(estimate, adjusted.estimate), Math.max(estimate, adjusted.estimate)],
    };
  const bias = Math.abs(estimate - adjusted.estimate) / adjusted.se;
  const above = (t: number) => {
    const half = twoSidedTTail(t, df ?? Infinity) / 2;
    return t > 0 ? half : 1 - half;
  };
  const beyond = (t: number) => Math.min(1, above(t - bias) + above(t + bias));
  const widest = bias + (adjusted.interval[1] - adjusted.interval[0]) / adjusted.se;
  const margin = adjusted.se * findRoot((t) => LEVEL - beyond(t), bias, widest);
  return {
    estimate,
    se,
    df,
    interval: [estimate - margin, estimate + margin],
    pValue: beyond(Math.abs(estimate) / adjusted.se),
  };
}

function unitsOfSets(sets: Matching["sets"], matched: Int32Array, rows: number): Units {
  const setOfRow = new Int32Array(rows);
  for (let set = 0; set < sets.length; set++) for (const row of sets[set]) setOfRow[row] = set;
  return { count: sets.length, unitOfRow: gatherCodes(setOfRow, matched) };
}

/**
 * The treated often fill a few classes, while their controls come from many. Those few then carry the error, which
 * degrees of freedom for independent rows do not show.
 */
function clusterDf(clusters: Units, isTreated: Float64Array, weights: Float64Array): number {
  const sides = [isTreated, isTreated.map((value) => 1 - value)].map((side) =>
    unitSums(clusters, weights, side),
  );
  checkSides(sides, "cluster");
  return differenceDf(sides);
}

/** Weighted regressions in the matched rows, with errors clustered by matched set (Abadie and Spiess 2022). */
export function estimateMatched(
  sample: MatchSample,
  outcome: Float64Array,
  matching: Matching,
  { replace, ...progress }: Pick<MatchRowsOptions, "replace" | keyof ProgressOptions>,
): MatchEffects {
  const { sets } = matching;
  const matched = rowsWhere(sample.rows, (row) => matching.weights[row] > 0);
  if (sets.length < 2 || matched.length - sets.length < 2) {
    throw new CausalError(
      "too-few-rows",
      "The matches hold a single treated row or a single control, so the effect cannot be told from that row's own quirks. Add rows, or relax caliper and exact.",
    );
  }
  const [values, weights] = [outcome, matching.weights].map((column) => gather(column, matched));
  const isTreated = indicatorOf(gatherCodes(sample.treatment.codes, matched), TO);
  const declared = sample.clusters && unitsByCode(gatherCodes(sample.clusters.unitOfRow, matched));
  const mostDf = declared ? clusterDf(declared, isTreated, weights) : Infinity;
  const clusters = declared ?? (replace ? undefined : unitsOfSets(sets, matched, sample.rows));
  const compare = (columns: Columns) => {
    const model = fitModel([isTreated, ...columns], values, { weights, progress });
    const errorOf = createErrors(model, { se: "hc3", clusters, ampleDf: clusters && clusters.count - 1 });
    const error = errorOf({ bySlopes: unitVector(columns.length + 1, 0) }, "the treatment");
    return {
      se: error.se,
      effect: estimateOf(model.fit.slopes[0], error.intervalSe, Math.min(error.df, mostDf)),
    };
  };
  // A level that one matched row has would fit that row exactly, and leave it no residual.
  const columns = sample.covariates.columns.map((column) => gather(column, matched)).filter(hasTwoDepartures);
  const plain = compare([]);
  const { effect: adjusted } =
    matched.length >= ROWS_PER_SLOPE * (columns.length + 2) ? compare(columns) : plain;
  return { plain: allowForBias({ ...plain.effect, se: plain.se }, adjusted), adjusted };
}

/** Whether at least two rows depart from the most common value. */
function hasTwoDepartures(values: Float64Array): boolean {
  const common = values[0] === values[1] ? values[0] : values[2];
  const first = values.findIndex((value) => value !== common);
  return first !== values.findLastIndex((value) => value !== common);
}
