import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { ABSENT, type EquivalenceClass, REVERSIBLE } from "../scores/class.ts";
import { sortByGain } from "../scores/families.ts";
import {
  DELETE,
  INSERT,
  isolate,
  isStillDeletion,
  listDeletions,
  listInsertions,
  listReversals,
  type Move,
  makeMove,
  type Obstacle,
  REVERSE,
  type Surroundings,
  surroundingsOf,
} from "./moves.ts";

/**
 * Finds the paths that would close a cycle with an inserted or reversed edge. Most moves that gain are invalid and
 * stay so, so each path is kept until one of its edges changes.
 */
class CycleCheck {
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

/** With fewer edges than this, single deletions already try nearly all that starting a variable afresh would. */
const FEWEST_ISOLATED = 4;

/** Climbs from class to class. Each variable keeps its score-raising moves until something near it changes. */
export class GreedySearch {
  private readonly graph: EquivalenceClass;
  private readonly progress: ProgressOptions;
  private readonly cycles: CycleCheck;
  private readonly surroundings: (Surroundings | null)[];
  /** At `kind * size + node`. */
  private readonly moves: Move[][];
  /** The first gain in each list of `moves`; Infinity where the list is out of date. */
  private readonly topGains: Float64Array;
  /** 1 at `from * size + to` where the extended search may not put the edge back. */
  private readonly banned: Uint8Array;

  constructor(graph: EquivalenceClass, progress: ProgressOptions) {
    const { size } = graph;
    this.graph = graph;
    this.progress = progress;
    this.cycles = new CycleCheck(graph);
    this.surroundings = Array.from({ length: size }, () => null);
    this.moves = Array.from({ length: 3 * size }, () => []);
    this.topGains = new Float64Array(3 * size).fill(Infinity);
    this.banned = new Uint8Array(size * size);
    graph.onChange = (from, to, isAdjacency) => {
      this.cycles.release(from, to);
      this.expireAround(from, isAdjacency);
      this.expireAround(to, isAdjacency);
    };
  }

  /** Chickering's (2002) forward phase. */
  forward(): void {
    for (let done = 1; this.step(INSERT); done++) this.report("forward", done);
  }

  /** Chickering's (2002) backward phase. */
  backward(): void {
    for (let done = 1; this.step(DELETE); done++) this.report("backward", done);
  }

  /** XGES-0 (Nazaret and Blei 2024): deletions before reversals before insertions, until none gains. */
  climb(): void {
    for (let done = 1; this.stepAny(); done++) this.report("climb", done);
  }

  /**
   * XGES: forces each deletion in turn, climbs from there, and keeps what ends higher. Beyond the published search,
   * a ban ends with its trial, and when no deletion gains, each variable in turn loses all its edges at once.
   */
  extend(): void {
    while (this.tryDeletions() || this.tryIsolations());
  }

  private tryDeletions(): boolean {
    const { graph } = this;
    const deletions = this.everyDeletion();
    let hasGained = false;
    for (let done = 0; done < deletions.length && !graph.families.isExhausted(); done++) {
      reportProgress(this.progress, "extend", done, deletions.length);
      const deletion = deletions[done];
      if (isStillDeletion(graph, deletion) && this.tryDeletion(deletion)) hasGained = true;
    }
    return hasGained;
  }

  private tryDeletion(deletion: Move): boolean {
    const { graph, banned } = this;
    const edge = deletion.from * graph.size + deletion.to;
    const threshold = this.startTrial();
    banned[edge] = 1;
    if (makeMove(graph, deletion)) while (this.stepAny());
    banned[edge] = 0;
    // After a failed trial, a free climb would only put the edge back.
    if (graph.score() > threshold) while (this.stepAny());
    return this.keepIfAbove(threshold);
  }

  /** A variable in the wrong place in the causal order holds many false edges, no one of which can go alone. */
  private tryIsolations(): boolean {
    const { graph } = this;
    let hasGained = false;
    for (let node = 0; node < graph.size && !graph.families.isExhausted(); node++) {
      if (graph.parents[node].length + graph.children[node].length < FEWEST_ISOLATED) continue;
      reportProgress(this.progress, "extend", node, graph.size);
      const threshold = this.startTrial();
      isolate(graph, node);
      while (this.stepAny());
      if (this.keepIfAbove(threshold)) hasGained = true;
    }
    return hasGained;
  }

  /** Returns the score that the trial must beat. */
  private startTrial(): number {
    this.graph.forgetHistory();
    return this.graph.score() + this.graph.families.tolerance;
  }

