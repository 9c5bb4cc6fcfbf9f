import type { Graph } from "./graph.ts";
import { type AcyclicGraph, reachFrom, readAcyclic } from "./links.ts";
import { ARROW, copyMarks, emptyMarks, fromMarks, type MarkedGraph, markAt, setEdge, TAIL } from "./marks.ts";
import { orientPag } from "./pag-orient.ts";

/**
 * Whether an inducing path joins x and y, so that no set of measured nodes separates them: a path on which every
 * measured node is a collider, and every collider is an ancestor of x or y (Richardson and Spirtes 2002).
 */
function hasInducingPath(
  { parents, children, spouses }: AcyclicGraph,
  [x, y]: readonly [number, number],
  isAncestor: (node: number) => boolean,
  isLatent: Uint8Array,
): boolean {
  // A state is a node, doubled, plus one if it was entered through an arrowhead.
  const states = new Set([2 * x]);
  const enter = (nodes: readonly number[], byArrow: number) => {
    for (const node of nodes) if (node !== x && isAncestor(node)) states.add(2 * node + byArrow);
  };
  for (const state of states) {
    const node = state >> 1;
    if (node === y) return true;
    const isOpen = node === x || isLatent[node] === 1;
    if (isOpen) enter(children[node], 1);
    if (isOpen || state & 1) {
      enter(parents[node], 0);
      enter(spouses[node], 1);
    }
  }
  return false;
}

function magOf(dag: Graph, caller: string): { mag: MarkedGraph; names: string[] } {
  const links = readAcyclic(dag, caller, ["-->", "<->"]);
  const { nodes, latent } = links.graph;
  const isLatent = new Uint8Array(nodes.length);
  for (const name of latent) isLatent[links.find(name)] = 1;
  const measured = [...nodes.keys()].filter((node) => !isLatent[node]);
  const ancestry = measured.map((node) => reachFrom(links.parents, [node]));
  const mag = emptyMarks(measured.length);
  for (const [i, x] of measured.entries()) {
    for (let j = 0; j < i; j++) {
      const y = measured[j];
      const isAncestor = (node: number) => ancestry[i][node] + ancestry[j][node] > 0;
      if (!hasInducingPath(links, [x, y], isAncestor, isLatent)) continue;
      setEdge(mag, i, j, ancestry[j][x] ? TAIL : ARROW, ancestry[i][y] ? TAIL : ARROW);
    }
  }
  return { mag, names: measured.map((node) => nodes[node]) };
}

/**
 * The maximal ancestral graph of the measured nodes: it has their independences and ancestry, without the
 * latent nodes. A `<->` edge in the input counts as a hidden common cause.
 */
export function toMag(dag: Graph): Graph {
  const { mag, names } = magOf(dag, "toMag");
  return fromMarks(mag, names);
}

/** The partial ancestral graph of a DAG or MAG: what `fci` finds from perfect tests of its measured nodes. */
export function toPag(dag: Graph): Graph {
  const { mag, names } = magOf(dag, "toPag");
  const pag = copyMarks(mag);
  orientPag(pag, {
    isCollider: (start, middle, end) =>
      markAt(mag, end, middle) === ARROW && markAt(mag, start, middle) !== TAIL,
  });
  return fromMarks(pag, names);
}
