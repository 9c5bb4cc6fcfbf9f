// Fitting one number of components, and choosing among several.
import { CausalError } from "../core/error.ts";
import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import { createRandom, type Seed } from "../core/random.ts";
import { hasCollapsed, hasValleys } from "./gmm-collapse.ts";
import { type MixtureProblem, type MixtureRun, runEm } from "./gmm-em.ts";
import { searchMixture } from "./gmm-search.ts";
import type { Mixture } from "./gmm-sweep.ts";
import type { GmmCandidate, GmmCovariance } from "./gmm-types.ts";
import type { Units } from "./gmm-units.ts";
import { type Cloud, takePoints } from "./points.ts";

export interface MixtureJob extends ProgressOptions {
  readonly problem: MixtureProblem;
  readonly units: Units;
  readonly starts: number;
  readonly maxIterations: number;
  readonly tolerance: number;
  readonly seed: Seed | undefined;
}

/** Starts are compared on a sample of about this many points; the last run uses them all. */
const SEARCH_POINTS = 4000;
const STEPS_PER_REPORT = 50;
const MOVES_PER_COMPONENT = 3;
/** "auto" stops after so many numbers in a row that do not lower BIC. */
const PATIENCE = 3;
/** A column holds small counts or ratings if its step is at least this share of its spread. */
const COARSE_STEP = 1 / 6;

function countParameters(components: number, size: number, covariance: GmmCovariance): number {
  const matrix = (size * (size + 1)) / 2;
  const spreads = { full: components * matrix, tied: matrix, diag: components * size, spherical: components };
  return components - 1 + components * size + spreads[covariance];
}

/** A run's figures in the input's units. */
export function scoreRun({ problem, units }: MixtureJob, run: MixtureRun) {
  const { count, size } = problem.cloud;
  const components = run.mixture.weights.length;
  const logLikelihood = units.scales.reduce(
    (total, scale) => total - count * Math.log(scale),
    run.logLikelihood,
  );
  const parameters = countParameters(components, size, problem.covariance);
  const bic = parameters * Math.log(count) - 2 * logLikelihood;
  return { components, logLikelihood, parameters, bic, aic: 2 * parameters - 2 * logLikelihood };
}

/** EM on all the points, from `mixture`. */
export function finishRun(job: MixtureJob, mixture: Mixture, tolerance = job.tolerance): MixtureRun {
  for (let done = 0; ; ) {
    reportProgress(job, "iterations", done, job.maxIterations);
    const run = runEm(job.problem, mixture, Math.min(STEPS_PER_REPORT, job.maxIterations - done), tolerance);
    if (run.logLikelihood === -Infinity) {
      throw new CausalError(
        "not-converged",
        "A covariance became singular. Remove far outliers, or pass regularization.",
      );
    }
    done += run.iterations;
    if (run.converged || done >= job.maxIterations) return { ...run, iterations: done };
  }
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

export function findStart(job: MixtureJob, components: number): Mixture {
  const { problem, units, starts } = job;
  const cloud = samplePoints(problem.cloud, Math.max(SEARCH_POINTS, 20 * components * problem.cloud.size));
  const unscaled = {
    ...cloud,
    values: cloud.values.map((value, at) => value * units.scales[at % cloud.size]),
  };
  const effort = { starts, moves: Math.min(MOVES_PER_COMPONENT * components, starts + components) };
  return searchMixture({ ...problem, cloud }, components, effort, createRandom(job.seed, "gmm", components), [
    unscaled,
  ]).mixture;
}

function findRejection({ problem, units }: MixtureJob, mixture: Mixture): GmmCandidate["rejected"] {
  if (mixture.weights.length === 1) return null;
  if (hasCollapsed(problem, mixture)) return "collapsed";
  const steps = units.steps.map((step, j) => step / units.scales[j]);
  const snap = (value: number, j: number) => (steps[j] > 0 ? Math.round(value / steps[j]) * steps[j] : value);
  return steps.some((step) => step >= COARSE_STEP) && !hasValleys(mixture, steps.length, snap)
    ? "inseparable"
    : null;
}

/** The mixture with the lowest BIC among those whose components are all real. */
export function chooseComponents(
  job: MixtureJob,
  most: number,
): { mixture: Mixture; candidates: GmmCandidate[] } {
  const candidates: GmmCandidate[] = [];
  const tryComponents = (components: number) => {
    reportProgress(job, "components", components - 1, most);
    const run = finishRun(
      job,
      findStart(job, components),
      Math.max(job.tolerance, 0.01 / job.problem.cloud.count),
    );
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
