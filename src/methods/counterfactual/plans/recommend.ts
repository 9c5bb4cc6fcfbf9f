// The cheapest plan that brings one student to a goal, with its alternatives and its reason.

import type { Note } from "../../../core/note.ts";
import { parseOptions } from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import { clamp } from "../../../numeric/summary.ts";
import { expectedAfter } from "../counterfactual.ts";
import { nameValues, openModel, readStudent, type ScmRow, type ScmValues, upstreamOf } from "../model.ts";
import type { Scm } from "../scm.ts";
import {
  actionOf,
  costOfChanges,
  type Planner,
  type RecommendOptions,
  type Request,
  readRequest,
  recommendFields,
} from "./actions.ts";
import { heuristicPlanner } from "./heuristic.ts";
import { isLinear, linearPlanner } from "./linear.ts";
import { type Changes, findAlternatives } from "./search.ts";

export interface Plan<Row extends ScmRow = Record<string, number>> {
  readonly cost: number;
  /** How much to change each variable that is acted on. In `"set"` mode, 0 means to hold it where it is. */
  readonly changes: Readonly<Record<string, number>>;
  /** Every variable's value under the plan, knock-on effects included. */
  readonly after: ScmValues<Row>;
  /** The chance that it reaches the goal, given the uncertainty of the coefficients and of any unknown noise. */
  readonly probability: number;
}

/** The cheapest plan or, if `feasible` is false, the one that comes closest. */
export interface Recommendation<Row extends ScmRow = Record<string, number>> extends Plan<Row> {
  readonly kind: "recommendation";
  readonly feasible: boolean;
  /** The finding in a sentence. */
  readonly reason: string;
  readonly outcome: string;
  readonly goal: number;
  readonly before: ScmValues<Row>;
  /** Other plans that reach the goal, cheapest first; each does without an action of an earlier one. */
  readonly alternatives: readonly Plan<Row>[];
  /** The causes of the outcome that cannot be changed themselves, but that these actions affect. */
  readonly upstream: readonly { readonly cause: string; readonly actions: readonly string[] }[];
  readonly notes: readonly Note[];
}

function describePlan<Row extends ScmRow>(request: Request, planner: Planner, changes: Changes): Plan<Row> {
  const { model, student, bounds, outcome, goal } = request;
  const after = expectedAfter(model, student, actionOf(request, changes));
  // A value that rounding left a hair past its bound, or short of the goal, is reported as on it.
  for (const [node, [min, max]] of [...bounds, [outcome, [goal, Infinity]] as const]) {
    const held = clamp(after[node], min, max);
    if (Math.abs(held - after[node]) <= 1e-8 * Math.abs(after[node] - student[node])) after[node] = held;
  }
  return {
    cost: costOfChanges(request, changes),
    changes: Object.fromEntries(Array.from(changes, ([node, change]) => [model.nodes[node].name, change])),
    after: nameValues(model, after),
    probability: planner.probabilityOf(changes),
  };
}

function findUpstream({ model, outcome, levers }: Request): Recommendation["upstream"] {
  const isCause = upstreamOf(model, model.parents[outcome]);
  return model.nodes.flatMap(({ name }, node) => {
    if (!isCause[node] || levers.some((lever) => lever.node === node)) return [];
    const isAbove = upstreamOf(model, [node]);
    const actions = levers
      .filter((lever) => isAbove[lever.node])
      .map((lever) => model.nodes[lever.node].name);
    return actions.length > 0 ? [{ cause: name, actions }] : [];
  });
}

function explainFailure(
  { model, student, outcome, goal, levers, bounds, probability }: Request,
  isExact: boolean,
): string {
  const name = quote(model.nodes[outcome].name);
  const highest = bounds.get(outcome)?.[1] ?? Infinity;
  if (goal > highest) return `The goal of ${goal} is unreachable: ${name} is at most ${highest}.`;
  const isCause = upstreamOf(model, [outcome]);
  if (!levers.some(({ node }) => isCause[node]))
    return `The goal is unreachable: no allowed action is a cause of ${name}.`;
  const outside = [...bounds].find(([node, [min, max]]) => student[node] < min || student[node] > max);
  const aside = outside ? ` ${quote(model.nodes[outside[0]].name)} starts outside its bounds.` : "";
  const chance = probability === undefined ? "" : ` with probability ${probability}`;
  return isExact
    ? `The goal is unreachable${chance} with the allowed actions and bounds.${aside}`
    : `No plan was found that reaches the goal${chance}.${aside}`;
}

/**
 * The cheapest allowed changes that bring one student's outcome to a goal, keeping that student's own noise.
 * Exact where the actions work through linear equations; otherwise a heuristic, which a note points out.
 *
 * @remarks
 * It trusts every edge of the model's graph. Every plan states its `probability` of reaching the goal, given the
 * uncertainty of the coefficients. If `feasible` is false, `changes` and `after` are the best reachable result, and
 * `reason` says why. With `mode: "set"`, a change of 0 holds a variable still and counts as an action.
 *
 * **Linear models** get the exactly cheapest plan: branch and bound over whole steps and the choice of actions, with
 * cutting planes for `probability` (by the delta method). After 200,000 subproblems it stops, with the note
 * `work-limit`.
 *
 * **Other models** get a heuristic, with the note `heuristic-plan`. It tries each action alone, all together and
 * random mixes, finds the least effort along each by bisection, and refines the best. Its plans reach the goal, but a
 * cheaper one may exist.
 *
 * @example
 * ```ts
 * const student = { prior: 52, practice: 3, exam: 48 };
 * recommend(scm, student, { outcome: "exam", atLeast: 50, actions: { practice: { direction: "up" } } }).changes;
 * ```
 */
export function recommend<Row extends ScmRow>(
  scm: Scm,
  row: Row,
  options: RecommendOptions,
): Recommendation<Row> {
  const parsed = parseOptions("recommend", options, recommendFields());
  const model = openModel(scm, "recommend", row);
  const request = readRequest(model, readStudent(model, row), parsed);
  const linear = isLinear(request);
  const planner = linear ? linearPlanner(request, options) : heuristicPlanner(request, options);
  const isMet = request.student[request.outcome] >= request.goal;
  const changes: Changes | null = isMet ? new Map() : planner.cheapest(request.levers);
  const cheapestWithout = (barred: readonly number[]) =>
    planner.cheapest(request.levers.filter(({ node }) => !barred.includes(node)));
  const isExact = isMet || planner.isExact();
  const inexact: Note = linear
    ? {
        code: "work-limit",
        message: "The search ended at its work limit, so a cheaper plan may exist. Allow fewer actions.",
      }
    : {
        code: "heuristic-plan",
        message: "The model is not linear, so the search is a heuristic: a cheaper plan may exist.",
      };
  const success = isMet
    ? "The goal is already met."
    : `This is the cheapest plan${isExact ? "" : " found"} that reaches the goal.`;
  return {
    kind: "recommendation",
    feasible: changes !== null,
    ...describePlan<Row>(request, planner, changes ?? planner.closest()),
    reason: changes ? success : explainFailure(request, isExact),
    outcome: options.outcome,
    goal: request.goal,
    before: nameValues(model, request.student),
    alternatives: (changes ? findAlternatives(changes, cheapestWithout, parsed.alternatives) : [])
      .map((other) => describePlan<Row>(request, planner, other))
      .sort((a, b) => a.cost - b.cost),
    upstream: findUpstream(request),
    notes: isExact ? [] : [inexact],
  };
}
