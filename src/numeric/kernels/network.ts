// The kernel that sorts a few thousand integers, and its plain twin.
import { defineKernel } from "./kernel.ts";
import { KERNEL_BYTES } from "./network.generated.ts";

/** See kernels/network.as.ts. */
interface NetworkKernel {
  sortIntegers(count: number): void;
}

export const networkWorkspace = /* @__PURE__ */ defineKernel<NetworkKernel>(KERNEL_BYTES, (buffer) => ({
  sortIntegers: (count) => void new Int32Array(buffer, 0, count).sort(),
}));
