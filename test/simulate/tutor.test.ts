import { expect, it } from "vitest";
import { toRows } from "../../src/data/index.ts";
import { simulateTutor } from "../../src/io/simulate/tutor.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

it("follows the learning curve of its parameters", () => {
  const skills = { a: { prior: 0.3, learn: 0.2, guess: 0.25, slip: 0.1 } };
  const rows = toRows(simulateTutor({ students: 5000, skills, answers: 4 }).log);
  for (const order of [1, 2, 3, 4]) {
    const share = (name) => rows.filter((row) => row.order === order && row[name]).length / 5000;
    const known = 1 - 0.7 * 0.8 ** (order - 1);
    expectClose([share("known"), share("correct")], [known, 0.9 * known + 0.25 * (1 - known)], 0.02);
  }
});

it("depends on the seed alone", () => {
  const simulate = (seed) => simulateTutor({ students: 5, seed });
  expect(simulate(1)).toEqual(simulate(1));
  expect(simulate("1").skills).not.toEqual(simulate("11").skills);
});

it("refuses bad and oversized requests", () => {
  expectRefusal(() => simulateTutor({ answers: [5, 2] }), "invalid-option", "answers");
  expectRefusal(() => simulateTutor({ skills: { a: { prior: 0.2 } } }), "invalid-option", "learn");
  expectRefusal(() => simulateTutor({ students: 1e9 }), "limit-exceeded");
});
