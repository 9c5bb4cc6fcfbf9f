// Linear, logistic and Poisson regression on numeric columns (Nelder and Wedderburn 1972).

import { type ProgressOptions, rowReporter } from "../core/progress.ts";
import { invertScatter, scatterOf } from "../numeric/covariance.ts";
import { sigmoid } from "../numeric/distributions/logit.ts";
import { gather, rowNumbers } from "../numeric/grouping.ts";
import {
  type CenteredFit,
  type Columns,
  type LeastSquaresFit,
  type LinearPredictor,
  predictInto,
  solveLeastSquares,
} from "../numeric/least-squares.ts";
import { type Dependency, RANK_TOLERANCE, submatrix } from "../numeric/linalg/cholesky.ts";
import { designProducts } from "../numeric/linalg/design-products.ts";
import { addScaled, applyMatrix } from "../numeric/linalg/matrix.ts";
import { crossProducts } from "../numeric/linalg/product.ts";
import { type Likelihood, maximize } from "../numeric/optimize/maximize.ts";
import { dot, extent, mean, sum } from "../numeric/summary.ts";
import { absorbColumns, addEffects, levelOffsets } from "./absorb.ts";
import { type Units, unitSums } from "./units.ts";

export type Family = "gaussian" | "binomial" | "poisson";

export interface GlmOptions {
  /** Default `"gaussian"`. A binomial outcome lies in [0, 1]. */
  readonly family?: Family;
  /** How much each row counts. A weight of 0 leaves the row out, but its cells must be finite. */
  readonly weights?: Float64Array;
  /** Added to each row's linear predictor. */
  readonly offset?: Float64Array;
  /** Default true. */
  readonly intercept?: boolean;
  /** Factors whose levels each get an intercept, in place of the common one. */
  readonly absorb?: readonly Units[];
  /** Penalizes each slope by `ridge` x (slope x its column's standard deviation)². Intercepts are free. */
  readonly ridge?: number;
  /** In place of `ridge`: the multiple of each slope's square. A log-likelihood loses half of the penalty. */
  readonly penalties?: Float64Array;
  /** For a fit that must be finite: if it is separated, it is redone with a weak ridge. */
  readonly shrinkIfSeparated?: boolean;
  /** A nearby fit on the same columns, such as that of all rows for a resample. */
  readonly start?: LinearPredictor;
  /** The gain in log-likelihood below which one last step ends the fit. */
  readonly tolerance?: number;
  readonly progress?: ProgressOptions;
}

export interface GlmFit extends CenteredFit {
  readonly family: Family;
  /** Without the penalty and any constant; in a linear fit, minus half of the residual sum of squares. */
  readonly logLikelihood: number;
  readonly converged: boolean;
  readonly iterations: number;
  /** Some rows are predicted perfectly. Fitted values, and the slopes that are not `runaway`, are at their limits. */
  readonly separated: boolean;
  /** The columns whose slopes have no finite estimate, and must never be reported. */
  readonly runaway: readonly number[];
  /** With absorbed factors: their levels' effects, and the columns and a linear outcome less what the factors explain. */
  readonly absorbed?: {
    readonly effects: Float64Array;
    readonly columns: Columns;
    readonly outcome?: Float64Array;
  };
}

/** A normal prior, 4 log-odds wide per standard deviation of a column. */
const SEPARATION_RIDGE = 1 / 16;
/** The gain in log-likelihood below which one last step leaves only rounding error. */
const SETTLED_GAIN = 5e-12;
/** With this many rows a step is tiny far sooner, so the limit grows with them. */
const AMPLE_ROWS = 50_000;
/** Under separation the last step still moves some row's linear predictor by about 1. */
const RUNAWAY_MOVE = 0.1;
/** Keeps a row's working weight above zero, so that it can be divided by. */
const LEAST_MEAN = 1e-100;
/** A long fit starts from one on every this-many rows. A prime, so that rows in a regular pattern are all seen. */
const THINNING = 13;
const FEWEST_THINNED_ROWS_PER_COLUMN = 100;

/** The mean at a linear predictor, and its derivative, which is also the variance function there. */
export const FAMILIES: Readonly<
  Record<Family, { mean(linear: number): number; variance(mean: number): number }>
