import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { checkChoice, checkNumber, checkOptions, isRecord } from "../../../core/options.ts";
import { PROGRESS_KEYS } from "../../../core/progress.ts";
import {
  aNumber,
  arrayOf,
  aText,
  checkSaved,
  objectWith,
  optional,
  refuseDamaged,
} from "../../../core/saved.ts";
import { counted } from "../../../core/wording.ts";
import { cholesky } from "../../../numeric/linalg/cholesky.ts";
import { toArrays } from "../../../numeric/linalg/matrix.ts";
import { sum } from "../../../numeric/summary.ts";
import {
  type Cloud,
  orderByValue,
  POINT_KEYS,
  type PointData,
  type Points,
  readNewPoints,
  readPoints,
  takePoints,
} from "../points.ts";
import { chooseComponents, findStart, finishRun, hasCollapsed, type MixtureJob, scoreRun } from "./choose.ts";
import { assignPoints, type MixtureRun } from "./em.ts";
import type { Gmm, GmmCandidate, GmmOptions, GmmParameters, GmmPrediction } from "./types.ts";
import { findFloors, measureUnits, scaleMixture, scalePoints, unscaleMixture } from "./units.ts";

function isArrayOf(value: unknown, lengths: readonly number[]): boolean {
  if (lengths.length === 0) return Number.isFinite(value);
  return (
    Array.isArray(value) &&
    value.length === lengths[0] &&
    value.every((entry) => isArrayOf(entry, lengths.slice(1)))
  );
}

function isCovariance(matrix: number[][]): boolean {
  const isSymmetric = matrix.every((row, i) =>
    row.every(
      (value, j) => Math.abs(value - matrix[j][i]) <= 1e-8 * Math.sqrt(row[i]) * Math.sqrt(matrix[j][j]),
    ),
  );
  return isSymmetric && cholesky(Float64Array.from(matrix.flat()), matrix.length, 0) !== null;
}

/** What is wrong with parameters for points of this size, if anything. */
function findFault(parameters: GmmParameters, size: number): string | undefined {
  if (!isRecord(parameters)) return "it should be an object with weights, means and covariances";
  const { weights, means, covariances } = parameters;
  const count = weights?.length;
  if (
    !isArrayOf(weights, [count]) ||
    weights.some((weight) => weight <= 0) ||
    Math.abs(sum(weights) - 1) > 1e-6
  ) {
    return "weights should be positive numbers that sum to 1";
  }
  if (!isArrayOf(means, [count, size])) return `means should be ${count} × ${size} numbers`;
  if (!isArrayOf(covariances, [count, size, size]) || !covariances.every(isCovariance)) {
    return `covariances should be ${count} symmetric, positive definite ${size} × ${size} matrices`;
  }
  return undefined;
}

