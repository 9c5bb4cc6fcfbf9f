// Forgetting as a falling curve in the logarithm of elapsed time, straight between knots that the log sets.

import { shortestBreak } from "../../data/responses/breaks.ts";
import type { AnswerTimes, Responses, TimeScale } from "../../data/responses/types.ts";
import { quantileOfSorted } from "../../numeric/summary.ts";

export interface Forgetting {
  /** What the times of the log were. Later ones must be the same. */
  readonly scale: TimeScale;
  /** The knots, in milliseconds for dates and else in the log's unit. Nothing fades before the first or after the last. */
  readonly gaps: readonly number[];
}

const KNOT_RATIO = 4;
const MOST_RAMPS = 10;
/** The curve ends where only this many gaps are longer. */
const FEWEST_GAPS = 10;

/** The positive gaps before each answer, sorted: since the student's last answer, and since the last on each skill. */
function listGaps({ studentStart, skillStart, skill, skills }: Responses, { values }: AnswerTimes) {
  const overall: number[] = [];
  const bySkill: number[] = [];
  const last = new Int32Array(skills.length).fill(-1);
  for (let student = 0; student + 1 < studentStart.length; student++) {
    const first = studentStart[student];
    for (let answer = first; answer < studentStart[student + 1]; answer++) {
      if (answer > first && values[answer] > values[answer - 1])
        overall.push(values[answer] - values[answer - 1]);
      for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
        const before = last[skill[entry]];
        if (before >= first && values[answer] > values[before]) bySkill.push(values[answer] - values[before]);
        last[skill[entry]] = answer;
      }
    }
  }
  return { overall: Float64Array.from(overall).sort(), bySkill: Float64Array.from(bySkill).sort() };
}

/** Null where the log has no times, or too few breaks to learn from. The knots scale with the unit of time. */
export function chooseForgetting(responses: Responses): Forgetting | null {
  const { times } = responses;
  if (!times) return null;
  const { overall, bySkill } = listGaps(responses, times);
  if (Math.min(overall.length, bySkill.length) < FEWEST_GAPS) return null;
  const longest = bySkill[bySkill.length - FEWEST_GAPS];
  const shortest = shortestBreak(times.scale, quantileOfSorted(overall, 0.5), longest);
  if (longest <= shortest) return null;
  // The allowance keeps a range that is an exact power of the ratio from hanging on rounding.
  const ramps =
    Math.min(MOST_RAMPS, Math.ceil(Math.log(longest / shortest) / Math.log(KNOT_RATIO) - 1e-9)) || 1;
  const gaps = Array.from(
    { length: ramps + 1 },
    (_, knot) => shortest * (longest / shortest) ** (knot / ramps),
  );
  return { scale: times.scale, gaps };
}

/** Adds to `out` one ramp per pair of knots, which rises from 0 to `height` as the gap passes between them. */
export function addRamps(
  gaps: readonly number[],
  gap: number,
  height: number,
  out: Float64Array,
  from: number,
): void {
  for (let ramp = 0; ramp + 1 < gaps.length && gap > gaps[ramp]; ramp++) {
    const [start, end] = [gaps[ramp], gaps[ramp + 1]];
    out[from + ramp] += gap >= end ? height : (height * Math.log(gap / start)) / Math.log(end / start);
  }
}
