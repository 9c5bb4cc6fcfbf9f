// How one week follows from those before it, by instrumental variables.

import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { rowLoadings } from "../../model/covariance.ts";
import type { Inference } from "../../model/inference.ts";
import { infer } from "../../model/inference.ts";
import type { IvFit } from "../../model/instruments.ts";
import { fitIv } from "../../model/instruments.ts";
import { unitSums } from "../../model/units.ts";
import { invertScatter } from "../../numeric/covariance.ts";
import { residualsOf } from "../../numeric/least-squares.ts";
import { applyMatrix, unitVector } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { dot, mean, sum } from "../../numeric/summary.ts";
import { SPARE_STUDENTS } from "../policy.ts";
import type { Panel } from "./panel.ts";

export interface Dynamics {
  readonly fit: IvFit;
  /** Of the lagged columns and then the current ones, as the slopes imply it. */
  readonly covariance: Float64Array;
}

/** Null where the instruments do not determine the slopes. */
export function fitDynamics(
  { current, lagged, instruments }: Panel,
  weights?: Float64Array,
): Dynamics | null {
  const [size, width] = [current.length, lagged.length];
  const fit = fitIv({ endogenous: lagged, instruments }, current, { weights, intercept: false });
  if (fit.fits[0].dependencies.length > 0) return null;
  const noise = crossProducts(
    fit.fits.map((own, j) => residualsOf(own, lagged, current[j])),
    undefined,
    weights,
  );
  const crosses = fit.fits.map(({ slopes }) => applyMatrix(fit.scatter, slopes));
  const rows = weights ? sum(weights) : current[0].length;
  const covariance = Float64Array.from({ length: (width + size) ** 2 }, (_, at) => {
    const [a, b] = [Math.floor(at / (width + size)), at % (width + size)];
    const [i, j] = [Math.max(a, b) - width, Math.min(a, b) - width];
    if (i < 0) return fit.scatter[a * width + b] / rows;
    return (j < 0 ? crosses[i][j + width] : dot(crosses[i], fit.fits[j].slopes) + noise[i * size + j]) / rows;
  });
  return { fit, covariance };
}

/** Each slope with its error clustered by student, and how many independent rows least squares would need to match them. */
export function inferSlopes(
  { lagged, current, units }: Panel,
  { fit }: Dynamics,
  progress: ProgressOptions,
): { inferences: Inference[]; effectiveRows: number } {
  const width = lagged.length;
  const models = current.map((_, j) => fit.modelOf(j));
  const { rows } = models[0];
  const loadings = lagged.map((_, i) => rowLoadings(models[0], { bySlopes: unitVector(width, i) }));
  const plain = invertScatter(fit.scatter, width).inverse;
  const inflations: number[] = [];
  const inferences = models.flatMap(({ residuals, fit: { slopes } }, done) =>
    loadings.map((loading, i) => {
      reportProgress(progress, "effects", done * width + i, models.length * width);
      const sums = unitSums(units, loading, residuals);
      const se = Math.sqrt((dot(sums, sums) * units.count) / (units.count - 1 - width));
      inflations.push(se ** 2 / ((plain[i * width + i] * dot(residuals, residuals)) / rows));
      return infer(slopes[i], { se, intervalSe: se, df: units.count - 1 });
    }),
  );
  return {
    inferences,
    effectiveRows: Math.max(width + current.length + SPARE_STUDENTS, rows / Math.max(1, mean(inflations))),
  };
}
