// The kernel for absorbing factors, and its plain twin. Both agree to the last bit.
import { KERNEL_BYTES } from "./absorb.generated.ts";
import { defineKernel } from "./kernel.ts";

/** See kernels/absorb.as.ts. */
export interface AbsorbKernel {
  subtractGroupMeans(
    groups: number,
    starts: number,
    levels: number,
    weights: number,
    totals: number,
    x: number,
    out: number,
  ): void;
}

export function absorbPlain(buffer: ArrayBuffer): AbsorbKernel {
  const [heap, lists] = [new Float64Array(buffer), new Int32Array(buffer)];
  return {
    subtractGroupMeans(groups, starts, levels, weights, totals, x, out) {
      for (let group = 0; group < groups; group++) {
        const first = lists[starts + group];
        const end = lists[starts + group + 1];
        for (let lane = 0; lane < 4 && heap[totals + group] > 0; lane++) {
          let sum = 0;
          for (let at = first; at < end; at++)
            sum += heap[weights + at] * heap[x + 4 * lists[levels + at] + lane];
          sum *= 1 / heap[totals + group];
          for (let at = first; at < end; at++)
            heap[out + 4 * lists[levels + at] + lane] -= heap[weights + at] * sum;
        }
      }
    },
  };
}

export const absorbWorkspace = /* @__PURE__ */ defineKernel(KERNEL_BYTES, absorbPlain);
