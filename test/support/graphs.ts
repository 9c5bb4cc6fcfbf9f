import { createRandom } from "../../src/core/random.ts";
import { createGraph, formatEdge } from "../../src/graph/graph.ts";
import { topologicalOrder } from "../../src/graph/relatives.ts";
import { standardDeviation } from "../../src/numeric/summary.ts";

/** A graph from edges written as text, such as "A --> B, B --- C". */
export const graphOf = (text, rest = {}) => createGraph({ edges: text ? text.split(", ") : [], ...rest });

export const edgeTexts = (graph) => graph.edges.map(formatEdge).sort();

export const skeletonTexts = (graph) =>
  graph.edges.map(({ from, to }) => [from, to].sort().join(" --- ")).sort();

/** A DAG whose names give no hint of its causal order. `latents` of its nodes are hidden. */
export function seededDag(seed, size, density, latents = 0) {
  const random = createRandom(seed, "dag");
  const order = random.shuffle(Array.from({ length: size }, (_, i) => `V${i}`));
  const edges = order.flatMap((to, j) =>
    order.slice(0, j).flatMap((from) => (random.uniform() < density ? [[from, to]] : [])),
  );
  const childCount = (name) => edges.filter(([from]) => from === name).length;
  const latent = random.shuffle(order.filter((name) => childCount(name) > 1)).slice(0, latents);
  return createGraph({ nodes: [...order].sort(), edges, latent });
}

export function subsetsOf(items) {
  return items.reduce((subsets, item) => subsets.flatMap((subset) => [subset, [...subset, item]]), [[]]);
}

/** Columns of seeded draws. `draw(random)` gives one row. */
export function drawColumns(seed, rows, draw) {
  const random = createRandom(seed, "rows");
  const drawn = Array.from({ length: rows }, () => draw(random));
  return Object.fromEntries(Object.keys(drawn[0]).map((name) => [name, drawn.map((row) => row[name])]));
}

/** The measured columns of a linear Gaussian model of the DAG, with weights of 0.4 to 0.9 and either sign. */
export function drawLinear(dag, seed, rows) {
  const { uniform, normal } = createRandom(seed, "linear");
  const columns = new Map();
  for (const name of topologicalOrder(dag)) {
    let values = Array.from({ length: rows }, normal);
    for (const { from } of dag.edges.filter(({ to }) => to === name)) {
      const weight = (0.4 + 0.5 * uniform()) * (uniform() < 0.5 ? -1 : 1);
      values = values.map((value, row) => value + weight * columns.get(from)[row]);
    }
    const spread = standardDeviation(values);
    columns.set(
      name,
      values.map((value) => value / spread),
    );
  }
  return Object.fromEntries(
    dag.nodes.filter((name) => !dag.latent.includes(name)).map((name) => [name, columns.get(name)]),
  );
}
