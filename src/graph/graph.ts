// Graphs as users give and get them.

import { CausalError, type ErrorCode } from "../core/error.ts";
import { checkDistinct, compareText, indexOfName } from "../core/names.ts";
import {
  aFlag,
  aNameList,
  anInput,
  checkValue,
  isRecord,
  oneOf,
  optional,
  orNothing,
  parseOptions,
} from "../core/schema.ts";
import { quote } from "../core/wording.ts";

/**
 * `-->` a cause; `---` a cause in an unknown direction; `<->` a hidden common cause;
 * `o->` either `-->` or `<->`; `o-o` any of these.
 */
export type EdgeType = "-->" | "---" | "<->" | "o->" | "o-o";

export interface Edge {
  readonly from: string;
  readonly to: string;
  readonly type: EdgeType;
}

export interface Graph {
  /** Every node, latent ones included. */
  readonly nodes: readonly string[];
  readonly edges: readonly Edge[];
  /** The nodes that are not measured. */
  readonly latent: readonly string[];
  /** Set by a search that could not settle every collider, so that `toDag` may have to add one. */
  readonly unsettled?: boolean;
  /** Set for a MAG or PAG that was read from a file and has no circle to show it: even `-->` may hide a common cause. */
  readonly pag?: boolean;
}

/** An edge, a `[cause, effect]` pair, or text such as `"study time --> exam"`. */
export type EdgeInput = Edge | readonly [from: string, to: string] | string;

export interface GraphInput {
  /** When given, an edge may name only these and the latent nodes. Default: the nodes that edges name. */
  readonly nodes?: readonly string[];
  readonly edges: readonly EdgeInput[];
  /** The nodes that are not measured. Default: none. */
  readonly latent?: readonly string[];
  /** As in a search's graph. Default false. */
  readonly unsettled?: boolean;
}

export const EDGE_TYPES: readonly EdgeType[] = ["-->", "---", "<->", "o->", "o-o"];

export const isSymmetric = (type: EdgeType): boolean => type !== "-->" && type !== "o->";

/**
 * Writes an edge as text, such as `A --> B`, which `createGraph` reads back.
 *
 * @example
 * ```ts
 * console.log(graph.edges.map(formatEdge));
 * ```
 */
export function formatEdge({ from, to, type }: Edge): string {
  return `${from} ${type} ${to}`;
}

/** The edge with its ends in name order if it is symmetric, so that equal edges look alike. */
export function canonicalEdge({ from, to, type }: Edge): Edge {
  return isSymmetric(type) && to < from ? { from: to, to: from, type } : { from, to, type };
}

export function compareEdges(a: Edge, b: Edge): number {
  return compareText(a.from, b.from) || compareText(a.type, b.type) || compareText(a.to, b.to);
}

function parseEdge(text: string): Edge {
  const parts = text.split(/\s(-->|---|<->|o->|o-o|<--|<-o)\s/).map((part) => part.trim());
  const [left, arrow, right] = parts;
  if (parts.length !== 3 || left === "" || right === "") {
    throw new CausalError(
      "syntax",
      `Cannot read the edge ${quote(text)}. Write two names around one of ${EDGE_TYPES.join(" ")}, with spaces, as in "A --> B".`,
    );
  }
  return edgeOfArrow(left, arrow, right);
}

/** The edge that an arrow makes, whichever way it points. */
export function edgeOfArrow(left: string, arrow: string, right: string): Edge {
  if (arrow === "<--" || arrow === "<-o")
    return { from: right, to: left, type: arrow === "<--" ? "-->" : "o->" };
  return { from: left, to: right, type: arrow as EdgeType };
}

function readEdge(input: unknown, position: number): Edge {
  if (typeof input === "string") return parseEdge(input);
  const isPair = Array.isArray(input) && input.length === 2;
  const { from, to, type } = isPair
    ? { from: input[0], to: input[1], type: "-->" }
    : isRecord(input)
      ? input
      : ({} as Record<string, unknown>);
  if (typeof from !== "string" || typeof to !== "string") {
    throw new CausalError(
      "invalid-graph",
      `edges[${position}] must be { from, to, type }, a [from, to] pair of names, or text such as "A --> B".`,
    );
  }
  if (!EDGE_TYPES.includes(type as EdgeType))
    checkValue(`The type of edges[${position}]`, type, oneOf(...EDGE_TYPES));
  return { from, to, type: type as EdgeType };
}

