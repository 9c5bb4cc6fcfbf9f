// The graph of a study, and how much of it resamples of the students give again.
import type { Note } from "../core/note.ts";
import type { Graph } from "../graph/graph.ts";
import type { ResolvedKnowledge } from "../graph/knowledge.ts";
import { fromMarks, type MarkedGraph, marksOfParents } from "../graph/marks.ts";
import { scoreOfCovariance, steadyRareLevels } from "../methods/discovery/scores/bic.ts";
import { type IndexedSearch, runBoss } from "../methods/discovery/search.ts";
import { keepSuccesses, resampleWeights, runReplicates } from "../model/resample.ts";
import { correlationOf, covarianceOf } from "../numeric/covariance.ts";
import { normalScoresOf } from "../numeric/distributions/tails.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { cholesky, choleskyLogDeterminant } from "../numeric/linalg/cholesky.ts";
import { observedValues } from "../numeric/missing.ts";
import { sum } from "../numeric/summary.ts";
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

/** How much the columns tell of each other if they are Gaussian: -ln of their correlations' determinant. */
function dependenceOf(columns: Columns): number {
  const factor = cholesky(correlationOf(covarianceOf(columns).covariance, columns.length), columns.length);
  return factor ? -choleskyLogDeterminant(factor, columns.length) : -Infinity;
}

/**
 * Skewed counts often act through their logarithms, and a linear score then adds edges to make up for the bend.
 * So the search runs on normal scores of the ranks wherever those show more linear dependence than the values do.
 */
function straighten({ variables }: Cohort, imputations: readonly Columns[]): readonly Columns[] {
  const numbers = variables.flatMap(({ levels, columns }) => (levels ? [] : columns));
  // Imputations share their complete columns, so each of those is ranked once.
  const ranked = (copies: readonly Columns[]) => {
    const distinct = [...new Set(copies.flatMap((columns) => numbers.map((column) => columns[column])))];
    const scores = new Map(normalScoresOf(distinct).map((values, index) => [distinct[index], values]));
    return copies.map((columns) => columns.map((values) => scores.get(values) ?? values));
  };
  const [first] = imputations;
  return dependenceOf(ranked([first])[0]) > dependenceOf(first) ? ranked(imputations) : imputations;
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
  const levelCounts = cohort.variables.map(({ levels, values }) => {
    const counts = levels ? values.map((dummy) => sum(observedValues(dummy))) : [];
    return levels ? [observedValues(values[0]).length - sum(counts), ...counts] : [];
  });
  const search = (covariance: Float64Array, starts: number, stream: string): IndexedSearch => {
    const input = { covariance, rows: cohort.rows, blocks };
    const score = scoreOfCovariance({ ...input, covariance: steadyRareLevels(input, levelCounts) });
    return runBoss(score, knowledge, { seed: `${seed} ${stream}`, starts });
  };

  const searched = straighten(cohort, imputations);
  const { pattern, parents, limitReached } = search(meanCovariance(searched), 5, "all");
  const tally = tallyEdges(pattern);
  const tallyResample = (replicate: number) => {
    const weights = resampleWeights(cohort.units, seed, replicate);
    const resample = (copies: readonly Columns[]) =>
      covarianceOf(copies[replicate % copies.length], weights).covariance;
    const covariance = resample(imputations);
    const found = search(
      searched === imputations ? covariance : resample(searched),
      1,
      String(replicate),
    ).pattern;
    tally.add(found);
    onReplicate({ covariance, pattern: found });
    return true;
  };
  const { draws } = runReplicates(replicates, tallyResample, options, "resampling");
  const { notes } = keepSuccesses(draws, "Add students, or list fewer variables.");

  const { edges, settled } = tally.settle(names);
  const message =
    "The search for the graph ended at its work limit, so a better graph may exist. List fewer variables.";
  return {
    covariance: meanCovariance(imputations),
    pattern,
    settled,
    graph: fromMarks(pattern, names),
    dag: fromMarks(marksOfParents(parents), names),
    edges,
    notes: limitReached ? [...notes, { code: "limit-reached", message }] : notes,
  };
}
