import type { LearningCurvePoint } from "../responses/types.ts";
import type { Practice } from "./practice.ts";
import type { SkillProgress } from "./types.ts";

/** Observed and predicted success on one skill, by opportunity and overall. */
export function traceProgress(
  practice: Practice,
  correct: Uint8Array,
  predicted: Float64Array,
): SkillProgress {
  const { answers, lengths } = practice;
  let longest = 0;
  for (let run = 0; run < lengths.length; run++) longest = Math.max(longest, lengths[run]);
  // Per opportunity: the answers, the right ones, and the sum of their probabilities.
  const totals = new Float64Array(3 * longest);
  let finalTotal = 0;
  for (let run = 0, at = 0; run < lengths.length; run++) {
    for (let slot = 0; slot < 3 * lengths[run]; slot += 3, at++) {
      totals[slot]++;
      totals[slot + 1] += correct[answers[at]];
      totals[slot + 2] += predicted[answers[at]];
    }
    finalTotal += predicted[answers[at - 1]];
  }
  const curve: LearningCurvePoint[] = [];
  let overallTotal = 0;
  for (let earlier = 0; earlier < longest; earlier++) {
    const count = totals[3 * earlier];
    const total = totals[3 * earlier + 2];
    overallTotal += total;
    curve.push({
      opportunity: earlier + 1,
      answers: count,
      observed: totals[3 * earlier + 1] / count,
      predicted: total / count,
    });
  }
  return {
    answers: answers.length,
    students: lengths.length,
    meanOpportunities: answers.length / lengths.length,
    initialProbability: curve[0].predicted,
    meanProbability: overallTotal / answers.length,
    finalProbability: finalTotal / lengths.length,
    curve,
  };
}
