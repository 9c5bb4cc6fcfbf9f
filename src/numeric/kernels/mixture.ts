// The kernel for Gaussian mixtures, and its plain twin. Both agree to the last bit.
import { defineKernel } from "./kernel.ts";
import { KERNEL_BYTES } from "./mixture.generated.ts";

/** Points per block. */
export const BLOCK = 128;

/** See kernels/mixture.as.ts. */
export interface MixtureKernel {
  logDensities(
    points: number,
    gaps: number,
    count: number,
    size: number,
    record: number,
    diagonal: boolean,
    out: number,
  ): void;
  normalize(logs: number, count: number, components: number, peaks: number, totals: number): void;
  addMoments(
    points: number,
    gaps: number,
    count: number,
    size: number,
    record: number,
    weights: number,
    diagonal: boolean,
    sums: number,
    ones: number,
    spare: number,
  ): void;
}

/** Adding this and taking it away rounds to a whole number, with ties to even. */
const ROUNDER = 6_755_399_441_055_744;

function exponential(exponent: number): number {
  const x = Math.max(exponent, -300);
  const n = x * Math.LOG2E + ROUNDER - ROUNDER;
  const r = x - n * Math.LN2;
  const q = r * r;
  const even = (q * 30 + 3360) * q + 30240;
  const odd = ((q + 420) * q + 15120) * r;
  return ((even + odd) / (even - odd)) * 2 ** n;
}

function addDot(heap: Float64Array, target: number, a: number, b: number, count: number): void {
  const lane = (first: number) => {
    let total = 0;
    for (let t = first; t < count; t += 8) total += heap[a + t] * heap[b + t];
    return total;
  };
  heap[target] += lane(0) + lane(2) + (lane(4) + lane(6)) + (lane(1) + lane(3) + (lane(5) + lane(7)));
}

function mixturePlain(buffer: ArrayBuffer): MixtureKernel {
  const heap = new Float64Array(buffer);
  const center = (points: number, count: number, size: number, record: number, gaps: number) => {
    for (let j = 0; j < size; j++) {
      for (let t = j * BLOCK; t < j * BLOCK + count; t++)
        heap[gaps + t] = heap[points + t] - heap[record + 1 + j];
    }
  };
  return {
    logDensities(points, gaps, count, size, record, diagonal, out) {
      center(points, count, size, record, gaps);
      heap.fill(heap[record], out, out + count);
      for (let t = 0; t < count; t++) {
        for (let i = 0, row = record + 1 + size; i < size; i++, row += size) {
          let y = 0;
          for (let j = diagonal ? i : 0; j <= i; j++) y += heap[row + j] * heap[gaps + j * BLOCK + t];
          heap[out + t] -= y * y;
        }
      }
    },
    normalize(logs, count, components, peaks, totals) {
      const end = logs + components * BLOCK;
      for (let t = 0; t < count; t++) {
        let peak = -Infinity;
        let total = 0;
        for (let at = logs + t; at < end; at += BLOCK) peak = Math.max(peak, heap[at]);
        for (let at = logs + t; at < end; at += BLOCK) {
          heap[at] = exponential(heap[at] - peak);
          total += heap[at];
        }
        for (let at = logs + t; at < end; at += BLOCK) heap[at] *= 1 / total;
        heap[peaks + t] = peak;
        heap[totals + t] = total;
      }
    },
    addMoments(points, gaps, count, size, record, weights, diagonal, sums, ones, spare) {
      center(points, count, size, record, gaps);
      addDot(heap, sums, weights, ones, count);
      for (let i = 0, row = gaps; i < size; i++, row += BLOCK) {
        for (let t = 0; t < count; t++) heap[spare + t] = heap[weights + t] * heap[row + t];
        addDot(heap, sums + 1 + i, weights, row, count);
        for (let j = diagonal ? i : 0; j <= i; j++)
          addDot(heap, sums + 1 + size + i * size + j, spare, gaps + j * BLOCK, count);
      }
    },
  };
}

export const mixtureWorkspace = /* @__PURE__ */ defineKernel(KERNEL_BYTES, mixturePlain);
