import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { checkNumber } from "../core/options.ts";
import { PROGRESS_KEYS, type ProgressOptions } from "../core/progress.ts";
import type { Graph } from "../graph/graph.ts";
import type { Knowledge } from "../graph/knowledge.ts";
import { fromMarks } from "../graph/marks.ts";
import type { Sample } from "../independence/sample.ts";
import { isTest } from "../independence/test.ts";
import { isMoments, type Moments } from "../table/moments.ts";
import type { Data } from "../table/types.ts";
import { prepareBdeu } from "./bdeu-score.ts";
import { checkPenalty, covarianceOfMoments, covarianceOfSample, prepareBic } from "./bic-score.ts";
import { MAX_CLIQUES } from "./ges-moves.ts";
import { isScore, type PreparedScore, prepareScore, type Score } from "./score.ts";
import { additiveRival } from "./score-additive.ts";
import { defaultPenalties, type Penalties } from "./score-covariance.ts";
import type { IndexedScore } from "./score-indexed.ts";
import { levelCountsOf, steadyRareLevels } from "./score-rare-levels.ts";
import { readScoredSample, SCORED_KEYS, type ScoredColumns } from "./score-sample.ts";
import { type IndexedSearch, MAX_STEPS } from "./score-search.ts";

/** What a score-based search reads: data, moments or a score. */
export type ScoreInput = Data | Moments | Score;

export interface ScoreSearchOptions extends ScoredColumns, ProgressOptions {
  readonly knowledge?: Knowledge;
  /**
   * Searches with `bicScore(data, { penalty })`. By default the penalty is 1, and each edge costs a further
   * 2 ln(variables / 10) above 10 variables; data with no number column is also searched with BDeu, and the
   * better graph is kept.
   */
  readonly penalty?: number;
  /** The search stops after this many steps, and says so. A step is about the work of scoring one parent set. Default 500,000. */
  readonly maxSteps?: number;
}

export const SCORE_SEARCH_KEYS = [
  "knowledge",
  "penalty",
  "maxSteps",
  ...SCORED_KEYS,
  ...PROGRESS_KEYS,
] as const;

export interface ScoreSearchResult {
  /** A class of DAGs: `-->` where all of them agree, given the knowledge, and `---` elsewhere. */
  readonly graph: Graph;
  readonly score: number;
  readonly scoreMethod: PreparedScore["method"];
  /** The rows that the score counts; null for a user's own score. */
  readonly rows: number | null;
  /** The work done, as `maxSteps` counts it. */
  readonly steps: number;
  readonly limitReached: boolean;
  readonly notes: readonly Note[];
}

export function choosePenalties(penalty: number | undefined, variables: number): Penalties {
  return penalty === undefined
    ? defaultPenalties(variables)
    : { penalty: checkPenalty(penalty), edgePenalty: 0 };
}

/** The given score, or the one that suits the columns' types and number. */
export function chooseScore(input: ScoreInput, options: ScoreSearchOptions): PreparedScore {
  if (isScore(input)) {
    const misplaced = (["penalty", ...SCORED_KEYS] as const).find((key) => options[key] !== undefined);
    if (misplaced === undefined) return prepareScore(input);
    throw new CausalError(
      "invalid-option",
      `With a score, give the option ${misplaced} to the score itself.`,
    );
  }
  if (isTest(input)) {
    throw new CausalError(
      "invalid-option",
      "Got a test where data, moments or a score is needed. Give a test to pc or fci.",
    );
  }
  if (isMoments(input)) {
    const covariance = covarianceOfMoments(input, options);
    return prepareBic(covariance, choosePenalties(options.penalty, covariance.names.length));
  }
  return scoreOfSample(readScoredSample(input, options), options.penalty);
}

export function scoreOfSample(sample: Sample, penalty: number | undefined): PreparedScore {
  const penalties = choosePenalties(penalty, sample.names.length);
  const isDiscrete = sample.gaps === null && sample.columns.every(({ type }) => type !== "number");
  if (isDiscrete && penalty === undefined) {
    const bdeu = prepareBdeu(sample, 1, penalties.edgePenalty);
    return { ...bdeu, rival: additiveRival(sample, bdeu, penalties) };
  }
  const input = covarianceOfSample(sample);
  return prepareBic(
    input,
    penalties,
    penalty === undefined ? steadyRareLevels(input, levelCountsOf(sample)) : undefined,
  );
}

/** A rival's graph must be this much more likely, in logs: odds of 20 to 1. */
const RIVAL_MARGIN = 3;

/** Searches with a score and with its rival, if it has one. Returns the better graph, and the score that found it. */
export function searchWith(
  score: PreparedScore,
  search: (indexed: IndexedScore) => IndexedSearch,
): [PreparedScore, IndexedSearch] {
  const found = search(score.indexed);
  const { rival } = score;
  if (rival === undefined) return [score, found];
  const other = search(rival.score.indexed);
  let gain = 0;
  for (const [node, parents] of other.parents.entries()) {
    if (parents.join() !== found.parents[node].join())
      gain += rival.judgeFamily(node, parents) - rival.judgeFamily(node, found.parents[node]);
  }
  return gain > RIVAL_MARGIN ? [rival.score, other] : [score, found];
}

export function checkMaxSteps({ maxSteps = MAX_STEPS }: ScoreSearchOptions): number {
  return checkNumber("maxSteps", maxSteps, { atLeast: 1, atMost: 5_000_000, whole: true });
}

/** Says which limits, if any, shaped a search's result. */
export function noteLimits({ indexed }: PreparedScore, found: IndexedSearch, maxSteps: number): Note[] {
  const notes: Note[] = [];
  if (found.limitReached) {
    const what =
      found.steps >= maxSteps
        ? `stopped at its limit of ${maxSteps} steps. Raise maxSteps or the penalty`
        : `tried only ${MAX_CLIQUES} ways to direct the edges at a densely connected variable. Raise the penalty`;
    notes.push({
      code: "limit-reached",
      message: `A better graph may exist: the search ${what}, or add knowledge.`,
    });
  }
  if (
    found.parents.some(
      (parents, node) => parents.length < indexed.size - 1 && indexed.isFull?.(node, parents),
    )
  ) {
    const message =
      "A variable has as many parents as the rows can support, so edges may be missing or spurious.";
    notes.push({ code: "few-rows", message });
  }
  return notes;
}

export function describeScoreSearch(
  score: PreparedScore,
  found: IndexedSearch,
  maxSteps: number,
): ScoreSearchResult {
  return {
    graph: { ...fromMarks(found.pattern, score.names), nodes: [...score.nodes] },
    score: found.score,
    scoreMethod: score.method,
    rows: score.rows,
    steps: found.steps,
    limitReached: found.limitReached,
    notes: [...score.notes, ...noteLimits(score, found, maxSteps)],
  };
}
