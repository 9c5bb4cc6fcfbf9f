import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { groupRows } from "../../src/numeric/grouping.ts";
import { emMoments } from "../../src/numeric/missing.ts";
import { ranks } from "../../src/numeric/sort.ts";
import { mean, quantile, variance } from "../../src/numeric/summary.ts";
import { expectClose } from "../support/assertions.ts";

describe("summaries", () => {
  it("sort by value, not as text", () => {
    expect(quantile([2, 10, 9], 0.5)).toBe(9);
    expect(quantile([1, 2, 3, 4], 0.25)).toBe(1.75);
    expect([...ranks([10, 2, 10, 9])]).toEqual([3.5, 1, 3.5, 2]);
    expect([mean([1, 2, 6]), mean([1, 2, 3, 6]), mean([9, 2, 6], [0, 3, 1]), variance([1, 2, 6])]).toEqual([
      3, 3, 3, 7,
    ]);
  });

  it("group rows stably, leaving out negative codes", () => {
    const { starts, rows } = groupRows(Int32Array.of(2, -1, 0, 2, 0), 3, Int32Array.of(4, 3, 2, 1, 0));
    expect([[...starts], [...rows]]).toEqual([
      [0, 2, 2, 4],
      [4, 2, 3, 0],
    ]);
  });
});

describe("full-information moments", () => {
  it("equal Anderson's closed form when one column is missing given the other", () => {
    const random = createRandom(3);
    const x = Float64Array.from({ length: 400 }, () => 50 + 10 * random.normal());
    const y = x.map((value) => (value > 55 ? Number.NaN : 0.3 * value + random.normal()));
    const [xSeen, ySeen] = [x.filter((value) => value <= 55), y.filter((value) => !Number.isNaN(value))];
    const spread = (a, b) => mean(a.map((value, i) => (value - mean(a)) * (b[i] - mean(b))));
    const slope = spread(xSeen, ySeen) / spread(xSeen, xSeen);
    const yVariance = spread(ySeen, ySeen) + slope ** 2 * (spread(x, x) - spread(xSeen, xSeen));
    const { means, covariance, status } = emMoments([x, y]);
    expect(status).toBe("converged");
    expectClose(means, [mean(x), mean(ySeen) + slope * (mean(x) - mean(xSeen))], 1e-7);
    expectClose(covariance, [spread(x, x), slope * spread(x, x), slope * spread(x, x), yVariance], 1e-6);
  });
});
