import { describe, expect, it } from "vitest";
import { fTail, tQuantile, twoSidedTTail } from "../../src/numeric/distributions/jstat.ts";
import {
  chiSquareCritical,
  chiSquareTail,
  logChiSquareTail,
  logGamma,
  normalCdf,
  normalQuantile,
  Z_95,
} from "../../src/numeric/distributions/tails.ts";
import { expectClose } from "../support/assertions.ts";

describe("tails", () => {
  it("match the closed form for even degrees of freedom", () => {
    for (const df of [2, 4, 10, 60]) {
      for (const x of [0.01, 1, df, 3 * df, 200, 1200]) {
        let [term, total] = [1, 1];
        for (let k = 1; k < df / 2; k++) {
          term *= x / 2 / k;
          total += term;
        }
        expectClose(logChiSquareTail(x, df), Math.log(total) - x / 2, 1e-12);
      }
    }
  });

  it("hold far out, and with thousands of degrees of freedom", () => {
    expectClose(chiSquareTail(200, 4) / 3.76e-42, 1, 1e-3);
    expectClose(chiSquareTail(10_000, 10_000), 0.4981, 1e-4);
    expectClose(logChiSquareTail(1e5, 2), -5e4, 1e-14);
    expectClose(logGamma(0.5), Math.log(Math.PI) / 2, 1e-14);
  });

  it("are inverted by their quantiles", () => {
    expectClose(normalQuantile(0.975), Z_95, 1e-14);
    for (const p of [1e-200, 1e-9, 0.001, 0.05, 0.5, 0.9, 0.9999]) {
      expectClose(normalCdf(normalQuantile(p)) / p, 1, 1e-11);
      for (const df of [1, 2, 3, 17, 5000])
        expectClose(chiSquareTail(chiSquareCritical(p, df), df) / p, 1, 1e-8);
    }
  });

  it("match Cauchy's for t with one degree of freedom, and t's for F", () => {
    expectClose(twoSidedTTail(1e6, 1) / ((2 / Math.PI) * Math.atan(1e-6)), 1, 1e-6);
    expectClose(tQuantile(0.975, 1), Math.tan(0.475 * Math.PI), 1e-7);
    expectClose(fTail(6.25, 1, 12), twoSidedTTail(2.5, 12));
    for (const df of [1e5, 1e7, 1e9]) expect(Math.abs(tQuantile(0.975, df) - Z_95)).toBeLessThan(1e-4);
  });
});
