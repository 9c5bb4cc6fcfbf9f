import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { toRows } from "../../src/data/index.ts";
import { simulateAfm } from "../../src/io/simulate/afm.ts";
import { plotProposal } from "../../src/methods/afm/figures.ts";
import { applyProposals, fitAfm, lfa } from "../../src/methods/afm/index.ts";
import { predictSequentially } from "../../src/methods/afm/proposals/bifactor.ts";
import { nameSkill } from "../../src/methods/afm/proposals/proposal.ts";
import { summary } from "../../src/report/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { FACTORS, messyRows, noteOf, SPLIT, shuffled } from "./logs.ts";

const quick = { factors: Object.keys(FACTORS), crossValidate: [] };
const namesOf = ({ proposals }) => proposals.map(({ name }) => name);
const skillsOf = (map) => [...new Set(map.map(({ skill }) => skill))].sort();

describe("the judge's model", () => {
  it("matches the likelihood with the abilities integrated out by simulation", () => {
    const skill = Int32Array.of(0, 1, 0, 0, 1, 1, 0, 1);
    const correct = Uint8Array.of(1, 0, 1, 1, 0, 1, 1, 0);
    const logits = Float64Array.of(0.3, -0.2, -1, 0.5, 1, 0, 0.2, 0.4);
    const random = createRandom(1);
    const draws = Array.from({ length: 50_000 }, () => {
      const general = random.normal();
      const abilities = [general + random.normal(), general + random.normal()];
      return correct.reduce((chance, right, at) => {
        const odds = Math.exp(logits[at] + abilities[skill[at]]);
        return (chance * (right ? odds : 1)) / (1 + odds);
      }, 1);
    });
    const skills = { skillCount: 2, skillStart: Int32Array.from({ length: 9 }, (_, at) => at), skill };
    const model = { skills, logits, variance: { total: 2, share: 0.5 } };
    const [found] = predictSequentially(
      { studentStart: Int32Array.of(0, 8), correct },
      Int32Array.of(0),
      model,
    );
    expect(Math.abs(found - Math.log(draws.reduce((a, b) => a + b) / draws.length))).toBeLessThan(0.05);
  });
});

