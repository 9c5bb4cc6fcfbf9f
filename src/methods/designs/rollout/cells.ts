// One cohort's change between two periods, less that of its controls, with each unit's share of the error.
//
// Callaway and Sant'Anna (2021), "Difference-in-differences with multiple time periods", Journal of Econometrics 225;
// with covariates, Sant'Anna and Zhao (2020), "Doubly robust difference-in-differences estimators", the same, 219.

import { countLevels } from "../../../data/table/labels.ts";
import { leveragesOf, rowLoadings } from "../../../model/covariance.ts";
import type { Design } from "../../../model/fitted.ts";
import { fitGlm, fittedMeans, type GlmFit } from "../../../model/glm.ts";
import { unitSums, unitsByCode, unitsByPosition } from "../../../model/units.ts";
import { invertScatter, scatterOf } from "../../../numeric/covariance.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import { type Columns, type LinearPredictor, predictInto } from "../../../numeric/least-squares.ts";
import { addScaled, applyMatrix } from "../../../numeric/linalg/matrix.ts";
import { gatherCodes } from "../../../numeric/order.ts";
import { centeredDot, dot, mean, standardDeviation, sum } from "../../../numeric/summary.ts";
import { meansWithin } from "../factor.ts";
import type { Panel } from "./panel.ts";

interface Propensity {
  readonly fit: GlmFit;
  readonly guess: LinearPredictor;
  readonly chances: Float64Array;
}

/** Who is compared, and all that does not depend on the outcome. Cells of one cohort often share it. */
export interface Comparison {
  /** The `size` treated units, and then the controls. */
  readonly members: Int32Array;
  readonly size: number;
  /** The covariates as the panel has them, and in the members. */
  readonly source: Columns;
  readonly columns: Columns;
  /** The controls' regression on the covariates. */
  readonly controls: Design;
  /** Of the controls: their weights, which sum to 1; and what the regression adds to those. */
  readonly weights: Float64Array;
  readonly extrapolation: Float64Array;
  /** Of the controls: what restores the variance that their residuals lost to the fit. None if they are many. */
  readonly inflation: Float64Array | undefined;
  readonly propensity: Propensity | undefined;
  /** The treated to whom next to no control is comparable. */
  readonly stranded: number;
  /** Whether the treated, and the controls, are a single cluster. */
  readonly isLone: readonly boolean[];
}

export interface Cell {
  readonly comparison: Comparison;
  readonly estimate: number;
  /** Each member's share of the error. */
  readonly influences: Float64Array;
  /** What the correction for few controls adds to theirs. */
  readonly widening: Float64Array | undefined;
  /** Where one side is a single cluster: the spread of all clusters' changes, which must stand in for its own. */
  readonly spread: number;
}

/** Among more controls than this, a residual loses nothing that matters. */
const AMPLE_UNITS = 500;
/** With fewer, weights would rest on one or two controls. */
const CONTROLS_PER_SLOPE = 5;
const MOST_LEVERAGE = 0.9;
/** Per treated unit, the gain in log-likelihood after which one last step leaves the slopes right to ten digits. */
const SETTLED_GAIN_PER_UNIT = 1e-10;
/** Where the estimator's authors trim. */
const MOST_CHANCE = 0.995;

const clustersOf = ({ clusterOf }: Panel, units: Int32Array) =>
  clusterOf ? unitsByCode(gatherCodes(clusterOf, units)) : unitsByPosition(units.length);

/** As in HC2, at the level of the clusters. */
function inflationOf(panel: Panel, units: Int32Array, { columns, fit }: Design, weights: Float64Array) {
  if (!panel.clusterOf && units.length > AMPLE_UNITS) return undefined;
  const clusters = clustersOf(panel, units);
  const sizes = countLevels(clusters.unitOfRow, clusters.count);
  const centers = columns.map((values) => meansWithin(clusters, values));
  const shares = unitSums(clusters, weights);
  const factors = leveragesOf({ columns: centers, fit, rows: clusters.count }).map(
    (leverage, g) => 1 / Math.sqrt(1 - Math.min(MOST_LEVERAGE, Math.max(leverage * sizes[g], shares[g]))),
  );
  return gather(factors, clusters.unitOfRow);
}

