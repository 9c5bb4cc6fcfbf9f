import { describe, expect, it } from "vitest";
import { readNumbers } from "../../src/data/table/read.ts";
import { createGraph, formatEdge } from "../../src/graph/graph.ts";
import { toCpdag } from "../../src/graph/orient/equivalence.ts";
import { fciLite } from "../../src/methods/discovery/constraint/fci-lite.ts";
import { bootstrapGraph, mergeBootstraps } from "../../src/methods/discovery/index.ts";
import { ges } from "../../src/methods/discovery/score-search.ts";
import { deepFreeze, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { edgesOf, shuffled, simulated } from "../support/score-search.ts";

const { data } = simulated(1, { variables: 6, rows: 120, types: "mixed" });
const search = (resample) => ges(resample);
const rare = { ...data, rare: data.X1.map((_, row) => Number(row < 2)) };

/** A run whose replicates return these graphs in turn. */
function scripted(graphs, options) {
  let turn = 0;
  const next = () => ({ graph: createGraph({ nodes: ["a", "b", "c"], edges: graphs[turn++] }) });
  return bootstrapGraph(data, next, { replicates: graphs.length, ...options });
}

describe("bootstrapGraph", () => {
  it("gives each edge's share by type, and each pair's", () => {
    const found = scripted([["a --> b"], ["a --> b", "c --- b"], ["b --> a", "b --- c"], []]);
    expect(found.edges.map((edge) => [formatEdge(edge), edge.share])).toEqual([
      ["a --> b", 0.5],
      ["b --- c", 0.5],
      ["b --> a", 0.25],
    ]);
    expect(found.adjacencies.map(({ from, to, share }) => [from, to, share])).toEqual([
      ["a", "b", 0.75],
      ["b", "c", 0.5],
    ]);
    expect(edgesOf(found)).toEqual(["a --> b"]);
  });

  it("leaves a consensus edge open where its forms are split, but keeps an agreed arrowhead", () => {
    expect(edgesOf(scripted([["a --> b"], ["b --> a"]]))).toEqual(["a --- b"]);
    expect(edgesOf(scripted([["b --> a"], ["b o-> a"], ["a <-> b"]]))).toEqual(["b o-> a"]);
    expect(edgesOf(scripted([["a --> b"], [], []], { threshold: 0.3 }))).toEqual(["a --> b"]);
  });

  it("closes no cycle where majorities would", () => {
    const found = scripted(
      [
        ["a --> b", "b --> c"],
        ["b --> c", "c --> a"],
        ["c --> a", "a --> b"],
        ["a --> b", "b --> c"],
        ["c --> a", "a --> b"],
        ["b --> c"],
      ],
      { threshold: 0.4 },
    );
    expect(edgesOf(found)).toEqual(["a --- c", "a --> b", "b --> c"]);
  });

  it("agrees on the true class in a large sample", () => {
    const { dag, data } = simulated(3, { rows: 3000 });
    expect(edgesOf(bootstrapGraph(data, (rows) => ges(rows, { penalty: 2 }), { replicates: 30 }))).toEqual(
      edgesOf({ graph: toCpdag(dag) }),
    );
  });

  it("draws whole clusters, and hides their column from the search", () => {
    const section = Array.from({ length: 21 }, (_, row) => Math.floor((Math.sqrt(8 * row + 1) - 1) / 2));
    const draws = new Set();
    const inspect = (resample) => {
      expect(resample.names).toEqual(["row"]);
      const times = section.map(
        (_, row) => readNumbers(resample, "row").filter((drawn) => drawn === row).length,
      );
      expect(times).toEqual(section.map((id) => times[section.indexOf(id)]));
      expect([0, 1, 2, 3, 4, 5].reduce((sum, id) => sum + times[section.indexOf(id)], 0)).toBe(6);
      draws.add(String(times));
      return { graph: createGraph({ edges: [] }) };
    };
    const found = bootstrapGraph({ row: [...section.keys()], section }, inspect, {
      cluster: "section",
      replicates: 20,
    });
    expect(draws.size).toBeGreaterThan(15);
    expect(found.notes.map(({ code }) => code)).toEqual(["few-clusters"]);
  });

  it("Order and Seeds: the seed alone decides the shares", () => {
    const run = (input, seed) => bootstrapGraph(input, search, { replicates: 15, seed }).edges;
    expect(run(shuffled(data, 1), 0)).toEqual(run(deepFreeze(structuredClone(data))));
    expect(run(data, "1")).not.toEqual(run(data, "11"));
  });

  it("Bootstrap: counts the resamples that lose a rare value, and shares out the rest", () => {
    const found = bootstrapGraph(rare, search, { replicates: 40 });
    expect(found.failures.length).toBeGreaterThan(0);
    expect(found.replicates + found.failures.length).toBe(40);
    expect(found.edges[0].share).toBe(found.edges[0].count / found.replicates);
    expect(found.notes[0].message).toMatch('"rare"');
    expectPlainData(found);
  });

  it("refuses when over a fifth of the resamples lose a value", () => {
    // A resample misses a single row with probability 0.37.
    const single = { ...data, single: data.X1.map((_, row) => Number(row === 0)) };
    expectRefusal(() => bootstrapGraph(single, search, { replicates: 60 }), "constant-column", "mislead");
  });

  it("counts the searches that reached a work limit", () => {
    expect(
      bootstrapGraph(data, (resample) => ges(resample, { maxSteps: 8 }), { replicates: 3 }).limited,
    ).toBe(3);
  });

  it("lets through faults that are not the resample's", () => {
    expectRefusal(
      () => bootstrapGraph({ ...data, one: data.X1.map(() => 1) }, search),
      "constant-column",
      '"one"',
    );
    expectRefusal(() => bootstrapGraph(data, (resample) => ges(resample, { alpha: 1 })), "unknown-option");
    expectRefusal(
      () => bootstrapGraph(data, (resample) => ges(resample).graph),
      "invalid-option",
      "{ graph }",
    );
    expectRefusal(() => bootstrapGraph(data, "ges"), "invalid-option", "function");
    expectRefusal(() => bootstrapGraph(rare, search, { cluster: "rare" }), "too-few-rows", "2 clusters");
    expectRefusal(() => bootstrapGraph(data, search, { signal: { aborted: true } }), "aborted");
  });

  it("takes a search itself as the function", () => {
    expect(bootstrapGraph(data, ges, { replicates: 5 })).toEqual(
      bootstrapGraph(data, search, { replicates: 5 }),
    );
  });
});

describe("mergeBootstraps", () => {
  const options = { replicates: 23, seed: 5 };
  const partOf = (index, of, more) =>
    bootstrapGraph(rare, (resample) => fciLite(resample), { ...options, part: index, parts: of, ...more });

  it("gives the undivided run exactly, in any order or grouping, and through JSON", () => {
    const whole = partOf(0, 1);
    const [a, b, c, d] = JSON.parse(JSON.stringify([0, 1, 2, 3].map((index) => partOf(index, 4))));
    expect(whole.failures.length).toBeGreaterThan(0);
    expect(JSON.stringify(mergeBootstraps([c, a, d, b]))).toBe(JSON.stringify(whole));
    expect(mergeBootstraps([mergeBootstraps([d, b]), mergeBootstraps([a, c])])).toEqual(whole);
    expect(mergeBootstraps([a, c]).notes[0].code).toBe("partial-run");
  });

  it("refuses a repeated part, parts of different runs, and damage", () => {
    const first = partOf(0, 4);
    expectRefusal(() => mergeBootstraps([first, first]), "invalid-option", "once");
    expectRefusal(() => mergeBootstraps([first, partOf(1, 4, { seed: 6 })]), "invalid-option", "seed");
    expectRefusal(() => mergeBootstraps([{ ...first, edges: [{}] }]), "invalid-model", "edges");
    expectRefusal(() => mergeBootstraps([]), "invalid-option");
    expectRefusal(() => partOf(4, 4), "invalid-option", "part must be");
  });
});

it("names the data's row of a missing cell, and not the resample's", () => {
  const x = Array.from({ length: 40 }, (_, row) => (row === 27 ? null : Math.sin(row)));
  const data = { x, y: x.map((_, row) => Math.cos(3 * row)) };
  expectRefusal(() => bootstrapGraph(data, (resample) => ges(resample)), "missing-value", "row 28");
});
