import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { moments } from "../../src/data/moments.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { listDags, toCpdag } from "../../src/graph/orient/equivalence.ts";
import { ges } from "../../src/methods/discovery/score-search.ts";
import { bdeuScore } from "../../src/methods/discovery/scores/bdeu.ts";
import { bicScore } from "../../src/methods/discovery/scores/bic.ts";
import { scoreGraph } from "../../src/methods/discovery/scores/score.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import { edgesOf, simulated } from "../support/score-search.ts";

const dot = (a, b) => a.reduce((sum, value, row) => sum + value * b[row], 0);

/** Regresses each target on an intercept, the causes and the targets before it, by Gram-Schmidt. */
function naiveLogLikelihood(targets, causes) {
  const rows = targets[0].length;
  const basis = [];
  for (const column of [targets[0].map(() => 1), ...causes, ...targets]) {
    const without = (rest, earlier) => {
      const slope = dot(rest, earlier) / dot(earlier, earlier);
      return rest.map((value, row) => value - slope * earlier[row]);
    };
    basis.push(basis.reduce(without, column));
  }
  const fits = basis
    .slice(-targets.length)
    .map((rest) => (-rows / 2) * (Math.log((2 * Math.PI * dot(rest, rest)) / rows) + 1));
  return fits.reduce((sum, fit) => sum + fit);
}

/** The chain rule: each row's probability given the rows before it. */
function naiveBdeu(data, variable, parents, sampleSize) {
  const levels = (name) => new Set(data[name]).size;
  const prior = sampleSize / parents.reduce((settings, name) => settings * levels(name), 1);
  const counts = new Map();
  const see = (key) => counts.set(key, (counts.get(key) ?? 0) + 1).get(key) - 1;
  return data[variable].reduce((sum, value, row) => {
    const setting = parents.map((name) => data[name][row]).join();
    return sum + Math.log((see(`${setting}|${value}`) + prior / levels(variable)) / (see(setting) + prior));
  }, 0);
}

describe("bicScore", () => {
  const { data } = simulated(1, { variables: 5, degree: 3, types: { X4: "category", X5: "category" } });
  const dummies = (name) => ["b", "c"].map((level) => data[name].map((cell) => Number(cell === level)));
  const logRows = Math.log(300);

  it("is the regression's log-likelihood less the penalty, which is 2 by default", () => {
    expectClose(bicScore(data).local("X1"), naiveLogLikelihood([data.X1], []));
    expectClose(
      bicScore(data).local("X1", ["X3", "X2"]),
      naiveLogLikelihood([data.X1], [data.X2, data.X3]) - 2 * logRows,
    );
  });

  it("charges a category for each slope, and for each edge once", () => {
    const expected =
      naiveLogLikelihood(dummies("X4"), [data.X1, ...dummies("X5")]) - (6 * logRows) / 2 - 2 * 1.5;
    expectClose(bicScore(data, { penalty: 1, edgePenalty: 1.5 }).local("X4", ["X1", "X5"]), expected);
  });

  it("is the same from moments, and takes a choice of columns", () => {
    const columns = ["X2", "X1"];
    const score = bicScore(moments(data, { columns }));
    expect(score.names).toEqual(columns);
    expectClose(score.local("X1", ["X2"]), bicScore(data, { columns }).local("X1", ["X2"]));
  });

  it("on ranks ignores any increasing change of scale", () => {
    const skewed = { ...data, X1: data.X1.map((value) => Math.exp(3 * value)) };
    expect(bicScore(skewed, { ranks: true }).local("X2", ["X1"])).toBe(
      bicScore(data, { ranks: true }).local("X2", ["X1"]),
    );
    expectRefusal(() => bicScore(moments({ X1: data.X1 }), { ranks: true }), "invalid-option", "ranks");
  });

  it("bears two categories that share one rare level, but not a copy", () => {
    const rare = { ...data, X4: data.X4.with(0, "z"), X5: data.X5.with(0, "z") };
    expect(Number.isFinite(bicScore(rare).local("X4", ["X5"]))).toBe(true);
    expectRefusal(() => bicScore({ ...data, copy: data.X4 }), "dependent-columns", "X4", "copy");
  });

  it("by maximum likelihood finds a graph in data with few complete rows, and invents no edges", () => {
    const { dag, data } = simulated(2, { variables: 16, rows: 3000, degree: 1 });
    const { uniform } = createRandom(1);
    const gapped = Object.fromEntries(
      Object.entries(data).map(([name, cells]) => [
        name,
        cells.map((cell) => (uniform() < 0.35 ? null : cell)),
      ]),
    );
    const score = bicScore(gapped, { missing: "ml" });
    expect(score.rows).toBeLessThan(3000 * 0.65 ** 2);
    expect(score.notes[0].message).toMatch(`${score.rows.toLocaleString("en")} of the 3,000 rows`);
    expect(edgesOf(ges(score))).toEqual(edgesOf({ graph: toCpdag(dag) }));
  });

  it("refuses unknown and repeated names", () => {
    expectRefusal(() => bicScore(data).local("X11", []), "unknown-name", "X11");
    expectRefusal(() => bicScore(data).local("X1", ["X1"]), "duplicate-name", "X1");
  });
});

describe("bdeuScore", () => {
  const { data } = simulated(1, { variables: 6, degree: 3, types: "category", levels: 4 });

  it.each([0.1, 1, 10])(
    "is the probability of the rows one after another, with a prior of %d rows",
    (sampleSize) => {
      for (const parents of [[], ["X2"], ["X5", "X3"], ["X2", "X3", "X4", "X5", "X6"]])
        expectClose(
          bdeuScore(data, { sampleSize }).local("X1", parents),
          naiveBdeu(data, "X1", parents, sampleSize),
        );
    },
  );

  it("reads whole numbers as categories, and refuses measurements and moments", () => {
    const coded = { ...data, X1: data.X1.map((level) => level.charCodeAt(0)) };
    expectClose(bdeuScore(coded).local("X2", ["X1"]), bdeuScore(data).local("X2", ["X1"]));
    expectRefusal(() => bdeuScore(simulated(1).data), "wrong-type", "X1");
    expectRefusal(() => bdeuScore(moments(simulated(1).data)), "wrong-type", "moments");
  });
});

describe("scoreGraph", () => {
  it.each([
    [bicScore, "mixed"],
    [bdeuScore, "category"],
  ])("gives all DAGs of a class one value under %o", (make, types) => {
    const score = make(simulated(1, { variables: 4, types }).data);
    const pattern = toCpdag(createGraph({ edges: ["X1 --> X2", "X1 --> X3", "X2 --> X3", "X3 --> X4"] }));
    expect(listDags(pattern).length).toBeGreaterThan(4);
    for (const dag of listDags(pattern)) expectClose(scoreGraph(score, dag), scoreGraph(score, pattern));
  });

  it("refuses a cycle, an unknown node and anything but a score", () => {
    const { data } = simulated(1);
    expectRefusal(
      () => scoreGraph(bicScore(data), createGraph({ edges: ["X1 --> X2", "X2 --> X1"] })),
      "cyclic-graph",
    );
    expectRefusal(
      () => scoreGraph(bicScore(data), createGraph({ edges: ["X1 --> exam"] })),
      "unknown-name",
      "exam",
    );
    expectRefusal(() => scoreGraph(data, createGraph({ edges: [] })), "invalid-option", "bicScore");
  });
});
