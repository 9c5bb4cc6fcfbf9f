import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { createGraph } from "../../src/graph/index.ts";
import { counterfactual, createScm, fitScm, recommend } from "../../src/methods/counterfactual/index.ts";
import { logit, sigmoid } from "../../src/numeric/distributions/logit.ts";
import { mean } from "../../src/numeric/summary.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { drawLinear, LINEAR_EDGES, simulateRows } from "./support.ts";

const dag = createGraph({ edges: LINEAR_EDGES });
const scm = fitScm(simulateRows(1000, 1, drawLinear), dag);
const student = { prior: 45, minutes: 40, quizzes: 2, exam: 35 };
const up = { direction: "up" };
const ask = (options, model = scm) =>
  recommend(model, student, {
    outcome: "exam",
    atLeast: 45,
    actions: { minutes: up, quizzes: up },
    ...options,
  });

function randomProblem(seed) {
  const { normal, uniform, below } = createRandom(seed);
  const names = ["a", "b", "c"];
  const slopes = (parents) => ({
    intercept: 0,
    coefficients: Object.fromEntries(parents.map((name) => [name, normal()])),
  });
  const perName = (make) => Object.fromEntries(names.map((name) => [name, make()]));
  return {
    model: createScm({ equations: { b: slopes(["a"]), c: slopes(["a", "b"]), y: slopes(names) } }),
    outcome: "y",
    atLeast: 3 * uniform(),
    actions: perName(() => ({
      direction: ["up", "down", "any"][below(3)],
      weight: 0.5 + uniform(),
      step: 1,
    })),
    bounds: perName(() => [-2.5, 2.5]),
    cost: ["l1", "l2"][below(2)],
    maxActions: 1 + below(3),
  };
}