> = {
  gaussian: { mean: (linear) => linear, variance: () => 1 },
  binomial: { mean: (linear) => sigmoid(linear), variance: (p) => p * (1 - p) },
  poisson: { mean: (linear) => Math.exp(linear), variance: (rate) => rate },
};

/**
 * Returns the log-likelihood of linear predictors, and overwrites them with the working residuals,
 * (outcome - mean) / variance. `working` receives weight x variance.
 */
type RowPass = (
  linear: Float64Array,
  outcome: Float64Array,
  weights: Float64Array,
  working: Float64Array,
) => number;

const passBinomial: RowPass = (linear, outcome, weights, working) => {
  let total = 0;
  // Rows of weight 1 share one logarithm.
  let product = 1;
  for (let i = 0; i < outcome.length; i++) {
    const weight = weights[i];
    const isLikely = linear[i] > 0 ? 1 : 0;
    const odds = Math.exp(-Math.abs(linear[i])) + LEAST_MEAN;
    const larger = 1 / (1 + odds);
    const smaller = odds * larger;
    total += weight * (outcome[i] - isLikely) * linear[i];
    if (weight === 1) product *= 1 + odds;
    else if (weight !== 0) total -= weight * Math.log1p(odds);
    if (product > 1e300) {
      total -= Math.log(product);
      product = 1;
    }
    linear[i] = (outcome[i] - isLikely + (2 * isLikely - 1) * smaller) / (larger * smaller);
    working[i] = weight * larger * smaller;
  }
  return total - Math.log(product);
};

const passPoisson: RowPass = (linear, outcome, weights, working) => {
  let total = 0;
  for (let i = 0; i < outcome.length; i++) {
    const rate = Math.exp(linear[i]) + LEAST_MEAN;
    total += weights[i] * (outcome[i] * linear[i] - rate);
    linear[i] = outcome[i] / rate - 1;
    working[i] = weights[i] * rate;
  }
  return total;
};

export const ROW_PASSES = { binomial: passBinomial, poisson: passPoisson };

/** Columns rid of the intercepts, whether those are one, none, or one per level of the absorbed factors. */
interface Partialled {
  readonly scatter: Float64Array;
  /** Each column's regression on the intercepts. */
  readonly effects: readonly Float64Array[];
  /** What is left of the columns, if factors are absorbed. */
  readonly within?: Columns;
}

function absorbFactors(
  columns: Columns,
  { absorb = [], progress }: GlmOptions,
  weights?: Float64Array,
): Partialled {
  const absorbed = absorbColumns(absorb, columns, weights, progress);
  const within = absorbed.map(({ residuals }) => residuals);
  const scatter = crossProducts(
    within,
    undefined,
    weights,
    rowReporter(progress, "fitting", within[0].length),
  );
  // What is left of a column that the factors determine is rounding error, and would get a slope.
  const determined = within.filter(
    (_, j) => !(scatter[j * (within.length + 1)] > RANK_TOLERANCE * absorbed[j].totalSquares),
  );
  for (const residuals of determined) residuals.fill(0);
  return {
    scatter: determined.length > 0 ? crossProducts(within, undefined, weights) : scatter,
    effects: absorbed.map(({ effects }) => effects),
    within,
  };
}

/** One product about the `centers` gives the weighted means too, through the column of ones. */
function removeMeans(
  columns: Columns,
  centers: Float64Array,
  ones: Float64Array,
  weights: Float64Array,
  onRows?: (done: number) => void,
): Partialled {
  const size = columns.length;
  const products = designProducts([...columns, ones], [...centers, 0, 0], weights, onRows);
  const sums = products.subarray(size * (size + 1));
  const scatter = new Float64Array(size * size);
  for (let i = 0; i < size; i++)
    for (let j = 0; j < size; j++)
      scatter[i * size + j] = products[i * (size + 1) + j] - (sums[i] * sums[j]) / sums[size];
  return { scatter, effects: columns.map((_, j) => Float64Array.of(sums[j] / sums[size])) };
}

