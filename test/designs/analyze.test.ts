import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { analyzeTrial, fitRegression, plot, renderReport, summary } from "../../src/index.ts";
import { mean, variance } from "../../src/numeric/summary.ts";

/** Rooms are in blocks of four. `arm` is drawn by student and `roomArm` by room; both add `effect`. */
function simulate({ seed = 0, rooms = 16, size = 15, effect = 1 } = {}) {
  const { normal, uniform } = createRandom(seed, "trial");
  return Array.from({ length: rooms }, (_, room) => {
    const level = 0.3 * normal();
    return Array.from({ length: size + (room % 5) }, (_, seat) => {
      const [x, arm, roomArm] = [normal(), Number(seat % (2 + (room % 2)) === 0), room % 2];
      const base = level + x + normal();
      const took = roomArm * Number(uniform() < 0.6);
      const outcomes = {
        y: base + effect * arm * (1 + 0.5 * x),
        byRoom: base + effect * roomArm,
        byTaking: base + effect * took,
      };
      return { room, block: room >> 2, pair: room >> 1, x, arm, roomArm, took, base, ...outcomes };
    });
  }).flat();
}

const rows = simulate();
const question = { outcome: "y", treatment: "arm" };
const byRoom = { outcome: "byRoom", treatment: "roomArm", cluster: "room" };
const near = ({ estimate, se }) => ({ estimate: expect.closeTo(estimate, 8), se: expect.closeTo(se, 8) });
const failed = ({ checks }) => checks.filter(({ passed }) => !passed).map(({ name }) => name);
const centered = (data) => {
  const center = mean(data.map(({ x }) => x));
  return data.map((row) => ({ ...row, x: row.x - center }));
};
const termOf = (data, formula, term, options) =>
  fitRegression(data, formula, options).coefficients.find((own) => own.term === term);

