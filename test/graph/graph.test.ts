import { describe, expect, it } from "vitest";
import {
  ancestors,
  compareGraphs,
  createGraph,
  descendants,
  isDSeparated,
  markovBlanket,
  neighborhood,
  toCpdag,
  toMag,
  topologicalOrder,
} from "../../src/graph/index.ts";
import { deepFreeze, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { edgeTexts, graphOf, seededDag, subsetsOf } from "../support/graphs.ts";

describe("createGraph", () => {
  it("reads objects, pairs and text, and drops repeats", () => {
    const edges = [
      "time on task --> 6/4.5",
      ["__proto__", "6/4.5"],
      "6/4.5 <-- __proto__",
      { from: "a", to: "b", type: "o-o" },
      "b o-o a",
    ];
    expect(createGraph(deepFreeze({ edges }))).toEqual({
      nodes: ["time on task", "6/4.5", "__proto__", "a", "b"],
      edges: [
        { from: "time on task", to: "6/4.5", type: "-->" },
        { from: "__proto__", to: "6/4.5", type: "-->" },
        { from: "a", to: "b", type: "o-o" },
      ],
      latent: [],
    });
  });

  it("holds feedback loops and correlated errors, which functions on DAGs refuse", () => {
    const loop = graphOf("A --> B, B --> C, C --> A, C --> D");
    expectRefusal(() => topologicalOrder(loop), "cyclic-graph", '"A" --> "B" --> "C" --> "A"');
    expectRefusal(() => toCpdag(graphOf("A --> B, B --> A")), "cyclic-graph");
    expectRefusal(() => toCpdag(graphOf("A --> B, A <-> B")), "invalid-graph", "A <-> B");
    expectRefusal(() => isDSeparated(graphOf("A --- B"), "A", "B"), "invalid-graph", "toDag");
  });

  it("refuses what is no graph", () => {
    expectRefusal(() => graphOf("A -> B"), "syntax", "A -> B");
    expectRefusal(() => graphOf("A --> A"), "invalid-graph", "itself");
    expectRefusal(() => graphOf("A --> B, A --- B"), "invalid-graph", "contradict");
    expectRefusal(() => graphOf("exam --> prior", { nodes: ["exam", "priro"] }), "unknown-name", '"priro"');
    expectRefusal(() => graphOf("A --> B", { latent: ["L"] }), "unknown-name", '"L"');
    expectRefusal(() => graphOf("", { nodes: ["A", "A"] }), "duplicate-name");
    expectRefusal(() => createGraph({ edges: [null] }), "invalid-graph", "edges[0]");
    expectRefusal(() => createGraph({ edges: [{ from: "A", to: "B", type: "->" }] }), "invalid-option");
    expectRefusal(() => createGraph({ edge: [] }), "unknown-option", '"edges"');
    expectRefusal(() => toCpdag({ graph: graphOf("A --> B") }), "invalid-graph", "graph field");
  });
});

describe("relatives", () => {
  const dag = graphOf("D --> E, A --> C, B --> C, C --> D, F --> D", { nodes: [..."ABCDEFG"] });

  it("follow arrows", () => {
    expect(ancestors(dag, "D")).toEqual([..."ABCF"]);
    expect(descendants(dag, ["A", "F"])).toEqual([..."CDE"]);
    expect(markovBlanket(dag, "C")).toEqual([..."ABDF"]);
    expect(edgeTexts(neighborhood(dag, "E", { distance: 2 }))).toEqual(["C --> D", "D --> E", "F --> D"]);
    expect(neighborhood(dag, "G")).toEqual({ nodes: ["G"], edges: [], latent: [] });
  });

  it("handle a chain of 20,000 nodes", () => {
    const names = Array.from({ length: 20_000 }, (_, i) => `n${i}`);
    const chain = createGraph({
      edges: names
        .slice(1)
        .map((name, i) => [names[i], name])
        .reverse(),
    });
    expect(topologicalOrder(chain)).toEqual(names);
    expect(isDSeparated(chain, "n0", "n19999")).toBe(false);
  });

  it("give the smallest set that separates a node from all others, with or without hidden causes", () => {
    for (let seed = 0; seed < 60; seed++) {
      const full = seededDag(seed, 9, 0.25, seed % 3);
      const graph = full.latent.length > 0 ? toMag(full) : toCpdag(full);
      for (const node of graph.nodes) {
        const others = graph.nodes.filter((name) => name !== node);
        const needed = others.filter(
          (name) =>
            !isDSeparated(
              full,
              node,
              name,
              others.filter((other) => other !== name),
            ),
        );
        expect(markovBlanket(graph, node)).toEqual(needed);
        expect(markovBlanket(full, node)).toEqual(needed);
      }
    }
  });
});

/** d-separation as defined: no path has every collider open and every other node not given. */
function isSeparatedOnEveryPath(dag, x, y, given) {
  const has = (from, to) => dag.edges.some((edge) => edge.from === from && edge.to === to);
  const opens = [...given, ...ancestors(dag, given)];
  const reaches = (path) => {
    const [before, node] = [path.at(-2), path.at(-1)];
    const mayPass = (next) =>
      before === undefined ||
      (has(before, node) && has(next, node) ? opens.includes(node) : !given.includes(node));
    const steps = dag.nodes.filter((next) => !path.includes(next) && (has(node, next) || has(next, node)));
    return node === y || steps.some((next) => mayPass(next) && reaches([...path, next]));
  };
  return !reaches([x]);
}

describe("isDSeparated", () => {
  it("agrees with the definition, and with m-separation in the graph without the latent nodes", () => {
    for (let seed = 0; seed < 40; seed++) {
      const dag = seededDag(seed, 8, 0.3, 2);
      const mag = toMag(dag);
      const [x, y, ...rest] = mag.nodes;
      for (const given of subsetsOf(rest)) {
        const expected = isSeparatedOnEveryPath(dag, x, y, given);
        expect([isDSeparated(dag, x, y, given), isDSeparated(mag, [y], [x], given)]).toEqual([
          expected,
          expected,
        ]);
      }
    }
  });

  it("refuses overlapping or empty sets", () => {
    expectRefusal(() => isDSeparated(graphOf("A --> B"), "A", "B", ["A"]), "invalid-option", '"A"');
    expectRefusal(() => isDSeparated(graphOf("A --> B"), [], "B"), "invalid-option");
  });
});

describe("compareGraphs", () => {
  it("counts wrong pairs, adjacencies and arrowheads", () => {
    const result = compareGraphs(
      graphOf("A --> B, C --- B, D <-> C, A --> D, F --- E"),
      graphOf("A --> B, C --> B, C --> D, A --> C, E --- F, A --> F"),
    );
    expect(result).toMatchObject({
      shd: 5,
      adjacencyPrecision: 4 / 5,
      adjacencyRecall: 4 / 6,
      arrowheadPrecision: 2 / 4,
      arrowheadRecall: 2 / 5,
    });
    expect(edgeTexts({ edges: result.misoriented })).toEqual(["B --- C", "C <-> D"]);
  });

  it("explains a share of nothing", () => {
    const result = compareGraphs(graphOf("", { nodes: ["A", "B"] }), graphOf("A --> B"));
    expect(result).toMatchObject({ shd: 1, adjacencyPrecision: null, adjacencyRecall: 0 });
    expect(result.notes[0].message).toMatch("adjacencyPrecision");
    expectPlainData(result);
  });
});
