import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { toRows } from "../../src/data/index.ts";
import { afmDesign } from "../../src/methods/afm/design.ts";
import { poseAfm, solveAfm } from "../../src/methods/afm/estimate.ts";
import { crossValidateAfm, fitAfm, fitRasch, predictAfm } from "../../src/methods/afm/index.ts";
import { sumOverlaps } from "../../src/methods/afm/likelihood.ts";
import { readSkillResponses, toSkillLog } from "../../src/methods/afm/read.ts";
import { maximizeLogistic } from "../../src/model/sparse-glm.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";
import { LANES, lanesPlain, lanesWorkspace } from "../../src/numeric/kernels/lanes.ts";
import { createConstraints } from "../../src/numeric/optimize/maximize.ts";
import { DAMPING, invertGroups } from "../../src/numeric/sparse/arrow.ts";
import { findExactVariances } from "../../src/numeric/sparse/large/errors.ts";
import { anyArrowLikelihood, listCells } from "../../src/numeric/sparse/large/likelihood.ts";
import { createProber } from "../../src/numeric/sparse/large/probes.ts";
import { liftDiagonal } from "../../src/numeric/sparse/large/reduced.ts";
import { rowLikelihood } from "../../src/numeric/sparse/rows.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

/** Each student practices `steps` cells of skills, `repeats` times each. */
function simulate({ students, steps, repeats, drawSkills }, seed = 0) {
  const random = createRandom(seed);
  return Array.from({ length: students }, (_, student) => {
    const ability = random.normal();
    return Array.from({ length: steps }, () => {
      const skill = drawSkills(random, student).join("~~");
      return Array.from({ length: repeats }, (_, earlier) => {
        const correct = Number(random.uniform() < sigmoid(ability + 0.2 * earlier));
        return { student, skill, item: skill, correct };
      });
    });
  }).flat(2);
}

const among =
  (count, most = 1) =>
  (random) =>
    Array.from({ length: 1 + random.below(most) }, () => random.below(count));
const read = (rows) => toSkillLog(readSkillResponses(rows, {}));
const DEFAULTS = { penalty: "datashop", slip: false };

function bothWays(rows) {
  const { answers, practices } = read(rows);
  const design = afmDesign(answers, practices, false);
  const { arrow, accumulate } = sumOverlaps(answers, practices, undefined, listCells(design));
  return [anyArrowLikelihood(arrow, accumulate), rowLikelihood(design, answers.correct)];
}

function fitLarge(rows) {
  const { answers, practices } = read(rows);
  const problem = poseAfm(answers, practices, DEFAULTS);
  solveAfm(problem);
  const { arrow } = problem.likelihood;
  const { ridge, pinned } = problem.constraints;
  return {
    arrow,
    groupInverse: invertGroups(arrow, ridge, pinned),
    lift: liftDiagonal(arrow, ridge, DAMPING),
  };
}

