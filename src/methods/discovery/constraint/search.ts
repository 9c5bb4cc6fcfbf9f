// What the constraint-based searches share: their options, their record of work and the adjacency search.

import { CausalError } from "../../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { aCount, aNumber, either, oneOf, optional, type Parsed } from "../../../core/schema.ts";
import { counted } from "../../../core/wording.ts";
import {
  type Knowledge,
  type ResolvedKnowledge,
  resolveKnowledge,
  wholeKnowledgeField,
} from "../../../graph/knowledge.ts";
import type { Lists } from "../../../graph/links.ts";
import { emptyMarks, type MarkedGraph, type Pair, removeEdges, setEdge, TAIL } from "../../../graph/marks.ts";
import { sum } from "../../../numeric/summary.ts";
import { checkVariableCount, type TestOptions, testFields } from "../../independence/sample.ts";
import { plainScanner, type Scanner, type TestEngine, type Visit } from "../../independence/test.ts";

/** How a search decides whether an unshielded triple a - b - c is the collider a --> b <-- c. */
export type ColliderRule = "sepset" | "conservative" | "majority" | "maxP";

/** The options of every search that runs on independence tests. */
export interface ConstraintOptions extends TestOptions, ProgressOptions {
  /** An edge goes when some test's p-value is above this. Default 0.05. */
  readonly alpha?: number;
  readonly knowledge?: Knowledge;
  /** The most variables that a test conditions on. Default: no limit. */
  readonly depth?: number;
  /** What a test with no degrees of freedom means: `"keep"` (default) the edge, or take it as `"independent"`. */
  readonly untestable?: "keep" | "independent";
  /**
   * The most tests for each size of conditioning set, from two up, in each stage. Past it, the variables with the
   * most neighbors are searched no deeper, and `limitReached` is set. Default: 80 million for Fisher's z,
   * and fewer in proportion for costlier tests.
   */
  readonly maxTests?: number;
}

export const aSignificanceLevel = () => aNumber({ above: 0, below: 1 });
export const aColliderRule = () => oneOf<ColliderRule>("sepset", "conservative", "majority", "maxP");
export const aLimit = () => either("a whole number, at least 0, or Infinity", aCount(), oneOf(Infinity));

export const constraintFields = () => ({
  alpha: optional(aSignificanceLevel(), 0.05),
  ...wholeKnowledgeField(),
  depth: optional(aLimit(), Infinity),
  untestable: optional(oneOf("keep", "independent"), "keep"),
  maxTests: optional(aLimit()),
  ...testFields(),
});

/** The default work for one size of conditioning set, in the units of `TestEngine.cost`. */
const WORK_PER_SIZE = 4e9;

export type ConstraintSettings = Parsed<ConstraintOptions, ReturnType<typeof constraintFields>>;

/** A set that makes two variables independent. */
export interface SeparatingSet {
  readonly given: readonly number[];
  readonly logPValue: number;
}

export function binomial(count: number, chosen: number): number {
  let ways = chosen <= count ? 1 : 0;
  for (let i = 1; i <= chosen && ways > 0; i++) ways = (ways * (count - chosen + i)) / i;
  return Math.round(ways);
}

/** One run of a constraint-based search: its test, its knowledge and its record of work. */
export class ConstraintSearch {
  readonly engine: TestEngine;
  readonly settings: ConstraintSettings;
  readonly knowledge: ResolvedKnowledge;
  readonly scanner: Scanner;
  readonly size: number;
  /** The variables around which the work limit cut the search short. */
  readonly limited = new Set<number>();
  /** Whether there were sets left to try beyond `depth`. */
  isDepthReached = false;
  readonly #isBeside: Uint8Array;

  constructor(engine: TestEngine, settings: ConstraintSettings, knowledge: ResolvedKnowledge) {
    this.engine = engine;
    this.settings = settings;
    this.knowledge = knowledge;
    this.scanner = engine.createScanner?.(settings) ?? plainScanner(engine, settings);
    this.size = engine.names.length;
    this.#isBeside = new Uint8Array(this.size);
  }

