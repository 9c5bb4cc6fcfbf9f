// The graph of a study, and how much of it resamples of the students give again.
import type { Note } from "../core/note.ts";
import { reportProgress } from "../core/progress.ts";
import { scoreOfCovariance } from "../discovery/score-covariance.ts";
import { type IndexedSearch, runBoss } from "../discovery/score-search.ts";
import { resampleWeights } from "../evaluation/resample.ts";
import type { Graph } from "../graph/graph.ts";
import type { ResolvedKnowledge } from "../graph/knowledge.ts";
import { fromMarks, type MarkedGraph, marksOfParents } from "../graph/marks.ts";
import { covarianceOf } from "../numeric/covariance.ts";
import type { Columns } from "../numeric/least-squares.ts";
import type { Cohort } from "./cohort.ts";
import type { AnalyzeOptions } from "./options.ts";
import { tallyEdges } from "./stability.ts";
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
  const tally = tallyEdges(pattern);
  for (let replicate = 0; replicate < replicates; replicate++) {
    reportProgress(options, "resampling", replicate, replicates);
    const weights = resampleWeights(cohort.units, seed, replicate);
    const resampled = covarianceOf(imputations[replicate % imputations.length], weights).covariance;
    const found = search(resampled, 1, String(replicate)).pattern;
    tally.add(found);
    onReplicate({ covariance: resampled, pattern: found });
  }

  const { edges, settled } = tally.settle(names);
  const message =
    "The search for the graph ended at its work limit, so a better graph may exist. List fewer variables.";
  return {
    covariance,
    pattern,
    settled,
    graph: fromMarks(pattern, names),
    dag: fromMarks(marksOfParents(parents), names),
    edges,
    notes: limitReached ? [{ code: "limit-reached", message }] : [],
  };
}
