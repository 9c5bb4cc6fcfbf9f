import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createTable, moments, toRows } from "../../src/data/index.ts";
import { createGraph } from "../../src/graph/graph.ts";
import * as formats from "../../src/io/formats/index.ts";
import { expectRefusal } from "../support/assertions.ts";
import { DAGITTY, TETRAD_COVARIANCE, TETRAD_DATA, TETRAD_GRAPH, TETRAD_KNOWLEDGE } from "./samples.ts";

const awkwardName = fc.oneof(
  fc.constantFrom(
    "__proto__",
    "6/4.5",
    "-->",
    "o-o",
    "1.",
    "dag",
    "(a)",
    "[a]",
    "//a",
    "addtemporal",
    "Graph Edges:",
    "a*",
    "latent",
  ),
  fc
    .string({ unit: fc.constantFrom(..."ab1 ,;:\"'\\(){}[]<>-=*/.é字"), minLength: 1, maxLength: 5 })
    .filter((name) => !name.endsWith("\\")),
);
const nameLists = fc.uniqueArray(awkwardName, { minLength: 2, maxLength: 5 });
const graphs = fc
  .tuple(
    nameLists,
    fc.array(fc.constantFrom(null, "-->", "---", "<->", "o->", "o-o"), { minLength: 25, maxLength: 25 }),
    fc.nat(2),
  )
  .map(([nodes, types, hidden]) =>
    createGraph({
      nodes,
      latent: nodes.slice(0, hidden),
      edges: nodes.flatMap((to, i) =>
        nodes
          .slice(i + 1)
          .flatMap((from, j) => (types[5 * i + j] ? [{ from, to, type: types[5 * i + j] }] : [])),
      ),
    }),
  );
const holds = (arbitrary, check) => fc.assert(fc.property(arbitrary, check), { seed: 4, numRuns: 500 });

describe("Tetrad's files", () => {
  it("reads a graph with latent nodes, reversed edges and trailing sections", () => {
    expect(formats.parseTetradGraph(TETRAD_GRAPH)).toEqual(
      createGraph({
        nodes: ["a", "b", "hidden", "c"],
        latent: ["hidden"],
        edges: ["a --> b", "b o-> c", "hidden <-> a"],
      }),
    );
    expectRefusal(
      () => formats.parseTetradGraph(TETRAD_GRAPH.replace("a --> b", "a --> d")),
      "unknown-name",
      '"d"',
    );
    expectRefusal(
      () => formats.parseTetradGraph(TETRAD_GRAPH.replace("a --> b", "a => b")),
      "syntax",
      "line 5",
    );
    expectRefusal(() => formats.parseTetradGraph(TETRAD_GRAPH.replace("-->", "--o")), "unsupported");
  });

  it("reads tiers by number, with their marks and groups as edges", () => {
    expect(formats.parseTetradKnowledge(TETRAD_KNOWLEDGE)).toEqual({
      tiers: [["a", "b"], ["c"], ["final exam"]],
      required: [["a", "c"]],
      forbidden: [
        ["c", "a"],
        ["c", "b"],
        ["a", "b"],
        ["b", "a"],
        ["a", "final exam"],
        ["b", "final exam"],
      ],
    });
    expectRefusal(
      () => formats.parseTetradKnowledge(TETRAD_KNOWLEDGE.replace("a c", "c a")),
      "contradictory-knowledge",
    );
    expectRefusal(() => formats.parseTetradKnowledge("addtemporal\n1 X*"), "unsupported", "X*");
  });

  it("reads a triangle or a square of covariances", () => {
    const expected = {
      names: ["a", "b"],
      rows: 100,
      covariance: [
        [1, -0.5],
        [-0.5, 2],
      ],
    };
    expect(formats.parseTetradCovariance(TETRAD_COVARIANCE)).toMatchObject(expected);
    expect(formats.parseTetradCovariance("100\na,b\n1,-.5\n-.5,2")).toMatchObject(expected);
    expectRefusal(() => formats.parseTetradCovariance("100\na b\n1,0\n0,5 2,0"), "syntax", "decimal points");
  });

  it("reads data between spaces, with few whole values as categories on request", () => {
    expect(toRows(formats.parseTetradData(TETRAD_DATA, { maxCategories: 2 }))).toEqual([
      { track: "1", "final exam": 2.5, group: "x" },
      { track: "2", "final exam": null, group: "y z" },
      { track: "1", "final exam": 4, group: null },
    ]);
  });

  it("reads back graphs, knowledge, covariances and data, whatever the names", () => {
    holds(
      graphs,
      (graph) => void expect(formats.parseTetradGraph(formats.toTetradGraph(graph))).toEqual(graph),
    );
    holds(nameLists, ([a, b, ...rest]) => {
      const knowledge = {
        tiers: [[a], [b, ...rest]],
        required: [[a, b]],
        forbidden: rest.map((name) => [name, b]),
      };
      expect(formats.parseTetradKnowledge(formats.toTetradKnowledge(knowledge))).toEqual(knowledge);
    });
    holds(
      nameLists.filter((names) => names.every((name) => name === name.trim() && !name.startsWith("'"))),
      (names) => {
        const table = createTable(
          Object.fromEntries(names.map((name, i) => [name, [i / 3, 1e-7, -(2 ** i)]])),
        );
        expect(formats.parseTetradCovariance(formats.toTetradCovariance(table))).toEqual({
          ...moments(table),
          means: null,
        });
        expect(formats.parseTetradData(formats.toTetradData(table))).toEqual(table);
      },
    );
  });

  it("writes plain names on request, unless two would clash", () => {
    const graph = createGraph({ edges: [["time on task", "6/4"]] });
    expect(formats.toTetradGraph(graph, { names: "plain" })).toBe(
      "Graph Nodes:\ntime.on.task;X6.4\n\nGraph Edges:\n1. time.on.task --> X6.4\n",
    );
    expectRefusal(
      () => formats.toTetradGraph(createGraph({ edges: [["a b", "a-b"]] }), { names: "plain" }),
      "duplicate-name",
    );
  });
});

