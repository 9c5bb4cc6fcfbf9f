import { describe, expect, it } from "vitest";
import { createMoments } from "../../src/data/moments.ts";
import { pc } from "../../src/methods/discovery/constraint/pc.ts";
import {
  chiSquare,
  customTest,
  fisherZ,
  gSquare,
  mixedTest,
  nonlinearTest,
  rankTest,
} from "../../src/methods/independence/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { drawColumns, edgeTexts } from "../support/graphs.ts";

const NUMERIC_TESTS = [fisherZ, rankTest, mixedTest, nonlinearTest];
const ALL_TESTS = [...NUMERIC_TESTS, gSquare, chiSquare];

const codes = (rows = 300) =>
  drawColumns(1, rows, ({ below }) => {
    const [a, b] = [below(3), below(2)];
    return { a, b, x: a + below(3), y: b + a + below(2) };
  });

describe("conditional independence tests", () => {
  it("Determinism: a copy or a total is refused by name", () => {
    const data = drawColumns(2, 200, ({ normal }) => {
      const [quiz, exam, other] = [normal(), normal(), normal()];
      return { quiz, exam, other, noise: normal(), total: quiz + exam, copy: 3 * other };
    });
    for (const make of [fisherZ, mixedTest, nonlinearTest]) {
      expectRefusal(
        () => make(data).run("total", "other", ["quiz", "exam"]),
        "dependent-columns",
        '"exam", "quiz" and "total"',
      );
      expectRefusal(() => pc(make(data)), "dependent-columns");
    }
    expectRefusal(
      () => fisherZ(data).run("quiz", "total", ["exam", "noise"]),
      "dependent-columns",
      /columns "exam", "quiz" and "total",/,
    );
    expectRefusal(() => rankTest(data).run("copy", "other"), "dependent-columns", '"copy" and "other"');
    const { a, x } = codes();
    expectRefusal(
      () => pc(gSquare({ a, x, renamed: a.map((code) => "zyx"[code]) })),
      "dependent-columns",
      '"a" and "renamed"',
    );
  });

  it("Determinism: a search names a total among more columns than it checks beforehand", () => {
    const data = drawColumns(3, 100, ({ normal }) => {
      const row = Object.fromEntries(Array.from({ length: 260 }, (_, i) => [`v${i}`, normal()]));
      return { ...row, total: row.v1 + row.v2 };
    });
    expectRefusal(() => pc(data, { alpha: 0.001 }), "dependent-columns", '"total", "v1" and "v2"');
  });

  it("Too few rows: five rows and two conditions are untestable", () => {
    const data = drawColumns(4, 5, ({ normal }) => ({ x: normal(), y: normal(), a: normal(), b: normal() }));
    for (const make of NUMERIC_TESTS) {
      expect(make(data).run("x", "y", ["a", "b"])).toMatchObject({
        testable: false,
        pValue: 1,
        df: 0,
        rows: 5,
      });
    }
    expectRefusal(() => pc({ x: [1, 2, 4], y: [3, 1, 2] }), "too-few-rows", "3 rows");
  });

  it("Tails: far p-values are exact, and thousands of degrees of freedom do not overflow", () => {
    // A 3 x 3 table with 100 matched rows has a Pearson statistic of 200 on 4 degrees of freedom.
    const x = Array.from({ length: 100 }, (_, row) => row % 3);
    const result = chiSquare({ x, y: x }).run("x", "y");
    expectClose([result.statistic, result.df, result.pValue / (101 * Math.exp(-100))], [200, 4, 1]);
    const wide = drawColumns(5, 40_000, ({ below }) => ({ x: below(20), y: below(20), z: below(10) }));
    const { df, pValue } = chiSquare(wide).run("x", "y", ["z"]);
    expect(df).toBe(3610);
    expect(Math.abs(pValue - 0.5)).toBeLessThan(0.499);
    const strong = fisherZ(
      createMoments({
        names: ["x", "y"],
        covariance: [
          [1, 0.9],
          [0.9, 1],
        ],
        rows: 10_003,
      }),
    ).run("x", "y");
    const z = 100 * Math.atanh(0.9);
    expectClose(
      [strong.pValue, strong.logPValue],
      [0, -(z * z) / 2 - Math.log(z * Math.sqrt(Math.PI / 2))],
      1e-8,
    );
  });

  it("Sparse tables: with no degrees of freedom a test is untestable, and a search keeps the edge", () => {
    const z = Array.from({ length: 400 }, (_, row) => row % 4);
    const data = { z, x: z.map((code) => code >> 1), y: z.map((code) => Number(code > 0)) };
    expect(gSquare(data).run("x", "y", ["z"])).toMatchObject({ df: 0, testable: false, pValue: 1 });
    const kept = pc(gSquare(data));
    expect(edgeTexts(kept.graph)).toContain("x --- y");
    expect(kept.notes.map(({ code }) => code)).toContain("untestable");
    expect(pc(gSquare(data), { untestable: "independent" }).graph.edges).toHaveLength(2);
    expectRefusal(
      () => pc({ names: ["a", "b"], run: () => Number.NaN }),
      "invalid-value",
      '"a" and "b"',
      "NaN",
    );
  });

  it("Wrong test: real values are no categories, and categories no numbers", () => {
    const data = drawColumns(6, 300, ({ normal, below }) => ({
      x: normal(),
      y: "abc"[below(3)],
      id: `s${normal()}`,
    }));
    for (const make of [gSquare, chiSquare])
      expectRefusal(() => make(data, { columns: ["x", "y"] }), "wrong-type", '"x"', "300");
    expectRefusal(() => fisherZ(data, { columns: ["x", "y"] }), "wrong-type", '"y"');
    expectRefusal(() => pc(data), "wrong-type", '"id"', "columns");
  });

  it("Wrong test: the ids of a small class are no category", () => {
    const data = drawColumns(6, 25, ({ normal }) => ({ x: normal(), y: normal(), id: `s${normal()}` }));
    expectRefusal(() => pc(data), "wrong-type", '"id"');
  });

  it("Dropped rows: codes that agree in the few rows left are untestable, not copies", () => {
    const { x, y } = codes();
    const sparse = x.map((value, row) => (row < 8 ? value : null));
    for (const make of [fisherZ, mixedTest]) {
      expect(make({ x, y, sparse }, { missing: "perTest" }).run("x", "sparse")).toMatchObject({
        testable: false,
        rows: 8,
      });
    }
  });

  it("Arguments: their order changes nothing, and a variable has one role", () => {
    for (const make of ALL_TESTS) {
      const test = make(codes());
      expect(test.run("y", "x", ["b", "a"])).toEqual(test.run("x", "y", ["a", "b"]));
      expectRefusal(() => test.run("x", "y", ["x"]), "invalid-option", '"x"');
      expectRefusal(() => test.run("x", "x"), "invalid-option");
      expectRefusal(() => test.run("x", "y", "a"), "invalid-option", "given");
      expectRefusal(() => test.run("x", "Y"), "unknown-column", '"y"');
      expectRefusal(() => make(codes(), { mising: "drop" }), "unknown-option", '"missing"');
    }
    expectRefusal(() => pc(codes(), { alpha: 5 }), "invalid-option", "alpha");
    expectRefusal(() => customTest({ names: ["a"] }), "invalid-option", "run");
  });

  it("Dropped rows: each test uses its own row count", () => {
    const data = codes();
    const gapped = { ...data, a: data.a.map((value, row) => (row < 50 ? null : value)) };
    const rest = Object.fromEntries(Object.entries(data).map(([name, values]) => [name, values.slice(50)]));
    for (const make of ALL_TESTS) {
      const test = make(gapped, { missing: "perTest" });
      expect([test.run("x", "y").rows, test.run("x", "y", ["a"]).rows]).toEqual([300, 250]);
      expect(make(gapped, { missing: "drop" }).run("x", "y")).toEqual(make(rest).run("x", "y"));
      // Ranks are taken once, over all of a column's values.
      if (make !== rankTest)
        expectClose(test.run("x", "y", ["a"]).statistic, make(rest).run("x", "y", ["a"]).statistic);
    }
  });
});

