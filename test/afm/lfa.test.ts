import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { column, toRows } from "../../src/data/index.ts";
import { simulateAfm } from "../../src/io/simulate/afm.ts";
import {
  applySkillModel,
  compareSkillModels,
  fitAfm,
  lfa,
  mergeSkills,
  predictAfm,
} from "../../src/methods/afm/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { FACTORS, logLikelihoodOf, messyRows, noteOf, SPLIT, simulateRows } from "./logs.ts";

const factors = Object.keys(FACTORS);
const quick = { factors, crossValidate: [], patience: 3 };
const SEEDS = [1, 2, 3, 4, 5];

/** The groups of items that share a skill, whatever the skills are called. */
function partitionOf(skillModel) {
  const groups = new Map();
  for (const { item, skill } of skillModel) groups.set(skill, [...(groups.get(skill) ?? []), item]);
  return [...groups.values()].map((items) => items.sort().join()).sort();
}

describe("lfa", () => {
  it.each(SEEDS)("finds nothing where nothing was planted (seed %i)", (seed) => {
    const { best, start } = lfa(simulateAfm({ seed, factors: FACTORS }).log, quick);
    expect(best.operations).toEqual([]);
    expect(best.model).toEqual(start);
  });

  it.each(SEEDS)("finds a planted split and merge, and no more (seed %i)", (seed) => {
    const { log, truth } = simulateAfm({
      seed,
      factors: FACTORS,
      splits: [SPLIT],
      merges: [["radius", "volume"]],
      students: 150,
    });
    const { best } = lfa(log, quick);
    expect(best.operations.map(({ op }) => op).sort()).toEqual(["merge", "split"]);
    expect(partitionOf(best.skillModel)).toEqual(partitionOf(truth.skillModel));
  });

  it("adds a factor that makes every skill harder", () => {
    const skills = {
      area: { intercept: 1.5, slope: 0.1 },
      radius: { intercept: -0.5, slope: 0.3 },
      embedding: { intercept: -2, slope: 0.1 },
    };
    const rows = simulateRows({ skills, twoSkillShare: 0.5, students: 150, itemsPerSkill: 20 })
      .filter(({ skill }) => skill !== "embedding")
      .map((row) => ({
        ...row,
        skill: row.skill.split("~~").filter((name) => name !== "embedding"),
        hard: row.skill.includes("embedding"),
      }));
    const { operations } = lfa(rows, { ...quick, factors: ["hard"] }).best;
    expect(operations).toMatchObject([{ op: "add", factor: "hard", value: "true" }]);
  });

  it.each(["datashop", "none"])(
    "returns a table that refits to its best score on messy logs, with penalty %s",
    (penalty) => {
      const property = fc.property(fc.nat(), (seed) => {
        const rows = messyRows(seed, 1 + (seed % 2));
        const result = lfa(rows, { factors: ["kind", "item"], penalty, criterion: "aic", maxModels: 60 });
        expectPlainData(result);
        expectClose(result.ranked[0].aic, result.best.model.aic, 1e-4);
        expectClose(
          fitAfm(applySkillModel(rows, result.best.skillModel), { penalty }).aic,
          result.best.model.aic,
          1e-6,
        );
        expectClose(
          logLikelihoodOf(rows, column(predictAfm(result.best.model, rows), "pCorrect")),
          result.best.model.logLikelihood,
          1e-5,
        );
      });
      fc.assert(property, { seed: 8, numRuns: 80 });
    },
  );

  const { log, truth } = simulateAfm({ factors: FACTORS, splits: [SPLIT] });

  it("returns its tree, the ranking, words and cross-validation", () => {
    const { tree, ranked, best, modelsScored, crossValidation } = lfa(log, { factors, keep: 4, patience: 2 });
    expect(tree.length).toBe(modelsScored);
    expect(tree.slice(1).every(({ id, parent }) => parent < id && tree[parent].expanded)).toBe(true);
    expect(ranked.map(({ bic }) => bic)).toEqual(
      tree
        .map(({ bic }) => bic)
        .sort((a, b) => a - b)
        .slice(0, 4),
    );
    expect(tree[best.id].operation.description).toBe(
      'Split off from "area" the steps where "direction" is "backward", making "area*direction=backward"',
    );
    expect(crossValidation.map(({ by, start, best }) => [by, best.rmse < start.rmse])).toEqual([
      ["student", true],
      ["item", true],
    ]);
  });

  it("takes its start and its factors as tables of items", () => {
    const items = [...new Map(toRows(log).map((row) => [row.item, row])).values()];
    const { best, notes } = lfa(
      toRows(log).map(({ student, item, correct }) => ({ student, item, correct })),
      {
        ...quick,
        skillModel: items.map(({ item, skill }) => ({ item, skill })),
        factors: items.map(({ item, direction }, i) => ({
          item,
          cluster: Number(direction === "backward"),
          stability: i / 100,
        })),
      },
    );
    expect(partitionOf(best.skillModel)).toEqual(partitionOf(truth.skillModel));
    expect(noteOf({ notes }, "factors-skipped")).toMatch("stability");
  });

  it("keys its table by the starting skill where the log has no items", () => {
    const rows = toRows(log).map(({ item: _, ...row }) => row);
    const { skillModel, model } = lfa(rows, quick).best;
    expect(skillModel).toContainEqual({
      direction: "backward",
      startSkill: "area",
      skill: "area*direction=backward",
    });
    expect(fitAfm(rows, { skillModel }).skills).toEqual(model.skills);
  });

  it("screens children when they exceed the breadth, and still finds the split", () => {
    const result = lfa(log, { ...quick, breadth: 2 });
    expect(partitionOf(result.best.skillModel)).toEqual(partitionOf(truth.skillModel));
    expect(noteOf(result, "children-screened")).toBeDefined();
  });

  it("searches with slipping", () => {
    const { best, ranked } = lfa(log, { ...quick, slip: true, operators: ["split"], maxModels: 4 });
    expect(partitionOf(best.skillModel)).toEqual(partitionOf(truth.skillModel));
    expectClose(ranked[0].bic, best.model.bic, 1e-7);
  });

  it("says when it reached its limit, reports progress and can be aborted", () => {
    const result = lfa(log, { factors, maxModels: 7 });
    expect([result.modelsScored, result.stoppedBy]).toEqual([7, "maxModels"]);
    expect(noteOf(result, "limit-reached")).toMatch("7 models");
    const signal = { aborted: false };
    const onProgress = ({ done }) => Object.assign(signal, { aborted: done === 3 });
    expectRefusal(() => lfa(log, { factors, signal, onProgress }), "aborted", "search");
  });

  it("refuses bad factors and options", () => {
    expectRefusal(() => lfa(log), "invalid-option", "factors");
    expectRefusal(() => lfa(log, {}), "invalid-option", "factors");
    expectRefusal(() => lfa(log, { factors: ["directon"] }), "unknown-column", '"direction"');
    expectRefusal(() => lfa(log, { factors: ["correct"] }), "invalid-option", "answers");
    expectRefusal(() => lfa(log, { factors: [{ item: "other", kind: "a" }] }), "unmatched-ids");
    expectRefusal(
      () => lfa(log, { factors: { item: ["q1", "q1"], kind: ["a", "b"] } }),
      "duplicate-name",
      '"q1"',
    );
    expectRefusal(() => lfa(log, { factors, operators: ["join"] }), "invalid-option", '"join"');
    expectRefusal(() => lfa(log, { factors, maxModels: 0 }), "invalid-option", "maxModels");
  });
});

