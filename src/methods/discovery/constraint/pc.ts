import { optional, parseOptions } from "../../../core/schema.ts";
import type { ResolvedKnowledge } from "../../../graph/knowledge.ts";
import {
  isDirected,
  isUndirected,
  type MarkedGraph,
  type Pair,
  removeEdges,
  setEdge,
  TAIL,
  type Triple,
  tripleSet,
  unshieldedTriples,
} from "../../../graph/marks.ts";
import { applyMeekRules, orientByKnowledge, orientTogether } from "../../../graph/orient/meek.ts";
import { chooseEngine, type TestInput } from "../../independence/choose.ts";
import { judgeTriples, TIE, type Verdict } from "./colliders.ts";
import { type ConstraintResult, constraintResult, type IndexedConflict, type Orientation } from "./result.ts";
import {
  aColliderRule,
  type ColliderRule,
  type ConstraintOptions,
  constraintFields,
  findSkeleton,
  startSearch,
} from "./search.ts";

/** Colliders from the best supported down, with equally supported ones in one group. */
function groupByStrength(colliders: Verdict[]): Triple[][] {
  const groups: Triple[][] = [];
  let last = Infinity;
  for (const { triple, strength } of colliders.sort((p, q) => q.strength - p.strength)) {
    if (last - strength > TIE) groups.push([]);
    groups[groups.length - 1].push(triple);
    last = strength;
  }
  return groups;
}

/** Draws those colliders that oppose neither the graph nor each other, and close no cycle. Returns the rest. */
function drawColliders(graph: MarkedGraph, group: readonly Triple[]): Triple[] {
  const keyOf = (from: number, to: number) => from * graph.size + to;
  const arrowsOf = (triples: readonly Triple[]) =>
    triples.flatMap(([a, middle, c]): Pair[] => [
      [a, middle],
      [c, middle],
    ]);
  const possible = group.filter(
    ([a, middle, c]) => !isDirected(graph, middle, a) && !isDirected(graph, middle, c),
  );
  const wanted = new Set(possible.length > 1 ? arrowsOf(possible).map(([from, to]) => keyOf(from, to)) : []);
  let drawn = possible.filter(
    ([a, middle, c]) => !wanted.has(keyOf(middle, a)) && !wanted.has(keyOf(middle, c)),
  );
  for (;;) {
    const arrows = arrowsOf(drawn).filter(([from, to]) => isUndirected(graph, from, to));
    const { oriented, conflicts } = orientTogether(graph, arrows);
    if (conflicts.length === 0) break;
    drawn = drawn.filter(([a, middle, c]) => isDirected(graph, a, middle) && isDirected(graph, c, middle));
    for (const [from, to] of oriented) setEdge(graph, from, to, TAIL, TAIL);
  }
  const kept = new Set(drawn);
  return group.filter((triple) => !kept.has(triple));
}

/**
 * Directs a skeleton in place: by knowledge, then at colliders from the best supported down, then by Meek's rules.
 * @param judge - Gives a verdict on each unshielded triple.
 */
export function orientPattern(
  graph: MarkedGraph,
  knowledge: ResolvedKnowledge,
  judge: (triples: readonly Triple[]) => Verdict[],
): Orientation {
  // An edge that is forbidden one way and closes a cycle the other way cannot stay.
  const impossible = orientByKnowledge(graph, knowledge).conflicts;
  removeEdges(graph, impossible);
  const isSettled = ([a, middle, c]: Triple) => isDirected(graph, a, middle) && isDirected(graph, c, middle);
  const verdicts = judge(unshieldedTriples(graph).filter((triple) => !isSettled(triple)));
  const conflicts = impossible.map((nodes): IndexedConflict => ({ type: "knowledge", nodes }));
  const allowed = verdicts.filter(({ triple, isCollider }) => {
    const [a, middle, c] = triple;
    const isForbidden = knowledge.isForbidden(a, middle) || knowledge.isForbidden(c, middle);
    if (isCollider && isForbidden) conflicts.push({ type: "knowledge", nodes: triple });
    return isCollider && !isForbidden;
  });
  for (const group of groupByStrength(allowed)) {
    for (const triple of drawColliders(graph, group)) conflicts.push({ type: "collider", nodes: triple });
  }
  const ambiguous = verdicts.filter(({ isCollider }) => isCollider === undefined).map(({ triple }) => triple);
  const isAmbiguous = tripleSet(ambiguous, graph.size);
  for (const pair of applyMeekRules(graph, { knowledge, isAmbiguous }).conflicts) {
    conflicts.push({ type: "direction", nodes: pair });
  }
  return { conflicts, ambiguous };
}

