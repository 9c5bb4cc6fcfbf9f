/**
 * For every family that has been scanned, the parents that would raise its score, best first.
 * The lists lie end to end in shared arrays, since a search makes very many short ones.
 */
export class AdditionLists {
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
      const bar = gain - tolerance;
      let at = end;
      for (; at > start && gains[at - 1] < bar; at--) {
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
