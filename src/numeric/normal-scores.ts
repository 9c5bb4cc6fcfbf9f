import { gather, rowsWhere } from "./grouping.ts";
import { ranks } from "./summary.ts";
import { normalQuantile } from "./tails.ts";

/** For each column, each value's normal quantile at its rank, which tied values share. NaN stays NaN. */
export function normalScoresOf(columns: readonly Float64Array[]): Float64Array[] {
  // Columns mostly have the same ranks to look up, and a quantile costs far more than a look-up.
  const quantiles = new Map<number, number>();
  return columns.map((values) => {
    const present = rowsWhere(values.length, (row) => !Number.isNaN(values[row]));
    const scores = new Float64Array(values.length).fill(Number.NaN);
    for (const [index, rank] of ranks(gather(values, present)).entries()) {
      const share = rank / (present.length + 1);
      if (!quantiles.has(share)) quantiles.set(share, normalQuantile(share));
      scores[present[index]] = quantiles.get(share) ?? 0;
    }
    return scores;
  });
}
