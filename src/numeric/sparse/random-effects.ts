// The matrix Z of random effects, nested or crossed, and the system A = ΛᵀZᵀWZΛ + I of Bates et al. (2015).
//
// A component is one column of values, with an effect for each level of its factor. Λ repeats for every level a lower
// triangle T over the components, whose free entries are θ. A vector holds one component's effects after another's,
// so that every loop here runs over levels, and none over the few components of one level.

import { groupRows, rowNumbers } from "../grouping.ts";
import { addScaled } from "../linalg/matrix.ts";
import { factorSparse, invertSparse } from "./cholesky.ts";
import { analyzePattern, type Pattern } from "./pattern.ts";

export interface Factor {
  readonly codes: Int32Array;
  readonly count: number;
}

export interface Component {
  readonly factor: Factor;
  readonly values: Float64Array;
}

/** Where an entry of θ lies in T. Both components have one factor. */
export interface Place {
  readonly row: number;
  readonly column: number;
}

/** The pairs of two factors' levels that occur. If the first is nested in the second, they are its levels, in order. */
export interface Cells {
  readonly ofRow: Int32Array;
  readonly left: Int32Array;
  readonly right: Int32Array;
}

/** The part of ZᵀWZ between two components, with a value for each cell. */
export interface Block extends Cells {
  readonly products: Float64Array;
  /** Where each cell lies in the factor. */
  readonly slots: Int32Array;
}

export interface RandomEffects {
  readonly size: number;
  readonly components: readonly Component[];
  /** Row by row. */
  readonly places: readonly Place[];
  /** Where each component starts in a vector, and where the last one ends. */
  readonly offsets: readonly number[];
  /** By the two components. A block and its transpose share their arrays. */
  readonly blocks: readonly (readonly Block[])[];
  readonly pattern: Pattern;
  /** Those of A, as last computed. */
  readonly factor: Float64Array;
  readonly inverse: Float64Array;
}

function nestedCells(inner: Factor, outer: Factor): Cells | undefined {
  const { codes } = inner;
  const left = rowNumbers(inner.count);
  if (inner === outer) return { ofRow: codes, left, right: left };
  const parents = outer.codes;
  const right = new Int32Array(inner.count).fill(-1);
  for (let row = 0; row < codes.length; row++) {
    if (right[codes[row]] === parents[row]) continue;
    if (right[codes[row]] >= 0) return undefined;
    right[codes[row]] = parents[row];
  }
  return { ofRow: codes, left, right };
}

export function crossedCells(first: Factor, second: Factor): Cells {
  const { starts, rows } = groupRows(first.codes, first.count);
  const [ofRow, left, right] = [0, 1, 2].map(() => new Int32Array(rows.length));
  const latest = new Int32Array(second.count).fill(-1);
  let count = 0;
  for (let level = 0; level < first.count; level++) {
    const earlier = count;
    for (let at = starts[level]; at < starts[level + 1]; at++) {
      const other = second.codes[rows[at]];
      if (latest[other] < earlier) {
        left[count] = level;
        right[count] = other;
        latest[other] = count++;
      }
      ofRow[rows[at]] = latest[other];
    }
  }
  return { ofRow, left: left.slice(0, count), right: right.slice(0, count) };
}

/**
 * Null if the factors cross too widely for A to be factored. Call `weighRows` next.
 * @param components - Those of one factor together, and the factors by falling number of levels.
 */
