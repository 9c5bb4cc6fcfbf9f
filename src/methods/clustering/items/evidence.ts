// How strongly the answers favor a partition of the items over a single skill.

import { countLevels } from "../../../data/table/labels.ts";
import { choleskyInPlace, choleskySolve } from "../../../numeric/linalg/cholesky.ts";
import { symmetricEigen } from "../../../numeric/linalg/eigen.ts";
import { addScaled } from "../../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../../numeric/linalg/product.ts";
import { dot, sum } from "../../../numeric/summary.ts";
import { type Cloud, rowsOf } from "../points.ts";
import { measureAbility, zeroSkips } from "./vectors.ts";

export interface ResidualCorrelations {
  /** A vector over the students for each item. Their inner products are the correlations, once ability is removed. */
  readonly rows: readonly Float64Array[];
  /** As many students as would give those correlations their noise, if all had tried everything. */
  readonly students: number;
}

const TERMS = 3;
/** Per student, what each further cluster must gain: no course fits one skill exactly. */
const LEAST_GAIN = 0.004;

/** Subtracts from one item's scores their regression on a quadratic in ability. */
function removeCurve(row: Float64Array, ability: Float64Array): void {
  const powers = new Float64Array(2 * TERMS - 1);
  const slopes = new Float64Array(TERMS);
  for (let i = 0; i < row.length; i++) {
    if (Number.isNaN(row[i])) continue;
    for (let degree = 0, power = 1; degree < powers.length; degree++, power *= ability[i]) {
      powers[degree] += power;
      if (degree < TERMS) slopes[degree] += power * row[i];
    }
  }
  const products = Float64Array.from(
    { length: TERMS * TERMS },
    (_, at) => powers[Math.floor(at / TERMS) + (at % TERMS)],
  );
  for (let degree = 0; degree < TERMS; degree++) products[degree * (TERMS + 1)] += 1e-6 * powers[0];
  if (!choleskyInPlace(products, TERMS)) return;
  choleskySolve(products, TERMS, slopes);
  for (let i = 0; i < row.length; i++)
    row[i] -= slopes[0] + ability[i] * (slopes[1] + ability[i] * slopes[2]);
}

/** One over the mean variance of a correlation between two independent items. Rows have unit length. */
function effectiveStudents({ values, count, size }: Cloud): number {
  const totals = new Float64Array(size);
  let own = 0;
  for (let row = 0; row < values.length; row += size) {
    for (let i = 0; i < size; i++) {
      const square = values[row + i] * values[row + i];
      totals[i] += square;
      own += square * square;
    }
  }
  const shared = dot(totals, totals) - own;
  return shared > 0 ? Math.min(size - TERMS, (count * (count - 1)) / shared) : 0;
}

/**
 * Under one skill, items that discriminate alike, or are alike in difficulty, still correlate once means are
 * removed. A curve per item removes that too.
 */
export function correlateResiduals(scores: Cloud): ResidualCorrelations {
  const { standardized: residuals, ability } = measureAbility(scores);
  const rows = rowsOf(residuals);
  for (const row of rows) removeCurve(row, ability);
  zeroSkips(residuals);
  for (const row of rows) {
    const length = Math.sqrt(dot(row, row));
    for (let i = 0; i < row.length; i++) row[i] = length > 1e-4 ? row[i] / length : 0;
  }
  return { rows, students: effectiveStudents(residuals) };
}

/**
 * The log-likelihood gained by letting the contrasts between clusters vary more than under one skill, less
 * the cost of stating each item's cluster and BIC's cost for the variances.
 * The clusters are `distinct` if even the weakest contrast pays for a bit per item of a cluster.
 */
export function weighPartition(
  { rows, students }: ResidualCorrelations,
  labels: Int32Array,
  clusters: number,
): { evidence: number; distinct: boolean } {
  const count = labels.length;
  const sizes = Float64Array.from(countLevels(labels, clusters));
  const totals = Array.from(sizes, () => new Float64Array(rows[0].length));
  for (let i = 0; i < count; i++) addScaled(totals[labels[i]], rows[i], 1 / Math.sqrt(sizes[labels[i]]));
  const blocks = crossProducts(totals);
  // Removing ability took one of the dimensions, so the rest share all the variance.
  const variances = symmetricEigen(blocks, clusters)
    .values.subarray(0, clusters - 1)
    .map((value) => Math.max(1, (value * (count - 1)) / count));
  const gains = variances.map(
    (variance) =>
      students * ((variance - 1 - Math.log(variance)) / 2 - LEAST_GAIN) - Math.log(Math.max(students, 2)) / 2,
  );
  const labelCost = sum(sizes.map((size) => (size > 0 ? size * Math.log(count / size) : 0)));
  // Cutting one skill into its sharp and blunt items sharpens the other contrasts, but adds none of its own.
  const distinct = gains.every((gain) => gain > (count / clusters) * Math.LN2);
  return { evidence: sum(gains) - labelCost, distinct };
}
