import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import type { Seed } from "../../core/random.ts";
import { seedField } from "../../core/random.ts";
import { aCount, aNameList, aText, checkValue, oneOf, optional, parseOptions } from "../../core/schema.ts";
import type { Data } from "../../data/table/types.ts";
import type { Graph } from "../../graph/graph.ts";
import { type Knowledge, knowledgeField, resolveKnowledge } from "../../graph/knowledge.ts";
import { scoreOfCovariance } from "../../methods/discovery/scores/bic.ts";
import { runBoss } from "../../methods/discovery/search.ts";
import { checkIndependent } from "../../model/fitted.ts";
import { keepSuccesses, resampleWeights, runReplicates } from "../../model/resample.ts";
import { holmAdjust } from "../../numeric/distributions/tails.ts";
import { findDependencies } from "../../numeric/linalg/cholesky.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { FAMILY_LEVEL } from "../policy.ts";
import { replicatesField } from "../spec.ts";
import type { StudyEdge } from "../stability.ts";
import { tallyEdges } from "../stability.ts";
import { fitDynamics, inferSlopes } from "./dynamics.ts";
import { readPanel } from "./panel.ts";

export interface AnalyzeWeeksOptions extends ProgressOptions {
  /** Up to 40 numeric columns that change from week to week, such as effort and results. */
  readonly variables: readonly string[];
  /** Default `"student"`. */
  readonly student?: string;
  /** The column of whole week numbers. Default `"week"`. */
  readonly week?: string;
  /** How many earlier weeks may act on a week, up to 4. Default 1. */
  readonly lags?: number;
  /** What is known of the order within one week. */
  readonly knowledge?: Knowledge;
  /** `"drop"` leaves out a week with a missing cell. Default `"error"`. */
  readonly missing?: "error" | "drop";
  /** Resamples of the students, from 20 to 10,000. Default 100. */
  readonly replicates?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

/** What one more unit of `from` does to the same student's `to`, `lag` weeks later, all other lags held fixed. */
export interface WeeklyEffect {
  readonly from: string;
  readonly to: string;
  readonly lag: number;
  readonly estimate: number;
  readonly interval: readonly [number, number];
  /** After Holm's correction. Below 0.025, the effect is `supported`. */
  readonly pValue: number;
  readonly supported: boolean;
}

export interface WeeklyStudy {
  readonly kind: "weeklyStudy";
  readonly students: number;
  /** The student weeks behind the estimates. */
  readonly rows: number;
  /** Earliest week first. A variable one week earlier is named like `"posts (week -1)"`. */
  readonly tiers: readonly (readonly string[])[];
  /** The edges into and within one week. */
  readonly graph: Graph;
  readonly edges: readonly StudyEdge[];
  readonly effects: readonly WeeklyEffect[];
  /** The pairs of which each has a supported effect on the other. */
  readonly feedback: readonly (readonly [string, string])[];
  readonly notes: readonly Note[];
}

/** Time gives the tiers; the user's knowledge applies within the last of them. */
function laggedKnowledge(
  tiers: readonly string[][],
  variables: readonly string[],
  knowledge: Knowledge | undefined,
): Knowledge {
  const { isForbidden } = resolveKnowledge(knowledge, variables);
  const forbidden = variables.flatMap((from, i) =>
    variables.flatMap((to, j) => (i !== j && isForbidden(i, j) ? [[from, to] as const] : [])),
  );
  return { tiers, forbidden, required: knowledge?.required };
}

function findFeedback(effects: readonly WeeklyEffect[], variables: readonly string[]): [string, string][] {
  const acts = (from: string, to: string) =>
    effects.some((effect) => effect.supported && effect.from === from && effect.to === to);
  return variables.flatMap((a, i) =>
    variables.slice(i + 1).flatMap((b): [string, string][] => (acts(a, b) && acts(b, a) ? [[a, b]] : [])),
  );
}

/**
 * Searches a row per student and week for what leads to what, so that feedback between effort and results can be
 * seen. Each student is compared only with their own other weeks, so no stable trait can pass for an effect.
 *
 * @remarks
 * Earlier weeks are earlier tiers, and each week's mean is removed. Lags are instrumented by the student's earlier
 * weeks, which avoids the bias of demeaning a short history. Errors and resamples are clustered by student. A student
 * needs `lags + 3` weeks to count.
 *
 * @example
 * ```ts
 * const weekly = constructVariables(events, { per: "week", variables: { posts: "count()", quiz: "mean(score)" } });
 * analyzeWeeks(weekly, { variables: ["posts", "quiz"], missing: "drop" }).feedback;
 * ```
 */
export function analyzeWeeks(data: Data, given: AnalyzeWeeksOptions): WeeklyStudy {
  const options = parseOptions("analyzeWeeks", given, {
    variables: aNameList(),
    student: optional(aText(), "student"),
    week: optional(aText(), "week"),
    lags: optional(aCount(1, 4), 1),
    missing: optional(oneOf("error", "drop"), "error"),
    ...knowledgeField(),
    ...replicatesField(),
    ...seedField(),
    ...progressFields(),
  });
  const { student, week, lags, missing, replicates, seed, onProgress, signal } = options;
  const variables = options.variables.toSorted(compareText);
  checkValue("The number of variables", variables.length, aCount(1, 40));
  const earlier = Array.from({ length: lags }, (_, lag) =>
    variables.map((name) => `${name} (week -${lag + 1})`),
  );
  const names = [...earlier.flat(), ...variables];
  checkDistinct([student, week, ...names], "the columns");
  const tiers = [...earlier.toReversed(), variables];
  const knowledge = resolveKnowledge(laggedKnowledge(tiers, variables, options.knowledge), names);

  reportProgress(options, "weeks", 0, 2);
  const panel = readPanel(data, { student, week, variables, lags, missing });
  reportProgress(options, "weeks", 1, 2);
  checkIndependent(findDependencies(crossProducts([...panel.lagged, ...panel.current]), names.length), names);
  const dynamics = fitDynamics(panel);
  if (!dynamics)
    throw new CausalError(
      "not-identified",
      "The weeks are too few to tell the lags apart. Add weeks, or use fewer variables.",
    );
  const { inferences, effectiveRows } = inferSlopes(panel, dynamics, options);
  const search = (covariance: Float64Array, starts: number) =>
    runBoss(
      scoreOfCovariance({ covariance, rows: effectiveRows, blocks: names.map((_, i) => [i]) }),
      knowledge,
      { seed, starts, ...(starts > 1 && { onProgress, signal }) },
    ).pattern;
  const tally = tallyEdges(search(dynamics.covariance, 5));
  const searchResample = (replicate: number) => {
    const resampled = fitDynamics(panel, resampleWeights(panel.units, seed, replicate));
    return resampled ? search(resampled.covariance, 1) : null;
  };
  const { draws, notes } = keepSuccesses(
    runReplicates(replicates, searchResample, options, "resampling").draws,
    "Add students, or leave out variables that few of them vary in.",
  );
  for (const pattern of draws) tally.add(pattern);
  const edges = tally.settle(names).edges.filter(({ to }) => variables.includes(to));

  const corrected = holmAdjust(inferences.map(({ pValue }) => pValue));
  const effects = inferences.map(({ estimate, interval }, at): WeeklyEffect => {
    const [to, column] = [Math.floor(at / panel.lagged.length), at % panel.lagged.length];
    const from = column % variables.length;
    const scale = panel.scales[to] / panel.scales[from];
    return {
      from: variables[from],
      to: variables[to],
      lag: Math.floor(column / variables.length) + 1,
      estimate: estimate * scale,
      interval: [interval[0] * scale, interval[1] * scale],
      pValue: corrected[at],
      supported: corrected[at] < FAMILY_LEVEL,
    };
  });
  return {
    kind: "weeklyStudy",
    students: panel.units.count,
    rows: panel.units.unitOfRow.length,
    tiers,
    graph: {
      nodes: tiers.flat(),
      edges: edges.map(({ from, to, type }) => ({ from, to, type })),
      latent: [],
    },
    edges,
    effects,
    feedback: findFeedback(effects, variables),
    notes: [...panel.notes, ...notes],
  };
}
