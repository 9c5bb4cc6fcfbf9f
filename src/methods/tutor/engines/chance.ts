// The shared rule of mastery, for the models that have no "known" state. They are judged by the chance of getting a
// typical new item right, which seldom reaches 0.95, and which a model of many terms may move the wrong way.

import { arrayOf, aText, objectWith } from "../../../core/schema.ts";
import {
  isDue,
  isMastered,
  isOutOfReach,
  isStuck,
  type MasteryRule,
  NO_PRACTICE,
  practiceFields,
  recordAnswer,
} from "../../../model/mastery.ts";
import { clamp } from "../../../numeric/summary.ts";
import type { SkillRecord } from "../types.ts";
import type { Verdict } from "./engine.ts";

/**
 * BKT's 0.95 amounts to a chance of about 0.85 at usual rates of guess and slip. On a skill where even able students
 * slip often that is never reached, so the default asks no more than a new student shows by `PROOF` right answers.
 * With four, real students go on to do about as well after mastery as they do after BKT's; with three, worse.
 */
const THRESHOLD = { least: 0.6, most: 0.85 } as const;
export const PROOF = 4;

export const defaultThreshold = (chanceAfterProof: number) =>
  clamp(chanceAfterProof, THRESHOLD.least, THRESHOLD.most);

export const someSkillRecords = () => arrayOf(objectWith({ skill: aText(), ...practiceFields() }));

export const recordOfSkill = (records: readonly SkillRecord[], skill: string): SkillRecord =>
  records.find((record) => record.skill === skill) ?? { skill, ...NO_PRACTICE };

/** The chances that a skill is judged by. */
export interface SkillChances {
  /** This student's, with all their answers. */
  readonly own: (skill: string) => number;
  /** A new student's, after `PROOF` right answers. */
  readonly proven: (skill: string) => number;
}

/**
 * A record after an answer. A right one never lowers the estimate, and a wrong one never raises it. These models
 * are slow to forget a bad start, so `PROOF` right answers running count for no less than they would have without one.
 */
function recordChance(before: SkillRecord, isRight: boolean, { own, proven }: SkillChances): SkillRecord {
  const { skill, recent, earned } = before;
  const allButLast = 2 ** (PROOF - 1) - 1;
  const isProven = (recent & allButLast) === allButLast;
  const chance = Math.max(own(skill), isRight ? Math.max(earned, isProven ? proven(skill) : 0) : 0);
  return { skill, ...recordAnswer(before, isRight, chance, chance) };
}

export function recordChances(
  records: readonly SkillRecord[],
  skills: readonly string[],
  isRight: boolean,
  chances: SkillChances,
): SkillRecord[] {
  const next = records.slice();
  for (const skill of skills) {
    const before = recordOfSkill(records, skill);
    const at = records.indexOf(before);
    next[at < 0 ? next.length : at] = recordChance(before, isRight, chances);
  }
  return next;
}

/** The same in place, for a whole log. */
export function keepChances(
  records: Map<string, SkillRecord>,
  skills: readonly string[],
  isRight: boolean,
  chances: SkillChances,
): void {
  for (const skill of skills)
    records.set(skill, recordChance(records.get(skill) ?? { skill, ...NO_PRACTICE }, isRight, chances));
}

/** What time has done to a skill. */
interface Fade {
  readonly isRusty: boolean;
  readonly dueAt: number | null;
}

/** Work on other skills moves `pCorrect`, but neither awards mastery nor takes it away. */
export function judgeChance(
  record: SkillRecord,
  pCorrect: number,
  rule: MasteryRule,
  findFade?: () => Fade,
): Verdict {
  const { skill, answers, earned } = record;
  const threshold = rule.mastery;
  const known = earned > 0 ? earned : pCorrect;
  const mastered = isMastered(record, known, rule);
  const { isRusty = false, dueAt = null } = (mastered && findFade?.()) || {};
  const [stuck, due] = [isStuck(record, rule), isDue(record, known, rule, isRusty)];
  return {
    standing: { skill, answers, known, threshold, pCorrect, mastered, stuck, due, dueAt },
    record,
    isOutOfReach: isOutOfReach(record, threshold),
    gain: Math.max(0, 1 - known / threshold),
  };
}
