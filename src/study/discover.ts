// The graph of a study, and how much of it resamples of the students give again.

import { CausalError } from "../core/error.ts";
import { type Note, noteIf } from "../core/note.ts";
import type { ProgressOptions } from "../core/progress.ts";
import { quote } from "../core/wording.ts";
import { columnNames } from "../data/table/read.ts";
import type { Graph } from "../graph/graph.ts";
import { type Knowledge, type ResolvedKnowledge, resolveKnowledge } from "../graph/knowledge.ts";
import { fromMarks, type MarkedGraph, marksOfParents } from "../graph/marks.ts";
import { scoreOfCovariance, steadyRareLevels } from "../methods/discovery/scores/bic.ts";
import type { IndexedScore } from "../methods/discovery/scores/families.ts";
import { runBoss } from "../methods/discovery/search.ts";
import { keepSuccesses, resampleWeights, runReplicates } from "../model/resample.ts";
import { correlationOf, covarianceOf } from "../numeric/covariance.ts";
import { normalScoresOf } from "../numeric/distributions/tails.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { cholesky, choleskyLogDeterminant } from "../numeric/linalg/cholesky.ts";
import { observedValues } from "../numeric/missing.ts";
import { sum } from "../numeric/summary.ts";
import type { Cohort } from "./measure/cohort.ts";
import type { StudyRole } from "./measure/variables.ts";
import { daysRead, type Measured } from "./measure/variables.ts";
import { DECIDING_SEED, DECIDING_SHARE, SEARCH_STEPS, WIDE } from "./policy.ts";
import { createResampledCovariance } from "./resampled-covariance.ts";
import type { Spec } from "./spec.ts";
import type { StudyEdge } from "./stability.ts";
import { tallyEdges } from "./stability.ts";
import { chooseFactors, climbFromEmpty, settleOutcome, withoutFactors } from "./wide-search.ts";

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

const SCORE_TIE = 1e-3;

function meanCovariance(imputations: readonly Columns[]): Float64Array {
  return imputations
    .map((columns) => covarianceOf(columns).covariance)
    .reduce((average, next, index) => average.map((value, at) => value + (next[at] - value) / (index + 1)));
}

/** How much the columns tell of each other if they are Gaussian: -ln of their correlations' determinant. */
export function dependenceOf(columns: Columns): number {
  const factor = cholesky(correlationOf(covarianceOf(columns).covariance, columns.length), columns.length);
  return factor ? -choleskyLogDeterminant(factor, columns.length) : -Infinity;
}

/**
 * Skewed counts often act through their logarithms, and a linear score then adds edges to make up for the curve.
 * So the search runs on normal scores of the ranks wherever those show more linear dependence than the values do.
 */
function chooseScale({ variables }: Cohort, imputations: readonly Columns[]): readonly Columns[] {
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
  centered: { imputations: readonly Columns[]; absorbed: number },
  knowledge: ResolvedKnowledge,
  spec: Spec,
  onReplicate: (replicate: Replicate) => void,
): Structure {
  const { seed, replicates } = spec;
  const { imputations, absorbed } = centered;
  const names = cohort.variables.map(({ name }) => name);
  const blocks = cohort.variables.map(({ columns }) => columns);
  const levelCounts = cohort.variables.map(({ levels, values }) => {
    const counts = levels ? values.map((dummy) => sum(observedValues(dummy))) : [];
    return levels ? [observedValues(values[0]).length - sum(counts), ...counts] : [];
  });
  const scoreOf = (covariance: Float64Array, factors: number) => {
    const input = { covariance, rows: cohort.rows - absorbed, blocks };
    return scoreOfCovariance({
      ...input,
      covariance: withoutFactors(steadyRareLevels(input, levelCounts), factors),
    });
  };

  const searched = chooseScale(cohort, imputations);
  const whole = meanCovariance(searched);
  const isWide = names.length > WIDE;
  const knownFor = (score: IndexedScore) =>
    isWide ? settleOutcome(score, knowledge, cohort.outcome) : knowledge;
  const searchWhole = (score: IndexedScore, progress: ProgressOptions) =>
    runBoss(score, knownFor(score), { ...progress, seed: `${DECIDING_SEED} all`, starts: 5 });
  function searchWide() {
    const progress = { onProgress: spec.onProgress, signal: spec.signal };
    const { factors, climbed } = chooseFactors(names.length, (count) => {
      const score = scoreOf(whole, count);
      return climbFromEmpty(score, knownFor(score), SEARCH_STEPS.sparse, progress);
    });
    const ordered = searchWhole(scoreOf(whole, factors), progress);
    // Along a long chain BOSS leaves stretches that point at each other, with false arrows.
    return { ...(climbed && climbed.score > ordered.score + SCORE_TIE ? climbed : ordered), factors };
  }
  const { pattern, parents, limitReached, factors } = isWide
    ? searchWide()
    : { ...searchWhole(scoreOf(whole, 0), {}), factors: 0 };
  const tally = tallyEdges(pattern);
  const covarianceUnder = createResampledCovariance(cohort.columns.length, cohort.rows);
  const tallyResample = (replicate: number) => {
    const decides = replicate < DECIDING_SHARE * replicates;
    const from = decides ? DECIDING_SEED : seed;
    const weights = resampleWeights(cohort.units, from, replicate);
    const resample = (copies: readonly Columns[]) =>
      covarianceUnder(copies[replicate % copies.length], weights);
    const covariance = resample(imputations);
    const score = scoreOf(searched === imputations ? covariance : resample(searched), factors);
    const found = (
      isWide
        ? climbFromEmpty(score, knownFor(score), SEARCH_STEPS.most, {})
        : runBoss(score, knowledge, { seed: `${from} ${replicate}`, starts: 1 })
    ).pattern;
    tally.add(found, decides);
    onReplicate({ covariance, pattern: found });
    return true;
  };
  const { draws } = runReplicates(replicates, tallyResample, spec, "resampling");
  const { notes } = keepSuccesses(draws, "Add students, or list fewer variables.");

  const { edges, settled } = tally.settle(names);
  const message =
    "The search for the graph ended at its work limit, so a better graph may exist. List fewer variables.";
  return {
    covariance: searched === imputations ? whole : meanCovariance(imputations),
    pattern,
    settled,
    graph: fromMarks(pattern, names),
    dag: fromMarks(marksOfParents(parents), names),
    edges,
    notes: [
      ...notes,
      ...noteIf(limitReached, "limit-reached", message),
      ...noteIf(
        factors > 0,
        "factors-removed",
        "Very many variables move together, so the graph shows only the links that go beyond what they share, and its fit as a path model says little. Effects are estimated from the variables as they are.",
      ),
    ],
  };
}

