type Changes = ReadonlyMap<number, number>;

/**
 * Up to `count` plans that differ from `first` in what they act on. It bars the actions of the plans found so far,
 * one more at a time, and keeps each plan that uses a new set.
 */
export function findAlternatives(
  first: Changes,
  cheapestWithout: (barred: readonly number[]) => Changes | null,
  count: number,
): Changes[] {
  const keyOf = (changes: Changes) => [...changes.keys()].join();
  const found = new Map([[keyOf(first), first]]);
  const bars = [...first.keys()].map((action) => [action]);
  for (const [tried, barred] of bars.entries()) {
    if (found.size > count || tried >= 4 * count) break;
    const changes = cheapestWithout(barred);
    if (!changes || found.has(keyOf(changes))) continue;
    found.set(keyOf(changes), changes);
    bars.push(...[...changes.keys()].map((action) => [...barred, action]));
  }
  return [...found.values()].slice(1);
}
