// GES and BOSS on indexed variables.

import { CausalError } from "../../core/error.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { createRandom, type Random, type Seed } from "../../core/random.ts";
import { arrangeByTier, type ResolvedKnowledge } from "../../graph/knowledge.ts";
import { ARROW, emptyMarks, type MarkedGraph, setEdge, TAIL } from "../../graph/marks.ts";
import { GreedySearch } from "./ges/search.ts";
import { OrderSearch } from "./order-search.ts";
import { COMPELLED, EquivalenceClass } from "./scores/class.ts";
import { type EdgeRules, FamilyCache, type IndexedScore } from "./scores/families.ts";

/** The default limit on the steps of one search. */
export const MAX_STEPS = 500_000;

export interface IndexedSearch {
  /** The class: CPDAG, with what knowledge directs and all that this implies. */
  readonly pattern: MarkedGraph;
  /** Each variable's parents in one member of the class, which obeys the knowledge. */
  readonly parents: readonly (readonly number[])[];
  readonly score: number;
  readonly steps: number;
  readonly limitReached: boolean;
}

interface IndexedSearchOptions extends ProgressOptions {
  readonly maxSteps?: number;
}

export function edgeRulesOf(knowledge: ResolvedKnowledge): EdgeRules {
  const { size } = knowledge;
  const forbidden = new Uint8Array(size * size);
  const required = new Uint8Array(size * size);
  for (let from = 0; from < size && !knowledge.isEmpty; from++)
    for (let to = 0; to < size; to++) if (knowledge.isForbidden(from, to)) forbidden[from * size + to] = 1;
  for (const [from, to] of knowledge.required) required[from * size + to] = 1;
  return { forbidden, required };
}

export function createFamilies(score: IndexedScore, rules: EdgeRules, maxSteps = MAX_STEPS): FamilyCache {
  const families = new FamilyCache(score, rules, maxSteps);
  if (families.roots.every((root) => root.score > -Infinity)) return families;
  throw new CausalError(
    "too-few-rows",
    "A variable has more required parents than the data can support. Add rows, or require fewer edges.",
  );
}

export function describeClass(graph: EquivalenceClass): IndexedSearch {
  const { families, parents } = graph;
  const pattern = emptyMarks(graph.size);
  let score = 0;
  for (const [node, list] of parents.entries()) {
    score += families.find(node, list).score;
    for (const parent of list)
      setEdge(pattern, parent, node, TAIL, graph.label(parent, node) === COMPELLED ? ARROW : TAIL);
  }
  return { pattern, parents, score, steps: families.steps, limitReached: families.limitReached };
}

/** GES on indexed variables. Exact ties go to the lower index. */
export function runGes(
  score: IndexedScore,
  knowledge: ResolvedKnowledge,
  options: IndexedSearchOptions & { readonly extended?: boolean } = {},
): IndexedSearch {
  const families = createFamilies(score, edgeRulesOf(knowledge), options.maxSteps);
  const required = families.roots.map(({ parents }) => parents);
  const graph = new EquivalenceClass(families, required);
  const search = new GreedySearch(graph, options);
  if (options.extended ?? true) {
    search.climb();
    search.extend();
  } else {
    search.forward();
    search.backward();
  }
  return describeClass(graph);
}

/** Moves each required parent up to just before its first child. */
function placeRequiredFirst(order: readonly number[], families: FamilyCache): number[] {
  const placed = new Set<number>();
  const place = (node: number) => {
    if (placed.has(node)) return;
    for (const parent of families.roots[node].parents) place(parent);
    placed.add(node);
  };
  for (const node of order) place(node);
  return [...placed];
}

/** One run of BOSS from `order`, followed by the backward phase that makes it consistent. */
export function searchFromOrder(
  families: FamilyCache,
  order: readonly number[],
  random: Random,
  progress: ProgressOptions,
): EquivalenceClass {
  const search = new OrderSearch(families, placeRequiredFirst(order, families));
  search.improve(random, progress);
  const graph = new EquivalenceClass(families, search.dag());
  new GreedySearch(graph, progress).backward();
  return graph;
}

/** BOSS on indexed variables: the best of `starts` runs from random orders. */
export function runBoss(
  score: IndexedScore,
  knowledge: ResolvedKnowledge,
  options: IndexedSearchOptions & { readonly seed?: Seed; readonly starts?: number } = {},
): IndexedSearch {
  const families = createFamilies(score, edgeRulesOf(knowledge), options.maxSteps);
  const run = (start: number) => {
    const random = createRandom(options.seed, "boss", start);
    const order = arrangeByTier(random.shuffle([...families.roots.keys()]), knowledge.tierOf);
    return searchFromOrder(families, order, random, options);
  };
  const { starts = score.size <= 30 ? 5 : 1 } = options;
  let best = run(0);
  for (let start = 1; start < starts && !families.isExhausted(); start++) {
    const found = run(start);
    if (found.score() > best.score() + families.tolerance) best = found;
  }
  return describeClass(best);
}
