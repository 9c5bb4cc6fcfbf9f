import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import type { Random } from "../../core/random.ts";
import { excluding, type Family, type FamilyCache } from "./scores/families.ts";

/**
 * Best order score search (Andrews et al. 2023): moves one variable at a time to its best place in a causal order.
 * Each variable picks its parents among those before it by grow-shrink, whose steps the family cache remembers.
 */
export class OrderSearch {
  private readonly families: FamilyCache;
  private readonly order: Int32Array;
  /** Twice each variable's index in `order`, so that a moving variable can stand between two others. */
  private readonly places: Int32Array;
  private readonly chosen: Family[];
  /** The last `choose` in which each variable would have been a parent, had it come early enough. */
  private readonly wantedIn: Int32Array;
  private choice = 0;
  private readonly gainAt: Float64Array;

  /** @param order - Must put each required parent before its child. */
  constructor(families: FamilyCache, order: ArrayLike<number>) {
    const { size } = families;
    this.families = families;
    this.order = Int32Array.from(order);
    this.places = new Int32Array(size);
    this.wantedIn = new Int32Array(size);
    this.gainAt = new Float64Array(size);
    for (let index = 0; index < size; index++) this.places[order[index]] = 2 * index;
    this.chosen = families.roots.map((_, node) => this.choose(node));
  }

  /** Each variable's parents. */
  dag(): (readonly number[])[] {
    return this.chosen.map(({ parents }) => parents);
  }

  /** Sweeps over the variables until none has a better place. */
  improve(random: Random, progress: ProgressOptions): void {
    const turns = this.order.slice();
    for (let sweep = 1, hasMoved = true; hasMoved; sweep++) {
      hasMoved = false;
      random.shuffle(turns);
      for (let turn = 0; turn < turns.length; turn++) {
        if (this.families.isExhausted()) return;
        reportProgress(progress, `sweep ${sweep}`, turn, turns.length);
        if (this.relocate(turns[turn])) hasMoved = true;
      }
    }
  }

  private relocate(node: number): boolean {
    const { gainAt, order, places } = this;
    const home = places[node] / 2;
    gainAt.fill(-Infinity);
    gainAt[home] = 0;
    this.slide(node, home, -1);
    this.slide(node, home, 1);
    const { tolerance } = this.families;
    let best = home;
    for (let index = 0; index < order.length; index++)
      if (gainAt[index] > gainAt[best] + tolerance) best = index;
    places[node] = 2 * home;
    if (best === home) return false;
    const [first, last] = best < home ? [best, home] : [home, best];
    if (best < home) order.copyWithin(best + 1, best, home);
    else order.copyWithin(home, home + 1, best + 1);
    order[best] = node;
    for (let index = first; index <= last; index++) places[order[index]] = 2 * index;
    for (let index = first; index <= last; index++) this.chosen[order[index]] = this.choose(order[index]);
    return true;
  }

  /** Fills `gainAt` for each index on one side of `home`, as far as required edges let the variable go. */
  private slide(node: number, home: number, direction: number): void {
    const { families, order, places, chosen, gainAt, wantedIn } = this;
    places[node] = 2 * home;
    let own = this.choose(node, true);
    let gainOfOthers = -own.score;
    for (let index = home + direction; index >= 0 && index < order.length; index += direction) {
      const passed = order[index];
      if (direction < 0 ? families.isRequired(passed, node) : families.isRequired(node, passed)) return;
      places[node] = 2 * index + direction;
      if (wantedIn[passed] === this.choice) own = this.choose(node, true);
      gainOfOthers += this.choose(passed).score - chosen[passed].score;
      gainAt[index] = gainOfOthers + own.score;
    }
  }

  /** Grow-shrink among the variables that precede `node`. */
  private choose(node: number, recordsWanted = false): Family {
    const { families, places, wantedIn } = this;
    const place = places[node];
    if (recordsWanted) this.choice++;
    let family = families.roots[node];
    for (;;) {
      if (family.start < 0) families.scan(family);
      const { parents } = families.additions;
      const { end } = family;
      let at = family.start;
      for (; at < end; at++) {
        if (recordsWanted) wantedIn[parents[at]] = this.choice;
        if (places[parents[at]] < place) break;
      }
      if (at === end) return family.shrunk ?? this.shrink(family);
      const larger = families.follow(family, at);
      if (larger === null) return family;
      family = larger;
    }
  }

  private shrink(family: Family): Family {
    const { families } = this;
    const { node, parents } = family;
    const gains = families.removalGainsOf(family);
    let worst = -1;
    let threshold = families.tolerance;
    for (let i = 0; i < parents.length; i++) {
      if (gains[i] <= threshold || families.isRequired(parents[i], node)) continue;
      worst = parents[i];
      threshold = gains[i] + families.tolerance;
    }
    const smaller = worst < 0 ? null : families.find(node, excluding(parents, worst));
    family.shrunk = smaller === null ? family : (smaller.shrunk ?? this.shrink(smaller));
    return family.shrunk;
  }
}
