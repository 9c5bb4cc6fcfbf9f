// The evidence for each candidate, from partial correlations.

import { cholesky, RANK_TOLERANCE, solveLower } from "../../numeric/linalg/cholesky.ts";
import { addToBasis, orthogonalize } from "../../numeric/linalg/gram-schmidt.ts";
import { stackRows } from "../../numeric/linalg/matrix.ts";
import { multiplyTransposed } from "../../numeric/linalg/product.ts";
import { dot } from "../../numeric/summary.ts";
import { remember } from "../variables/log/store.ts";
import type { Pool } from "./candidates.ts";

/**
 * The students that one run of the selection may learn from. Vectors keep an entry for every student, with 0 for
 * those held out, so that all folds work on one matrix of candidates.
 */
export interface Training {
  readonly rows: Int32Array;
  /** Orthonormal: the intercept and the background. */
  readonly basis: readonly Float64Array[];
  /** The outcome, less what the basis explains. */
  readonly outcome: Float64Array;
  /** The sum of squares below which what is left of the outcome is rounding error. */
  readonly negligible: number;
  /** Each student's cluster, where any has several students. */
  readonly clusters: Int32Array | undefined;
  /** Called between passes over the candidates, to report progress. */
  readonly onPass: () => void;
}

/** `values` on the training rows, less their projection on an orthonormal basis. */
export function residualize(
  values: Float64Array,
  rows: Int32Array,
  basis: readonly Float64Array[],
): Float64Array {
  const residual = new Float64Array(values.length);
  for (let i = 0; i < rows.length; i++) residual[rows[i]] = values[rows[i]];
  orthogonalize(residual, basis);
  return residual;
}

/** The basis with the new directions of `columns` added, on these rows. */
export function extendBasis(
  basis: readonly Float64Array[],
  columns: readonly Float64Array[],
  rows: Int32Array,
  onPass?: () => void,
): Float64Array[] {
  const extended = [...basis];
  for (const column of columns) {
    onPass?.();
    const centered = residualize(column, rows, extended.slice(0, 1));
    addToBasis(extended, centered, RANK_TOLERANCE * dot(centered, centered));
  }
  return extended;
}

export function createTraining(
  rows: Int32Array,
  background: readonly Float64Array[],
  outcome: Float64Array,
  clusters: Int32Array | undefined,
  onPass: () => void = () => {},
): Training {
  const basis = extendBasis([], [new Float64Array(outcome.length).fill(1), ...background], rows, onPass);
  const centered = residualize(outcome, rows, basis.slice(0, 1));
  return {
    rows,
    basis,
    outcome: residualize(centered, rows, basis),
    negligible: RANK_TOLERANCE * dot(centered, centered),
    clusters,
    onPass,
  };
}

/**
 * The mean product of two values from one cluster, summed over a student's cluster mates and scaled by the
 * variance: (m - 1)ρ for clusters of size m. The values have mean `center`.
 */
function clusterExcess(
  values: Float64Array,
  center: number,
  rows: Int32Array,
  clusters: Int32Array,
  sums: Float64Array,
): number {
  sums.fill(0);
  let squares = 0;
  for (let i = 0; i < rows.length; i++) {
    const value = values[rows[i]] - center;
    sums[clusters[rows[i]]] += value;
    squares += value * value;
  }
  return Math.max(0, dot(sums, sums) / squares - 1) || 0;
}

/** Judges every candidate of a pool at once, from cross-products with the background partialled out. */
export interface Scorer {
  readonly pool: Pool;
  readonly training: Training;
  /**
   * For each candidate, -ln(p) of its partial correlation with the outcome given `chosen`, less its cost.
   * So evidence above -ln(α) is significant by the weighted Bonferroni rule (Genovese, Roeder and Wasserman 2006).
   */
  evidence(chosen: readonly number[]): Float64Array;
  /** The most evidence that any one candidate has for each of these outcomes, already residualized. */
  bestEvidence(outcomes: readonly Float64Array[]): number[];
}

/** A candidate that the others explain this nearly adds only noise. */
const LEAST_OWN_VARIANCE = 0.02;

/** -ln of the two-sided p-value of a squared partial correlation, by the normal tail of its likelihood ratio. */
function minusLogP(squaredCorrelation: number, df: number, designEffect: number): number {
  const gain = (-0.5 * (df - 0.5) * Math.log(Math.max(1e-12, 1 - squaredCorrelation))) / designEffect;
  return gain + 0.5 * Math.log(1 + Math.PI * gain);
}

const PRODUCTS_PER_PASS = 5e8;

/** Row-major: candidates × vectors. */
function project(
  { matrix, candidates }: Pool,
  vectors: readonly Float64Array[],
  { onPass }: Training,
): Float64Array {
  const students = vectors[0].length;
  const stacked = stackRows(vectors, students);
  const products = new Float64Array(candidates.length * vectors.length);
  const step = Math.ceil(PRODUCTS_PER_PASS / stacked.length);
  for (let first = 0; first < candidates.length; first += step) {
    onPass();
    const count = Math.min(step, candidates.length - first);
    products.set(
      multiplyTransposed(matrix.subarray(first * students), stacked, count, vectors.length, students),
      first * vectors.length,
    );
  }
  return products;
}

