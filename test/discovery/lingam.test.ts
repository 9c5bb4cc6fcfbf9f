import { expect, it } from "vitest";
import { moments } from "../../src/data/moments.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { toCpdag } from "../../src/graph/orient/equivalence.ts";
import { randomData } from "../../src/io/simulate/random-data.ts";
import { directLingam } from "../../src/methods/discovery/lingam.ts";
import { expectRefusal } from "../support/assertions.ts";
import { edgesOf, simulated } from "../support/score-search.ts";

it.each(["uniform", "laplace", "exponential"])("directs every edge when noise is %s", (noise) => {
  for (let seed = 0; seed < 5; seed++) {
    const { dag, data } = simulated(seed, { rows: 4000, noise });
    const found = directLingam(data, { penalty: 2 });
    expect(edgesOf(found)).toEqual(edgesOf({ graph: dag }));
    for (const { from, to } of dag.edges)
      expect(found.order.indexOf(from)).toBeLessThan(found.order.indexOf(to));
    expect(found.gaussian).toEqual([]);
  }
});

it("claims no more than the class when noise is Gaussian, and says why", () => {
  for (let seed = 0; seed < 5; seed++) {
    const { dag, data } = simulated(seed, { rows: 4000 });
    const found = directLingam(data, { penalty: 2 });
    expect(edgesOf(found)).toEqual(edgesOf({ graph: toCpdag(dag) }));
    expect(found.notes.map(({ code }) => code)).toEqual(["gaussian-noise"]);
  }
});

it("adjusts for categories that are background, and refuses others", () => {
  const dag = createGraph({ edges: ["school --> posts", "school --> exam", "posts --> exam"] });
  const { data } = randomData(dag, { rows: 2000, noise: "uniform", types: { school: "category" } });
  const knowledge = { tiers: [["school"], ["exam", "posts"]] };
  expect(edgesOf(directLingam(data, { knowledge }))).toEqual(edgesOf({ graph: dag }));
  expectRefusal(() => directLingam(data), "wrong-type", "school", "earlier tier");
});

it("refuses moments, and work past its limit", () => {
  expectRefusal(() => directLingam(moments(simulated(1).data)), "wrong-type", "rows");
  expectRefusal(
    () => directLingam(simulated(1, { variables: 300, rows: 800 }).data),
    "limit-exceeded",
    "300 columns",
  );
});

it("keeps an edge whose likelier direction is forbidden", () => {
  const { data } = randomData(createGraph({ edges: ["a --> b"] }), { noise: "uniform" });
  expect(edgesOf(directLingam(data, { knowledge: { forbidden: [["a", "b"]] } }))).toEqual(["b --> a"]);
});

it("says when noise depends on the parents, as that of counts does, and seldom otherwise", () => {
  const alarms = (options) =>
    Array.from({ length: 20 }, (_, seed) =>
      directLingam(simulated(seed, { variables: 5, rows: 1000, ...options }).data),
    ).filter(({ notes }) => notes.some(({ code }) => code === "dependent-noise")).length;
  expect(alarms({ types: "count" })).toBeGreaterThan(17);
  for (const noise of ["gaussian", "uniform", "laplace", "exponential"])
    expect(alarms({ noise }), noise).toBeLessThan(3);
});
