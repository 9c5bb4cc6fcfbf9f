// The Cholesky factor and the inverse of a large dense matrix, tile by tile in the product kernel.
// Matrices are packed lower triangles: each column from its diagonal down, one after another.

import { choleskyInPlace, solveLower } from "./cholesky.ts";
import { productWorkspace } from "./product.ts";

/** Two tiles fit in the fastest cache. */
const WIDEST_TILE = 48;

/** A square grid of row-major tiles in the kernel's memory, with one spare row of them. A tile goes by its offset. */
function createTiles(n: number) {
  const count = Math.ceil(n / WIDEST_TILE);
  const width = 4 * Math.ceil(n / count / 4);
  const area = width * width;
  const length = (count * (count + 1) + 2) * area;
  const { functions, buffer } = productWorkspace(8 * length);
  const heap = new Float64Array(buffer, 0, length);
  const view = (tile: number) => heap.subarray(tile, tile + area);
  return {
    n,
    count,
    width,
    heap,
    view,
    at: (i: number, j: number) => (i * count + j) * area,
    spare: (index: number) => (count * count + index) * area,
    clear: (tile: number) => view(tile).fill(0),
    /** C += ABᵀ. */
    addProduct: (a: number, b: number, c: number, lowerOnly = false) =>
      functions.addProduct(a, b, c, width, width, width, lowerOnly),
  };
}

type Tiles = ReturnType<typeof createTiles>;

/** Copies between the packed triangle and the lower tiles. */
function exchange({ n, width, heap, at }: Tiles, packed: Float64Array, isLoading: boolean): void {
  for (let column = 0, entry = 0; column < n; column++) {
    for (let row = column; row < n; ) {
      const i = Math.floor(row / width);
      const end = entry + Math.min(n, (i + 1) * width) - row;
      let cell = at(i, Math.floor(column / width)) + (row % width) * width + (column % width);
      row += end - entry;
      if (isLoading) for (; entry < end; entry++, cell += width) heap[cell] = packed[entry];
      else for (; entry < end; entry++, cell += width) packed[entry] = heap[cell];
    }
  }
}

/** The last tiles are padded as the identity would be. */
function loadTiles(packed: Float64Array, n: number): Tiles {
  const tiles = createTiles(n);
  const { count, width, heap, at } = tiles;
  for (let j = 0; j < count; j++) tiles.clear(at(count - 1, j));
  for (let i = n - (count - 1) * width; i < width; i++) heap[at(count - 1, count - 1) + i * (width + 1)] = 1;
  exchange(tiles, packed, true);
  return tiles;
}

function transposeTile({ heap, width }: Tiles, from: number, to: number): void {
  for (let i = 0; i < width; i++)
    for (let j = 0; j < width; j++) heap[to + j * width + i] = heap[from + i * width + j];
}

function negateTile({ heap, width }: Tiles, from: number, to: number): void {
  for (let i = 0, area = width * width; i < area; i++) heap[to + i] = -heap[from + i];
}

/** Writes L⁻ᵀ for the triangular tile L. */
function invertTile({ width, view, clear }: Tiles, from: number, to: number): void {
  const [factor, inverse] = [view(from), clear(to)];
  for (let j = 0; j < width; j++) {
    inverse[j * (width + 1)] = 1;
    solveLower(factor, width, inverse.subarray(j * width, (j + 1) * width));
  }
}

/** Overwrites A with L, where A = LLᵀ. Returns false if A is not positive definite. */
export function tiledCholesky(packed: Float64Array, n: number, onStep?: () => void): boolean {
  const tiles = loadTiles(packed, n);
  const { count, at, addProduct } = tiles;
  const [inverse, negated] = [tiles.spare(0), tiles.spare(1)];
  for (let k = 0; k < count; k++) {
    onStep?.();
    if (!choleskyInPlace(tiles.view(at(k, k)), tiles.width)) return false;
    invertTile(tiles, at(k, k), negated);
    transposeTile(tiles, negated, inverse);
    for (let i = k + 1; i < count; i++) {
      tiles.clear(negated);
      addProduct(at(i, k), inverse, negated);
      tiles.view(at(i, k)).set(tiles.view(negated));
      negateTile(tiles, negated, negated);
      for (let j = k + 1; j <= i; j++) addProduct(negated, at(j, k), at(i, j), j === i);
    }
  }
  exchange(tiles, packed, false);
  return true;
}

/** Writes A⁻¹ to `out`, given A's factor. It grows from the last tile back, by Takahashi's equations. */
export function tiledInverse(factor: Float64Array, n: number, out: Float64Array, onStep?: () => void): void {
  const tiles = loadTiles(factor, n);
  const { count, at, spare, clear, addProduct } = tiles;
  const [inverse, negated] = [spare(count), spare(count + 1)];
  for (let k = count - 1; k >= 0; k--) {
    onStep?.();
    invertTile(tiles, at(k, k), inverse);
    negateTile(tiles, inverse, negated);
    for (let i = k + 1; i < count; i++) {
      clear(spare(i));
      addProduct(negated, at(i, k), spare(i));
    }
    clear(at(k, k));
    addProduct(inverse, inverse, at(k, k));
    for (let i = k + 1; i < count; i++) {
      clear(at(i, k));
      for (let j = k + 1; j < count; j++) addProduct(at(i, j), spare(j), at(i, k));
      transposeTile(tiles, at(i, k), at(k, i));
      addProduct(spare(i), at(k, i), at(k, k));
    }
  }
  exchange(tiles, out, false);
}
