import { standardDeviations } from "../numeric/covariance.ts";
import { toArrays } from "../numeric/matrix.ts";
import type { GroupSolution } from "./solution.ts";
import type { StartMoments } from "./start.ts";

/** Residual moments and their standardized root mean square, over the diagonal and any means too (Bentler 1995). */
export function compareMoments(
  sample: StartMoments,
  implied: StartMoments,
  hasMeans: boolean,
): Omit<GroupSolution, "chiSquare"> {
  const size = sample.means.length;
  const deviations = standardDeviations(sample.covariance, size);
  const means = sample.means.map((mean, i) => mean - implied.means[i]);
  const raw = new Float64Array(size * size);
  const standardized = new Float64Array(size * size);
  let squares = 0;
  for (let i = 0; i < size; i++) {
    if (hasMeans) squares += (means[i] / deviations[i]) ** 2;
    for (let j = 0, at = i * size; j < size; j++, at++) {
      raw[at] = sample.covariance[at] - implied.covariance[at];
      standardized[at] = raw[at] / (deviations[i] * deviations[j]);
      if (j <= i) squares += standardized[at] ** 2;
    }
  }
  return {
    srmr: Math.sqrt(squares / ((size * (size + (hasMeans ? 3 : 1))) / 2)),
    implied: {
      covariance: toArrays(implied.covariance, size, size),
      means: hasMeans ? [...implied.means] : null,
    },
    residuals: {
      covariance: toArrays(raw, size, size),
      means: hasMeans ? [...means] : null,
      standardized: toArrays(standardized, size, size),
    },
  };
}
