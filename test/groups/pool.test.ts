import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { poolEffects } from "../../src/methods/groups/index.ts";
import { poolConservatively } from "../../src/methods/groups/pool.ts";
import { fitRegression } from "../../src/methods/regression/index.ts";

const refusal = (code) => expect.objectContaining({ name: "CausalError", code });
const columns = { effect: "effect", variance: "variance" };
const EFFECTS = [0.1, 0.5, -0.2, 0.9, 0.4, 0.3, 1.2, 0.7];
const equal = EFFECTS.map((effect, at) => ({
  effect,
  variance: 0.02,
  weeks: (at * 3) % 7,
  module: "abcd"[at >> 1],
}));

it("is ordinary regression where the variances are equal", () => {
  for (const [formula, moderators] of [
    ["effect ~ 1", []],
    ["effect ~ weeks", ["weeks"]],
  ]) {
    const fit = fitRegression(equal, formula, { se: "classical" });
    for (const method of ["reml", "dl"]) {
      const pooled = poolEffects(equal, { ...columns, moderators, method });
      expect(pooled.tau2).toBeCloseTo(fit.sigma ** 2 - 0.02, 7);
      for (const [at, { term, interval }] of fit.coefficients.entries())
        expect(pooled.coefficients[at]).toMatchObject({
          term,
          interval: interval.map((end) => expect.closeTo(end, 7)),
        });
    }
  }
});

it("gives the analysis of variance's components for equal clusters", () => {
  const { sigma } = fitRegression(equal, "effect ~ module");
  const means = [0, 2, 4, 6].map((at) => ({
    mean: (EFFECTS[at] + EFFECTS[at + 1]) / 2 + (at === 6 ? 1 : 0),
  }));
  const shifted = equal.map((row) => ({ ...row, effect: row.effect + Number(row.module === "d") }));
  const pooled = poolEffects(shifted, { ...columns, cluster: "module" });
  expect(pooled.tau2).toBeCloseTo(sigma ** 2 - 0.02, 6);
  expect(pooled.tau2Cluster).toBeCloseTo(fitRegression(means, "mean ~ 1").sigma ** 2 - sigma ** 2 / 2, 6);
});

it("covers the mean effect of eight courses, in any unit", () => {
  const random = createRandom(1);
  const covered = Array.from({ length: 400 }, (_, run) => {
    const unit = 10 ** ((run % 9) - 4);
    const rows = EFFECTS.map(() => {
      const se = 0.1 + 0.2 * random.uniform();
      return { effect: unit * (0.3 + Math.hypot(0.2, se) * random.normal()), variance: (unit * se) ** 2 };
    });
    const { interval } = poolEffects(rows, columns);
    return interval[0] < 0.3 * unit && 0.3 * unit < interval[1];
  });
  expect(covered.filter(Boolean).length / 400).toBeGreaterThan(0.92);
});

it("gives identical effects their sampling error", () => {
  const pooled = poolEffects(
    equal.map((row) => ({ ...row, effect: 0.3 })),
    columns,
  );
  expect(pooled).toMatchObject({ tau2: 0, tau2Interval: [0, 0], se: expect.closeTo(0.05, 12) });
});

it("does not take effects that agree by luck for a precise one", () => {
  const [effects, variances] = [Float64Array.of(0.3, 0.301, 0.302), Float64Array.of(0.03, 0.03, 0.03)];
  const { notes } = poolEffects({ effect: effects, variance: variances }, columns);
  expect(notes.map(({ code }) => code)).toContain("narrow-interval");
  expect(poolEffects(equal, columns).notes).toEqual([]);
  const { interval, prediction } = poolConservatively({ effects, variances });
  for (const ends of [interval, prediction]) expect(ends[1]).toBeCloseTo(0.301 + 0.196, 4);
});

it("tests a moderator of whole clusters as a regression of their means does", () => {
  const [sizes, shifts] = [
    [1, 2, 4, 3],
    [0, 3, -2, 1],
  ];
  const rows = equal.map((row, at) => ({
    ...row,
    size: sizes[at >> 1],
    effect: row.effect + shifts[at >> 1],
  }));
  const means = sizes.map((size, at) => ({
    size,
    mean: (rows[2 * at].effect + rows[2 * at + 1].effect) / 2,
  }));
  const { pValue } = fitRegression(means, "mean ~ size", { se: "classical" }).coefficients[1];
  const pooled = poolEffects(rows, { ...columns, cluster: "module", moderators: ["size"] });
  expect(pooled.coefficients[1].pValue).toBeCloseTo(pValue, 5);
});

const many = Array.from({ length: 20 }, (_, at) => ({ effect: Math.sin(at), variance: 0.1 }));

it.each([
  [[...many, ...many], {}, "duplicate-name"],
  [equal, { cluster: "module", moderators: ["module"] }, "not-identified"],
  [equal.slice(0, 1), {}, "too-few-rows"],
  [equal.with(2, { ...equal[2], variance: 0 }), {}, "invalid-value"],
  [equal.with(2, { ...equal[2], effect: null }), {}, "missing-value"],
  [equal.slice(0, 2), { cluster: "module" }, "not-identified"],
  [equal, { cluster: "module", method: "dl" }, "invalid-option"],
])("refuses bad input %#", (rows, options, code) => {
  expect(() => poolEffects(rows, { ...columns, ...options })).toThrow(refusal(code));
});
