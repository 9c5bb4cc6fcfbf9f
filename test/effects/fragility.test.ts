import { describe, expect, it } from "vitest";
import { moments } from "../../src/data/moments.ts";
import {
  adjustForConfounder,
  partialR2,
  robustnessValue,
} from "../../src/methods/effects/diagnostics/sensitivity.ts";
import { checkEffect, effectSensitivity, estimateEffect } from "../../src/methods/effects/index.ts";
import { tQuantile } from "../../src/numeric/distributions/jstat.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { codesOf, confounded, EVERY_METHOD, QUESTION } from "./data.ts";

const rows = confounded();
const regress = (treatment, outcome, adjustFor) =>
  estimateEffect(rows, { treatment, outcome, adjustFor, se: "classical" });
const strengthOf = ({ estimate, se, df }) => partialR2(estimate / se, df);

describe("sensitivity", () => {
  it("recovers the full regression from an omitted variable's strength", () => {
    const strength = {
      r2Treatment: strengthOf(regress("x", "a", ["track"])),
      r2Outcome: strengthOf(regress("x", "y", ["track", "a"])),
    };
    const [adjusted, full] = [
      adjustForConfounder(regress("a", "y", ["track"]), strength),
      regress("a", "y", ["track", "x"]),
    ];
    expectClose([adjusted.estimate, adjusted.se], [full.estimate, full.se]);
  });

  it("gives the strengths that just erase the effect, halve it, and end its significance", () => {
    const result = effectSensitivity(rows, QUESTION);
    const adjustedBy = (r2) => adjustForConfounder(result, { r2Treatment: r2, r2Outcome: r2 });
    expectClose(adjustedBy(result.robustnessValue).estimate, 0);
    expectClose(
      adjustedBy(effectSensitivity(rows, { ...QUESTION, reduction: 0.5 }).robustnessValue).estimate,
      result.estimate / 2,
    );
    const { estimate, se } = adjustedBy(result.robustnessValueAlpha);
    expectClose(estimate / se, tQuantile(0.975, result.df - 1));
    expect([
      robustnessValue(0, 50),
      robustnessValue(1.5, 50, { alpha: 0.05 }),
      robustnessValue(Infinity, 50),
    ]).toEqual([0, 0, 1]);
  });

  it("bounds by every covariate, and notes a strength that cannot exist", () => {
    const result = effectSensitivity(rows, { ...QUESTION, multiples: [1, 20] });
    expectPlainData(result);
    expect(result.bounds.map(({ benchmark, multiple }) => `${benchmark} ${multiple}`)).toEqual([
      "x 1",
      "track 1",
      "track 20",
    ]);
    expect(codesOf(result)).toEqual(["impossible-bound"]);
    expectRefusal(() => effectSensitivity(rows, { ...QUESTION, benchmark: "z" }), "unknown-name", '"z"');
  });

  it("keeps an interval wide when the bound reaches all of the outcome", () => {
    const { se, bounds } = effectSensitivity(rows, { ...QUESTION, benchmark: "x", multiples: [3] });
    expect(bounds[0].r2Outcome).toBe(1);
    expect(bounds[0].interval[1] - bounds[0].estimate).toBeGreaterThan(1.96 * se);
  });

  it("works from moments", () => {
    const options = { ...QUESTION, adjustFor: ["x", "z"] };
    const [a, b] = [rows, moments(rows, { columns: ["x", "z", "a", "y"] })].map((data) =>
      effectSensitivity(data, options),
    );
    expectClose([a.robustnessValue, a.bounds[0].interval], [b.robustnessValue, b.bounds[0].interval]);
  });
});

describe("checkEffect", () => {
  it.each(EVERY_METHOD)("finds nothing under a placebo, and the same in subsets, by $method", (method) => {
    const { effect, placebo, subset, passed } = checkEffect(rows, { ...QUESTION, ...method, replicates: 40 });
    expect(Math.abs(placebo.mean)).toBeLessThan((3.5 * placebo.sd) / Math.sqrt(40));
    expect(Math.abs(subset.mean - effect.estimate)).toBeLessThan(effect.se);
    expect([subset.sameSign, passed]).toEqual([1, true]);
  });

  it("catches a missing confounder through a placebo outcome", () => {
    const data = rows.map((row) => ({ ...row, earlier: row.x + row.m - row.a }));
    const [without, having] = [[], ["x"]].map((adjustFor) =>
      checkEffect(data, { ...QUESTION, adjustFor, placeboOutcomes: "earlier", replicates: 20 }),
    );
    expect([without.passed, codesOf(without), having.passed]).toEqual([false, ["placebo-effect"], true]);
    expectPlainData(without);
  });

  it("does not depend on the order of the rows", () => {
    const [a, b] = [rows, [...rows].reverse()].map((data) =>
      checkEffect(data, { ...QUESTION, replicates: 10 }),
    );
    expectClose([a.placebo.interval, a.subset.interval], [b.placebo.interval, b.subset.interval]);
  });
});
