// Plans for nonlinear models. A direction says how the effort is shared among the actions; along it, the least
// effort that reaches the goal is found by doubling and then halving. The search tries each action alone, all
// together and random mixes, then perturbs the best direction by ever smaller amounts. It may miss a cheaper plan.

import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { createRandom, type Random } from "../../../core/random.ts";
import { normalQuantile } from "../../../numeric/distributions/tails.ts";
import { semidefiniteCholesky } from "../../../numeric/linalg/cholesky.ts";
import { clamp, mean, quantile } from "../../../numeric/summary.ts";
import { isDetermined } from "../counterfactual.ts";
import { DEFAULT_DRAWS, drawStudent, stratifiedUniforms } from "../draws.ts";
import { intervene } from "../intervention.ts";
import type { Model, ModelNode, NodeColumns } from "../model.ts";
import { actionOf, costOfChanges, type NodeLever, type Planner, type Request } from "./actions.ts";
import type { Changes } from "./search.ts";

const RANDOM_DIRECTIONS = 16;
const REFINEMENTS = 60;
/** Efforts run from 2 to this power, down and up, in units of cost. */
const LEAST_DOUBLING = -5;
const MOST_DOUBLING = 12;
const HALVINGS = 20;

/** Gives each row its own coefficients, drawn from their estimated distribution. */
function withCoefficientDraws(node: ModelNode, random: Random): ModelNode {
  if (!node.covariance) return node;
  const [predictor] = node.predictors;
  const size = predictor.terms.length;
  // A baseline level has no variance, so the matrix can be singular.
  const factor = semidefiniteCholesky(node.covariance, size);
  if (!factor) return node;
  const normals = predictor.terms.map(() => stratifiedUniforms(DEFAULT_DRAWS, random)().map(normalQuantile));
  const coefficientDraws = predictor.terms.map(({ coefficient }, i) =>
    normals[i].map((_, row) =>
      normals.slice(0, i + 1).reduce((sum, draws, k) => sum + factor[i * size + k] * draws[row], coefficient),
    ),
  );
  return { ...node, predictors: [{ ...predictor, coefficientDraws }] };
}

function simulator(request: Request, model: Model, draws: number): (changes: Changes) => NodeColumns {
  const { columns, noiseOf } = drawStudent(model, request.student, draws);
  return (changes) => intervene(model, columns, noiseOf, actionOf(request, changes));
}

/** The changes at one effort along a direction, in whole steps and within each lever's own limits. */
function changesAlong(
  request: Request,
  levers: readonly NodeLever[],
  direction: readonly number[],
  effort: number,
): Changes {
  const entries = levers.map(({ node, weight, min, max, step }, j) => {
    const [least, most] = (request.bounds.get(node) ?? [-Infinity, Infinity]).map(
      (bound) => bound - request.student[node],
    );
    const change = clamp(clamp((effort * direction[j]) / weight, least, most), min, max);
    return [node, step > 0 ? Math.trunc(change / step + Math.sign(change) * 1e-9) * step : change] as const;
  });
  return new Map(entries.filter(([, change]) => change !== 0));
}

/** Keeps the largest `maxActions` parts that point the allowed way, scaled to a largest part of 1. */
function admissible(
  direction: readonly number[],
  levers: readonly NodeLever[],
  maxActions: number,
): number[] {
  const allowed = direction.map((part, j) => ((part > 0 ? levers[j].max : levers[j].min) === 0 ? 0 : part));
  const bySize = [...allowed.keys()].sort((a, b) => Math.abs(allowed[b]) - Math.abs(allowed[a]));
  return allowed.map((part, j) =>
    bySize.indexOf(j) < maxActions ? part / (Math.abs(allowed[bySize[0]]) || 1) : 0,
  );
}

