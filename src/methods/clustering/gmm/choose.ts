// The search for the likeliest mixture of each size, and the choice among those whose components are real.

import { CausalError } from "../../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { createRandom, type Random, type Seed } from "../../../core/random.ts";
import { chiSquareTail } from "../../../numeric/distributions/tails.ts";
import { choleskyInPlace, choleskyLogDeterminant, solveLower } from "../../../numeric/linalg/cholesky.ts";
import { dot, sum } from "../../../numeric/summary.ts";
import { centersOf, drawLabels } from "../kmeans.ts";
import { type Cloud, takePoints } from "../points.ts";
import {
  assignPoints,
  clearsFloors,
  constrain,
  covarianceAt,
  type GmmCovariance,
  type Mixture,
  type MixtureProblem,
  type MixtureRun,
  type Pulse,
  poolCovariances,
  runEm,
} from "./em.ts";
import type { Scaling } from "./scaling.ts";

export interface GmmCandidate {
  readonly components: number;
  readonly logLikelihood: number;
  readonly bic: number;
  /** Why "auto" passed over it, if it did. */
  readonly rejected: "collapsed" | "inseparable" | null;
}

/** The valley between two groups of counts must fall to this share of the lower mode. */
const VALLEY = 0.8;
/** Among many points a few always lie near a plane, with less than this share of the usual variance across it. */
const FLAT = 0.05;
/** The largest share of the points that can pass for outliers. */
const MOST_OUTLIERS = 0.1;
const PATH_STEPS = 40;

function openComponents(mixture: Mixture, size: number) {
  return Array.from(mixture.weights, (weight, c) => {
    const factor = covarianceAt(mixture, c, size).slice();
    choleskyInPlace(factor, size);
    const mean = mixture.means.subarray(c * size, (c + 1) * size);
    const distanceTo = (point: Float64Array) => {
      const gap = point.map((value, j) => value - mean[j]);
      solveLower(factor, size, gap);
      return dot(gap, gap);
    };
    return { mean, distanceTo, logHeight: Math.log(weight) - choleskyLogDeterminant(factor, size) / 2 };
  });
}

/** Whether a component is far thinner, in some direction, than the components are on average. */
function isFlat(mixture: Mixture, component: number, floors: Float64Array): boolean {
  const cells = floors.length ** 2;
  const { covariances } = addPooled(mixture, -FLAT);
  return !clearsFloors(covariances, component * cells, floors, new Float64Array(cells));
}

/** The mixture with a multiple of the pooled covariance added to each component's. */
function addPooled(mixture: Mixture, multiple: number): Mixture {
  const { weights, covariances } = mixture;
  const pooled = { ...mixture, covariances: covariances.slice() };
  poolCovariances(pooled, covariances.length / weights.length);
  return {
    ...mixture,
    covariances: covariances.map((value, at) => value + multiple * pooled.covariances[at]),
  };
}

/**
 * Whether a component is empty, or rests on too few points to have a variance. Points that no other component
 * could have produced are spared: they are outliers, and the rest fit better without them.
 */
export function hasCollapsed({ cloud, covariance, floors }: MixtureProblem, mixture: Mixture): boolean {
  const { count, size } = cloud;
  const fewest = covariance === "tied" ? 0 : covariance === "full" ? size + 1.5 : 2.5;
  const inScraps = sum(mixture.weights.filter((weight) => weight * count < fewest));
  if (inScraps > MOST_OUTLIERS + 1 / count) return true;
  return mixture.weights.some((weight, c) => {
    const points = weight * count;
    if (points < 0.5) return true;
    if (points >= 4 * fewest || (points >= fewest && !isFlat(mixture, c, floors))) return false;
    const components = openComponents(addPooled(mixture, 1), size);
    const couldProduce = (other: (typeof components)[number], index: number) =>
      index !== c && chiSquareTail(other.distanceTo(components[c].mean), size) * count > 1e-4;
    return components.some(couldProduce);
  });
}

