import { expect, it } from "vitest";
import { createMoments } from "../../src/data/moments.ts";
import { compareGraphs } from "../../src/graph/compare.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { linkGraph, sortTopologically } from "../../src/graph/links.ts";
import { toPag } from "../../src/graph/orient/pag.ts";
import { randomData } from "../../src/io/simulate/random-data.ts";
import { fci } from "../../src/methods/discovery/constraint/fci.ts";
import { fciLite } from "../../src/methods/discovery/constraint/fci-lite.ts";
import { bicScore } from "../../src/methods/discovery/scores/bic.ts";
import { expectRefusal } from "../support/assertions.ts";
import { edgesOf, simulated } from "../support/score-search.ts";

const confounded = createGraph({ edges: ["a --> b", "L --> b", "L --> c", "d --> c"], latent: ["L"] });

/** The exact covariances of the measured variables, with these slopes and unit noise. */
function populationOf(dag, slopes) {
  const loadings = new Map();
  for (const node of sortTopologically(linkGraph(dag).parents)) {
    const into = slopes.filter(({ to }) => to === dag.nodes[node]);
    const loading = (source) =>
      into.reduce(
        (sum, { from, slope }) => sum + slope * loadings.get(from)[source],
        Number(source === node),
      );
    loadings.set(
      dag.nodes[node],
      dag.nodes.map((_, source) => loading(source)),
    );
  }
  const names = dag.nodes.filter((name) => !dag.latent.includes(name));
  const covariance = names.map((a) =>
    names.map((b) => loadings.get(a).reduce((sum, x, i) => sum + x * loadings.get(b)[i], 0)),
  );
  return createMoments({ names, covariance, rows: 1e8 });
}

it.each(["number", "category", { b: "count", a: "category" }])(
  "shows a hidden common cause, and the test behind it (%o)",
  (types) => {
    const found = fciLite(randomData(confounded, { rows: 5000, strength: [0.8, 1], types }).data, {
      alpha: 0.01,
    });
    expect(edgesOf(found)).toEqual(["a o-> b", "b <-> c", "d o-> c"]);
    expect(found.separations).toHaveLength(1);
    expect(found.separations[0].pValue).toBeGreaterThan(0.01);
  },
);

it("finds the exact PAG from exact covariances, unless slopes so nearly cancel that fci misses it too", () => {
  // Here a true independence has a p-value of 1, and gains nothing, so this alpha and penalty come near an oracle.
  const options = { alpha: 0.999 };
  let exact = 0;
  for (let seed = 0; seed < 200; seed++) {
    const { dag, slopes } = simulated(seed, { hidden: 1 + (seed % 3), rows: 50 });
    const population = populationOf(dag, slopes);
    const truth = edgesOf({ graph: toPag(dag) });
    if (String(edgesOf(fciLite(population, { ...options, penalty: 0.01 }))) === String(truth)) exact++;
    else expect(edgesOf(fci(population, options)), `seed ${seed}`).not.toEqual(truth);
  }
  expect(exact).toBeGreaterThan(190);
});

it("makes fewer errors than fci, from fewer tests", () => {
  const [errors, tests] = [
    [0, 0],
    [0, 0],
  ];
  for (let seed = 0; seed < 10; seed++) {
    const { dag, data } = simulated(seed, { variables: 20, degree: 3, hidden: 3, rows: 1000 });
    for (const [index, found] of [fciLite(data), fci(data, { alpha: 0.01 })].entries()) {
      errors[index] += compareGraphs(found.graph, toPag(dag)).shd;
      tests[index] += found.tests;
    }
  }
  expect(errors[0]).toBeLessThan(errors[1]);
  expect(tests[0]).toBeLessThan(tests[1]);
});

it("refuses a score, and an alpha that is no probability", () => {
  const { data } = simulated(1);
  expectRefusal(() => fciLite(bicScore(data)), "invalid-option", "data or moments");
  expectRefusal(() => fciLite(data, { alpha: 5 }), "invalid-option", "alpha");
});
