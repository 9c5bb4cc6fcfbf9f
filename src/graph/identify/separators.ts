// Separators of two nodes, found as vertex cuts of a moral graph that is held as bit sets.
// van der Zander, Liśkiewicz and Textor (2019), "Separators and adjustment sets in causal graphs".
import { type Links, reachFrom } from "../links.ts";

type Bits = Int32Array;

/** An undirected graph over the two ends and the nodes that may be conditioned on. */
export interface MoralGraph {
  readonly adjacent: readonly Bits[];
  readonly source: number;
  readonly target: number;
}

const has = (bits: Bits, node: number) => (bits[node >> 5] & (1 << node)) !== 0;

function add(bits: Bits, node: number): void {
  bits[node >> 5] |= 1 << node;
}

function membersOf(bits: Bits): number[] {
  const members: number[] = [];
  for (let word = 0; word < bits.length; word++) {
    for (let rest = bits[word]; rest !== 0; rest &= rest - 1)
      members.push(32 * word + 31 - Math.clz32(rest & -rest));
  }
  return members;
}

function makeClique(adjacent: readonly Bits[], clique: Bits): void {
  for (const node of membersOf(clique)) {
    for (let word = 0; word < clique.length; word++) adjacent[node][word] |= clique[word];
  }
}

/** Joins each set of `<->`-connected ancestors, and all their parents, into a clique. */
function marry({ parents, spouses }: Links, isAncestor: Uint8Array): Bits[] {
  const words = (parents.length + 31) >> 5;
  const none = new Int32Array(words);
  const adjacent = parents.map((_, node) => (isAncestor[node] ? new Int32Array(words) : none));
  const isDone = new Uint8Array(parents.length);
  for (let start = 0; start < parents.length; start++) {
    if (!isAncestor[start] || isDone[start]) continue;
    const family = new Int32Array(words);
    const district = new Set([start]);
    for (const node of district) {
      isDone[node] = 1;
      add(family, node);
      for (const parent of parents[node]) add(family, parent);
      for (const spouse of spouses[node]) if (isAncestor[spouse]) district.add(spouse);
    }
    makeClique(adjacent, family);
  }
  return adjacent;
}

/**
 * The moral graph of the ancestors of both ends and of `given`. Given nodes are cut out, and nodes that are
 * not `allowed` are bridged, so its cuts are exactly the allowed sets that separate the ends beside `given`.
 */
export function moralize(
  links: Links,
  source: number,
  target: number,
  allowed: Uint8Array,
  given: readonly number[] = [],
): MoralGraph {
  const isAncestor = reachFrom(links.parents, [source, target, ...given]);
  const adjacent = marry(links, isAncestor);
  const remove = (node: number) => {
    for (const other of membersOf(adjacent[node])) adjacent[other][node >> 5] &= ~(1 << node);
  };
  for (const node of given) {
    remove(node);
    isAncestor[node] = 0;
  }
  for (let node = 0; node < adjacent.length; node++) {
    if (!isAncestor[node] || allowed[node] || node === source || node === target) continue;
    remove(node);
    makeClique(adjacent, adjacent[node]);
  }
  return { adjacent, source, target };
}

/** Every neighbor of the target, which is the cut that says most about it; null if the ends cannot be cut. */
export function targetNeighbors({ adjacent, source, target }: MoralGraph): number[] | null {
  return has(adjacent[target], source) ? null : membersOf(adjacent[target]).filter((node) => node !== target);
}

/** What the target reaches within `region` without touching `node`, and the border of that. */
function shrinkSide(
  { adjacent, target }: MoralGraph,
  region: Bits,
  node: number,
): { side: Bits; border: Bits } {
  const words = region.length;
  const side = new Int32Array(words);
  const border = new Int32Array(words);
  const barred = adjacent[node];
  add(border, target);
  for (let word = 0; word < words; ) {
    const open = border[word] & region[word] & ~barred[word] & ~side[word];
    if (open === 0) {
      word++;
      continue;
    }
    side[word] |= open & -open;
    const around = adjacent[32 * word + 31 - Math.clz32(open & -open)];
    for (let w = words - 1; w >= 0; w--) {
      if (around[w] === 0) continue;
      border[w] |= around[w];
      if (w < word) word = w;
    }
  }
  for (let word = 0; word < words; word++) border[word] &= ~side[word];
  return { side, border };
}

/**
 * Up to `limit` minimal cuts, each once, with polynomial work for each. From the cut nearest the source, it moves
 * one member after another to the source's side, and keeps the earlier members in the cut.
 * @see Takata (2010), "Space-optimal, backtracking algorithms to list the minimal vertex separators of a graph".
 */
export function listSeparators(moral: MoralGraph, limit: number): number[][] {
  const { adjacent, source, target } = moral;
  const cuts: number[][] = [];
  // A stack of its own, since cuts may nest as deep as a path is long.
  const open: { side: Bits; keep: Bits; cut: number[]; next: number }[] = [];
  const visit = (region: Bits, moved: number, kept: Bits) => {
    const { side, border } = shrinkSide(moral, region, moved);
    for (let word = 0; word < kept.length; word++) if (kept[word] & ~border[word]) return;
    const cut = membersOf(border);
    cuts.push(cut);
    open.push({ side, keep: kept.slice(), cut, next: 0 });
  };
  const none = new Int32Array(adjacent[target].length);
  if (!has(adjacent[target], source))
    visit(
      none.map(() => -1),
      source,
      none,
    );
  while (open.length > 0 && cuts.length < limit) {
    const top = open[open.length - 1];
    if (top.next === top.cut.length) {
      open.pop();
      continue;
    }
    const node = top.cut[top.next++];
    if (!has(top.keep, node) && !has(adjacent[target], node)) visit(top.side, node, top.keep);
    add(top.keep, node);
  }
  return cuts;
}
