import { describe, expect, it } from "vitest";
import { moments } from "../../src/data/moments.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { randomDag, randomData } from "../../src/io/simulate/random-data.ts";
import { gSquare } from "../../src/methods/independence/discrete.ts";
import { mixedTest } from "../../src/methods/independence/mixed.ts";
import { mean, variance } from "../../src/numeric/summary.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { isAcyclic, isAllowed } from "../support/score-search.ts";

describe("randomDag", () => {
  it("has the edges that the degree asks for, once each, along the tiers and without a cycle", () => {
    const tiers = [["X9", "X3"], ["X1", "X2"], ["X5"]];
    for (let degree = 0; degree < 10; degree++) {
      const dag = randomDag(10, { degree, tiers, seed: degree });
      expect(createGraph(dag).edges).toHaveLength(5 * degree);
      expect(isAcyclic(dag.edges.map(({ from, to }) => [from, to]))).toBe(true);
      expect(dag.edges.filter(({ from, to }) => !isAllowed({ tiers }, from, to))).toEqual([]);
    }
  });

  it("draws every directed pair equally often", () => {
    const edges = Array.from({ length: 1200 }, (_, seed) => randomDag(4, { degree: 1, seed }).edges).flat();
    const counts = new Map();
    for (const { from, to } of edges) counts.set(from + to, (counts.get(from + to) ?? 0) + 1);
    expect(counts.size).toBe(12);
    for (const count of counts.values()) expect(Math.abs(count - 200)).toBeLessThan(50);
  });

  it("adds hidden causes, which the data leave out", () => {
    const dag = randomDag(["a", "b", "c", "d"], { degree: 0, hidden: 2, hiddenChildren: 3 });
    expect(dag.edges.map(({ from }) => from)).toEqual(["L1", "L1", "L1", "L2", "L2", "L2"]);
    expect(Object.keys(randomData(dag).data)).toEqual(["a", "b", "c", "d"]);
  });

  it("refuses what cannot be drawn", () => {
    expectRefusal(() => randomDag(4, { degree: 4 }), "invalid-option", "degree");
    expectRefusal(() => randomDag("4"), "invalid-option", "variables");
    expectRefusal(() => randomDag(["L1", "a"], { hidden: 1 }), "duplicate-name", "L1");
    expectRefusal(() => randomDag(20_000, { degree: 500 }), "limit-exceeded");
  });
});

describe("randomData", () => {
  const chain = createGraph({ edges: ["a --> b", "b --> __proto__"] });

  it("has the slopes that it reports", () => {
    const { data, slopes } = randomData(chain, { rows: 50_000 });
    const { names, covariance } = moments(data);
    expect(slopes).toHaveLength(2);
    for (const { from, to, slope } of slopes)
      expectClose(covariance[names.indexOf(from)][names.indexOf(to)], slope, 0.015);
    expectClose(variance(data.b), 1);
  });

  it.each([
    ["gaussian", 0, 3],
    ["uniform", 0, 1.8],
    ["laplace", 0, 6],
    ["exponential", 2, 9],
  ])("draws %s noise", (noise, skewness, kurtosis) => {
    const { a } = randomData(chain, { rows: 100_000, noise }).data;
    expectClose(
      [3, 4].map((power) => mean(a.map((value) => value ** power))),
      [skewness, kurtosis],
      0.08,
    );
  });

  it.each([
    [gSquare, "category"],
    [gSquare, "boolean"],
    [mixedTest, { a: "count", b: "category" }],
  ])("has the graph's independences (%o, %o)", (makeTest, types) => {
    const test = makeTest(randomData(chain, { rows: 20_000, types, strength: [1, 1] }).data);
    expect(test.run("a", "b").pValue).toBeLessThan(1e-10);
    expect(test.run("b", "__proto__", ["a"]).pValue).toBeLessThan(1e-10);
    expect(test.run("a", "__proto__", ["b"]).pValue).toBeGreaterThan(0.001);
  });

  it("Seeds: one seed gives one plain result, whatever the order of the nodes", () => {
    const dag = randomDag(12);
    const draw = (graph, seed) => randomData(graph, { rows: 20, types: "mixed", seed });
    expectPlainData(draw(dag));
    expect(draw({ ...dag, nodes: dag.nodes.toReversed() }, 0).data).toEqual(draw(dag).data);
    expect(draw(dag, "1").data).not.toEqual(draw(dag, "11").data);
  });

  it("refuses a cycle, and types that fit no node", () => {
    expectRefusal(() => randomData(createGraph({ edges: ["a --> b", "b --> a"] })), "cyclic-graph");
    expectRefusal(() => randomData(chain, { types: { c: "count" } }), "unknown-name", '"c"');
    expectRefusal(() => randomData(chain, { types: "discrete" }), "invalid-option", "category");
  });
});
