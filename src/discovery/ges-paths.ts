import type { Move } from "./ges-moves.ts";
import { type EquivalenceClass, REVERSIBLE } from "./score-class.ts";

/** Finds the paths that would close a cycle with an inserted or reversed edge. */
export class CycleCheck {
  private readonly graph: EquivalenceClass;
  private readonly visitedIn: Int32Array;
  private readonly cameFrom: Int32Array;
  private readonly queue: Int32Array;
  private search = 0;

  constructor(graph: EquivalenceClass) {
    this.graph = graph;
    this.visitedIn = new Int32Array(graph.size);
    this.cameFrom = new Int32Array(graph.size);
    this.queue = new Int32Array(graph.size);
  }

  /** Chickering's condition: every semi-directed path from `to` back to `from` passes through the clique. */
  allows(move: Move): boolean {
    if (move.obstacle !== null && this.stillStands(move.obstacle)) return false;
    move.obstacle = this.findPath(move);
    return move.obstacle === null;
  }

  /** A path is stored from its end to its start. */
  private stillStands(path: readonly number[]): boolean {
    const { graph } = this;
    for (let i = 1; i < path.length; i++)
      if (graph.label(path[i], path[i - 1]) === 0 && graph.label(path[i - 1], path[i]) !== REVERSIBLE)
        return false;
    return true;
  }

  private findPath({ from, to, clique }: Move): number[] | null {
    const { graph, visitedIn, cameFrom, queue } = this;
    const search = ++this.search;
    const isReversal = graph.isAdjacent(from, to);
    for (let i = 0; i < clique.length; i++) visitedIn[clique[i]] = search;
    visitedIn[to] = search;
    queue[0] = to;
    for (let head = 0, tail = 1; head < tail; head++) {
      const node = queue[head];
      // A reversal starts from a member in which `from` precedes its undirected neighbors.
      if (isReversal && graph.isUndirected(node, from)) continue;
      const children = graph.children[node];
      const parents = graph.parents[node];
      for (let i = 0; i < children.length + parents.length; i++) {
        const next = i < children.length ? children[i] : parents[i - children.length];
        if (visitedIn[next] === search) continue;
        if (i >= children.length && graph.label(next, node) !== REVERSIBLE) continue;
        if (next === from && node === to) continue;
        cameFrom[next] = node;
        if (next === from) return this.traceBack(from, to);
        visitedIn[next] = search;
        queue[tail++] = next;
      }
    }
    return null;
  }

  private traceBack(end: number, start: number): number[] {
    const path = [end];
    for (let node = end; node !== start; node = this.cameFrom[node]) path.push(this.cameFrom[node]);
    return path;
  }
}
