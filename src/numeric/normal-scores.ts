import { observedValues } from "./missing-patterns.ts";
import { ranks } from "./summary.ts";
import { normalQuantile } from "./tails.ts";

/** For each column, each value's normal quantile at its rank, which tied values share. NaN stays NaN. */
export function normalScoresOf(columns: readonly Float64Array[]): Float64Array[] {
  // Columns of one length have the same ranks to look up, and a quantile costs far more than a look-up.
  let byDoubledRank = new Float64Array(0);
  return columns.map((values) => {
    const ranked = ranks(observedValues(values));
    const end = 2 * (ranked.length + 1);
    if (byDoubledRank.length !== end) byDoubledRank = new Float64Array(end);
    const scores = new Float64Array(values.length).fill(Number.NaN);
    for (let row = 0, seen = 0; row < values.length; row++) {
      if (Number.isNaN(values[row])) continue;
      const at = 2 * ranked[seen++];
      if (byDoubledRank[at] === 0) {
        byDoubledRank[at] = normalQuantile(at / end);
        byDoubledRank[end - at] = 0 - byDoubledRank[at];
      }
      scores[row] = byDoubledRank[at];
    }
    return scores;
  });
}
