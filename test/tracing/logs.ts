import { createRandom } from "../../src/core/random.ts";

export const DAY = 86_400;

/**
 * Students who work in sittings, and try a missed item again. A skill loses up to `fading` logits over a month.
 * On odd items a retry is easy, and on even ones no easier. `chance` is the truth, and `gap` the time since the skill.
 */
export function tutorRows({ seed = 0, students = 60, questions = 60, fading = 1.5 } = {}) {
  const random = createRandom(seed);
  return Array.from({ length: students }, (_, student) => {
    const ability = 0.7 * random.normal();
    const skills = Array.from({ length: 4 }, () => ({ practice: 0, last: Number.NaN }));
    const rows = [];
    let time = 0;
    for (let question = 0; question < questions; question++) {
      if (random.uniform() < 0.12) time += Math.round(DAY * 30 ** (2 * random.uniform() - 1));
      const item = random.below(16);
      const skill = skills[item >> 2];
      for (let tries = 0, correct = 0; tries < 3 && !correct; tries++) {
        time += 10 + random.below(40);
        const gap = time - skill.last;
        const lost = (fading * Math.log1p((gap || 0) / DAY)) / Math.log(31);
        const logit = ability + 0.5 * Math.log1p(skill.practice) - 0.4 * (item % 4) - lost;
        const chance = 1 / (1 + Math.exp(-logit - (tries > 0 ? 2 * (item % 2) : 0)));
        correct = Number(random.uniform() < chance);
        const names = { student: `s${student}`, item: `q${item}`, skill: `k${item >> 2}` };
        rows.push({ ...names, correct, time, chance, gap: gap || 0, tries });
        skill.last = time;
      }
      skill.practice++;
    }
    return rows;
  }).flat();
}

export const withDates = (rows) =>
  rows.map((row) => ({ ...row, time: new Date(Date.UTC(2024, 0) + 1000 * row.time).toISOString() }));
