import { CausalError } from "../core/error.ts";
import { counted, quote } from "../core/wording.ts";
import { readLabels } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import { dot, sum } from "../numeric/summary.ts";
import { type Clusters, clusterSums, type Design, leveragesOf, sandwichBehavior } from "./design.ts";
import type { Spread } from "./inference.ts";

/** `classical` assumes equal error variances; `hc1` and `hc3` do not (MacKinnon and White 1985). */
export type StandardErrorType = "classical" | "hc1" | "hc3";

export const STANDARD_ERROR_TYPES: readonly StandardErrorType[] = ["classical", "hc1", "hc3"];
export const FEWEST_CLUSTERS = 4;
/** With fewer, a bootstrap's percentile intervals are too narrow. */
const FEWEST_RESAMPLED_CLUSTERS = 30;
/** Below this share, the clusters' residuals show too little of the variance to restore it. */
const LEAST_SHOWN_SHARE = 0.2;
/** From here on, effective degrees of freedom hardly change a t quantile. */
const AMPLE_DF = 30;
const FULL_LEVERAGE = 1 - 1e-8;

export interface FittedDesign extends Design {
  /** Outcome less prediction. */
  readonly residuals: Float64Array;
  /** Rows less parameters. */
  readonly residualDf: number;
}

interface ErrorChoice {
  readonly se: StandardErrorType;
  /** If given, `se` is not used. */
  readonly clusters?: Clusters;
}

/** The clusters in a column without missing cells. */
export function readClusters(data: Data, name: string): Clusters {
  const { codes, levels } = readLabels(data, name);
  if (levels.length < FEWEST_CLUSTERS) {
    throw new CausalError(
      "too-few-rows",
      `Column ${quote(name)} has ${counted(levels.length, "cluster")}, and clustered errors need at least ${FEWEST_CLUSTERS}. If the treatment varies within them, adjust for ${quote(name)} as a category instead.`,
    );
  }
  return { count: levels.length, unitOfRow: codes };
}

export function checkResampledClusters(count: number): void {
  if (count >= FEWEST_RESAMPLED_CLUSTERS) return;
  throw new CausalError(
    "too-few-rows",
    `The bootstrap needs ${FEWEST_RESAMPLED_CLUSTERS} clusters, but there are ${count}. Remove it: the default interval is corrected for few clusters.`,
  );
}

/**
 * The conventional clustered error (CR1), and an interval corrected for its bias and degrees of freedom.
 * @param influences - Each row's share of the estimate's error.
 * @param subject - What is estimated, for the refusal.
 */
export function clusteredSpread(
  influences: Float64Array,
  clusters: Clusters,
  { share, df }: { share: number; df: number },
  subject: string,
  rowFactor = 1,
): Spread {
  if (!(share >= LEAST_SHOWN_SHARE)) {
    throw new CausalError(
      "too-few-rows",
      `The estimate for ${subject} rests on about one of the ${clusters.count} clusters, so it cannot be told from that cluster's own quirks. Add clusters, or adjust for fewer variables that are constant within them.`,
    );
  }
  const sums = clusterSums(clusters, influences);
  const sandwich = dot(sums, sums);
  const se = Math.sqrt((sandwich * rowFactor * clusters.count) / (clusters.count - 1));
  return { se, intervalSe: Math.max(se, Math.sqrt(sandwich / share)), df };
}

/** `ample`, unless so few rows carry the estimate that a robust error is itself unsteady. */
function robustDf(design: Design, loadings: Float64Array, ample: number): number {
  const squares = loadings.map((loading, row) => loading * loading * (design.curvatures?.[row] ?? 1));
  const carrying = sum(squares) ** 2 / dot(squares, squares);
  if (carrying > 4 * (AMPLE_DF + design.columns.length)) return ample;
  const { df } = sandwichBehavior(design, loadings, {
    count: design.rows,
    unitOfRow: rowNumbers(design.rows),
  });
  return df < AMPLE_DF ? Math.min(df, ample) : ample;
}

function classicalVariance(
  { residuals, residualDf, curvatures }: FittedDesign,
  loadings: Float64Array,
): number {
  if (!curvatures) return (dot(loadings, loadings) * dot(residuals, residuals)) / residualDf;
  return loadings.reduce((total, loading, row) => total + loading * loading * curvatures[row], 0);
}

function robustVariance(
  { residuals, rows, residualDf, curvatures }: FittedDesign,
  loadings: Float64Array,
  leverages: Float64Array,
  se: StandardErrorType,
  subject: string,
): number {
  // A logistic fit leaves a row that is alone in its level a vanishing curvature, and so no say.
  const negligible = (curvatures ? 1e-6 : 1e-10) * dot(loadings, loadings);
  let total = 0;
  for (let row = 0; row < rows; row++) {
    if (leverages[row] < FULL_LEVERAGE) {
      total += ((loadings[row] * residuals[row]) / (se === "hc3" ? 1 - leverages[row] : 1)) ** 2;
    } else if (loadings[row] ** 2 * (curvatures?.[row] ?? 1) > negligible) {
      throw new CausalError(
        "too-few-rows",
        `The estimate for ${subject} rests on a single row, so it has no robust error. Add rows, or merge rare levels.`,
      );
    }
  }
  return se === "hc3" ? total : (total * rows) / residualDf;
}

/**
 * Gives the spread of any quantity of a fit from its `rowLoadings`.
 * `subject` names the quantity in a refusal.
 */
export function createSpreads(
  model: FittedDesign,
  { se, clusters }: ErrorChoice,
): (loadings: Float64Array, subject: string) => Spread {
  const { rows, residuals, residualDf } = model;
  const leverages = clusters || se === "classical" ? undefined : leveragesOf(model);
  return (loadings, subject) => {
    if (clusters) {
      const influences = loadings.map((loading, row) => loading * residuals[row]);
      const behavior = sandwichBehavior(model, loadings, clusters);
      return clusteredSpread(influences, clusters, behavior, subject, (rows - 1) / residualDf);
    }
    const error = Math.sqrt(
      leverages
        ? robustVariance(model, loadings, leverages, se, subject)
        : classicalVariance(model, loadings),
    );
    return {
      se: error,
      intervalSe: error,
      df: leverages ? robustDf(model, loadings, residualDf) : residualDf,
    };
  };
}
