import { describe, expect, it } from "vitest";
import { createMoments, moments } from "../../src/data/moments.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { fitSem } from "../../src/methods/sem/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { mapColumns, noteCodes, parameterOf, simulate, simulateSurvey, withGaps } from "./support.ts";

const survey = simulateSurvey(300);
const factors = "f =~ a1 + a2 + a3 + a4; g =~ b1 + b2 + b3; g ~ f; f ~ x + z";
const fromCorrelations = (names, covariance) => createMoments({ names, covariance, rows: 120 });
const changed = (data, column, change) => ({
  ...data,
  [column]: data[column].map((value) => (value === null ? null : change(value))),
});

describe("SEM", () => {
  it("Saturation: a model with no degrees of freedom is untestable", () => {
    const fit = fitSem(survey, "a1 ~ x + z");
    expect(fit.fit).toMatchObject({ df: 0, testable: false, pValue: null, rmseaPValue: null });
    expect(noteCodes(fit)).toEqual(["saturated"]);
  });

  it("Identification: a loop without instruments is refused, by name", () => {
    expectRefusal(() => fitSem(survey, "a1 ~ b1; b1 ~ a1"), "not-identified", "a1 ~ b1", "b1 ~ a1");
    const loop = createGraph({ edges: ["a1 --> b1", "b1 --> a1", "b1 --> b2", "b2 --> b3"] });
    expectRefusal(() => fitSem(survey, loop), "not-identified", "a1 ~ b1");
    expectRefusal(() => fitSem(survey, "f =~ a1 + a2"), "not-identified", "f =~ a2");
    expectRefusal(
      () => fitSem(survey, "f =~ NA*u1 + u2 + u3 + u4", { ordered: true }),
      "not-identified",
      "f ~~ f",
    );
    expectRefusal(() => fitSem(survey, "f =~ a1 + a2 + a3 + a4; f ~ 1"), "not-identified", "f ~ 1");
  });

  it("Improper solutions: negative variances and impossible correlations are flagged, and divergence is an error", () => {
    const heywood = fitSem(
      fromCorrelations(
        ["p", "q", "r"],
        [
          [1, 0.8, 0.7],
          [0.8, 1, 0.4],
          [0.7, 0.4, 1],
        ],
      ),
      "f =~ p + q + r",
    );
    expect([heywood.improper, heywood.r2.p, heywood.notes[0].code]).toEqual([
      true,
      null,
      "negative-variance",
    ]);
    expect(heywood.notes[0].message).toContain('"p"');
    const crossed = [
      [1, 0.3, 0.4, 0.4],
      [0.3, 1, 0.4, 0.4],
      [0.4, 0.4, 1, 0.3],
      [0.4, 0.4, 0.3, 1],
    ];
    const beyondOne = fitSem(fromCorrelations(["p", "q", "r", "s"], crossed), "f =~ p + q; g =~ r + s");
    expect([beyondOne.improper, ...noteCodes(beyondOne)]).toEqual([true, "not-positive-definite"]);
    const noOptimum = fromCorrelations(
      ["p", "q", "r"],
      [
        [1, 0.5, 0.5],
        [0.5, 1, 0],
        [0.5, 0, 1],
      ],
    );
    expect(() => fitSem(noOptimum, "f =~ p + q + r")).toThrow(/did not converge|not identified/);
  });

  it.each([
    ["paths", "a1 ~ x + z; b1 ~ a1; b2 ~ b1", {}],
    ["a loop", "a1 ~ b1 + x + z; b1 ~ a1 + b2; a1 ~~ b1", {}],
    ["factors", factors, { estimator: "mlm" }],
    ["unit factors", factors, { stdLv: true, estimator: "mlr" }],
    ["groups", factors, { group: "school" }],
    ["gaps", factors, { missing: "ml" }],
    ["ordered", "f =~ a1 + u2 + u3 + b1; f ~ x", { ordered: ["u2", "u3"] }],
  ])("Scale: no column's units change a test or a standardized estimate (%s)", (_, model, options) => {
    const data = options.missing ? withGaps(survey, ["a1", "b1", "x"], 0.1) : survey;
    const invariants = ({ fit, parameters }) => [
      [fit.chiSquare, fit.cfi, fit.srmr, fit.scaled?.chiSquare ?? 0],
      parameters.map(({ z, standardized }) => [z, standardized]),
    ];
    const expected = invariants(fitSem(data, model, options));
    for (const [first, second] of [
      [1e6, 1e-6],
      [1e-6, 1e6],
      [1000, 1],
    ]) {
      const rescaled = changed(
        changed(
          changed(data, "a1", (v) => v * first),
          "b1",
          (v) => v * second,
        ),
        "x",
        (v) => v * second,
      );
      expectClose(invariants(fitSem(rescaled, model, options)), expected, 1e-5);
    }
  });

  it("Conventions: divisor N, and added covariances for text but not for a graph", () => {
    const text = fitSem(survey, "a1 ~ x; b1 ~ x");
    expect(parameterOf(text, "a1~~b1")).toMatchObject({ free: true, added: true });
    expectClose(parameterOf(text, "x~~x").estimate, (moments({ x: survey.x }).covariance[0][0] * 299) / 300);
    const graph = fitSem(survey, createGraph({ edges: ["x --> a1", "x --> b1"] }));
    expect([text.fit.df, graph.fit.df]).toEqual([0, 1]);
    expectClose(graph.fit.chiSquare, -300 * Math.log(1 - parameterOf(text, "a1~~b1").standardized ** 2));
  });

  it("Covariance input: columns match by name, and impossible matrices are refused", () => {
    const fromMoments = fitSem(
      moments(survey, { columns: ["z", "b1", "t1", "x", "a1"] }),
      "a1 ~ x + z; b1 ~ a1",
    );
    const summarize = ({ parameters }) => parameters.map(({ estimate, se }) => [estimate, se]);
    expectClose(summarize(fromMoments), summarize(fitSem(survey, "a1 ~ x + z; b1 ~ a1")));
    const given = (covariance) => () =>
      fitSem({ kind: "moments", names: ["x", "y"], covariance, rows: 50, means: null }, "y ~ x");
    expectRefusal(
      given([
        [1, 0.2],
        [0.5, 1],
      ]),
      "malformed-data",
    );
    expect(
      given([
        [1, 2],
        [2, 1],
      ]),
    ).toThrow(/"x"|indefinite/);
    expectRefusal(
      () =>
        fitSem(
          fromCorrelations(
            ["x", "y"],
            [
              [1, 0],
              [0, 1],
            ],
          ),
          "y ~ x + 1",
        ),
      "invalid-option",
      "means",
    );
    expectRefusal(
      () => fitSem(moments({ x: survey.x, y: survey.a1 }), "y ~ x", { estimator: "mlr" }),
      "invalid-option",
      "rows",
    );
  });

  it("Bootstrap: failed draws are counted, and intervals still come", () => {
    const data = { ...survey, rare: survey.x.map((_, row) => Number(row < 3)) };
    const fit = fitSem(data, "a1 ~ a*x + rare; b1 ~ b*a1; indirect := a*b", { bootstrap: 200 });
    // A resample misses all three rows with probability 0.049.
    expect(fit.bootstrap.failed).toBeGreaterThan(2);
    expect(fit.bootstrap.failed).toBeLessThan(22);
    expect(noteCodes(fit)).toContain("replicates-failed");
    const { interval, estimate } = parameterOf(fit, "indirect");
    expect(0 < interval[0] && interval[0] < estimate && estimate < interval[1]).toBe(true);
  });
});

