// Adjustment sets: minimal, canonical and optimal, and why a set is not one.

import { CausalError } from "../../core/error.ts";
import { aCount, aNameList, aText, checkValue, optional, parseOptions } from "../../core/schema.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import type { Graph } from "../graph.ts";
import { reachFrom, readAcyclic } from "../links.ts";
import { isAdjacent, isUndirected, toMarks } from "../marks.ts";
import { areSeparated } from "../separation.ts";
import {
  type AdjustmentProblem,
  compareSets,
  type EffectQuery,
  effectQueryFields,
  findNodes,
  flagged,
  poseAdjustment,
  sortedNames,
} from "./problem.ts";
import { listSeparators, type MoralGraph, moralize, targetNeighbors } from "./separators.ts";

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
  const { backDoors, treatment, outcome, allowed, uncertainNeighbor } = problem;
  return (
    uncertainNeighbor === undefined &&
    set.every((node) => allowed[node]) &&
    areSeparated(backDoors, [treatment], [outcome], set)
  );
}

export function optimalSetOf(problem: AdjustmentProblem): string[] | null {
  const set = problem.uncertainNeighbor === undefined ? targetNeighbors(moralGraphOf(problem)) : null;
  return set && sortedNames(problem, set);
}

/**
 * Lists what to adjust for: every minimal set of measured variables that removes all bias from an effect, smallest
 * first. `[]` means that no set does, and `[[]]` that none is needed.
 *
 * @remarks
 * This function, `isAdjustmentSet`, `optimalAdjustmentSet`, `canonicalAdjustmentSet` and `identifyEffect` read these
 * graphs:
 *
 * | Graph | Rule |
 * |---|---|
 * | DAG | Latent nodes are never adjusted for, and `<->` is a hidden common cause |
 * | CPDAG, with or without knowledge | A set is valid if it is valid in every DAG of the class |
 * | PAG | Likewise. An arrow out of the treatment counts only if the graph rules out a hidden cause behind it. A graph with a circle is read as a PAG; pass `pag: true` for one without |
 * | Marks that describe no class, as conflicting tests can leave | Every orientation counts as possible. The sets returned are valid, but some valid sets may be missed. The same holds for direct effects in a PAG, or with an undirected edge at the outcome |
 *
 * @example
 * ```ts
 * const graph = createGraph({ edges: ["prior --> posts", "prior --> exam", "posts --> exam"] });
 * adjustmentSets(graph, { treatment: "posts", outcome: "exam" }); // [["prior"]]
 * ```
 */
export function adjustmentSets(graph: Graph, options: AdjustmentSetsOptions): string[][] {
  const { limit } = parseOptions("adjustmentSets", options, {
    ...effectQueryFields(),
    limit: optional(aCount(1), MOST_LISTED_SETS + 1),
  });
  const problem = poseAdjustment(graph, options, "adjustmentSets");
  const sets = problem.uncertainNeighbor === undefined ? listSeparators(moralGraphOf(problem), limit) : [];
  if (options.limit === undefined && sets.length === limit) {
    throw new CausalError(
      "limit-exceeded",
      `There are over ${MOST_LISTED_SETS} minimal adjustment sets. Pass a limit, or use optimalAdjustmentSet.`,
    );
  }
  return sets.map((set) => sortedNames(problem, set)).sort(compareSets);
}

/**
 * Checks whether adjusting for `adjustFor` gives the effect without bias, in every DAG that the graph stands for.
 *
 * @example
 * ```ts
 * const graph = createGraph({ edges: ["tutored --> practice", "practice --> exam"] });
 * isAdjustmentSet(graph, { treatment: "tutored", outcome: "exam", adjustFor: ["practice"] }); // false: a mediator
 * ```
 */
