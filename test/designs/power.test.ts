import { expect, it } from "vitest";
import { summary, trialPower } from "../../src/index.ts";
import { noncentralTTail } from "../../src/numeric/distributions/noncentral-t.ts";
import { normalCdf } from "../../src/numeric/distributions/tails.ts";

it.each([-8, -2, 0, 0.5, 3, 20, 60])(
  "has the closed form's noncentral t tail on 2 df, at a shift of %d",
  (shift) => {
    for (const t of [0.5, 4.3, 40]) {
      const ratio = t / Math.sqrt(2 + t * t);
      const exact =
        normalCdf(shift) - ratio * Math.exp(-(shift ** 2) / (2 + t * t)) * normalCdf(shift * ratio);
      expect(noncentralTTail(t, 2, shift)).toBeCloseTo(exact, 6);
    }
  },
);

it("needs Cohen's 64 students an arm for a medium effect, of either sign", () => {
  for (const effect of [0.5, -0.5])
    expect(trialPower({ design: "individual", effect })).toMatchObject({
      unitsNeeded: 128,
      power: null,
      detectableEffect: null,
    });
});

it.each([
  { design: "individual", r2: 0.5, share: 0.2 },
  { design: "cluster", size: 22, icc: 0.2, r2Cluster: 0.6, sides: 1 },
  { design: "cluster", size: 22, icc: 0.1, classes: 3, iccClass: 0.1, alpha: 0.01 },
  { design: "multisite", size: 40, effectVariance: 0.03 },
])("gives three answers that agree, for %j", (design) => {
  const { unitsNeeded: units } = trialPower({ ...design, effect: 0.3, power: 0.9 });
  const powerOf = (count, effect = 0.3) => trialPower({ ...design, effect, units: count }).power;
  expect(powerOf(units)).toBeGreaterThanOrEqual(0.9);
  expect(powerOf(units - 1)).toBeLessThan(0.9);
  expect(powerOf(units, trialPower({ ...design, units, power: 0.9 }).detectableEffect)).toBeCloseTo(0.9, 6);
});

it("answers at the extremes", () => {
  expect(
    trialPower({ design: "individual", effect: 1e-4 }).unitsNeeded / ((4 * 2.8015852 ** 2) / 1e-8),
  ).toBeCloseTo(1, 4);
  expect(trialPower({ design: "individual", effect: 50, units: 1e5 })).toMatchObject({
    unitsNeeded: 3,
    power: expect.closeTo(1, 5),
  });
  expect(trialPower({ design: "individual", effect: 1e-3, units: 10 }).power).toBeCloseTo(0.05, 5);
});

it("says what it assumed", () => {
  expect(summary(trialPower({ design: "multisite", effect: 0.2, size: 50 }))).toMatch(
    /sites \(\d+\s+students\).*effectVariance/s,
  );
});

it.each([
  [{ design: "individual" }, /Give effect/],
  [{ design: "individual", effect: 0 }, /effect of 0/],
  [{ design: "individual", effect: 1e-9 }, /No trial is large enough/],
  [{ design: "individual", effect: 0.2, icc: 0.1 }, /icc goes with/],
  [{ design: "individual", units: 4, covariates: 2 }, /no degrees of freedom/],
  [{ design: "individual", units: 40, power: 0.01 }, /power must be/],
  [{ design: "cluster", effect: 0.2, icc: 0.1 }, /size is required/],
  [{ design: "cluster", effect: 0.2, size: 20 }, /icc is required/],
  [{ design: "cluster", effect: 0.2, size: 20, icc: 0.1, classes: 3 }, /go together/],
  [{ design: "cluster", effect: 0.2, size: 20, icc: 0.6, classes: 3, iccClass: 0.5 }, /below 1/],
])("refuses %j", (options, message) => {
  expect(() => trialPower(options)).toThrow(message);
});
