import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { moments } from "../../src/data/index.ts";
import {
  compareGraphs,
  listDags,
  neighborhood,
  toCpdag,
  toDag,
  topologicalOrder,
} from "../../src/graph/index.ts";
import { randomDag, randomData } from "../../src/io/simulate/index.ts";
import { bdeuScore, bicScore, boss, ges, pc } from "../../src/methods/discovery/index.ts";
import { fisherZ } from "../../src/methods/independence/index.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import { edgeTexts, graphOf, skeletonTexts } from "../support/graphs.ts";
import { edgesOf } from "../support/score-search.ts";

const fill = (length, make) => Array.from({ length }, (_, row) => make(row));

it("gives a DAG for a noisy pc result, and adds a collider only where no DAG can do without", () => {
  let unsettled = 0;
  for (let seed = 0; seed < 20; seed++) {
    const { data } = randomData(randomDag(10, { seed, degree: 3 }), { rows: 200, seed });
    const graph = JSON.parse(JSON.stringify(pc(data).graph));
    const dag = toDag(graph);
    expect(topologicalOrder(dag)).toHaveLength(10);
    expect(skeletonTexts(dag)).toEqual(skeletonTexts(graph));
    const arrows = edgeTexts(graph).filter((edge) => edge.includes("-->"));
    expect(edgeTexts(dag)).toEqual(expect.arrayContaining(arrows));
    expect(listDags(graph).map(edgeTexts)).toContainEqual(edgeTexts(dag));
    expect(toDag(neighborhood(graph, "X1", { distance: 10 })).edges.length).toBeLessThanOrEqual(
      dag.edges.length,
    );
    try {
      expect(toDag(graph, { addColliders: false })).toEqual(dag);
    } catch (error) {
      expect(error.code).toBe("invalid-graph");
      unsettled++;
    }
  }
  expect(unsettled).toBeGreaterThan(0);
  expectRefusal(() => toDag(graphOf("a --> b, b --- c, d --> c")), "invalid-graph");
});

it("refuses a copied category even where no test would meet the pair", () => {
  const random = createRandom(1, "copy");
  const data = {
    group: fill(90, (row) => "abc"[row % 3]),
    room: fill(90, (row) => "qpr"[row % 3]),
    exam: fill(90, () => random.normal()),
  };
  const knowledge = {
    forbidden: [
      ["group", "room"],
      ["room", "group"],
    ],
  };
  for (const search of [pc, ges])
    expectRefusal(() => search(data, { knowledge }), "dependent-columns", '"group" and "room"');
});

it("finds causes of categories both where they add up and where they interact", () => {
  const dag = randomDag(8, { seed: 3, degree: 3 });
  const { data } = randomData(dag, { rows: 600, seed: 3, types: "category" });
  const wrong = ({ graph }) => compareGraphs(graph, toCpdag(dag)).shd;
  const random = createRandom(2, "interaction");
  const draw = () => Math.floor(3 * random.uniform());
  const rows = fill(600, () => {
    const [a, b] = [draw(), draw()];
    const c = random.uniform() < 0.1 ? draw() : random.uniform() < 0.3 ? a : (a + b) % 3;
    return { a: "xyz"[a], b: "xyz"[b], c: "xyz"[c] };
  });
  for (const search of [ges, boss]) {
    expect(search(data).scoreMethod).toBe("bic");
    expect(wrong(search(data))).toBeLessThan(wrong(search(bdeuScore(data))) / 2);
    expect(search(rows).scoreMethod).toBe("bdeu");
    expect(edgesOf(search(rows))).toEqual(["a --> c", "b --> c"]);
  }
});

it("draws no edge for one student in two rare levels, whichever level comes first", () => {
  const random = createRandom(3, "rare");
  const exam = fill(600, () => random.normal());
  for (const rare of ["a", "z"]) {
    const columns = (from) => ({
      exam,
      first: fill(600, (row) => (row < 3 ? rare : "mn"[row % 2])),
      second: fill(600, (row) => (row >= from && row < from + 3 ? rare : "mn"[(row >> 1) % 2])),
    });
    expect(edgesOf(ges(bicScore(columns(2), { penalty: 1 })))).toEqual(["first --- second"]);
    expect(edgesOf(ges(columns(2)))).toEqual([]);
  }
  const flags = {
    exam,
    late: fill(600, (row) => row < 12),
    warned: fill(600, (row) => row >= 3 && row < 15),
  };
  expect(edgesOf(ges(flags))).toEqual(["late --- warned"]);
});

it("counts only the rows that columns share in full-information moments", () => {
  const random = createRandom(4, "gaps");
  const x = fill(500, () => random.normal());
  const data = { x, y: x.map((value, row) => (row < 60 ? value + random.normal() : null)) };
  const saved = JSON.parse(JSON.stringify(moments(data, { missing: "ml" })));
  const [direct, indirect] = [fisherZ(data, { missing: "ml" }), fisherZ(saved)].map((test) =>
    test.run("x", "y"),
  );
  expect(indirect.rows).toBe(60);
  expectClose(indirect.statistic, direct.statistic);
  expect(ges(saved).rows).toBe(60);
  expectClose(ges(saved).score, ges(data, { missing: "ml" }).score);
});