export function isAdjustmentSet(graph: Graph, options: AdjustmentCheckOptions): boolean {
  parseOptions("isAdjustmentSet", options, { ...effectQueryFields(), adjustFor: aNameList() });
  const problem = poseAdjustment(graph, options, "isAdjustmentSet");
  return isValidSet(problem, findNodes(problem, "adjustFor", options.adjustFor));
}

/**
 * Gives a set to adjust for that is valid whenever any set is, and otherwise null. It holds every measured, possible
 * ancestor of the treatment or outcome that the effect does not reach.
 *
 * @example
 * ```ts
 * canonicalAdjustmentSet(graph, { treatment: "tutored", outcome: "exam" });
 * ```
 */
export function canonicalAdjustmentSet(graph: Graph, options: EffectQuery): string[] | null {
  parseOptions("canonicalAdjustmentSet", options, effectQueryFields());
  const problem = poseAdjustment(graph, options, "canonicalAdjustmentSet");
  const set = flagged(problem.upstream).filter((node) => problem.allowed[node]);
  return isValidSet(problem, set) ? sortedNames(problem, set) : null;
}

/**
 * Chooses what to adjust for: the valid set that gives the narrowest intervals, or null if no set is valid. Without
 * latent variables, it is the parents of the outcome and of the mediators. With them, it is the best among the
 * ancestors of the treatment and outcome.
 *
 * @example
 * ```ts
 * const graph = createGraph({ edges: ["tutored --> exam", "sleep --> exam"] });
 * optimalAdjustmentSet(graph, { treatment: "tutored", outcome: "exam" }); // ["sleep"]
 * ```
 * @see Henckel, Perković and Maathuis (2022); Smucler, Sapienza and Rotnitzky (2022).
 */
export function optimalAdjustmentSet(graph: Graph, options: EffectQuery): string[] | null {
  parseOptions("optimalAdjustmentSet", options, effectQueryFields());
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
    if (problem.causalNodes.includes(forbidden))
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

const MOST_PARENT_SETS = 10_000;

/**
 * Lists each set of parents that a node has in some DAG of a CPDAG or partly directed graph, smallest first.
 * Undirected neighbors may become parents if they are all adjacent and no cycle results. In a DAG there is one set.
 *
 * @example
 * ```ts
 * possibleParentSets(createGraph({ edges: ["prior --- tutored"] }), "tutored"); // [[], ["prior"]]
 * ```
 * @see Maathuis, Kalisch and Bühlmann (2009); Fang and He (2020), "IDA with background knowledge".
 */
export function possibleParentSets(graph: Graph, node: string): string[][] {
  const links = readAcyclic(graph, "possibleParentSets", ["-->", "---"]);
  const marks = toMarks(links.graph);
  const center = links.find(checkValue("node", node, aText()));
  const [parents, children] = [links.parents[center], links.children[center]];
  // Causes come first, so no choice is undone by a later one.
  const undecided = links.order.filter((other) => isUndirected(marks, center, other));
  const ancestors = undecided.map((other) => reachFrom(links.parents, [other]));
  const isAboveParent = reachFrom(links.parents, parents);
  const sets: string[][] = [];
  const decide = (next: number, inward: readonly number[], outward: readonly number[]): void => {
    if (next === undecided.length) {
      sets.push([...parents, ...inward].map((parent) => links.graph.nodes[parent]).sort());
      if (sets.length <= MOST_PARENT_SETS) return;
      throw new CausalError(
        "limit-exceeded",
        `${quote(node)} has over ${MOST_PARENT_SETS} possible sets of parents. Direct some of its edges with knowledge.`,
      );
    }
    const other = undecided[next];
    if (!isAboveParent[other]) decide(next + 1, inward, [...outward, other]);
    const addsCollider = !isAboveParent[other] && inward.some((parent) => !isAdjacent(marks, parent, other));
    if (addsCollider || outward.some((child) => ancestors[next][child])) return;
    decide(next + 1, [...inward, other], outward);
  };
  decide(0, [], children);
  return sets.sort(compareSets);
}
