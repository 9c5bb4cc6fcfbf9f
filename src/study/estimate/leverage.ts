// HC3 errors from leverages that are known already, for a study's many slopes from few regressions.

import { type ContrastError, FULL_LEVERAGE } from "../../model/covariance.ts";
import type { Design, FittedModel } from "../../model/fitted.ts";
import { quadraticForms } from "../../numeric/linalg/forms.ts";

/**
 * The diagonal of the hat matrix.
 * @param loadings - Receive each slope's `rowLoadings`.
 */
export function hatValues(
  { columns, fit, rows, workingWeights }: Design,
  loadings?: readonly Float64Array[],
): Float64Array {
  const values =
    columns.length > 0 ? quadraticForms(columns, fit.means, fit.inverse, loadings) : new Float64Array(rows);
  const common = 1 / fit.totalWeight;
  for (let row = 0; row < rows; row++)
    values[row] = (values[row] + common) * (workingWeights ? workingWeights[row] : 1);
  return values;
}

/**
 * The HC3 error of the slope with these loadings; null if it rests on a single row. Its `df` is a lower bound of
 * Young's (2016), by 2 vᵢvⱼ ≤ vᵢ² + vⱼ² for the rows' variances v, which spares a product of all columns.
 */
export function hc3Error(
  { residuals, workingWeights }: Pick<FittedModel, "residuals" | "workingWeights">,
  loadings: Float64Array,
  leverages: Float64Array,
): ContrastError | null {
  const influences = new Float64Array(loadings.length);
  let sandwich = 0;
  let shown = 0;
  let squares = 0;
  let hidden = 0;
  for (let row = 0; row < loadings.length; row++) {
    const variance = loadings[row] * loadings[row] * (workingWeights ? workingWeights[row] : 1);
    if (leverages[row] < FULL_LEVERAGE) {
      const free = 1 - leverages[row];
      const influence = (loadings[row] * residuals[row]) / free;
      influences[row] = influence;
      sandwich += influence * influence;
      shown += variance * free;
      squares += variance * variance * free;
    } else hidden += variance;
  }
  if (!(hidden < 1e-10 * shown)) return null;
  const se = Math.sqrt(sandwich);
  return { se, intervalSe: se, df: (shown * shown) / squares, influences };
}
