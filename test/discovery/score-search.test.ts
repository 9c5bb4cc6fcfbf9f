import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { moments } from "../../src/data/moments.ts";
import { compareGraphs } from "../../src/graph/compare.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { resolveKnowledge } from "../../src/graph/knowledge.ts";
import { listDags, toCpdag, toDag } from "../../src/graph/orient/equivalence.ts";
import { randomData } from "../../src/io/simulate/random-data.ts";
import { boss, ges } from "../../src/methods/discovery/score-search.ts";
import { bdeuScore } from "../../src/methods/discovery/scores/bdeu.ts";
import { bicScore, scoreOfCovariance } from "../../src/methods/discovery/scores/bic.ts";
import { scoreGraph } from "../../src/methods/discovery/scores/score.ts";
import { runBoss, runGes } from "../../src/methods/discovery/search.ts";
import { covarianceOf } from "../../src/numeric/covariance.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import {
  edgesOf,
  everyDag,
  isAcyclic,
  isAllowed,
  randomKnowledge,
  simulated,
  sumOfLocals,
} from "../support/score-search.ts";

const forSeeds = (numRuns, check) =>
  fc.assert(fc.property(fc.nat(), check), { numRuns, seed: 1, endOnFailure: true });
const pairsOf = (dag) => dag.edges.map(({ from, to }) => [from, to]);

function insertions(pairs, names, knowledge) {
  const isJoined = (a, b) => pairs.some((pair) => pair.includes(a) && pair.includes(b));
  return names
    .flatMap((from) =>
      names
        .filter((to) => to !== from && !isJoined(from, to) && isAllowed(knowledge, from, to))
        .map((to) => [...pairs, [from, to]]),
    )
    .filter(isAcyclic);
}

function deletions(pairs, _, { required = [] }) {
  const optional = pairs.filter((pair) => !required.some((other) => String(other) === String(pair)));
  return optional.map((gone) => pairs.filter((pair) => pair !== gone));
}

/** The best DAG one change away from any member of a class: Chickering's definition, with no operators. */
function bestNeighbor(score, graph, change, knowledge = {}) {
  return listDags(graph)
    .flatMap((dag) => change(pairsOf(dag), score.names, knowledge))
    .map((pairs) => ({ pairs, total: sumOfLocals(score, pairs) }))
    .reduce((best, next) => (next.total > best.total ? next : best), { total: -Infinity });
}

function naiveGes(score) {
  let graph = createGraph({ nodes: score.names, edges: [] });
  for (const change of [insertions, deletions]) {
    for (;;) {
      const { pairs, total } = bestNeighbor(score, graph, change);
      if (total <= scoreGraph(score, graph)) break;
      graph = toCpdag(createGraph({ nodes: score.names, edges: pairs }));
    }
  }
  return { graph };
}

describe("ges", () => {
  it("not extended, takes the same path as a search that lists every DAG of each class", () => {
    forSeeds(30, (seed) => {
      const score = bicScore(simulated(seed, { variables: 6, degree: 3 }).data, { penalty: 1 });
      expect(edgesOf(ges(score, { extended: false }))).toEqual(edgesOf(naiveGes(score)));
    });
  });

  it("ends where no single edge, added to or taken from any member, would gain", () => {
    forSeeds(60, (seed) => {
      const score = bicScore(simulated(seed, { variables: 7, degree: 3 }).data, { penalty: 1 });
      const knowledge = seed % 2 === 0 ? {} : randomKnowledge(score.names, seed);
      const found = ges(score, { knowledge });
      for (const change of [insertions, deletions])
        expect(bestNeighbor(score, found.graph, change, knowledge).total).toBeLessThan(found.score + 1e-6);
    });
  });

  it("extended, escapes the optima that trap the plain search on dense graphs", () => {
    const errors = { plain: 0, extended: 0 };
    for (let seed = 0; seed < 5; seed++) {
      const { dag, data } = simulated(seed, { variables: 20, degree: 6, rows: 3000 });
      errors.plain += compareGraphs(ges(data, { extended: false }).graph, toCpdag(dag)).shd;
      errors.extended += compareGraphs(ges(data).graph, toCpdag(dag)).shd;
    }
    expect(errors.extended).toBeLessThan(errors.plain / 5);
  });
});

