import { CausalError } from "../core/error.ts";
import { checkOptions } from "../core/options.ts";
import { type Lists, sortTopologically } from "../graph/links.ts";
import type { MarkedGraph } from "../graph/marks.ts";
import { removeEdges } from "../graph/marks.ts";
import { orientPag } from "../graph/pag-orient.ts";
import type { Triple } from "../graph/triples.ts";
import { chooseEngine } from "../independence/choose.ts";
import type { TestEngine } from "../independence/engine.ts";
import { isTest } from "../independence/test.ts";
import { makeTable } from "../table/build.ts";
import { isMoments, type Moments } from "../table/moments.ts";
import type { Data } from "../table/types.ts";
import {
  type ConstraintSummary,
  type Orientation,
  type Separation,
  summarizeSearch,
} from "./constraint-result.ts";
import { type ConstraintSearch, readSettings, startSearch } from "./constraint-search.ts";
import { findShields, type Shield, testSeparation } from "./fci-lite-shields.ts";
import { isScore, type PreparedScore } from "./score.ts";
import {
  checkMaxSteps,
  chooseScore,
  noteLimits,
  SCORE_SEARCH_KEYS,
  type ScoreSearchOptions,
  scoreOfSample,
  searchWith,
} from "./score-choose.ts";
import { excluding } from "./score-indexed.ts";
import { readScoredSample } from "./score-sample.ts";
import { runGes } from "./score-search.ts";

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
  const { ambiguous, conflicts } = orientPag(graph, { knowledge: search.knowledge, isCollider });
  return {
    ambiguous,
    conflicts: conflicts.map((nodes) => ({
      type: search.isRequired(...nodes) ? "knowledge" : "direction",
      nodes,
    })),
  };
}

function describeShield({ ends, given, logPValue }: Shield, names: readonly string[]): Separation {
  const [x, y] = ends.map((node) => names[node]);
  return { x, y, given: given.map((node) => names[node]).sort(), pValue: Math.exp(logPValue) };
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
  checkOptions("fciLite", options, [...SCORE_SEARCH_KEYS, "alpha", "maxTests"]);
  const settings = readSettings({
    ...options,
    alpha: options.alpha ?? 0.01,
    maxTests: options.maxTests ?? 500_000,
  });
  const maxSteps = checkMaxSteps(options);
  const [score, engine] = chooseScoreAndTest(data, options);
  const search = startSearch(engine, settings, options.knowledge);
  const [used, found] = searchWith(score, (indexed) =>
    runGes(indexed, search.knowledge, { ...options, maxSteps }),
  );
  const graph = found.pattern;
  const shields = findShields(search, graph);
  removeEdges(
    graph,
    shields.map(({ ends }) => ends),
  );
  const summary = summarizeSearch(search, graph, orientThinned(search, graph, found.parents, shields));
  return {
    kind: "fciLiteSearch",
    ...summary,
    separations: shields.map((shield) => describeShield(shield, score.names)),
    limitReached: summary.limitReached || found.limitReached,
    notes: [
      ...score.notes,
      ...summary.notes.filter((note) => !engine.notes.includes(note)),
      ...noteLimits(used, found, maxSteps),
    ],
  };
}