/** The intercepts that go with the slopes. The last of `effects` is the outcome's. */
function interceptsAt(slopes: Float64Array, { effects }: Partialled): Float64Array {
  return slopes.reduce<Float64Array>(
    (total, slope, j) => addScaled(total, effects[j], -slope),
    effects[slopes.length].slice(),
  );
}

function fitLinear(columns: Columns, outcome: Float64Array, options: GlmOptions): GlmFit & LeastSquaresFit {
  const { weights, offset, absorb = [], intercept = true, ridge = 0 } = options;
  const all = [...columns, offset ? addScaled(outcome.slice(), offset, -1) : outcome];
  const onRows = rowReporter(options.progress, "fitting", outcome.length);
  const partialled = absorb.length > 0 ? absorbFactors(all, options, weights) : undefined;
  const { scatter, means, totalWeight } =
    intercept && !partialled
      ? scatterOf(all, weights, onRows)
      : {
          scatter: partialled?.scatter ?? designProducts(all, undefined, weights, onRows),
          means: new Float64Array(all.length),
          totalWeight: Infinity,
        };
  const counted = ridge > 0 && weights ? sum(weights) : outcome.length;
  const penalties =
    options.penalties ?? columns.map((_, j) => (ridge * scatter[j * (all.length + 1)]) / counted);
  const fit = solveLeastSquares(scatter, means, totalWeight, penalties);
  return {
    ...fit,
    family: "gaussian",
    logLikelihood: -fit.residualSquares / 2,
    converged: true,
    iterations: 1,
    separated: false,
    runaway: [],
    absorbed: partialled?.within && {
      effects: interceptsAt(fit.slopes, partialled),
      columns: partialled.within.slice(0, -1),
      outcome: partialled.within[columns.length],
    },
  };
}

/**
 * The likelihood of the slopes about `centers`, and then of the intercepts.
 * Its Newton step is a weighted regression of the working residuals.
 */
function glmLikelihood(
  columns: Columns,
  outcome: Float64Array,
  weights: Float64Array,
  centers: Float64Array,
  options: GlmOptions,
) {
  const { family, offset, absorb = [], intercept = true } = options;
  const size = columns.length;
  const ones = new Float64Array(outcome.length).fill(1);
  const [residuals, working] = [ones.slice(), ones.slice()];
  const all = [...columns, residuals];
  const onRows = rowReporter(options.progress, "fitting", outcome.length);
  const gradient = new Float64Array(
    size + (absorb.length > 0 ? levelOffsets(absorb)[absorb.length] : Number(intercept)),
  );
  const state = {
    partialled: { scatter: gradient, effects: [] } as Partialled,
    inverse: gradient as Float64Array,
    /** Those at the start are the columns' own; any more come from separation. */
    firstDependencies: undefined as readonly Dependency[] | undefined,
    dependencies: [] as readonly Dependency[],
    step: gradient as Float64Array,
    working,
  };

  function predict(coefficients: Float64Array): Float64Array {
    const level = absorb.length === 0 && intercept ? coefficients[size] : 0;
    predictInto({ slopes: coefficients.subarray(0, size), means: centers, level }, columns, residuals);
    return addEffects(absorb, coefficients.subarray(size), residuals);
  }

  function partialOut(): Partialled {
    if (absorb.length > 0) {
      const scores = residuals.map((residual, row) => residual * working[row]);
      for (const [f, first] of levelOffsets(absorb).slice(0, -1).entries())
        gradient.set(unitSums(absorb[f], scores), size + first);
      return absorbFactors(all, options, working);
    }
    if (!intercept)
      return {
        scatter: designProducts(all, undefined, working, onRows),
        effects: all.map(() => new Float64Array(0)),
      };
    gradient[size] = dot(residuals, working);
    return removeMeans(all, centers, ones, working, onRows);
  }

  const likelihood: Likelihood = {
    gradient,
    evaluate(coefficients) {
      predict(coefficients);
      if (offset) addScaled(residuals, offset, 1);
      const total = (family === "poisson" ? passPoisson : passBinomial)(residuals, outcome, weights, working);
      if (!Number.isFinite(total)) return total;
      state.partialled = partialOut();
      const { scatter, effects } = state.partialled;
      for (let j = 0; j < size; j++)
        gradient[j] = scatter[size * (size + 1) + j] + dot(effects[j], gradient.subarray(size));
      return total;
    },
    solve(ridge, _held, ascent, step) {
      const { scatter } = state.partialled;
      const information = submatrix(scatter, size + 1, rowNumbers(size));
      for (let j = 0; j < size; j++) information[j * size + j] += ridge[j];
      const { inverse, dependencies } = invertScatter(information, size);
      const slopes = applyMatrix(
        inverse,
        centers.map((_, j) => scatter[size * (size + 1) + j] + (ascent[j] - gradient[j])),
      );
      step.set(slopes);
      step.set(interceptsAt(slopes, state.partialled), size);
      Object.assign(state, {
        inverse,
        dependencies,
        step,
        firstDependencies: state.firstDependencies ?? dependencies,
      });
    },
  };

  /** Whether the last step still moves some row far. */
  function movesFar(): boolean {
    // A row's squared move is at most twice the gain over its working weight, which mostly settles the matter.
    let least = Infinity;
    for (let i = 0; i < weights.length; i++) if (weights[i] > 0 && working[i] < least) least = working[i];
    if (Math.abs(dot(state.step, gradient)) < least * RUNAWAY_MOVE ** 2) return false;
    return predict(state.step).some((move, i) => weights[i] > 0 && Math.abs(move) > RUNAWAY_MOVE);
  }
  return { likelihood, state, movesFar };
}

