import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import type { Graph } from "./graph.ts";
import { type Links, nameList, readAcyclic } from "./links.ts";

const BY_TAIL = 1;
const BY_ARROW = 2;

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
 * Whether `given` blocks every path between `x` and `y`, so that the graph implies their independence.
 * A `<->` edge counts as a hidden common cause (m-separation).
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
