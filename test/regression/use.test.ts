import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { column, fitRegression, predictRegression, regressionEffect, summary } from "../../src/index.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

const random = createRandom(5);
const rows = Array.from({ length: 240 }, (_, i) => {
  const x = random.normal();
  return {
    x,
    z: random.normal(),
    u: random.normal(),
    v: random.normal(),
    y: x + random.normal(),
    passed: Number(x + 1.5 * random.normal() > 0),
    posts: Math.floor(3 * random.uniform() * Math.exp(x / 2)),
    track: ["b", "c", "d"][i % 3],
    section: i % 8,
    teacher: Math.floor(11 * random.uniform()),
    room: Math.floor(5 * random.uniform()),
    weight: 0.5 + random.uniform(),
  };
});
const numbersOf = ({ coefficients }, terms) =>
  terms
    .map((name) => coefficients.find(({ term }) => term === name))
    .map(({ estimate, se }) => [estimate, se]);
const withRare = (track) => [
  ...rows,
  ...rows.slice(0, 3).map((row) => ({ ...row, track, passed: 1, posts: 0 })),
];

describe.each([
  ["binomial", "passed ~ x + track", {}],
  ["binomial", "passed ~ x + track", { cluster: "section" }],
  ["binomial", "passed ~ x + track", { cluster: "section", absorb: ["room"] }],
  ["poisson", "posts ~ x + track", { weights: "weight" }],
])("a rare level that separates: %s, %s, %j", (family, formula, rest) => {
  const options = { family, ...rest };
  const without = fitRegression(rows, formula, options);

  it("leaves the other coefficients as they are without its rows", () => {
    const fit = fitRegression(withRare("e"), formula, options);
    const terms = without.coefficients.map(({ term }) => term);
    expect([fit.separated, fit.aliased, fit.coefficients.map(({ term }) => term)]).toEqual([
      ["tracke"],
      [],
      terms,
    ]);
    expectClose(numbersOf(fit, terms), numbersOf(without, terms), 1e-6);
    expectClose(fit.deviance, without.deviance, 1e-6);
    expect(summary(fit)).toMatch(/no finite estimate for "tracke"/);
  });

  it("takes the intercept and all levels with it if it is the baseline", () => {
    const fit = fitRegression(withRare("a"), formula, options);
    expect(fit.coefficients.map(({ term }) => term)).toEqual(["x"]);
    expect(fit.separated.slice(-3)).toEqual(["trackb", "trackc", "trackd"]);
    expectClose(numbersOf(fit, ["x"]), numbersOf(without, ["x"]), 1e-6);
  });

  it.each(["a", "e"])("gives no prediction or effect for level %s, and the others as they are", (level) => {
    const data = withRare(level);
    const fit = JSON.parse(JSON.stringify(fitRegression(data, formula, options)));
    const predicted = [...column(predictRegression(fit, data), "predicted")];
    expect(predicted.slice(240).some(Number.isFinite)).toBe(false);
    expectClose(predicted.slice(0, 240), [...column(predictRegression(without, rows), "predicted")], 1e-6);
    for (const asked of [{ variable: "x" }, { variable: "track", from: "b", to: "d" }]) {
      const [found, expected] = [regressionEffect(fit, data, asked), regressionEffect(without, rows, asked)];
      expectClose([found.estimate, found.se, found.rows], [expected.estimate, expected.se, 240], 1e-6);
    }
    expectRefusal(
      () => regressionEffect(fit, data, { variable: "track", from: "b", to: level }),
      "not-identified",
      "perfectly",
    );
    expectRefusal(
      () => fitRegression(data, formula, { ...options, joint: ["track"] }),
      "not-identified",
      "joint",
    );
  });
});

