// The search for the likeliest mixture of a given size.
import type { Random } from "../core/random.ts";
import { choleskyInPlace, solveLower } from "../numeric/cholesky.ts";
import { hasCollapsed } from "./gmm-collapse.ts";
import { type MixtureProblem, type MixtureRun, runEm } from "./gmm-em.ts";
import { drawLabels, mixtureOfLabels } from "./gmm-starts.ts";
import { assignPoints } from "./gmm-sweep.ts";
import { type Cloud, takePoints } from "./points.ts";

interface RankedRun extends MixtureRun {
  readonly collapsed: boolean;
}

interface SearchEffort {
  readonly starts: number;
  /** How many times to try giving one component's place to half of another. */
  readonly moves: number;
}

const SHORT_STEPS = 15;
const LONG_STEPS = 200;
const TOLERANCE = 1e-5;
const LLOYD_STEPS = 3;

function byMerit(a: RankedRun, b: RankedRun): number {
  return Number(a.collapsed) - Number(b.collapsed) || b.logLikelihood - a.logLikelihood || 0;
}

function climb(problem: MixtureProblem, mixture: MixtureRun["mixture"], steps: number): RankedRun {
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

function improveByMoves(problem: MixtureProblem, start: RankedRun, moves: number, random: Random): RankedRun {
  const components = start.mixture.weights.length;
  let best = start;
  let memberships: Float64Array | undefined;
  for (let move = 0; move < moves && best.logLikelihood > -Infinity; move++) {
    memberships ??= assignPoints(problem.cloud, best.mixture).memberships;
    const labels = moveComponent(problem.cloud, memberships, components, random);
    const run = climb(problem, mixtureOfLabels(problem, labels, components), 2 * SHORT_STEPS);
    if (byMerit(run, best) >= 0) continue;
    const finished = climb(problem, run.mixture, LONG_STEPS);
    if (byMerit(finished, best) < 0) [best, memberships] = [finished, undefined];
  }
  return best;
}

/**
 * Short runs from varied starts, of which the best go on (Biernacki, Celeux and Govaert 2003).
 * @param otherViews - The same points in other units, for k-means to work in.
 */
export function searchMixture(
  problem: MixtureProblem,
  components: number,
  { starts, moves }: SearchEffort,
  random: Random,
  otherViews: readonly Cloud[] = [],
): RankedRun {
  if (components === 1)
    return climb(problem, mixtureOfLabels(problem, new Int32Array(problem.cloud.count), 1), 1);
  const views = starts > 1 ? [problem.cloud, whiten(problem), ...otherViews] : [problem.cloud];
  const runs = Array.from({ length: starts }, (_, start) => {
    const isRough = Math.floor(start / views.length) % 2 === 1;
    const labels = drawLabels(views[start % views.length], components, isRough ? 0 : LLOYD_STEPS, random);
    return climb(problem, mixtureOfLabels(problem, labels, components), SHORT_STEPS);
  });
  const finalists = runs
    .sort(byMerit)
    .filter((run, rank) => rank === 0 || !(Math.abs(runs[rank - 1].logLikelihood - run.logLikelihood) < 0.01))
    .slice(0, Math.ceil(starts / 4))
    .map((run) => (run.converged ? run : climb(problem, run.mixture, LONG_STEPS)));
  return improveByMoves(problem, finalists.sort(byMerit)[0], moves, random);
}