/** Linear discriminant analysis, which comes near the logistic fit (Efron 1975) and takes no pass over the rows. */
function discriminate(
  { fit: { means, inverse }, rows }: Design,
  treatedMeans: readonly number[],
  size: number,
): LinearPredictor {
  const gaps = means.map((center, j) => treatedMeans[j] - center);
  const slopes = applyMatrix(inverse, gaps).map((slope) => slope * rows);
  return { slopes, means, level: Math.log(size / rows) - dot(slopes, gaps) / 2 };
}

/** A guess, moved by as much as that of a like comparison missed its fit. */
function correctGuess(guess: LinearPredictor, like: Propensity | undefined): LinearPredictor {
  if (!like) return guess;
  const levelOf = ({ level, slopes, means }: LinearPredictor) =>
    level + dot(slopes, guess.means) - dot(slopes, means);
  return {
    slopes: guess.slopes.map((slope, j) => slope + like.fit.slopes[j] - like.guess.slopes[j]),
    means: guess.means,
    level: guess.level + levelOf(like.fit) - levelOf(like.guess),
  };
}

const hasSettled = ({ converged, separated }: GlmFit) => converged && !separated;

/** Among many controls the guess is good, and halves the passes over the rows. */
function fitPropensity(
  columns: Columns,
  size: number,
  guess: LinearPredictor,
  like?: Propensity,
): Propensity {
  const rows = columns[0].length;
  const isTreated = new Float64Array(rows).fill(1, 0, size);
  const quick =
    rows - size > AMPLE_UNITS &&
    fitGlm(columns, isTreated, {
      family: "binomial",
      start: correctGuess(guess, like),
      tolerance: SETTLED_GAIN_PER_UNIT * size,
    });
  const fit = quick && hasSettled(quick) ? quick : fitGlm(columns, isTreated, { family: "binomial" });
  return { fit, guess, chances: fittedMeans(fit, columns, rows) };
}

function sharesOfOdds(chances: Float64Array): Float64Array {
  const odds = new Float64Array(chances.length);
  for (let i = 0; i < odds.length; i++) odds[i] = chances[i] / (1 - chances[i] + Number.EPSILON);
  const scale = 1 / sum(odds);
  for (let i = 0; i < odds.length; i++) odds[i] *= scale;
  return odds;
}

export function createComparison(
  panel: Panel,
  members: Int32Array,
  size: number,
  source: Columns,
  isWeighted: boolean,
  like?: Comparison,
): Comparison {
  const columns = source.map((values) => gather(values, members));
  const units = members.subarray(size);
  const own = columns.map((values) => values.subarray(size));
  const { scatter, means } =
    own.length > 0 ? scatterOf(own) : { scatter: new Float64Array(0), means: new Float64Array(0) };
  const fit = { means, inverse: invertScatter(scatter, own.length).inverse, totalWeight: units.length };
  const controls = { columns: own, fit, rows: units.length };
  const treatedMeans = columns.map((values) => mean(values.subarray(0, size)));
  const fitted =
    columns.length > 0
      ? fitPropensity(columns, size, discriminate(controls, treatedMeans, size), like?.propensity)
      : undefined;
  // Where the controls are few, or the covariates tell the groups apart, the regression stands alone.
  const hasRoom = units.length >= CONTROLS_PER_SLOPE * (columns.length + 1);
  const propensity = isWeighted && hasRoom && fitted && hasSettled(fitted.fit) ? fitted : undefined;
  const weights = propensity
    ? sharesOfOdds(propensity.chances.subarray(size))
    : new Float64Array(units.length).fill(1 / units.length);
  const gaps = own.map((values, j) => treatedMeans[j] - means[j] - centeredDot(values, means[j], weights));
  const isOne = (side: Int32Array) =>
    side.every((unit) => (panel.clusterOf?.[unit] ?? unit) === (panel.clusterOf?.[side[0]] ?? side[0]));
  return {
    members,
    size,
    source,
    columns,
    controls,
    weights,
    extrapolation: rowLoadings(controls, { bySlopes: gaps }),
    inflation: inflationOf(panel, units, controls, weights),
    propensity,
    stranded: fitted ? rowsWhere(size, (i) => fitted.chances[i] > MOST_CHANCE).length : 0,
    isLone: [members.subarray(0, size), units].map(isOne),
  };
}