describe("estimates", () => {
  it("are Welch's without covariates", () => {
    const [a, b] = [0, 1].map((arm) => rows.filter((row) => row.arm === arm).map(({ y }) => y));
    const [u, v] = [a, b].map((values) => variance(values) / values.length);
    expect(analyzeTrial(rows, question)).toMatchObject({
      ...near({ estimate: mean(b) - mean(a), se: Math.sqrt(u + v) }),
      df: expect.closeTo((u + v) ** 2 / (u ** 2 / (a.length - 1) + v ** 2 / (b.length - 1)), 6),
      verdict: "raised",
    });
  });

  it("are Lin's regression, also with clusters", () => {
    const data = centered(rows);
    expect(analyzeTrial(rows, { ...question, covariates: ["x"] })).toMatchObject(
      near(termOf(data, "y ~ arm * x", "arm", { se: "hc2" })),
    );
    expect(analyzeTrial(rows, { ...byRoom, covariates: ["x"] })).toMatchObject(
      near(termOf(data, "byRoom ~ roomArm * x", "roomArm", { cluster: "room" })),
    );
  });

  it("weight blocks by size, as Lin's regression on their centered dummies does", () => {
    const share = (block) => mean(rows.map((row) => Number(row.block === block)));
    const shares = [0, 1, 2, 3].map(share);
    const data = centered(rows).map((row) => ({
      ...row,
      ...Object.fromEntries([1, 2, 3].map((b) => [`b${b}`, Number(row.block === b) - shares[b]])),
    }));
    expect(analyzeTrial(rows, { ...question, covariates: ["x"], block: "block" })).toMatchObject({
      ...near(termOf(data, "y ~ arm * (x + b1 + b2 + b3)", "arm", { se: "hc2" })),
      blockWeights: "size",
    });
  });

  it("are the paired t test in pairs", () => {
    const pairs = rows.slice(0, 60).map(({ y }, i) => ({ y, arm: i % 2, pair: i >> 1 }));
    const gaps = pairs.flatMap(({ y, arm }, i) => (arm ? y - pairs[i - 1].y : []));
    expect(analyzeTrial(pairs, { ...question, block: "pair" })).toMatchObject({
      ...near({ estimate: mean(gaps), se: Math.sqrt(variance(gaps) / 30) }),
      df: expect.closeTo(29, 6),
    });
  });

  it("have fixed effects for blocks of clusters, however many", () => {
    for (const data of [rows, simulate({ rooms: 1004, size: 1 })]) {
      const oracle = termOf(data, "byRoom ~ roomArm + x", "roomArm", {
        absorb: ["pair"],
        cluster: data === rows ? "room" : "pair",
      });
      expect(analyzeTrial(data, { ...byRoom, covariates: ["x"], block: "pair" })).toMatchObject(near(oracle));
    }
  });

  it("give the effect of taking up an offer as the ratio of the offer's effects", () => {
    for (const design of [{ cluster: "room" }, { cluster: "room", block: "block" }, { block: "block" }]) {
      const trial = analyzeTrial(rows, {
        outcome: "byTaking",
        treatment: "took",
        assigned: "roomArm",
        covariates: ["x"],
        ...design,
      });
      expect(trial.estimate).toBeCloseTo(trial.intentToTreat.estimate / trial.firstStage.estimate, 8);
      expect(Math.abs(trial.estimate - 1)).toBeLessThan(3 * trial.se);
      expect(trial.conclusion.join(" ")).toContain("whom the offer moved");
    }
  });

  it("compare several arms with the control, and correct for their number", () => {
    const data = rows.map(({ base }, i) => ({
      arm: ["tutor", "control", "app"][i % 3],
      y: base - 2 * Number(i % 3 === 0),
    }));
    const { contrasts, arms } = analyzeTrial(data, question);
    expect(arms.map(({ arm }) => arm)).toEqual(["control", "app", "tutor"]);
    const alone = analyzeTrial(
      data.filter(({ arm }) => arm !== "app"),
      question,
    );
    expect(contrasts[1]).toMatchObject({ ...near(alone), verdict: "lowered" });
    expect(contrasts[1].adjustedPValue / alone.pValue).toBeCloseTo(2, 6);
    expect(analyzeTrial(data, { ...question, control: "tutor" }).contrasts[1].estimate).toBeCloseTo(
      -alone.estimate,
      8,
    );
  });

  it("share the slopes where a level is too rare, and leave out what the blocks determine", () => {
    const data = rows.map((row, i) => ({ ...row, track: i < 1 ? "rare" : "usual", budget: 3.7 * row.block }));
    const trial = analyzeTrial(data, { ...question, covariates: ["x", "track", "budget"], block: "block" });
    expect(trial.notes.map(({ code }) => code)).toEqual(["aliased-terms", "covariates-pooled"]);
    expect(Math.abs(trial.estimate - 1)).toBeLessThan(3 * trial.se);
  });

  it("depend on no order, offset or name", () => {
    const options = { ...byRoom, block: "block", covariates: ["x", "arm"] };
    const moved = createRandom().shuffle(
      rows.map((row) => ({ ...row, x: row.x + 1e5, byRoom: row.byRoom + 1e5 })),
    );
    expect(analyzeTrial(moved, { ...options, covariates: ["arm", "x"] })).toMatchObject(
      near(analyzeTrial(rows, options)),
    );
  });

  it("drop, or fill in, missing covariates", () => {
    const data = rows.map((row, i) => ({ ...row, x: i % 20 === 7 ? null : row.x }));
    const options = { ...question, covariates: ["x"] };
    expect(analyzeTrial(data, options)).toMatchObject(
      near(
        analyzeTrial(
          data.filter(({ x }) => x !== null),
          options,
        ),
      ),
    );
    expect(analyzeTrial(data, { ...options, missing: "impute" }).rows).toBe(rows.length);
  });
});

