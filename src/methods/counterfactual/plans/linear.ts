// Exact plans where every variable that matters responds linearly to the actions.

import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { variablesOf } from "../../../model/terms.ts";
import { normalCdf, normalQuantile } from "../../../numeric/distributions/tails.ts";
import { dot } from "../../../numeric/summary.ts";
import { downstreamOf, type Model, upstreamOf } from "../model.ts";
import type { NodeLever, Planner, Request } from "./actions.ts";
import { type Changes, cheapestChanges, closestChanges, costOf, gainSd, type PlanProblem } from "./search.ts";

/** Subproblems per recommendation. */
const WORK_LIMIT = 200_000;
const CLOSEST_WORK_LIMIT = 5000;

export function isLinear({ model, levers, outcome, bounds }: Request): boolean {
  const actions = levers.map(({ node }) => node);
  const moves = downstreamOf(model, actions);
  const matters = upstreamOf(model, [outcome, ...bounds.keys()]);
  const isMoving = (name: string) => moves[model.find(name)] === 1;
  return (
    model.nodes[outcome].type === "number" &&
    model.nodes.every(({ type, predictors }, node) => {
      const moving = predictors
        .flatMap(({ terms }) => terms)
        .filter(({ term }) => variablesOf(term).some(isMoving));
      return !matters[node] || moving.every(({ term }) => type === "number" && term.type === "slope");
    })
  );
}

function slopesOf(model: Model, node: number, held: ReadonlySet<number>) {
  const terms = held.has(node) ? [] : (model.nodes[node].predictors[0]?.terms ?? []);
  return terms.flatMap(({ term, coefficient }, position) =>
    term.type === "slope" ? [{ parent: model.find(term.variable), coefficient, position }] : [],
  );
}

/** For each node, its change per unit of each lever. Nothing upstream reaches a held node. */
function responsesTo(model: Model, levers: readonly NodeLever[], held: ReadonlySet<number>): Float64Array[] {
  const responses: Float64Array[] = [];
  for (const node of model.order) {
    const response = Float64Array.from(levers, (lever) => (lever.node === node ? 1 : 0));
    for (const { parent, coefficient } of slopesOf(model, node, held)) {
      for (let j = 0; j < levers.length; j++) response[j] += coefficient * responses[parent][j];
    }
    responses[node] = response;
  }
  return responses;
}

/** The delta method: a slope's error reaches the outcome through its parent's response and its child's total effect. */
function gainCovariance(
  { model, outcome }: Request,
  responses: readonly Float64Array[],
  held: ReadonlySet<number>,
): Float64Array {
  const size = responses[outcome].length;
  const total = new Float64Array(size * size);
  const effects = new Float64Array(model.nodes.length);
  effects[outcome] = 1;
  for (const node of model.order.toReversed()) {
    const slopes = slopesOf(model, node, held);
    for (const { parent, coefficient } of slopes) effects[parent] += effects[node] * coefficient;
    const { covariance, predictors } = model.nodes[node];
    if (!covariance || effects[node] === 0) continue;
    for (const a of slopes) {
      for (const b of slopes) {
        const weight = effects[node] ** 2 * covariance[a.position * predictors[0].terms.length + b.position];
        for (let at = 0; at < total.length; at++) {
          total[at] += weight * responses[a.parent][Math.floor(at / size)] * responses[b.parent][at % size];
        }
      }
    }
  }
  return total;
}

function problemOf(request: Request, levers: readonly NodeLever[], held: ReadonlySet<number>): PlanProblem {
  const { model, student, outcome, goal, probability, bounds, norm, maxActions } = request;
  const responses = responsesTo(model, levers, held);
  const margin = normalQuantile(probability ?? 0.5);
  return {
    levers,
    limits: Array.from(bounds, ([node, [min, max]]) => ({
      response: responses[node],
      min: min - student[node],
      max: max - student[node],
    })),
    gains: responses[outcome],
    gainCovariance: gainCovariance(request, responses, held),
    requiredGain: (sd) => goal - student[outcome] + margin * sd,
    norm,
    maxActions,
    counted: [...levers.keys()].filter((j) => held.has(levers[j].node)),
  };
}

/** Every subset of at most `most` items, smallest first. */
function* subsetsOf<T>(items: readonly T[], most: number): Generator<T[]> {
  function* ofSize(size: number, from: number): Generator<T[]> {
    if (size === 0) yield [];
    for (let i = from; size > 0 && i + size <= items.length; i++) {
      for (const rest of ofSize(size - 1, i + 1)) yield [items[i], ...rest];
    }
  }
  for (let size = 0; size <= Math.min(most, items.length); size++) yield* ofSize(size, 0);
}

/** Setting a variable that other actions reach changes the model, so each choice of such variables is its own problem. */
function* problemsOf(request: Request, levers: readonly NodeLever[]): Generator<PlanProblem> {
  const { model, mode, maxActions } = request;
  const children = levers.flatMap(({ node }) => model.children[node]);
  const isReached = downstreamOf(model, children);
  const blocking = levers.filter(({ node }) => mode === "set" && isReached[node]);
  for (const subset of subsetsOf(blocking, maxActions)) {
    const used = levers.filter((lever) => subset.includes(lever) || !blocking.includes(lever));
    yield problemOf(request, used, new Set(subset.map(({ node }) => node)));
  }
}

export function linearPlanner(request: Request, progress: ProgressOptions): Planner {
  const createBudget = (total: number) => {
    const own = {
      left: total,
      onWork: () => reportProgress(progress, "plans", Math.floor(total - Math.max(0, own.left)), total),
    };
    return own;
  };
  const budget = createBudget(WORK_LIMIT);

  function bestOf(
    levers: readonly NodeLever[],
    search: typeof cheapestChanges,
    work: typeof budget,
    loss: (problem: PlanProblem, changes: Float64Array) => number,
  ): Changes | null {
    let best: Changes | null = null;
    let least = Infinity;
    for (const problem of problemsOf(request, levers)) {
      if (work.left <= 0) break;
      const changes = search(problem, work);
      if (!changes || loss(problem, changes) >= least * (1 - 1e-9)) continue;
      least = loss(problem, changes);
      const acted = [...changes.keys()].filter((j) => changes[j] !== 0 || problem.counted?.includes(j));
      best = new Map(acted.map((j) => [(problem.levers[j] as NodeLever).node, changes[j]]));
    }
    return best;
  }

  const shortfall = (problem: PlanProblem, changes: Float64Array) =>
    Math.max(0, problem.requiredGain(gainSd(problem, changes)) - dot(problem.gains, changes));
  return {
    cheapest: (levers) =>
      bestOf(levers, cheapestChanges, budget, (problem, changes) =>
        costOf(problem.levers, changes, problem.norm),
      ),
    closest: () =>
      bestOf(request.levers, closestChanges, createBudget(CLOSEST_WORK_LIMIT), shortfall) ?? new Map(),
    probabilityOf(changes) {
      const levers = request.levers.filter(({ node }) => changes.has(node));
      const problem = problemOf(request, levers, new Set(request.mode === "set" ? changes.keys() : []));
      const amounts = Float64Array.from(levers, ({ node }) => changes.get(node) ?? 0);
      const gap = problem.requiredGain(0);
      const surplus = dot(problem.gains, amounts) - gap;
      const sd = gainSd(problem, amounts);
      return sd > 0 ? normalCdf(surplus / sd) : Number(surplus >= -1e-9 * Math.abs(gap));
    },
    isExact: () => budget.left > 0,
  };
}
