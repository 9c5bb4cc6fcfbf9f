import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import { checkEdgeTypes, checkGraph, type Graph } from "../graph/graph.ts";
import type { Operator, Specification, Term } from "./syntax.ts";

const termOf = (lhs: string, op: Operator, rhs: string): Term => ({ lhs, op, rhs, modifiers: {}, line: 0 });

/**
 * Reads a graph as a model. A latent node's edges to observed nodes are its loadings;
 * if it has none, it is a second-order factor, measured by its latent children.
 */
export function specifyGraph(input: Graph): Specification {
  const graph = checkGraph(input, "fitSem");
  checkEdgeTypes(graph, ["-->", "<->"], "fitSem");
  const latent = new Set(graph.latent);
  const arrows = graph.edges.filter(({ type }) => type === "-->");
  const measured = new Set(arrows.filter(({ to }) => !latent.has(to)).map(({ from }) => from));
  const childless = graph.latent.find((name) => !arrows.some(({ from }) => from === name));
  if (childless !== undefined) {
    const message = `The latent node ${quote(childless)} has no children to measure it. Add some, or remove it.`;
    throw new CausalError("not-identified", message);
  }
  const observed = graph.nodes.filter((name) => !latent.has(name));
  if (observed.length === 0)
    throw new CausalError("invalid-graph", "The graph has no observed nodes to fit.");
  const hasParents = new Set(arrows.map(({ to }) => to));
  const isObservedRoot = (name: string) => !latent.has(name) && !hasParents.has(name);
  const terms = graph.edges.flatMap(({ from, to, type }) => {
    if (type === "<->") return isObservedRoot(from) && isObservedRoot(to) ? [] : [termOf(from, "~~", to)];
    const isLoading = latent.has(from) && !(latent.has(to) && measured.has(from));
    return [isLoading ? termOf(from, "=~", to) : termOf(to, "~", from)];
  });
  return { terms, definitions: [], equalities: [], graph: { observed, latent: graph.latent } };
}