describe("checks", () => {
  const large = simulate({ rooms: 100, effect: 0 });

  it("withdraw an effect that attrition made, with Lee's bounds", () => {
    const data = large.map(({ arm, base }) => ({ arm, y: arm === 1 && base < -1.5 ? null : base }));
    const trial = analyzeTrial(data, question);
    expect(trial.interval[0]).toBeGreaterThan(0);
    expect([trial.verdict, failed(trial)]).toEqual(["unclear", ["attrition"]]);
    const [control, treated] = [0, 1].map((arm) =>
      data
        .filter((row) => row.arm === arm && row.y !== null)
        .map(({ y }) => y)
        .sort((a, b) => a - b),
    );
    const kept = Math.round(control.length * (1 - trial.arms[1].attrition));
    const range = [control.slice(-kept), control.slice(0, kept)].map((part) =>
      expect.closeTo(mean(treated) - mean(part), 2),
    );
    expect(trial.contrasts[0].bounds.range).toEqual(range);
    expect(plot(trial).alt).toContain("allowing for attrition");
  });

  it("keep an effect that is larger than attrition could make", () => {
    const trial = analyzeTrial(
      large.map(({ arm, base }) => ({ arm, y: arm === 0 && base > 2 ? null : base + 2 * arm })),
      question,
    );
    expect([trial.verdict, failed(trial)]).toEqual(["raised", ["attrition"]]);
  });

  it.each([
    ["balance", large.map((row) => ({ ...row, arm: Number(row.base > 0) })), { covariates: ["x"] }],
    ["followUp", large.map((row, i) => ({ ...row, y: i % 7 < 4 ? null : row.y })), {}],
    ["size", simulate({ rooms: 4 }), byRoom],
    ["size", rows.flatMap((row) => new Array(row.room === 1 ? 10 : 1).fill(row)), byRoom],
    ["size", rows.map((row, i) => ({ ...row, y: Number(i > 5) })), {}],
    ["size", rows.map((row) => ({ ...row, y: row.arm })), {}],
  ])("leave no conclusion when %s fails (%#)", (name, data, options) => {
    const trial = analyzeTrial(data, { ...question, ...options });
    expect([trial.verdict, failed(trial)]).toEqual(["untrusted", [name]]);
    expect(trial.conclusion[0]).toMatch(/^No conclusion/);
    expect(JSON.parse(JSON.stringify(trial))).toEqual(trial);
    expect(renderReport(trial)).not.toMatch(/NaN|Infinity/);
  });

  it("withhold the effect of taking up an offer that hardly anyone took", () => {
    const data = rows.map((row, i) => ({ ...row, took: Number(row.arm === 1 && i < 6) }));
    const trial = analyzeTrial(data, { outcome: "y", treatment: "took", assigned: "arm" });
    expect(failed(trial)).toEqual(["uptake"]);
    expect(trial.conclusion.join(" ")).not.toContain("whom the offer moved");
  });

  it("word pass and fail in percentage points, and show no mean of a few students", () => {
    expect(
      summary(
        analyzeTrial(
          rows.map(({ arm, y }) => ({ arm, y: y > 0 })),
          question,
        ),
      ),
    ).toContain("percentage points");
    expect(summary(analyzeTrial(rows.slice(0, 8), question))).not.toContain("mean");
  });
});

it.each([
  ["an arm of one cluster", rows.filter(({ room }) => room % 2 === 0 || room === 1), byRoom, /has 1 cluster/],
  [
    "an arm without outcomes",
    rows.map((row) => ({ ...row, y: row.arm ? null : row.y })),
    {},
    /has 0 students/,
  ],
  ["an arm that varies in a cluster", rows, { cluster: "room" }, /varies within the cluster "0".*as block/],
  ["a cluster in two blocks", rows, { ...byRoom, block: "arm" }, /one block/],
  ["blocks that were assigned whole", rows, { treatment: "roomArm", block: "room" }, /as cluster/],
  ["one arm", rows.filter(({ arm }) => arm === 1), {}, /has 1 arm/],
  ["an amount as the arms", rows, { treatment: "x" }, /at most 10 arms/],
  ["an unknown control", rows, { control: 2 }, /No row has/],
  [
    "a covariate that is the arm",
    rows.map((row) => ({ ...row, copy: 2 * row.arm })),
    { covariates: ["copy"] },
    /follows exactly from "copy"/,
  ],
  ["the outcome as a covariate", rows, { covariates: ["y"] }, /appears twice/],
  ["a constant outcome", rows.map((row) => ({ ...row, y: 1 })), {}, /never varies/],
  [
    "an offer that nobody took",
    rows.map((row) => ({ ...row, took: 0 })),
    { treatment: "took", assigned: "arm" },
    /alike/,
  ],
  ["uptake with several arms", rows, { assigned: "block" }, /needs two arms/],
  ["a gap, if asked to", [...rows, { arm: 1 }], { missing: "error" }, /"y" has no value/],
])("refuses %s", (_, data, options, message) => {
  expect(() => analyzeTrial(data, { ...question, ...options })).toThrow(message);
});
