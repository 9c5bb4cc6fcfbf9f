import { compareText } from "../core/names.ts";
import type { Graph } from "../graph/graph.ts";
import { reachFrom, readAcyclic } from "../graph/links.ts";
import { areSeparated } from "../graph/separation.ts";
import { type Prospect, plainScanner, type TestEngine } from "./engine.ts";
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
  const separates = (x: number, y: number, given: readonly number[]) =>
    areSeparated(
      links,
      [places[x]],
      [places[y]],
      given.map((node) => places[node]),
    );
  // If any allowed set separates, the one of all allowed ancestors does (Tian, Paz and Pearl 1998).
  const maySeparate: Prospect = (x, y, chosen, optional) => {
    const isAncestor = reachFrom(
      links.parents,
      [x, y, ...chosen].map((node) => places[node]),
    );
    return separates(x, y, [...chosen, ...optional.filter((node) => isAncestor[places[node]])]);
  };
  const engine: TestEngine = {
    method: "dSeparationOracle",
    names,
    nodes,
    rows: 0,
    notes: [],
    cost: 200,
    measure: (x, y, given) => resultOfPValue(separates(x, y, given) ? 1 : 0),
    createScanner: (settings) => plainScanner(engine, settings, maySeparate),
  };
  return testOf(engine);
}