/**
 * Whether the density falls between each pair of means. Counts are skewed, so BIC alone would cut one
 * population into slices.
 * @param snap - Moves a coordinate to the nearest value that its column can take.
 */
function hasValleys(
  mixture: Mixture,
  size: number,
  snap: (value: number, column: number) => number,
): boolean {
  const components = openComponents(mixture, size);
  const densityAt = (point: Float64Array) =>
    components.reduce(
      (total, { logHeight, distanceTo }) => total + Math.exp(logHeight - distanceTo(point) / 2),
      0,
    );
  const hasValley = (from: Float64Array, to: Float64Array) => {
    const path = Array.from({ length: PATH_STEPS + 1 }, (_, step) =>
      densityAt(from.map((value, j) => snap(value + ((to[j] - value) * step) / PATH_STEPS, j))),
    );
    return Math.min(...path) < VALLEY * Math.min(path[0], path[PATH_STEPS]);
  };
  return components.every((a, index) => components.slice(0, index).every((b) => hasValley(a.mean, b.mean)));
}

interface RankedRun extends MixtureRun {
  readonly collapsed: boolean;
}

const SHORT_STEPS = 15;
const LONG_STEPS = 200;
const TOLERANCE = 1e-5;
const LLOYD_STEPS = 3;

/** The mixture that hard labels imply. */
function mixtureOfLabels(problem: MixtureProblem, labels: Int32Array, components: number): Mixture {
  const { values, count, size } = problem.cloud;
  const { weights, means } = centersOf(problem.cloud, labels, components);
  const covariances = new Float64Array(components * size * size);
  const mixture = { weights, means, covariances };
  for (let row = 0; row < count; row++) {
    const mean = labels[row] * size;
    const share = 1 / (weights[labels[row]] * count);
    for (let i = 0; i < size; i++) {
      const gap = (values[row * size + i] - means[mean + i]) * share;
      for (let j = 0; j < size; j++)
        covariances[(mean + i) * size + j] += gap * (values[row * size + j] - means[mean + j]);
    }
  }
  constrain(problem, mixture, new Float64Array(size * size));
  return mixture;
}

function byLikelihood(a: RankedRun, b: RankedRun): number {
  return Number(a.collapsed) - Number(b.collapsed) || b.logLikelihood - a.logLikelihood || 0;
}

function runAndRank(problem: MixtureProblem, mixture: Mixture, steps: number): RankedRun {
  const run = runEm(problem, mixture, steps, TOLERANCE);
  return { ...run, collapsed: run.logLikelihood === -Infinity || hasCollapsed(problem, mixture) };
}

/** The points with their overall covariance divided out, where long parallel clusters lie far apart. */
function whiten(problem: MixtureProblem): Cloud {
  const { count, size } = problem.cloud;
  const { covariances } = mixtureOfLabels({ ...problem, covariance: "full" }, new Int32Array(count), 1);
  if (!choleskyInPlace(covariances, size)) return problem.cloud;
  const values = problem.cloud.values.slice();
  for (let i = 0; i < count; i++) solveLower(covariances, size, values.subarray(i * size, (i + 1) * size));
  return { values, count, size };
}

/** Dissolves one component and cuts another in two, after Ueda, Nakano, Ghahramani and Hinton (2000). */
function moveComponent(
  cloud: Cloud,
  memberships: Float64Array,
  components: number,
  random: Random,
): Int32Array {
  const dissolved = random.below(components);
  const labels = new Int32Array(cloud.count).fill((dissolved + 1) % components);
  for (let i = 0, row = 0; i < cloud.count; i++, row += components) {
    for (let c = 0; c < components; c++) {
      if (c !== dissolved && memberships[row + c] > memberships[row + labels[i]]) labels[i] = c;
    }
  }
  const cut = labels[random.below(cloud.count)];
  const members = [...labels.keys()].filter((i) => labels[i] === cut);
  const halves = drawLabels(takePoints(cloud, members), 2, 0, random);
  for (const [index, i] of members.entries()) if (halves[index] === 1) labels[i] = dissolved;
  return labels;
}