describe("lfa's proposals", () => {
  const planted = { factors: FACTORS, splits: [SPLIT], merges: [["radius", "volume"]], students: 150 };
  const { log, truth } = simulateAfm(planted);
  const found = lfa(log, quick);
  const SPLIT_NAME = "area*direction=backward";

  it("are the planted changes, best first, with their items, gains and curves", () => {
    const [split, merge] = found.proposals;
    expect(namesOf(found)).toEqual([SPLIT_NAME, "radius+volume"]);
    expect(split.gain.estimate).toBeGreaterThan(merge.gain.estimate);
    expect(merge.gain.interval[0]).toBeGreaterThan(0);
    expect(split.items).toEqual(
      truth.skillModel.flatMap(({ item, skill }) => (skill === SPLIT_NAME ? item : [])).sort(),
    );
    const lengths = (curves) => curves.map(({ skill, curve }) => [skill, curve.length]);
    expect([lengths(merge.curves.before), lengths(merge.curves.after)]).toEqual([
      [
        ["radius", 12],
        ["volume", 12],
      ],
      [["radius+volume", 24]],
    ]);
    expect(found.best.model.bic).toBeLessThan(found.start.bic);
    expect(found.ranked[0].id).toBe(found.best.id);
  });

  it("are applied all together, or by name", () => {
    expect(applyProposals(found)).toEqual(found.best.skillModel);
    expect(skillsOf(applyProposals(found, { only: [] }))).toEqual(["area", "perimeter", "radius", "volume"]);
    const saved = JSON.parse(JSON.stringify(found));
    expect(skillsOf(applyProposals(saved, { only: ["radius+volume"] }))).toEqual([
      "area",
      "perimeter",
      "radius+volume",
    ]);
    expectRefusal(() => applyProposals(found, { only: ["radius+volum"] }), "unknown-name", "radius+volume");
    expectRefusal(
      () => applyProposals(lfa(log, { ...quick, maxModels: 2 })),
      "invalid-model",
      "best.skillModel",
    );
    expectRefusal(
      () => applyProposals({ ...found, presentMap: { rows: [], skill: "skill" } }),
      "invalid-model",
    );
  });

  it("are worded and drawn", () => {
    expect(summary(found)).toMatch(
      /2 changes predicted held-out students better.*1\. Split off from "area".*2\. Merge/s,
    );
    expect(plotProposal(found, { name: "radius+volume" }).alt).toMatch(
      /Before: radius.*volume.*After: radius\+volume/,
    );
    expectRefusal(() => plotProposal({ ...found, proposals: [] }), "invalid-option", "no proposal");
  });

  it("do not hang on the seed, or on the order of rows and factors", () => {
    expect(namesOf(lfa(log, { ...quick, seed: 5 }))).toEqual(namesOf(found));
    const again = lfa(shuffled(toRows(log)), { ...quick, factors: quick.factors.toReversed() });
    expect(again.proposals).toEqual(found.proposals);
  });

  it("stop at maxChanges, which the exhaustive search refuses", () => {
    const one = lfa(log, { ...quick, maxChanges: 1 });
    expect([namesOf(one), one.stoppedBy]).toEqual([[SPLIT_NAME], "maxChanges"]);
    expectRefusal(
      () => lfa(log, { ...quick, maxChanges: 1, operators: ["split"] }),
      "invalid-option",
      "operators",
    );
  });

  it.each([1, 2, 3])("are none where nothing was planted (seed %i)", (seed) => {
    const result = lfa(simulateAfm({ seed, factors: FACTORS }).log, quick);
    expect([result.proposals, result.best.operations]).toEqual([[], []]);
    expect(summary(result)).toMatch("No change is proposed");
  });

  it("do not merge skills whose curves only look alike", () => {
    const curve = { intercept: -0.5, slope: 0 };
    const alike = simulateAfm({ skills: { a: curve, b: curve }, students: 200 }).log;
    expect(lfa(alike, { factors: [], operators: ["merge"] }).best.operations).toHaveLength(1);
    expect(lfa(alike, { factors: [] }).proposals).toEqual([]);
  });

  it("do not merge skills with one rising curve, if practice on one does nothing for the other", () => {
    const curve = { intercept: -0.5, slope: 0.2 };
    const merges = [1, 2, 3, 4].flatMap(
      (seed) =>
        lfa(simulateAfm({ seed, skills: { a: curve, b: curve } }).log, { factors: [], crossValidate: [] })
          .proposals,
    );
    expect(merges).toEqual([]);
  });

  it("find a merge at a faint slope, where no other curves look alike", () => {
    const { log } = simulateAfm({ seed: 6, factors: FACTORS, merges: [["area", "perimeter"]] });
    expect(namesOf(lfa(log, quick))).toEqual(["area+perimeter"]);
  });

  it.each(["area", "perimeter"])("merge what a split leaves of %s, wherever it is listed", (skill) => {
    const merges = [["perimeter", "area"]];
    const { log } = simulateAfm({ factors: FACTORS, splits: [{ ...SPLIT, skill }], merges, students: 200 });
    expect(lfa(log, quick).best.operations).toMatchObject([{ op: "split", skill }, { op: "merge" }]);
  });

  it("make one change of three labels that are one skill", () => {
    const { log } = simulateAfm({ merges: [["radius", "volume", "perimeter"]], students: 150 });
    const result = lfa(log, { factors: [], crossValidate: [] });
    expect(result.best.operations.map(({ skills }) => skills.toSorted())).toEqual([
      ["perimeter", "radius", "volume"],
    ]);
    expect(skillsOf(applyProposals(result))).toHaveLength(2);
  });

  it("are not credited with a gain on students without whom the search misses them", () => {
    // One student alone, with a great many answers, finds backward steps hard.
    const rows = toRows(simulateAfm({ factors: FACTORS, students: 30 }).log);
    const steps = rows.filter(({ student, skill }) => student === "s1" && skill === "area");
    const extra = Array.from({ length: 240 }, (_, at) => {
      const step = steps[at % steps.length];
      return { ...step, order: 100 + at, correct: Number(step.direction === "forward") };
    });
    expect(lfa([...rows, ...extra], { ...quick, operators: ["split"] }).best.operations).not.toEqual([]);
    expect(lfa([...rows, ...extra], quick).proposals).toEqual([]);
  });

  it("are not the luckiest of many factors that mean nothing", () => {
    const random = createRandom(1);
    const factors = Array.from({ length: 60 }, (_, at) => `noise ${at}`);
    const rows = toRows(simulateAfm({ students: 40 }).log).map((row) => ({
      ...row,
      ...Object.fromEntries(factors.map((name) => [name, "ab"[random.below(2)]])),
    }));
    expect(lfa(rows, { factors, criterion: "aic", crossValidate: [] }).proposals).toEqual([]);
  });

  it.each([1, 7])("are not the noise that a fit to the judges themselves would pass (seed %i)", (seed) => {
    const factors = Object.fromEntries([..."abcde"].map((name) => [name, ["x", "y"]]));
    const { log } = simulateAfm({ seed, students: 30, factors });
    expect(
      lfa(log, { factors: Object.keys(factors), criterion: "aic", crossValidate: [] }).proposals,
    ).toEqual([]);
  });

  it("are not tried on fewer than ten students", () => {
    const result = lfa(simulateAfm({ ...planted, students: 9 }).log, quick);
    expect(result.proposals).toEqual([]);
    expect(noteOf(result, "too-few-students")).toMatch("10 students");
  });

  it.each([{ slip: true }, { penalty: "none" }])("find the split with %j", (options) => {
    const { log } = simulateAfm({ factors: FACTORS, splits: [SPLIT], students: 40 });
    expect(namesOf(lfa(log, { ...quick, factors: ["direction"], ...options }))).toEqual([SPLIT_NAME]);
  });

  it("find the split where steps have two skills, or no items", () => {
    const { log } = simulateAfm({ factors: FACTORS, splits: [SPLIT], twoSkillShare: 0.3 });
    const rows = toRows(log).map(({ item: _, ...row }) => row);
    const result = lfa(rows, quick);
    expect(result.proposals).toMatchObject([{ name: SPLIT_NAME, items: [] }]);
    expectClose(fitAfm(rows, { skillModel: applyProposals(result) }).bic, result.best.model.bic, 1e-6);
  });

  it("are plain data on messy logs", () => {
    const property = fc.property(fc.nat(), (seed) => {
      const rows = messyRows(seed, 1 + (seed % 2));
      const result = lfa(rows, { factors: ["kind", "item"] });
      expectPlainData(result);
      expectClose(fitAfm(rows, { skillModel: applyProposals(result) }).aic, result.best.model.aic, 1e-6);
    });
    fc.assert(property, { seed: 3, numRuns: 25 });
  });

  it("keep the factor in a name that is too long", () => {
    const name = nameSkill(`${"long ".repeat(30)}*direction=backward`, new Set());
    expect([name.length, name.slice(0, 4), name.slice(-19)]).toEqual([80, "long", "*direction=backward"]);
  });
});