/** No slopes, and the outcome's overall level. */
function flatStart(
  columns: Columns,
  outcome: Float64Array,
  weights: Float64Array,
  { family, offset, absorb = [], intercept = true }: GlmOptions,
): LinearPredictor {
  const means = Float64Array.from(columns, (column) =>
    intercept && absorb.length === 0 ? mean(column, weights) : 0,
  );
  const events = dot(weights, outcome);
  const exposure = offset && family === "poisson" ? dot(weights, offset.map(Math.exp)) : sum(weights);
  const level = Math.log((events + 0.5) / (family === "poisson" ? exposure : exposure - events + 0.5));
  return { slopes: means.map(() => 0), means, level };
}

/** A fit to a thinned copy of many rows, which saves the first and longest steps. */
function thinnedStart(
  columns: Columns,
  outcome: Float64Array,
  weights: Float64Array,
  options: GlmOptions,
): LinearPredictor | undefined {
  const count = Math.floor(outcome.length / THINNING);
  if (count < FEWEST_THINNED_ROWS_PER_COLUMN * (columns.length + 1) || options.absorb?.length)
    return undefined;
  const rows = rowNumbers(count).map((row) => row * THINNING);
  const thin = (values: Float64Array) => gather(values, rows);
  const fit = fitByNewton(columns.map(thin), thin(outcome), {
    ...options,
    weights: thin(weights),
    offset: options.offset && thin(options.offset),
    ridge: (options.ridge ?? 0) / THINNING,
    penalties: options.penalties?.map((penalty) => penalty / THINNING),
  });
  return fit.converged && !fit.separated && fit.dependencies.length === 0 ? fit : undefined;
}

function hasConstantColumn(columns: Columns, weights: Float64Array): boolean {
  const first = weights.findIndex((weight) => weight > 0);
  return columns.some((column) =>
    column.every((value, row) => value === column[first] || weights[row] === 0),
  );
}

function penaltiesOf(
  columns: Columns,
  weights: Float64Array,
  { penalties, ridge = 0 }: GlmOptions,
): ArrayLike<number> {
  if (penalties || ridge === 0) return penalties ?? [];
  return columns.map((column) => {
    const { scatter, totalWeight } = scatterOf([column], weights);
    return (ridge * scatter[0]) / totalWeight;
  });
}