/** Tries `moves` times to give one component's place to half of another. */
function improveByMoves(problem: MixtureProblem, start: RankedRun, moves: number, random: Random): RankedRun {
  const components = start.mixture.weights.length;
  let best = start;
  let memberships: Float64Array | undefined;
  for (let move = 0; move < moves && best.logLikelihood > -Infinity; move++) {
    memberships ??= assignPoints(problem.cloud, best.mixture, problem.pulse).memberships;
    const labels = moveComponent(problem.cloud, memberships, components, random);
    const run = runAndRank(
      problem,
      mixtureOfLabels(problem, labels, components),
      problem.leaps ? SHORT_STEPS : 2 * SHORT_STEPS,
    );
    if (byLikelihood(run, best) >= 0) continue;
    const finished = runAndRank(problem, run.mixture, LONG_STEPS);
    if (byLikelihood(finished, best) < 0) [best, memberships] = [finished, undefined];
  }
  return best;
}

/** Reports each stage as it begins, and again with each beat of the work in it. */
export interface Reporter extends Pulse {
  /** Returns the count of what is done, for the caller to raise. */
  begin(stage: string, total: number, done?: number): { done: number };
}

export function createReporter(options: ProgressOptions): Reporter {
  let current = { stage: "", done: 0, total: 0 };
  const beat = () => reportProgress(options, current.stage, current.done, current.total);
  const begin = (stage: string, total: number, done = 0) => {
    current = { stage, done, total };
    beat();
    return current;
  };
  return { work: 0, beat, begin };
}

export interface MixtureJob {
  readonly problem: MixtureProblem;
  readonly reporter: Reporter;
  readonly scaling: Scaling;
  readonly starts: number;
  readonly maxIterations: number;
  readonly tolerance: number;
  readonly seed: Seed;
}

/** Starts are compared on a sample of about this many points; the last run uses them all. */
const SEARCH_POINTS = 4000;
const MOVES_PER_COMPONENT = 3;
/** "auto" stops after so many numbers in a row that do not lower BIC. */
const PATIENCE = 3;
/** A column holds small counts or ratings if its step is at least this share of its scale. */
const COARSE_STEP = 1 / 6;

function countParameters(components: number, size: number, covariance: GmmCovariance): number {
  const matrix = (size * (size + 1)) / 2;
  const covariances = {
    full: components * matrix,
    tied: matrix,
    diag: components * size,
    spherical: components,
  };
  return components - 1 + components * size + covariances[covariance];
}

/** A run's figures in the input's units. */
export function scoreRun({ problem, scaling }: MixtureJob, run: MixtureRun) {
  const { count, size } = problem.cloud;
  const components = run.mixture.weights.length;
  const logLikelihood = scaling.scales.reduce(
    (total, scale) => total - count * Math.log(scale),
    run.logLikelihood,
  );
  const parameters = countParameters(components, size, problem.covariance);
  const bic = parameters * Math.log(count) - 2 * logLikelihood;
  return { components, logLikelihood, parameters, bic, aic: 2 * parameters - 2 * logLikelihood };
}

/** EM on all the points, from `mixture`. */
export function finishRun(job: MixtureJob, mixture: Mixture, tolerance = job.tolerance): MixtureRun {
  const tally = job.reporter.begin("iterations", job.maxIterations);
  const run = runEm(job.problem, mixture, job.maxIterations, tolerance, tally);
  if (run.logLikelihood > -Infinity) return run;
  throw new CausalError(
    "not-converged",
    "A covariance became singular. Remove far outliers, or pass regularization.",
  );
}

