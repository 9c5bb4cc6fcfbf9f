import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import {
  column,
  estimateEffect,
  fitRegression,
  predictRegression,
  regressionEffect,
} from "../../src/index.ts";
import { mean } from "../../src/numeric/summary.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

function simulate(count, seed) {
  const random = createRandom(seed);
  return Array.from({ length: count }, (_, i) => {
    const [x, school, tutored] = [random.normal(), i % 12, random.uniform() < 0.4];
    const linear = 0.5 * x + 0.8 * tutored + 0.1 * school - 0.7;
    const days = 1 + random.below(4);
    let posts = 0;
    for (let product = random.uniform(); product > Math.exp(-days * Math.exp(linear)); posts++)
      product *= random.uniform();
    return {
      x,
      school,
      tutored,
      days,
      posts,
      teacher: `t${random.below(7)}`,
      track: "abc"[random.below(3)],
      "time on task": random.uniform(),
      y: linear + random.normal(),
      passed: Number(random.uniform() < 1 / (1 + Math.exp(-linear))),
    };
  });
}

const rows = deepFreeze(simulate(360, 1));
const termsOf = (formula) =>
  fitRegression(rows, formula)
    .coefficients.map(({ term }) => term)
    .join(" ");
const pick = (fit, field, count) => fit.coefficients.slice(0, count).map((coefficient) => coefficient[field]);
const OUTCOMES = [
  ["gaussian", "y"],
  ["binomial", "passed"],
  ["poisson", "posts"],
];

describe("model formulas", () => {
  it.each([
    ["y ~ x:tutored + x", "(Intercept) x x:tutoredTRUE"],
    ["y ~ 0 + x + track", "x tracka trackb trackc"],
    ["y ~ track/x - 1", "tracka trackb trackc tracka:x trackb:x trackc:x"],
    ["y ~ (x + days + posts)^2 - x:days", "(Intercept) x days posts x:posts days:posts"],
    [
      "y ~ factor(days) + `time on task`",
      "(Intercept) factor(days)2 factor(days)3 factor(days)4 `time on task`",
    ],
    ["log1p(posts) ~ I(x ^ 2) + log(days+1) + I(x>-1)", "(Intercept) I(x^2) log(days + 1) I(x > -1)TRUE"],
    ["y ~ 1", "(Intercept)"],
  ])("%s gives R's columns", (formula, terms) => expect(termsOf(formula)).toBe(terms));

  it.each([
    ["y ~ x^2", "syntax", "I(x^2)"],
    ["y ~ time on task", "syntax", "backticks"],
    ["y ~ x + (1 | school)", "unsupported", "cluster"],
    ["y ~ x +", "syntax", "ends"],
    ["x + days", "syntax", "~"],
    ["y ~ y + x", "syntax", "outcome"],
    ["y ~ dyas", "unknown-column", '"days"'],
    ["y ~ log(posts)", "invalid-value", "log1p"],
    ["track ~ x", "wrong-type", "track"],
  ])("%s is refused", (formula, code, mention) =>
    expectRefusal(() => fitRegression(rows, formula, { missing: "drop" }), code, mention),
  );

  it("refuses options that cannot act, and outcomes of the wrong kind", () => {
    const refuse = (formula, options, code) =>
      expectRefusal(() => fitRegression(rows, formula, options), code);
    refuse("y ~ x", { se: "cr2" }, "invalid-option");
    refuse("y ~ x", { se: "hc3", cluster: "school" }, "invalid-option");
    refuse("y ~ x", { weights: "x" }, "invalid-value");
    refuse("y ~ x", { joint: ["z"] }, "unknown-name");
    refuse("posts ~ x", { family: "binomial" }, "invalid-value");
    refuse("y ~ x", { family: "poisson" }, "invalid-value");
    refuse("y ~ school", { absorb: ["school"] }, "not-identified");
    refuse("passed ~ x", { family: "binomial", absorb: ["time on task"] }, "too-few-rows");
  });
});