function fitByNewton(columns: Columns, outcome: Float64Array, options: GlmOptions): GlmFit {
  const { family = "binomial", absorb = [], weights = new Float64Array(outcome.length).fill(1) } = options;
  const size = columns.length;
  const from =
    options.start ??
    thinnedStart(columns, outcome, weights, options) ??
    flatStart(columns, outcome, weights, options);
  const { likelihood, state, movesFar } = glmLikelihood(columns, outcome, weights, from.means, options);
  const [start, ridge] = [likelihood.gradient.slice(), likelihood.gradient.slice()];
  start.fill(from.level, size, size + (absorb[0]?.count ?? 1)).set(from.slopes);
  ridge.set(penaltiesOf(columns, weights, options));
  const rows = sum(weights);
  const tolerance = options.tolerance ?? SETTLED_GAIN * (rows > AMPLE_ROWS ? 2 * rows : Math.min(1, rows));
  const { coefficients, logLikelihood, iterations, status } = maximize(likelihood, start, {
    ridge,
    tolerance,
  });
  const { partialled, firstDependencies: dependencies = [], step } = state;
  // About another fit's means, a constant column's variance is rounding error and not zero, so it is judged afresh.
  if (options.start && (dependencies.length > 0 || hasConstantColumn(columns, weights)))
    return fitByNewton(columns, outcome, { ...options, start: undefined });

  const slopes = coefficients.slice(0, size);
  const hasLevel = absorb.length === 0 && options.intercept !== false;
  const means = from.means.map((center, j) => center + (hasLevel ? (partialled.effects[j]?.[0] ?? 0) : 0));
  const level = hasLevel
    ? slopes.reduce((total, slope, j) => total + slope * (means[j] - from.means[j]), coefficients[size])
    : 0;
  // A direction that only perfectly predicted rows inform can also vanish from the information.
  const vanished = state.dependencies
    .filter(({ column }) => dependencies.every((known) => known.column !== column))
    .flatMap(({ column, on }) => [column, ...on]);
  const separated = vanished.length > 0 || movesFar();
  const runsAway = (j: number) => {
    const [min, max] = extent(columns[j]);
    return vanished.includes(j) || Math.abs(step[j]) * (max - min || Math.abs(max)) > RUNAWAY_MOVE;
  };
  return {
    family,
    slopes,
    means,
    level,
    intercept: level - dot(slopes, means),
    dependencies,
    inverse: state.inverse,
    totalWeight: hasLevel ? sum(state.working) : Infinity,
    logLikelihood,
    converged: status === "converged",
    iterations,
    separated,
    runaway: separated ? [...columns.keys()].filter(runsAway) : [],
    absorbed: partialled.within && {
      effects: coefficients.slice(size),
      columns: partialled.within.slice(0, -1),
    },
  };
}

/**
 * Fits a generalized linear model. `columns` may be empty; some weight must be positive.
 * Without a common intercept, `level` is 0 and known exactly: its information, `totalWeight`, is infinite.
 */
export function fitGlm(
  columns: Columns,
  outcome: Float64Array,
  options?: GlmOptions & { family?: "gaussian" },
): GlmFit & LeastSquaresFit;
export function fitGlm(columns: Columns, outcome: Float64Array, options: GlmOptions): GlmFit;
export function fitGlm(columns: Columns, outcome: Float64Array, options: GlmOptions = {}): GlmFit {
  if ((options.family ?? "gaussian") === "gaussian") return fitLinear(columns, outcome, options);
  const fit = fitByNewton(columns, outcome, options);
  return options.shrinkIfSeparated && (fit.separated || !fit.converged)
    ? fitByNewton(columns, outcome, { ...options, ridge: SEPARATION_RIDGE, start: undefined })
    : fit;
}

/** Each row's linear predictor, with the offset and factors of the rows that `options` describe. */
export function linearPredictors(
  fit: GlmFit,
  columns: Columns,
  rows: number,
  { offset, absorb = [] }: GlmOptions = {},
): Float64Array {
  const linear = addEffects(
    absorb,
    fit.absorbed?.effects ?? [],
    predictInto(fit, columns, new Float64Array(rows)),
  );
  return offset ? addScaled(linear, offset, 1) : linear;
}

/** Each row's expected outcome. */
export function fittedMeans(fit: GlmFit, columns: Columns, rows: number, options?: GlmOptions): Float64Array {
  const linear = linearPredictors(fit, columns, rows, options);
  if (fit.family === "gaussian") return linear;
  const { mean: meanAt } = FAMILIES[fit.family];
  for (let row = 0; row < rows; row++) linear[row] = meanAt(linear[row]);
  return linear;
}
