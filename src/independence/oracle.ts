import { compareText } from "../core/names.ts";
import type { Graph } from "../graph/graph.ts";
import { readAcyclic } from "../graph/links.ts";
import { areSeparated } from "../graph/separation.ts";
import { type IndependenceTest, resultOfPValue, testOf } from "./test.ts";

/**
 * A perfect test, read off a DAG: the p-value is 1 where d-separation holds and 0 elsewhere. It knows only the
 * measured nodes, and takes `<->` as a hidden common cause. Use it to see what a search could find at best.
 */
export function dSeparationOracle(dag: Graph): IndependenceTest {
  const links = readAcyclic(dag, "dSeparationOracle", ["-->", "<->"]);
  const { graph, find } = links;
  const nodes = graph.nodes.filter((name) => !graph.latent.includes(name));
  const names = [...nodes].sort(compareText);
  const places = names.map(find);
  return testOf({
    method: "dSeparationOracle",
    names,
    nodes,
    rows: 0,
    notes: [],
    cost: 500 + 10 * graph.edges.length,
    measure(x, y, given) {
      const conditions = given.map((node) => places[node]);
      return resultOfPValue(areSeparated(links, [places[x]], [places[y]], conditions) ? 1 : 0);
    },
  });
}
