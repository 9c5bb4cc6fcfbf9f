import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { reportProgress } from "../core/progress.ts";
import { quote } from "../core/wording.ts";
import { groupRows } from "../numeric/grouping.ts";
import { mean } from "../numeric/summary.ts";
import { chiSquareTail } from "../numeric/tails.ts";
import { infer } from "../regression/inference.ts";
import { checkVaries } from "../regression/model.ts";
import { readLabels } from "../table/read.ts";
import { attempt, runEstimator } from "./estimators.ts";
import type { Plan } from "./plan.ts";
import { type Prepared, type Sample, takeSample } from "./sample.ts";
import type { Effect, SubgroupEffect } from "./types.ts";

const MOST_SUBGROUPS = 50;

/** Cochran's Q. */
function testEqualEffects(subgroups: readonly SubgroupEffect[]): number {
  const precisions = subgroups.map(({ intervalSe }) => intervalSe ** -2);
  const pooled = mean(
    subgroups.map(({ estimate }) => estimate),
    precisions,
  );
  const q = subgroups.reduce((total, { estimate }, g) => total + precisions[g] * (estimate - pooled) ** 2, 0);
  return chiSquareTail(q, subgroups.length - 1);
}

function estimateSubgroup(
  sample: Sample,
  plan: Plan,
  level: string,
): { effect: SubgroupEffect; notes: readonly Note[] } {
  checkVaries(sample.outcome, plan.outcome);
  const { estimate, finish } = runEstimator(sample, plan);
  const { spread, details, notes = [] } = finish();
  return {
    effect: { level, rows: sample.rows - (details?.overlap?.trimmed ?? 0), ...infer(estimate, spread) },
    notes,
  };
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
  const subgroups: SubgroupEffect[] = [];
  const notes: Note[] = [];
  for (const [g, level] of levels.entries()) {
    const result = attempt(() =>
      estimateSubgroup(takeSample(sample, rows.subarray(starts[g], starts[g + 1])), plan, level),
    );
    const isRefused = result instanceof CausalError;
    if (!isRefused) subgroups.push(result.effect);
    for (const { code, message } of isRefused
      ? [{ code: "subgroup-left-out", message: result.message }]
      : result.notes) {
      notes.push({ code, message: `Where ${quote(by)} is ${quote(level)}: ${message}` });
    }
    reportProgress(plan, "subgroups", g + 1, levels.length);
  }
  const isTestable =
    !sample.clusters && subgroups.length > 1 && subgroups.every(({ intervalSe }) => intervalSe > 0);
  return { subgroups, ...(isTestable && { subgroupPValue: testEqualEffects(subgroups) }), notes };
}
