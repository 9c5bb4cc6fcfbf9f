import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { checkOptions } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { refuseConstant } from "../regression/model.ts";
import { keepComplete } from "../table/missing.ts";
import type { Data } from "../table/types.ts";
import { effectOfSample } from "./estimate.ts";
import { EFFECT_KEYS, planEffect } from "./plan.ts";
import { columnsInUse, prepareSample } from "./sample.ts";
import { findLevel, MOST_NUMBERED_LEVELS, readLevels } from "./treatment.ts";
import type { Effect, EffectOptions } from "./types.ts";

const MOST_CONTRASTED_LABELS = 50;

export interface EffectContrasts {
  readonly kind: "effectContrasts";
  /** One for each level other than `from`. Their intervals are not corrected for their number. */
  readonly contrasts: readonly Effect[];
  readonly notes: readonly Note[];
}

/** The effect of every level of a treatment against the level `from`, which is by default the first. */
export function estimateContrasts(data: Data, options: Omit<EffectOptions, "to">): EffectContrasts {
  checkOptions(
    "estimateContrasts",
    options,
    EFFECT_KEYS.filter((key) => key !== "to"),
  );
  const plan = planEffect(options, "estimateContrasts");
  const { table, notes } = keepComplete(data, columnsInUse(plan), plan.missing ?? "error");
  const { levels } = readLevels(table, plan.treatment);
  if (levels.length < 2) refuseConstant(plan.treatment);
  const most = typeof levels[0] === "number" ? MOST_NUMBERED_LEVELS : MOST_CONTRASTED_LABELS;
  if (levels.length > most) {
    throw new CausalError(
      "limit-exceeded",
      `${quote(plan.treatment)} has ${levels.length} values, and at most ${most} are contrasted. Cut it into levels.`,
    );
  }
  const from = levels[findLevel(plan.treatment, levels, plan.from) ?? 0];
  const contrasts = levels
    .filter((level) => level !== from)
    .map((to) => ({ ...plan, from, to }))
    .map((pair) => effectOfSample(prepareSample(data, pair), pair));
  return { kind: "effectContrasts", contrasts, notes };
}
