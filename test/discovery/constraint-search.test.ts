import { describe, expect, it } from "vitest";
import { moments } from "../../src/data/moments.ts";
import {
  compareGraphs,
  createGraph,
  markovBlanket,
  neighborhood,
  toCpdag,
  toPag,
  topologicalOrder,
} from "../../src/graph/index.ts";
import { fci } from "../../src/methods/discovery/constraint/fci.ts";
import { localSearch } from "../../src/methods/discovery/constraint/local-search.ts";
import { pc } from "../../src/methods/discovery/constraint/pc.ts";
import { whyAbsent } from "../../src/methods/discovery/constraint/result.ts";
import { testGraph } from "../../src/methods/discovery/test-graph.ts";
import { dSeparationOracle, fisherZ } from "../../src/methods/independence/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { drawLinear, edgeTexts, graphOf, seededDag, skeletonTexts, subsetsOf } from "../support/graphs.ts";

describe("with perfect tests", () => {
  it("pc returns the exact class of 400 random DAGs, under every rule and with true knowledge", () => {
    for (let seed = 0; seed < 400; seed++) {
      const dag = seededDag(seed, 4 + (seed % 8), 0.3);
      const order = topologicalOrder(dag);
      const tiers = [order.slice(0, 2), order.slice(3, 6), order.slice(7)];
      const required = dag.edges.slice(0, 1).map(({ from, to }) => [from, to]);
      const knowledge = seed % 3 === 0 ? { tiers, required } : undefined;
      const colliders = ["sepset", "conservative", "majority", "maxP"][(seed >> 3) % 4];
      const { graph, conflicts } = pc(dSeparationOracle(dag), { colliders, knowledge });
      expect([graph, conflicts]).toEqual([toCpdag(dag, { knowledge }), []]);
    }
  });

  it("fci returns the exact PAG of 300 random DAGs with hidden causes", () => {
    for (let seed = 0; seed < 300; seed++) {
      const dag = seededDag(seed, 7 + (seed % 10), 0.22, 1 + (seed % 4));
      const { graph, conflicts } = fci(dSeparationOracle(dag));
      expect([graph, conflicts]).toEqual([toPag(dag), []]);
    }
  });

  it("fci removes an edge that only a distant node separates, however large Possible-D-Sep is", () => {
    // Spirtes, Glymour and Scheines (2000), figure 6.12, with a chain of colliders added at both ends.
    const core =
      "T1 --> A, T1 --> B, T2 --> D, T2 --> E, B --> E, D --> A, F --> B, C --> F, C --> H, H --> D";
    for (const length of [0, 12]) {
      const chains = ["A", "E"].flatMap((end) =>
        Array.from({ length }, (_, i) => `${end}${i || ""} <-> ${end}${i + 1}`),
      );
      const dag = createGraph({ edges: [...core.split(", "), ...chains], latent: ["T1", "T2"] });
      const oracle = dSeparationOracle(dag);
      expect(fci(oracle).graph).toEqual(toPag(dag));
      expect(pc(oracle).graph.edges.length).toBe(toPag(dag).edges.length + 1);
    }
  });

  it("localSearch finds the neighborhood and the Markov blanket, and no wrong arrow", () => {
    for (let seed = 0; seed < 150; seed++) {
      const dag = seededDag(seed, 30, 0.08);
      const distance = 1 + (seed % 2);
      const found = localSearch(dSeparationOracle(dag), { outcome: "V0", distance });
      const truth = neighborhood(toCpdag(dag), "V0", { distance });
      expect(skeletonTexts(found.graph)).toEqual(skeletonTexts(truth));
      expect(edgeTexts(truth)).toEqual(
        expect.arrayContaining(edgeTexts(found.graph).filter((edge) => edge.includes(">"))),
      );
      expect(found.markovBlanket).toEqual(markovBlanket(dag, "V0"));
    }
  });
});

