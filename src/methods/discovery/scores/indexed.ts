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