describe("mergeSkills", () => {
  const { log, truth } = simulateAfm({ merges: [["radius", "volume"]], students: 150 });

  it("lets the search recover only the distinctions that are real", () => {
    const merged = mergeSkills(log, { into: { plane: ["area", "perimeter"], round: ["radius", "volume"] } });
    expect(new Set(column(merged.log, "skill"))).toEqual(new Set(["plane", "round"]));
    const { best } = lfa(merged.log, { ...quick, factors: merged.factors, operators: ["split"] });
    expect(partitionOf(best.skillModel)).toEqual(partitionOf(truth.skillModel));
  });

  it("refuses unknown skills and clashing names", () => {
    expectRefusal(() => mergeSkills(log, { into: { x: ["aera"] } }), "unknown-name", '"area"');
    expectRefusal(() => mergeSkills(log, { into: { x: ["area"], y: ["area"] } }), "duplicate-name");
    expectRefusal(
      () => mergeSkills(log, { into: { volume: ["area", "radius"] } }),
      "invalid-option",
      '"volume"',
    );
  });
});

describe("compareSkillModels", () => {
  it("takes the item column as a skill model", () => {
    const rows = simulateRows();
    const { models } = compareSkillModels(rows, { models: { items: "item" } });
    expect(models[0].model.bic).toBe(fitAfm(rows, { skill: "item" }).bic);
  });

  it("ranks the true model first", () => {
    const { log, truth } = simulateAfm({ factors: FACTORS, splits: [SPLIT] });
    const { models } = compareSkillModels(log, {
      models: { figure: "figure", labels: "skill", truth: truth.skillModel },
    });
    expect(models.map(({ name }) => name)).toEqual(["truth", "labels", "figure"]);
    expect(models[1].model.skills).toEqual(fitAfm(log).skills);
    expect(models[0].crossValidation[1].rmse).toBeLessThan(models[1].crossValidation[1].rmse);
  });
});
