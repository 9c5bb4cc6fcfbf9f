import { gather, groupRows, rowNumbers } from "./grouping.ts";
import { extent } from "./summary.ts";

/** Insertion sorts this many values faster than spreading them again does. */
const MOST_INSERTED = 32;

/** The positions of finite values in rising order; ties keep theirs. A bucket sort, which needs no comparator. */
export function sortedOrder(values: Float64Array): Int32Array {
  const count = values.length;
  const [min, max] = extent(values);
  if (!(max > min)) return rowNumbers(count);
  const buckets = new Int32Array(count);
  for (let i = 0; i < count; i++) buckets[i] = ((values[i] - min) / (max - min)) * (count - 1);
  const { starts, rows } = groupRows(buckets, count);
  for (let bucket = 0; bucket < count; bucket++) {
    if (starts[bucket + 1] - starts[bucket] <= MOST_INSERTED) continue;
    const own = rows.slice(starts[bucket], starts[bucket + 1]);
    const sorted = sortedOrder(gather(values, own)).map((at) => own[at]);
    rows.set(sorted, starts[bucket]);
  }
  for (let i = 1; i < count; i++) {
    const row = rows[i];
    let at = i;
    for (; at > 0 && values[rows[at - 1]] > values[row]; at--) rows[at] = rows[at - 1];
    rows[at] = row;
  }
  return rows;
}

/** `codes` at the given rows. */
export function gatherCodes(codes: Int32Array, rows: Int32Array): Int32Array {
  const gathered = new Int32Array(rows.length);
  for (let i = 0; i < rows.length; i++) gathered[i] = codes[rows[i]];
  return gathered;
}
