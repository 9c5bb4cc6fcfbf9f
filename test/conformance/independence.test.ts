import { expect, it } from "vitest";
import { expectClose } from "../support/assertions.ts";
import { discoveryCases, testOfCase } from "../support/discovery-cases.ts";
import { describeShared } from "../support/shared.ts";

describeShared("independence tests against the reference", 443, () => {
  it.each(discoveryCases("ci-tests"))("$id", (reference) => {
    const result = testOfCase(reference).run(reference.x, reference.y, reference.given);
    expect(result.rows).toBe(reference.n);
    expect(result.df).toBe(reference.df ?? 1);
    expect(result.testable).toBe(reference.df !== 0);
    expectClose(result.statistic, reference.statistic, 1e-6, "statistic");
    expectClose(result.logPValue / Math.LN10, reference.log10p, 1e-6, "log10p");
    expect(Math.abs(result.pValue - reference.p)).toBeLessThanOrEqual(1e-6 * reference.p);
  });
});
