import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { column, toRows } from "../../src/data/index.ts";
import { simulateAfm } from "../../src/io/simulate/afm.ts";
import { afmDesign } from "../../src/methods/afm/design.ts";
import {
  applySkillModel,
  crossValidateAfm,
  fitAfm,
  fitRasch,
  predictAfm,
  studentAbilities,
} from "../../src/methods/afm/index.ts";
import { sumOverlaps, sumRuns } from "../../src/methods/afm/likelihood.ts";
import { readSkillResponses, toSkillLog } from "../../src/methods/afm/read.ts";
import { arrowLikelihood } from "../../src/numeric/sparse/arrow.ts";
import { rowLikelihood } from "../../src/numeric/sparse/rows.ts";
import { mean } from "../../src/numeric/summary.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import {
  FACTORS,
  logLikelihoodOf,
  messyRows,
  naivePredictions,
  noteOf,
  SPLIT,
  simulateRows,
  skillOf,
} from "./logs.ts";

const forSeeds = (numRuns, check) => fc.assert(fc.property(fc.nat(), check), { seed: 8, numRuns });

describe("fitAfm", () => {
  it.each([0, 0.4])(
    "has intervals that cover the truth, with %d of the items on two skills",
    (twoSkillShare) => {
      const scores = Array.from({ length: 40 }, (_, seed) => {
        const { log, truth } = simulateAfm({ seed, twoSkillShare });
        const model = fitAfm(log);
        return truth.skills.flatMap(({ skill, intercept, slope }) => {
          const fitted = skillOf(model, skill);
          return [
            (fitted.intercept - intercept) / fitted.interceptSe,
            (fitted.slope - slope) / fitted.slopeSe,
          ];
        });
      }).flat();
      const coverage = mean(scores.map((z) => Number(Math.abs(z) < 1.96)));
      expect(coverage).toBeGreaterThan(0.91);
      expect(coverage).toBeLessThan(0.985);
    },
  );

  it.each(["datashop", "none"])(
    "reports the likelihood of its own coefficients on messy logs, with penalty %s",
    (penalty) => {
      forSeeds(400, (seed) => {
        const rows = messyRows(seed, 1 + (seed % 2));
        const model = fitAfm(rows, { penalty });
        const chances = naivePredictions(model, rows);
        expectPlainData(model);
        expectClose(column(predictAfm(model, rows), "pCorrect"), chances);
        expectClose(model.logLikelihood, logLikelihoodOf(rows, chances), 1e-5);
        expectClose(model.mad, mean(rows.map(({ correct }, row) => Math.abs(correct - chances[row]))));
        // At the optimum, a student's residuals add up to the pull of the penalty.
        for (const { student, ability } of model.students) {
          const residual = rows.reduce(
            (sum, row, r) => sum + (row.student === student ? row.correct - chances[r] : 0),
            0,
          );
          expectClose(residual, penalty === "none" ? 0 : ability, 1e-4);
        }
      });
    },
  );

  it("sums skill by skill to what the design matrix gives, even at extreme coefficients", () => {
    forSeeds(60, (seed) => {
      const { answers, practices } = toSkillLog(readSkillResponses(messyRows(seed, 1 + (seed % 2)), {}));
      const plain = rowLikelihood(afmDesign(answers, practices, false), answers.correct);
      const random = createRandom(seed);
      const at = plain.gradient.map(() => random.normal() * (seed % 3 ? 0.5 : 200));
      const expected = plain.evaluate(at);
      const quick = [sumOverlaps(answers, practices)];
      if (seed % 2 === 0) quick.push(sumRuns(practices, answers.studentNames.length));
      for (const { arrow, accumulate } of quick) {
        const likelihood = arrowLikelihood(arrow, accumulate);
        expectClose(likelihood.evaluate(at), expected);
        expectClose(likelihood.gradient, plain.gradient);
        for (const part of ["block", "groupDiagonal", "linkValues"])
          expectClose(likelihood.arrow[part], plain.arrow[part]);
      }
    });
  });

  it("recovers slips, and predicts with them", () => {
    const skills = {
      careless: { intercept: -1.5, slope: 0.6, slip: 0.2 },
      careful: { intercept: -1, slope: 0.5 },
    };
    const { log } = simulateAfm({ skills, students: 200, itemsPerSkill: 25 });
    const model = fitAfm(log, { slip: true });
    expectClose(skillOf(model, "careless").slip, 0.2, 0.025);
    expectClose(skillOf(model, "careless").slope, 0.6, 0.1);
    expect(skillOf(model, "careful").slip).toBeLessThan(0.01);
    expect(model.bic).toBeLessThan(fitAfm(log).bic);
    expectClose(
      logLikelihoodOf(toRows(log), column(predictAfm(model, log), "pCorrect")),
      model.logLikelihood,
      1e-6,
    );
  });

  it.each(["datashop", "none"])("fits slips to messy logs, with penalty %s", (penalty) => {
    forSeeds(150, (seed) => expectPlainData(fitAfm(messyRows(seed), { slip: true, penalty })));
  });

  it("traces learning curves", () => {
    const rows = [[0, 1, 1], [0, 0], [1]].flatMap((answers, s) =>
      answers.map((correct) => ({ student: `s${s}`, skill: "a", correct })),
    );
    const model = fitAfm(rows);
    const p = naivePredictions(model, rows);
    const [skill] = model.skills;
    expect(skill.curve.map(({ opportunity, answers, observed }) => [opportunity, answers, observed])).toEqual(
      [
        [1, 3, 1 / 3],
        [2, 2, 0.5],
        [3, 1, 1],
      ],
    );
    expectClose(
      skill.curve.map(({ predicted }) => predicted),
      [(p[0] + p[3] + p[5]) / 3, (p[1] + p[4]) / 2, p[2]],
    );
    expectClose(
      [skill.meanOpportunities, skill.initialProbability, skill.meanProbability, skill.finalProbability],
      [2, (p[0] + p[3] + p[5]) / 3, mean(p), (p[2] + p[4] + p[5]) / 3],
    );
  });

  it("gives verdicts whose change in practice brings a skill to the target", () => {
    const skills = {
      known: { intercept: 3.2, slope: 0.05 },
      quick: { intercept: 0, slope: 0.45 },
      slow: { intercept: -1.5, slope: 0.15 },
      flat: { intercept: 0, slope: 0 },
      fine: { intercept: -0.4, slope: 0.2 },
    };
    const fitWith = (itemsPerSkill) =>
      fitAfm(simulateAfm({ skills, students: 3000, abilitySd: 0.5, itemsPerSkill }).log);
    const model = fitWith(12);
    expect(Object.keys(skills).map((name) => skillOf(model, name).verdict)).toEqual([
      "overPracticed",
      "overPracticed",
      "underPracticed",
      "noLearning",
      "good",
    ]);
    for (const [name, target] of [
      ["slow", 0.8],
      ["quick", 0.9],
    ]) {
      expectClose(
        skillOf(fitWith(12 + skillOf(model, name).practiceChange), name).finalProbability,
        target,
        0.04,
      );
    }
    expect(new Set(fitAfm(simulateRows({ students: 9 })).skills.map(({ verdict }) => verdict))).toEqual(
      new Set(["tooLittleData"]),
    );
  });

  it("refuses bad options and too many skills", () => {
    const rows = simulateRows();
    expectRefusal(() => fitAfm(rows, { penalty: "ridge" }), "invalid-option", "penalty");
    expectRefusal(() => fitAfm(rows, { penality: "none" }), "unknown-option", '"penalty"');
    expectRefusal(() => fitAfm(rows, { target: [0.9, 0.8] }), "invalid-option", "target");
  });
});

