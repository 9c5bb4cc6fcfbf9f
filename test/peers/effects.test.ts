import { expect, it } from "vitest";
import {
  counterfactual,
  createGraph,
  createScm,
  effectSensitivity,
  estimateEffect,
  fitScm,
  recommend,
  toRows,
} from "../../src/index.ts";
import { expectClose } from "../support/assertions.ts";
import { tables } from "./data.ts";
import { byField, describePeer, expectFields } from "./support.ts";

const { course } = tables;
const question = { treatment: "tutored", outcome: "exam", adjustFor: ["prior", "track", "works"] };
const effectOf = (options) => estimateEffect(course, { ...question, ...options });

describePeer("effects", (cases) => {
  const instrumented = { method: "instrument", instruments: ["invited", "distance"] };

  it.each([{ method: "regression" }, instrumented])("$method, with each kind of error", (options) => {
    const { estimate, se, hc1, hc3, clustered } = cases[options.method];
    expectFields(effectOf({ ...options, se: "classical" }), { estimate, se });
    expectFields(effectOf({ ...options, se: "hc1" }), { se: hc1 });
    expectFields(effectOf({ ...options, cluster: "section" }), { se: clustered });
    expectFields(effectOf(options), { se: hc3 });
  });

  it("tests of instruments", () => {
    const { firstStageF, wuHausman, sargan } = effectOf({ ...instrumented, se: "classical" }).instrument;
    expectClose([firstStageF, wuHausman.statistic, sargan.statistic], cases.instrument.diagnostics, 1e-7);
  });

  it("matching", () => expectFields(effectOf({ method: "matching" }), cases.matching));

  it("the front door", () => {
    expectFields(
      effectOf({ method: "frontDoor", mediators: ["practice"], adjustFor: [] }),
      cases.frontDoor,
      1e-6,
    );
  });
});

describePeer("adjustment", ({ "risk difference": riskDifference, sensitivity, ...averages }) => {
  it.each(Object.entries(averages))("%s", (name, expected) => {
    const [method, target] = name.split(" ");
    expectFields(effectOf({ method, target, ...(method === "doublyRobust" && { folds: 1 }) }), expected);
  });

  it("a risk difference", () => {
    expectFields(effectOf({ method: "standardization", outcome: "passed" }), riskDifference);
  });

  it("sensitivity to a hidden confounder", () => {
    const { bounds, ...expected } = sensitivity;
    const found = effectSensitivity(course, {
      ...question,
      adjustFor: ["prior", "hours", "distance"],
      benchmark: "hours",
      multiples: [1, 3],
    });
    expectFields(found, expected);
    expectClose(
      found.bounds.map(({ r2Treatment, r2Outcome, estimate, se }) => [r2Treatment, r2Outcome, estimate, se]),
      bounds,
      1e-7,
    );
  });
});

describePeer("counterfactuals", (cases) => {
  it.each(Object.entries(cases))("%s", (_, { edges, query, expected }) => {
    const graph = createGraph({ edges });
    const scm = fitScm(course, graph);
    const students = toRows(course).slice(0, 4);
    expectFields(byField(students.map((student) => counterfactual(scm, student, query))), expected);
  });
});

describePeer("plans", (cases) => {
  const scm = createScm({
    equations: {
      quizzes: { intercept: 1, coefficients: { hours: 0.5 } },
      exam: { intercept: 35, coefficients: { hours: 1, quizzes: 2 } },
    },
  });
  it.each(Object.entries(cases))("%s", (_, { goal, weight, cost }) => {
    const plan = recommend(
      scm,
      { hours: 4, quizzes: 2, exam: 41 },
      {
        outcome: "exam",
        atLeast: goal,
        cost: "l1",
        actions: { hours: { direction: "up" }, quizzes: { direction: "up", step: 1, weight } },
        bounds: { hours: [0, 7], quizzes: [0, 8] },
      },
    );
    expect(plan.feasible).toBe(cost !== null);
    if (plan.feasible) expectClose(plan.cost, cost, 1e-6);
  });
});
