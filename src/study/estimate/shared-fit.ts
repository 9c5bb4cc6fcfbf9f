// The regressions of a wide study, which differ from one another by a few columns or rows. Each follows from the
// regression on all columns by the theorem of Frisch, Waugh and Lovell: exactly for a linear model, and by one Newton
// step for a logistic one (Lawless and Singhal 1978).

import { once } from "../../core/schema.ts";
import {
  AMPLE_DF,
  boundRobustDf,
  clusteredError,
  leveragesOf,
  robustInfluences,
  sandwichBias,
} from "../../model/covariance.ts";
import { fitModel } from "../../model/fitted.ts";
import { linearPredictors } from "../../model/glm.ts";
import { invertScatter } from "../../numeric/covariance.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { type Columns, predictInto } from "../../numeric/least-squares.ts";
import { RANK_TOLERANCE, submatrix } from "../../numeric/linalg/cholesky.ts";
import { quadraticForms } from "../../numeric/linalg/forms.ts";
import { addScaled, applyMatrix, unitVector } from "../../numeric/linalg/matrix.ts";
import { centeredDot, clamp, dot, mean, sum } from "../../numeric/summary.ts";
import { ROUGH_STEP, WIDE } from "../policy.ts";
import { type Comparison, type Fitted, fitWithin, type TraitTerm } from "./comparison.ts";

/** Keeps a working residual finite where a chance rounds to 0 or 1. */
const LEAST_WEIGHT = 1e-10;
/** To leave out more rows than this, a new fit is quicker. */
const MOST_DROPPED_ROWS = 25;
const LOGISTIC_VARIANCE = 3.29;

export interface DerivedFit extends Fitted {
  /** Whether the slope is clear and so far from the logistic fit on all columns that it needs a fit of its own. */
  readonly isRough?: boolean;
}

/** `fitWithin`, of which only the slope at `position` is wanted. Rows of weight 0 are left out, and the others have 1. */
export type SharedFit = (columns: Columns, position: number, weights?: Float64Array) => DerivedFit;

function times(a: Float64Array, b: Float64Array): Float64Array {
  const product = new Float64Array(a.length);
  for (let row = 0; row < a.length; row++) product[row] = a[row] * b[row];
  return product;
}

const combine = (columns: Columns, slopes: Float64Array, rows: number) =>
  predictInto({ slopes, means: new Float64Array(slopes.length), level: 0 }, columns, new Float64Array(rows));

/** The fit on all columns as least squares. Every vector is multiplied by the roots of the rows' working weights. */
function linearize(comparison: Comparison, pool: Columns, traits: readonly TraitTerm[]) {
  const full = fitWithin(comparison, pool, traits).model;
  const { columns, rows } = full;
  const weights = full.workingWeights?.map((weight) => Math.max(weight, LEAST_WEIGHT));
  const response =
    weights &&
    linearPredictors(full.fit, columns, rows).map((own, row) => own + full.residuals[row] / weights[row]);
  const model = response ? fitModel(columns, response, { weights }) : full;
  const roots = weights?.map(Math.sqrt) ?? new Float64Array(rows).fill(1);
  const unweighted = columns.map(() => new Float64Array(rows));
  const leverages = leveragesOf(model, unweighted);
  const duals = weights ? unweighted.map((values) => times(values, roots)) : unweighted;
  const { means, totalWeight, dependencies } = model.fit;
  /** A vector less its fit, from its products with the intercept and with each column. */
  function lessFit(vector: Float64Array, total: number, productWith: (column: number) => number) {
    const slopes = means.map((_, j) => -productWith(j));
    return addScaled(addScaled(combine(duals, slopes, rows), vector, 1), roots, -total / totalWeight);
  }
  return {
    model,
    roots,
    inverseRoots: roots.map((root) => 1 / root),
    leverages,
    /** Column j is orthogonal to all columns of the fit but j. */
    duals,
    residuals: model.residuals.map((residual, row) => residual / roots[row]),
    dependent: new Set(dependencies.map(({ column }) => pool[column])),
    residualOf(vector: Float64Array): Float64Array {
      const weighted = times(vector, roots);
      return lessFit(vector, sum(weighted), (j) => centeredDot(columns[j], means[j], weighted));
    },
    /** That of the vector which is 1 in this row alone. */
    residualOfRow: (row: number) =>
      lessFit(unitVector(rows, row), roots[row], (j) => roots[row] * (columns[j][row] - means[j])),
  };
}

type Linearized = ReturnType<typeof linearize>;