describe("skill models as tables", () => {
  const { log, truth } = simulateAfm({ factors: FACTORS, splits: [SPLIT], twoSkillShare: 0.3, students: 40 });
  const bare = toRows(log).map(({ skill: _, ...row }) => row);

  it("stands in for the skill column, in cells or on several rows", () => {
    const skillOfItem = new Map(truth.skillModel.map(({ item, skill }) => [item, skill]));
    const expected = fitAfm(bare.map((row) => ({ ...row, skill: skillOfItem.get(row.item) })));
    const long = truth.skillModel.flatMap(({ item, skill }) =>
      skill.split("~~").map((one) => ({ item, skill: one })),
    );
    for (const skillModel of [truth.skillModel, long]) {
      expect(fitAfm(bare, { skillModel }).skills).toEqual(expected.skills);
      expect(fitAfm(applySkillModel(log, skillModel)).skills).toEqual(expected.skills);
    }
  });

  it("is saved with the model", () => {
    const model = JSON.parse(JSON.stringify(fitAfm(log, { skillModel: truth.skillModel })));
    expectClose(logLikelihoodOf(bare, column(predictAfm(model, bare), "pCorrect")), model.logLikelihood);
  });

  it("is damaged if a saved row has lost a cell", () => {
    for (const name of ["skill", "item"]) {
      const model = JSON.parse(JSON.stringify(fitAfm(log, { skillModel: truth.skillModel })));
      delete model.reading.skillModel[3][name];
      expectRefusal(() => predictAfm(model, bare), "invalid-model", `skillModel[3].${name} is required`);
    }
  });

  it("names an item that it leaves out", () => {
    const skillModel = truth.skillModel.slice(1);
    expectRefusal(() => fitAfm(log, { skillModel }), "unknown-name", '"q1"');
    expect(fitAfm(log, { skillModel, missing: "drop" }).rows).toBe(log.rows - 40);
    expectRefusal(
      () => fitAfm(log, { skillModel: [{ item: "q1", cluster: 2 }] }),
      "unknown-column",
      '"skill"',
    );
  });
});