export function heuristicPlanner(request: Request, progress: ProgressOptions): Planner {
  const { model, outcome, goal, probability, bounds, maxActions } = request;
  const everyLever = { set: new Map(), shift: new Map(request.levers.map(({ node }) => [node, 1])) };
  const simulate = simulator(request, model, isDetermined(model, everyLever) ? 1 : DEFAULT_DRAWS);
  const drawing = createRandom(0, "coefficients");
  const uncertain = { ...model, nodes: model.nodes.map((node) => withCoefficientDraws(node, drawing)) };
  const simulateUncertain = simulator(request, uncertain, DEFAULT_DRAWS);
  const isBinary = model.nodes[outcome].type === "binary";
  const needed = isBinary && goal === 1 ? (probability ?? 0.5) : goal;
  let closest: { changes: Changes; surplus: number } = { changes: new Map(), surplus: -Infinity };

  /** How far past the goal the changes lead; -Infinity if they break a bound. */
  function surplusOf(changes: Changes): number {
    const after = simulate(changes);
    for (const [node, [min, max]] of bounds) {
      const value = mean(after[node]);
      if (Math.abs(value - clamp(value, min, max)) > 1e-12 * Math.abs(value)) return -Infinity;
    }
    let surplus = mean(after[outcome]) - needed;
    if (probability !== undefined) {
      const outcomes = simulateUncertain(changes)[outcome];
      const sureSurplus = isBinary
        ? mean(outcomes) - probability
        : quantile(outcomes, 1 - probability - 1 / DEFAULT_DRAWS / 2) - goal;
      surplus = Math.min(surplus, sureSurplus);
    }
    if (surplus > closest.surplus) closest = { changes, surplus };
    return surplus;
  }

  /** The least effort that reaches the goal, stopping short of one that breaks a bound. */
  function searchAlong(levers: readonly NodeLever[], direction: readonly number[]) {
    const at = (effort: number) => changesAlong(request, levers, direction, effort);
    let [low, high, gain] = [0, 0, -Infinity];
    const isTooLittle = (effort: number) => {
      const surplus = surplusOf(at(effort));
      gain = Math.max(gain, surplus);
      return surplus < 0 && surplus > -Infinity;
    };
    for (let doubling = LEAST_DOUBLING; doubling <= MOST_DOUBLING && high === 0; doubling++) {
      if (isTooLittle(2 ** doubling)) low = 2 ** doubling;
      else high = 2 ** doubling;
    }
    for (let halving = 0; halving < HALVINGS && high > 0; halving++) {
      const middle = (low + high) / 2;
      if (isTooLittle(middle)) low = middle;
      else high = middle;
    }
    const changes = at(high);
    const reaches = high > 0 && surplusOf(changes) >= 0;
    const cost = reaches ? costOfChanges(request, changes) : Infinity;
    return { direction, changes, cost, gain };
  }

  function cheapest(levers: readonly NodeLever[]): Changes | null {
    const random = createRandom(0, "directions");
    let done = 0;
    const search = (direction: readonly number[]) => {
      reportProgress(progress, "directions", done++, starts.length + REFINEMENTS);
      return searchAlong(levers, admissible(direction, levers, maxActions));
    };
    const better = (a: ReturnType<typeof search>, b: typeof a) =>
      b.cost < a.cost || (a.cost === Infinity && b.gain > a.gain) ? b : a;
    const starts = [
      levers.map(({ max }) => (max > 0 ? 1 : -1)),
      ...levers.flatMap((lever) =>
        [1, -1].map((sign) => levers.map((other) => (other === lever ? sign : 0))),
      ),
      ...Array.from({ length: levers.length > 1 ? RANDOM_DIRECTIONS : 0 }, () =>
        levers.map(() => random.normal()),
      ),
    ];
    let best = starts.map(search).reduce(better);
    for (let round = 0; levers.length > 1 && round < REFINEMENTS; round++) {
      best = better(best, search(best.direction.map((part) => part + 0.5 * 0.93 ** round * random.normal())));
    }
    return best.cost < Infinity ? best.changes : null;
  }

  surplusOf(new Map());
  return {
    cheapest,
    closest: () => closest.changes,
    probabilityOf(changes) {
      const outcomes = simulateUncertain(changes)[outcome];
      return mean(outcomes.map((value) => Number(value >= goal)));
    },
    isExact: () => false,
  };
}