describe("AFM with many skills", () => {
  it.each([
    ["one skill a step", { students: 60, steps: 20, repeats: 3, drawSkills: among(210) }, DEFAULTS],
    ["several", { students: 500, steps: 5, repeats: 3, drawSkills: among(210, 3) }, DEFAULTS],
    [
      "no penalty",
      { students: 60, steps: 30, repeats: 3, drawSkills: among(210) },
      { ...DEFAULTS, penalty: "none" },
    ],
    ["slips", { students: 30, steps: 20, repeats: 3, drawSkills: among(140) }, { ...DEFAULTS, slip: true }],
  ])("finds the optimum and the errors of the dense system: %s", (_, course, settings) => {
    const { answers, practices } = read(simulate(course));
    const problem = poseAfm(answers, practices, settings);
    const { likelihood, constraints } = problem;
    expect(likelihood.arrow.cells).toBeDefined();
    const fit = solveAfm(problem);
    const dense = rowLikelihood(afmDesign(answers, practices, settings.slip), answers.correct);
    expectClose(maximizeLogistic(dense, fit.coefficients, constraints).objective, fit.objective, 1e-8);
    const [actual, expected] = [likelihood, dense].map((each) => {
      each.evaluate(fit.coefficients);
      return each.standardErrors(constraints).errors.map((error) => error || 0);
    });
    expectClose(actual, expected, 1e-5);
  });

  it("finds the collinear columns that a dense factor finds", () => {
    let found = 0;
    const check = (seed, isPenalized) => {
      const drawSkills = (random) =>
        seed % 3 ? among(25, 3)(random) : [random.below(6), 6 + random.below(6)];
      const [large, dense] = bothWays(
        simulate({ students: 12, steps: 2, repeats: 1 + (seed % 4), drawSkills }, seed),
      );
      const constraints = createConstraints(dense.gradient.length);
      if (isPenalized) constraints.ridge.fill(1, dense.arrow.columns);
      const expected = dense.findAliased(constraints);
      expect(large.findAliased(constraints)).toEqual(expected);
      found += expected.filter(({ on }) => on.length > 0).length;
    };
    fc.assert(fc.property(fc.nat(), fc.boolean(), check), { seed: 1, numRuns: 100 });
    expect(found).toBeGreaterThan(100);
  });

  it.each([
    ["shared by all", among(220)],
    ["several a step", among(220, 2)],
    ["in separate courses", (random, student) => [5 * random.below(44) + (student % 5)]],
  ])("estimates variances as closely as it claims, with skills %s", (_, drawSkills) => {
    const system = fitLarge(simulate({ students: 400, steps: 15, repeats: 3, drawSkills }));
    const exact = findExactVariances(system, () => {});
    const probe = createProber(system, () => {});
    const { variances, deviations } = Array.from({ length: 8 }, probe).at(-1);
    for (const [j, variance] of exact.entries()) {
      expect(Math.abs(variances[j] - variance)).toBeLessThan(5 * deviations[j] + 1e-4 * variance);
      expect(deviations[j] / variance).toBeLessThan(0.05);
    }
  });

  it("says when standard errors are estimated, and keeps them within that", () => {
    const rows = simulate({ students: 1400, steps: 20, repeats: 3, drawSkills: among(600) });
    const { skills, students, notes } = fitAfm(rows);
    expect(notes.find(({ code }) => code === "work-limit").message).toMatch("within 1%");
    const errors = [
      ...skills.flatMap((skill) => [skill.interceptSe, skill.slopeSe]),
      ...students.map(({ se }) => se),
    ];
    const ratios = findExactVariances(fitLarge(rows), () => {}).map(
      (variance, j) => errors[j] / Math.sqrt(variance),
    );
    expectClose(
      ratios,
      errors.map(() => 1),
      0.01,
    );
  });

  it("fits, and predicts for, thousands of skills", () => {
    const rows = simulate({ students: 20, steps: 500, repeats: 3, drawSkills: among(4000) });
    const model = fitAfm(rows);
    expect(model.skills.length).toBeGreaterThan(3000);
    const chances = toRows(predictAfm(model, rows)).map(({ correct, pCorrect }) =>
      correct ? pCorrect : 1 - pCorrect,
    );
    expectClose(
      chances.reduce((total, chance) => total + Math.log(chance), 0),
      model.logLikelihood,
      1e-6,
    );
  });

  it.each([
    [fitAfm, ["reading", "fitting", "standard errors", "skills"]],
    [fitRasch, ["reading", "fitting"]],
    [crossValidateAfm, ["cross-validation"]],
  ])("reports within its stages, and stops in any (%#)", (call, stages) => {
    const rows = simulate({ students: 30, steps: 20, repeats: 2, drawSkills: among(400) });
    const heard = [];
    call(rows, { onProgress: ({ stage }) => heard.push(stage) });
    expect([...new Set(heard)]).toEqual(stages);
    expect(heard.length).toBeGreaterThan(20);
    for (const stage of stages) {
      const signal = { aborted: false };
      const onProgress = (progress) => Object.assign(signal, { aborted: progress.stage === stage });
      expectRefusal(() => call(rows, { signal, onProgress }), "aborted", stage);
    }
  });

  it("has a kernel whose plain twin gives the same bits", () => {
    const random = createRandom(1);
    const start = Float64Array.from({ length: 20 * LANES }, () => random.normal());
    const { functions, buffer } = lanesWorkspace(8 * 21 * LANES);
    const plain = new ArrayBuffer(8 * 21 * LANES);
    const [first, second] = [
      [functions, buffer],
      [lanesPlain(plain), plain],
    ].map(([kernel, memory]) => {
      new Float64Array(memory).set(start);
      new Int32Array(memory).set([0, 2, 2, 5, 0, 2, 2, 1, 0], 40 * LANES);
      kernel.multiplyRows(3, 40 * LANES, 40 * LANES + 4, 0, LANES, 4 * LANES);
      kernel.addDots(3, LANES, 4 * LANES, 7 * LANES);
      kernel.combine(3, LANES, 7 * LANES, 4 * LANES, 8 * LANES);
      return new Float64Array(memory).slice(0, start.length);
    });
    expect(first).toEqual(second);
    expect(first).not.toEqual(start);
  });
});
