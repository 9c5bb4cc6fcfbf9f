import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { checkChoice, checkNumber, checkOptions } from "../core/options.ts";
import { PROGRESS_KEYS } from "../core/progress.ts";
import { counted } from "../core/wording.ts";
import { chooseComponents, findStart, finishRun, type MixtureJob, scoreRun } from "./gmm-choose.ts";
import { hasCollapsed } from "./gmm-collapse.ts";
import type { MixtureRun } from "./gmm-em.ts";
import { assignRows, findFault } from "./gmm-predict.ts";
import type { Gmm, GmmCandidate, GmmOptions, GmmParameters } from "./gmm-types.ts";
import { findFloors, measureUnits, scaleMixture, scalePoints, unscaleMixture } from "./gmm-units.ts";
import {
  type Cloud,
  orderByValue,
  POINT_KEYS,
  type PointData,
  type Points,
  readPoints,
  takePoints,
} from "./points.ts";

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
