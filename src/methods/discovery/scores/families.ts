// A decomposable score as the searches see it, with a cache of every family scored.

/** A decomposable score over variables 0 to size - 1, as the searches use it. Higher is better. */
export interface IndexedScore {
  readonly size: number;
  /** The score of `node` given `parents`, which ascend. -Infinity where the rows cannot support that many. */
  local(node: number, parents: readonly number[]): number;
  /**
   * Replaces each nonzero `gains[x]` by what adding x to `parents` gains.
   * Only gains are wanted, so a loss may be left as any value that is not positive.
   */
  scanAdditions(node: number, parents: readonly number[], gains: Float64Array): void;
  /** What dropping each parent gains, if there is a quicker way than to score each smaller set; else null. */
  scanRemovals?(node: number, parents: readonly number[]): number[] | null;
  /** Whether the rows can support no further parent. */
  isFull?(node: number, parents: readonly number[]): boolean;
}

/** A copy of an ascending list, with `item` in its place. */
export function including(sorted: readonly number[], item: number): number[] {
  const result: number[] = [];
  let i = 0;
  while (i < sorted.length && sorted[i] < item) result.push(sorted[i++]);
  result.push(item);
  while (i < sorted.length) result.push(sorted[i++]);
  return result;
}

/** A copy of a list without `item`. */
export function excluding(items: readonly number[], item: number): number[] {
  const result: number[] = [];
  for (let i = 0; i < items.length; i++) if (items[i] !== item) result.push(items[i]);
  return result;
}

/**
 * For every family that has been scanned, the parents that would raise its score, best first.
 * The lists lie end to end in shared arrays, since a search makes very many short ones.
 */
class AdditionLists {
  parents: Int32Array = new Int32Array(1024);
  gains: Float64Array = new Float64Array(1024);
  /** The id of the family with that parent added, once a search has gone there; else -1. */
  targets: Int32Array = new Int32Array(1024);
  length = 0;

  /** Appends the positions whose gain is above `tolerance`. Gains within it of each other keep their order. */
  append(candidates: Float64Array, tolerance: number): void {
    if (this.length + candidates.length > this.gains.length) this.grow(2 * (this.length + candidates.length));
    const { parents, gains, targets, length: start } = this;
    let end = start;
    for (let parent = 0; parent < candidates.length; parent++) {
      const gain = candidates[parent];
      if (!(gain > tolerance)) continue;
      const threshold = gain - tolerance;
      let at = end;
      for (; at > start && gains[at - 1] < threshold; at--) {
        gains[at] = gains[at - 1];
        parents[at] = parents[at - 1];
      }
      gains[at] = gain;
      parents[at] = parent;
      targets[end++] = -1;
    }
    this.length = end;
  }

  private grow(capacity: number): void {
    const { parents, gains, targets } = this;
    this.parents = new Int32Array(capacity);
    this.gains = new Float64Array(capacity);
    this.targets = new Int32Array(capacity);
    this.parents.set(parents);
    this.gains.set(gains);
    this.targets.set(targets);
  }
}

/** Background knowledge as the searches read it: entry `from * size + to` is 1 where the rule holds. */
export interface EdgeRules {
  /** Includes the edges that tiers rule out, and the reverse of each required edge. */
  readonly forbidden: Uint8Array;
  readonly required: Uint8Array;
}

/** Storing this many additions, or this many look-ups and moves, counts as scoring one family. */
const ENTRIES_PER_STEP = 32;

/** A variable with one set of parents, and all that has been computed about it. */
export interface Family {
  readonly node: number;
  readonly parents: readonly number[];
  readonly score: number;
  /** Its range in the cache's `additions`; the start is -1 until it is scanned. */
  start: number;
  end: number;
  removalGains: number[] | null;
  shrunk: Family | null;
  readonly sameHash: Family | undefined;
}

/** Scores each family once, and counts the work of a search. */
export class FamilyCache {
  readonly size: number;
  readonly rules: EdgeRules;
  /** Gains closer than this are ties, so that rounding, and with it the order of rows, decides nothing. */
  readonly tolerance: number;
  /** Each variable with only its required parents. */
  readonly roots: readonly Family[];
  readonly additions = new AdditionLists();
  /** The families that `additions.targets` refers to. */
  private readonly followed: Family[] = [];
  /** Parent sets scored so far, and other work in proportion. It bounds memory as well as time. */
  steps = 0;
  limitReached = false;
  private readonly score: IndexedScore;
  private readonly maxSteps: number;
  private readonly byHash = new Map<number, Family>();
  private readonly gains: Float64Array;

