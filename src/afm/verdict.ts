import { CausalError } from "../core/error.ts";
import { checkNumber } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { logit } from "../numeric/logit.ts";
import { Z_95 } from "../numeric/tails.ts";
import type { SkillAdvice, SkillEstimates, SkillProgress } from "./types.ts";

export type Target = readonly [enough: number, mastered: number];

/** A curve is read only if this many students reach this opportunity. */
const FEWEST_STUDENTS = 10;
const FEWEST_OPPORTUNITIES = 3;
/** Over the practice that students get, "no learning" means a gain in logits below the first, and surely below the second. */
const SLIGHT_GAIN = 0.25;
const NOTABLE_GAIN = 1;

export function resolveTarget(target: Target = [0.8, 0.9]): Target {
  if (!Array.isArray(target) || target.length !== 2) {
    throw new CausalError(
      "invalid-option",
      `target must be two probabilities, as in [0.8, 0.9], got ${quote(target)}.`,
    );
  }
  const enough = checkNumber("target[0]", target[0], { above: 0, below: 1 });
  return [enough, checkNumber("target[1]", target[1], { atLeast: enough, below: 1 })];
}

/** The advice for a skill that students demonstrably learn, from where its slope leaves them. */
function weighPractice(final: number, slope: number, spare: number, [enough, mastered]: Target): SkillAdvice {
  if (final < enough) {
    return { verdict: "underPracticed", practiceChange: Math.ceil((logit(enough) - logit(final)) / slope) };
  }
  const surplus = Math.min(spare, Math.floor((logit(final) - logit(mastered)) / slope));
  return surplus >= 1
    ? { verdict: "overPracticed", practiceChange: -surplus }
    : { verdict: "good", practiceChange: 0 };
}

/** Whether a skill gets too much practice or too little (Cen, Koedinger and Junker 2006). */
export function judgeSkill(estimates: SkillEstimates, progress: SkillProgress, target: Target): SkillAdvice {
  const { slope, slopeSe, slip } = estimates;
  const unreadable: SkillAdvice = { verdict: "tooLittleData", practiceChange: null };
  if ((progress.curve[FEWEST_OPPORTUNITIES - 1]?.answers ?? 0) < FEWEST_STUDENTS) return unreadable;
  // Practice cannot remove slips, so the targets apply to the probability apart from them.
  const initial = progress.initialProbability / (1 - slip);
  const final = Math.min(1, progress.finalProbability / (1 - slip));
  const spare = Math.floor(progress.meanOpportunities - 1);
  if (Math.min(initial, final) >= target[1]) {
    return spare >= 1
      ? { verdict: "overPracticed", practiceChange: -spare }
      : { verdict: "good", practiceChange: 0 };
  }
  if (slope === null || slopeSe === null) return unreadable;
  if (slope > Z_95 * slopeSe) return weighPractice(final, slope, spare, target);
  const repeats = progress.meanOpportunities - 1;
  const isFlat = slope * repeats < SLIGHT_GAIN && (slope + Z_95 * slopeSe) * repeats < NOTABLE_GAIN;
  return isFlat ? { verdict: "noLearning", practiceChange: null } : unreadable;
}
