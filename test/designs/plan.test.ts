import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { analyze, planTrial, summary, trialPower } from "../../src/index.ts";
import { mean } from "../../src/numeric/summary.ts";

// The exam's variance: 36 from gpa, 16 between sections, 49 of noise, and about 25 from the behaviors.
const { normal, uniform } = createRandom("plan");
const levels = Array.from({ length: 80 }, () => 4 * normal());
const curve = (hours) => 8 * Math.log(2 + hours);
const roster = Array.from({ length: 2000 }, (_, student) => {
  const [gpa, hours, idle] = [3 + 0.4 * normal(), Math.exp(1.8 + 0.7 * normal()), normal()];
  const [tutored, mode] = [Number(uniform() < 0.4), uniform() < 0.5 ? "alone" : "group"];
  const rest = 15 * gpa + 4 * tutored + (mode === "group" ? 3 : 0) + levels[student % 80] + 7 * normal();
  return {
    student,
    section: `s${student % 80}`,
    gpa,
    hours,
    idle,
    tutored,
    mode,
    rest,
    exam: rest + curve(hours),
  };
});
const options = { background: ["gpa"], behavior: ["hours", "idle", "tutored", "mode"], replicates: 20 };
const study = analyze(roster, { ...options, outcome: "exam", cluster: "section" });
const hours = { behavior: "hours", change: 6 };

it("keeps the course's variances", () => {
  const { sd, r2, clusters } = study.trialBasis;
  expect(sd ** 2 * r2).toBeCloseTo(36, -1);
  expect(sd ** 2 * clusters.icc).toBeCloseTo(16, -1);
  expect(sd ** 2 * (1 - r2) * clusters.residualIcc).toBeCloseTo(16, -1);
  expect(clusters).toMatchObject({ count: 80, size: 25, sizeVariation: 0 });
});

it("expects diminishing returns, and no gain for those who do it already", () => {
  for (const change of [2, 20]) {
    const truth = mean(roster.map((row) => curve(row.hours + change) - curve(row.hours)));
    expect(Math.abs(planTrial(study, { ...hours, change }).gain / truth - 1)).toBeLessThan(0.15);
  }
  expect(planTrial(study, { behavior: "tutored", change: 1 }).gain).toBeCloseTo(0.6 * 4, 0);
  expect(planTrial(study, { behavior: "mode", level: "group", change: 1 }).gain).toBeCloseTo(0.5 * 3, 0);
});

it("plans alike for a behavior in words and in 0 and 1", () => {
  const worded = roster.map((row) => ({ ...row, tutored: row.tutored ? "yes" : "no" }));
  const other = analyze(worded, { ...options, outcome: "exam", cluster: "section" });
  for (const change of [1, -1]) {
    const { gain } = planTrial(other, { behavior: "tutored", level: "yes", change });
    expect(gain / planTrial(study, { behavior: "tutored", change }).gain).toBeCloseTo(1, 2);
  }
});

it("sizes a trial of any idea from its gain alone", () => {
  const plan = planTrial(study, { gain: 2, uptake: 0.5 });
  expect(plan.unitsNeeded).toBe(planTrial(study, { ...hours, gain: 2, uptake: 0.5 }).unitsNeeded);
  expect(plan.conclusion[1]).toContain(
    "If 50% of those offered take it up, the offer should change exam by +1 ",
  );
  expect(planTrial(study, { behavior: "idle", gain: 2, uptake: 0.5 })).toEqual(plan);
  expect(() => planTrial(study, { behavior: "hours" })).toThrow("Give the behavior and its change");
  expect(() => planTrial(study, { gain: 2, change: 6 })).toThrow("go with a behavior");
});

it("says when the change is for the worse", () => {
  const warns = (own, change) => summary(planTrial(own, { ...hours, change })).includes("for the worse");
  expect([warns(study, 2), warns(study, -2), warns({ ...study, better: "lower" }, -2)]).toEqual([
    false,
    true,
    false,
  ]);
});

it("agrees with trialPower for a known gain", () => {
  const { sd, r2, clusters } = study.trialBasis;
  const planned = (design) => planTrial(study, { ...hours, gain: 2, design }).unitsNeeded;
  expect(
    Math.abs(planned("individual") - trialPower({ design: "individual", effect: 2 / sd, r2 }).unitsNeeded),
  ).toBeLessThan(3);
  const bySection = {
    design: "cluster",
    effect: 2 / sd / Math.sqrt(1 - r2),
    size: 25,
    icc: clusters.residualIcc,
  };
  expect(Math.abs(planned("cluster") - trialPower(bySection).unitsNeeded)).toBeLessThan(2);
});

it("needs more for doubt, and four times as many at half the uptake", () => {
  const [whole, half] = [1, 0.5].map((uptake) => planTrial(study, { ...hours, uptake }));
  expect(whole.unitsNeeded).toBeGreaterThan(whole.unitsIfExact);
  expect(half.unitsNeeded / whole.unitsNeeded).toBeCloseTo(4, 0);
  expect(planTrial(study, { ...hours, units: whole.unitsNeeded - 1 }).power).toBeLessThan(0.8);
});

it("plans for passing, in percentage points", () => {
  const passing = analyze(roster, { ...options, outcome: "exam > 62" });
  const truth = mean(
    roster.map(({ rest, hours, exam }) => Number(rest + curve(hours + 6) > 62) - Number(exam > 62)),
  );
  const plan = planTrial(passing, hours);
  expect(Math.abs(plan.gain / truth - 1)).toBeLessThan(0.25);
  expect(summary(plan).replace(/\s+/g, " ")).toMatch(
    /change the chance that exam is above 62 by \S+ percentage points/,
  );
  expect(() => planTrial(passing, { ...hours, gain: 5 })).toThrow(/as a share/);
  expect(() => planTrial(passing, { ...hours, design: "cluster" })).toThrow(/no sections/);
});

it("works from JSON", () => {
  expect(planTrial(JSON.parse(JSON.stringify(study)), hours)).toEqual(planTrial(study, hours));
});

it.each([
  [{ behavior: "hour" }, /Did you mean "hours"/],
  [{ behavior: "idle" }, /cannot tell which way/],
  [{ behavior: "mode", change: 1 }, /level must be/],
  [{ change: 0 }, /change or gain of 0/],
  [{ uptake: 60 }, /uptake must be/],
  [{ size: 20 }, /go with design/],
])("refuses %j", (given, message) => {
  expect(() => planTrial(study, { ...hours, ...given })).toThrow(message);
  expect(() => planTrial(study.model, hours)).toThrow(/result of analyze/);
});