describe("tables and input", () => {
  it("Missing cells: they are refused by column and row", () => {
    for (const make of ALL_TESTS)
      expectRefusal(() => make({ x: [1, 2, 3], y: [1, null, 2] }), "missing-value", '"y"', "row 2");
  });

  it("Constant columns: they are named", () => {
    for (const make of ALL_TESTS)
      expectRefusal(
        () => make({ ...codes(), enrolled: Array(300).fill(0.1) }),
        "constant-column",
        '"enrolled"',
      );
  });

  it("Names are opaque, and Purity: frozen rows give plain results", () => {
    const { x, y, a } = codes();
    const rows = deepFreeze(
      x.map((_, row) =>
        Object.fromEntries([
          ["__proto__", x[row]],
          ["6/4.5", y[row]],
          ["time on task", a[row]],
        ]),
      ),
    );
    for (const make of ALL_TESTS) {
      const result = make(rows).run("__proto__", "6/4.5", ["time on task"]);
      expectClose(result.pValue, make({ x, y, a }).run("x", "y", ["a"]).pValue);
      expectPlainData(result);
    }
  });

  it("Units: shifts and scales change no p-value", () => {
    const data = codes();
    const moved = {
      ...data,
      x: data.x.map((v) => v + 1e9),
      y: data.y.map((v) => v * 1e-6),
      a: data.a.map((v) => v * 1e6),
    };
    for (const make of ALL_TESTS)
      expectClose(make(moved).run("x", "y", ["a"]).pValue, make(data).run("x", "y", ["a"]).pValue, 1e-6);
  });

  it("Units: a variance that overflows is refused, not read as independence", () => {
    const data = codes();
    expectRefusal(() => fisherZ({ ...data, x: data.x.map((v) => v * 1e200) }), "invalid-value", '"x"');
  });

  it("Size: half a million rows", () => {
    const x = Float64Array.from({ length: 500_000 }, (_, row) => row % 5);
    const y = x.map((_, row) => row % 4);
    for (const make of ALL_TESTS) expectClose(make({ x, y }).run("x", "y").pValue, 1, 1e-6);
  });
});
