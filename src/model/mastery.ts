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

/** When a skill counts as mastered. */
export interface MasteryOptions {
  /** The P(known) from which a right answer earns mastery. Default 0.95. */
  readonly mastery?: number;
  /**
   * Mastery also needs this many right answers in a row among the skill's last ten, whatever the model believes, and
   * so at least this many answers. Default 2. Take 3 where students may guess.
   */
  readonly inARow?: number;
}

export type MasteryRule = Required<MasteryOptions>;

/** On a skill with a high prior or learning rate, one lucky answer would otherwise be enough. */
export const inARowField = () => ({ inARow: optional(aCount(1, WINDOW), 2) });

export const ruleFields = () => ({ ...masteryField(), ...inARowField() });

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

/** Whether the last ten answers hold `length` right ones in a row. */
export function hasRun({ recent }: PracticeRecord, length: number): boolean {
  let starts = recent;
  for (let more = 1; more < length; more++) starts &= starts >> 1;
  return starts !== 0;
}

/** The right answers since the last wrong one, up to ten. */
export const lastRun = ({ recent }: PracticeRecord) => 31 - Math.clz32(~recent & (recent + 1));

/** Whether the skill was mastered just after its last answer. */
export const isEarned = (record: PracticeRecord, { mastery, inARow }: MasteryRule) =>
  record.earned >= mastery && hasRun(record, inARow);

/**
 * Mastery is earned: a right answer left the estimate at the threshold or above, it has stayed there since, and the
 * last ten answers hold a run of right ones. So neither a high prior nor a wrong answer ever awards it, whatever the
 * model's parameters.
 * @param known - The estimate now.
 */
export function isMastered(record: PracticeRecord, known: number, rule: MasteryRule): boolean {
  return known >= rule.mastery && isEarned(record, rule);
}

/**
 * Whether ten right answers running have not earned mastery, and ten more would not.
 * @param knownAfter - The estimate after so many more right answers, under a model that can tell.
 */
export function isOutOfReach(
  { recent, earned }: PracticeRecord,
  threshold: number,
  knownAfter: (answers: number) => number = () => earned,
): boolean {
  return recent === ALL_RIGHT && earned < threshold && knownAfter(WINDOW) < threshold;
}

/** The option `review`: the share of its usual chance of a right answer below which a mastered skill is due. */
export const reviewField = () => ({ review: optional(aNumber({ above: 0, below: 1 }), 0.9) });

/**
 * Whether a skill was mastered when last practiced, and has since faded below the threshold.
 * @param isRusty - Whether time has cut the chance of a right answer to less than the share `review`.
 */
export function isDue(record: PracticeRecord, known: number, rule: MasteryRule, isRusty = false): boolean {
  return isEarned(record, rule) && (known < rule.mastery || isRusty);
}

/** Practice without progress: mastery is not earned, and of the last ten answers at most five, never three running, were right. */
export function isStuck(record: PracticeRecord, rule: MasteryRule): boolean {
  if (record.answers < WINDOW || isEarned(record, rule) || hasRun(record, 3)) return false;
  let right = 0;
  for (let bits = record.recent; bits > 0; bits >>= 1) right += bits & 1;
  return 2 * right <= WINDOW;
}