export function createRandomEffects(
  components: readonly Component[],
  places: readonly Place[],
): RandomEffects | null {
  const offsets = [0];
  for (const [a, { factor }] of components.entries()) offsets.push(offsets[a] + factor.count);
  const size = offsets[components.length];
  const pairs: { a: number; b: number; cells: Cells; first: number }[] = [];
  let count = 0;
  for (const [b, { factor: outer }] of components.entries()) {
    for (const [a, { factor: inner }] of components.slice(0, b + 1).entries()) {
      const twin = pairs.find(
        (pair) => components[pair.a].factor === inner && components[pair.b].factor === outer,
      );
      const cells = twin?.cells ?? nestedCells(inner, outer) ?? crossedCells(inner, outer);
      pairs.push({ a, b, cells, first: count });
      count += cells.left.length;
    }
  }
  const [rows, columns] = [new Int32Array(count), new Int32Array(count)];
  for (const { a, b, cells, first } of pairs) {
    shiftInto(cells.left, offsets[a], rows.subarray(first));
    shiftInto(cells.right, offsets[b], columns.subarray(first));
  }
  const leading = components.filter(({ factor }) => factor === components[0].factor).length;
  const pattern = analyzePattern({ size, rows, columns }, offsets[leading]);
  if (!pattern) return null;
  const blocks = components.map((): Block[] => []);
  for (const { a, b, cells, first } of pairs) {
    const { ofRow, left, right } = cells;
    const products = new Float64Array(left.length);
    const slots = pattern.slots.subarray(first, first + left.length);
    blocks[b][a] = { ofRow, left: right, right: left, products, slots };
    blocks[a][b] = { ofRow, left, right, products, slots };
  }
  const [factor, inverse] = [0, 1].map(() => new Float64Array(pattern.rows.length));
  return { size, components, places, offsets, blocks, pattern, factor, inverse };
}

function shiftInto(levels: Int32Array, offset: number, out: Int32Array): void {
  for (let i = 0; i < levels.length; i++) out[i] = levels[i] + offset;
}

/** One component's part of a vector. */
export const partOf = ({ offsets }: RandomEffects, vector: Float64Array, component: number) =>
  vector.subarray(offsets[component], offsets[component + 1]);

function sumByCode(
  codes: Int32Array,
  a: Float64Array,
  b: Float64Array,
  out: Float64Array,
  weights?: Float64Array,
) {
  if (weights) for (let row = 0; row < codes.length; row++) out[codes[row]] += a[row] * b[row] * weights[row];
  else for (let row = 0; row < codes.length; row++) out[codes[row]] += a[row] * b[row];
}

/** Sets the blocks to ZᵀWZ. */
export function weighRows({ components, blocks }: RandomEffects, weights?: Float64Array): void {
  for (const [a, { values }] of components.entries()) {
    for (let b = 0; b <= a; b++)
      sumByCode(blocks[a][b].ofRow, values, components[b].values, blocks[a][b].products.fill(0), weights);
  }
}

/** ZᵀWy. */
export function sumByLevel(
  design: RandomEffects,
  column: Float64Array,
  weights?: Float64Array,
  out: Float64Array = new Float64Array(design.size),
): Float64Array {
  out.fill(0);
  for (const [a, { factor, values }] of design.components.entries())
    sumByCode(factor.codes, values, column, partOf(design, out, a), weights);
  return out;
}

function addByCode(codes: Int32Array, values: Float64Array, effects: Float64Array, out: Float64Array): void {
  for (let row = 0; row < codes.length; row++) out[row] += values[row] * effects[codes[row]];
}

/** Adds Zb to the rows of `out`. */
export function addToRows(design: RandomEffects, effects: Float64Array, out: Float64Array): Float64Array {
  for (const [a, { factor, values }] of design.components.entries())
    addByCode(factor.codes, values, partOf(design, effects, a), out);
  return out;
}

function scaleInto(values: Float64Array, weight: number, out: Float64Array): void {
  for (let i = 0; i < out.length; i++) out[i] = weight * values[i];
}

/** Writes Λv, or Λᵀv, to `out`. */
export function applyLambda(
  design: RandomEffects,
  theta: Float64Array,
  vector: Float64Array,
  out: Float64Array,
  isTransposed = false,
): Float64Array {
  const isStarted = new Uint8Array(design.components.length);
  for (const [i, { row, column }] of design.places.entries()) {
    const [to, from] = isTransposed ? [column, row] : [row, column];
    if (isStarted[to]++) addScaled(partOf(design, out, to), partOf(design, vector, from), theta[i]);
    else scaleInto(partOf(design, vector, from), theta[i], partOf(design, out, to));
  }
  return out;
}