describe("dagitty's syntax", () => {
  it("reads chains, groups and roles", () => {
    expect(formats.parseDagitty(DAGITTY)).toEqual({
      ...createGraph({
        latent: ["u"],
        edges: ["u --> time on task", "u --> y", "m --> y", "time on task --> m", "z <-> y"],
      }),
      treatments: ["time on task"],
      outcomes: ["y"],
    });
    expect(formats.parseDagitty("a->b<-@c").edges).toEqual(
      createGraph({ edges: ["a --> b", "c o-> b"] }).edges,
    );
  });

  it("writes the kind of graph and the roles", () => {
    const graph = createGraph({ edges: ["x --> y", "z --- x"] });
    expect(formats.toDagitty(graph, { treatment: "x", outcome: "y", adjustFor: ["z"] })).toBe(
      "pdag {\nx [exposure]\ny [outcome]\nz [adjusted]\nx -> y\nz -- x\n}\n",
    );
  });

  it("reads back what it writes", () => {
    holds(graphs, (graph) => void expect(formats.parseDagitty(formats.toDagitty(graph))).toEqual(graph));
  });

  it("names the line at fault, and refuses text past its limits", () => {
    expectRefusal(() => formats.parseDagitty("dag {\na -> }"), "syntax", "line 2");
    expectRefusal(() => formats.parseDagitty("dag { a -> b"), "syntax", "the end");
    expectRefusal(() => formats.parseDagitty(`dag ${"{".repeat(50_000)}`), "limit-exceeded");
    const group = (prefix) => `{${Array.from({ length: 1001 }, (_, i) => prefix + i).join(" ")}}`;
    expectRefusal(() => formats.parseDagitty(`dag { ${group("a")} -> ${group("b")} }`), "limit-exceeded");
  });
});

describe("diagrams", () => {
  const graph = createGraph({
    latent: ["end"],
    edges: [
      { from: 'say "hi"\\', to: "end", type: "o->" },
      { from: "end", to: "<b>", type: "---" },
    ],
  });

  it("escapes names in DOT", () => {
    expect(formats.toDot(graph)).toContain(
      '  "say \\"hi\\"\\\\" -> "end" [dir=both, arrowtail=odot];\n  "end" -> "<b>" [dir=none];',
    );
    expect(formats.toDot(graph)).toContain('"end" [shape=ellipse]');
  });

  it("keeps names out of Mermaid's syntax", () => {
    expect(formats.toMermaid(graph)).toBe(
      'flowchart LR\n  n0["say #34;hi#34;#92;"]\n  n1(["end"])\n  n2["#60;b#62;"]\n  n0 -.->|"o→"| n1\n  n1 --- n2\n',
    );
  });
});

describe("toLavaan", () => {
  it("switches off the covariances that lavaan would add", () => {
    const graph = createGraph({ edges: ["time on task --> y", "time on task --> z"] });
    expect(formats.toLavaan(graph)).toBe("y ~ `time on task`\nz ~ `time on task`\ny ~~ 0*z\n");
    expect(formats.toLavaan(graph, { names: "plain" })).toMatch("y ~ time.on.task\n");
  });

  it("writes loadings, and refuses an edge with no direction", () => {
    const graph = createGraph({ latent: ["f"], edges: ["f --> a", "f --> b", "x --> f", "a <-> b"] });
    expect(formats.toLavaan(graph)).toBe("f =~ a + b\nf ~ x\na ~~ b\n");
    expectRefusal(() => formats.toLavaan(createGraph({ edges: ["a --- b"] })), "invalid-graph", "toDag");
  });
});
