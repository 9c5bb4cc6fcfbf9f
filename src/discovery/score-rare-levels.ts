import { categoriesOf } from "../independence/blocks.ts";
import type { Sample } from "../independence/sample.ts";
import { countLevels } from "../table/labels.ts";
import type { CovarianceInput } from "./score-covariance.ts";

/** For each variable, the rows at each of its levels; none for a number. */
export function levelCountsOf({ columns, names }: Sample): number[][] {
  return columns.map((column, variable) => {
    if (column.type === "number") return [];
    const { codes, levels } = categoriesOf(column, names[variable]);
    return [...countLevels(codes, levels.length)];
  });
}

/**
 * Covariances in which no level's indicator varies less than that of a level with √(rows / ln rows) members.
 * A Gaussian score gains rows / 2km when levels with k and m members share one row, which for rare levels is far
 * beyond the evidence. With this floor that gain is about the cost of one slope, and equivalent DAGs still tie.
 */
export function steadyRareLevels(
  { covariance, blocks, rows }: CovarianceInput,
  levelCounts: readonly (readonly number[])[],
): Float64Array {
  if (levelCounts.every((counts) => counts.length === 0)) return covariance;
  const steadied = covariance.slice();
  const width = Math.round(Math.sqrt(covariance.length));
  const floor = Math.sqrt(rows / Math.log(rows));
  for (const [variable, counts] of levelCounts.entries()) {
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