  /** Whether sets of this size may be tried. Ask only if there are some, since a refusal goes on record. */
  allowsSize(size: number): boolean {
    this.isDepthReached ||= size > this.settings.depth;
    return size <= this.settings.depth;
  }

  pairKey(a: number, b: number): number {
    return a < b ? a * this.size + b : b * this.size + a;
  }

  /** Whether knowledge allows no edge between a and b. */
  isExcluded(a: number, b: number): boolean {
    return this.knowledge.isForbidden(a, b) && this.knowledge.isForbidden(b, a);
  }

  isRequired(a: number, b: number): boolean {
    return this.knowledge.isRequired(a, b) || this.knowledge.isRequired(b, a);
  }

  /** Those of `nodes` that could help to separate x and y: nothing in a later tier than both causes either. */
  conditionsAmong(nodes: readonly number[], x: number, y: number): number[] {
    const { tierOf } = this.knowledge;
    const latest = tierOf[x] < 0 || tierOf[y] < 0 ? Infinity : Math.max(tierOf[x], tierOf[y]);
    const conditions: number[] = [];
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i];
      if (node !== x && node !== y && tierOf[node] <= latest) conditions.push(node);
    }
    return conditions;
  }

  /** Scans the subsets of `nodes` of one size, skipping those that lie within `tried`. */
  scanBeyond(
    x: number,
    y: number,
    nodes: readonly number[],
    tried: readonly number[],
    size: number,
    visit: Visit,
  ): boolean {
    if (nodes.length < size) return false;
    const isBeside = this.#isBeside;
    const conditions = this.conditionsAmong(nodes, x, y);
    for (let i = 0; i < tried.length; i++) isBeside[tried[i]] = 1;
    let leading = 0;
    for (let i = 0; i < conditions.length; i++) {
      const node = conditions[i];
      if (isBeside[node] === 1) continue;
      conditions[i] = conditions[leading];
      conditions[leading++] = node;
    }
    for (let i = 0; i < tried.length; i++) isBeside[tried[i]] = 0;
    return this.scanner.scan(x, y, conditions, size, leading, visit);
  }

  /** Scans each subset of one size of either list, once. Returns whether `visit` stopped it. */
  scanEither(
    x: number,
    y: number,
    nearX: readonly number[],
    nearY: readonly number[],
    size: number,
    visit: Visit,
  ): boolean {
    const conditions = this.conditionsAmong(nearX, x, y);
    if (this.scanner.scan(x, y, conditions, size, conditions.length, visit)) return true;
    return size > 0 && this.scanBeyond(x, y, nearY, nearX, size, visit);
  }

  /**
   * The highest cost at which a task may run, so that the cheapest tasks together stay within the work limit.
   * Tasks of equal cost run or wait together, so that no order matters. Sets of one or none are always tried.
   */
  affordableCost(costs: readonly number[], size: number): number {
    let left = this.settings.maxTests ?? WORK_PER_SIZE / this.engine.cost;
    if (size < 2 || sum(costs) <= left) return Infinity;
    for (const cost of Float64Array.from(costs).sort()) {
      left -= cost;
      if (left < 0) return Math.max(0, Math.min(cost - 1, cost * (1 - 1e-9)));
    }
    return Infinity;
  }
}

/** Sets up a search of all of a test's variables. */
export function startSearch(engine: TestEngine, settings: ConstraintSettings): ConstraintSearch {
  checkVariableCount(engine.names.length);
  const resolved = resolveKnowledge(settings.knowledge, engine.names);
  engine.checkDependencies?.();
  return new ConstraintSearch(engine, settings, resolved);
}

export interface Skeleton {
  readonly graph: MarkedGraph;
  /** For each pair a < b, at b (b - 1) / 2 + a: its p-value given nothing, if that removed its edge, or else 0. */
  readonly marginalPValues: number[];
  /** The other removed edges, by `pairKey`. */
  readonly separations: Map<number, SeparatingSet>;
  /** The lists from which the conditioning sets of each size were drawn. */
  readonly drawnFrom: Lists[];
}

