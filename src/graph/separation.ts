// d-separation, and the independences that a graph implies.

import { CausalError } from "../core/error.ts";
import { checkLimit } from "../core/limit.ts";
import type { ProgressOptions } from "../core/progress.ts";
import { progressFields, reportProgress } from "../core/progress.ts";
import { parseOptions } from "../core/schema.ts";
import { quote } from "../core/wording.ts";
import { checkGraph, type Edge, formatEdge, type Graph, nameOrder } from "./graph.ts";
import { type AcyclicGraph, type Links, nameList, reachFrom, readAcyclic } from "./links.ts";
import { fromMarks, toMarks } from "./marks.ts";
import { extendToDag, toDag } from "./orient/equivalence.ts";

const BY_TAIL = 1;
const BY_ARROW = 2;
/** Their pairs are two million. */
const MOST_PAIRED_NODES = 2000;

/**
 * Flags (nonzero) every node that an open path joins to one of `sources`, in time linear in the graph.
 * A walk is open when exactly its colliders are given, so no ancestors need to be found first.
 * @see Shachter (1998), "Bayes-Ball: the rational pastime".
 */
export function connectedNodes(links: Links, sources: Iterable<number>, given: Iterable<number>): Uint8Array {
  const { parents, children, spouses } = links;
  const isGiven = new Uint8Array(parents.length);
  for (const node of given) isGiven[node] = 1;
  const reached = new Uint8Array(parents.length);
  const stack: number[] = [];
  const enter = (nodes: Iterable<number>, way: number) => {
    for (const node of nodes) {
      if (reached[node] & way) continue;
      reached[node] |= way;
      stack.push(node * 4 + way);
    }
  };
  enter(sources, BY_TAIL);
  for (let state = stack.pop(); state !== undefined; state = stack.pop()) {
    const node = state >> 2;
    if (!isGiven[node]) enter(children[node], BY_ARROW);
    if (state & (isGiven[node] ? BY_ARROW : BY_TAIL)) {
      enter(parents[node], BY_TAIL);
      enter(spouses[node], BY_ARROW);
    }
  }
  return reached;
}

/** m-separation of two disjoint sets of indices, which is d-separation where there is no `<->` edge. */
export function areSeparated(
  links: Links,
  x: Iterable<number>,
  y: readonly number[],
  given: Iterable<number>,
): boolean {
  const connected = connectedNodes(links, x, given);
  return y.every((node) => !connected[node]);
}

/**
 * Checks whether `given` blocks every path between `x` and `y`, so that the graph implies their independence. A `<->`
 * edge counts as a hidden common cause (m-separation).
 *
 * @example
 * ```ts
 * const dag = createGraph({ edges: ["prior --> logins", "prior --> exam"] });
 * isDSeparated(dag, "logins", "exam", ["prior"]); // true
 * ```
 */
export function isDSeparated(
  dag: Graph,
  x: string | readonly string[],
  y: string | readonly string[],
  given: readonly string[] = [],
): boolean {
  const links = readAcyclic(dag, "isDSeparated", ["-->", "<->"]);
  const roles = new Map<string, string>();
  const [sources, targets, conditions] = Object.entries({ x, y, given }).map(([role, names]) =>
    nameList(role, names).map((name) => {
      const earlier = roles.get(name) ?? role;
      if (earlier !== role) {
        throw new CausalError(
          "invalid-option",
          `${quote(name)} is in both ${earlier} and ${role}. Keep one.`,
        );
      }
      roles.set(name, role);
      return links.find(name);
    }),
  );
  if (sources.length === 0 || targets.length === 0) {
    throw new CausalError("invalid-option", "x and y must each name at least one node.");
  }
  return areSeparated(links, sources, targets, conditions);
}

/** A statement that x and y are independent once the given nodes are known. */
export interface Independence {
  readonly x: string;
  readonly y: string;
  readonly given: readonly string[];
}

/** One MAG of a PAG's class: circles facing arrowheads become tails, and the rest a DAG (Zhang 2008, theorem 2). */
function memberOfPag(graph: Graph): Graph {
  const open = graph.edges
    .filter(({ type }) => type === "o-o")
    .map((edge): Edge => ({ ...edge, type: "---" }));
  const marks = toMarks({ ...graph, edges: open });
  extendToDag(marks, nameOrder(graph.nodes));
  const settled = graph.edges
    .filter(({ type }) => type !== "o-o")
    .map((edge): Edge => (edge.type === "o->" ? { ...edge, type: "-->" } : edge));
  return { ...graph, edges: [...settled, ...fromMarks(marks, graph.nodes).edges] };
}

/** A graph of `-->` and `<->` edges with the same independences. */
function memberOf(graph: Graph): Graph {
  const undirected = graph.edges.find(({ type }) => type === "---");
  if (undirected === undefined) return memberOfPag(graph);
  if (graph.edges.every(({ type }) => type === "---" || type === "-->"))
    return toDag(graph, { addColliders: true });
  throw new CausalError(
    "invalid-graph",
    `${quote(formatEdge(undirected))} cannot be read beside edges that allow hidden causes. Direct it, or write it as o-o.`,
  );
}

/** With hidden causes: the measured ancestors that an open path reaches from x or y. Null if nothing separates. */
function separatorAmongAncestors(
  links: AcyclicGraph,
  measured: readonly number[],
  x: number,
  y: number,
): number[] | null {
  const isAncestor = reachFrom(links.parents, [x, y]);
  const ancestors = measured.filter((node) => isAncestor[node] && node !== x && node !== y);
  const fromX = connectedNodes(links, [x], ancestors);
  if (fromX[y]) return null;
  const fromY = connectedNodes(links, [y], ancestors);
  return ancestors.filter((node) => fromX[node] || fromY[node]);
}

/**
 * Lists the claims of a graph that data could refute: one independence for each pair of measured nodes that it can
 * separate, sorted by name. In a DAG the pair is given the parents of both (Shipley 2000). A CPDAG or PAG is read
 * through one member of its class.
 *
 * @throws CausalError `limit-exceeded` for over 2,000 measured nodes.
 * @example
 * ```ts
 * impliedIndependences(createGraph({ edges: ["prior --> posts", "posts --> exam"] })); // exam and prior, given posts
 * ```
 */
export function impliedIndependences(input: Graph, options: ProgressOptions = {}): Independence[] {
  parseOptions("impliedIndependences", options, progressFields());
  const links = readAcyclic(memberOf(checkGraph(input, "impliedIndependences")), "A list of independences", [
    "-->",
    "<->",
  ]);
  const { nodes, latent, edges } = links.graph;
  const measured = nameOrder(nodes).filter((node) => !latent.includes(nodes[node]));
  const remedy = "Ask isDSeparated about the pairs that matter.";
  checkLimit(measured.length, MOST_PAIRED_NODES, "measured nodes to list independences for", remedy);
  const isPlain = latent.length === 0 && edges.every(({ type }) => type === "-->");
  const parentsOfBoth = (x: number, y: number) => {
    const parents = new Set([...links.parents[x], ...links.parents[y]]);
    return parents.has(x) || parents.has(y) ? null : [...parents];
  };
  return measured.flatMap((x, position) => {
    reportProgress(options, "listing independences", position, measured.length);
    return measured.slice(position + 1).flatMap((y) => {
      const given = isPlain ? parentsOfBoth(x, y) : separatorAmongAncestors(links, measured, x, y);
      return given ? [{ x: nodes[x], y: nodes[y], given: given.map((node) => nodes[node]).sort() }] : [];
    });
  });
}