function productsWith({ matrix, candidates }: Pool, vector: Float64Array): Float64Array {
  const size = vector.length;
  const products = new Float64Array(candidates.length);
  for (let c = 0, at = 0; c < products.length; c++, at += size) {
    let even = 0;
    let odd = 0;
    for (let i = 1; i < size; i += 2) {
      even += matrix[at + i - 1] * vector[i - 1];
      odd += matrix[at + i] * vector[i];
    }
    products[c] = even + odd + (size % 2 === 1 ? matrix[at + size - 1] * vector[size - 1] : 0);
  }
  return products;
}

function squaresOn(values: Float64Array, rows: Int32Array): number {
  let squares = 0;
  for (let i = 0; i < rows.length; i++) squares += values[rows[i]] * values[rows[i]];
  return squares;
}

/** How much clusters inflate the variance of each candidate's slope: 1 + (m - 1)ρₓρᵧ (Moulton 1986). */
function designEffects(
  { candidates }: Pool,
  { rows, clusters, outcome }: Training,
  means: Float64Array,
): Float64Array {
  const effects = new Float64Array(candidates.length).fill(1);
  if (!clusters) return effects;
  const sums = new Float64Array(clusters.reduce((a, b) => Math.max(a, b)) + 1);
  const mates = clusterExcess(new Float64Array(outcome.length).fill(1), 0, rows, clusters, sums);
  const correlation = mates > 0 ? Math.min(1, clusterExcess(outcome, 0, rows, clusters, sums) / mates) : 0;
  return effects.map(
    (_, c) => 1 + correlation * clusterExcess(candidates[c].values, means[c], rows, clusters, sums),
  );
}

/** Per candidate: its variation in all, what the background leaves of it, and its product with the outcome. */
function partialOut(pool: Pool, training: Training) {
  const { rows, basis, outcome } = training;
  const width = basis.length + 1;
  const projected = project(pool, [...basis, outcome], training);
  const each = (valueFor: (c: number) => number) =>
    new Float64Array(pool.candidates.length).map((_, c) => valueFor(c));
  const total = each((c) => squaresOn(pool.candidates[c].values, rows) - projected[c * width] ** 2);
  const own = each((c) => {
    let rest = total[c];
    for (let b = 1; b < basis.length; b++) rest -= projected[c * width + b] ** 2;
    return rest;
  });
  return {
    total,
    own,
    along: each((c) => projected[c * width + basis.length]),
    means: each((c) => projected[c * width] / Math.sqrt(rows.length)),
  };
}

export function createScorer(pool: Pool, training: Training, baseCost: number): Scorer {
  const { candidates } = pool;
  const { rows, basis, outcome } = training;
  const { total, own, along, means } = partialOut(pool, training);
  const inflation = designEffects(pool, training, means);
  const floor = total.map((squares) => Math.max(LEAST_OWN_VARIANCE * squares, 1e-9 * rows.length));
  const costs = Float64Array.from(candidates, ({ cost }) => cost + baseCost);
  const products = new Map<number, Float64Array>();
  const productsOf = (c: number) =>
    remember(products, c, () => productsWith(pool, residualize(candidates[c].values, rows, basis)));
  const freedom = rows.length - basis.length - 1;
  return {
    pool,
    training,
    evidence(chosen) {
      training.onPass();
      const size = chosen.length;
      const crossed = chosen.map(productsOf);
      const evidence = new Float64Array(candidates.length).fill(-Infinity);
      const factor = cholesky(Float64Array.from(crossed.flatMap((row) => chosen.map((c) => row[c]))), size);
      if (!factor) return evidence;
      const explained = solveLower(
        factor,
        size,
        Float64Array.from(chosen, (c) => along[c]),
      );
      const unexplained = dot(outcome, outcome) - dot(explained, explained);
      if (unexplained <= training.negligible || freedom - size < 3) return evidence;
      const shared = new Float64Array(size);
      for (let c = 0; c < candidates.length; c++) {
        for (let k = 0; k < size; k++) shared[k] = crossed[k][c];
        solveLower(factor, size, shared);
        const variation = own[c] - dot(shared, shared);
        const product = along[c] - dot(shared, explained);
        if (variation > floor[c])
          evidence[c] =
            minusLogP((product * product) / (variation * unexplained), freedom - size, inflation[c]) -
            costs[c];
      }
      return evidence;
    },
    bestEvidence(outcomes) {
      const projected = project(pool, outcomes, training);
      return outcomes.map((values, index) => {
        const squares = dot(values, values);
        let best = -Infinity;
        for (let c = 0; c < candidates.length; c++) {
          const product = projected[c * outcomes.length + index];
          if (own[c] > floor[c])
            best = Math.max(best, minusLogP((product * product) / (own[c] * squares), freedom, 1) - costs[c]);
        }
        return best;
      });
    },
  };
}
