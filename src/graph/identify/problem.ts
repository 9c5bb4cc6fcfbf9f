// How each kind of graph is reduced to one with only --> and <-> edges, in which separation decides adjustment.
// Perković, Textor, Kalisch and Maathuis (2018), "Complete graphical characterization and construction of
// adjustment sets in Markov equivalence classes of ancestral graphs"; Perković, Kalisch and Maathuis (2017).

import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText } from "../../core/names.ts";
import { aFlag, aNameList, aText, checkValue, objectWith, oneOf, optional } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { EDGE_TYPES, type Graph, nameOrder } from "../graph.ts";
import {
  type LinkedGraph,
  type Links,
  type Lists,
  reachFrom,
  readAcyclic,
  sortTopologically,
} from "../links.ts";
import {
  ARROW,
  adjacentPairs,
  CIRCLE,
  copyMarks,
  emptyMarks,
  isAdjacent,
  isDirected,
  type MarkedGraph,
  markAt,
  orient,
  setEdge,
  TAIL,
  toMarks,
  unshieldedTriples,
} from "../marks.ts";
import { extendToDag } from "../orient/equivalence.ts";
import { applyMeekRules } from "../orient/meek.ts";

/** `"total"` counts every path from treatment to outcome, and `"direct"` only the edge between them. */
export type EffectKind = "total" | "direct";

interface PathStructure {
  /** Where paths are blocked or open. */
  readonly links: Links;
  /** Where causation may run. */
  readonly causal: Omit<Links, "spouses">;
  /** The nodes that may be ancestors of the treatment or outcome. */
  readonly upstream: Uint8Array;
  /** The far end of an edge at the treatment that leaves the effect open, if there is one. */
  readonly uncertainNeighbor?: number;
}

/** `lists` with no way through `node`. */
function withoutNode(lists: Lists, node: number): Lists {
  return lists.map((list) => list.filter((other) => other !== node));
}

/** Whether a --> b is known to have no hidden common cause (Zhang 2008, "Causal reasoning with ancestral graphs"). */
function isVisible(graph: MarkedGraph, a: number, b: number): boolean {
  const colliders = new Set([a]);
  for (const node of colliders) {
    for (const other of graph.neighbors[node]) {
      if (other === b || markAt(graph, other, node) !== ARROW) continue;
      if (!isAdjacent(graph, other, b)) return true;
      if (markAt(graph, node, other) === ARROW && isDirected(graph, other, b)) colliders.add(other);
    }
  }
  return false;
}

/** Every edge that the marks allow, all at once. What is separated here is separated however they are settled. */
function possibleLinks(graph: MarkedGraph, hidesCauses: boolean): Links {
  const around = (holds: (node: number, other: number) => boolean) =>
    graph.neighbors.map((list, node) => list.filter((other) => holds(node, other)));
  const mayBeArrow = (from: number, to: number) =>
    markAt(graph, from, to) !== TAIL || (hidesCauses && !isVisible(graph, to, from));
  return {
    parents: around((node, other) => markAt(graph, node, other) !== ARROW),
    children: around((node, other) => markAt(graph, other, node) !== ARROW),
    spouses: around((node, other) => mayBeArrow(node, other) && mayBeArrow(other, node)),
  };
}

/** The DAG of a CPDAG, or of one narrowed by knowledge. Undefined if the graph is not such a class. */
function memberDag(graph: MarkedGraph, order: readonly number[]): MarkedGraph | undefined {
  const dag = copyMarks(graph);
  const { oriented, conflicts } = applyMeekRules(dag);
  return oriented.length + conflicts.length === 0 && extendToDag(dag, order).length === 0 ? dag : undefined;
}

/** One ancestral graph of a PAG (Zhang 2008, theorem 2). Undefined if the marks do not admit it. */
function memberMag(graph: MarkedGraph, order: readonly number[]): MarkedGraph | undefined {
  const circles = emptyMarks(graph.size);
  const mag = copyMarks(graph);
  for (const [a, b] of adjacentPairs(graph)) {
    const [atA, atB] = [markAt(graph, b, a), markAt(graph, a, b)];
    if (atA === TAIL && atB === TAIL) return undefined;
    if (atA === CIRCLE && atB === CIRCLE) setEdge(circles, a, b, TAIL, TAIL);
    else setEdge(mag, a, b, atA === ARROW ? ARROW : TAIL, atB === ARROW ? ARROW : TAIL);
  }
  extendToDag(circles, order);
  for (const [a, b] of adjacentPairs(circles))
    orient(mag, isDirected(circles, a, b) ? a : b, isDirected(circles, a, b) ? b : a);
  const isCollider = (marks: MarkedGraph, [a, middle, c]: readonly number[]) =>
    markAt(marks, a, middle) === ARROW && markAt(marks, c, middle) === ARROW;
  if (unshieldedTriples(mag).some((triple) => isCollider(mag, triple) !== isCollider(graph, triple)))
    return undefined;
  const links = possibleLinks(mag, false);
  const descendsFromSpouse = (spouses: readonly number[], node: number) =>
    spouses.length > 0 && reachFrom(links.children, spouses)[node] === 1;
  return sortTopologically(links.parents).length < mag.size || links.spouses.some(descendsFromSpouse)
    ? undefined
    : mag;
}

