// The one rule by which every learner model calls a skill mastered or a student stuck, and the verdicts on skills.

import { aCount, aNumber, aProbability, optional } from "../core/schema.ts";

/** What a model says of how a skill is taught. Each model gives the verdicts that it can tell apart. */
export type SkillVerdict =
  | "good"
  | "overPracticed"
  | "underPracticed"
  | "noLearning"
  | "alreadyKnown"
  | "badlyTaught"
  | "uncertain"
  | "tooLittleData";

/** What the rules need of one student's answers on one skill. It holds no threshold, so any may be applied later. */
export interface PracticeRecord {
  readonly answers: number;
  /** The last ten outcomes as bits, the latest lowest; 1 is right. */
  readonly recent: number;
  /** The lowest estimate of knowledge since the last right answer; 0 before there is one. */
  readonly earned: number;
}

/** Beck and Gong (2013) call it wheel-spinning when ten answers bring no three right in a row. */
const WINDOW = 10;
/** The `recent` of ten right answers. */
export const ALL_RIGHT = 1023;

export const NO_PRACTICE: PracticeRecord = { answers: 0, recent: 0, earned: 0 };

/** Corbett and Anderson's (1995) threshold on P(known). */
export const USUAL_MASTERY = 0.95;

/** The option `mastery`: the estimate of knowledge from which a skill can count as mastered. */
export const masteryField = () => ({ mastery: optional(aNumber({ above: 0, below: 1 }), USUAL_MASTERY) });

/** The schemas of a saved `PracticeRecord`. */
export const practiceFields = () => ({
  answers: aCount(),
  recent: aCount(0, ALL_RIGHT),
  earned: aProbability(),
});

/**
 * The record after one more answer.
 * @param before - The model's estimate of knowledge just before the answer, any forgetting included.
 * @param after - Its estimate once it has seen the answer.
 */
export function recordAnswer(
  { answers, recent, earned }: PracticeRecord,
  isRight: boolean,
  before: number,
  after: number,
): PracticeRecord {
  return {
    answers: answers + 1,
    recent: ((recent << 1) | Number(isRight)) & ALL_RIGHT,
    earned: isRight ? after : Math.min(earned, before, after),
  };
}

/**
 * Mastery is earned: a right answer left the estimate at the threshold or above, and it has stayed there since.
 * So neither a high prior nor a wrong answer ever awards it, whatever the model's parameters.
 * @param known - The estimate now.
 */
export function isMastered({ earned }: PracticeRecord, known: number, threshold: number): boolean {
  return Math.min(earned, known) >= threshold;
}

/** Whether ten right answers running have not earned mastery, so that the threshold may be beyond the model's reach. */
export function isOutOfReach({ recent, earned }: PracticeRecord, threshold: number): boolean {
  return recent === ALL_RIGHT && earned < threshold;
}

/** The option `review`: the share of its usual chance of a right answer below which a mastered skill is due. */
export const reviewField = () => ({ review: optional(aNumber({ above: 0, below: 1 }), 0.9) });

/**
 * Whether a skill was mastered when last practiced, and has since faded below the threshold.
 * @param isRusty - Whether time has cut the chance of a right answer to less than the share `review`.
 */
export function isDue(
  { earned }: PracticeRecord,
  known: number,
  threshold: number,
  isRusty = false,
): boolean {
  return earned >= threshold && (known < threshold || isRusty);
}

/** Practice without progress: mastery is not earned, and of the last ten answers at most five, never three running, were right. */
export function isStuck({ answers, recent, earned }: PracticeRecord, threshold: number): boolean {
  if (answers < WINDOW || earned >= threshold || (recent & (recent >> 1) & (recent >> 2)) !== 0) return false;
  let right = 0;
  for (let bits = recent; bits > 0; bits >>= 1) right += bits & 1;
  return 2 * right <= WINDOW;
}