/** Drops repeats. Only `-->` and `<->` edges may share a pair of nodes, as they do in path models. */
function distinctEdges(edges: readonly Edge[], nodes: readonly string[]): Edge[] {
  const position = nodeFinder(nodes);
  const isDefinite = ({ type }: Edge) => type === "-->" || type === "<->";
  const byPair = new Map<number, Edge[]>();
  return edges.filter((edge) => {
    const [from, to] = [position(edge.from), position(edge.to)];
    if (from === to) {
      throw new CausalError("invalid-graph", `${quote(formatEdge(edge))} joins a node to itself. Remove it.`);
    }
    const pair = Math.min(from, to) * nodes.length + Math.max(from, to);
    const earlier = byPair.get(pair) ?? [];
    for (const other of earlier) {
      if (other.type === edge.type && (other.from === edge.from || isSymmetric(edge.type))) return false;
      if (isDefinite(other) && isDefinite(edge)) continue;
      throw new CausalError(
        "invalid-graph",
        `${quote(formatEdge(other))} and ${quote(formatEdge(edge))} contradict each other. Keep one.`,
      );
    }
    byPair.set(pair, [...earlier, edge]);
    return true;
  });
}

/**
 * Builds a causal graph from its edges, given as text, `[cause, effect]` pairs or objects. It may have directed
 * cycles, and `-->` beside `<->` on one pair; functions that need a directed acyclic graph (DAG) refuse those.
 *
 * @example
 * ```ts
 * createGraph({ edges: ["prior --> posts", ["posts", "exam"], { from: "prior", to: "exam", type: "<->" }] });
 * ```
 */
export function createGraph(input: GraphInput): Graph {
  const { unsettled } = parseOptions("createGraph", input, {
    nodes: optional(aNameList()),
    // A fault in the edges is one of the graph, not of an option.
    edges: orNothing(anInput()),
    latent: orNothing(aNameList()),
    unsettled: optional(aFlag(), false),
  });
  if (!Array.isArray(input.edges)) {
    throw new CausalError("invalid-graph", `edges must be an array, got ${quote(input.edges)}.`);
  }
  const edges = Array.from(input.edges, readEdge);
  const latent = [...(input.latent ?? [])];
  const named = new Set(edges.flatMap(({ from, to }) => [from, to]));
  const listed = input.nodes ?? [...named];
  checkDistinct(listed, "nodes");
  checkDistinct(latent, "latent");
  const nodes = [...new Set([...listed, ...latent.filter((name) => named.has(name))])];
  for (const name of latent) indexOfName(name, nodes, "node");
  return { nodes, edges: distinctEdges(edges, nodes), latent, ...(unsettled && { unsettled }) };
}

/** Checks a graph that a user passed to `caller`. It may be written by hand or parsed from JSON. */
export function checkGraph(graph: Graph, caller: string): Graph {
  if (!isRecord(graph) || !Array.isArray(graph.edges)) {
    const hint = isRecord(graph) && "graph" in graph ? "Pass the result's graph field." : "Use createGraph.";
    throw new CausalError("invalid-graph", `${caller} takes a graph, got ${quote(graph)}. ${hint}`);
  }
  return createGraph({ nodes: graph.nodes, edges: graph.edges, latent: graph.latent });
}

/** Refuses the first edge whose type `caller` cannot use. */
export function checkEdgeTypes(graph: Graph, allowed: readonly EdgeType[], caller: string): void {
  const edge = graph.edges.find(({ type }) => !allowed.includes(type));
  if (edge === undefined) return;
  const remedy = edge.type === "---" ? "Orient it, or pick a DAG with toDag." : "Replace or remove it.";
  throw new CausalError(
    "invalid-graph",
    `${caller} takes only ${allowed.join(" and ")} edges, but the graph has ${quote(formatEdge(edge))}. ${remedy}`,
  );
}

/** Finds nodes by name in constant time, and refuses an unknown name with the nearest one. */
export function nodeFinder(
  names: readonly string[],
  noun = "node",
  code?: ErrorCode,
): (name: string) => number {
  const positions = new Map(names.map((name, index) => [name, index]));
  return (name) => positions.get(name) ?? indexOfName(name, names, noun, code);
}

/** Positions of the names, in name order: the order in which exact ties are broken. */
export function nameOrder(names: readonly string[]): number[] {
  return names.map((_, index) => index).sort((a, b) => compareText(names[a], names[b]));
}
