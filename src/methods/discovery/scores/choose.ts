// Picks the score that suits the input of a score-based search.

import { CausalError } from "../../../core/error.ts";
import { isMoments, type Moments } from "../../../data/moments.ts";
import type { Data } from "../../../data/table/types.ts";
import { fitGlm } from "../../../model/glm.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import { categoriesOf, expandColumn } from "../../independence/blocks.ts";
import type { TestSample } from "../../independence/sample.ts";
import { isTest } from "../../independence/test.ts";
import type { IndexedSearch } from "../search.ts";
import { prepareBdeu } from "./bdeu.ts";
import {
  covarianceOfMoments,
  covarianceOfSample,
  defaultPenalties,
  levelCountsOf,
  type Penalties,
  prepareBic,
  scoreOfCovariance,
  steadyRareLevels,
} from "./bic.ts";
import type { IndexedScore } from "./families.ts";
import {
  isScore,
  type PreparedScore,
  prepareScore,
  readScoredSample,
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
function additiveBic({ columns, names, rows }: TestSample, node: number, parents: readonly number[]): number {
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
function additiveRival(
  sample: TestSample,
  bdeu: PreparedScore,
  penalties: Penalties,
): PreparedScore["rival"] {
  const levelCounts = levelCountsOf(sample);
  if (sample.rows > MOST_ROWS || levelCounts.flat().length > MOST_LEVELS) return undefined;
  const input = covarianceOfSample(sample);
  const covariance = steadyRareLevels(input, levelCounts);
  const indexed = scoreOfCovariance({ ...input, covariance }, penalties);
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

export function choosePenalties(penalty: number | undefined, variables: number): Penalties {
  return penalty === undefined ? defaultPenalties(variables) : { penalty, edgePenalty: 0 };
}

/** The given score, or the one that suits the columns' types and number. */
export function chooseScore(input: ScoreInput, options: ScoredColumns & { penalty?: number }): PreparedScore {
  if (isScore(input)) {
    const misplaced = (["penalty", "columns", "missing", "ranks"] as const).find(
      (key) => options[key] !== undefined,
    );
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

export function scoreOfSample(sample: TestSample, penalty: number | undefined): PreparedScore {
  const penalties = choosePenalties(penalty, sample.names.length);
  const isDiscrete = sample.gaps === null && sample.columns.every(({ type }) => type !== "number");
  if (isDiscrete && penalty === undefined) {
    const bdeu = prepareBdeu(sample, 1, penalties.edgePenalty);
    return { ...bdeu, rival: additiveRival(sample, bdeu, penalties) };
  }
  const input = covarianceOfSample(sample);
  if (penalty !== undefined) return prepareBic(input, penalties);
  return prepareBic(input, penalties, steadyRareLevels(input, levelCountsOf(sample)));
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
