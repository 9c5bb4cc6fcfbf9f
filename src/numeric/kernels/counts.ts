// The kernel for contingency tables, and its plain twin.
import { KERNEL_BYTES } from "./counts.generated.ts";
import { defineKernel } from "./kernel.ts";

/**
 * A statistic, summed over the tables that begin at each of the `count` offsets from `starts`, which it writes over.
 * Adds the degrees of freedom to word 0, and the counts from `firstRow` on to word 1.
 * @param across - From a cell to the next in its row; `down` leads to the next in its column.
 * @param terms - Where 2 n ln n is for each count n, in doubles from the start of the memory.
 */
export type StrataSum = (
  starts: number,
  count: number,
  columns: number,
  rows: number,
  across: number,
  down: number,
  firstRow: number,
  terms: number,
) => number;

/** Offsets count 32-bit words. */
interface CountKernel {
  addScaled(target: number, source: number, factor: number, count: number): void;
  /** The memory begins with a list of 16-bit places. Adds 1 to the table at each of those from `from` up to `to`. */
  tally(table: number, from: number, to: number): void;
  readonly sumStrata: StrataSum;
}

function countsPlain(buffer: ArrayBuffer): CountKernel {
  const words = new Int32Array(buffer);
  const doubles = new Float64Array(buffer);
  const places = new Uint16Array(buffer);
  return {
    addScaled(target, source, factor, count) {
      for (let i = 0; i < count; i++) words[target + i] += words[source + i] * factor;
    },
    tally(table, from, to) {
      for (let i = from; i < to; i++) words[table + places[i]]++;
    },
    sumStrata(starts, count, columns, rows, across, down, firstRow, terms) {
      let statistic = 0;
      for (const start of words.subarray(starts, starts + count)) {
        let part = 0;
        let total = 0;
        let rowsSeen = 0;
        let columnsSeen = 0;
        for (let row = 0; row < rows; row++) {
          let sum = 0;
          for (let column = 0; column < columns; column++) {
            sum += words[start + row * down + column * across];
            part += doubles[terms + words[start + row * down + column * across]];
          }
          part -= doubles[terms + sum];
          total += sum;
          if (sum > 0) rowsSeen++;
          if (row >= firstRow) words[1] += sum;
        }
        if (rowsSeen < 2) continue;
        for (let column = 0; column < columns; column++) {
          let sum = 0;
          for (let row = 0; row < rows; row++) sum += words[start + row * down + column * across];
          part -= doubles[terms + sum];
          if (sum > 0) columnsSeen++;
        }
        words[0] += (rowsSeen - 1) * (columnsSeen - 1);
        if (columnsSeen > 1) statistic += part + doubles[terms + total];
      }
      return statistic;
    },
  };
}

export const countWorkspace = /* @__PURE__ */ defineKernel(KERNEL_BYTES, countsPlain);
