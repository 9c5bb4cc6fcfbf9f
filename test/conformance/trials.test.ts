import { expect, it } from "vitest";
import { analyzeTrial, parseCsv, trialPower } from "../../src/index.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

const expectNear = (actual, expected, label) =>
  expect(Math.abs(actual - expected), `${label}: ${actual} for ${expected}`).toBeLessThan(
    1e-6 * Math.max(1, Math.abs(expected)),
  );

describeShared("trialPower against PowerUpR", 9, () => {
  it.each(readSharedJson("reference/designs/power.json").cases)("$id", (reference) => {
    const { id, design, p, target, se, df, power, mdes, mdesMultiplier, unitsNeeded, ...options } = reference;
    const found = trialPower({ ...options, design: design.replace("3", ""), share: p, power: target });
    expect(found).toMatchObject({ df, unitsNeeded });
    expectNear(found.se, se, "se");
    expectNear(found.power, power, "power");
    expectNear(found.detectableEffect, mdes, "detectable effect");
  });
});

function expectEstimate(found, { estimate, se, df, p, lower, upper }) {
  const actual = { ...found, p: found.pValue, lower: found.interval[0], upper: found.interval[1] };
  for (const [name, value] of Object.entries({ estimate, se, df, p, lower, upper }))
    expectNear(actual[name], value, name);
}

describeShared("analyzeTrial against estimatr", 8, () => {
  it.each(readSharedJson("reference/designs/trials.json").cases)("$id", (reference) => {
    const { data, outcome, treatment, covariates, block, cluster, assigned } = reference;
    const found = analyzeTrial(parseCsv(readShared(data)), {
      outcome,
      treatment,
      covariates,
      block,
      cluster,
      assigned,
    });
    expect(found.rows).toBe(reference.n);
    expectEstimate(found, reference);
    // Over half of the pupils have no score in grade 3.
    expect(found.verdict).toBe(assigned ? "untrusted" : "raised");
    if (!assigned) return;
    expectEstimate(found.intentToTreat, reference.intentToTreat);
    expectEstimate(found.firstStage, reference.firstStage);
  });
});
