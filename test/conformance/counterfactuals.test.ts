import { expect, it } from "vitest";
import { parseCsv, toRows } from "../../src/data/index.ts";
import { createGraph } from "../../src/graph/index.ts";
import {
  abduct,
  counterfactual,
  counterfactualCohort,
  createScm,
  fitScm,
  recommend,
} from "../../src/methods/counterfactual/index.ts";
import { expectClose, expectPlainData } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

function expectValues(actual, expected, tolerance) {
  for (const [name, value] of Object.entries(expected)) expectClose(actual[name], value, tolerance, name);
}

describeShared("counterfactuals against DoWhy", 4, () => {
  it.each(readSharedJson("reference/sem/counterfactuals.json").cases)("$id", (reference) => {
    const edges = Object.entries(reference.parents).flatMap(([child, parents]) =>
      parents.map((parent) => [parent, child]),
    );
    const scm = fitScm(parseCsv(readShared(reference.data)), createGraph({ edges }));
    for (const [name, { intercept, coefficients }] of Object.entries(reference.equations)) {
      expectClose(scm.equations[name].intercept, intercept, 1e-8);
      expectValues(scm.equations[name].coefficients, coefficients, 1e-8);
    }
    for (const [i, row] of reference.observed.entries())
      expectValues(abduct(scm, row), reference.noise[i], 1e-8);
    for (const { expected, ...query } of reference.queries) {
      const intervention = { ...query, keepInRange: false };
      const cohort = toRows(counterfactualCohort(scm, reference.observed, intervention));
      for (const [i, row] of reference.observed.entries()) {
        expectValues(counterfactual(scm, row, intervention), expected[i], 1e-8);
        expectValues(cohort[i], expected[i], 1e-8);
      }
    }
  });

  it("derives what the published worked example should have found", () => {
    const { testModel, stated, derived } = readSharedJson("reference/sem/seed-example.json");
    const scm = createScm({ equations: testModel.equations });
    expectClose(abduct(scm, testModel.observed).grade, stated.noise);
    expectClose(
      counterfactual(scm, testModel.observed, { set: { mathTest: 0.9 } }).grade,
      derived.gradeAtRecommendedMathTest,
    );
    const actions = { mathTest: { direction: "up" } };
    const { after } = recommend(scm, testModel.observed, {
      outcome: "grade",
      atLeast: stated.passMark,
      actions,
    });
    expectClose(after.mathTest, derived.mathTestNeededToPass, 1e-6);
  });
});

describeShared("recommendations against exhaustive search", 72, () => {
  it.each(readSharedJson("reference/sem/recourse.json").cases)("$id", (reference) => {
    const {
      nodes,
      equations,
      observed,
      outcome,
      threshold,
      mode,
      cost,
      actions,
      bounds,
      maxActions,
      expected,
    } = reference;
    const scm = createScm({ equations });
    const found = recommend(scm, observed, {
      outcome,
      atLeast: threshold,
      mode,
      cost,
      actions,
      bounds,
      maxActions,
    });
    expectPlainData(found);
    expect(found.feasible).toBe(expected.feasible);
    if (expected.feasible) expectClose(found.cost, expected.cost, 1e-6);
    for (const plan of [found, ...found.alternatives]) {
      const changes = Object.entries(plan.changes);
      const set = Object.fromEntries(changes.map(([name, change]) => [name, observed[name] + change]));
      expectValues(
        counterfactual(scm, observed, mode === "set" ? { set } : { shift: plan.changes }),
        plan.after,
        1e-8,
      );
      expect(Object.keys(plan.after).sort()).toEqual([...nodes].sort());
      expect(plan.after[outcome] >= threshold).toBe(expected.feasible);
      expect(changes.length).toBeLessThanOrEqual(maxActions ?? Infinity);
      for (const [name, [min, max]] of Object.entries(bounds))
        expect(plan.after[name] >= min && plan.after[name] <= max).toBe(true);
      for (const [name, change] of changes) {
        expect(change * { up: 1, down: -1, any: 0 }[actions[name].direction]).toBeGreaterThanOrEqual(0);
        if (actions[name].step) expect(Math.abs(change % actions[name].step)).toBe(0);
      }
    }
  });
});
