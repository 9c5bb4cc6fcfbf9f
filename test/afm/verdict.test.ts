import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { compareSkillModels, fitAfm, lfa, mergeSkills } from "../../src/methods/afm/index.ts";
import { expectRefusal } from "../support/assertions.ts";

/** Ten questions of one skill, in the same order for all. */
function simulateQuiz(students, logitAt, seed = 1) {
  const random = createRandom(seed);
  return Array.from({ length: students }, (_, student) => {
    const ability = random.normal();
    return Array.from({ length: 10 }, (_, at) => {
      const correct = Number(random.uniform() < 1 / (1 + Math.exp(-ability - logitAt(at))));
      return { student, item: `q${at}`, skill: "fractions", correct };
    });
  }).flat();
}
const verdictOf = (log, options = {}) => fitAfm(log, options).skills[0].verdict;

it("does not find learning absent in a quiz of 30 students", () => {
  for (let seed = 1; seed <= 20; seed++)
    expect(verdictOf(simulateQuiz(30, () => 0.3, seed))).not.toBe("noLearning");
  const quiz = simulateQuiz(30, (at) => 1 - at / 5);
  expect(lfa(quiz, { factors: [] }).best.model.skills[0].verdict).toBe("tooLittleData");
});

it("does not find learning absent where harder late items may hide it, however many students", () => {
  const log = simulateQuiz(1000, (at) => 1 - at / 5);
  const unnamed = log.map(({ item: _, ...row }) => row);
  for (const verdict of [verdictOf(log), verdictOf(log, { penalty: "none" }), verdictOf(unnamed)])
    expect(verdict).toBe("tooLittleData");
});

it("finds learning absent where many students stay level", () => {
  expect(verdictOf(simulateQuiz(1000, () => 0.3))).toBe("noLearning");
});

it("names the option that a call without options lacks", () => {
  const log = simulateQuiz(30, () => 0);
  expectRefusal(() => lfa(log), "invalid-option", "factors", "column names");
  expectRefusal(() => compareSkillModels(log), "invalid-option", "models is required");
  expectRefusal(() => mergeSkills(log), "invalid-option", "into is required");
});
