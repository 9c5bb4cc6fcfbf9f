import { createRandom } from "../../src/core/random.ts";
import { toRows } from "../../src/data/index.ts";
import { simulateAfm } from "../../src/io/simulate/afm.ts";

export const FACTORS = { direction: ["forward", "backward"], figure: ["alone", "embedded", "rotated"] };
export const SPLIT = { skill: "area", factor: "direction", value: "backward", intercept: -1.8, slope: 0.45 };

export const simulateRows = (options = {}) => toRows(simulateAfm({ students: 30, ...options }).log);
export const shuffled = (rows) => createRandom(1).shuffle([...rows]);
export const noteOf = (result, code) => result.notes.find((note) => note.code === code)?.message;
export const skillOf = (model, name) => model.skills.find(({ skill }) => skill === name);

/** A small ragged log, often with separation, collinear skills and students who share nothing. */
export function messyRows(seed, mostSkillsPerStep = 2) {
  const random = createRandom(seed);
  const [students, skills, share] = [1 + random.below(6), 1 + random.below(5), random.uniform()];
  return Array.from({ length: 1 + random.below(70) }, (_, order) => ({
    student: `s${random.below(students)}`,
    item: `q${random.below(8)}`,
    skill: Array.from({ length: 1 + random.below(mostSkillsPerStep) }, () => `k${random.below(skills)}`).join(
      "~~",
    ),
    correct: Number(random.uniform() < share),
    kind: ["a", "b", null][random.below(3)],
    order,
  }));
}

/** The model's formula, row by row, for rows that are in order. */
export function naivePredictions(model, rows) {
  const earlier = new Map();
  return rows.map(({ student, skill }) => {
    let logit = model.students.find((entry) => entry.student === student)?.ability ?? model.newStudentAbility;
    for (const name of new Set(skill.split("~~"))) {
      const count = earlier.get(`${student} ${name}`) ?? 0;
      earlier.set(`${student} ${name}`, count + 1);
      logit += skillOf(model, name).intercept + skillOf(model, name).slope * count;
    }
    return 1 / (1 + Math.exp(-logit));
  });
}

export const logLikelihoodOf = (rows, chances) =>
  rows.reduce((sum, { correct }, row) => sum + Math.log(correct ? chances[row] : 1 - chances[row]), 0);
