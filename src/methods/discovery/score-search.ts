// `ges` and `boss`, with the options and the result that all score-based searches share.

import type { Note } from "../../core/note.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { type SeedOptions, seedField } from "../../core/random.ts";
import { aCount, aFlag, optional, parseOptions } from "../../core/schema.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Knowledge, ResolvedKnowledge } from "../../graph/knowledge.ts";
import { resolveKnowledge, wholeKnowledgeField } from "../../graph/knowledge.ts";
import { fromMarks } from "../../graph/marks.ts";
import { MAX_CLIQUES } from "./ges/moves.ts";
import { aPenalty } from "./scores/bic.ts";
import { chooseScore, type ScoreInput, searchWith } from "./scores/choose.ts";
import type { IndexedScore } from "./scores/families.ts";
import { type PreparedScore, type ScoredColumns, scoredFields } from "./scores/score.ts";
import { type IndexedSearch, MAX_STEPS, runBoss, runGes } from "./search.ts";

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

export const scoreSearchFields = () => ({
  ...wholeKnowledgeField(),
  penalty: optional(aPenalty()),
  maxSteps: optional(aCount(1, 5_000_000), MAX_STEPS),
  ...scoredFields(),
  ...progressFields(),
});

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

export function scoreSearchResult(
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

function runScoreSearch<Settings extends ScoreSearchOptions & { maxSteps: number }>(
  input: ScoreInput,
  settings: Settings,
  run: (score: IndexedScore, knowledge: ResolvedKnowledge, settings: Settings) => IndexedSearch,
): ScoreSearchResult {
  const score = chooseScore(input, settings);
  const knowledge = resolveKnowledge(settings.knowledge, score.names);
  const [used, found] = searchWith(score, (indexed) => run(indexed, knowledge, settings));
  return scoreSearchResult(used, found, settings.maxSteps);
}

export interface GesOptions extends ScoreSearchOptions {
  /** False runs Chickering's forward phase and then his backward phase, and nothing more. Default true. */
  readonly extended?: boolean;
}

export interface GesResult extends ScoreSearchResult {
  readonly kind: "gesSearch";
}

/**
 * Searches for the causal graph that fits best, among up to thousands of variables, assuming no hidden common cause.
 * This is greedy equivalence search. The extended form prefers deletions to reversals to insertions, and then escapes
 * local optima by forcing each edge out and climbing again. When that gains nothing, each variable with four or more
 * edges loses them all at once.
 *
 * @remarks
 * It takes data, moments or a score, of at most 5,000 columns. No result depends on the order of rows or columns, and
 * every graph that it visits obeys `knowledge`.
 *
 * By default a search uses the BIC with penalty 1. Above 10 variables each edge costs a further 2 ln(variables / 10).
 * That keeps chance edges rare among a thousand variables, and still finds weak effects among a dozen.
 *
 * Data with no number column is searched twice, with BDeu (sample size 1) and with the BIC, and `scoreMethod` says
 * whose graph and `score` were kept. The two graphs are compared with each variable in the better of two forms: a full
 * table by BDeu, or additive logistic regressions by BIC. BDeu runs alone above 20,000 rows or 500 levels in all.
 *
 * At `maxSteps` the search returns its best graph so far, sets `limitReached` and adds a note. At most 1,024 ways of
 * directing the undirected edges at one variable are tried; more also sets `limitReached`.
 *
 * @example
 * ```ts
 * ges(students, { knowledge: { tiers: [["prior"], ["posts", "views"], ["exam"]] } }).graph;
 * ```
 * @see Chickering (2002), "Optimal structure identification with greedy search", JMLR 3, 507–554.
 * @see Nazaret and Blei (2024), "Extremely greedy equivalence search", UAI.
 */
export function ges(input: ScoreInput, options: GesOptions = {}): GesResult {
  const fields = { ...scoreSearchFields(), extended: optional(aFlag(), true) };
  return { kind: "gesSearch", ...runScoreSearch(input, parseOptions("ges", options, fields), runGes) };
}

export interface BossOptions extends ScoreSearchOptions, SeedOptions {
  /** The number of random orders to start from; the best result is kept. Default: 5 for up to 30 variables, else 1. */
  readonly starts?: number;
}

export interface BossResult extends ScoreSearchResult {
  readonly kind: "bossSearch";
}

/**
 * Searches for the causal graph that fits best, assuming no hidden common cause. Best order score search moves each
 * variable to its best place in a causal order, and then runs a backward phase. So it stays accurate on dense graphs,
 * where searches over edges get stuck.
 *
 * @remarks
 * It takes data, moments or a score. The default score and the limits are those of `ges`.
 *
 * @example
 * ```ts
 * boss(students, { knowledge: { tiers: [["prior"], ["posts", "views"], ["exam"]] } }).graph;
 * ```
 * @see Andrews, Ramsey, Sanchez-Romero, Camchong and Kummerfeld (2023), "Fast scalable and accurate discovery of
 * DAGs using the best order score search and grow-shrink trees", NeurIPS.
 */
export function boss(input: ScoreInput, options: BossOptions = {}): BossResult {
  const fields = { ...scoreSearchFields(), starts: optional(aCount(1, 1000)), ...seedField() };
  return { kind: "bossSearch", ...runScoreSearch(input, parseOptions("boss", options, fields), runBoss) };
}
