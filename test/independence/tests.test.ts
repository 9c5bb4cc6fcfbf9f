import { describe, expect, it, vi } from "vitest";
import {
  chiSquare,
  fisherZ,
  gSquare,
  mixedTest,
  nonlinearTest,
  rankTest,
} from "../../src/methods/independence/index.ts";
import { engineOf, plainScanner } from "../../src/methods/independence/test.ts";
import { expectClose } from "../support/assertions.ts";
import { drawColumns } from "../support/graphs.ts";

/** The share of seeded samples in which x and y, given all other columns, are found dependent at 5%. */
function rejectionRate(make, draw, { rows = 300, samples = 200 } = {}) {
  let rejected = 0;
  for (let seed = 0; seed < samples; seed++) {
    const test = make(drawColumns(seed, rows, draw));
    if (
      test.run(
        "x",
        "y",
        test.names.filter((name) => name !== "x" && name !== "y"),
      ).pValue <= 0.05
    )
      rejected++;
  }
  return rejected / samples;
}

describe("the scan of Fisher's z", () => {
  it("visits the sets that single tests find separating, with their p-values", () => {
    const data = drawColumns(1, 60, ({ normal }) => {
      const common = normal();
      return Object.fromEntries([..."abcdefghi"].map((name) => [name, common + normal()]));
    });
    const engine = engineOf(fisherZ(data));
    const settings = { alpha: 0.2, untestable: "keep" };
    const [quick, plain] = [engine.createScanner(settings), plainScanner(engine, settings)].map((scanner) => {
      const [sets, pValues] = [[], []];
      for (let size = 0; size <= 7; size++) {
        for (const [x, leading] of [
          [0, 7],
          [1, 2],
        ]) {
          scanner.scan(x, 8, [1 - x, 7, 3, 2, 4, 5, 6], size, leading, (subset, score) => {
            sets.push(subset.join());
            pValues.push(scanner.pValue(score, size));
            return false;
          });
        }
      }
      return { sets, pValues, tests: scanner.tally.tests };
    });
    expect(plain.sets.length).toBeGreaterThan(20);
    expect(plain.sets.length).toBeLessThan(plain.tests);
    expect([quick.sets, quick.tests]).toEqual([plain.sets, plain.tests]);
    expectClose(quick.pValues, plain.pValues, 1e-10);
  });
});

/** G² and Pearson's statistic from a map of counts. */
function countNaively(data, given) {
  const counts = new Map();
  const rows = [...data.x.keys()].filter((row) =>
    ["x", "y", ...given].every((name) => data[name][row] !== null),
  );
  const keyOf = (row, names) => [...names, ...given].map((name) => name + data[name][row]).join();
  const countOf = (row, ...names) => counts.get(keyOf(row, names));
  for (const names of [[], ["x"], ["y"], ["x", "y"]])
    for (const row of rows) counts.set(keyOf(row, names), (countOf(row, ...names) ?? 0) + 1);
  const ratios = rows.map(
    (row) => (countOf(row, "x", "y") * countOf(row)) / (countOf(row, "x") * countOf(row, "y")),
  );
  return [
    ratios.reduce((sum, ratio) => sum + 2 * Math.log(ratio), 0),
    ratios.reduce((sum, ratio) => sum + ratio - 1, 0),
  ];
}

describe("tests of categories", () => {
  it("match naive counts for small and huge tables, with missing cells", () => {
    const others = [..."abcdefg"];
    const data = drawColumns(2, 1500, ({ below, uniform }) =>
      Object.fromEntries(
        ["x", "y", ...others].map((name, i) => [
          name,
          i % 3 === 0 && uniform() < 0.1 ? null : below(1 + below(3 + (i % 4))),
        ]),
      ),
    );
    const tests = [gSquare, chiSquare].map((make) => make(data, { missing: "perTest" }));
    for (let size = 0; size <= others.length; size++) {
      const given = others.slice(0, size);
      expectClose(
        tests.map((test) => test.run("x", "y", given).statistic),
        countNaively(data, given),
        1e-8,
      );
      const [ratio, pearson] = tests.map((test) => test.run("x", "y", given));
      const complete = data.x.filter((_, row) =>
        ["x", "y", ...given].every((name) => data[name][row] !== null),
      );
      expect([ratio.df, ratio.rows, pearson.rows]).toEqual([pearson.df, complete.length, complete.length]);
    }
  });

  it("keep apart two samples that are tested in turn, and give the same bits without WebAssembly", async () => {
    const others = [..."abcdefghij"];
    const samples = [700, 1201].map((rows) =>
      drawColumns(rows, rows, ({ below }) =>
        Object.fromEntries(["x", "y", ...others].map((name, i) => [name, below(1 + below(3 + (i % 3)))])),
      ),
    );
    const sets = others.map((_, size) => others.slice(0, size));
    const runAll = (make) => {
      const tests = samples.map((data) => make(data));
      return sets.flatMap((given) => tests.map((test) => test.run("x", "y", given)));
    };
    const results = runAll(gSquare);
    const expected = sets.flatMap((given) => samples.map((data) => countNaively(data, given)[0]));
    expectClose(
      results.map(({ statistic }) => statistic),
      expected,
      1e-8,
    );
    expect(results.map(({ df }) => df)).toEqual(runAll(chiSquare).map(({ df }) => df));
    try {
      vi.resetModules();
      vi.stubGlobal("WebAssembly", undefined);
      expect(runAll((await import("../../src/methods/independence/index.ts")).gSquare)).toEqual(results);
    } finally {
      vi.unstubAllGlobals();
      vi.resetModules();
    }
  });
});

