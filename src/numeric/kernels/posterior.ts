// The kernel for posteriors on a grid, and its plain twin. Both agree to the last bit.
import { defineKernel } from "./kernel.ts";
import { KERNEL_BYTES } from "./posterior.generated.ts";

/** See kernels/posterior.as.ts. */
export interface PosteriorKernel {
  multiplyRows(list: number, count: number, table: number, width: number, out: number): void;
  addToRows(list: number, count: number, table: number, width: number, weights: number): void;
  project(list: number, count: number, table: number, width: number, basis: number, out: number): void;
  addTiles(list: number, count: number, sums: number, tiles: number): void;
}

export function posteriorPlain(buffer: ArrayBuffer): PosteriorKernel {
  const [heap, lists] = [new Float64Array(buffer), new Int32Array(buffer)];
  return {
    multiplyRows(list, count, table, width, out) {
      for (let at = list; at < list + count; at++)
        for (let t = 0, row = table + lists[at]; t < width; t++) heap[out + t] *= heap[row + t];
    },
    addToRows(list, count, table, width, weights) {
      for (let at = list; at < list + count; at++)
        for (let t = 0, row = table + lists[at]; t < width; t++) heap[row + t] += heap[weights + t];
    },
    project(list, count, table, width, basis, out) {
      for (let at = 0; at < 4 * count; at++) {
        const row = table + lists[list + (at & ~3)] + (at & 1);
        const vector = basis + ((at >> 1) & 1);
        let even = 0;
        let odd = 0;
        for (let t = 0; t < 2 * width; t += 4) {
          even += heap[row + t] * heap[vector + t];
          odd += heap[row + t + 2] * heap[vector + t + 2];
        }
        heap[out + at] = even + odd;
      }
    },
    addTiles(list, count, sums, tiles) {
      for (let own = 0; own < 4 * count; own += 4) {
        for (let other = 4 * lists[list + own + 3]; other <= own; other += 4) {
          const tile = tiles + lists[list + own + 1] + lists[list + other + 2];
          for (let cell = 0; cell < 4; cell++) {
            const left = sums + own + (cell >> 1);
            const right = sums + other + (cell & 1);
            heap[tile + cell] += heap[left] * heap[right] + heap[left + 2] * heap[right + 2];
          }
        }
      }
    },
  };
}

export const posteriorWorkspace = /* @__PURE__ */ defineKernel(KERNEL_BYTES, posteriorPlain);