describe.each(OUTCOMES)("a %s regression", (family, outcome) => {
  const formula = `${outcome} ~ x + tutored`;

  it.each(["classical", "hc1", "hc2", "hc3", "cr2"])(
    "absorbs factors as their dummies would, with %s errors",
    (se) => {
      const options = { family, se, weights: "days", cluster: se === "cr2" ? "school" : undefined };
      const absorbed = fitRegression(rows, formula, {
        ...options,
        absorb: ["teacher", "school"],
        biasCorrection: false,
      });
      const written = fitRegression(rows, `${formula} + teacher + factor(school)`, options);
      const slopes = {
        coefficients: ["x", "tutoredTRUE"].map((name) =>
          written.coefficients.find(({ term }) => term === name),
        ),
      };
      for (const field of ["estimate", "se", "pValue"])
        expectClose(pick(absorbed, field), pick(slopes, field), 1e-6, field);
      expectClose(
        column(predictRegression(absorbed, rows), "predicted"),
        column(predictRegression(written, rows), "predicted"),
        1e-6,
      );
      expectClose([absorbed.deviance, absorbed.dfResidual], [written.deviance, written.dfResidual], 1e-7);
    },
  );

  it("counts a row of weight 2 twice, and leaves out one of weight 0", () => {
    const weighted = rows.map((row, i) => ({ ...row, w: i % 3 }));
    const repeated = weighted.flatMap((row) => Array(row.w).fill(row));
    const fit = fitRegression(weighted, formula, { family, weights: "w" });
    expectClose(pick(fit, "estimate"), pick(fitRegression(repeated, formula, { family }), "estimate"), 1e-8);
    expect(fit.rows).toBe(240);
  });

  it("does not depend on a column's origin or unit", () => {
    const moved = rows.map((row) => ({ ...row, x: 1e9 + 1e3 * row.x }));
    const [before, after] = [rows, moved].map(
      (data) => fitRegression(data, formula, { family, cluster: "school" }).coefficients[1],
    );
    expectClose(
      [after.estimate * 1e3, after.se * 1e3, after.df],
      [before.estimate, before.se, before.df],
      1e-6,
    );
  });

  it("predicts new rows from its saved form, in the scaling that it learned", () => {
    const fit = fitRegression(rows, `${outcome} ~ standardize(x) + track + offset(log(days))`, { family });
    expectPlainData(fit);
    const all = column(predictRegression(fit, rows), "predicted");
    const some = predictRegression(JSON.parse(JSON.stringify(fit)), [
      rows[5],
      { ...rows[6], x: null },
      rows[7],
    ]);
    expect(column(some, "predicted")).toEqual([expect.closeTo(all[5], 9), null, expect.closeTo(all[7], 9)]);
    expectClose(mean(all), mean(rows.map((row) => row[outcome])), 1e-8);
    expectRefusal(() => predictRegression(fit, [{ ...rows[0], track: "d" }]), "unknown-level");
    expectRefusal(
      () => predictRegression({ ...fit, equation: { ...fit.equation, slopes: [] } }, rows),
      "invalid-model",
    );
  });

  it("gives a lone binary predictor the difference in means as its effect", () => {
    const effect = regressionEffect(
      fitRegression(rows, `${outcome} ~ tutored`, { family, se: "hc2" }),
      rows,
      { variable: "tutored" },
    );
    const [untreated, treated] = [false, true].map((arm) =>
      rows.filter((row) => row.tutored === arm).map((row) => row[outcome]),
    );
    const squaredError = (values) =>
      mean(values.map((value) => (value - mean(values)) ** 2)) / (values.length - 1);
    expectClose(
      [effect.estimate, effect.se],
      [mean(treated) - mean(untreated), Math.sqrt(squaredError(treated) + squaredError(untreated))],
      1e-5,
    );
  });
});

describe("effects and joint tests", () => {
  it("follow a variable through its square", () => {
    const fit = fitRegression(rows, "y ~ x + I(x^2)");
    const [, slope, square] = pick(fit, "estimate");
    expectClose(
      regressionEffect(fit, rows, { variable: "x", from: 1, to: 3 }).estimate,
      2 * slope + 8 * square,
    );
    expectClose(
      regressionEffect(fit, rows, { variable: "x" }).estimate,
      slope + square * (2 * mean(rows.map(({ x }) => x)) + 1),
    );
  });

  it("agree with standardization", () => {
    const fit = fitRegression(rows, "passed ~ tutored + x", { family: "binomial" });
    const standardized = estimateEffect(rows, {
      treatment: "tutored",
      outcome: "passed",
      adjustFor: ["x"],
      method: "standardization",
    });
    expectClose(regressionEffect(fit, rows, { variable: "tutored" }).interval, standardized.interval, 1e-3);
  });

  it("give the F of nested models", () => {
    const [small, large] = [
      fitRegression(rows, "y ~ x"),
      fitRegression(rows, "y ~ x + track", { se: "classical", joint: ["track"] }),
    ];
    expectClose(large.jointTest.statistic, (small.deviance - large.deviance) / 2 / large.sigma ** 2);
  });

  it("refuse to predict a combination that the fit never saw", () => {
    const seen = rows.filter(({ track, tutored }) => track !== "c" || !tutored);
    const fit = fitRegression(seen, "y ~ track * tutored");
    expect([fit.aliased, predictRegression(fit, seen).rows]).toEqual([["trackc:tutoredTRUE"], seen.length]);
    expectRefusal(() => regressionEffect(fit, seen, { variable: "tutored" }), "not-identified");
  });

  it("give no error to a level that one row has", () => {
    const fit = fitRegression([...rows, { ...rows[0], track: "d" }], "y ~ x + track");
    expect(fit.withoutErrors.map(({ term }) => term)).toEqual(["trackd"]);
    expect(fit.coefficients).toHaveLength(4);
  });
});
