// The trial that a study's report proposes.

import { attempt, CausalError } from "../../core/error.ts";
import { roundStep } from "../../core/number-format.ts";
import { trialPower } from "../../methods/designs/power/power.ts";
import { signOf } from "../advise/goal.ts";
import type { StudyEffect } from "../estimate/effects.ts";
import { MOST_TERMS, planTrial } from "../trial.ts";
import type { EffectStep } from "./steps.ts";

export interface NextTrial {
  /** The finding to test, as `planTrial` takes it, and the change to bring about. Null if there is none to test. */
  readonly behavior: string | null;
  readonly level: string | null;
  readonly change: number | null;
  /** The mean change of the outcome that the trial could show: the finding's or, without one, a small improvement. */
  readonly gain: number | null;
  /** In both arms together, for a power of 80%, if every student who gets the offer takes it up. */
  readonly students: number;
  /** Where no finding is tested because each needs too many students: the one that needs fewest. */
  readonly tooLarge: { readonly behavior: string; readonly students: number } | null;
}

/** In standard deviations: small, but large for a change to a course (Kraft 2020). */
const WORTHWHILE = 0.2;

type Finding = Omit<Parameters<typeof planTrial>[0], "effects"> & {
  readonly effects: readonly (StudyEffect & { readonly step: EffectStep })[];
};

/** A trial of any change to the course that is worth making. */
function planOpenTrial({ trialBasis, passFail }: Finding, sign: number): NextTrial | null {
  const { mean, sd, r2, attrition } = trialBasis;
  const room = !passFail ? Infinity : sign > 0 ? 1 - mean : mean;
  const gain = roundStep(Math.min(WORTHWHILE * sd, room / 2));
  const power = attempt(() => trialPower({ design: "individual", effect: gain / sd, r2 }));
  if (power instanceof CausalError || power.unitsNeeded === null) return null;
  return {
    behavior: null,
    level: null,
    change: null,
    gain: sign * gain,
    students: Math.ceil(power.unitsNeeded / (1 - attrition)),
    tooLarge: null,
  };
}

/** @param mayTry - Whether a behavior may be changed in the direction that helps. */
export function proposeTrial(study: Finding, mayTry: (position: number) => boolean): NextTrial | null {
  const { effects, trialBasis } = study;
  const sign = signOf(study.better);
  const open = planOpenTrial(study, sign);
  const most = Math.max(MOST_TERMS * trialBasis.students, open?.students ?? 0);
  const candidates = [...effects.keys()]
    .filter((at) => effects[at].supported && !effects[at].step.rare && mayTry(at))
    .sort((a, b) => Math.abs(effects[b].standardized) - Math.abs(effects[a].standardized));
  let tooLarge: NextTrial["tooLarge"] = null;
  for (const effect of candidates) {
    const { variable: behavior, level, estimate, step } = effects[effect];
    const change = sign * Math.sign(estimate) * step.size;
    const plan = attempt(() => planTrial(study, { behavior, level: level ?? undefined, change }));
    if (plan instanceof CausalError) continue;
    const { gain, students } = plan;
    if (students <= most) return { behavior, level, change, gain, students, tooLarge: null };
    if (!tooLarge || students < tooLarge.students) tooLarge = { behavior, students };
  }
  return open && { ...open, tooLarge };
}
