import { expect, it } from "vitest";
import { trialPower } from "../../src/index.ts";
import { describeShared, readSharedJson } from "../support/shared.ts";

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