/** Overwrites v with Λ⁻¹v, or Λ⁻ᵀv. No diagonal entry of T may be zero. */
export function solveLambda(
  design: RandomEffects,
  theta: Float64Array,
  vector: Float64Array,
  isTransposed = false,
) {
  const entries = [...design.places.entries()];
  for (const [i, { row, column }] of isTransposed ? entries.reverse() : entries) {
    const [to, from] = isTransposed ? [column, row] : [row, column];
    const part = partOf(design, vector, to);
    if (row === column) scaleInto(part, 1 / theta[i], part);
    else addScaled(part, partOf(design, vector, from), -theta[i]);
  }
  return vector;
}

/** Subtracts ZᵀWZv from `out`. */
export function subtractProducts(design: RandomEffects, vector: Float64Array, out: Float64Array): void {
  for (const [a, line] of design.blocks.entries()) {
    for (const [b, { left, right, products }] of line.entries()) {
      const [from, to] = [partOf(design, vector, b), partOf(design, out, a)];
      for (let cell = 0; cell < left.length; cell++) to[left[cell]] -= products[cell] * from[right[cell]];
    }
  }
}

function addAtSlots(out: Float64Array, slots: Int32Array, values: Float64Array, weight: number): void {
  for (let cell = 0; cell < slots.length; cell++) out[slots[cell]] += weight * values[cell];
}

/** Factors A at θ, and returns ln |A|. */
export function factorSystem(
  { places, blocks, pattern, factor }: RandomEffects,
  theta: Float64Array,
): number {
  const { size, starts } = pattern;
  factor.fill(0);
  for (let step = 0; step < size; step++) factor[starts[step]] = 1;
  for (const [i, one] of places.entries()) {
    for (const [j, other] of places.entries()) {
      if (one.column < other.column) continue;
      const { slots } = blocks[one.column][other.column];
      addAtSlots(factor, slots, blocks[one.row][other.row].products, theta[i] * theta[j]);
    }
  }
  return factorSparse(pattern, factor);
}

function dotAtSlots(inverse: Float64Array, slots: Int32Array, values: Float64Array): number {
  let total = 0;
  for (let cell = 0; cell < slots.length; cell++) total += inverse[slots[cell]] * values[cell];
  return total;
}

/** Inverts the A last factored, and returns the gradient of ln |A| in θ, for fixed weights. */
export function invertSystem(design: RandomEffects, theta: Float64Array): Float64Array {
  const { places, blocks, inverse } = design;
  invertSparse(design.pattern, design.factor, inverse);
  const gradient = new Float64Array(places.length);
  for (const [i, one] of places.entries()) {
    for (const [j, other] of places.slice(0, i + 1).entries()) {
      const { slots } = blocks[one.column][other.column];
      const trace = dotAtSlots(inverse, slots, blocks[one.row][other.row].products);
      gradient[i] += 2 * theta[j] * trace;
      if (j < i) gradient[j] += 2 * theta[i] * trace;
    }
  }
  return gradient;
}

/** The block of ΛA⁻¹Λᵀ between two components, by cell, from the A last inverted. */
export function conditionalCovariance(design: RandomEffects, theta: Float64Array, a: number, b: number) {
  const { places, blocks, inverse } = design;
  const covariances = new Float64Array(blocks[a][b].slots.length);
  for (const [i, one] of places.entries()) {
    for (const [j, other] of places.entries()) {
      if (one.row !== a || other.row !== b) continue;
      const { slots } = blocks[one.column][other.column];
      const weight = theta[i] * theta[j];
      for (let cell = 0; cell < slots.length; cell++) covariances[cell] += weight * inverse[slots[cell]];
    }
  }
  return covariances;
}

/** Two sums, so that each addition need not wait for the one before. */
export function dotLong(a: Float64Array, b: Float64Array): number {
  let even = a.length % 2 === 1 ? a[0] * b[0] : 0;
  let odd = 0;
  for (let i = a.length % 2; i < a.length; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  return even + odd;
}

/** Adds `weight` times the gradient of aᵀΛu in θ. */
export function addLambdaGradient(
  design: RandomEffects,
  a: Float64Array,
  u: Float64Array,
  weight: number,
  gradient: Float64Array,
): void {
  for (const [i, { row, column }] of design.places.entries())
    gradient[i] += weight * dotLong(partOf(design, a, row), partOf(design, u, column));
}