/** The fit without some of its columns, to which others can be added one at a time. */
function reduce(base: Linearized, dropped: Int32Array) {
  const { rows, fit } = base.model;
  const duals = Array.from(dropped, (j) => base.duals[j]);
  const { inverse } = invertScatter(submatrix(fit.inverse, fit.slopes.length, dropped), dropped.length);
  const freed = (coordinates: ArrayLike<number>) => combine(duals, applyMatrix(inverse, coordinates), rows);
  const residuals = addScaled(freed(gather(fit.slopes, dropped)), base.residuals, 1);
  const leverages = base.leverages.slice();
  if (dropped.length > 0)
    addScaled(leverages, quadraticForms(duals, new Float64Array(dropped.length), inverse), -1);
  const added: { readonly direction: Float64Array; readonly squares: number }[] = [];
  /**
   * Returns what the fit so far leaves of the vector, and its slope. Null if it leaves nothing.
   * @param outside - What the fit on all columns leaves of it, if anything.
   */
  function add(vector: Float64Array, outside: Float64Array | null) {
    const direction = freed(duals.map((dual) => dot(dual, vector)));
    if (outside) addScaled(direction, outside, 1);
    for (const other of added)
      addScaled(direction, other.direction, -dot(direction, other.direction) / other.squares);
    const squares = dot(direction, direction);
    if (!(squares > RANK_TOLERANCE * dot(vector, vector))) return null;
    const slope = dot(direction, residuals) / squares;
    addScaled(residuals, direction, -slope);
    addScaled(leverages, times(direction, direction), 1 / squares);
    added.push({ direction, squares });
    return { direction, squares, slope };
  }
  return { residuals, leverages, added, add };
}

/** @param pool - The columns of which most regressions take most. */
export function createSharedFit(
  comparison: Comparison,
  pool: Columns,
  traits: readonly TraitTerm[] = [],
): SharedFit {
  const { within, clusters, absorbed } = comparison;
  const isLinear = comparison.family === "gaussian";
  const pooled = new Set(pool);
  const linearized = once(() => linearize(comparison, pool, traits));

  return (columns, position, weights) => {
    const fitAnew = once(() => fitWithin(comparison, columns, traits, weights));
    const leftOut = rowsWhere(weights?.length ?? 0, (row) => weights?.[row] === 0);
    const isQuicker = columns.length <= WIDE || (isLinear && 2.3 * columns.length < pool.length);
    if (isQuicker || leftOut.length > MOST_DROPPED_ROWS) return fitAnew();

    const base = linearized();
    const { model, roots, inverseRoots, dependent } = base;
    const { rows, workingWeights, fit } = model;
    const others = new Set(columns.toSpliced(position, 1));
    const dropped = rowsWhere(pool.length, (j) => !others.has(pool[j]) && !dependent.has(pool[j]));
    const { residuals: scaled, leverages, added, add } = reduce(base, dropped);
    const addColumn = (column: Float64Array) => {
      const values = within(column);
      const centered = addScaled(times(values, roots), roots, -mean(values));
      return add(centered, pooled.has(column) ? null : base.residualOf(centered));
    };
    for (const column of others) if (!pooled.has(column) || dependent.has(column)) addColumn(column);
    for (const row of leftOut) add(unitVector(rows, row), base.residualOfRow(row));
    const own = addColumn(columns[position]);
    // Its likelihood stays on the scale of the derived fits, with which it is compared.
    if (!own) return { ...fitAnew(), logLikelihood: -dot(scaled, scaled) / 2 };

    const loadings = addScaled(new Float64Array(rows), times(own.direction, inverseRoots), 1 / own.squares);
    const residuals = times(scaled, roots);
    const squares = dot(scaled, scaled);
    const rank = pool.length - dependent.size - dropped.length + added.length - leftOut.length;
    const wholeDf = Math.max(1, rows - rank - 1);
    const residualDf = Math.max(1, wholeDf - (isLinear && !clusters ? absorbed : 0));
    const inflation = Math.sqrt(wholeDf / residualDf);
    // The variance of the log-odds that goes with the dropped columns, which flattens a step as it would a fit.
    const lost = isLinear ? 0 : Math.max(0, squares - dot(base.residuals, base.residuals)) / fit.totalWeight;
    return {
      residuals,
      workingWeights,
      residualDf,
      logLikelihood: -squares / 2,
      dispersion: isLinear ? squares / residualDf : 1,
      scale: isLinear ? 1 : fit.totalWeight / rows / Math.max(0.5, 1 - lost / LOGISTIC_VARIANCE),
      isRough: lost > ROUGH_STEP.variance && Math.abs(own.slope) * Math.sqrt(own.squares) > ROUGH_STEP.z,
      slopeAt: () => own.slope,
      loadingsAt: () => loadings,
      errorOf(_, subject) {
        if (clusters) {
          // The bias under all columns is at least that under some.
          const bias = sandwichBias(model, loadings, clusters);
          return clusteredError(times(loadings, residuals), clusters, bias, subject, (rows - 1) / residualDf);
        }
        const influences = robustInfluences({ ...model, residuals }, loadings, leverages, "hc3");
        if (!influences) return fitAnew().errorOf(position, subject);
        const se = inflation * Math.sqrt(dot(influences, influences));
        // The exact degrees of freedom would take a product of all columns.
        const { leastDf } = boundRobustDf(loadings, leverages, workingWeights);
        const df = leastDf < AMPLE_DF ? clamp(leastDf, 1, residualDf) : residualDf;
        return { se, intervalSe: se, df, influences };
      },
    };
  };
}
