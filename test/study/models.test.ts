import { describe, expect, it } from "vitest";
import { analyze, estimateEffect, fitRegression, simulateCourse, summary } from "../../src/index.ts";
import { expectClose } from "../support/assertions.ts";
import { claimsOf, drawRoster, effectOf, ROSTER_OPTIONS, up } from "./support.ts";

const refit = (rows, { formula, variable, level }) =>
  fitRegression(rows, formula).coefficients.find(
    ({ term }) => term.replaceAll("`", "") === variable + (level ?? ""),
  );

describe("each effect's formula", () => {
  it.each([1, 2, 3, 4])(
    "gives its estimate again, with curves, categories and odd names: seed %i",
    (seed) => {
      const rows = drawRoster(seed, 300, (row, { normal }) => {
        const [g, wealth] = [1e4 * (seed % 2) + normal(), Math.exp(normal()) - 2];
        const exam = row.exam + 3 * (g - 1e4 * (seed % 2)) ** 2 + 6 * Math.log(wealth + 2);
        return { ...row, g, wealth, "time on task": row.clicks, "final exam": exam };
      });
      const study = analyze(rows, {
        outcome: "final exam",
        background: ["prior", "g", "wealth"],
        behavior: ["hours", "track", "time on task"],
        replicates: 20,
      });
      expect(effectOf(study, "hours").nonlinearIn).toEqual(expect.arrayContaining(["g", "wealth"]));
      for (const effect of study.effects) {
        const { estimate, se } = refit(rows, effect);
        expectClose([effect.estimate, effect.se], [estimate, se], 1e-7, effect.formula);
      }
    },
  );

  it("says where it differs from a straight adjustment", () => {
    const rows = drawRoster(1, 500, ({ student }, { normal }) => {
      const g = normal();
      const x = g * g + normal();
      return { student, g, x, y: x + 3 * g * g + normal() };
    });
    const study = analyze(rows, { outcome: "y", background: ["g"], behavior: ["x"], replicates: 20 });
    expect(study.effects[0]).toMatchObject({ formula: "y ~ x + g + I(g^2)", estimate: expect.closeTo(1, 0) });
    expect(estimateEffect(rows, { treatment: "x", outcome: "y", adjustFor: ["g"] }).estimate).toBeGreaterThan(
      2.5,
    );
    expect(summary(study)).toContain("y ~ x + g + I(g^2)");
  });
});

describe("a column's name", () => {
  it.each(["upgradeClicks", "overall", "finalScore", "total"])("such as %s changes no number", (name) => {
    const run = (column) => {
      const rows = drawRoster(1, 200, (row, { normal }) => ({
        ...row,
        [column]: row.hours,
        exam: 20 + 3 * row.hours + normal(),
      }));
      return analyze(rows, {
        ...ROSTER_OPTIONS,
        behavior: [column],
        goal: 50,
        actions: { [column]: up },
        replicates: 20,
      });
    };
    const [named, plain] = [run(name), run("minutes")];
    expect(claimsOf(named)).toEqual([name]);
    expectClose(
      [named.effects[0].estimate, ...named.advice.map(({ probability }) => probability)],
      [plain.effects[0].estimate, ...plain.advice.map(({ probability }) => probability)],
    );
  });

  it("that only contains a word for marks is advised like any other", () => {
    const { students, options } = simulateCourse({ seed: 1, students: 400 });
    const { wordsPerPost, ...others } = options.variables;
    const { model } = analyze(students, {
      ...options,
      variables: { ...others, marketingMinutes: wordsPerPost },
      actions: { marketingMinutes: up },
      replicates: 20,
    });
    expect(model.rules.levers.map(({ variable }) => variable)).toEqual(["marketingMinutes"]);
  });
});