export interface PcOptions extends ConstraintOptions {
  /**
   * When a - b - c is a collider. `"sepset"`: b is not in the set that removed the edge between a and c.
   * The others retest every subset of either end's neighbors, and ask that b be in no separating set
   * (`"conservative"`), in under half (`"majority"`), or not in the one with the largest p-value (`"maxP"`).
   * Default `"majority"`, which measures the most accurate.
   */
  readonly colliders?: ColliderRule;
}

export interface PcResult extends ConstraintResult {
  readonly kind: "pcSearch";
}

/**
 * Finds the class of DAGs that fits the data's independences, assuming no hidden common causes.
 * The result does not depend on the order of rows or columns, and never has a directed cycle.
 *
 * @remarks
 * Booleans count as categories. A search takes at most 5,000 variables, counting dummies, and a million unshielded
 * triples. If `depth` or `maxTests` left larger conditioning sets untried, `limitReached` is true and a note says so.
 *
 * **Colliders.** In a triple a - b - c:
 *
 * | Rule | b is a collider when | Undecided when |
 * |---|---|---|
 * | `"sepset"` | It is not in the set that removed a - c. Of several sets of that size, the one with the largest p-value counts | The best sets tie and disagree |
 * | `"conservative"` | It is in no subset of a's or c's neighbors that separates them | It is in some |
 * | `"majority"` | It is in under half of those subsets | It is in exactly half |
 * | `"maxP"` | It is not in the one with the largest p-value | The best sets tie and disagree |
 *
 * Undecided triples are listed in `ambiguous`, and nothing is inferred from them.
 *
 * **Conflicts.** Colliders are drawn from the best supported down. One that contradicts knowledge, a better supported
 * collider or an equally supported one is not drawn. Where the orientation rules disagree or would close a cycle, the
 * edge stays undecided. `conflicts` lists each case. A graph with conflicts or ambiguous triples has
 * `unsettled: true`. With a few hundred rows, it often stands for no DAG exactly; `toDag` and `listDags` then keep
 * every arrow and add few colliders.
 *
 * **Knowledge.** Contradictory knowledge is refused before any test is run. A test never conditions on a tier later
 * than both of its ends. Forbidding both directions removes an edge, in `fci` too. An edge whose only permitted
 * direction would close a cycle is removed, and listed in `conflicts`.
 *
 * @param input - Data, moments or a test. Data gets Fisher's z for numbers, G² for categories, or else the mixed test.
 * @example
 * ```ts
 * pc(students, { knowledge: { tiers: [["prior"], ["posts", "logins"], ["exam"]] } }).graph;
 * ```
 * @see Spirtes, Glymour and Scheines (2000), "Causation, prediction, and search", section 5.4.2.
 */
export function pc(input: TestInput, options: PcOptions = {}): PcResult {
  const fields = { ...constraintFields(), colliders: optional(aColliderRule(), "majority") };
  const settings = parseOptions("pc", options, fields);
  const search = startSearch(chooseEngine(input, settings), settings);
  const skeleton = findSkeleton(search);
  const orientation = orientPattern(skeleton.graph, search.knowledge, (triples) =>
    judgeTriples(search, skeleton, triples, settings.colliders),
  );
  const result = constraintResult(search, skeleton, orientation, settings.colliders);
  const unsettled = result.conflicts.length + result.ambiguous.length > 0;
  return { kind: "pcSearch", ...result, graph: { ...result.graph, ...(unsettled && { unsettled }) } };
}
