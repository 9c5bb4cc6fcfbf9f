// How a trial's rows fall into arms, blocks and clusters, and how far chance lets the arms differ.

import type { ModelMatrix } from "../../../model/frame.ts";
import { unitSums } from "../../../model/units.ts";
import { twoSidedNormalTail } from "../../../numeric/distributions/tails.ts";
import { observedValues } from "../../../numeric/missing.ts";
import { standardDeviation, sum } from "../../../numeric/summary.ts";
import { FEWEST_SHOWN } from "../../../view/privacy.ts";
import { isRareLevel } from "../columns.ts";
import { checkConstantWithin, type Factor, levelOfUnits } from "../factor.ts";
import type { TrialBalance } from "./types.ts";

export interface Layout {
  /** The control is arm 0. */
  readonly arms: Factor;
  readonly blocks: Factor | undefined;
  readonly clusters: Factor | undefined;
}

export function checkClustersInBlocks({ blocks, clusters }: Omit<Layout, "arms">): void {
  if (blocks && clusters)
    checkConstantWithin(
      clusters,
      blocks,
      "Each cluster must lie in one block. If ids repeat across blocks, make them unique.",
    );
}

/**
 * An arm's mean less the control's, within blocks, and its standard error over all the assignments that could have
 * been drawn. NaN is skipped.
 * @see Hansen and Bowers (2008), "Covariate balance in simple, stratified and clustered comparative studies".
 */
export function compareArms(values: Float64Array, { arms, blocks, clusters }: Layout, arm: number) {
  const unitCount = clusters?.count ?? values.length;
  const [totals, sizes] = [new Float64Array(unitCount), new Float64Array(unitCount)];
  for (let row = 0; row < values.length; row++) {
    const own = arms.unitOfRow[row];
    if ((own !== 0 && own !== arm) || Number.isNaN(values[row])) continue;
    const unit = clusters ? clusters.unitOfRow[row] : row;
    totals[unit] += values[row];
    sizes[unit]++;
  }
  const armOf = clusters ? levelOfUnits(clusters, arms) : arms.unitOfRow;
  const blockOf = clusters ? levelOfUnits(clusters, blocks) : blocks?.unitOfRow;
  const tallies = Array.from({ length: blocks?.count ?? 1 }, () => ({
    total: 0,
    rows: 0,
    armRows: 0,
    units: 0,
    armUnits: 0,
  }));
  for (let unit = 0; unit < unitCount; unit++) {
    if (sizes[unit] === 0) continue;
    const tally = tallies[blockOf?.[unit] ?? 0];
    tally.total += totals[unit];
    tally.rows += sizes[unit];
    tally.units++;
    if (armOf[unit] !== arm) continue;
    tally.armRows += sizes[unit];
    tally.armUnits++;
  }
  let [excess, variance] = [0, 0];
  for (let unit = 0; unit < unitCount; unit++) {
    const { total, rows, units, armUnits } = tallies[blockOf?.[unit] ?? 0];
    if (sizes[unit] === 0 || armUnits === 0 || armUnits === units) continue;
    const deviation = totals[unit] - (sizes[unit] * total) / rows;
    if (armOf[unit] === arm) excess += deviation;
    variance += (deviation ** 2 * armUnits * (units - armUnits)) / (units * (units - 1));
  }
  const information = sum(tallies.map(({ rows, armRows }) => (armRows * (rows - armRows)) / rows || 0));
  const [difference, se] = [excess / information || 0, Math.sqrt(variance) / information || 0];
  return { difference, se, pValue: se > 0 ? twoSidedNormalTail(difference / se) : 1 };
}

/** Less than this share of a standard deviation is rounding error. */
const RESIDUE = 1e-9;

/** A level or an arm of a handful of students is left out: its test would not hold, and it would point to them. */
export function measureBalance(
  { names, columns }: ModelMatrix,
  layout: Layout,
  labels = names,
): TrialBalance[] {
  return columns.flatMap((values, j) => {
    const seen = observedValues(values);
    const sd = standardDeviation(seen);
    if (isRareLevel(seen) || seen.length < FEWEST_SHOWN || !(sd > 0)) return [];
    const sizes = unitSums(
      layout.arms,
      values.map((value) => Number(!Number.isNaN(value))),
    );
    return layout.arms.levels.slice(1).flatMap((arm, index) => {
      if (Math.min(sizes[0], sizes[index + 1]) < FEWEST_SHOWN) return [];
      const compared = compareArms(values, layout, index + 1);
      const { difference, pValue } =
        Math.abs(compared.difference) > RESIDUE * sd ? compared : { difference: 0, pValue: 1 };
      return {
        term: names[j],
        label: labels[j],
        arm,
        difference,
        standardized: difference / sd,
        se: compared.se / sd,
        pValue,
      };
    });
  });
}