export const trianglePlace = (a: number, b: number): number =>
  a < b ? (b * (b - 1)) / 2 + a : (a * (a - 1)) / 2 + b;

function joinDependentPairs(search: ConstraintSearch): Skeleton {
  const { scanner, size, knowledge } = search;
  const graph = emptyMarks(size);
  // A fraction makes the array one of unboxed doubles from the start.
  const marginalPValues: number[] = new Array((size * (size - 1)) / 2).fill(0.5);
  const none: number[] = [];
  let place = 0;
  const record = (_: readonly number[], score: number) => {
    marginalPValues[place] = scanner.pValue(score, 0);
    return true;
  };
  for (let b = 0; b < size; b++) {
    reportProgress(search.settings, "sets of 0", b, size);
    for (let a = 0; a < b; a++, place++) {
      marginalPValues[place] = 0;
      if (!knowledge.isEmpty && search.isExcluded(a, b)) continue;
      const isRequired = !knowledge.isEmpty && search.isRequired(a, b);
      if (isRequired || !scanner.scan(a, b, none, 0, 0, record)) setEdge(graph, a, b, TAIL, TAIL);
    }
  }
  return { graph, marginalPValues, separations: new Map(), drawnFrom: [graph.neighbors.map(() => none)] };
}

/** Refuses data on which no test so far had rows enough, rather than return a complete graph. */
export function checkTestable({ scanner: { tally }, engine }: ConstraintSearch): void {
  if (engine.rows === 0 || tally.tests === 0 || tally.untestable < tally.tests) return;
  throw new CausalError(
    "too-few-rows",
    `No pair of variables can be tested on ${counted(engine.rows, "row")}. Add rows, or fill in missing cells.`,
  );
}

/** Each variable's neighbors, or none for a variable whose subsets of this size are past the work limit. */
function affordableLists(search: ConstraintSearch, graph: MarkedGraph, size: number): Lists {
  const costs = graph.neighbors.map(({ length }, node) =>
    search.limited.has(node) ? 0 : length * binomial(length - 1, size),
  );
  const highest = search.affordableCost(costs, size);
  for (const [node, cost] of costs.entries()) if (cost > highest) search.limited.add(node);
  return graph.neighbors.map((list, node) => (search.limited.has(node) ? [] : list));
}

function thinEdges(search: ConstraintSearch, skeleton: Skeleton, lists: Lists, size: number): void {
  const { graph, separations } = skeleton;
  const removed: Pair[] = [];
  let key = 0;
  const record = (subset: readonly number[], score: number) => {
    separations.set(key, { given: subset.slice(), logPValue: Math.log(search.scanner.pValue(score, size)) });
    return true;
  };
  for (let a = 0; a < graph.size; a++) {
    reportProgress(search.settings, `sets of ${size}`, a, graph.size);
    for (const b of graph.neighbors[a]) {
      if (b < a || Math.max(lists[a].length, lists[b].length) <= size || search.isRequired(a, b)) continue;
      key = search.pairKey(a, b);
      if (search.scanEither(a, b, lists[a], lists[b], size, record)) removed.push([a, b]);
    }
  }
  removeEdges(graph, removed);
}

/**
 * PC-stable: starts from every allowed edge, and removes each whose ends some set of either one's neighbors separates.
 * @see Colombo and Maathuis (2014), "Order-independent constraint-based causal structure learning".
 */
export function findSkeleton(search: ConstraintSearch): Skeleton {
  const skeleton = joinDependentPairs(search);
  checkTestable(search);
  const hasSets = (lists: Lists, size: number) => lists.some(({ length }) => length > size);
  for (let size = 1; hasSets(skeleton.graph.neighbors, size) && search.allowsSize(size); size++) {
    const lists = affordableLists(search, skeleton.graph, size);
    if (!hasSets(lists, size)) break;
    skeleton.drawnFrom.push(lists);
    thinEdges(search, skeleton, lists, size);
  }
  return skeleton;
}