  private keepIfAbove(threshold: number): boolean {
    if (this.graph.score() > threshold) return true;
    this.graph.undo(0);
    return false;
  }

  /** A phase's length is not known ahead, so `total` is the number of pairs, or the moves made if more. */
  private report(stage: string, done: number): void {
    const { size } = this.graph;
    reportProgress(this.progress, stage, done, Math.max(done, (size * (size - 1)) / 2));
  }

  private everyDeletion(): Move[] {
    const { graph } = this;
    const deletions = graph.parents.flatMap((_, node) => listDeletions(graph, this.around(node), -Infinity));
    return sortByGain(deletions, graph.families.tolerance);
  }

  private stepAny(): boolean {
    return this.step(DELETE) || this.step(REVERSE) || this.step(INSERT);
  }

  /** Makes the best valid move of a kind. The DAG's own score must rise, so that no search can circle. */
  private step(kind: number): boolean {
    const { graph } = this;
    const rejected: Move[] = [];
    for (let move = this.bestMove(kind, rejected); move !== null; move = this.bestMove(kind, rejected)) {
      const before = graph.score();
      const checkpoint = graph.checkpoint();
      if (makeMove(graph, move) && graph.score() > before + graph.families.tolerance / 2) return true;
      graph.undo(checkpoint);
      rejected.push(move);
    }
    return false;
  }

  private bestMove(kind: number, rejected: readonly Move[]): Move | null {
    const { graph, topGains, banned } = this;
    const { size, families } = graph;
    let best: Move | null = null;
    let threshold = 0;
    const [first, end] = [kind * size, (kind + 1) * size];
    for (
      let at = findAbove(topGains, threshold, first, end);
      at < end;
      at = findAbove(topGains, threshold, at + 1, end)
    ) {
      const node = at - first;
      if (families.isExhausted()) return null;
      if (topGains[at] === Infinity) this.refresh(kind, node);
      const moves = this.moves[at];
      for (let i = 0; i < moves.length && moves[i].gain > threshold; i++) {
        const move = moves[i];
        if (move.obstacle?.stands) continue;
        if (kind !== DELETE && (banned[move.from * size + node] === 1 || !this.cycles.allows(move))) continue;
        if (rejected.length > 0 && isAmong(move, rejected)) continue;
        best = move;
        threshold = move.gain + families.tolerance;
      }
    }
    return best;
  }

  private refresh(kind: number, node: number): void {
    const { graph } = this;
    const surroundings = this.around(node);
    let moves: Move[];
    if (kind === INSERT) moves = listInsertions(graph, surroundings);
    else if (kind === REVERSE) moves = listReversals(graph, surroundings, this.around);
    else moves = listDeletions(graph, surroundings, graph.families.tolerance);
    graph.families.chargeFor(
      surroundings.settings.length * (1 + surroundings.neighbors.length) + moves.length,
    );
    this.moves[kind * graph.size + node] = moves;
    this.topGains[kind * graph.size + node] = moves.length > 0 ? moves[0].gain : 0;
  }

  private readonly around = (node: number): Surroundings => {
    this.surroundings[node] ??= surroundingsOf(this.graph, node);
    return this.surroundings[node];
  };

  /** Marks as out of date every list that an edge at `node` enters. */
  private expireAround(node: number, isAdjacency: boolean): void {
    const { graph } = this;
    const parents = graph.parents[node];
    const children = graph.children[node];
    this.expire(node);
    for (let i = 0; i < parents.length; i++) {
      this.topGains[REVERSE * graph.size + parents[i]] = Infinity;
      if (isAdjacency && graph.isUndirected(parents[i], node)) this.expire(parents[i]);
    }
    if (!isAdjacency) return;
    for (let i = 0; i < children.length; i++)
      if (graph.isUndirected(node, children[i])) this.expire(children[i]);
  }

  private expire(node: number): void {
    const { size } = this.graph;
    this.surroundings[node] = null;
    for (let at = node; at < 3 * size; at += size) this.topGains[at] = Infinity;
  }
}

/** Most lists are passed over, and a loop with no calls in it does that fastest. */
function findAbove(values: Float64Array, threshold: number, from: number, end: number): number {
  let at = from;
  while (at < end && values[at] <= threshold) at++;
  return at;
}

/** Undoing a move relists its variable's moves, so a rejected one has to be known by its content. */
function isAmong({ from, to, clique }: Move, moves: readonly Move[]): boolean {
  return moves.some((move) => move.from === from && move.to === to && String(move.clique) === String(clique));
}
