// An effect within each level of a column, and the test that those effects are equal.

import { attempt, CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { reportProgress } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";
import { readLabels } from "../../data/table/read.ts";
import { checkVaries } from "../../model/frame.ts";
import { infer, waldTest } from "../../model/inference.ts";
import { chiSquareTail } from "../../numeric/distributions/tails.ts";
import { groupRows } from "../../numeric/grouping.ts";
import { dot, mean, sum } from "../../numeric/summary.ts";
import { runEstimator } from "./estimators/run.ts";
import type { Plan } from "./plan.ts";
import { type EffectSample, type Prepared, takeSample } from "./sample.ts";
import type { Effect, SubgroupEffect } from "./types.ts";

const MOST_SUBGROUPS = 50;

interface Subgroup {
  readonly effect: SubgroupEffect;
  /** Each of its clusters' share of the error, and their numbers in the whole sample. */
  readonly influences: ArrayLike<number>;
  readonly ids: readonly number[];
  readonly notes: readonly Note[];
}

/**
 * Wald's test of the differences from the first subgroup. Estimates covary through the clusters that they share.
 * Undefined if the clusters are too few.
 * @see Tipton and Pustejovsky (2015), "Small-sample adjustments for tests of moderators and model fit using robust
 * variance estimation in meta-regression", for Hotelling's T² with degrees of freedom that match the total variance.
 */
function testClusteredEffects(subgroups: readonly Subgroup[], clusters: number): number | undefined {
  const [first, ...others] = subgroups.map(({ effect, influences, ids }) => {
    const shares = new Float64Array(clusters);
    for (const [position, id] of ids.entries()) shares[id] = influences[position];
    const scale = effect.intervalSe / Math.sqrt(dot(shares, shares));
    return shares.map((share) => share * scale);
  });
  const differences = others.map((shares) => shares.map((share, id) => share - first[id]));
  const covariance = Float64Array.from(differences.flatMap((a) => differences.map((b) => dot(a, b))));
  const effects = subgroups.map(({ effect }) => effect);
  const gaps = Float64Array.from(effects.slice(1), ({ estimate }) => estimate - effects[0].estimate);
  const count = gaps.length;
  const precision = sum(effects.map(({ intervalSe }) => intervalSe ** -2));
  const unsteadiness = sum(
    effects.map(({ intervalSe, df }) => (1 - intervalSe ** -2 / precision) ** 2 / (df ?? Infinity)),
  );
  // The first limit holds for subgroups in separate clusters, and the second where they share them.
  const df = Math.min(
    (count * (count + 1)) / (2 * unsteadiness),
    (clusters - 1) * mean(subgroups.map(({ effect, ids }) => (effect.df ?? Infinity) / (ids.length - 1))),
  );
  return waldTest(gaps, covariance, df - count + 1, (df - count + 1) / df)?.pValue;
}

/** Cochran's Q. */
function testEqualEffects(subgroups: readonly SubgroupEffect[]): number {
  const precisions = subgroups.map(({ intervalSe }) => intervalSe ** -2);
  const estimates = subgroups.map(({ estimate }) => estimate);
  const pooled = mean(estimates, precisions);
  const q = subgroups.reduce((total, { estimate }, g) => total + precisions[g] * (estimate - pooled) ** 2, 0);
  return chiSquareTail(q, subgroups.length - 1);
}

function estimateSubgroup(sample: EffectSample, plan: Plan, level: string): Subgroup {
  checkVaries(sample.outcome, plan.outcome);
  const { estimate, finish } = runEstimator(sample, plan);
  const { error, clusters = sample.clusters, details, notes = [] } = finish();
  const rows = sample.rows - (details?.overlap?.trimmed ?? 0);
  const effect = { level, rows, ...infer(estimate, error) };
  return { effect, influences: error.influences ?? [], ids: clusters?.ids ?? [], notes };
}

/** The same method within each level of `by`. */
export function estimateSubgroups(
  { sample, table }: Prepared,
  plan: Plan,
  by: string,
): Pick<Effect, "subgroups" | "subgroupPValue" | "notes"> {
  const { codes, levels } = readLabels(table, by);
  if (levels.length > MOST_SUBGROUPS) {
    throw new CausalError(
      "limit-exceeded",
      `${quote(by)} has ${levels.length} values, and by takes at most ${MOST_SUBGROUPS}. Cut it into levels.`,
    );
  }
  const { starts, rows } = groupRows(codes, levels.length);
  const found: Subgroup[] = [];
  const notes: Note[] = [];
  for (const [g, level] of levels.entries()) {
    const result = attempt(() =>
      estimateSubgroup(takeSample(sample, rows.subarray(starts[g], starts[g + 1])), plan, level),
    );
    const isRefused = result instanceof CausalError;
    if (!isRefused) found.push(result);
    const own: readonly Note[] = isRefused
      ? [{ code: "subgroup-left-out", message: result.message }]
      : result.notes;
    for (const { code, message } of own)
      notes.push({ code, message: `Where ${quote(by)} is ${quote(level)}: ${message}` });
    reportProgress(plan, "subgroups", g + 1, levels.length);
  }
  const subgroups = found.map(({ effect }) => effect);
  if (subgroups.length < 2 || !subgroups.every(({ intervalSe }) => intervalSe > 0))
    return { subgroups, notes };
  const subgroupPValue = sample.clusters
    ? testClusteredEffects(found, sample.clusters.count)
    : testEqualEffects(subgroups);
  if (subgroupPValue !== undefined) return { subgroups, subgroupPValue, notes };
  const message = `The clusters are too few to test whether ${subgroups.length} effects are equal. Merge levels of ${quote(by)}.`;
  return { subgroups, notes: [...notes, { code: "subgroups-untested", message }] };
}
