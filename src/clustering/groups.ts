import { compareText } from "../core/names.ts";

/** The members of each label, in order of first appearance. */
export function groupsOf<Label>(labels: ArrayLike<Label>): number[][] {
  const groups = new Map<Label, number[]>();
  for (let i = 0; i < labels.length; i++) {
    if (!groups.has(labels[i])) groups.set(labels[i], []);
    groups.get(labels[i])?.push(i);
  }
  return [...groups.values()];
}

/** Groups by a key, largest first. */
export function groupItems<T>(items: readonly T[], keyOf: (item: T) => string | number): T[][] {
  return groupsOf(items.map(keyOf))
    .map((group) => group.map((index) => items[index]))
    .sort((a, b) => b.length - a.length || compareText(String(keyOf(a[0])), String(keyOf(b[0]))));
}

/** Each member's group, counted from the largest. */
export function numberBySize(groups: readonly (readonly number[])[], count: number): Int32Array {
  const labels = new Int32Array(count);
  for (const [label, group] of groups.toSorted((a, b) => b.length - a.length).entries())
    for (const member of group) labels[member] = label;
  return labels;
}
