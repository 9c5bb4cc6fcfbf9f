import { it } from "vitest";
import { parseCsv } from "../../src/data/index.ts";
import { poolEffects } from "../../src/methods/groups/index.ts";
import { expectClose, expectPlainData } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

describeShared("meta.json", 7, () => {
  it.each(readSharedJson("reference/designs/meta.json").cases)("$id", (expected) => {
    const pooled = poolEffects(parseCsv(readShared(expected.data)), {
      effect: "effect",
      variance: "variance",
      method: expected.method.toLowerCase(),
      test: expected.test === "knha" ? "knappHartung" : "z",
      moderators: expected.moderators,
      cluster: expected.cluster,
      missing: "drop",
    });
    expectPlainData(pooled);
    const found = {
      ...pooled,
      k: pooled.effects.length,
      Q: pooled.q.statistic,
      pQ: pooled.q.pValue,
      I2: 100 * pooled.i2,
    };
    for (const key of ["k", "Q", "pQ", "tau2", "tau2Cluster", "I2", "tau2Interval", "prediction"])
      if (key in expected) expectClose(found[key], expected[key], 1e-5, key);
    expectClose(
      pooled.coefficients.map(({ estimate, se, pValue, interval }) => [estimate, se, pValue, ...interval]),
      expected.coefficients.map(({ estimate, se, p, lower, upper }) => [estimate, se, p, lower, upper]),
      1e-5,
    );
  });
});
