// Fitting a Gaussian mixture, and assigning new rows to it.

import { CausalError } from "../../../core/error.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { type ProgressOptions, progressFields } from "../../../core/progress.ts";
import { type SeedOptions, seedField } from "../../../core/random.ts";
import {
  aCount,
  aNameList,
  aNumber,
  andThen,
  anObject,
  arrayOf,
  checkSaved,
  checkValue,
  objectWith,
  oneOf,
  optional,
  orNothing,
  parseOptions,
  type Schema,
  satisfying,
} from "../../../core/schema.ts";
import { counted } from "../../../core/wording.ts";
import { cholesky } from "../../../numeric/linalg/cholesky.ts";
import { toArrays } from "../../../numeric/linalg/matrix.ts";
import { sum } from "../../../numeric/summary.ts";
import {
  aCountOrAuto,
  type Cloud,
  orderByValue,
  type PointData,
  type PointOptions,
  type Points,
  pointFields,
  readNewPoints,
  readPoints,
  takePoints,
} from "../points.ts";
import type { GmmCandidate } from "./choose.ts";
import {
  chooseComponents,
  createReporter,
  findStart,
  finishRun,
  hasCollapsed,
  type MixtureJob,
  scoreRun,
} from "./choose.ts";
import { assignPoints, type GmmCovariance, type MixtureRun, type Pulse } from "./em.ts";
import type { GmmParameters } from "./scaling.ts";
import { findFloors, measureScaling, scaleMixture, scalePoints, unscaleMixture } from "./scaling.ts";

export interface GmmOptions extends PointOptions, ProgressOptions, SeedOptions {
  /** Default "auto": the number with the lowest BIC. */
  readonly components?: number | "auto";
  /** The most that "auto" tries. Default 20. */
  readonly maxComponents?: number;
  /** Default "full". */
  readonly covariance?: GmmCovariance;
  /** Seeded starts per number of components. Default 40. */
  readonly starts?: number;
  /** Runs EM from these parameters alone, and keeps their numbering. An earlier fit will do. */
  readonly initial?: GmmParameters;
  /** The most EM steps of the final run. Default 2,000. Without `initial` or `regularization`, up to one in three is extrapolated. */
  readonly maxIterations?: number;
  /** EM stops once a step gains less log-likelihood than this per row. Default 1e-8; 0 takes every step. */
  readonly tolerance?: number;
  /** Added to every variance, in squared input units, in place of the relative floor. */
  readonly regularization?: number;
}

export interface GmmPrediction {
  readonly kind: "gmmPrediction";
  /** Each row's likeliest component. */
  readonly labels: number[];
  /** Each row's probability of each component. */
  readonly memberships: number[][];
  readonly notes: readonly Note[];
}

export interface Gmm extends GmmParameters, Omit<GmmPrediction, "kind"> {
  readonly kind: "gmm";
  readonly version: 1;
  readonly components: number;
  readonly covariance: GmmCovariance;
  /** Null for points given as arrays. */
  readonly columns: readonly string[] | null;
  readonly logLikelihood: number;
  readonly parameters: number;
  /** Lower is better. */
  readonly bic: number;
  readonly aic: number;
  readonly iterations: number;
  readonly converged: boolean;
  /** Every number of components that "auto" tried. */
  readonly candidates: readonly GmmCandidate[];
  readonly rows: number;
  /** The input rows, counted from 0, that were dropped for missing cells and have no entry in `labels` and `memberships`. */
  readonly droppedRows: readonly number[];
}

function isCovariance(matrix: number[][]): boolean {
  const isSymmetric = matrix.every((row, i) =>
    row.every(
      (value, j) => Math.abs(value - matrix[j][i]) <= 1e-8 * Math.sqrt(row[i]) * Math.sqrt(matrix[j][j]),
    ),
  );
  return isSymmetric && cholesky(Float64Array.from(matrix.flat()), matrix.length, 0) !== null;
}

/** The parameters of a mixture in `size` dimensions. */
function aMixture(size: number): Schema {
  const weights = andThen<number[]>(arrayOf(aNumber({ above: 0 })), (values) =>
    satisfying("numbers that sum to 1", () => Math.abs(sum(values) - 1) <= 1e-6),
  );
  const row = arrayOf(aNumber(), size);
  const matrix = andThen<number[][]>(arrayOf(row, size), (rows) =>
    satisfying("symmetric and positive definite", () => isCovariance(rows)),
  );
  return andThen<GmmParameters>(objectWith({ weights }), ({ weights: { length } }) =>
    objectWith({ means: arrayOf(row, length), covariances: arrayOf(matrix, length) }),
  );
}

