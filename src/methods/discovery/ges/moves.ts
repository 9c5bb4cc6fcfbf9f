// The operators of GES on an equivalence class.

import { ABSENT, COMPELLED, type EquivalenceClass, REVERSIBLE } from "../scores/class.ts";
import { type Family, including, sortByGain } from "../scores/families.ts";

/** The far ends of a node's undirected edges. */
function undirectedNeighbors(graph: EquivalenceClass, node: number): number[] {
  const neighbors: number[] = [];
  const parents = graph.parents[node];
  const children = graph.children[node];
  for (let i = 0; i < parents.length; i++)
    if (graph.label(parents[i], node) === REVERSIBLE) neighbors.push(parents[i]);
  const fromParents = neighbors.length;
  for (let i = 0; i < children.length; i++)
    if (graph.label(node, children[i]) === REVERSIBLE) neighbors.push(children[i]);
  // The order must not depend on which member stands for the class.
  return fromParents > 0 && neighbors.length > fromParents ? neighbors.sort((a, b) => a - b) : neighbors;
}

function isAdjacentToAll(graph: EquivalenceClass, node: number, others: readonly number[]): boolean {
  for (let i = 0; i < others.length; i++)
    if (others[i] !== node && !graph.isAdjacent(node, others[i])) return false;
  return true;
}

/** Whether exactly `inward`, of the undirected edges at `node`, point to it in the DAG. */
function hasInward(graph: EquivalenceClass, node: number, inward: readonly number[]): boolean {
  const parents = graph.parents[node];
  let count = 0;
  for (let i = 0; i < parents.length; i++) {
    if (graph.label(parents[i], node) !== REVERSIBLE) continue;
    if (!inward.includes(parents[i])) return false;
    count++;
  }
  return count === inward.length;
}

/**
 * Changes to a member of the class in which exactly `inward`, of the undirected edges at `center`, point to it.
 * This is Dor and Tarsi's (1992) removal of sinks, within the undirected component of `center`.
 * Returns false, leaving the DAG to be undone, if knowledge allows no such member.
 */
function chooseMember(graph: EquivalenceClass, center: number, inward: readonly number[]): boolean {
  if (hasInward(graph, center, inward)) return true;
  const remaining = new Set([center]);
  for (const node of remaining) for (const next of undirectedNeighbors(graph, node)) remaining.add(next);

  const mustPointTo = (from: number, to: number) => {
    if (!graph.isUndirected(from, to)) return graph.label(from, to) === COMPELLED;
    return from === center ? !inward.includes(to) : to === center && inward.includes(from);
  };
  // The farthest nodes come first: they are the likeliest sinks.
  const queue = [...remaining].reverse();
  for (const node of queue) {
    if (!remaining.has(node)) continue;
    const around = graph.parents[node].concat(graph.children[node]).filter((next) => remaining.has(next));
    if (around.some((next) => mustPointTo(node, next) || !isAdjacentToAll(graph, next, around))) continue;
    remaining.delete(node);
    for (const next of around) {
      if (graph.label(node, next) === REVERSIBLE) graph.flip(node, next);
      queue.push(next);
    }
  }
  return remaining.size === 0;
}

export const DELETE = 0;
export const REVERSE = 1;
export const INSERT = 2;

/** A variable with more cliques among its undirected neighbors than this has only the smallest tried. */
export const MAX_CLIQUES = 1024;

/**
 * Chickering's (2002) Insert and Delete of `from -> to`, or Hauser and Bühlmann's (2012) turning of a directed
 * edge into it. Each is a change of one edge in a member where, of the undirected edges at `to`, `clique` point in.
 */
export interface Move {
  readonly kind: number;
  readonly from: number;
  readonly to: number;
  readonly clique: readonly number[];
  readonly gain: number;
  /** What last made the move invalid. */
  obstacle: Obstacle | null;
}

/** A semi-directed path, listed from its end to its start. */
export interface Obstacle {
  readonly path: readonly number[];
  /** False once any of its edges has changed. */
  stands: boolean;
}

/** One parent set that a variable has in some member of the class. */
interface ParentSet {
  readonly clique: readonly number[];
  readonly family: Family;
}

/** A variable's undirected neighbors, and the parent sets that they allow. */
export interface Surroundings {
  readonly node: number;
  readonly neighbors: readonly number[];
  readonly settings: readonly ParentSet[];
}

export function surroundingsOf(graph: EquivalenceClass, node: number): Surroundings {
  const { families } = graph;
  const neighbors = undirectedNeighbors(graph, node);
  const parents = graph.parents[node];
  const directed =
    neighbors.length === 0 ? parents : parents.filter((parent) => graph.label(parent, node) === COMPELLED);
  const settings: ParentSet[] = [{ clique: [], family: families.find(node, directed) }];
  for (let i = 0; i < settings.length; i++) {
    const { clique, family } = settings[i];
    const last = clique.length > 0 ? clique[clique.length - 1] : -1;
    for (let j = 0; j < neighbors.length; j++) {
      const next = neighbors[j];
      if (next <= last || !isAdjacentToAll(graph, next, clique)) continue;
      if (settings.length === MAX_CLIQUES) {
        families.limitReached = true;
        return { node, neighbors, settings };
      }
      const larger = families.withParent(family, next);
      if (larger.score > -Infinity) settings.push({ clique: including(clique, next), family: larger });
    }
  }
  return { node, neighbors, settings };
}