/** What unshielded walks along `steps` reach. In a class, these are the paths that some DAG directs. */
function reachUnshielded(
  graph: MarkedGraph,
  steps: Lists,
  start: number,
  avoid: readonly number[] = [],
): Uint8Array {
  const reached = new Uint8Array(graph.size);
  const barred = new Set(avoid);
  const moves = new Set([start * graph.size + start]);
  for (const move of moves) {
    const [from, node] = [Math.floor(move / graph.size), move % graph.size];
    reached[node] = 1;
    for (const next of steps[node]) {
      const isUnshielded = from === node || (next !== from && !isAdjacent(graph, from, next));
      if (isUnshielded && !barred.has(next)) moves.add(node * graph.size + next);
    }
  }
  return reached;
}

function pathsOfClass(
  graph: MarkedGraph,
  dag: MarkedGraph,
  treatment: number,
  outcome: number,
): PathStructure {
  const possible = possibleLinks(graph, false);
  const links = possibleLinks(dag, false);
  const parents = possible.parents[treatment].filter((node) => isDirected(graph, node, treatment));
  const leadsToOutcome = reachUnshielded(graph, possible.parents, outcome, [treatment, ...parents]);
  const isOpen = (node: number) => !isDirected(graph, treatment, node) && leadsToOutcome[node] === 1;
  const uncertainNeighbor = parents.includes(outcome) ? undefined : possible.children[treatment].find(isOpen);
  const aboveOutcome = reachUnshielded(graph, possible.parents, outcome);
  const upstream = reachUnshielded(graph, possible.parents, treatment).map(
    (flag, node) => flag | aboveOutcome[node],
  );
  return { links, causal: links, upstream, uncertainNeighbor };
}

/** Reads a graph by its marks. Where they describe no proper class, every orientation counts as possible. */
function pathsOfGraph(
  linked: LinkedGraph,
  treatment: number,
  outcome: number,
  effect: EffectKind,
  isPag: boolean,
): PathStructure {
  const { nodes, edges } = linked.graph;
  if (!isPag && edges.every(({ type }) => type === "-->" || type === "<->")) {
    return { links: linked, causal: linked, upstream: reachFrom(linked.parents, [treatment, outcome]) };
  }
  const graph = toMarks(linked.graph);
  const possible = possibleLinks(graph, isPag);
  const isOutcomeSettled = possible.parents[outcome].every((node) => isDirected(graph, node, outcome));
  const mayBeClass = edges.every(({ type }) => type === "-->" || type === "---") && !isPag;
  const dag = mayBeClass && (effect === "total" || isOutcomeSettled) && memberDag(graph, nameOrder(nodes));
  if (dag) {
    const paths = pathsOfClass(graph, dag, treatment, outcome);
    return effect === "total" ? paths : { ...paths, uncertainNeighbor: undefined };
  }
  const leadsToOutcome = reachFrom(withoutNode(possible.parents, treatment), [outcome]);
  const uncertainNeighbor = possible.children[treatment].find(
    (node) =>
      (effect === "total" ? leadsToOutcome[node] : node === outcome) &&
      (!isDirected(graph, treatment, node) || possible.spouses[treatment].includes(node)),
  );
  const mag = isPag && effect === "total" && memberMag(graph, nameOrder(nodes));
  const links = mag ? possibleLinks(mag, false) : possible;
  return {
    links,
    causal: possible,
    upstream: reachFrom(possible.parents, [treatment, outcome]),
    uncertainNeighbor,
  };
}

/** Which effect is asked about. */
export interface EffectQuery {
  readonly treatment: string;
  readonly outcome: string;
  /** `"direct"` is the coefficient of the edge from treatment to outcome in a linear model. Default `"total"`. */
  readonly effect?: EffectKind;
  /**
   * Whether the graph is a PAG, in which even a `-->` edge may hide a common cause.
   * Default: true if any edge has a circle, or the graph says so.
   */
  readonly pag?: boolean;
}

