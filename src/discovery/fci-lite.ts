import { CausalError } from "../core/error.ts";
import { checkOptions } from "../core/options.ts";
import { type Lists, sortTopologically } from "../graph/links.ts";
import { adjacentPairs, isAdjacent, type MarkedGraph, type Pair } from "../graph/marks.ts";
import { orientPag, type Triple } from "../graph/pag-orient.ts";
import { chooseEngine } from "../independence/choose.ts";
import type { TestEngine } from "../independence/engine.ts";
import { isTest } from "../independence/test.ts";
import { makeTable } from "../table/build.ts";
import { isMoments, type Moments } from "../table/moments.ts";
import type { Data } from "../table/types.ts";
import { Ballot, retest } from "./constraint-colliders.ts";
import { type ConstraintSummary, type Orientation, type Separation, summarize } from "./constraint-result.ts";
import { type ConstraintSearch, readSettings, startSearch } from "./constraint-search.ts";
import { removeEdges } from "./constraint-skeleton.ts";
import { isScore, type PreparedScore } from "./score.ts";
import {
  checkMaxSteps,
  chooseScore,
  noteLimits,
  SCORE_SEARCH_KEYS,
  type ScoreSearchOptions,
  scoreOfSample,
} from "./score-choose.ts";
import { excluding } from "./score-indexed.ts";
import { readScoredSample } from "./score-sample.ts";
import { runGes } from "./score-search.ts";

export interface FciLiteOptions extends ScoreSearchOptions {
  /** An edge in a triangle goes when some test's p-value is above this. Default 0.05. */
  readonly alpha?: number;
  /** The most variables that a test conditions on. Default 4. */
  readonly depth?: number;
  /** As in `fci`. */
  readonly maxTests?: number;
}

export interface FciLiteResult extends ConstraintSummary {
  readonly kind: "fciLiteSearch";
  /** The edges of the score-based search that a test removed: the signs of a hidden common cause. */
  readonly separations: readonly Separation[];
}

/**
 * A DAG can mimic a hidden common cause only with further edges, each of which shields a collider.
 * So only edges in a triangle are tested. Returns the ballots of those that some set separates.
 */
function findShields(search: ConstraintSearch, graph: MarkedGraph): Ballot[] {
  const ballots: Ballot[] = [];
  for (const [a, c] of adjacentPairs(graph)) {
    const middles = graph.neighbors[a].filter((middle) => isAdjacent(graph, middle, c));
    if (middles.length > 0 && !search.isRequired(a, c)) ballots.push(new Ballot(a, c));
  }
  retest(search, ballots, graph.neighbors);
  return ballots.filter(({ best }) => best !== undefined);
}

/** For two variables that the DAG does not join, a set that separates them in it: the later one's parents. */
function separatorIn(parents: Lists): (a: number, c: number) => readonly number[] {
  const children = parents.map((): number[] => []);
  for (const [child, list] of parents.entries()) for (const parent of list) children[parent].push(child);
  const places = new Int32Array(parents.length);
  for (const [place, node] of sortTopologically({ parents, children }).entries()) places[node] = place;
  return (a, c) => parents[places[a] > places[c] ? a : c];
}

/** Where a shield was too weak to enter the DAG, conditioning on the middle makes its ends dependent. */
function isMissedCollider(
  search: ConstraintSearch,
  [a, middle, c]: Triple,
  given: readonly number[],
): boolean {
  const { engine, settings } = search;
  search.scanner.tally.tests++;
  if (engine.measure(a, c, given).pValue > settings.alpha) return false;
  search.scanner.tally.tests++;
  const { pValue, testable } = engine.measure(a, c, excluding(given, middle));
  return testable && pValue > settings.alpha;
}

function orientThinned(
  search: ConstraintSearch,
  graph: MarkedGraph,
  parents: Lists,
  shields: readonly Ballot[],
): Orientation {
  const removed = new Map(shields.map(({ a, c, best }) => [search.pairKey(a, c), best?.given]));
  const separator = separatorIn(parents);
  const isCollider = (a: number, middle: number, c: number) => {
    const given = removed.get(search.pairKey(a, c));
    if (given !== undefined) return !given.includes(middle);
    return !separator(a, c).includes(middle) || isMissedCollider(search, [a, middle, c], separator(a, c));
  };
  const { ambiguous, conflicts } = orientPag(graph, { knowledge: search.knowledge, isCollider });
  return {
    ambiguous,
    conflicts: conflicts.map((nodes) => ({
      type: search.isRequired(...nodes) ? "knowledge" : "direction",
      nodes,
    })),
  };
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
  return [
    scoreOfSample(sample, options.penalty),
    chooseEngine(table, { columns: sample.nodes, missing: options.missing }),
  ];
}

/**
 * Finds a partial ancestral graph, as `fci` does, from a score-based search and a few tests. The search's DAG is
 * thinned where a test shows that an edge only stands in for a hidden common cause; Zhang's rules R0-R4 and
 * R8-R10 then set the marks. It assumes no selection bias.
 *
 * @see Ogarrio, Spirtes and Ramsey (2016), "A hybrid causal search algorithm for latent variable models", PGM.
 */
export function fciLite(data: Data | Moments, options: FciLiteOptions = {}): FciLiteResult {
  checkOptions("fciLite", options, [...SCORE_SEARCH_KEYS, "alpha", "depth", "maxTests"]);
  const settings = readSettings({ ...options, depth: options.depth ?? 4 });
  const maxSteps = checkMaxSteps(options);
  const [score, engine] = chooseScoreAndTest(data, options);
  const search = startSearch(engine, settings, options.knowledge);
  const found = runGes(score.indexed, search.knowledge, { ...options, maxSteps });
  const graph = found.pattern;
  const shields = findShields(search, graph);
  removeEdges(
    graph,
    shields.map(({ a, c }): Pair => [a, c]),
  );
  const summary = summarize(search, graph, orientThinned(search, graph, found.parents, shields));
  return {
    kind: "fciLiteSearch",
    ...summary,
    separations: shields.flatMap((ballot) => describeShield(ballot, score.names)),
    limitReached: summary.limitReached || found.limitReached,
    notes: [
      ...score.notes,
      ...summary.notes.filter((note) => !engine.notes.includes(note)),
      ...noteLimits(score, found, maxSteps),
    ],
  };
}

function describeShield({ a, c, best }: Ballot, names: readonly string[]): Separation[] {
  if (best === undefined) return [];
  const given = best.given.map((node) => names[node]).sort();
  return [{ x: names[a], y: names[c], given, pValue: Math.exp(best.logPValue) }];
}