function aSavedGmm(): Schema {
  const outline = objectWith({ means: arrayOf(arrayOf(aNumber())), columns: orNothing(aNameList()) });
  return andThen<Gmm>(outline, ({ means }) => aMixture(means[0]?.length ?? 0));
}

function assignRows(
  parameters: GmmParameters,
  points: Cloud,
  pulse?: Pulse,
): Omit<GmmPrediction, "kind" | "notes"> {
  const scaling = {
    centers: Float64Array.from(parameters.means[0]),
    scales: Float64Array.from(parameters.covariances[0], (row, j) => Math.sqrt(row[j])),
    steps: new Float64Array(points.size),
  };
  const { labels, memberships } = assignPoints(
    scalePoints(points, scaling),
    scaleMixture(parameters, scaling),
    pulse,
  );
  const lost = memberships.findIndex(Number.isNaN);
  if (lost >= 0) {
    const row = Math.floor(lost / parameters.weights.length) + 1;
    throw new CausalError("zero-likelihood", `Row ${row} is too far from every component. Check its units.`);
  }
  return {
    labels: Array.from(labels),
    memberships: toArrays(memberships, points.count, parameters.weights.length),
  };
}

/**
 * Assigns new rows to the components of a fitted mixture.
 *
 * @param points - Arrays in the order of the fitted columns, or data that has those columns.
 * @throws CausalError `invalid-model` for a damaged model.
 * @example
 * ```ts
 * const mixture = fitGmm(students, { columns: ["minutes", "quiz"] });
 * predictGmm(mixture, [{ minutes: 40, quiz: 7 }]).memberships;
 * ```
 */
export function predictGmm(model: Gmm, points: PointData): GmmPrediction {
  checkSaved(model, { kind: "gmm", version: 1, madeBy: "fitGmm", schema: aSavedGmm });
  const rows = readNewPoints(points, model.columns, model.means[0].length);
  return { kind: "gmmPrediction", ...assignRows(model, rows), notes: [] };
}

const MOST_COLUMNS = 200;
const MOST_COMPONENTS = 200;

const gmmFields = () => ({
  components: optional(aCountOrAuto(MOST_COMPONENTS)),
  maxComponents: optional(aCount(1, MOST_COMPONENTS), 20),
  covariance: optional(oneOf("full", "tied", "diag", "spherical"), "full"),
  starts: optional(aCount(1, 10_000), 40),
  initial: optional(anObject()),
  maxIterations: optional(aCount(), 2000),
  tolerance: optional(aNumber({ atLeast: 0 }), 1e-8),
  regularization: optional(aNumber({ atLeast: 0 })),
  ...seedField(),
  ...pointFields(),
  ...progressFields(),
});

/** The number of distinct points, counting no further than `enough`. */
function countDistinct({ values, count, size }: Cloud, enough: number): number {
  const seen = new Set<string>();
  for (let i = 0; i < count && seen.size < enough; i++)
    seen.add(values.subarray(i * size, (i + 1) * size).join());
  return seen.size;
}

function resolveComponents({ components, initial }: GmmOptions, points: Points): number | "auto" {
  checkValue("initial", initial, optional(aMixture(points.size)));
  const wanted = components ?? initial?.weights.length ?? "auto";
  if (initial && wanted !== initial.weights.length) {
    throw new CausalError(
      "invalid-option",
      `initial has ${counted(initial.weights.length, "component")}, but components is ${wanted}.`,
    );
  }
  const needed = wanted === "auto" ? 2 : checkValue("components", wanted, aCount(1, MOST_COMPONENTS));
  const distinct = countDistinct(points, needed);
  if (distinct >= needed) return wanted;
  const message = `${counted(needed, "component")} need as many distinct points, but there ${distinct === 1 ? "is" : "are"} only ${distinct}. Ask for fewer, or add rows.`;
  throw new CausalError("too-few-rows", message);
}

/** Heaviest first; equal weights go by their means. */
function sortComponents({ weights, means, covariances }: GmmParameters): GmmParameters {
  const rounded = weights.map((weight) => Math.round(weight * 1e6));
  const order = [...weights.keys()].sort((a, b) => rounded[b] - rounded[a] || means[a][0] - means[b][0]);
  const sorted = <T>(values: T[]) => order.map((c) => values[c]);
  return { weights: sorted(weights), means: sorted(means), covariances: sorted(covariances) };
}

