// The kernel for distances from one point to many, and its plain twin. Both agree to the last bit.
import { KERNEL_BYTES } from "./distances.generated.ts";
import { defineKernel } from "./kernel.ts";

/** See kernels/distances.as.ts. */
export interface DistancesKernel {
  measure(points: number, count: number, size: number, from: number, out: number): void;
}

export function distancesPlain(buffer: ArrayBuffer): DistancesKernel {
  const heap = new Float64Array(buffer);
  return {
    measure(points, count, size, from, out) {
      heap.fill(0, out, out + count);
      for (let j = 0; j < size; j++) {
        for (let i = 0; i < count; i++) {
          const gap = heap[points + j * count + i] - heap[from + j];
          heap[out + i] += gap * gap;
        }
      }
    },
  };
}

export const distancesWorkspace = /* @__PURE__ */ defineKernel(KERNEL_BYTES, distancesPlain);
