// An answer is surprising to the extent that it departs from how students do on its item.
import type { Responses } from "../responses/types.ts";

/** An item's share is pulled toward its skills' as if by this many answers. */
const ITEM_PRIOR_ANSWERS = 5;

export function shareRightBySkill({ skills, skill, skillStart, correct, count }: Responses): Float64Array {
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

export function shareRightByItem(responses: Responses, skillShares: Float64Array): Float64Array {
  const { items, item, correct } = responses;
  const [rights, answers, priors] = [0, 0, 0].map(() => new Float64Array(items.length));
  for (let answer = 0; answer < item.length; answer++) {
    rights[item[answer]] += correct[answer];
    answers[item[answer]]++;
    priors[item[answer]] += meanOverSkills(responses, answer, skillShares);
  }
  return rights.map(
    (right, i) => (right + (ITEM_PRIOR_ANSWERS * priors[i]) / answers[i]) / (answers[i] + ITEM_PRIOR_ANSWERS),
  );
}

/** Each answer's chance for a typical student: its item's share right, or its skills' where that is NaN. */
export function expectAnswers(
  responses: Responses,
  skillShares: Float64Array,
  itemShares: Float64Array,
): Float64Array {
  return new Float64Array(responses.count).map((_, answer) => {
    const share = itemShares.length > 0 ? itemShares[responses.item[answer]] : Number.NaN;
    return Number.isNaN(share) ? meanOverSkills(responses, answer, skillShares) : share;
  });
}
