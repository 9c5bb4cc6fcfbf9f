import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { checkNumber } from "../../../core/options.ts";
import { PROGRESS_KEYS, type ProgressOptions } from "../../../core/progress.ts";
import { isMoments, type Moments } from "../../../data/moments.ts";
import type { Data } from "../../../data/table/types.ts";
import type { Graph } from "../../../graph/graph.ts";
import type { Knowledge } from "../../../graph/knowledge.ts";
import { fromMarks } from "../../../graph/marks.ts";
import { fitGlm } from "../../../model/glm.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import { categoriesOf, expandColumn } from "../../independence/blocks.ts";
import type { Sample } from "../../independence/sample.ts";
import { isTest } from "../../independence/test.ts";
import { MAX_CLIQUES } from "../ges/moves.ts";
import { type IndexedSearch, MAX_STEPS } from "../search.ts";
import { prepareBdeu } from "./bdeu.ts";
import {
  checkPenalty,
  covarianceOfMoments,
  covarianceOfSample,
  defaultPenalties,
  levelCountsOf,
  type Penalties,
  prepareBic,
  scoreOfCovariance,
  steadyRareLevels,
} from "./bic.ts";
import type { IndexedScore } from "./indexed.ts";
import {
  isScore,
  type PreparedScore,
  prepareScore,
  readScoredSample,
  SCORED_KEYS,
  type Score,
  type ScoredColumns,
} from "./score.ts";

// BDeu fits every interaction of a category's causes, and so misses edges where causes simply add up. The mixed
// BIC has the opposite fault. Their values are on different scales, so a third measure chooses between their graphs.

/** Past these, the second search and its regressions would take far longer than the first. */
const MOST_ROWS = 20_000;
const MOST_LEVELS = 500;
/** Keeps slopes finite where a level is predicted perfectly. */
const RIDGE = 0.01;

/** The BIC of a category in which its parents add up: one logistic regression for each level, against the later ones. */
function additiveBic({ columns, names, rows }: Sample, node: number, parents: readonly number[]): number {
  const { codes, levels } = categoriesOf(columns[node], names[node]);
  const dummies = parents.flatMap((parent) => expandColumn(columns[parent], names[parent]));
  let score = 0;
  for (let level = 0; level < levels.length - 1; level++) {
    const kept = rowsWhere(rows, (row) => codes[row] >= level);
    const { logLikelihood } = fitGlm(
      dummies.map((dummy) => gather(dummy, kept)),
      Float64Array.from(kept, (row) => Number(codes[row] === level)),
      { family: "binomial", ridge: RIDGE },
    );
    score += logLikelihood - ((dummies.length + 1) * Math.log(rows)) / 2;
  }
  return score;
}

/** The mixed BIC as a rival to BDeu. A DAG is judged with each variable in the better of its two forms. */
function additiveRival(sample: Sample, bdeu: PreparedScore, penalties: Penalties): PreparedScore["rival"] {
  const levels = sample.columns.map(
    (column, index) => categoriesOf(column, sample.names[index]).levels.length,
  );
  if (sample.rows > MOST_ROWS || levels.reduce((total, count) => total + count) > MOST_LEVELS)
    return undefined;
  const input = covarianceOfSample(sample);
  const indexed = scoreOfCovariance(
    { ...input, covariance: steadyRareLevels(input, levelCountsOf(sample)) },
    penalties,
  );
  const judgeFamily = (node: number, parents: readonly number[]) =>
    Math.max(
      bdeu.indexed.local(node, parents),
      parents.length > 1
        ? additiveBic(sample, node, parents) - penalties.edgePenalty * parents.length
        : -Infinity,
    );
  return { score: { ...bdeu, method: "bic", indexed }, judgeFamily };
}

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