// The time order of a study, and the user's other knowledge, for the variables that remain.

interface StudyKnowledge {
  readonly tiers: string[][];
  /** By the cohort's variables. */
  readonly resolved: ResolvedKnowledge;
}

/** Marks follow one another, so each has its own tier. */
function defaultTiers({ variables }: Measured): string[][] {
  const named = (wanted: StudyRole) =>
    variables.filter(({ role }) => role === wanted).map(({ name }) => name);
  const apart = (role: StudyRole) => named(role).map((name) => [name]);
  return [named("background"), ...apart("mark"), named("history"), named("behavior"), ...apart("laterMark")];
}

/** Where the user's tiers leave them out, background goes first, and history just before the first behavior. */
function placeEarlier(tiers: readonly (readonly string[])[], { variables }: Measured): (readonly string[])[] {
  const unplaced = (wanted: StudyRole) =>
    variables
      .filter(({ name, role }) => role === wanted && !tiers.flat().includes(name))
      .map(({ name }) => name);
  const first = tiers.findIndex((tier) =>
    variables.some(({ name, role }) => role === "behavior" && tier.includes(name)),
  );
  return [unplaced("background"), ...tiers.toSpliced(Math.max(0, first), 0, unplaced("history"))];
}

/** No variable causes one whose days were over before its own began, unless the user says so. */
function backwardPairs({ variables }: Measured, { required = [] }: Knowledge): [string, string][] {
  const timed = variables.flatMap(({ name, expression, role }) =>
    expression !== null && role === "behavior" ? [{ name, ...daysRead(expression) }] : [],
  );
  const windowed = timed.filter(({ from, to }) => from < to);
  return windowed
    .flatMap((later) =>
      windowed.filter(({ to }) => to <= later.from).map(({ name }): [string, string] => [later.name, name]),
    )
    .filter(([from, to]) => !required.some((pair) => pair[0] === from && pair[1] === to));
}

function checkAllStudied(knowledge: Knowledge, measured: Measured, studied: readonly string[]): void {
  const unused = columnNames(measured.table).filter((name) => !studied.includes(name));
  resolveKnowledge(knowledge, [...studied, ...unused]);
  const { tiers = [], required = [], forbidden = [] } = knowledge;
  const stray = [...tiers, ...required, ...forbidden].flat().find((name) => unused.includes(name));
  if (stray === undefined) return;
  throw new CausalError(
    "invalid-option",
    `knowledge names ${quote(stray)}, which is not studied. List it under background, marks, behavior or laterMarks too.`,
  );
}

export function readKnowledge(
  knowledge: Knowledge | undefined = {},
  measured: Measured,
  cohort: Cohort,
): StudyKnowledge {
  const outcome = cohort.variables[cohort.outcome].name;
  const studied = [...measured.variables.map(({ name }) => name), outcome];
  checkAllStudied(knowledge, measured, studied);
  const given = knowledge.tiers ? placeEarlier(knowledge.tiers, measured) : defaultTiers(measured);
  const everyTier = given.flat().includes(outcome) ? given : [...given, [outcome]];
  // Contradictions count even where they involve a variable that was set aside.
  resolveKnowledge({ ...knowledge, tiers: everyTier }, studied);
  const names = cohort.variables.map(({ name }) => name);
  const remains = (name: string) => names.includes(name);
  const tiers = everyTier.map((tier) => tier.filter(remains)).filter((tier) => tier.length > 0);
  const [required, forbidden] = [
    knowledge.required,
    [...(knowledge.forbidden ?? []), ...backwardPairs(measured, knowledge)],
  ].map((pairs) => pairs?.filter((pair) => pair.every(remains)));
  return { tiers, resolved: resolveKnowledge({ tiers, required, forbidden }, names) };
}
