import { describe, expect, it } from "vitest";
import { createMoments } from "../../src/data/moments.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { randomData } from "../../src/io/simulate/random-data.ts";
import { fciLite } from "../../src/methods/discovery/constraint/fci-lite.ts";
import { directLingam } from "../../src/methods/discovery/lingam.ts";
import { boss, ges } from "../../src/methods/discovery/score-search.ts";
import { bicScore } from "../../src/methods/discovery/scores/bic.ts";
import { deepFreeze, expectPlainData, expectRefusal } from "../support/assertions.ts";
import {
  breaches,
  edgesOf,
  isAcyclic,
  randomKnowledge,
  shuffled,
  simulated,
} from "../support/score-search.ts";

const plainGes = (data, options) => ges(data, { ...options, extended: false });
const dataFrom = (edges, options, nodes) =>
  randomData(createGraph({ edges, nodes }), { rows: 2000, ...options }).data;

describe.each(Object.entries({ ges, plainGes, boss, fciLite, directLingam }))("%s", (_, search) => {
  const kinds = search === directLingam ? ["number"] : ["number", "mixed", "category"];
  const studies = (count) =>
    kinds.flatMap((types) =>
      Array.from({ length: count }, (_, seed) => ({
        seed,
        ...simulated(seed, {
          types,
          degree: 3,
          rows: 150,
          hidden: seed % 2,
          noise: seed % 3 ? "exponential" : "gaussian",
        }),
      })),
    );
  const [arrow, open] = search === fciLite ? ["o->", "o-o"] : ["-->", "---"];
  const { data } = simulated(1);

  it("Order: neither that of rows nor that of columns changes an edge", () => {
    for (const { data, seed } of studies(15)) {
      const options = seed % 2 ? { knowledge: randomKnowledge(Object.keys(data), seed) } : {};
      expect(edgesOf(search(shuffled(data, seed), options))).toEqual(edgesOf(search(data, options)));
    }
  });

  it("Forbidden edges and tiers hold whatever the data say, as do required edges, and no cycle forms", () => {
    for (const { data, seed } of studies(40)) {
      const knowledge = randomKnowledge(Object.keys(data), seed);
      const { graph } = search(data, { knowledge });
      expect(breaches(graph, knowledge), `seed ${seed}`).toEqual([]);
      expect(
        isAcyclic(graph.edges.filter(({ type }) => type === "-->").map(({ from, to }) => [from, to])),
      ).toBe(true);
    }
  });

  it("Required edges appear between independent variables", () => {
    const found = search(dataFrom([], {}, ["a", "b", "c"]), { knowledge: { required: [["b", "a"]] } });
    expect(edgesOf(found)).toEqual(["b --> a"]);
  });

  it("Forbidden edges leave the reverse edge possible", () => {
    expect(edgesOf(search(dataFrom(["a --> b"]), { knowledge: { forbidden: [["a", "b"]] } }))).toEqual([
      `b ${arrow} a`,
    ]);
  });

  it("Over-applied knowledge: a ban within a tier keeps the edges into it", () => {
    const knowledge = {
      tiers: [["a"], ["b", "c"]],
      forbidden: [
        ["b", "c"],
        ["c", "b"],
      ],
    };
    expect(edgesOf(search(dataFrom(["a --> b", "a --> c"]), { knowledge }))).toEqual([
      `a ${arrow} b`,
      `a ${arrow} c`,
    ]);
  });

  it("Contradictory knowledge is refused", () => {
    const knowledge = { tiers: [["X1"], ["X2"]], required: [["X2", "X1"]] };
    expectRefusal(() => search(data, { knowledge }), "contradictory-knowledge", "X2");
    expectRefusal(() => search(data, { knowledge: { tiers: [["x11"]] } }), "unknown-column", "x11");
  });

  it("Equivalence classes: a Gaussian chain stays open, and a lone variable stays", () => {
    const found = search(dataFrom(["a --> b", "b --> c"], {}, ["lone", "c", "b", "a"]));
    expect(edgesOf(found)).toEqual([`a ${open} b`, `b ${open} c`]);
    expect(found.graph.nodes).toEqual(["lone", "c", "b", "a"]);
    expect(search({ only: data.X1 }).graph).toEqual({ nodes: ["only"], edges: [], latent: [] });
  });

  it("Scores: a perfect fit is refused by name", () => {
    const total = data.X1.map((value, row) => value + data.X2[row]);
    expectRefusal(() => search({ ...data, total }), "dependent-columns", '"X1", "X2" and "total"');
  });

  it("Runaway work: a dense problem ends at the limit, says so, and still obeys the knowledge", () => {
    const dense = simulated(1, { variables: 30, degree: 20 }).data;
    const knowledge = randomKnowledge(Object.keys(dense), 1);
    const found = search(dense, { maxSteps: 60, knowledge });
    expect(found.limitReached).toBe(true);
    expect(found.notes.map(({ message }) => message).join()).toMatch("60 steps");
    expect(breaches(found.graph, knowledge)).toEqual([]);
  });

  it("Missing cells are refused by column and row, or dropped and counted", () => {
    const gapped = { ...data, X3: data.X3.with(4, null) };
    expectRefusal(() => search(gapped), "missing-value", '"X3"', "row 5");
    const found = search(gapped, { missing: "drop" });
    expect(found.rows).toBe(299);
    expect(found.notes.filter(({ code }) => code === "rows-dropped")).toHaveLength(1);
  });

  it("Malformed input and constant columns are named", () => {
    expectRefusal(() => search({ ...data, enrolled: data.X1.map(() => 0.1) }), "constant-column", "enrolled");
    expectRefusal(() => search({ ...data, X2: data.X2.with(0, Infinity) }), "invalid-value", "X2");
    expectRefusal(() => search({ ...data, id: data.X1.map((_, row) => `s${row}`) }), "wrong-type", '"id"');
    expectRefusal(() => search({ a: [1, 2, 4], b: [2, 1, 3] }), "too-few-rows");
    expectRefusal(() => search([]), "malformed-data");
  });

  it("Names are opaque", () => {
    const found = search(
      dataFrom([
        ["__proto__", "6/4.5"],
        ["time on task", "6/4.5"],
      ]),
    );
    expect(edgesOf(found)).toEqual([`__proto__ ${arrow} 6/4.5`, `time on task ${arrow} 6/4.5`]);
  });

  it("Units change no edge", () => {
    const scaled = {
      ...data,
      X1: data.X1.map((x) => x + 1e9),
      X2: data.X2.map((x) => x * 1e6),
      X3: data.X3.map((x) => x * 1e-6),
    };
    expect(edgesOf(search(scaled))).toEqual(edgesOf(search(data)));
  });

  it("Size: half a million rows", () => {
    expect(search(dataFrom(["a --> b"], { rows: 500_000 })).graph.edges).toHaveLength(1);
  });

  it("Purity: frozen input works, calls agree, and the result is plain data", () => {
    const input = deepFreeze(structuredClone(data));
    expectPlainData(search(input));
    expect(search(input)).toEqual(search(input));
  });
});

