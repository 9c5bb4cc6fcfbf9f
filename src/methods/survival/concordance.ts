// Harrell's concordance, in one sort and one pass.

import { gather } from "../../numeric/grouping.ts";
import { gatherCodes, sortedOrder } from "../../numeric/order.ts";
import { dot } from "../../numeric/summary.ts";
import type { RiskSets, SlotSums } from "./risk-sets.ts";

// A binary tree of counts, whose leaves are the last half of its array. Every walk is as long as any other and has no
// branch, which makes it quicker than a Fenwick tree.

function add(tree: Int32Array, leaf: number, change: number): void {
  for (let node = (tree.length >> 1) + leaf; node > 1; node >>= 1) tree[node] += change;
}

/** The total of the leaves after this one. */
function countAfter(tree: Int32Array, leaf: number): number {
  let count = 0;
  for (let node = (tree.length >> 1) + leaf; node > 1; node >>= 1) count += tree[node ^ 1] & ((node & 1) - 1);
  return count;
}

function countOutlasting(tree: Int32Array, ending: Int32Array, from: number, to: number): number {
  let count = 0;
  for (let at = from; at < to; at++) if (ending[at] & 1) count += countAfter(tree, ending[at] >> 1);
  return count;
}

/** Of the pairs in which one row has an event while the other stays, the share in which it has the higher risk. Ties count half. */
export function findConcordance(
  sets: RiskSets,
  { atRisk, leaving }: SlotSums,
  risks: Float64Array,
): number | null {
  const pairs = dot(leaving, atRisk) - dot(leaving, leaving);
  if (pairs === 0) return null;

  const rows = sortedOrder(risks);
  const sorted = gather(risks, rows);
  const ending = gatherCodes(sets.ending, rows);
  const entry = sets.spans || sets.firsts.length > 2 ? gatherCodes(sets.entry, rows) : undefined;
  // A row's leaf is the first slot whose events it does not outlast. It counts as -1 in the first slot after its entry.
  const tree = new Int32Array(2 << (32 - Math.clz32(leaving.length)));
  let concordant = 0;
  for (let from = 0, to = 1; from < rows.length; from = to++) {
    while (to < rows.length && sorted[to] === sorted[from]) to++;
    const below = countOutlasting(tree, ending, from, to);
    for (let at = from; at < to; at++) {
      add(tree, (ending[at] >> 1) + 1 - (ending[at] & 1), 1);
      if (entry) add(tree, entry[at] + 1, -1);
    }
    concordant += to - from > 1 ? (below + countOutlasting(tree, ending, from, to)) / 2 : below;
  }
  return concordant / pairs;
}
