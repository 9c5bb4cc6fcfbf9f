import type { Move, Obstacle } from "./ges-moves.ts";
import { ABSENT, type EquivalenceClass, REVERSIBLE } from "./score-class.ts";

/**
 * Finds the paths that would close a cycle with an inserted or reversed edge. Most moves that gain are invalid and
 * stay so, so each path is kept until one of its edges changes.
 */
export class CycleCheck {
  private readonly graph: EquivalenceClass;
  /** The last path found from `to` back to `from`, at `from * size + to`. */
  private readonly known = new Map<number, Obstacle>();
  /** The paths that use an edge, by its pair of ends. */
  private readonly users = new Map<number, Obstacle[]>();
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
    const key = move.from * this.graph.size + move.to;
    const known = this.known.get(key);
    if (known !== undefined && this.blocks(known, move)) {
      move.obstacle = known;
      return false;
    }
    const path = this.findPath(move);
    if (path === null) return true;
    move.obstacle = { path, stands: false };
    this.known.set(key, move.obstacle);
    this.watch(move.obstacle);
    return false;
  }

  /** Call when the edge between two nodes changes. */
  release(a: number, b: number): void {
    const users = this.users.get(this.pairKey(a, b));
    if (users === undefined) return;
    for (let i = 0; i < users.length; i++) users[i].stands = false;
    users.length = 0;
  }

  private pairKey(a: number, b: number): number {
    return a < b ? a * this.graph.size + b : b * this.graph.size + a;
  }

  private watch(obstacle: Obstacle): void {
    const { path } = obstacle;
    obstacle.stands = true;
    for (let i = 1; i < path.length; i++) {
      const key = this.pairKey(path[i - 1], path[i]);
      const users = this.users.get(key);
      if (users === undefined) this.users.set(key, [obstacle]);
      else if (!users.includes(obstacle)) users.push(obstacle);
    }
  }

  /** Whether a path found earlier, perhaps for another clique or since broken and restored, rules a move out. */
  private blocks(obstacle: Obstacle, { from, to, clique }: Move): boolean {
    const { graph } = this;
    const { path } = obstacle;
    const isReversal = graph.isAdjacent(from, to);
    for (let i = 1; i < path.length; i++) {
      const node = path[i];
      if (clique.includes(node) || (isReversal && graph.isUndirected(node, from))) return false;
      if (graph.label(node, path[i - 1]) === ABSENT && graph.label(path[i - 1], node) !== REVERSIBLE)
        return false;
    }
    if (!obstacle.stands) this.watch(obstacle);
    return true;
  }

  private findPath({ from, to, clique }: Move): number[] | null {
    const { graph, visitedIn, cameFrom, queue } = this;
    const search = ++this.search;
    const isReversal = graph.isAdjacent(from, to);
    for (let i = 0; i < clique.length; i++) visitedIn[clique[i]] = search;
    visitedIn[to] = search;
    visitedIn[from] = search;
    queue[0] = to;
    for (let head = 0, tail = 1; head < tail; head++) {
      const node = queue[head];
      const isUndirected = graph.isUndirected(node, from);
      // A reversal starts from a member in which `from` precedes its undirected neighbors.
      if (isReversal && isUndirected) continue;
      if (head > 0 && (isUndirected || graph.label(node, from) !== ABSENT))
        return this.traceBack(from, node, to);
      const children = graph.children[node];
      for (let i = 0; i < children.length; i++) {
        const next = children[i];
        if (visitedIn[next] === search) continue;
        visitedIn[next] = search;
        cameFrom[next] = node;
        queue[tail++] = next;
      }
      const parents = graph.parents[node];
      for (let i = 0; i < parents.length; i++) {
        const next = parents[i];
        if (visitedIn[next] === search || graph.label(next, node) !== REVERSIBLE) continue;
        visitedIn[next] = search;
        cameFrom[next] = node;
        queue[tail++] = next;
      }
    }
    return null;
  }

  private traceBack(end: number, last: number, start: number): number[] {
    const path = [end, last];
    for (let node = last; node !== start; node = this.cameFrom[node]) path.push(this.cameFrom[node]);
    return path;
  }
}