describe("scores", () => {
  it("Scores: a NaN from a user's score is an error, never an empty graph", () => {
    const local = (variable, parents) => (variable === "b" && parents.length > 0 ? Number.NaN : 0);
    for (const search of [ges, boss])
      expectRefusal(() => search({ names: ["a", "b"], local }), "invalid-value", '"b" given "a"');
  });

  it("Scores: a perfect fit among too many columns to check ahead is refused when met", () => {
    const { data } = simulated(1, { variables: 260, rows: 100 });
    expectRefusal(() => ges({ ...data, copy: data.X7 }), "dependent-columns", '"X7"', '"copy"');
  });

  it("Too few rows: more variables than rows give a finite score and a note", () => {
    const { data } = simulated(1, { variables: 30, rows: 10 });
    for (const search of [ges, boss]) {
      const found = search(data, { penalty: 1 });
      expectPlainData(found);
      expect(found.notes.map(({ code }) => code)).toContain("few-rows");
    }
    expectRefusal(
      () => bicScore(data).local("X1", ["X2", "X3", "X4", "X5", "X6", "X7"]),
      "too-few-rows",
      "X1",
    );
  });

  it("Runaway work: thirty variables that are all joined end at the limit", () => {
    const names = Array.from({ length: 30 }, (_, i) => `v${i}`);
    const covariance = names.map((_, i) => names.map((_, j) => (i === j ? 1 : 0.5)));
    const found = ges(createMoments({ names, covariance, rows: 1e6 }), { maxSteps: 50_000 });
    expect(found.limitReached).toBe(true);
    expect(found.notes.map(({ code }) => code)).toEqual(["limit-reached"]);
  });
});