/** The estimate's derivatives by the propensity's slopes, given the controls' residuals. */
function propensityGradient(
  { controls, weights }: Comparison,
  means: Float64Array,
  residuals: Float64Array,
  center: number,
  scratch: Float64Array,
): number[] {
  for (let i = 0; i < weights.length; i++) scratch[i] = weights[i] * (center - residuals[i]);
  return controls.columns.map((values, j) => centeredDot(values, means[j], scratch));
}

function spreadOfClusters(panel: Panel, members: Int32Array, residuals: Float64Array): number {
  return standardDeviation(meansWithin(clustersOf(panel, members), residuals)) || 0;
}

function writeChanges(
  { outcomes }: Panel,
  members: Int32Array,
  time: number,
  base: number,
  out: Float64Array,
): void {
  const [after, before] = [outcomes[time], outcomes[base]];
  for (let i = 0; i < members.length; i++) out[i] = after[members[i]] - before[members[i]];
}

/** Each member's influence through the two means and the two fits. `out` comes with its loading on the propensity's. */
function writeInfluences(
  { size, weights, extrapolation, propensity }: Comparison,
  residuals: Float64Array,
  [treatedMean, controlMean]: readonly number[],
  out: Float64Array,
): void {
  const chances = propensity?.chances ?? new Float64Array(out.length);
  for (let i = 0; i < size; i++) out[i] = out[i] * (1 - chances[i]) + (residuals[i] - treatedMean) / size;
  for (let i = size; i < out.length; i++)
    out[i] =
      -out[i] * chances[i] -
      weights[i - size] * (residuals[i] - controlMean) -
      extrapolation[i - size] * residuals[i];
}

/** @param scratch - Two arrays with a place for every unit. The cell lives in them, until the next is estimated. */
export function estimateCell(
  panel: Panel,
  comparison: Comparison,
  time: number,
  base: number,
  scratch: Columns,
): Cell {
  const { members, size, columns, controls, weights, inflation, isLone, propensity } = comparison;
  const [residuals, influences] = scratch.map((values) => values.subarray(0, members.length));
  writeChanges(panel, members, time, base, residuals);
  const { means, inverse } = controls.fit;
  const ofControls = residuals.subarray(size);
  const slopes = applyMatrix(
    inverse,
    controls.columns.map((values, j) => centeredDot(values, means[j], ofControls)),
  );
  addScaled(residuals, predictInto({ slopes, means, level: mean(ofControls) }, columns, influences), -1);
  const spread = isLone.includes(true) ? spreadOfClusters(panel, members, residuals) : 0;
  const [treatedMean, controlMean] = [mean(residuals.subarray(0, size)), dot(weights, ofControls)];
  if (propensity) {
    const { fit } = propensity;
    const loadings = applyMatrix(
      fit.inverse,
      propensityGradient(comparison, fit.means, ofControls, controlMean, influences.subarray(size)),
    );
    predictInto({ slopes: loadings, means: fit.means, level: 0 }, columns, influences);
  } else influences.fill(0);
  writeInfluences(comparison, residuals, [treatedMean, controlMean], influences);
  const widening = inflation?.map(
    (factor, i) => (factor - 1) * influences[size + i] + (isLone[1] ? weights[i] * spread : 0),
  );
  return { comparison, estimate: treatedMean - controlMean, influences, widening, spread };
}
