// How a typical student does on each skill and item, from which a student's surprise is measured.

import type { Responses } from "../../data/responses/types.ts";
import { clamp } from "../../numeric/summary.ts";

/** An item's share is shrunk toward its skills' as if by this many answers. */
const ITEM_PRIOR_ANSWERS = 5;
/** An item that fewer students have met says more of them than of itself, and is taken as typical of its skills. */
const FEWEST_STUDENTS = 2;

function shareRightBySkill({ skills, skill, skillStart, correct, count }: Responses): Float64Array {
  const rights = new Float64Array(skills.length).fill(1);
  const answers = new Float64Array(skills.length).fill(2);
  for (let answer = 0; answer < count; answer++) {
    for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
      rights[skill[entry]] += correct[answer];
      answers[skill[entry]]++;
    }
  }
  return rights.map((right, k) => right / answers[k]);
}

function meanOverSkills({ skill, skillStart }: Responses, answer: number, skillShares: Float64Array): number {
  let total = 0;
  for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++)
    total += skillShares[skill[entry]];
  return total / (skillStart[answer + 1] - skillStart[answer]);
}

export function countStudentsBySkill({ skills, skill, skillStart, studentStart }: Responses): Int32Array {
  const students = new Int32Array(skills.length);
  for (let student = 0; student + 1 < studentStart.length; student++) {
    const entries = skill.subarray(skillStart[studentStart[student]], skillStart[studentStart[student + 1]]);
    for (const own of new Set(entries)) students[own]++;
  }
  return students;
}

/** Each item's place among those that enough students have met, or -1. */
function placeItems({ items, item, studentStart }: Responses): Int32Array {
  const students = new Int32Array(items.length);
  const lastStudent = new Int32Array(items.length).fill(-1);
  for (let answer = 0, student = 0; answer < item.length; answer++) {
    while (answer >= studentStart[student + 1]) student++;
    if (lastStudent[item[answer]] !== student) students[item[answer]]++;
    lastStudent[item[answer]] = student;
  }
  let kept = 0;
  return students.map((count) => (count >= FEWEST_STUDENTS ? kept++ : -1));
}

/**
 * The shares right, and for each answer the share that the other students give its item. With the student's own
 * answers in it, a surprise would tell the fit about later tries at the same item.
 */
export function measureTypical(responses: Responses) {
  const { items, item, correct, studentStart, count } = responses;
  const skillShares = shareRightBySkill(responses);
  const expected = new Float64Array(count).map((_, answer) => meanOverSkills(responses, answer, skillShares));
  const [rights, answers, priors] = [0, 0, 0].map(() => new Float64Array(items.length));
  const tally = (from: number, to: number, sign: number) => {
    for (let answer = from; answer < to; answer++) {
      rights[item[answer]] += sign * correct[answer];
      answers[item[answer]] += sign;
    }
  };
  tally(0, item.length, 1);
  for (let answer = 0; answer < item.length; answer++)
    priors[item[answer]] += expected[answer] / answers[item[answer]];
  const shareOf = (i: number) =>
    (rights[i] + ITEM_PRIOR_ANSWERS * priors[i]) / (answers[i] + ITEM_PRIOR_ANSWERS);
  for (let student = 0; item.length > 0 && student + 1 < studentStart.length; student++) {
    const [from, to] = [studentStart[student], studentStart[student + 1]];
    tally(from, to, -1);
    for (let answer = from; answer < to; answer++) expected[answer] = shareOf(item[answer]);
    tally(from, to, 1);
  }
  return {
    skillShares,
    itemShares: rights.map((_, i) => shareOf(i)),
    itemPlaces: placeItems(responses),
    expected,
  };
}

/** Beyond this many answers, a mastery tutor's students differ more by what they were given than by ability. */
const EARLY_ANSWERS = 50;
/** Bounds in logits, since few students give a poor estimate. */
const ABILITY_SD = { least: 0.25, most: 2 } as const;
export const USUAL_ABILITY_SD = 0.75;

/** The spread of students' ability in logits, from the covariance of surprises at one student's early answers. */
export function measureAbilitySd({ studentStart, correct }: Responses, expected: Float64Array): number {
  let products = 0;
  let weights = 0;
  for (let student = 0; student + 1 < studentStart.length; student++) {
    const end = Math.min(studentStart[student + 1], studentStart[student] + EARLY_ANSWERS);
    let surprises = 0;
    let slopes = 0;
    for (let answer = studentStart[student]; answer < end; answer++) {
      const surprise = correct[answer] - expected[answer];
      const slope = expected[answer] * (1 - expected[answer]);
      products += surprise * surprises;
      weights += slope * slopes;
      surprises += surprise;
      slopes += slope;
    }
  }
  if (weights === 0) return USUAL_ABILITY_SD;
  return clamp(Math.sqrt(Math.max(0, products) / weights), ABILITY_SD.least, ABILITY_SD.most);
}