function assignRows(parameters: GmmParameters, points: Cloud): Omit<GmmPrediction, "kind" | "notes"> {
  const units = {
    centers: Float64Array.from(parameters.means[0]),
    scales: Float64Array.from(parameters.covariances[0], (row, j) => Math.sqrt(row[j])),
    steps: new Float64Array(points.size),
  };
  const { labels, memberships } = assignPoints(scalePoints(points, units), scaleMixture(parameters, units));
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
 */
export function predictGmm(model: Gmm, points: PointData): GmmPrediction {
  const shape = objectWith({ means: arrayOf(arrayOf(aNumber)), columns: optional(arrayOf(aText)) });
  checkSaved(model, { kind: "gmm", version: 1, madeBy: "fitGmm", shape });
  const size = model.means[0]?.length ?? 0;
  const fault = findFault(model, size);
  if (fault) refuseDamaged(fault);
  return {
    kind: "gmmPrediction",
    ...assignRows(model, readNewPoints(points, model.columns, size)),
    notes: [],
  };
}

const KEYS = [
  "components",
  "maxComponents",
  "covariance",
  "starts",
  "initial",
  "maxIterations",
  "tolerance",
  "regularization",
  "seed",
  ...POINT_KEYS,
  ...PROGRESS_KEYS,
] as const;
const MOST_COLUMNS = 200;
const MOST_COMPONENTS = 200;

/** The number of distinct points, counting no further than `enough`. */
function countDistinct({ values, count, size }: Cloud, enough: number): number {
  const seen = new Set<string>();
  for (let i = 0; i < count && seen.size < enough; i++)
    seen.add(values.subarray(i * size, (i + 1) * size).join());
  return seen.size;
}

function resolveComponents({ components, initial }: GmmOptions, points: Points): number | "auto" {
  const fault = initial === undefined ? undefined : findFault(initial, points.size);
  if (fault) throw new CausalError("invalid-option", `initial does not suit the points: ${fault}.`);
  const wanted = components ?? initial?.weights.length ?? "auto";
  if (initial && wanted !== initial.weights.length) {
    throw new CausalError(
      "invalid-option",
      `initial has ${counted(initial.weights.length, "component")}, but components is ${wanted}.`,
    );
  }
  const needed =
    wanted === "auto"
      ? 2
      : checkNumber("components", wanted, { whole: true, atLeast: 1, atMost: MOST_COMPONENTS });
  const distinct = countDistinct(points, needed);
  if (distinct >= needed) return wanted;
  const message = `${counted(needed, "component")} need as many distinct points, but there ${distinct === 1 ? "is" : "are"} only ${distinct}. Ask for fewer, or add rows.`;
  throw new CausalError("too-few-rows", message);
}

function prepareJob(points: Points, options: GmmOptions, isChoosing: boolean): MixtureJob {
  if (points.size > MOST_COLUMNS) {
    const message = `A mixture takes at most ${MOST_COLUMNS} columns, got ${points.size}. Reduce them first, as fitAutoencoder does.`;
    throw new CausalError("limit-exceeded", message);
  }
  const { regularization, seed, onProgress, signal } = options;
  const covariance = checkChoice("covariance", options.covariance ?? "full", [
    "full",
    "tied",
    "diag",
    "spherical",
  ]);
  if (regularization !== undefined) checkNumber("regularization", regularization, { atLeast: 0 });
  const units = measureUnits(points, covariance);
  const scaled = scalePoints(points, units);
  const cloud = options.initial ? scaled : takePoints(scaled, orderByValue(scaled));
  return {
    problem: { cloud, covariance, ...findFloors(units, covariance, isChoosing, regularization) },
    units,
    starts: checkNumber("starts", options.starts ?? 40, { whole: true, atLeast: 1, atMost: 10_000 }),
    maxIterations: checkNumber("maxIterations", options.maxIterations ?? 2000, { whole: true, atLeast: 0 }),
    tolerance: checkNumber("tolerance", options.tolerance ?? 1e-8, { atLeast: 0 }),
    seed,
    onProgress,
    signal,
  };
}

/** Heaviest first; equal weights go by their means. */
function sortComponents({ weights, means, covariances }: GmmParameters): GmmParameters {
  const rounded = weights.map((weight) => Math.round(weight * 1e6));
  const order = [...weights.keys()].sort((a, b) => rounded[b] - rounded[a] || means[a][0] - means[b][0]);
  const sorted = <T>(values: T[]) => order.map((c) => values[c]);
  return { weights: sorted(weights), means: sorted(means), covariances: sorted(covariances) };
}

function noteFit(job: MixtureJob, run: MixtureRun, candidates: readonly GmmCandidate[]): Note[] {
  const notes: Note[] = [];
  const add = (applies: boolean, code: string, message: string) => applies && notes.push({ code, message });
  const { bic, components } = scoreRun(job, run);
  add(
    !run.converged && job.tolerance > 0,
    "iteration-limit",
    `EM was still climbing after ${counted(run.iterations, "step")}. Raise maxIterations.`,
  );
  add(
    hasCollapsed(job.problem, run.mixture),
    "collapsed-component",
    "A component rests on too few points to have a spread, so the likelihood flatters it. Use fewer components or a simpler covariance.",
  );
  add(
    candidates.some((other) => other.rejected === "inseparable" && other.bic < bic),
    "coarse-columns",
    "More components have a lower BIC, but the columns hold small counts and no valley parts those components.",
  );
  add(
    candidates.length === components && components > 1,
    "component-limit",
    "BIC was lowest at the most components tried. Raise maxComponents.",
  );
  return notes;
}

/**
 * Fits a Gaussian mixture by EM from several starts.
 *
 * @throws CausalError `too-few-rows` with fewer distinct points than components; `constant-column`.
 * @example
 * fitGmm(students, { columns: ["minutes", "quiz"] }).labels;
 * @see Fraley and Raftery (2002), "Model-based clustering, discriminant analysis, and density estimation", JASA 97, 611–631.
 */
export function fitGmm(data: PointData, options: GmmOptions = {}): Gmm {
  checkOptions("fitGmm", options, KEYS);
  const points = readPoints(data, options);
  const wanted = resolveComponents(options, points);
  const most = checkNumber("maxComponents", options.maxComponents ?? 20, {
    whole: true,
    atLeast: 1,
    atMost: MOST_COMPONENTS,
  });
  const job = prepareJob(points, options, wanted === "auto");
  const { initial } = options;
  const { mixture, candidates } =
    wanted === "auto"
      ? chooseComponents(job, countDistinct(points, most))
      : { mixture: initial ? scaleMixture(initial, job.units) : findStart(job, wanted), candidates: [] };
  const run = finishRun(job, mixture);
  if (mixture.weights.some((weight) => weight * points.count < 1e-3)) {
    throw new CausalError(
      "not-converged",
      "A component lost all its points. Ask for fewer components, or start nearer to the points.",
    );
  }
  const unscaled = unscaleMixture(mixture, job.units);
  const parameters = initial ? unscaled : sortComponents(unscaled);
  return {
    kind: "gmm",
    version: 1,
    covariance: job.problem.covariance,
    columns: points.names,
    ...parameters,
    ...assignRows(parameters, points),
    ...scoreRun(job, run),
    iterations: run.iterations,
    converged: run.converged,
    candidates,
    rows: points.count,
    droppedRows: points.droppedRows,
    notes: [...points.notes, ...noteFit(job, run, candidates)],
  };
}
