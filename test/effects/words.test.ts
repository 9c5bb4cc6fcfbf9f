import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { estimateEffect, summary } from "../../src/index.ts";

const { normal, uniform } = createRandom(1);
// Tutoring leaps at one age, so a logistic curve gives the few young who have it far too much weight.
const students = Array.from({ length: 1500 }, () => {
  const [age, prior, invited] = [normal(), normal(), Number(uniform() < 0.5)];
  const tutored = Number(uniform() < (age > 1 ? 0.8 : 0.08));
  const attended = Number(invited + normal() > 0.5);
  return { age, prior, invited, tutored, attended, exam: age + prior + tutored + attended + normal() };
});
const read = (options) =>
  summary(estimateEffect(students, { outcome: "exam", ...options })).replace(/\s+/g, " ");

it.each(["regression", "doublyRobust"])("says where weights leave the groups apart, with %s", (method) => {
  const options = { treatment: "tutored", method };
  expect(read({ ...options, adjustFor: ["age", "prior"] })).toContain("standard deviations apart in age, so");
  const text = read({ ...options, adjustFor: ["prior"] });
  expect(text).not.toContain("apart");
  expect(text).toContain("Effective rows, tutored at 1");
  expect(text).toContain(method === "regression" ? "Before If weighted" : "Before After");
});

it("states both assumptions of an instrument, and whom its estimate is about", () => {
  const text = read({
    treatment: "attended",
    method: "instrument",
    instruments: ["invited"],
    adjustFor: ["prior"],
  });
  expect(text).toContain(
    "through attended, and that exam shares no cause with invited beyond what was adjusted for",
  );
  expect(text).toContain("those whose attended depends on invited");
});
