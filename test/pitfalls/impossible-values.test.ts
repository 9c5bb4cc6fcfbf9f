import { expect, it } from "vitest";
import { createGraph, fitScm, recommend } from "../../src/index.ts";

const rows = Array.from({ length: 50 }, (_, at) => ({ minutes: 2 * at, exam: 90 - at + 5 * Math.sin(at) }));
const scm = fitScm(rows, createGraph({ edges: ["minutes --> exam"] }));
const student = rows[5];

it("Impossible values: by default, no plan takes minutes below zero to reach its goal", () => {
  const actions = { minutes: { direction: "down" } };
  const plan = recommend(scm, student, { outcome: "exam", atLeast: student.exam + 8, actions });
  expect(plan.feasible).toBe(false);
  expect(plan.after.minutes).toBeCloseTo(0, 6);
  expect(plan.after.minutes).toBeGreaterThanOrEqual(0);
});