function createMove(kind: number, from: number, to: number, clique: readonly number[], gain: number): Move {
  return { kind, from, to, clique, gain, obstacle: null };
}

/** Deletions into a variable that gain more than `floor`, best first. Their `clique` holds an undirected `from`. */
export function listDeletions(
  graph: EquivalenceClass,
  { node, settings }: Surroundings,
  floor: number,
): Move[] {
  const { families } = graph;
  const moves: Move[] = [];
  for (let s = 0; s < settings.length; s++) {
    const { clique, family } = settings[s];
    const gains = families.removalGainsOf(family);
    for (let i = 0; i < gains.length; i++) {
      const from = family.parents[i];
      if (gains[i] > floor && !families.isRequired(from, node) && isAdjacentToAll(graph, from, clique))
        moves.push(createMove(DELETE, from, node, clique, gains[i]));
    }
  }
  return sortByGain(moves, families.tolerance);
}

/** Whether `clique` holds every one of `neighbors` that is adjacent to `from`. */
function holdsShared(
  graph: EquivalenceClass,
  clique: readonly number[],
  neighbors: readonly number[],
  from: number,
): boolean {
  for (let i = 0; i < neighbors.length; i++)
    if (graph.isAdjacent(neighbors[i], from) && !clique.includes(neighbors[i])) return false;
  return true;
}

/** Insertions into a variable that raise the score, best first. Paths are checked later. */
export function listInsertions(graph: EquivalenceClass, { node, neighbors, settings }: Surroundings): Move[] {
  const moves: Move[] = [];
  for (let s = 0; s < settings.length; s++) {
    const { clique, family } = settings[s];
    graph.families.scan(family);
    const { parents, gains } = graph.families.additions;
    for (let at = family.start; at < family.end; at++) {
      if (!graph.isAdjacent(parents[at], node) && holdsShared(graph, clique, neighbors, parents[at]))
        moves.push(createMove(INSERT, parents[at], node, clique, gains[at]));
    }
  }
  return settings.length > 1 ? sortByGain(moves, graph.families.tolerance) : moves;
}

/** Reversals of a variable's outgoing directed edges that raise the score, best first. */
export function listReversals(
  graph: EquivalenceClass,
  { node, neighbors, settings }: Surroundings,
  surroundings: (node: number) => Surroundings,
): Move[] {
  const { families } = graph;
  const moves: Move[] = [];
  const children = graph.children[node];
  for (let i = 0; i < children.length; i++) {
    const child = children[i];
    if (graph.label(node, child) !== COMPELLED || families.isForbidden(child, node)) continue;
    const childFamily = surroundings(child).settings[0].family;
    const removalGain = families.removalGainsOf(childFamily)[childFamily.parents.indexOf(node)];
    for (let s = 0; s < settings.length; s++) {
      const { clique, family } = settings[s];
      if (!holdsShared(graph, clique, neighbors, child)) continue;
      const gain = removalGain + gainOfAdding(graph, family, child, removalGain);
      if (gain > families.tolerance) moves.push(createMove(REVERSE, child, node, clique, gain));
    }
  }
  return sortByGain(moves, families.tolerance);
}

/** Where the removal loses, only an addition that gains can make up for it, and those are already listed. */
function gainOfAdding(graph: EquivalenceClass, family: Family, parent: number, removalGain: number): number {
  if (removalGain > 0) return graph.families.withParent(family, parent).score - family.score;
  graph.families.scan(family);
  const { parents, gains } = graph.families.additions;
  for (let at = family.start; at < family.end; at++) if (parents[at] === parent) return gains[at];
  return 0;
}

/** Whether a deletion that was listed for an earlier graph is still one of this graph. */
export function isStillDeletion(graph: EquivalenceClass, { from, to, clique }: Move): boolean {
  const hasEdge = clique.includes(from) || graph.label(from, to) === COMPELLED;
  const fits = (member: number) =>
    graph.isUndirected(member, to) &&
    isAdjacentToAll(graph, member, clique) &&
    isAdjacentToAll(graph, from, clique);
  return hasEdge && clique.every(fits);
}

/** Makes a valid move. Returns false, leaving the graph to be undone, if knowledge allows no member for it. */
export function makeMove(graph: EquivalenceClass, { kind, from, to, clique }: Move): boolean {
  if (!chooseMember(graph, to, clique)) return false;
  if (kind === REVERSE) {
    // Knowledge can leave both ends in one undirected component, where the second choice may spoil the first.
    if (!chooseMember(graph, from, []) || !hasInward(graph, to, clique)) return false;
    graph.setEdge(to, from, ABSENT);
  }
  graph.setEdge(from, to, kind === DELETE ? ABSENT : REVERSIBLE);
  graph.relabelAround(from, to);
  return true;
}

/** Removes all of a variable's edges that are not required. The class that is left is the same from any member. */
export function isolate(graph: EquivalenceClass, node: number): void {
  const inward = graph.parents[node].map((parent) => [parent, node]);
  const outward = graph.children[node].map((child) => [node, child]);
  for (const [from, to] of [...inward, ...outward]) {
    if (graph.families.isRequired(from, to)) continue;
    graph.setEdge(from, to, ABSENT);
    graph.relabelAround(from, to);
  }
}
