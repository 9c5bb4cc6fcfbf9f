// An effect within each level of a column, and the test that those effects are equal.

import { attempt, CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { reportProgress } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";
import { readLabels } from "../../data/table/read.ts";
import { checkVaries } from "../../model/frame.ts";
import { MOST_SUBGROUPS, testEqualEstimates } from "../../model/heterogeneity.ts";
import { infer } from "../../model/inference.ts";
import { groupRows } from "../../numeric/grouping.ts";
import { runEstimator } from "./estimators/run.ts";
import type { Plan } from "./plan.ts";
import { type EffectSample, type Prepared, takeSample } from "./sample.ts";
import type { Effect, SubgroupEffect } from "./types.ts";

interface Subgroup {
  readonly effect: SubgroupEffect;
  /** Each of its clusters' share of the error, and their numbers in the whole sample. */
  readonly influences: ArrayLike<number>;
  readonly ids: readonly number[];
  readonly notes: readonly Note[];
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
    const onProgress = () => reportProgress(plan, "subgroups", g, levels.length);
    const result = attempt(() =>
      estimateSubgroup(
        takeSample(sample, rows.subarray(starts[g], starts[g + 1])),
        { ...plan, onProgress },
        level,
      ),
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
  const subgroupPValue = testEqualEstimates(
    found.map(({ effect, influences, ids }) => ({ ...effect, influences, ids })),
    sample.clusters?.count,
  );
  if (subgroupPValue !== undefined) return { subgroups, subgroupPValue, notes };
  const message = `The clusters are too few to test whether ${subgroups.length} effects are equal. Merge levels of ${quote(by)}.`;
  return { subgroups, notes: [...notes, { code: "subgroups-untested", message }] };
}
