import type { FamilyCache } from "./families.ts";

export const ABSENT = 0;
/** An edge of the DAG that points the other way in some other member of its class. */
export const REVERSIBLE = 1;
export const COMPELLED = 2;

/**
 * An equivalence class under background knowledge, held as one member DAG with labeled edges.
 * A move edits the DAG and relabels only the edges near it, and any run of edits can be undone.
 */
export class EquivalenceClass {
  readonly size: number;
  readonly families: FamilyCache;
  /** The label of the DAG's edge at `from * size + to`. */
  readonly labels: Uint8Array;
  /** In the DAG, ascending. */
  readonly parents: number[][];
  readonly children: number[][];
  /** Called for each change to the class: an edge's label, or whether the pair is adjacent at all. */
  onChange: (from: number, to: number, isAdjacency: boolean) => void = () => {};
  /** Triples of from, to and the former label; a negative label stands for a flip. */
  private readonly journal: number[] = [];
  private readonly localScores: Float64Array;
  private readonly rescore = new Set<number>();
  private total = 0;
  private readonly pending: number[] = [];
  private readonly isPending: Uint8Array;
  private readonly compelled: Uint8Array;

  /** @param dag - Each variable's parents; they must obey the knowledge. */
  constructor(families: FamilyCache, dag: readonly (readonly number[])[]) {
    const { size } = families;
    this.size = size;
    this.families = families;
    this.labels = new Uint8Array(size * size);
    this.parents = dag.map(() => []);
    this.children = dag.map(() => []);
    this.localScores = new Float64Array(size);
    this.isPending = new Uint8Array(size);
    this.compelled = new Uint8Array(size);
    for (let node = 0; node < size; node++) {
      for (const parent of dag[node]) this.write(parent, node, REVERSIBLE);
      this.rescore.add(node);
      this.schedule(node);
    }
    this.relabelPending();
    this.forgetHistory();
  }

  label(from: number, to: number): number {
    return this.labels[from * this.size + to];
  }

  isAdjacent(a: number, b: number): boolean {
    return (this.labels[a * this.size + b] | this.labels[b * this.size + a]) !== ABSENT;
  }

  isUndirected(a: number, b: number): boolean {
    return (this.labels[a * this.size + b] | this.labels[b * this.size + a]) === REVERSIBLE;
  }

  /** The DAG's score. */
  score(): number {
    for (const node of this.rescore) {
      const { score } = this.families.find(node, this.parents[node]);
      this.total += score - this.localScores[node];
      this.localScores[node] = score;
    }
    this.rescore.clear();
    return this.total;
  }

  /** Turns a reversible edge, as one of several turns that lead to another member of the class. */
  flip(from: number, to: number): void {
    this.journal.push(from, to, -1);
    this.write(from, to, ABSENT);
    this.write(to, from, REVERSIBLE);
  }

  /** Adds, relabels or removes one edge. Call `relabelAround` after a move's last edit. */
  setEdge(from: number, to: number, label: number): void {
    const former = this.label(from, to);
    this.journal.push(from, to, former);
    this.write(from, to, label);
    this.onChange(from, to, former === ABSENT || label === ABSENT);
  }

  /** Restores the labels after the edge between `a` and `b` has come, gone or turned. */
  relabelAround(a: number, b: number): void {
    this.schedule(a);
    this.schedule(b);
    this.scheduleChildren(a);
    this.scheduleChildren(b);
    this.relabelPending();
  }

  /** A point in the history to `undo` to. */
  checkpoint(): number {
    return this.journal.length;
  }

  undo(checkpoint: number): void {
    const { journal } = this;
    for (let at = journal.length - 3; at >= checkpoint; at -= 3) {
      const from = journal[at];
      const to = journal[at + 1];
      const former = journal[at + 2];
      if (former < 0) this.flip(to, from);
      else this.setEdge(from, to, former);
    }
    journal.length = checkpoint;
  }

  forgetHistory(): void {
    this.journal.length = 0;
  }

