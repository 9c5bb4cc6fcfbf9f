// The kernel for 16 vectors at once, and its plain twin. Both agree to the last bit.
import { defineKernel } from "./kernel.ts";
import { KERNEL_BYTES } from "./lanes.generated.ts";

export const LANES = 16;

/** See kernels/lanes.as.ts. */
export interface LanesKernel {
  multiplyRows(rows: number, starts: number, columns: number, values: number, x: number, out: number): void;
  addDots(rows: number, a: number, b: number, sums: number): void;
  combine(rows: number, a: number, scales: number, b: number, out: number): void;
}

export function lanesPlain(buffer: ArrayBuffer): LanesKernel {
  const [heap, lists] = [new Float64Array(buffer), new Int32Array(buffer)];
  return {
    multiplyRows(rows, starts, columns, values, x, out) {
      for (let row = 0, to = out; row < rows; row++, to += LANES) {
        heap.fill(0, to, to + LANES);
        for (let at = lists[starts + row]; at < lists[starts + row + 1]; at++) {
          const from = x + LANES * lists[columns + at];
          for (let lane = 0; lane < LANES; lane++) heap[to + lane] += heap[values + at] * heap[from + lane];
        }
      }
    },
    addDots(rows, a, b, sums) {
      for (let at = 0; at < rows * LANES; at++) heap[sums + (at % LANES)] += heap[a + at] * heap[b + at];
    },
    combine(rows, a, scales, b, out) {
      for (let at = 0; at < rows * LANES; at++)
        heap[out + at] = heap[a + at] + heap[scales + (at % LANES)] * heap[b + at];
    },
  };
}

export const lanesWorkspace = /* @__PURE__ */ defineKernel(KERNEL_BYTES, lanesPlain);
