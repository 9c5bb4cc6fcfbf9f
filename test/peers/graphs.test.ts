import { describe, expect, it } from "vitest";
import {
  adjustmentSets,
  bdeuScore,
  bicScore,
  boss,
  chiSquare,
  createGraph,
  directLingam,
  fci,
  findInstruments,
  fisherZ,
  formatEdge,
  ges,
  gSquare,
  isAdjustmentSet,
  isDSeparated,
  listDags,
  markovBlanket,
  mixedTest,
  pc,
  scoreGraph,
  toCpdag,
  toMag,
} from "../../src/index.ts";
import { expectClose } from "../support/assertions.ts";
import { subsetsOf } from "../support/graphs.ts";
import { questions, tables } from "./data.ts";
import { describePeer } from "./support.ts";

const MIRRORED = { "<": ">", ">": "<" };
const mirror = (edge) =>
  [...edge]
    .map((mark) => MIRRORED[mark] ?? mark)
    .reverse()
    .join("");

/** Peers write an edge from either end, so each is listed from both. */
function expectEdges(graph, expected) {
  const bothWays = (edges) => edges.flatMap((edge) => [edge, mirror(edge)]).sort();
  expect(bothWays(graph.edges.map(formatEdge))).toEqual(bothWays(expected));
}

/** Names are single letters, and the peer writes a set as a word. */
function expectSets(sets, expected) {
  expect(sets.map((set) => set.toSorted().join("")).sort()).toEqual(expected.toSorted());
}

describePeer("independence", (cases) => {
  const tests = { fisherZ, mixedTest, gSquare, chiSquare };
  it.each(Object.entries(cases))(
    "%s",
    (_, { table, test, variables: [x, y, ...given], statistic, pValue }) => {
      const found = tests[test](tables[table], { columns: [x, y, ...given] }).run(x, y, given);
      expectClose(found.statistic, statistic, 1e-8);
      expect(Math.abs(found.pValue - pValue)).toBeLessThanOrEqual(1e-6 * pValue);
    },
  );
});

describePeer("graphs", (cases) => {
  describe.each(Object.entries(cases))("DAG %s", (number, expected) => {
    const { nodes, edges, latent, ...pair } = questions[number - 1];
    const [dag, withLatent] = [createGraph({ nodes, edges }), createGraph({ nodes, edges, latent })];

    it("has the same separations and equivalence class", () => {
      const triples = subsetsOf(nodes).filter((set) => set.length === 3);
      expectSets(
        triples.filter(([x, y, given]) => isDSeparated(dag, x, y, [given])),
        expected.separated,
      );
      expect(markovBlanket(dag, pair.treatment).toSorted()).toEqual(expected.blanket);
      expectEdges(toCpdag(dag), expected.cpdag);
      expect(listDags(toCpdag(dag))).toHaveLength(expected.dags);
      expectEdges(toMag(withLatent), expected.mag);
    });

    it("has the same adjustment sets and instruments", () => {
      const others = nodes.filter((name) => ![...latent, pair.treatment, pair.outcome].includes(name));
      expectSets(
        subsetsOf(others).filter((adjustFor) => isAdjustmentSet(withLatent, { ...pair, adjustFor })),
        expected.valid,
      );
      expectSets(adjustmentSets(withLatent, pair), expected.minimal);
      expectSets(adjustmentSets(withLatent, { ...pair, effect: "direct" }), expected.direct);
      expectSets(
        findInstruments(withLatent, pair).instruments.map(({ instrument }) => [instrument]),
        expected.instruments,
      );
    });
  });
});

// Here the tests contradict each other about directions, which each tool settles its own way. Only adjacencies count.
const CONFLICTING = ["pc gaussian2", "fci gaussian3"];

describePeer("discovery", (cases) => {
  // causal-learn doubles the BIC's penalty, and its BDeu has a prior that costs ln(variables - 2) an edge.
  const score = (data) =>
    typeof data.A[0] === "string"
      ? bdeuScore(data, { edgePenalty: Math.log(5) })
      : bicScore(data, { penalty: 2 });
  const searches = {
    pc: (data) => pc(data, { alpha: 0.01, colliders: "maxP" }),
    fci: (data) => fci(data, { alpha: 0.01 }),
    ges: (data) => ges(score(data), { extended: false }),
    directLingam,
  };
  const isBoss = ([name]) => name.startsWith("boss");

  // BOSS ends at a local optimum that depends on its random start.
  it.each(Object.entries(cases).filter(isBoss))("%s scores as well or better", (name, edges) => {
    const bic = score(tables[name.split(" ")[1]]);
    const theirs = createGraph({ edges: edges.map((edge) => (edge.includes("<") ? mirror(edge) : edge)) });
    expect(boss(bic).score).toBeGreaterThan(scoreGraph(bic, theirs) - 1e-6);
  });

  it.each(Object.entries(cases).filter((entry) => !isBoss(entry)))("%s", (name, edges) => {
    const [search, table] = name.split(" ");
    const { graph } = searches[search](tables[table]);
    if (!CONFLICTING.includes(name)) return expectEdges(graph, edges);
    expectSets(
      graph.edges.map(({ from, to }) => [from, to]),
      edges.map((edge) => edge[0] + edge.at(-1)),
    );
  });
});
