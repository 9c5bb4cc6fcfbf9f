import { CausalError } from "../core/error.ts";
import { checkText } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { compareSets } from "./adjustment-problem.ts";
import type { Graph } from "./graph.ts";
import { reachFrom, readAcyclic } from "./links.ts";
import { isAdjacent, isUndirected, toMarks } from "./marks.ts";

const MOST_PARENT_SETS = 10_000;

/**
 * Each set of parents that a node has in some DAG of a CPDAG or partly directed graph, smallest first.
 * Undirected neighbors may become parents if they are all adjacent and no cycle results. In a DAG there is one set.
 * @see Maathuis, Kalisch and Bühlmann (2009); Fang and He (2020), "IDA with background knowledge".
 */
export function possibleParentSets(graph: Graph, node: string): string[][] {
  const links = readAcyclic(graph, "possibleParentSets", ["-->", "---"]);
  const marks = toMarks(links.graph);
  const center = links.find(checkText("node", node));
  const [parents, children] = [links.parents[center], links.children[center]];
  // Causes come first, so no choice is undone by a later one.
  const undecided = links.order.filter((other) => isUndirected(marks, center, other));
  const ancestors = undecided.map((other) => reachFrom(links.parents, [other]));
  const isAboveParent = reachFrom(links.parents, parents);
  const sets: string[][] = [];
  const decide = (next: number, inward: readonly number[], outward: readonly number[]): void => {
    if (next === undecided.length) {
      sets.push([...parents, ...inward].map((parent) => links.graph.nodes[parent]).sort());
      if (sets.length <= MOST_PARENT_SETS) return;
      throw new CausalError(
        "limit-exceeded",
        `${quote(node)} has over ${MOST_PARENT_SETS} possible sets of parents. Direct some of its edges with knowledge.`,
      );
    }
    const other = undecided[next];
    if (!isAboveParent[other]) decide(next + 1, inward, [...outward, other]);
    const addsCollider = !isAboveParent[other] && inward.some((parent) => !isAdjacent(marks, parent, other));
    if (addsCollider || outward.some((child) => ancestors[next][child])) return;
    decide(next + 1, [...inward, other], outward);
  };
  decide(0, [], children);
  return sets.sort(compareSets);
}