/** Evenly spaced rows of the sorted points, and each column's extremes, so that no far group goes unseen. */
function samplePoints(cloud: Cloud, wanted: number): Cloud {
  const { values, count, size } = cloud;
  if (count <= wanted) return cloud;
  const rows = new Set(Array.from({ length: wanted }, (_, i) => Math.floor((i * count) / wanted)));
  for (let j = 0; j < size; j++) {
    let [lowest, highest] = [0, 0];
    for (let i = 0; i < count; i++) {
      if (values[i * size + j] < values[lowest * size + j]) lowest = i;
      if (values[i * size + j] > values[highest * size + j]) highest = i;
    }
    rows.add(lowest).add(highest);
  }
  return takePoints(cloud, [...rows]);
}

/** Short runs from varied starts, of which the best go on (Biernacki, Celeux and Govaert 2003). */
export function findStart(job: MixtureJob, components: number): Mixture {
  const { scaling, starts } = job;
  const cloud = samplePoints(
    job.problem.cloud,
    Math.max(SEARCH_POINTS, 20 * components * scaling.scales.length),
  );
  const problem = { ...job.problem, cloud };
  if (components === 1)
    return runAndRank(problem, mixtureOfLabels(problem, new Int32Array(cloud.count), 1), 1).mixture;
  const random = createRandom(job.seed, "gmm", components);
  const unscaled = cloud.values.map((value, at) => value * scaling.scales[at % cloud.size]);
  // The same points in several units, for k-means to work in.
  const views = starts > 1 ? [cloud, whiten(problem), { ...cloud, values: unscaled }] : [cloud];
  const runs = Array.from({ length: starts }, (_, start) => {
    job.reporter.begin("starts", starts, start);
    const isRough = Math.floor(start / views.length) % 2 === 1;
    const labels = drawLabels(views[start % views.length], components, isRough ? 0 : LLOYD_STEPS, random);
    return runAndRank(problem, mixtureOfLabels(problem, labels, components), SHORT_STEPS);
  });
  const finalists = runs
    .sort(byLikelihood)
    .filter((run, rank) => rank === 0 || !(Math.abs(runs[rank - 1].logLikelihood - run.logLikelihood) < 0.01))
    .slice(0, Math.ceil(starts / 4))
    .map((run) => (run.converged ? run : runAndRank(problem, run.mixture, LONG_STEPS)));
  const moves = Math.min(MOVES_PER_COMPONENT * components, starts + components);
  return improveByMoves(problem, finalists.sort(byLikelihood)[0], moves, random).mixture;
}

function findRejection({ problem, scaling }: MixtureJob, mixture: Mixture): GmmCandidate["rejected"] {
  if (mixture.weights.length === 1) return null;
  if (hasCollapsed(problem, mixture)) return "collapsed";
  const steps = scaling.steps.map((step, j) => step / scaling.scales[j]);
  const snap = (value: number, j: number) => (steps[j] > 0 ? Math.round(value / steps[j]) * steps[j] : value);
  return steps.some((step) => step >= COARSE_STEP) && !hasValleys(mixture, steps.length, snap)
    ? "inseparable"
    : null;
}

/** The mixture with the lowest BIC among those whose components are all real. */
export function chooseComponents(job: MixtureJob, most: number) {
  const candidates: GmmCandidate[] = [];
  const tolerance = Math.max(job.tolerance, 0.01 / job.problem.cloud.count);
  const tryComponents = (components: number) => {
    job.reporter.begin("components", most, components - 1);
    const run = finishRun(job, findStart(job, components), tolerance);
    const { logLikelihood, bic } = scoreRun(job, run);
    const rejected = findRejection(job, run.mixture);
    candidates.push({ components, logLikelihood, bic, rejected });
    return { components, bic, rejected, mixture: run.mixture };
  };
  let best = tryComponents(1);
  for (let components = 2; components <= Math.min(most, best.components + PATIENCE); components++) {
    const fit = tryComponents(components);
    if (fit.rejected === null && fit.bic < best.bic) best = fit;
  }
  return { mixture: best.mixture, candidates };
}
