import { describe, expect, it } from "vitest";
import {
  compareMixed,
  fitMixed,
  groupEffects,
  plot,
  plotGroupEffects,
  predictMixed,
  renderReport,
  summary,
  toRows,
} from "../../src/index.ts";
import { tQuantile } from "../../src/numeric/distributions/jstat.ts";
import { chiSquareTail } from "../../src/numeric/distributions/tails.ts";
import { findFaults } from "../plot/geometry.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { denseLinear, fixedMatrix, randomMatrices, simulateSchools } from "./support.ts";

const rows = simulateSchools(1, { size: 3 });
const many = simulateSchools(2, { schools: 30 });
const saved = (model) => deepFreeze(JSON.parse(JSON.stringify(model)));

describe("predictMixed", () => {
  const fit = saved(fitMixed(rows, "y ~ x + funding + (x | school) + (1 | room:school)"));

  it("gives Henderson's prediction and error, in known and in new groups", () => {
    const next = [rows[0], { ...rows[9], room: "new" }, { ...rows[20], school: "new" }];
    const dense = denseLinear(rows, fit);
    const { own, cross } = dense.errors();
    const [X, { Z }] = [fixedMatrix(next, fit), randomMatrices(next, fit, rows)];
    const variances = X.mmul(dense.covariance)
      .mmul(X.transpose())
      .add(X.mmul(cross).mmul(Z.transpose()).mul(2))
      .add(Z.mmul(own).mmul(Z.transpose()));
    const [[[a, b], [, c]], [[room]]] = fit.random.map(({ covariance }) => covariance);
    const unknown = [0, room, room + a + 2 * b * next[2].x + c * next[2].x ** 2];
    const dot = (left, right) => left.reduce((total, value, j) => total + value * right[j], 0);
    // With ample degrees of freedom, the interval is the normal one.
    const ample = { ...fit, rows: 1e9, coefficients: fit.coefficients.map((one) => ({ ...one, df: null })) };
    const [normal, actual] = [ample, fit].map((model) => toRows(predictMixed(model, next)));
    for (const [i, { predicted, upper, known }] of normal.entries()) {
      expectClose(predicted, dot(X.getRow(i), dense.estimates) + dot(Z.getRow(i), dense.modes));
      expectClose(
        upper - predicted,
        tQuantile(0.975, Infinity) * Math.sqrt(variances.get(i, i) + unknown[i]),
        1e-7,
      );
      expect(actual[i].upper).toBeGreaterThan(upper);
      expect(known).toBe(i === 0);
    }
  });

  it("covers 95% of the outcomes in new schools", () => {
    const model = fitMixed(
      simulateSchools(3, { schools: 200, tutor: 0 }),
      "y ~ x + funding + (x | school) + (1 | room:school)",
    );
    const next = simulateSchools(4, { schools: 200, tutor: 0 });
    const bare = next.map(({ x, funding }) => ({ x, funding }));
    const predictions = toRows(predictMixed(model, bare, { groups: [], interval: "outcome" }));
    const inside = predictions.filter(({ lower, upper }, i) => lower < next[i].y && next[i].y < upper);
    expectClose(inside.length / next.length, 0.95, 0.02);
  });

  it.each([
    ["passed", "binomial", (linear) => 1 / (1 + Math.exp(-linear))],
    ["count", "poisson", Math.exp],
  ])("averages %s over new groups", (outcome, family, meanAt) => {
    const model = fitMixed(many, `${outcome} ~ x + (1 | school)`, { family });
    const [center, deviation] = [
      model.coefficients[0].estimate + 2 * model.coefficients[1].estimate,
      Math.sqrt(model.random[0].covariance[0][0]),
    ];
    let mean = 0;
    for (let z = -9; z < 9; z += 0.01)
      mean += (0.01 * meanAt(center + deviation * z) * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
    expectClose(toRows(predictMixed(model, [{ x: 2, school: "new" }]))[0].predicted, mean, 1e-7);
    expectRefusal(() => predictMixed(model, many, { interval: "outcome" }), "invalid-option", "linear");
  });

  it("gives nothing without a predictor, takes a missing group for new, and refuses a respelled one", () => {
    const [noPredictor, noGroup] = toRows(
      predictMixed(fit, [{ ...rows[0], x: null }, { ...rows[0], school: null }, rows[1]]),
    );
    expect(noPredictor).toMatchObject({ predicted: null, lower: null });
    expect(noGroup).toEqual(toRows(predictMixed(fit, [rows[0]], { groups: [] }))[0]);
    expectRefusal(() => predictMixed(fit, [{ ...rows[0], school: "School0" }]), "ambiguous-data", "School0");
    expectRefusal(() => predictMixed(fit, rows, { groups: ["tutor"] }), "unknown-name", "tutor");
    expectRefusal(() => groupEffects(fit, { term: "funding" }), "unknown-name", "funding");
  });
});

describe("compareMixed", () => {
  const fitAll = (sides, options) => sides.map((side) => saved(fitMixed(many, `y ~ ${side}`, options)));

  it("tests a random slope by REML, allowing for the bound on its variance", () => {
    const [large, small] = fitAll(["x * funding + (x | school)", "funding * x + (1 | school)"]);
    const comparison = compareMixed([large, small]);
    const statistic = 2 * (large.logLikelihood - small.logLikelihood);
    expect(comparison).toMatchObject({ method: "reml", best: large.formula, notes: [] });
    expect(comparison.models[1].test).toEqual({
      statistic,
      df: 2,
      pValue: (chiSquareTail(statistic, 2) + chiSquareTail(statistic, 1)) / 2,
    });
    expectPlainData(comparison);
  });

  it("refits REML fits whose coefficients differ, or refuses them", () => {
    const sides = ["x + (1 | school)", "x + track + (1 | school)"];
    expectRefusal(() => compareMixed(fitAll(sides)), "invalid-option", "{ data }");
    const refitted = compareMixed(fitAll(sides), { data: many });
    expect(refitted.models).toEqual(compareMixed(fitAll(sides, { method: "ml" })).models);
    const { statistic, pValue } = refitted.models[1].test;
    expect([pValue, refitted.notes[0].code]).toEqual([chiSquareTail(statistic, 2), "refitted"]);
    expectRefusal(() => compareMixed(fitAll(sides), { data: many.slice(1) }), "invalid-option", "rows");
  });

  it("has no test for models that are not nested, and refuses other rows or outcomes", () => {
    const models = fitAll(["x + (1 | school)", "x + (x | tutor)"]);
    expect(compareMixed(models).models[1].test).toBeNull();
    expectRefusal(
      () => compareMixed([models[0], fitMixed(many, "count ~ x + (1 | school)")]),
      "invalid-option",
      "outcome",
    );
    expectRefusal(() => compareMixed([models[0]]), "invalid-option", "two or more");
  });
});

describe("words and figures", () => {
  const formula = "y ~ x + (1 | school)";
  const namedIn = (text) => new Set(text.match(/school\d+/g)).size;

  it("say how much is the school and how much the student", () => {
    const fit = fitMixed(many, formula, { student: true });
    const between = Math.round(100 * fit.icc);
    expect(summary(fit).replace(/\s+/g, " ")).toMatch(
      new RegExp(
        `${between}% \\(95% interval .*\\) lies between the 30 groups of school, and ${100 - between}% between students`,
      ),
    );
  });

  it("name no group that may be a student", () => {
    const undeclared = fitMixed(many, formula);
    expect(namedIn(renderReport(undeclared))).toBe(0);
    expect(plot(undeclared).alt).toContain("Ranks 1 to 5");
    expect(namedIn(renderReport(undeclared, { individuals: true }))).toBe(30);
    expect(namedIn(renderReport(fitMixed(many, formula, { student: "school" })))).toBe(0);
  });

  it("name the groups that are known to hold five students", () => {
    const small = many.filter(({ school }, at) => school !== "school0" || at < 2);
    const { alt } = plotGroupEffects(fitMixed(small, formula, { student: "id" }));
    expect(alt).not.toMatch(/school0\b/);
    expect(namedIn(alt)).toBe(28);
  });

  it("withhold a level that few students have, however many rows", () => {
    const data = many.map((row) => ({ ...row, plan: row.school === "school3" ? "special" : "ordinary" }));
    expect(summary(fitMixed(data, "y ~ plan + (1 | school)", { student: "school" }))).not.toContain(
      "special",
    );
    expect(summary(fitMixed(data, "y ~ plan + (1 | school)", { student: "id" }))).toContain("special");
  });

  it("draw any number of groups, in order", () => {
    for (const schools of [3, 61, 200]) {
      const fit = fitMixed(simulateSchools(5, { schools }), "y ~ x + (x | school)");
      for (const individuals of [false, true]) {
        const figure = plotGroupEffects(fit, { term: "x", individuals });
        const values = figure.vegaLite.data.values.map(({ value }) => value);
        expect(values).toEqual(values.toSorted((a, b) => b - a));
        expect(values.length).toBeLessThanOrEqual(60);
        expect(findFaults(figure)).toEqual([]);
      }
    }
  });
});