describe("on data", () => {
  const dag = seededDag(3, 12, 0.25);
  const data = drawLinear(dag, 3, 3000);

  it("pc finds nearly the true class, and the same one from moments or a wrapped test", () => {
    const { graph } = pc(data, { alpha: 0.01 });
    expect(compareGraphs(graph, toCpdag(dag)).shd).toBeLessThanOrEqual(2);
    expect(pc(moments(data), { alpha: 0.01 }).graph).toEqual(graph);
    const test = fisherZ(data);
    let calls = 0;
    const wrapped = pc({ ...test, run: (...names) => ++calls && test.run(...names) }, { alpha: 0.01 });
    expect([wrapped.graph, wrapped.tests]).toEqual([graph, calls]);
  });

  it("the test suits the columns", () => {
    const labels = (name) => data[name].map((value) => (value > 0 ? "high" : "low"));
    const inputs = [data, { a: labels("V0"), b: labels("V1") }, { a: labels("V0"), b: data.V1 }];
    expect(inputs.map((input) => pc(input).test)).toEqual(["fisherZ", "gSquare", "mixedTest"]);
    expectRefusal(() => pc(fisherZ(data), { missing: "drop" }), "invalid-option", "missing");
  });

  it("whyAbsent gives a separating set and its p-value for every absent edge, also after JSON", () => {
    const test = fisherZ(data);
    for (const search of [pc, fci]) {
      const result = JSON.parse(
        JSON.stringify(
          search(data, {
            knowledge: {
              forbidden: [
                ["V0", "V1"],
                ["V1", "V0"],
              ],
            },
          }),
        ),
      );
      for (const [x, y] of subsetsOf(dag.nodes).filter(({ length }) => length === 2)) {
        if (skeletonTexts(result.graph).includes(`${x} --- ${y}`))
          expectRefusal(() => whyAbsent(result, x, y), "invalid-option");
        else if (x + y === "V0V1")
          expect(whyAbsent(result, x, y)).toMatchObject({ reason: "forbidden", pValue: null });
        else {
          const { given, pValue } = whyAbsent(result, y, x);
          expect(pValue).toBeGreaterThan(0.05);
          expectClose(pValue, test.run(x, y, given).pValue);
        }
      }
      expectRefusal(() => whyAbsent(result.graph, "V0", "V1"), "invalid-option", "result");
    }
  });

  it("localSearch finds an outcome's causes among 2,000 variables with few tests", () => {
    const nodes = [..."abcdy", ...Array.from({ length: 2000 }, (_, i) => `n${i}`)];
    const wide = drawLinear(graphOf("a --> y, b --> y, y --> c, d --> a", { nodes }), 1, 500);
    const result = localSearch(wide, { outcome: "y" });
    expect(result).toMatchObject({
      causes: ["a", "b"],
      effects: ["c"],
      undirected: [],
      markovBlanket: [..."abc"],
    });
    expect(result.tests).toBeLessThan(20_000);
  });

  it("searches report progress and can be aborted", () => {
    for (const search of [pc, fci]) {
      const signal = { aborted: false };
      const onProgress = ({ stage }) => Object.assign(signal, { aborted: stage === "sets of 1" });
      expectRefusal(() => search(data, { onProgress, signal }), "aborted", "sets of 1");
    }
  });
});

describe("testGraph", () => {
  it("seldom faults a true graph", () => {
    const failing = Array.from({ length: 100 }, (_, seed) => {
      const dag = seededDag(seed, 8, 0.3, seed % 2);
      return testGraph(drawLinear(dag, seed, 200), dag).failures.length > 0;
    });
    expect(failing.filter(Boolean).length).toBeLessThanOrEqual(10);
  });

  it("points at a missing edge, and ignores other columns", () => {
    const data = {
      ...drawLinear(graphOf("A --> B, B --> C, A --> C, C --> D"), 2, 500),
      unused: Array(500).fill(null),
    };
    const result = testGraph(data, graphOf("A --> B, B --> C, C --> D"));
    expect(result.failures).toMatchObject([{ x: "A", y: "C", given: ["B"] }]);
    expect(result.tested).toHaveLength(3);
    expectClose(
      result.failures[0].adjustedPValue / fisherZ(data, { columns: [..."ABC"] }).run("A", "C", ["B"]).pValue,
      3,
    );
    expectPlainData(result);
    expect(testGraph(data, graphOf("A --> B")).notes[0].code).toBe("nothing-implied");
    expectRefusal(() => testGraph(data, graphOf("A --> Z")), "unknown-column", '"Z"');
  });
});