describe("fitRegression", () => {
  it("absorbs three crossed factors as their dummies would, with weights", () => {
    const options = { weights: "weight", se: "classical" };
    const terms = ["x", "z", "u", "v"];
    const absorbed = fitRegression(rows, "y ~ x + z + u + v", {
      ...options,
      absorb: ["section", "teacher", "room"],
    });
    const written = fitRegression(
      rows,
      "y ~ x + z + u + v + factor(section) + factor(teacher) + factor(room)",
      options,
    );
    expectClose(numbersOf(absorbed, terms), numbersOf(written, terms), 1e-7);
    expectClose(
      ...[absorbed, written].map((fit) => [...column(predictRegression(fit, rows), "predicted")]),
      1e-7,
    );
  });

  it("gives a default CR1 the degrees of freedom of the clusters that carry it", () => {
    const many = Array.from({ length: 2400 }, (_, i) => ({
      y: random.normal(),
      x: (i % 12 < 3 ? 1 : 0.05) * random.normal(),
      school: i % 12,
      item: Math.floor(i / 4),
    }));
    const options = { absorb: ["item"], cluster: "school" };
    const fit = fitRegression(many, "y ~ x", options);
    expect(fit.se).toBe("cr1");
    expect(fit.coefficients[0].df).toBeLessThan(5);
    expect(fitRegression(many, "y ~ x", { ...options, se: "cr1" }).coefficients[0].df).toBe(11);
  });

  it("corrects the inflation of a logistic slope by absorbed levels", () => {
    const abilities = Array.from({ length: 1500 }, random.normal);
    const answers = Array.from({ length: 15_000 }, (_, i) => {
      const [student, x] = [i % 1500, random.normal()];
      return { student, x, right: Number(random.uniform() < 1 / (1 + Math.exp(-abilities[student] - x))) };
    });
    const slopeOf = (biasCorrection) =>
      fitRegression(answers, "right ~ x", { family: "binomial", absorb: ["student"], biasCorrection })
        .coefficients[0];
    const { estimate, se } = slopeOf(undefined);
    expect(Math.abs(estimate - 1)).toBeLessThan(2.5 * se);
    expect(slopeOf(false).interval[0]).toBeGreaterThan(1.03);
  });

  it("takes the baseline from relevel, and names it", () => {
    const [, c, d] = fitRegression(rows, "y ~ track").coefficients.map(({ estimate }) => estimate);
    const fit = fitRegression(rows, 'y ~ relevel(factor(track), ref="c")');
    expect(fit.coefficients[1].term).toBe('relevel(factor(track), ref = "c")b');
    expectClose(
      fit.coefficients.slice(1).map(({ estimate }) => estimate),
      [-c, d - c],
    );
    expectClose(regressionEffect(fit, rows, { variable: "track", from: "b", to: "d" }).estimate, d);
    expect(() => fitRegression(rows, 'y ~ relevel(track, "q")')).toThrow('"q"');
    expect(summary(fitRegression(rows, "y ~ track", { weights: "weight" }))).toMatch(
      /weighted\sby\sweight.*baseline\sis\sb\sfor\strack/s,
    );
  });

  it("says what to write for R's poly and scale", () => {
    expectRefusal(() => fitRegression(rows, "y ~ poly(x, 2)"), "invalid-formula", "I(x^2)");
    expectRefusal(() => fitRegression(rows, "y ~ scale(x)"), "invalid-formula", "standardize");
  });

  it("names a gap by the user's own column and row", () => {
    const gapped = rows.map((row, i) => ({
      ...row,
      weight: Number(i > 4),
      section: i === 2 || i === 9 ? null : row.section,
    }));
    const options = { weights: "weight", cluster: "section" };
    expectRefusal(
      () => fitRegression(gapped, "y ~ section", options),
      "missing-value",
      '"section"',
      "row 10",
    );
    const fit = fitRegression(gapped, "y ~ section", { ...options, missing: "drop" });
    expect([fit.rows, fit.notes[0].message]).toEqual([
      234,
      'Dropped 1 of 235 rows for missing cells in "section".',
    ]);
  });

  it("blames too few rows when that is all that is wrong", () => {
    expectRefusal(() => fitRegression(rows.slice(0, 1), "y ~ x + track"), "too-few-rows", "1 row");
    expectRefusal(() => fitRegression(rows.slice(0, 5), "y ~ x * track"), "too-few-rows", "6 coefficients");
    expectRefusal(
      () => fitRegression(rows.slice(0, 9), "y ~ x", { absorb: ["section"] }),
      "too-few-rows",
      '8 levels of "section"',
    );
    const sparse = rows.map((row, i) => ({ ...row, x: i === 0 ? 1 : null }));
    expectRefusal(() => fitRegression(sparse, "y ~ x", { missing: "drop" }), "too-few-rows", "Dropped 239");
  });
});
