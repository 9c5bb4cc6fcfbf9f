// Tests of whether an item works differently for two groups, among students with the same total.

import { fitGlm } from "../../../model/glm.ts";
import { chiSquareTail } from "../../../numeric/distributions/tails.ts";
import { dot, sum } from "../../../numeric/summary.ts";
import type { LogisticDif, MantelHaenszel } from "./types.ts";

/** The students with one total: how many of each group have each of the item's scores. */
export interface Stratum {
  readonly total: number;
  readonly reference: number[];
  readonly focal: number[];
}

/** Mantel and Haenszel (1959); for several levels, Mantel (1963) and Liu and Agresti (1996). Null with no overlap. */
export function mantelHaenszel(strata: readonly Stratum[], scores: readonly number[]): MantelHaenszel | null {
  const isBinary = scores.length === 2;
  const values = isBinary ? [0, 1] : scores;
  let [surplus, variance, above, below] = [0, 0, 0, 0];
  const spread = [0, 0, 0];
  for (const { reference, focal } of strata) {
    const [references, focals] = [sum(reference), sum(focal)];
    if (references === 0 || focals === 0) continue;
    const students = references + focals;
    const all = reference.map((count, level) => count + focal[level]);
    const center = dot(all, values) / students;
    const squares = sum(all.map((count, level) => count * (values[level] - center) ** 2));
    surplus += dot(reference, values) - references * center;
    variance += (references * focals * squares) / (students * (students - 1));
    for (let cut = 1, lowReference = 0, lowFocal = 0; cut < values.length; cut++) {
      lowReference += reference[cut - 1];
      lowFocal += focal[cut - 1];
      const r = ((references - lowReference) * lowFocal) / students;
      const s = (lowReference * (focals - lowFocal)) / students;
      const p = (references - lowReference + lowFocal) / students;
      above += r;
      below += s;
      spread[0] += p * r;
      spread[1] += p * s + (1 - p) * r;
      spread[2] += (1 - p) * s;
    }
  }
  if (variance < 1e-12) return null;
  const correction = isBinary && Math.abs(surplus) >= 0.5 ? 0.5 : 0;
  const chisq = (Math.abs(surplus) - correction) ** 2 / variance;
  const hasRatio = above > 0 && below > 0;
  const logVariance = (spread[0] / above ** 2 + spread[1] / (above * below) + spread[2] / below ** 2) / 2;
  return {
    chisq,
    pValue: chiSquareTail(chisq, 1),
    oddsRatio: hasRatio ? above / below : null,
    seLogOdds: hasRatio && isBinary ? Math.sqrt(logVariance) : null,
    delta: hasRatio ? -2.35 * Math.log(above / below) : null,
  };
}

/** Swaminathan and Rogers (1990), for an item of two levels. Null if the totals cannot carry the three models. */
export function logisticDif(strata: readonly Stratum[]): LogisticDif | null {
  const cells = strata
    .flatMap(({ total, reference, focal }) =>
      [reference, focal].flatMap((counts, group) =>
        counts.map((count, right) => ({ total, group, right, count })),
      ),
    )
    .filter(({ count }) => count > 0);
  const totalsIn = (group: number) =>
    new Set(cells.filter((cell) => cell.group === group).map(({ total }) => total)).size;
  if (totalsIn(0) < 2 || totalsIn(1) < 2) return null;
  const [total, group, right, weights] = (["total", "group", "right", "count"] as const).map((field) =>
    Float64Array.from(cells, (cell) => cell[field]),
  );
  const terms = [total, group, total.map((value, row) => value * group[row])];
  const fits = [0, 1, 2, 3].map((count) =>
    fitGlm(terms.slice(0, count), right, { family: "binomial", weights }),
  );
  const deviances = fits.map(({ logLikelihood }) => -2 * logLikelihood);
  const drop = (from: number, to: number) => Math.max(0, deviances[from] - deviances[to]);
  const students = sum(weights);
  const r2 = (model: number) => Math.expm1(-drop(0, model) / students) / Math.expm1(-deviances[0] / students);
  return {
    uniform: drop(1, 2),
    nonUniform: drop(2, 3),
    both: drop(1, 3),
    pValue: chiSquareTail(drop(1, 3), 2),
    logOdds: fits[2].runaway.includes(1) ? null : fits[2].slopes[1],
    deltaR2: r2(3) - r2(1),
  };
}
