// An item's difficulty depends on what came just before it: the tries at it so far, or else the previous item,
// and whether that answer was right. Each context is a group nested in its item, and so is shrunk toward it.

import { groupRows } from "../../numeric/grouping.ts";
import { LONGEST_RUN } from "./features.ts";
import { type History, isRetry, type Step } from "./history.ts";

/** What is added to an item's intercept in one context, by the last answer. */
export type ContextShift = readonly [context: number, afterWrong: number, afterRight: number];

export interface ItemContexts {
  /** Added on every retry. */
  readonly retry?: number;
  /** By the number of tries running so far. */
  readonly afterTries?: readonly ContextShift[];
  /** By the previous item's place in the model's `items`. */
  readonly afterItems?: readonly ContextShift[];
}

/** Codes up to `LONGEST_RUN` count tries, and those above it stand for previous items. */
export const FIRST_ITEM_CONTEXT = LONGEST_RUN + 1;
const NO_CONTEXT = -1;
/** A context with fewer answers is not fitted. */
const FEWEST_ANSWERS = 5;
/** A context that moves no logit by this much is not saved. */
const LEAST_SHIFT = 0.05;

export function contextOf<Key>(
  history: History<Key>,
  step: Step<Key>,
  placeOfItem: (item: Key) => number,
): number {
  if (isRetry(history, step)) return Math.min(history.run, LONGEST_RUN);
  const previous = history.lastItem === null ? -1 : placeOfItem(history.lastItem);
  return previous < 0 ? NO_CONTEXT : FIRST_ITEM_CONTEXT + previous;
}

export function isRetryContext(context: number): boolean {
  return context > 0 && context < FIRST_ITEM_CONTEXT;
}

export type GroupLevel = "item" | "retry" | "context" | "outcome";

/** The items, which come first, and the groups within them. */
export interface ItemTree {
  /** Each answer's deepest group, or -1 if its item is not kept. */
  readonly group: Int32Array;
  readonly parents: number[];
  readonly levels: GroupLevel[];
  /** What the answers of each group share: their context, or the outcome before them. */
  readonly codes: number[];
}

export function treeOfItems(group: Int32Array, items: number): ItemTree {
  const each = <T>(value: T): T[] => new Array(items).fill(value);
  return { group, parents: each(-1), levels: each<GroupLevel>("item"), codes: each(0) };
}

/** Gives a group of their own to the answers that share a group and a code, where there are enough. -1 is no code. */
function subdivide(
  tree: ItemTree,
  level: GroupLevel,
  size: number,
  codeOf: (answer: number) => number,
): void {
  const { group, parents, levels, codes } = tree;
  const answerCodes = group.map((parent, answer) => (parent < 0 ? -1 : codeOf(answer)));
  const { rows, starts } = groupRows(group, parents.length);
  const counts = new Int32Array(size);
  const children = new Int32Array(size).fill(-1);
  for (let parent = 0; parent + 1 < starts.length; parent++) {
    const own = rows.subarray(starts[parent], starts[parent + 1]);
    const firstChild = parents.length;
    for (const answer of own) if (answerCodes[answer] >= 0) counts[answerCodes[answer]]++;
    for (const answer of own) {
      const code = answerCodes[answer];
      if (code < 0) continue;
      if (counts[code] >= FEWEST_ANSWERS) {
        children[code] = parents.push(parent) - 1;
        levels.push(level);
        codes.push(code);
      }
      counts[code] = 0;
      if (children[code] >= firstChild) group[answer] = children[code];
    }
  }
}

/** Nests the contexts of the answers in a tree of items alone. */
export function addContexts(tree: ItemTree, contexts: Int32Array, correct: Uint8Array): void {
  const size = FIRST_ITEM_CONTEXT + tree.parents.length;
  subdivide(tree, "retry", 1, (answer) => (isRetryContext(contexts[answer]) ? 0 : -1));
  subdivide(tree, "context", size, (answer) => contexts[answer]);
  // An answer that has a context is not its student's first.
  subdivide(tree, "outcome", 2, (answer) =>
    tree.levels[tree.group[answer]] === "context" ? correct[answer - 1] : -1,
  );
}

/** Items are most of a saved model, so their figures are kept short. Adding zero clears the -0 that JSON would lose. */
export const roundWeight = (value: number) => Math.round(1e4 * value) / 1e4 + 0;

/** The fitted shifts of each item, as a model saves them. */
export function saveContexts(
  { parents, levels, codes }: ItemTree,
  weights: Float64Array,
  items: number,
): ItemContexts[] {
  type Saved = { retry?: number; afterTries?: ContextShift[]; afterItems?: ContextShift[] };
  const saved = Array.from({ length: items }, (): Saved => ({}));
  const byOutcome = new Float64Array(2 * parents.length);
  for (let g = parents.length - 1; g >= items; g--) {
    if (levels[g] === "outcome") byOutcome[2 * parents[g] + codes[g]] = weights[g];
  }
  for (let g = items; g < parents.length; g++) {
    if (levels[g] === "retry") saved[parents[g]].retry = roundWeight(weights[g]);
    if (levels[g] !== "context") continue;
    const [wrong, right] = [0, 1].map((outcome) => roundWeight(weights[g] + byOutcome[2 * g + outcome]));
    if (Math.max(Math.abs(wrong), Math.abs(right)) < LEAST_SHIFT) continue;
    const item = saved[parents[g] < items ? parents[g] : parents[parents[g]]];
    const list = isRetryContext(codes[g]) ? "afterTries" : "afterItems";
    item[list] ??= [];
    item[list].push([list === "afterTries" ? codes[g] : codes[g] - FIRST_ITEM_CONTEXT, wrong, right]);
  }
  return saved;
}

/** An item's shifts by the codes of `contextOf`. */
export function indexContexts({ afterTries = [], afterItems = [] }: ItemContexts): Map<number, ContextShift> {
  const shifts = new Map(afterTries.map((shift) => [shift[0], shift]));
  for (const shift of afterItems) shifts.set(FIRST_ITEM_CONTEXT + shift[0], shift);
  return shifts;
}
