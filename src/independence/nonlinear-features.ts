import { choleskyInPlace, choleskySolve } from "../numeric/cholesky.ts";
import { addScaled } from "../numeric/matrix.ts";
import { crossProducts } from "../numeric/product.ts";
import { dot, mean, ranks } from "../numeric/summary.ts";

/** Keeps the regression solvable when features repeat each other, and is too small to change its fit. */
const RIDGE = 1e-9;
const MOST_FEATURES = 120;
const ROWS_PER_FEATURE = 8;

/** A variable in one test's rows: a quantity, or the dummies of a category. */
export interface Variable {
  readonly isQuantity: boolean;
  readonly columns: readonly Float64Array[];
}

/** Centered and scaled to length one; all zeros if it was constant. */
function normalized(values: Float64Array): Float64Array {
  const center = mean(values);
  const result = new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) result[row] = values[row] - center;
  const scale = 1 / (Math.sqrt(dot(result, result)) || 1);
  for (let row = 0; row < values.length; row++) result[row] *= scale;
  return result;
}

export function product(a: Float64Array, b: Float64Array): Float64Array {
  const result = new Float64Array(a.length);
  for (let row = 0; row < a.length; row++) result[row] = a[row] * b[row];
  return result;
}

/** Legendre polynomials of degree 1 and up, of the ranks spread over (-1, 1). They are bounded, so outliers do no harm. */
export function rankPolynomials(values: Float64Array, degree: number): Float64Array[] {
  const spread = ranks(values).map((rank) => (2 * rank - 1) / values.length - 1);
  const terms = [new Float64Array(values.length).fill(1), spread];
  for (let k = 1; k < degree; k++) {
    const [before, last, next] = [terms[k - 1], terms[k], new Float64Array(values.length)];
    for (let row = 0; row < next.length; row++)
      next[row] = ((2 * k + 1) * spread[row] * last[row] - k * before[row]) / (k + 1);
    terms.push(next);
  }
  return terms.slice(1);
}

/** A feature to be computed only if there are rows enough for all of its order and below. */
interface Term {
  readonly order: number;
  readonly make: () => Float64Array;
}

function listTerms(given: readonly Variable[], degree: number): Term[] {
  const plain = given.map(({ columns }) => columns.map(normalized));
  const curved = given.map(({ isQuantity, columns }, i) =>
    isQuantity ? rankPolynomials(columns[0], degree) : plain[i],
  );
  const terms: Term[] = [];
  for (const [i, { isQuantity }] of given.entries()) {
    for (const values of plain[i]) terms.push({ order: 0, make: () => values });
    for (const [k, values] of isQuantity ? curved[i].entries() : [])
      terms.push({ order: k + 1, make: () => values });
    if (isQuantity) terms.push({ order: 2, make: () => product(plain[i][0], plain[i][0]) });
    for (let j = 0; j < i; j++) {
      for (const [k, a] of curved[i].entries()) {
        for (const [l, b] of curved[j].entries()) {
          const order = (isQuantity ? k : 0) + (given[j].isQuantity ? l : 0) + 2.5;
          terms.push({ order, make: () => product(a, b) });
        }
      }
      if (isQuantity && given[j].isQuantity)
        terms.push({ order: 2.5, make: () => product(plain[i][0], plain[j][0]) });
    }
  }
  return terms;
}

/** Regression on smooth functions of the given variables and of their pairs, as many as the rows can support. */
export class Smoother {
  readonly features: readonly Float64Array[];
  private readonly factor: Float64Array;

  constructor(given: readonly Variable[], rows: number) {
    const terms = listTerms(given, Math.min(16, Math.ceil(rows ** (1 / 3)))).sort(
      (a, b) => a.order - b.order,
    );
    const tooHigh =
      terms[Math.min(MOST_FEATURES, Math.floor(Math.min(rows / ROWS_PER_FEATURE, 2 * Math.sqrt(rows))))]
        ?.order ?? Infinity;
    this.features = terms
      .filter(({ order }) => order === 0 || order < tooHigh)
      .map(({ make }) => normalized(make()));
    const size = this.features.length;
    this.factor = size > 0 ? crossProducts(this.features) : new Float64Array(0);
    for (let i = 0; i < size; i++) this.factor[i * size + i] += RIDGE;
    choleskyInPlace(this.factor, size);
  }

  /** What the features leave unexplained of the values, once these are normalized. */
  residuals(values: Float64Array): Float64Array {
    const rest = normalized(values);
    const slopes = Float64Array.from(this.features, (feature) => dot(feature, rest));
    choleskySolve(this.factor, slopes.length, slopes);
    for (const [i, feature] of this.features.entries()) addScaled(rest, feature, -slopes[i]);
    return rest;
  }
}

/** An orthonormal basis of the columns' span, without what is shorter than `floor` when squared (Gram-Schmidt). */
export function orthonormalize(columns: readonly Float64Array[], floor: number): Float64Array[] {
  const basis: Float64Array[] = [];
  for (const column of columns) {
    const rest = column.slice();
    for (const earlier of basis) addScaled(rest, earlier, -dot(earlier, rest));
    if (dot(rest, rest) > floor) basis.push(normalized(rest));
  }
  return basis;
}
