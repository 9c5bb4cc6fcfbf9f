import { CausalError } from "../core/error.ts";
import { checkNumber, checkOptions } from "../core/options.ts";
import { quote, quoteAll } from "../core/wording.ts";
import {
  type AdjustmentProblem,
  compareSets,
  EFFECT_QUERY_KEYS,
  type EffectQuery,
  findNodes,
  flagged,
  poseAdjustment,
  sortedNames,
} from "./adjustment-problem.ts";
import { listSeparators, type MoralGraph, moralize, targetNeighbors } from "./adjustment-separators.ts";
import type { Graph } from "./graph.ts";
import { areSeparated } from "./separation.ts";

export type { EffectQuery };

const MOST_LISTED_SETS = 100_000;

export interface AdjustmentSetsOptions extends EffectQuery {
  /** Returns at most this many, not necessarily the smallest. Default: all, and over 100,000 are refused. */
  readonly limit?: number;
}

export interface AdjustmentCheckOptions extends EffectQuery {
  readonly adjustFor: readonly string[];
}

function moralGraphOf({ backDoors, treatment, outcome, allowed }: AdjustmentProblem): MoralGraph {
  return moralize(backDoors, treatment, outcome, allowed);
}

export function isValidSet(problem: AdjustmentProblem, set: readonly number[]): boolean {
  const { backDoors, treatment, outcome, allowed, doubt } = problem;
  return (
    doubt === undefined &&
    set.every((node) => allowed[node]) &&
    areSeparated(backDoors, [treatment], [outcome], set)
  );
}

export function optimalSetOf(problem: AdjustmentProblem): string[] | null {
  const set = problem.doubt === undefined ? targetNeighbors(moralGraphOf(problem)) : null;
  return set && sortedNames(problem, set);
}

/**
 * Every minimal set of measured variables that removes all bias from an effect, smallest first.
 * `[]` means that no set does, and `[[]]` that none is needed.
 * The graph is a DAG (with latent nodes or `<->` edges), a CPDAG, a partly directed graph or a PAG.
 *
 * @example
 * const graph = createGraph({ edges: ["prior --> posts", "prior --> exam", "posts --> exam"] });
 * adjustmentSets(graph, { treatment: "posts", outcome: "exam" }); // [["prior"]]
 */
export function adjustmentSets(graph: Graph, options: AdjustmentSetsOptions): string[][] {
  checkOptions("adjustmentSets", options, [...EFFECT_QUERY_KEYS, "limit"]);
  const limit = checkNumber("limit", options.limit ?? MOST_LISTED_SETS + 1, { atLeast: 1, whole: true });
  const problem = poseAdjustment(graph, options, "adjustmentSets");
  const sets = problem.doubt === undefined ? listSeparators(moralGraphOf(problem), limit) : [];
  if (options.limit === undefined && sets.length === limit) {
    throw new CausalError(
      "limit-exceeded",
      `There are over ${MOST_LISTED_SETS} minimal adjustment sets. Pass a limit, or use optimalAdjustmentSet.`,
    );
  }
  return sets.map((set) => sortedNames(problem, set)).sort(compareSets);
}

/** Whether adjusting for `adjustFor` gives the effect without bias, in every DAG that the graph stands for. */
export function isAdjustmentSet(graph: Graph, options: AdjustmentCheckOptions): boolean {
  checkOptions("isAdjustmentSet", options, [...EFFECT_QUERY_KEYS, "adjustFor"]);
  const problem = poseAdjustment(graph, options, "isAdjustmentSet");
  return isValidSet(problem, findNodes(problem, "adjustFor", options.adjustFor));
}

/**
 * Every measured, possible ancestor of the treatment or outcome that the effect does not reach.
 * It is valid whenever any set is; otherwise the result is null.
 */
export function canonicalAdjustmentSet(graph: Graph, options: EffectQuery): string[] | null {
  checkOptions("canonicalAdjustmentSet", options, EFFECT_QUERY_KEYS);
  const problem = poseAdjustment(graph, options, "canonicalAdjustmentSet");
  const set = flagged(problem.upstream).filter((node) => problem.allowed[node]);
  return isValidSet(problem, set) ? sortedNames(problem, set) : null;
}

/**
 * The valid set that gives the narrowest intervals, or null if no set is valid. Without latent variables, it is
 * the parents of the outcome and of the mediators. With them, it is the best among the ancestors of the
 * treatment and outcome.
 * @see Henckel, Perković and Maathuis (2022); Smucler, Sapienza and Rotnitzky (2022).
 */
export function optimalAdjustmentSet(graph: Graph, options: EffectQuery): string[] | null {
  checkOptions("optimalAdjustmentSet", options, EFFECT_QUERY_KEYS);
  return optimalSetOf(poseAdjustment(graph, options, "optimalAdjustmentSet"));
}

/** Why a set is not valid, naming the variables at fault. `valid` is a set that is. */
export function explainInvalidSet(
  problem: AdjustmentProblem,
  set: readonly number[],
  valid: readonly string[],
): string {
  const { nodes, latent } = problem.linked.graph;
  const forbidden = set.find((node) => !problem.allowed[node]);
  if (forbidden !== undefined) {
    const name = quote(nodes[forbidden]);
    if (latent.includes(nodes[forbidden])) return `${name} is latent in the graph`;
    if (problem.carriers.includes(forbidden))
      return `${name} is a mediator, so adjusting for it hides part of the effect`;
    return `${name} is affected by the outcome${problem.effect === "total" ? " or by a mediator" : ""}`;
  }
  const isOpener = (node: number) =>
    isValidSet(
      problem,
      set.filter((other) => other !== node),
    );
  const openers = sortedNames(problem, set.filter(isOpener));
  if (openers.length > 0) return `adjusting for ${quoteAll(openers)} opens a path through a collider`;
  const names = sortedNames(problem, set);
  const lacking = valid.filter((name) => !names.includes(name));
  if (isValidSet(problem, [...set, ...lacking.map(problem.linked.find)])) {
    return `a back-door path stays open without ${quoteAll(lacking)}`;
  }
  return `adjusting for ${quoteAll(names.filter((name) => !valid.includes(name)))} opens a path through a collider`;
}