  private write(from: number, to: number, label: number): void {
    const former = this.label(from, to);
    this.labels[from * this.size + to] = label;
    if (former !== ABSENT && label !== ABSENT) return;
    const edit = label === ABSENT ? removeFrom : insertInto;
    edit(this.parents[to], from);
    edit(this.children[from], to);
    this.rescore.add(to);
  }

  private schedule(node: number): void {
    if (this.isPending[node] === 1) return;
    this.isPending[node] = 1;
    this.pending.push(node);
  }

  private scheduleChildren(node: number): void {
    const children = this.children[node];
    for (let i = 0; i < children.length; i++) this.schedule(children[i]);
  }

  /** The labels into a node depend only on those into its parents, so this settles in any order. */
  private relabelPending(): void {
    const { pending } = this;
    for (let i = 0; i < pending.length; i++) {
      this.isPending[pending[i]] = 0;
      if (this.relabelInto(pending[i])) this.scheduleChildren(pending[i]);
    }
    pending.length = 0;
  }

  /** Labels the edges into `node`, and says whether any changed. */
  private relabelInto(node: number): boolean {
    const { compelled } = this;
    const parents = this.parents[node];
    for (let i = 0; i < parents.length; i++) compelled[parents[i]] = 0;
    for (let isGrowing = true; isGrowing; ) {
      isGrowing = false;
      for (let i = 0; i < parents.length; i++) {
        if (compelled[parents[i]] === 1 || !this.isCompelled(parents[i], node)) continue;
        compelled[parents[i]] = 1;
        isGrowing = true;
      }
    }
    let hasChanged = false;
    for (let i = 0; i < parents.length; i++) {
      const label = compelled[parents[i]] === 1 ? COMPELLED : REVERSIBLE;
      if (this.label(parents[i], node) === label) continue;
      this.setEdge(parents[i], node, label);
      hasChanged = true;
    }
    return hasChanged;
  }

  /** Knowledge, an unshielded collider, or one of Meek's (1995) four rules, read off a known member DAG. */
  private isCompelled(from: number, to: number): boolean {
    if (this.families.isForbidden(to, from)) return true;
    const others = this.parents[to];
    for (let i = 0; i < others.length; i++)
      if (others[i] !== from && !this.isAdjacent(others[i], from)) return true;
    if (this.hasParentApartFrom(from, to, -1)) return true; // Rule 1.
    for (let i = 0; i < others.length; i++) {
      const other = others[i];
      if (this.compelled[other] === 0) continue;
      if (this.label(from, other) === COMPELLED) return true; // Rule 2.
      if (this.label(from, other) === REVERSIBLE && this.collidesAt(other, to)) return true; // Rule 3.
      if (this.hasParentApartFrom(other, to, from)) return true; // Rule 4.
    }
    return false;
  }

  /** Whether `node` has a compelled parent that is not adjacent to `apart`, but is to `beside` if given. */
  private hasParentApartFrom(node: number, apart: number, beside: number): boolean {
    const parents = this.parents[node];
    for (let i = 0; i < parents.length; i++) {
      const parent = parents[i];
      if (this.label(parent, node) !== COMPELLED || this.isAdjacent(parent, apart)) continue;
      if (beside < 0 || this.isAdjacent(parent, beside)) return true;
    }
    return false;
  }

  private collidesAt(parent: number, node: number): boolean {
    const others = this.parents[node];
    for (let i = 0; i < others.length; i++)
      if (others[i] !== parent && !this.isAdjacent(others[i], parent)) return true;
    return false;
  }
}

function insertInto(sorted: number[], item: number): void {
  let i = sorted.length;
  sorted.push(item);
  for (; i > 0 && sorted[i - 1] > item; i--) sorted[i] = sorted[i - 1];
  sorted[i] = item;
}

function removeFrom(sorted: number[], item: number): void {
  for (let i = sorted.indexOf(item) + 1; i < sorted.length; i++) sorted[i - 1] = sorted[i];
  sorted.pop();
}