function noteFit(job: MixtureJob, run: MixtureRun, candidates: readonly GmmCandidate[]): Note[] {
  const { bic, components } = scoreRun(job, run);
  return [
    ...noteIf(
      !run.converged && job.tolerance > 0,
      "iteration-limit",
      `EM was still climbing after ${counted(run.iterations, "step")}. Raise maxIterations.`,
    ),
    ...noteIf(
      hasCollapsed(job.problem, run.mixture),
      "collapsed-component",
      "A component rests on too few points to have a spread, so the likelihood flatters it. Use fewer components or a simpler covariance.",
    ),
    ...noteIf(
      candidates.some((other) => other.rejected === "inseparable" && other.bic < bic),
      "coarse-columns",
      "More components have a lower BIC, but the columns hold small counts and no valley parts those components.",
    ),
    ...noteIf(
      candidates.length === components && components > 1,
      "component-limit",
      "BIC was lowest at the most components tried. Raise maxComponents.",
    ),
  ];
}

/**
 * Finds groups among rows of numbers, such as kinds of students, by fitting a Gaussian mixture with expectation
 * maximization (EM) from several starts.
 *
 * @remarks
 * - `"auto"` stops after three numbers of components that do no better. With small counts or ratings it also wants a
 *   valley between every two components, so that one skewed population stays one.
 * - Starts are short runs from k-means in scaled, whitened and original units. The best go on, and then try
 *   dissolving one component to cut another. Above 4,000 rows, starts are compared on a sample.
 * - Variances stay above a millionth of each column's squared robust scale. Where values repeat, the floor rises
 *   with the step between them. `regularization` replaces it, as scikit-learn's `reg_covar`.
 * - A fit with a component of very few, or few and nearly flat, points loses to any fit without one, unless those
 *   points are far outliers.
 * - Components are numbered by weight. The limits are 200 columns and 200 components.
 *
 * @throws CausalError `too-few-rows` with fewer distinct points than components; `constant-column`.
 * @example
 * ```ts
 * fitGmm(students, { columns: ["minutes", "quiz"] }).labels;
 * ```
 * @see Fraley and Raftery (2002), "Model-based clustering, discriminant analysis, and density estimation", JASA 97, 611–631.
 */
export function fitGmm(data: PointData, options: GmmOptions = {}): Gmm {
  const settings = parseOptions("fitGmm", options, gmmFields());
  const { initial, covariance } = settings;
  const reporter = createReporter(settings);
  reporter.begin("reading", 1);
  const points = readPoints(data, settings);
  const wanted = resolveComponents(settings, points);
  if (points.size > MOST_COLUMNS) {
    const message = `A mixture takes at most ${MOST_COLUMNS} columns, got ${points.size}. Reduce them first, as fitAutoencoder does.`;
    throw new CausalError("limit-exceeded", message);
  }
  const scaling = measureScaling(points, covariance, (column) =>
    reporter.begin("scaling", points.size, column),
  );
  const scaled = scalePoints(points, scaling);
  reporter.begin("scaling", points.size, points.size);
  const cloud = initial ? scaled : takePoints(scaled, orderByValue(scaled));
  const floors = findFloors(scaling, covariance, wanted === "auto", settings.regularization);
  // From given parameters, each step is the textbook's. With a ridge, EM does not climb the likelihood that judges a leap.
  const leaps = !initial && !settings.regularization;
  const problem = { cloud, covariance, ...floors, leaps, pulse: reporter };
  const job = { ...settings, problem, scaling, reporter };
  const { mixture, candidates } =
    wanted === "auto"
      ? chooseComponents(job, countDistinct(points, settings.maxComponents))
      : { mixture: initial ? scaleMixture(initial, scaling) : findStart(job, wanted), candidates: [] };
  const run = finishRun(job, mixture);
  if (mixture.weights.some((weight) => weight * points.count < 1e-3)) {
    throw new CausalError(
      "not-converged",
      "A component lost all its points. Ask for fewer components, or start nearer to the points.",
    );
  }
  reporter.begin("assigning", 1);
  const unscaled = unscaleMixture(mixture, scaling);
  const parameters = initial ? unscaled : sortComponents(unscaled);
  return {
    kind: "gmm",
    version: 1,
    covariance,
    columns: points.names,
    ...parameters,
    ...assignRows(parameters, points, reporter),
    ...scoreRun(job, run),
    iterations: run.iterations,
    converged: run.converged,
    candidates,
    rows: points.count,
    droppedRows: points.droppedRows,
    notes: [...points.notes, ...noteFit(job, run, candidates)],
  };
}