describe("linear plans", () => {
  it("equal the best of every plan in whole steps, feasible or not", () => {
    const steps = Array.from({ length: 25 }, (_, i) => i - 12);
    const origin = { a: 0, b: 0, c: 0, y: 0 };
    fc.assert(
      fc.property(fc.nat(), (seed) => {
        const { model, ...options } = randomProblem(seed);
        const { b, c, y } = Object.fromEntries(
          Object.entries(model.equations).map(([name, { coefficients }]) => [name, coefficients]),
        );
        const rules = Object.values(options.actions);
        let [cheapest, highest] = [Infinity, -Infinity];
        for (const shifts of steps.flatMap((i) => steps.flatMap((j) => steps.map((k) => [i, j, k])))) {
          const [a1, b1] = [shifts[0], b.a * shifts[0] + shifts[1]];
          const c1 = c.a * a1 + c.b * b1 + shifts[2];
          if (
            Math.max(Math.abs(a1), Math.abs(b1), Math.abs(c1)) > 2.5 ||
            shifts.filter(Boolean).length > options.maxActions
          )
            continue;
          if (shifts.some((shift, j) => shift * { up: 1, down: -1, any: 0 }[rules[j].direction] < 0))
            continue;
          const [reached, sizes] = [
            y.a * a1 + y.b * b1 + y.c * c1,
            shifts.map((shift, j) => Math.abs(shift * rules[j].weight)),
          ];
          highest = Math.max(highest, reached);
          if (reached >= options.atLeast)
            cheapest = Math.min(cheapest, options.cost === "l1" ? 3 * mean(sizes) : Math.hypot(...sizes));
        }
        const found = recommend(model, origin, options);
        expect(found.feasible).toBe(cheapest < Infinity);
        expectClose(found.feasible ? found.cost : found.after.y, found.feasible ? cheapest : highest, 1e-5);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  it("Recommendations: use whole steps, costs in standard deviations, and reach the goal as returned", () => {
    const found = ask({});
    expectPlainData(found);
    expect(Number.isInteger(found.changes.quizzes)).toBe(true);
    expect(counterfactual(scm, student, { shift: found.changes }).exam).toBeGreaterThanOrEqual(45);
    expectClose(
      found.cost,
      Math.hypot(
        found.changes.minutes / scm.variables.minutes.sd,
        found.changes.quizzes / scm.variables.quizzes.sd,
      ),
    );
    expect(found.alternatives.map(({ changes }) => Object.keys(changes)).sort()).toEqual([
      ["minutes"],
      ["quizzes"],
    ]);
    expect(ask({ actions: { minutes: up } }).upstream).toEqual([{ cause: "quizzes", actions: ["minutes"] }]);
  });

  it("Recommendations: 150 out of 100 is unreachable, and a goal already met needs no change", () => {
    const beyond = ask({ atLeast: 150 });
    expect([beyond.feasible, beyond.reason.includes("unreachable")]).toEqual([false, true]);
    for (const [name, { range }] of Object.entries(scm.variables))
      expect(beyond.after[name]).toBeLessThanOrEqual(range[1]);
    expect(beyond.after.exam).toBeGreaterThan(60);
    expect(ask({ atLeast: 30 })).toMatchObject({
      feasible: true,
      cost: 0,
      changes: {},
      after: student,
      probability: 1,
    });
    expect(ask({ actions: { minutes: { direction: "down" } } })).toMatchObject({
      feasible: false,
      changes: {},
    });
  });

  it("work in truth about as often as they say", () => {
    const outcomes = Array.from({ length: 300 }, (_, seed) => {
      const smooth = { direction: "up", step: 0 };
      const { changes, probability } = ask(
        { atLeast: 40, probability: 0.8, actions: { minutes: smooth, quizzes: smooth }, alternatives: 0 },
        fitScm(simulateRows(300, seed, drawLinear), dag),
      );
      expectClose(probability, 0.8, 1e-3);
      return Number(0.2 * (changes.minutes ?? 0) + 2 * (changes.quizzes ?? 0) >= 5);
    });
    expectClose(mean(outcomes), 0.8, 0.06);
  });

  it("Units: are the same in any units", () => {
    const rescale = (row) => ({ ...row, minutes: row.minutes * 1e6, exam: row.exam * 1e-6 });
    const rescaled = fitScm(simulateRows(1000, 1, drawLinear).map(rescale), dag);
    const found = recommend(rescaled, rescale(student), {
      outcome: "exam",
      atLeast: 45e-6,
      actions: { minutes: up, quizzes: up },
      probability: 0.9,
    });
    expectClose(found.cost, ask({ probability: 0.9 }).cost, 1e-6);
  });

  it("refuse an action with no direction, and the outcome as an action", () => {
    expectRefusal(() => ask({ actions: { minutes: {} } }), "invalid-option", "actions.minutes", "direction");
    expectRefusal(() => ask({ actions: { exam: up } }), "invalid-option", '"exam"');
    expectRefusal(() => ask({ bounds: { minutes: [5, 1] } }), "invalid-option", "bounds.minutes");
  });
});

describe("nonlinear plans", () => {
  it("come close to the optimum of a product", () => {
    const product = createScm({
      equations: {
        y: { intercept: 0, coefficients: {}, products: [{ variables: ["a", "b"], coefficient: 1 }] },
      },
    });
    const found = recommend(
      product,
      { a: 1, b: 1, y: 1 },
      { outcome: "y", atLeast: 4, actions: { a: up, b: up } },
    );
    expectClose(found.cost, Math.SQRT2, 1e-3);
    expect([found.after.y >= 4, found.notes[0].code]).toEqual([true, "heuristic-plan"]);
  });

  it("give a student who failed the asked chance of having passed", () => {
    const passing = createScm({
      equations: { passed: { intercept: -2, coefficients: { hours: 0.5 }, link: "logit" } },
    });
    const found = recommend(
      passing,
      { hours: 2, passed: 0 },
      { outcome: "passed", atLeast: 1, probability: 0.8, actions: { hours: up } },
    );
    expectClose(found.after.hours, (logit(sigmoid(-1) + 0.8 * sigmoid(1)) + 2) / 0.5, 0.01);
    expectClose(found.probability, 0.8, 0.01);
  });
});
