// Harrell's concordance, in one sort and one pass.

import { rowNumbers } from "../../numeric/grouping.ts";
import { dot } from "../../numeric/summary.ts";
import { createRunSorter } from "../variables/log/timeline.ts";
import type { RiskSets, SlotSums } from "./risk-sets.ts";

// A Fenwick tree over the slots, in which a slot's prefix sum is the number of rows that outlast its events.

function addFrom(tree: Int32Array, slot: number, change: number): void {
  for (let at = slot; at < tree.length; at += at & -at) tree[at] += change;
}

function countAt(tree: Int32Array, slot: number): number {
  let count = 0;
  for (let at = slot; at > 0; at -= at & -at) count += tree[at];
  return count;
}

function reorder(slots: Int32Array, rows: Int32Array): Int32Array {
  const ordered = new Int32Array(rows.length);
  for (let at = 0; at < rows.length; at++) ordered[at] = slots[rows[at]];
  return ordered;
}

/** Of the pairs in which one row has an event while the other stays, the share in which it has the higher risk. Ties count half. */
export function findConcordance(
  sets: RiskSets,
  { atRisk, leaving }: SlotSums,
  risks: Float64Array,
): number | null {
  const pairs = dot(leaving, atRisk) - dot(leaving, leaving);
  if (pairs === 0) return null;

  const [sorted, rows] = [risks.slice(), rowNumbers(risks.length)];
  createRunSorter(rows.length)(sorted, rows, 0, rows.length);
  const [entry, ending] = [sets.entry, sets.ending].map((slots) => reorder(slots, rows));
  const tree = new Int32Array(leaving.length + 1);
  const countOutlasting = (from: number, to: number) => {
    let count = 0;
    for (let at = from; at < to; at++) if (ending[at] & 1) count += countAt(tree, ending[at] >> 1);
    return count;
  };
  let concordant = 0;
  for (let from = 0, to = 1; from < rows.length; from = to++) {
    while (to < rows.length && sorted[to] === sorted[from]) to++;
    const below = countOutlasting(from, to);
    for (let at = from; at < to; at++) {
      addFrom(tree, entry[at] + 1, 1);
      addFrom(tree, (ending[at] >> 1) + 1 - (ending[at] & 1), -1);
    }
    concordant += to - from > 1 ? (below + countOutlasting(from, to)) / 2 : below;
  }
  return concordant / pairs;
}