  constructor(score: IndexedScore, rules: EdgeRules, maxSteps: number) {
    const { size } = score;
    this.size = size;
    this.score = score;
    this.rules = rules;
    this.maxSteps = maxSteps;
    this.gains = new Float64Array(size);
    const required = Array.from({ length: size }, (): number[] => []);
    for (let at = rules.required.indexOf(1); at >= 0; at = rules.required.indexOf(1, at + 1))
      required[at % size].push(Math.floor(at / size));
    this.roots = required.map((parents, node) => this.find(node, parents));
    const magnitude = this.roots.reduce((sum, root) => sum + Math.abs(root.score), 0) / size;
    this.tolerance = 1e-10 * Math.max(magnitude, 1);
  }

  /** Whether the search must stop. Asking when it must is what marks the limit as reached. */
  isExhausted(): boolean {
    if (this.steps < this.maxSteps) return false;
    this.limitReached = true;
    return true;
  }

  /** `parents` must ascend. */
  find(node: number, parents: readonly number[], score?: number): Family {
    let hash = node;
    for (let i = 0; i < parents.length; i++)
      hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) + parents[i] + 1;
    hash &= 0x3fffffff;
    const sameHash = this.byHash.get(hash);
    for (let family = sameHash; family !== undefined; family = family.sameHash)
      if (family.node === node && isSameList(family.parents, parents)) return family;
    this.steps++;
    const family: Family = {
      node,
      parents: parents.slice(),
      score: score ?? this.score.local(node, parents),
      start: -1,
      end: -1,
      removalGains: null,
      shrunk: null,
      sameHash,
    };
    this.byHash.set(hash, family);
    return family;
  }

  /** Lists the allowed parents that would raise the score, unless that is done. */
  scan(family: Family): void {
    if (family.start >= 0) return;
    const { size, gains, tolerance } = this;
    const { forbidden } = this.rules;
    const { node, parents } = family;
    for (let x = 0; x < size; x++) gains[x] = 1 - forbidden[x * size + node];
    gains[node] = 0;
    for (let i = 0; i < parents.length; i++) gains[parents[i]] = 0;
    this.score.scanAdditions(node, parents, gains);
    family.start = this.additions.length;
    this.additions.append(gains, tolerance);
    family.end = this.additions.length;
    this.chargeFor(family.end - family.start);
  }

  chargeFor(entries: number): void {
    this.steps += Math.floor(entries / ENTRIES_PER_STEP);
  }

  /** What dropping each parent gains, in the order of `family.parents`. */
  removalGainsOf(family: Family): readonly number[] {
    if (family.removalGains !== null) return family.removalGains;
    const { node, parents, score } = family;
    family.removalGains =
      this.score.scanRemovals?.(node, parents) ??
      parents.map((parent) => this.score.local(node, excluding(parents, parent)) - score);
    return family.removalGains;
  }

  /** The family that the addition at position `at` leads to. Past the work limit, null unless it is known. */
  follow(family: Family, at: number): Family | null {
    const { parents, gains, targets } = this.additions;
    if (targets[at] >= 0) return this.followed[targets[at]];
    if (this.isExhausted()) return null;
    const larger = this.find(family.node, including(family.parents, parents[at]), family.score + gains[at]);
    targets[at] = this.followed.push(larger) - 1;
    return larger;
  }

  withParent(family: Family, parent: number): Family {
    return this.find(family.node, including(family.parents, parent));
  }

  isRequired(from: number, to: number): boolean {
    return this.rules.required[from * this.size + to] === 1;
  }

  isForbidden(from: number, to: number): boolean {
    return this.rules.forbidden[from * this.size + to] === 1;
  }
}

function isSameList(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** Sorts in place, best first; ties keep their order. Most lists are short, where insertion is quickest. */
export function sortByGain<T extends { readonly gain: number }>(items: T[], tolerance: number): T[] {
  if (items.length > 48)
    return items.sort((a, b) => (Math.abs(a.gain - b.gain) <= tolerance ? 0 : b.gain - a.gain));
  for (let i = 1; i < items.length; i++) {
    const item = items[i];
    const threshold = item.gain - tolerance;
    let j = i;
    for (; j > 0 && items[j - 1].gain < threshold; j--) items[j] = items[j - 1];
    items[j] = item;
  }
  return items;
}