describe("tables and input", () => {
  it("Missing cells: refused by column and row, or handled as asked", () => {
    const data = { ...survey, x: survey.x.with(4, null) };
    expectRefusal(() => fitSem(data, "a1 ~ x"), "missing-value", '"x"', "row 5", '"ml"');
    const dropped = fitSem(data, "a1 ~ x", { missing: "drop" });
    expect([dropped.rows, fitSem(data, "a1 ~ x", { missing: "ml" }).rows]).toEqual([299, 300]);
    expect(noteCodes(dropped)).toContain("rows-dropped");
  });

  it("Malformed input: bad cells, no rows and too few rows are named", () => {
    expectRefusal(
      () => fitSem({ ...survey, x: survey.x.with(2, Infinity) }, "a1 ~ x"),
      "invalid-value",
      '"x"',
    );
    expectRefusal(() => fitSem({ x: [], y: [] }, "y ~ x"), "malformed-data");
    expectRefusal(() => fitSem({ x: [1, 2], y: [2, 5] }, "y ~ x"), "too-few-rows");
    expectRefusal(
      () =>
        fitSem(
          changed(survey, "x", (value) => value * 1e120),
          "a1 ~ x",
        ),
      "limit-exceeded",
      '"x"',
    );
    expectRefusal(() => fitSem(survey, 7), "invalid-graph");
    expectRefusal(() => fitSem(survey, "a1 ~ x", { "std.lv": true }), "unknown-option", "stdLv");
  });

  it("Constant columns: named, also within a group", () => {
    expectRefusal(
      () => fitSem({ ...survey, k: survey.x.map(() => 0.1) }, "a1 ~ x + k"),
      "constant-column",
      '"k"',
    );
    const k = survey.school.map((school, row) => (school === "north" ? 1 : row));
    expectRefusal(
      () => fitSem({ ...survey, k }, "a1 ~ k", { group: "school" }),
      "constant-column",
      '"k"',
      '"north"',
    );
  });

  it("Names are opaque: odd names work, and a misspelled one is no latent variable", () => {
    const data = Object.fromEntries([
      ["__proto__", survey.a1],
      ["time on task", survey.x],
      ["6/4.5", survey.z],
    ]);
    const expected = fitSem(survey, "a1 ~ x + z").r2.a1;
    const graph = createGraph({
      edges: [
        ["time on task", "__proto__"],
        ["6/4.5", "__proto__"],
      ],
    });
    for (const model of ["__proto__ ~ `time on task` + `6/4.5`", graph]) {
      expectClose(Object.entries(fitSem(data, model).r2)[0][1], expected);
    }
    expectRefusal(() => fitSem(survey, "a1 ~ schol"), "unknown-column", "school");
  });

  it("Types: labels become dummies as predictors, and are refused as indicators", () => {
    expect(fitSem(survey, "a1 ~ school").observed).toEqual(["a1", "school=south"]);
    expectRefusal(() => fitSem(survey, "f =~ a1 + a2 + school"), "wrong-type", '"school"');
  });

  it.each([
    {},
    { missing: "ml" },
    { group: "school", groupEqual: ["loadings", "intercepts"] },
    { cluster: "room" },
  ])("Units: adding 1e9 changes only intercepts (%o)", (options) => {
    const data = options.missing ? withGaps(survey, ["a1", "x"], 0.1) : survey;
    const moved = mapColumns(data, (values, name) =>
      ["a1", "b2", "x"].includes(name) ? values.map((v) => v && v + 1e9) : values,
    );
    const model = options.group ? "f =~ a1 + a2 + a3; g =~ b1 + b2 + b3" : factors;
    const tests = ({ fit, parameters }) => [
      fit.chiSquare,
      parameters.filter(({ op }) => op !== "~1").map(({ z }) => z),
    ];
    expectClose(tests(fitSem(moved, model, options)), tests(fitSem(data, model, options)), 1e-5);
  });

  it("Units: adding 1e9 leaves an ordered model's tests as they were", () => {
    const moved = changed(
      changed(survey, "x", (value) => value + 1e9),
      "a1",
      (value) => value + 1e9,
    );
    const tests = (data) => {
      const { fit, parameters } = fitSem(data, "f =~ a1 + u2 + u3 + u4; f ~ x", {
        ordered: ["u2", "u3", "u4"],
      });
      return [
        fit.scaled.chiSquare,
        parameters.filter(({ op }) => op !== "~1" && op !== "|").map(({ z }) => z),
      ];
    };
    expectClose(tests(moved), tests(survey), 1e-5);
  });

  it("Size: half a million rows fit", () => {
    const { x } = simulate(500_000, 1, ({ normal }) => ({ x: normal() }));
    const fit = fitSem({ x, y: x.map((value, row) => 2 * value + (row % 2)) }, "y ~ x", { estimator: "mlr" });
    expectClose(parameterOf(fit, "y~x").estimate, 2, 0.002);
  });

  it("Purity: frozen input works, and nothing carries over", () => {
    const data = deepFreeze(withGaps(survey, ["a1"], 0.1));
    const options = deepFreeze({ missing: "ml", bootstrap: 10, effects: true, modificationIndices: true });
    const fit = fitSem(data, factors, options);
    expect(fitSem(data, factors, options)).toEqual(fit);
    expectPlainData(fit);
  });

  it("Seeds: each has its own draws", () => {
    const errorFor = (seed) => parameterOf(fitSem(survey, "a1 ~ x", { bootstrap: 20, seed }), "a1~x").se;
    expect(errorFor(0)).toBe(errorFor(undefined));
    expect(new Set([0, "1", "11"].map(errorFor)).size).toBe(3);
  });

  it("Linear algebra: an exact sum is named, and a near one still fits", () => {
    const total = survey.a1.map((value, row) => value + survey.a2[row]);
    expectRefusal(
      () => fitSem({ ...survey, total }, "b1 ~ a1 + a2 + total"),
      "dependent-columns",
      '"total"',
      '"a1" and "a2"',
    );
    const near = { ...survey, total: total.map((value, row) => value + 1e-3 * survey.b2[row]) };
    const zOf = (data, name, options) =>
      parameterOf(fitSem(data, `b1 ~ a1 + a2 + ${name}`, options), `b1~${name}`).z;
    expectClose(zOf(near, "total", { fixedX: false }), zOf(survey, "b2"), 1e-5);
  });
});
