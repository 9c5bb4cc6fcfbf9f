import { describe, expect, it } from "vitest";
import {
  createGraph,
  impliedIndependences,
  isDSeparated,
  listDags,
  toCpdag,
  toDag,
  toMag,
  toPag,
  topologicalOrder,
} from "../../src/graph/index.ts";
import { expectRefusal } from "../support/assertions.ts";
import { edgeTexts, graphOf, seededDag, subsetsOf } from "../support/graphs.ts";

const permutations = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((item) =>
        permutations(items.filter((other) => other !== item)).map((rest) => [item, ...rest]),
      );

function collidersOf({ edges }) {
  const isAdjacent = (a, b) =>
    edges.some(({ from, to }) => (from === a && to === b) || (from === b && to === a));
  return edges
    .flatMap((e) =>
      edges
        .filter((f) => e.to === f.to && e.from < f.from && !isAdjacent(e.from, f.from))
        .map((f) => `${e.from} ${e.to} ${f.from}`),
    )
    .sort()
    .join();
}

/** The class by Verma and Pearl's theorem: each order of the nodes that keeps the unshielded colliders. */
function bruteForceClass(dag) {
  const colliders = collidersOf(dag);
  const members = permutations(dag.nodes)
    .map((order) =>
      dag.edges.map((e) =>
        order.indexOf(e.from) < order.indexOf(e.to) ? e : { ...e, from: e.to, to: e.from },
      ),
    )
    .filter((edges) => collidersOf({ edges }) === colliders);
  return [...new Set(members.map((edges) => edgeTexts({ edges }).join()))].sort();
}

describe("equivalence classes", () => {
  it("match brute force, with and without knowledge", () => {
    for (let seed = 0; seed < 80; seed++) {
      const dag = seededDag(seed, 5, 0.65);
      const known = dag.edges.filter((_, i) => seed % 2 === 1 && (i + seed) % 4 === 0);
      const members = bruteForceClass(dag).filter((text) =>
        edgeTexts({ edges: known }).every((edge) => text.includes(edge)),
      );
      const pattern = toCpdag(dag, { knowledge: { forbidden: known.map(({ from, to }) => [to, from]) } });
      const compelled = edgeTexts(dag).filter((edge) => members.every((text) => text.includes(edge)));
      expect(edgeTexts(pattern).filter((edge) => edge.includes(">"))).toEqual(compelled);
      expect(
        listDags(pattern)
          .map((member) => edgeTexts(member).join())
          .sort(),
      ).toEqual(members);
      expect(members).toContain(edgeTexts(toDag(pattern)).join());
    }
  });

  it("pick the same DAG whatever the order of nodes and edges, on a large graph", () => {
    const pattern = toCpdag(seededDag(1, 1000, 0.003));
    const reversed = { nodes: pattern.nodes.toReversed(), edges: pattern.edges.toReversed(), latent: [] };
    expect(toDag(reversed).edges).toEqual(toDag(pattern).edges);
    expect(toCpdag(toDag(pattern))).toEqual(pattern);
  });

  it("refuse a graph that stands for no DAG, unless colliders may be added", () => {
    const square = graphOf("A --- B, B --- C, C --- D, D --- A, E --> A");
    expectRefusal(() => toDag(square), "invalid-graph", "addColliders");
    expectRefusal(() => listDags(square), "invalid-graph");
    const dag = toDag(square, { addColliders: true });
    expect(topologicalOrder(dag)).toHaveLength(5);
    expect(collidersOf(dag).split(",")).toHaveLength(1);
    expect(edgeTexts(dag)).toContain("E --> A");
  });

  it("list at most `limit` DAGs, and refuse a huge class without one", () => {
    const complete = toCpdag(seededDag(0, 9, 1));
    expect(listDags(complete, { limit: 7 })).toHaveLength(7);
    expectRefusal(() => listDags(complete), "limit-exceeded", "limit");
  });

  it("refuse knowledge that the DAG breaks", () => {
    const dag = graphOf("A --> B, B --> C");
    expectRefusal(
      () => toCpdag(dag, { knowledge: { tiers: [["B"], ["A"]] } }),
      "contradictory-knowledge",
      "A --> B",
    );
    expectRefusal(
      () => toCpdag(dag, { knowledge: { required: [["A", "C"]] } }),
      "contradictory-knowledge",
      '"C"',
    );
  });
});

describe("ancestral graphs", () => {
  it("join exactly the pairs that no measured set separates", () => {
    for (let seed = 0; seed < 40; seed++) {
      const dag = seededDag(seed, 8, 0.35, 2);
      const { nodes, edges } = toMag(dag);
      for (const [x, y] of subsetsOf(nodes).filter(({ length }) => length === 2)) {
        const others = nodes.filter((name) => name !== x && name !== y);
        const isJoined = edges.some(({ from, to }) => [x, y].includes(from) && [x, y].includes(to));
        expect(isJoined).toBe(!subsetsOf(others).some((given) => isDSeparated(dag, x, y, given)));
      }
    }
  });

  it("read <-> as a hidden common cause", () => {
    const expected = ["A o-> B", "B <-> C", "D o-> C"];
    expect(edgeTexts(toPag(graphOf("A --> B, B <-> C, D --> C")))).toEqual(expected);
    expect(
      edgeTexts(toPag(createGraph({ edges: ["A --> B", "L --> B", "L --> C", "D --> C"], latent: ["L"] }))),
    ).toEqual(expected);
  });
});

describe("impliedIndependences", () => {
  it("lists one true independence for each separable pair, from a DAG or any of its classes", () => {
    for (let seed = 0; seed < 60; seed++) {
      const dag = seededDag(seed, 9, 0.3, seed % 3);
      const mag = toMag(dag);
      const absent = (mag.nodes.length * (mag.nodes.length - 1)) / 2 - mag.edges.length;
      for (const graph of [dag, toCpdag(dag), mag, toPag(dag)]) {
        const implied = impliedIndependences(graph);
        if (graph.latent.length === 0 || graph === dag) expect(implied).toHaveLength(absent);
        for (const { x, y, given } of implied) expect(isDSeparated(dag, x, y, given)).toBe(true);
      }
    }
  });
});