describe("mixedTest", () => {
  it("counts no degrees of freedom for a level that the conditions determine", () => {
    const data = drawColumns(3, 200, ({ below, normal }) => {
      const level = below(3);
      return { x: "abc"[level], y: normal(), isC: level === 2 };
    });
    expect([[], ["isC"]].map((given) => mixedTest(data).run("x", "y", given).df)).toEqual([2, 1]);
  });
});

describe("rankTest", () => {
  const skewed = ({ normal }) => {
    const z = normal();
    return { z: Math.exp(z), x: Math.exp(z + normal()), y: (z + normal()) ** 3 };
  };

  it("holds its level on skewed data, where Fisher's z does not", () => {
    expect(rejectionRate(rankTest, skewed)).toBeLessThan(0.1);
    expect(rejectionRate(fisherZ, skewed)).toBeGreaterThan(0.2);
  });

  it("ignores increasing changes of scale", () => {
    const data = drawColumns(4, 100, skewed);
    expect(rankTest({ ...data, x: data.x.map(Math.log) }).run("x", "y", ["z"])).toEqual(
      rankTest(data).run("x", "y", ["z"]),
    );
  });
});

describe("full-information tests", () => {
  it("hold their level where deletion makes a dependence", () => {
    // x is seen only when a common effect is high.
    const draw = ({ normal }) => {
      const [x, y] = [normal(), normal()];
      const effect = x + y + 0.5 * normal();
      return { x: effect > 0 ? x : null, y, effect };
    };
    const marginal = (missing) => (data) => ({
      names: [],
      run: () => fisherZ(data, { missing }).run("x", "y"),
    });
    expect(rejectionRate(marginal("perTest"), draw, { samples: 60 })).toBeGreaterThan(0.9);
    expect(rejectionRate(marginal("ml"), draw, { samples: 60 })).toBeLessThan(0.2);
  });
});

describe("nonlinearTest", () => {
  const independent = {
    "a curved common cause": ({ normal }, z = normal()) => ({
      z,
      x: z * z + normal(),
      y: Math.cos(2 * z) + 0.5 * normal(),
    }),
    "an interaction": ({ normal }, a = normal(), b = normal()) => ({
      a,
      b,
      x: a * b + normal(),
      y: a * b + a + normal(),
    }),
    "a shared spread": ({ normal }, z = normal()) => ({
      z,
      x: Math.exp(z / 2) * normal(),
      y: Math.exp(z / 2) * normal(),
    }),
    "rare categories": ({ normal, uniform }) => ({
      z: normal(),
      x: uniform() < 0.05 ? "a" : "b",
      y: uniform() < 0.05,
    }),
  };
  it.each(Object.entries(independent))("holds its level given %s", (_, draw) => {
    expect(rejectionRate(nonlinearTest, draw)).toBeLessThan(0.1);
  });

  const dependent = {
    "a U shape": ({ normal }, x = normal(), z = normal()) => ({ z, x, y: 0.5 * x * x + z + normal() }),
    "an effect on spread": ({ normal }, x = normal()) => ({ z: normal(), x, y: Math.exp(x / 2) * normal() }),
  };
  it.each(Object.entries(dependent))("sees %s, which Fisher's z mostly misses", (_, draw) => {
    expect(rejectionRate(nonlinearTest, draw, { samples: 60 })).toBeGreaterThan(0.9);
    expect(rejectionRate(fisherZ, draw, { samples: 60 })).toBeLessThan(0.4);
  });
});
