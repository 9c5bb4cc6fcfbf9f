import { CausalError } from "../../../core/error.ts";
import { reportProgress } from "../../../core/progress.ts";
import { optional, parseOptions } from "../../../core/schema.ts";
import { isMoments, type Moments } from "../../../data/moments.ts";
import { makeTable } from "../../../data/table/build.ts";
import type { Data } from "../../../data/table/types.ts";
import { type Lists, sortTopologically } from "../../../graph/links.ts";
import {
  adjacentPairs,
  isAdjacent,
  isDirected,
  type MarkedGraph,
  type Pair,
  removeEdges,
  type Triple,
} from "../../../graph/marks.ts";
import { chooseEngine } from "../../independence/choose.ts";
import { isTest, type TestEngine } from "../../independence/test.ts";
import { noteLimits, type ScoreSearchOptions, scoreSearchFields } from "../score-search.ts";
import { chooseScore, scoreOfSample, searchWith } from "../scores/choose.ts";
import { excluding } from "../scores/families.ts";
import { isScore, type PreparedScore, readScoredSample } from "../scores/score.ts";
import { runGes } from "../search.ts";
import { TIE } from "./colliders.ts";
import { orientAncestral } from "./fci.ts";
import {
  type ConstraintSummary,
  nameSeparation,
  type Orientation,
  type Separation,
  summarizeSearch,
} from "./result.ts";
import {
  aLimit,
  aSignificanceLevel,
  binomial,
  type ConstraintSearch,
  type SeparatingSet,
  startSearch,
} from "./search.ts";

// A DAG mimics x --> m <-> y with x --> m --> y and a further edge x --> y, which shields the collider at m.
// Such an edge lies in a triangle, and vanishes once the false parent m is no longer conditioned on.

/** The most parents left out of one test. Each further one finds little, and lets more true edges cancel by chance. */
const MOST_DROPPED = 2;

/** An edge of the score-based search whose ends a test separates. */
interface Shield extends SeparatingSet {
  readonly ends: Pair;
}

/** The variables that may be a node's parents, split by whether tests show them to be causes. */
interface ParentCandidates {
  readonly causes: readonly number[];
  readonly doubtful: readonly number[];
}

/** The log p-value of a test that finds independence; -Infinity for dependence, or where the data cannot tell. */
function testSeparation(search: ConstraintSearch, a: number, c: number, given: readonly number[]): number {
  const { logPValue, pValue, testable } = search.engine.measure(a, c, given);
  search.scanner.tally.tests++;
  if (!testable) search.scanner.tally.untestable++;
  return testable && pValue > search.settings.alpha ? logPValue : -Infinity;
}

/** A parent that is needed to separate the node from one of its own parents is no collider, and so a true cause. */
function poolOf(search: ConstraintSearch, graph: MarkedGraph, node: number): ParentCandidates {
  const candidates = graph.neighbors[node]
    .filter((other) => !isDirected(graph, node, other))
    .sort((a, b) => a - b);
  const screensOff = (parent: number) =>
    graph.neighbors[parent].some(
      (far) =>
        isDirected(graph, far, parent) &&
        !isAdjacent(graph, far, node) &&
        testSeparation(search, far, node, excluding(candidates, parent)) === -Infinity,
    );
  const causes = candidates.filter((parent) => isDirected(graph, parent, node) && screensOff(parent));
  return { causes, doubtful: candidates.filter((other) => !causes.includes(other)) };
}

/** The best separating set among those that leave a few doubtful parents out of one of the pools. */
function separate(search: ConstraintSearch, [a, c]: Pair, pools: readonly ParentCandidates[]): Shield {
  let best: Shield = { ends: [a, c], given: [], logPValue: -Infinity };
  const visit = (causes: readonly number[], kept: readonly number[], first: number, drops: number) => {
    const given = [...causes, ...kept];
    const logPValue = testSeparation(search, a, c, given);
    if (logPValue > best.logPValue + TIE) best = { ends: best.ends, given, logPValue };
    for (let i = first; i < kept.length && drops > 0; i++)
      visit(causes, excluding(kept, kept[i]), i, drops - 1);
  };
  const withoutEnds = (nodes: readonly number[]) => nodes.filter((node) => node !== a && node !== c);
  for (const { causes, doubtful } of pools)
    visit(withoutEnds(causes), withoutEnds(doubtful), 0, MOST_DROPPED);
  return best;
}

/** Tests the edges of a class that lie in a triangle, each at the ends to which it may point. */
function findShields(search: ConstraintSearch, graph: MarkedGraph): Shield[] {
  const known: ParentCandidates[] = [];
  const poolAt = (node: number) => {
    known[node] ??= poolOf(search, graph, node);
    return known[node];
  };
  const headsOf = ([a, c]: Pair) => (isDirected(graph, a, c) ? [c] : isDirected(graph, c, a) ? [a] : [a, c]);
  const edges = adjacentPairs(graph).filter(
    ([a, c]) => !search.isRequired(a, c) && graph.neighbors[a].some((middle) => isAdjacent(graph, middle, c)),
  );
  const pools = edges.map((edge) => headsOf(edge).map(poolAt));
  const costs = pools.map((some) =>
    some.reduce((sum, { doubtful }) => sum + 1 + binomial(doubtful.length + 1, MOST_DROPPED), 0),
  );
  const highest = search.affordableCost(costs, MOST_DROPPED);
  return edges.flatMap((edge, index) => {
    reportProgress(search.settings, "shields", index, edges.length);
    if (costs[index] <= highest)
      return [separate(search, edge, pools[index])].filter(({ logPValue }) => logPValue > -Infinity);
    for (const head of headsOf(edge)) search.limited.add(head);
    return [];
  });
}

