import { checkNumber, checkOptions } from "../../../core/options.ts";
import type { Seed } from "../../../core/random.ts";
import { resolveKnowledge } from "../../../graph/knowledge.ts";
import {
  checkMaxSteps,
  chooseScore,
  describeScoreSearch,
  SCORE_SEARCH_KEYS,
  type ScoreInput,
  type ScoreSearchOptions,
  type ScoreSearchResult,
  searchWith,
} from "../scores/choose.ts";
import { runBoss } from "../search.ts";

export interface BossOptions extends ScoreSearchOptions {
  /** The number of random orders to start from; the best result is kept. Default: 5 for up to 30 variables, else 1. */
  readonly starts?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

export interface BossResult extends ScoreSearchResult {
  readonly kind: "bossSearch";
}

/**
 * Best order score search, which assumes no hidden common cause. It searches over causal orders, and so stays
 * accurate on dense graphs, where searches over edges get stuck.
 *
 * @example
 * boss(students, { knowledge: { tiers: [["prior"], ["posts", "views"], ["exam"]] } }).graph;
 * @see Andrews, Ramsey, Sanchez-Romero, Camchong and Kummerfeld (2023), "Fast scalable and accurate discovery of
 * DAGs using the best order score search and grow-shrink trees", NeurIPS.
 */
export function boss(input: ScoreInput, options: BossOptions = {}): BossResult {
  checkOptions("boss", options, [...SCORE_SEARCH_KEYS, "starts", "seed"]);
  if (options.starts !== undefined)
    checkNumber("starts", options.starts, { atLeast: 1, atMost: 1000, whole: true });
  const maxSteps = checkMaxSteps(options);
  const score = chooseScore(input, options);
  const knowledge = resolveKnowledge(options.knowledge, score.names);
  const [used, found] = searchWith(score, (indexed) => runBoss(indexed, knowledge, { ...options, maxSteps }));
  return { kind: "bossSearch", ...describeScoreSearch(used, found, maxSteps) };
}