describe("predictAfm", () => {
  const rows = simulateRows();

  it("takes new students as typical, and needs no answers", () => {
    const model = fitAfm(rows);
    const { intercept, slope } = skillOf(model, "area");
    const planned = predictAfm(model, { student: ["new", "new"], skill: ["area", "area"] });
    expect(planned.names).toEqual(["student", "skill", "pCorrect"]);
    expectClose(
      column(planned, "pCorrect"),
      [intercept, intercept + slope].map((logit) => 1 / (1 + Math.exp(-logit))),
    );
  });

  it("remembers column names", () => {
    const renamed = rows.map(({ student, skill, correct }) => ({ who: student, what: skill, correct }));
    const model = fitAfm(renamed, { student: "who", skill: "what" });
    expectClose(column(predictAfm(model, renamed), "pCorrect"), naivePredictions(model, rows));
  });

  it("refuses damaged models", () => {
    const model = fitAfm(rows);
    expectRefusal(
      () => predictAfm({ ...model, skills: [{ skill: "area", intercept: "1" }] }, rows),
      "invalid-model",
      "intercept",
    );
    expectRefusal(() => predictAfm({ ...model, version: 2 }, rows), "invalid-model", "version 2");
  });
});

describe("crossValidateAfm", () => {
  it.each(["datashop", "none"])(
    "equals refitting without the held-out students, with penalty %s",
    (penalty) => {
      const rows = simulateRows({ students: 3 });
      const errors = ["s1", "s2", "s3"].flatMap((held) => {
        const test = rows.filter(({ student }) => student === held);
        const model = fitAfm(
          rows.filter(({ student }) => student !== held),
          { penalty },
        );
        return naivePredictions(model, test).map((p, row) => (p - test[row].correct) ** 2);
      });
      expectClose(crossValidateAfm(rows, { penalty }).rmse, Math.sqrt(mean(errors)), 1e-6);
    },
  );

  it("knows the students when items or rows are held out", () => {
    const { log } = simulateAfm();
    const [student, item, row] = ["student", "item", "row"].map((by) => crossValidateAfm(log, { by }).rmse);
    expect(Math.max(item, row)).toBeLessThan(student - 0.02);
    expect(Math.min(item, row)).toBeGreaterThan(fitAfm(log).rmse);
  });
});

describe("fitRasch", () => {
  const skills = Object.fromEntries(
    [-2, -1, 0, 1, 2].map((intercept, k) => [`k${k}`, { intercept, slope: 0 }]),
  );
  const { log, truth } = simulateAfm({ skills, students: 400, itemsPerSkill: 8 });

  it("recovers difficulties and abilities", () => {
    const model = fitRasch(log);
    for (const { item, difficulty, se } of model.items) {
      expect(Math.abs(difficulty - (2 - Math.floor((Number(item.slice(1)) - 1) / 8)))).toBeLessThan(4 * se);
    }
    const abilities = new Map(
      toRows(studentAbilities(model)).map(({ student, ability }) => [student, ability]),
    );
    expect(
      mean(truth.students.map(({ student, ability }) => (abilities.get(student) - ability) ** 2)),
    ).toBeLessThan(0.18);
  });

  it("equals the additive factors model with a skill per item, without penalties", () => {
    expectClose(
      fitRasch(log, { penalty: "none" }).bic,
      fitAfm(log, { skill: "item", penalty: "none" }).bic,
      1e-9,
    );
  });

  it("refuses students who share no items unless a penalty links them", () => {
    const apart = ["a", "b"].flatMap((student) =>
      [0, 1].map((correct) => ({ student, item: student + correct, correct })),
    );
    expectRefusal(() => fitRasch(apart, { penalty: "none" }), "not-identified", '"a" and "b"');
    expect(noteOf(fitRasch(apart), "items-separated")).toBeUndefined();
  });
});
