// The graph of a study, and how much of it resamples of the students give again.
import type { Note } from "../core/note.ts";
import { reportProgress } from "../core/progress.ts";
import { scoreOfCovariance } from "../discovery/score-covariance.ts";
import { type IndexedSearch, runBoss } from "../discovery/score-search.ts";
import { resampleWeights } from "../evaluation/resample.ts";
import { compareEdges, type Graph } from "../graph/graph.ts";
import type { ResolvedKnowledge } from "../graph/knowledge.ts";
import {
  adjacentPairs,
  copyMarks,
  edgeBetween,
  fromMarks,
  isAdjacent,
  isDirected,
  type MarkedGraph,
  marksOfParents,
  setEdge,
  TAIL,
} from "../graph/marks.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import type { Columns } from "../numeric/least-squares.ts";
import type { Cohort } from "./cohort.ts";
import type { AnalyzeOptions } from "./options.ts";
import type { StudyEdge } from "./types.ts";

/** A covariance matrix of the cohort's columns, with the graph found in it. */
export interface Replicate {
  readonly covariance: Float64Array;
  readonly pattern: MarkedGraph;
}

export interface Structure extends Replicate {
  readonly graph: Graph;
  readonly dag: Graph;
  readonly edges: StudyEdge[];
  /** The pattern, with only its settled edges directed. */
  readonly settled: MarkedGraph;
  readonly notes: Note[];
}

/** An arrow is settled when this share of the resamples that have its edge agree on it. */
const SETTLED_SHARE = 0.6;

function meanCovariance(imputations: readonly Columns[]): Float64Array {
  return imputations
    .map((columns) => covarianceOf(columns).covariance)
    .reduce((average, next, index) => average.map((value, at) => value + (next[at] - value) / (index + 1)));
}

/** @param onReplicate - Sees each resample, so that none need be kept. */
export function findStructure(
  cohort: Cohort,
  imputations: readonly Columns[],
  knowledge: ResolvedKnowledge,
  options: AnalyzeOptions,
  onReplicate: (replicate: Replicate) => void,
): Structure {
  const { seed = 0, replicates = 100 } = options;
  const names = cohort.variables.map(({ name }) => name);
  const blocks = cohort.variables.map(({ columns }) => columns);
  const search = (covariance: Float64Array, starts: number, stream: string): IndexedSearch =>
    runBoss(scoreOfCovariance({ covariance, rows: cohort.rows, blocks }), knowledge, {
      seed: `${seed} ${stream}`,
      starts,
    });

  const covariance = meanCovariance(imputations);
  const { pattern, parents, limitReached } = search(covariance, 5, "all");
  const tallies = adjacentPairs(pattern).map(([a, b]) => ({
    pair: isDirected(pattern, b, a) ? [b, a] : [a, b],
    joined: 0,
    agreed: 0,
  }));
  for (let replicate = 0; replicate < replicates; replicate++) {
    reportProgress(options, "resampling", replicate, replicates);
    const weights = resampleWeights(cohort.units, seed, replicate);
    const resampled = covarianceOf(imputations[replicate % imputations.length], weights).covariance;
    const found = search(resampled, 1, String(replicate)).pattern;
    for (const tally of tallies) {
      const [from, to] = tally.pair;
      tally.joined += Number(isAdjacent(found, from, to));
      tally.agreed += Number(isDirected(found, from, to));
    }
    onReplicate({ covariance: resampled, pattern: found });
  }

  const settled = copyMarks(pattern);
  const edges = tallies.map(({ pair: [from, to], joined, agreed }) => {
    const isSettled = isDirected(pattern, from, to) && agreed >= SETTLED_SHARE * joined;
    if (!isSettled) setEdge(settled, from, to, TAIL, TAIL);
    return { ...edgeBetween(pattern, names, from, to), stability: joined / replicates, settled: isSettled };
  });
  const message =
    "The search for the graph ended at its work limit, so a better graph may exist. List fewer variables.";
  return {
    covariance,
    pattern,
    settled,
    graph: fromMarks(pattern, names),
    dag: fromMarks(marksOfParents(parents), names),
    edges: edges.sort(compareEdges),
    notes: limitReached ? [{ code: "limit-reached", message }] : [],
  };
}
