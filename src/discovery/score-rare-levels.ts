import { categoriesOf } from "../independence/blocks.ts";
import type { Sample } from "../independence/sample.ts";
import { countLevels } from "../table/labels.ts";
import type { CovarianceInput } from "./score-covariance.ts";

/**
 * Covariances in which no level's indicator varies less than that of a level with √(rows / ln rows) members.
 * A Gaussian score gains rows / 2km when levels with k and m members share one row, which for rare levels is far
 * beyond the evidence. With this floor that gain is about the cost of one slope, and equivalent DAGs still tie.
 */
export function steadyRareLevels(
  { covariance, blocks, rows }: CovarianceInput,
  sample: Sample,
): Float64Array {
  if (sample.columns.every(({ type }) => type === "number")) return covariance;
  const steadied = covariance.slice();
  const width = Math.round(Math.sqrt(covariance.length));
  const floor = Math.sqrt(rows / Math.log(rows));
  for (const [variable, column] of sample.columns.entries()) {
    if (column.type === "number") continue;
    const { codes, levels } = categoriesOf(column, sample.names[variable]);
    const counts = countLevels(codes, levels.length);
    const commonest = counts.indexOf(Math.max(...counts));
    for (const [level, count] of counts.entries()) {
      if (level === commonest || count >= floor) continue;
      // The noise moves rows between this level and the commonest, so it does not matter which level has no dummy.
      const dummies = [level, commonest].filter((code) => code > 0).map((code) => blocks[variable][code - 1]);
      for (const i of dummies)
        for (const j of dummies) steadied[i * width + j] += ((i === j ? 1 : -1) * (floor - count)) / rows;
    }
  }
  return steadied;
}
