import { checkFlag, checkOptions } from "../../../core/options.ts";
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
import { runGes } from "../search.ts";

export type { ScoreInput, ScoreSearchOptions, ScoreSearchResult };

export interface GesOptions extends ScoreSearchOptions {
  /** False runs Chickering's forward phase and then his backward phase, and nothing more. Default true. */
  readonly extended?: boolean;
}

export interface GesResult extends ScoreSearchResult {
  readonly kind: "gesSearch";
}

/**
 * Greedy equivalence search, which assumes no hidden common cause. The extended form prefers deletions and
 * reversals to insertions, and then escapes local optima by forcing edges out and climbing again.
 *
 * @example
 * ges(students, { knowledge: { tiers: [["prior"], ["posts", "views"], ["exam"]] } }).graph;
 * @see Chickering (2002), "Optimal structure identification with greedy search", JMLR 3, 507–554.
 * @see Nazaret and Blei (2024), "Extremely greedy equivalence search", UAI.
 */
export function ges(input: ScoreInput, options: GesOptions = {}): GesResult {
  checkOptions("ges", options, [...SCORE_SEARCH_KEYS, "extended"]);
  const extended = checkFlag("extended", options.extended ?? true);
  const maxSteps = checkMaxSteps(options);
  const score = chooseScore(input, options);
  const knowledge = resolveKnowledge(options.knowledge, score.names);
  const [used, found] = searchWith(score, (indexed) =>
    runGes(indexed, knowledge, { ...options, extended, maxSteps }),
  );
  return { kind: "gesSearch", ...describeScoreSearch(used, found, maxSteps) };
}