export const effectQueryFields = () => ({
  treatment: aText(),
  outcome: aText(),
  effect: optional(oneOf("total", "direct"), "total"),
  pag: optional(aFlag()),
});

/** A set is valid if it holds only `allowed` nodes, and separates treatment from outcome in `backDoors`. */
export interface AdjustmentProblem extends PathStructure {
  readonly linked: LinkedGraph;
  readonly treatment: number;
  readonly outcome: number;
  readonly effect: EffectKind;
  /** The graph without the edges by which the effect leaves the treatment. */
  readonly backDoors: Links;
  readonly allowed: Uint8Array;
  /** The nodes after the treatment that may carry the effect, the outcome included. Empty if it has none. */
  readonly causalNodes: readonly number[];
  /** Whether the graph is a DAG, perhaps with `<->` edges, and not a class. */
  readonly isSingleGraph: boolean;
}

/** `links` without the arrows for which `isCut` holds. */
export function cutArrows(links: Links, isCut: (from: number, to: number) => boolean): Links {
  return {
    parents: links.parents.map((list, to) => list.filter((from) => !isCut(from, to))),
    children: links.children.map((list, from) => list.filter((to) => !isCut(from, to))),
    spouses: links.spouses,
  };
}

/** The nodes that are flagged. */
export function flagged(flags: Uint8Array): number[] {
  const nodes: number[] = [];
  for (let node = 0; node < flags.length; node++) if (flags[node]) nodes.push(node);
  return nodes;
}

function findCausalNodes(
  { causal }: PathStructure,
  treatment: number,
  outcome: number,
  effect: EffectKind,
): number[] {
  if (effect === "direct") return causal.children[treatment].includes(outcome) ? [outcome] : [];
  const below = reachFrom(withoutNode(causal.children, treatment), causal.children[treatment]);
  return flagged(reachFrom(withoutNode(causal.parents, treatment), [outcome])).filter((node) => below[node]);
}

function findObserved(linked: LinkedGraph, role: string, name: string): number {
  const node = linked.find(name);
  if (!linked.graph.latent.includes(name)) return node;
  throw new CausalError(
    "invalid-option",
    `The ${role} ${quote(name)} is latent in the graph, but must be measured.`,
  );
}

export function poseAdjustment(graph: Graph, query: EffectQuery, caller: string): AdjustmentProblem {
  checkValue("", query, objectWith(effectQueryFields()));
  const { effect = "total" } = query;
  const linked = readAcyclic(graph, caller, EDGE_TYPES);
  const treatment = findObserved(linked, "treatment", query.treatment);
  const outcome = findObserved(linked, "outcome", query.outcome);
  if (treatment === outcome) {
    throw new CausalError("invalid-option", `${quote(query.outcome)} cannot be both treatment and outcome.`);
  }
  const isPag = query.pag ?? graph.pag ?? linked.graph.edges.some(({ type }) => type.startsWith("o"));
  const paths = pathsOfGraph(linked, treatment, outcome, effect, isPag);
  const causalNodes = findCausalNodes(paths, treatment, outcome, effect);
  const downstream = withoutNode(paths.causal.children, effect === "total" ? treatment : outcome);
  const allowed = reachFrom(downstream, effect === "total" ? causalNodes : [outcome]).map((flag) => 1 - flag);
  for (const node of [treatment, outcome, ...linked.graph.latent.map(linked.find)]) allowed[node] = 0;
  const backDoors = cutArrows(paths.links, (from, to) => from === treatment && causalNodes.includes(to));
  const isSingleGraph = paths.links === linked;
  return { ...paths, linked, treatment, outcome, effect, backDoors, allowed, causalNodes, isSingleGraph };
}

/** The nodes that an option names. */
export function findNodes({ linked }: AdjustmentProblem, option: string, names: unknown): number[] {
  const checked = checkValue(option, names, aNameList());
  checkDistinct(checked, option);
  return checked.map(linked.find);
}

export function sortedNames({ linked }: AdjustmentProblem, nodes: readonly number[]): string[] {
  return nodes.map((node) => linked.graph.nodes[node]).sort();
}

/** Smaller sets first, then by their sorted names. */
export function compareSets(a: readonly string[], b: readonly string[]): number {
  let order = a.length - b.length;
  for (let i = 0; order === 0 && i < a.length; i++) order = compareText(a[i], b[i]);
  return order;
}