describe.each([ges, boss])("%o", (search) => {
  it("returns the class, under the knowledge, of a DAG with the score that it reports", () => {
    forSeeds(150, (seed) => {
      const score = bicScore(simulated(seed, { variables: 9, degree: 1 + (seed % 5), types: "mixed" }).data, {
        penalty: 1,
      });
      const knowledge = seed % 3 === 0 ? {} : randomKnowledge(score.names, seed);
      const found = search(score, { knowledge });
      expect(edgesOf(found)).toEqual(edgesOf({ graph: toCpdag(toDag(found.graph), { knowledge }) }));
      expectClose(found.score, scoreGraph(score, found.graph));
    });
  });

  it("finds the best of all DAGs on four variables", () => {
    const dags = everyDag(["X1", "X2", "X3", "X4"]);
    forSeeds(15, (seed) => {
      const score = bicScore(simulated(seed, { variables: 4 }).data);
      expectClose(search(score).score, Math.max(...dags.map((dag) => sumOfLocals(score, dag))));
    });
  });

  it("recovers the true class from a large sample", () => {
    for (let seed = 0; seed < 8; seed++) {
      const { dag, data } = simulated(seed, { rows: 20_000 });
      expect(edgesOf(search(bicScore(data)))).toEqual(edgesOf({ graph: toCpdag(dag) }));
    }
  });

  it("scores no lower than the truth on categories", () => {
    for (let seed = 0; seed < 8; seed++) {
      const { dag, data } = simulated(seed, { rows: 20_000, types: "category" });
      expect(search(bdeuScore(data)).score).toBeGreaterThan(scoreGraph(bdeuScore(data), dag) - 1e-6);
    }
  });

  it("gives one answer for rows, columns, moments and a user's copy of the score", () => {
    const { data } = simulated(1);
    const rows = data.X1.map((_, row) =>
      Object.fromEntries(Object.keys(data).map((name) => [name, data[name][row]])),
    );
    const score = bicScore(data);
    const own = { names: score.names, local: (variable, parents) => score.local(variable, parents) };
    const expected = edgesOf(search(score));
    expect(expected.length).toBeGreaterThan(5);
    for (const input of [data, rows, moments(data)])
      expect(edgesOf(search(input, { penalty: 2 }))).toEqual(expected);
    expect(edgesOf(search(own))).toEqual(expected);
  });

  it("scans additions to BDeu and the mixed BIC as their local scores would", () => {
    for (const [make, types] of [
      [bdeuScore, "category"],
      [bicScore, "mixed"],
    ]) {
      const score = make(simulated(2, { types, rows: 1500, degree: 3 }).data, { edgePenalty: 1 });
      const own = search({ ...score, local: (variable, parents) => score.local(variable, parents) });
      expect(own.scoreMethod).toBe("custom");
      expect(edgesOf(own)).toEqual(edgesOf(search(score)));
    }
  });

  it("keeps to the parent sets that a user's score allows", () => {
    const score = bicScore(simulated(3, { degree: 4 }).data);
    const local = (variable, parents) => (parents.length > 1 ? -Infinity : score.local(variable, parents));
    const children = toDag(search({ names: score.names, local }).graph).edges.map(({ to }) => to);
    expect(children).toHaveLength(7);
    expect(new Set(children).size).toBe(7);
  });

  it("ends on a score under which equivalent DAGs differ", () => {
    const names = ["a", "b", "c", "d", "e"];
    const local = (variable, parents) =>
      10 * Math.sin([variable, ...parents].reduce((hash, name) => 31 * hash + name.charCodeAt(0), 0));
    expect(search({ names, local }).limitReached).toBe(false);
  });

  it("picks the score by the column types", () => {
    const methodFor = (types, options) => search(simulated(1, { types }).data, options).scoreMethod;
    expect(["number", "mixed"].map((types) => methodFor(types))).toEqual(["bic", "bic"]);
    expect(methodFor("category", { penalty: 1 })).toBe("bic");
  });

  it("by default admits few false edges among many variables", () => {
    const { data } = simulated(1, { variables: 300, degree: 0 });
    expect(search(data).graph.edges.length).toBeLessThan(4);
    expect(search(data, { penalty: 2 }).graph.edges.length).toBeGreaterThan(15);
  });

  it("by default finds a correlation of 0.2 in most small studies", () => {
    const dag = createGraph({ nodes: [..."abcdefghijkl"], edges: [["a", "b"]] });
    const found = Array.from({ length: 40 }, (_, seed) =>
      search(randomData(dag, { rows: 300, strength: [0.2, 0.2], seed }).data),
    );
    const hits = found.filter(({ graph }) =>
      graph.edges.some((edge) => [edge.from, edge.to].sort().join() === "a,b"),
    );
    expect(hits.length).toBeGreaterThan(28);
  });

  it("reports progress, and stops when aborted", () => {
    const signal = { aborted: false };
    const onProgress = ({ done }) => Object.assign(signal, { aborted: done > 1 });
    expectRefusal(() => search(simulated(1).data, { signal, onProgress }), "aborted");
  });

  it("refuses options that it lacks, or that belong to the score", () => {
    const { data } = simulated(1);
    expectRefusal(() => search(data, { penalti: 2 }), "unknown-option", "penalty");
    expectRefusal(() => search(data, { penalty: 0 }), "invalid-option", "penalty");
    expectRefusal(() => search(bicScore(data), { penalty: 2 }), "invalid-option", "score itself");
    expectRefusal(() => search(data, { missing: "perTest" }), "invalid-option", "drop");
    expectRefusal(() => search(null), "malformed-data");
  });
});

describe.each([runGes, runBoss])("%o from a covariance matrix", (run) => {
  it("bears the constant and dependent columns that a resample can have", () => {
    const { X1, X2, X3 } = simulated(1, { variables: 3, degree: 0 }).data;
    const high = X3.map((value) => Number(value > 0));
    const columns = [X1, X2, X1.map(() => 1), high, high.map((value) => 1 - value), X1].map((cells) =>
      Float64Array.from(cells),
    );
    const score = scoreOfCovariance({ ...covarianceOf(columns), blocks: [[0], [1], [2], [3, 4], [5]] });
    const found = run(score, resolveKnowledge({ tiers: [["a"], ["e"]] }, [..."abcde"]));
    expect(found.parents).toEqual([[], [], [], [], [0]]);
    expect(Number.isFinite(found.score)).toBe(true);
  });
});