export interface FciLiteOptions extends ScoreSearchOptions {
  /** An edge in a triangle goes when some test's p-value is above this. Default 0.01. */
  readonly alpha?: number;
  /** The most tests of such edges. Past it the costliest edges stay untested, and a note says so. Default 500,000. */
  readonly maxTests?: number;
}

export interface FciLiteResult extends ConstraintSummary {
  readonly kind: "fciLiteSearch";
  /** The edges of the score-based search that a test removed: the signs of a hidden common cause. */
  readonly separations: readonly Separation[];
}

/** For two variables that the DAG does not join, a set that separates them in it: the later one's parents. */
function separatorIn(parents: Lists): (a: number, c: number) => readonly number[] {
  const places = new Int32Array(parents.length);
  for (const [place, node] of sortTopologically(parents).entries()) places[node] = place;
  return (a, c) => parents[places[a] > places[c] ? a : c];
}

/** Where a shield was too weak to enter the DAG, conditioning on the middle makes its ends dependent. */
function isMissedCollider(
  search: ConstraintSearch,
  [a, middle, c]: Triple,
  given: readonly number[],
): boolean {
  const separates = (set: readonly number[]) => testSeparation(search, a, c, set) > -Infinity;
  return separates(excluding(given, middle)) && !separates(given);
}

function orientThinned(
  search: ConstraintSearch,
  graph: MarkedGraph,
  parents: Lists,
  shields: readonly Shield[],
): Orientation {
  const removed = new Map(shields.map(({ ends, given }) => [search.pairKey(...ends), given]));
  const separator = separatorIn(parents);
  const isCollider = (a: number, middle: number, c: number) => {
    const given = removed.get(search.pairKey(a, c));
    if (given !== undefined) return !given.includes(middle);
    return !separator(a, c).includes(middle) || isMissedCollider(search, [a, middle, c], separator(a, c));
  };
  return orientAncestral(search, graph, isCollider);
}

/** Both read the same rows, converted once. */
function chooseScoreAndTest(data: Data | Moments, options: FciLiteOptions): [PreparedScore, TestEngine] {
  if (isScore(data) || isTest(data))
    throw new CausalError(
      "invalid-option",
      "fciLite needs both a score and a test, so it takes data or moments.",
    );
  if (isMoments(data)) return [chooseScore(data, options), chooseEngine(data, options)];
  const sample = readScoredSample(data, options);
  const table = makeTable(sample.names, sample.columns);
  return [scoreOfSample(sample, options.penalty), chooseEngine(table, { ...options, columns: sample.nodes })];
}

/**
 * Finds a partial ancestral graph, as `fci` does, from a score-based search and a few tests. The search's DAG is
 * thinned where a test shows that an edge only stands in for a hidden common cause; Zhang's rules R0-R4 and
 * R8-R10 then set the marks. It assumes no selection bias.
 *
 * @remarks
 * It runs `ges`, then tests the edges in triangles, leaving out up to two parents that may be false. `separations`
 * lists the removed edges.
 *
 * @example
 * ```ts
 * fciLite(data, { ranks: true }).graph.edges.filter(({ type }) => type === "<->");
 * ```
 * @see Ogarrio, Spirtes and Ramsey (2016), "A hybrid causal search algorithm for latent variable models", PGM.
 */
export function fciLite(data: Data | Moments, options: FciLiteOptions = {}): FciLiteResult {
  const settings = parseOptions("fciLite", options, {
    ...scoreSearchFields(),
    alpha: optional(aSignificanceLevel(), 0.01),
    maxTests: optional(aLimit(), 500_000),
  });
  const [score, engine] = chooseScoreAndTest(data, settings);
  const search = startSearch(engine, { ...settings, untestable: "keep", depth: Infinity });
  const [used, found] = searchWith(score, (indexed) => runGes(indexed, search.knowledge, settings));
  const graph = found.pattern;
  const shields = findShields(search, graph);
  const shieldEdges = shields.map(({ ends }) => ends);
  removeEdges(graph, shieldEdges);
  const summary = summarizeSearch(search, graph, orientThinned(search, graph, found.parents, shields));
  return {
    kind: "fciLiteSearch",
    ...summary,
    separations: shields.map((shield) => nameSeparation(shield.ends, shield, score.names)),
    limitReached: summary.limitReached || found.limitReached,
    notes: [
      ...score.notes,
      ...summary.notes.filter((note) => !engine.notes.includes(note)),
      ...noteLimits(used, found, settings.maxSteps),
    ],
  };
}
