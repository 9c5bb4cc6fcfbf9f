// How one week follows from those before it, by instrumental variables.

import { type Inference, infer } from "../../model/inference.ts";
import { unitSums } from "../../model/units.ts";
import { predictInto } from "../../numeric/least-squares.ts";
import { generalInverse } from "../../numeric/linalg/eigen.ts";
import { crossProducts, multiply, multiplyTransposed } from "../../numeric/linalg/product.ts";
import { dot, mean, sum } from "../../numeric/summary.ts";
import type { Panel } from "./panel.ts";

export interface Dynamics {
  /** Row j holds the slopes of current variable j on the lagged ones. */
  readonly slopes: Float64Array;
  /** Row i turns the instruments into each observation's weight in a slope on lagged column i. */
  readonly inverse: Float64Array;
  readonly residuals: Float64Array[];
  /** Of the lagged columns and then the current ones, as the slopes imply it. */
  readonly covariance: Float64Array;
}

function combine(columns: readonly Float64Array[], slopes: Float64Array): Float64Array {
  return predictInto(
    { slopes, means: new Float64Array(slopes.length), level: 0 },
    columns,
    new Float64Array(columns[0].length),
  );
}

function block(
  matrix: Float64Array,
  stride: number,
  top: number,
  left: number,
  rows: number,
  columns: number,
): Float64Array {
  return Float64Array.from(
    { length: rows * columns },
    (_, at) => matrix[(top + Math.floor(at / columns)) * stride + left + (at % columns)],
  );
}

/** Null where the instruments do not determine the slopes. */
export function fitDynamics(
  { current, lagged, instruments }: Panel,
  weights?: Float64Array,
): Dynamics | null {
  const [size, width] = [current.length, lagged.length];
  const stride = 2 * width + size;
  const products = crossProducts([...instruments, ...lagged, ...current], undefined, weights);
  const inverse = generalInverse(block(products, stride, 0, width, width, width), width);
  if (!inverse) return null;
  const slopes = multiplyTransposed(
    block(products, stride, 2 * width, 0, size, width),
    inverse,
    size,
    width,
    width,
  );
  const residuals = current.map((values, j) =>
    combine(lagged, slopes.subarray(j * width, (j + 1) * width)).map((fitted, row) => values[row] - fitted),
  );
  const past = block(products, stride, width, width, width, width);
  const cross = multiply(slopes, past, size, width, width);
  const noise = crossProducts(residuals, undefined, weights);
  const present = multiplyTransposed(cross, slopes, size, size, width).map((value, at) => value + noise[at]);
  const rows = weights ? sum(weights) : current[0].length;
  const covariance = Float64Array.from({ length: (width + size) ** 2 }, (_, at) => {
    const [a, b] = [Math.floor(at / (width + size)), at % (width + size)];
    const [i, j] = [Math.max(a, b), Math.min(a, b)];
    if (i < width) return past[i * width + j] / rows;
    return (j < width ? cross[(i - width) * width + j] : present[(i - width) * size + j - width]) / rows;
  });
  return { slopes, inverse, residuals, covariance };
}

/** Each slope with its error clustered by student, and how many independent rows least squares would need to match them. */
export function inferSlopes(
  { lagged, instruments, units }: Panel,
  { slopes, inverse, residuals }: Dynamics,
): { inferences: Inference[]; effectiveRows: number } {
  const width = lagged.length;
  const rows = units.unitOfRow.length;
  const loadings = lagged.map((_, i) => combine(instruments, inverse.subarray(i * width, (i + 1) * width)));
  const plain = generalInverse(crossProducts(lagged), width) ?? inverse;
  const inflations: number[] = [];
  const inferences = residuals.flatMap((errors, j) =>
    loadings.map((loading, i) => {
      const sums = unitSums(units, loading, errors);
      const se = Math.sqrt((dot(sums, sums) * units.count) / (units.count - 1 - width));
      inflations.push(se ** 2 / ((plain[i * width + i] * dot(errors, errors)) / rows));
      return infer(slopes[j * width + i], { se, intervalSe: se, df: units.count - 1 });
    }),
  );
  return {
    inferences,
    effectiveRows: Math.max(width + residuals.length + 10, rows / Math.max(1, mean(inflations))),
  };
}
