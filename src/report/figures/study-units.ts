// A study's effects in steps that a reader can picture.

import { formatNumber, roundStep } from "../../core/number-format.ts";
import type { Study, StudyEffect } from "../../study/types.ts";

interface EffectStep {
  /** Turns an effect per unit into the outcome's change per step; for a pass/fail outcome, in percentage points. */
  readonly factor: number;
  /** Such as "+10 percentage points" or "yes instead of no". */
  readonly text: string;
}

function sizeOfStep({ variables, model }: Study, { variable, sd }: StudyEffect): number | "share" {
  const formula = variables.find(({ name }) => name === variable)?.formula ?? "";
  const column = model.features.find(({ coding }) => coding.name === variable)?.columns[0];
  const isWithinOne = !column || (column.range[0] >= 0 && column.range[1] <= 1);
  if (formula.startsWith("share(") && isWithinOne) return "share";
  // Only a variable of zeros and ones has a variance as large as mean × (1 - mean).
  const isFlag = column && isWithinOne && column.sd ** 2 > 0.98 * column.mean * (1 - column.mean);
  const isCount = /^(count|distinct|sessions|streak)\([^/]*\)$/.test(formula);
  const isWhole = isCount || (column?.range.every(Number.isInteger) && !isWithinOne);
  return isFlag || !(sd > 0) ? 1 : Math.max(isWhole ? 1 : 0, roundStep(sd));
}

/** A round step near one standard deviation: a difference that is common between two students. */
export function stepOf(study: Study, effect: StudyEffect): EffectStep {
  const scale = study.passFail ? 100 : 1;
  if (effect.level !== null) return { factor: scale, text: `${effect.level} instead of ${effect.baseline}` };
  const size = sizeOfStep(study, effect);
  if (size === "share") return { factor: scale / 10, text: "+10 percentage points" };
  return { factor: scale * size, text: `+${formatNumber(size)}` };
}

export const scaleInterval = ([low, high]: readonly [number, number], factor: number): [number, number] => [
  low * factor,
  high * factor,
];

export const outcomeWords = ({ outcome, passFail }: { outcome: string; passFail: boolean }): string =>
  passFail ? "the chance of passing" : outcome;

/** Supported effects first, and the larger before the smaller. */
export function rankEffects({ effects }: Study): StudyEffect[] {
  return effects.toSorted(
    (a, b) =>
      Number(b.supported) - Number(a.supported) || Math.abs(b.standardized) - Math.abs(a.standardized),
  );
}
