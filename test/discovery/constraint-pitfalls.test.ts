import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { createGraph, toDag, topologicalOrder } from "../../src/graph/index.ts";
import { fci } from "../../src/methods/discovery/constraint/fci.ts";
import { localSearch } from "../../src/methods/discovery/constraint/local-search.ts";
import { pc } from "../../src/methods/discovery/constraint/pc.ts";
import { dSeparationOracle } from "../../src/methods/independence/index.ts";
import { deepFreeze, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { drawColumns, drawLinear, edgeTexts, graphOf, seededDag } from "../support/graphs.ts";

const RULES = ["sepset", "conservative", "majority", "maxP"];
const oracle = (text, rest) => dSeparationOracle(graphOf(text, rest));
const mapColumns = (data, change) =>
  Object.fromEntries(Object.entries(data).map(([name, values], i) => [name, change(values, i)]));
const asCategories = (values) => values.map((value) => (value < -0.5 ? "low" : value < 0.5 ? "mid" : "high"));

/** Few rows from a dense graph with hidden causes, so that tests contradict each other. */
function noisyData(seed) {
  const data = drawLinear(seededDag(seed, 14, 0.3, 2), seed, 150);
  return mapColumns(data, (values, i) =>
    seed % 4 === 0 || (seed % 4 === 1 && i % 3 === 0) ? asCategories(values) : values,
  );
}

describe("constraint-based searches", () => {
  it("Order: neither rows, columns nor names change the graph", () => {
    for (let seed = 0; seed < 12; seed++) {
      const data = noisyData(seed);
      const { shuffle } = createRandom(seed);
      const rows = shuffle([...Array(150).keys()]);
      const oldNames = shuffle(Object.keys(data));
      const shuffled = Object.fromEntries(oldNames.map((name) => [name, rows.map((row) => data[name][row])]));
      const renamed = Object.fromEntries(oldNames.map((name, i) => [i, data[name]]));
      const searches = [
        ...RULES.flatMap((colliders) => [pc, fci].map((search) => (input) => search(input, { colliders }))),
        (input, outcome) => localSearch(input, { outcome, distance: 2 }),
      ];
      for (const search of searches) {
        const expected = search(data, oldNames[0]).graph;
        expect(search(shuffled, oldNames[0]).graph.edges).toEqual(expected.edges);
        const restored = search(renamed, "0").graph.edges.map(({ from, to, type }) => {
          const ends = [oldNames[from], oldNames[to]];
          return (["-->", "o->"].includes(type) ? ends : ends.sort()).join(` ${type} `);
        });
        expect(restored.sort()).toEqual(edgeTexts(expected));
      }
    }
  });

  it("Conflicts: they are reported, and no cycle is returned", () => {
    const even = pc(oracle("A --> B, L --> B, L --> C, D --> C", { latent: ["L"] }));
    expect(even.conflicts.map(({ nodes }) => nodes.join(""))).toEqual(expect.arrayContaining(["ABC", "BCD"]));
    expect(edgeTexts(even.graph)).toContain("B --- C");
    let conflicts = 0;
    for (let seed = 0; seed < 24; seed++) {
      for (const search of [pc, fci]) {
        const { graph, conflicts: found } = search(noisyData(seed), {
          alpha: 0.3,
          colliders: RULES[seed % 3],
        });
        conflicts += found.length;
        expect(
          topologicalOrder({ ...graph, edges: graph.edges.filter(({ type }) => type === "-->") }),
        ).toHaveLength(12);
      }
    }
    expect(conflicts).toBeGreaterThan(24);
  });

  it("Conflicts: the better supported collider wins", () => {
    const pValues = { AC: 0.9, BD: 0.2, AD: 0.5 };
    const run = (x, y, given) => (given.length === 0 ? (pValues[x + y] ?? 0) : 0);
    const { graph, conflicts } = pc({ names: [..."ABCD"], run });
    expect(edgeTexts(graph)).toEqual(["A --> B", "C --- D", "C --> B"]);
    expect(conflicts).toMatchObject([{ type: "collider", nodes: [..."BCD"] }]);
  });

  it("Required edges: they appear as given, even between independent variables", () => {
    for (const search of [pc, fci]) {
      const { graph } = search(oracle("", { nodes: [..."ABC"] }), { knowledge: { required: [["B", "A"]] } });
      expect(edgeTexts(graph)).toEqual(["B --> A"]);
    }
  });

  it("Forbidden edges and tiers: they hold against a collider in the earliest tier, and on noisy data", () => {
    const against = pc(oracle("A --> B, C --> B"), { knowledge: { tiers: [["B"], ["A", "C"]] } });
    expect(edgeTexts(against.graph)).toEqual(["B --> A", "B --> C"]);
    expect(against.conflicts[0].type).toBe("knowledge");
    expect(edgeTexts(pc(oracle("A --> B"), { knowledge: { forbidden: [["A", "B"]] } }).graph)).toEqual([
      "B --> A",
    ]);
    for (let seed = 0; seed < 20; seed++) {
      const data = noisyData(seed);
      const names = Object.keys(data);
      const tiers = [names.slice(0, 3), names.slice(3, 6), names.slice(6, 9)];
      const forbidden = names
        .slice(1)
        .map((name, i) => [name, names[i]])
        .concat([[names[9], names[10]]]);
      const knowledge = {
        tiers,
        forbidden,
        required: [
          [names[1], names[7]],
          [names[11], names[2]],
        ],
      };
      const tierOf = (name) => tiers.findIndex((tier) => tier.includes(name));
      const isRuledOut = (from, to) =>
        (tierOf(to) >= 0 && tierOf(from) > tierOf(to)) || forbidden.some(([a, b]) => a === from && b === to);
      const local = (input, options) => localSearch(input, { ...options, outcome: names[1], distance: 12 });
      for (const search of [pc, fci, local]) {
        const { graph } = search(data, { alpha: 0.2, knowledge });
        for (const { from, to, type } of graph.edges.filter((edge) => edge.type !== "<->")) {
          expect(isRuledOut(from, to) || (!type.endsWith(">") && isRuledOut(to, from))).toBe(false);
        }
        expect(edgeTexts(graph)).toContain(`${names[1]} --> ${names[7]}`);
      }
    }
  });

  it("Required edges: they stay directed where forbidden edges would close a cycle", () => {
    const knowledge = {
      required: [
        ["A", "B"],
        ["B", "C"],
      ],
      forbidden: [["A", "C"]],
    };
    const { graph, conflicts } = pc(oracle("A --> B, B --> C, A --> C"), { knowledge });
    expect(edgeTexts(graph)).toEqual(["A --> B", "B --> C"]);
    expect(conflicts).toMatchObject([{ type: "knowledge", nodes: ["A", "C"] }]);
  });

  it("Over-applied knowledge: only the marks that it implies are set", () => {
    const knowledge = {
      tiers: [["A"], ["B", "C"]],
      forbidden: [
        ["B", "C"],
        ["C", "B"],
      ],
    };
    expect(edgeTexts(pc(oracle("A --> B, A --> C"), { knowledge }).graph)).toEqual(["A --> B", "A --> C"]);
    expect(edgeTexts(fci(oracle("A --> B, A --> C"), { knowledge }).graph)).toEqual(["A o-> B", "A o-> C"]);
  });

  it("Over-applied knowledge: a forbidden pair is no evidence of a collider", () => {
    const knowledge = {
      forbidden: [
        ["A", "C"],
        ["C", "A"],
      ],
    };
    for (const colliders of RULES) {
      expect(edgeTexts(pc(oracle("A --> B, B --> C"), { knowledge, colliders }).graph)).toEqual([
        "A --- B",
        "B --- C",
      ]);
      expect(pc(oracle("A --> B, B --> C, A --> C"), { knowledge, colliders }).ambiguous).toEqual([
        [..."ABC"],
      ]);
    }
  });

  it("Contradictory knowledge: it is refused before any test", () => {
    const test = { names: [..."ABC"], run: () => expect.fail("A test was run.") };
    const refuses = (knowledge, code, ...mentions) => {
      for (const search of [pc, fci]) expectRefusal(() => search(test, { knowledge }), code, ...mentions);
    };
    refuses({ required: [["A", "B"]], forbidden: [["A", "B"]] }, "contradictory-knowledge", '"A" --> "B"');
    refuses(
      { required: [["B", "A"]], tiers: [["A"], ["B"]] },
      "contradictory-knowledge",
      '"B"',
      "earlier tier",
    );
    refuses(
      {
        required: [
          ["B", "C"],
          ["C", "A"],
        ],
        tiers: [["A"], ["B"]],
      },
      "contradictory-knowledge",
      "earlier tier",
    );
    refuses(
      {
        required: [
          ["A", "B"],
          ["B", "C"],
          ["C", "A"],
        ],
      },
      "contradictory-knowledge",
      "cycle",
    );
    refuses({ tiers: [["A"], ["A", "B"]] }, "contradictory-knowledge", '"A"');
    refuses({ tiers: [["a"]] }, "unknown-column", '"A"');
    refuses({ tiers: ["A", "B"] }, "invalid-option", "tiers[0]");
    refuses({ required: ["A", "B"] }, "invalid-option", "required[0]");
    refuses({ tier: [] }, "unknown-option", '"tiers"');
  });

  it("Equivalence classes: a chain comes back undirected, with its isolated variables", () => {
    const { graph } = pc(oracle("A --> B, B --> C", { nodes: [..."DCBA"] }));
    expect(graph).toEqual(createGraph({ nodes: [..."DCBA"], edges: ["A --- B", "B --- C"] }));
    expect(edgeTexts(toDag(graph))).not.toEqual(["A --> B", "C --> B"]);
  });

  it("Runaway work: thirty densely related variables end at the limit, and say so", () => {
    const data = drawColumns(1, 5000, ({ normal }, common = normal()) =>
      Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`v${i}`, common + normal()])),
    );
    const always = { names: Object.keys(data), run: () => 0 };
    for (const result of [pc(data), fci(data), pc(always, { maxTests: 1000 })]) {
      expect(result.limitReached).toBe(true);
      expect(result.notes.find(({ code }) => code === "limit-reached").message).toMatch("maxTests");
    }
    expect(pc(always, { depth: 1 })).toMatchObject({
      limitReached: true,
      tests: 435 * 29,
      notes: [{ code: "depth-reached" }],
    });
  });

  it("Runaway work: a hub at the limit does not cut the search short elsewhere", () => {
    const star = Array.from({ length: 20 }, (_, i) => `hub --> leaf${i}`).join(", ");
    const { graph, notes } = pc(oracle(`${star}, A --> B, A --> C, B --> D, C --> D`), { maxTests: 500 });
    expect(graph.edges).toHaveLength(24);
    expect(notes[0].message).toMatch('around "hub", so');
  });

  it("Runaway work: inputs past a stated limit are refused", () => {
    const names = Array.from({ length: 5001 }, (_, i) => `v${i}`);
    expectRefusal(() => pc({ names, run: () => 0 }), "limit-exceeded", "localSearch");
    const some = names.slice(0, 220);
    expectRefusal(
      () => localSearch({ names: some, run: () => 0 }, { outcome: "v0" }),
      "limit-exceeded",
      '"v0"',
    );
    const bipartite = { names: some, run: (x, y) => Number(x.at(-1) % 2 === y.at(-1) % 2) };
    expectRefusal(() => pc(bipartite, { depth: 0 }), "limit-exceeded", "dense");
    expectRefusal(() => localSearch({ x: [1, 2, 4], y: [3, 1, 2] }, { outcome: "x" }), "too-few-rows");
  });

  it("Output: edges are named, and results are plain data from frozen input", () => {
    const data = deepFreeze(drawLinear(graphOf("__proto__ --> 6/4.5, time on task --> 6/4.5"), 1, 500));
    expect(pc(data, { alpha: 0.001 }).graph.edges).toEqual([
      { from: "__proto__", to: "6/4.5", type: "-->" },
      { from: "time on task", to: "6/4.5", type: "-->" },
    ]);
    for (const result of [pc(data), fci(data), localSearch(data, { outcome: "__proto__" })])
      expectPlainData(result);
  });
});
