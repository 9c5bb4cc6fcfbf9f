import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { simulateTutor } from "../../src/io/simulate/tutor.ts";
import { createEvaluation, evaluateLikelihood } from "../../src/methods/bkt/fitting/likelihood.ts";
import { tallySequences } from "../../src/methods/bkt/fitting/sequences.ts";
import { crossValidateBkt, fitBkt, mergeBkt, predictBkt, traceBkt } from "../../src/methods/bkt/index.ts";
import { scorePredictions } from "../../src/model/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { enumeratePaths, logOf, PARAMS, sequencesOf, simulateRows, totalOf } from "./support.ts";

const NAMES = ["prior", "learn", "guess", "slip"];
const rate = fc.double({ min: 0.02, max: 0.98, noNaN: true });
const someAnswers = fc.array(fc.constantFrom(0, 1), { minLength: 1, maxLength: 7 });
const rows = simulateRows({ students: 80, skills: 4, seed: 2 });
const tracedLikelihood = (model, log) => -scorePredictions(predictBkt(model, log)).logLoss * model.rows;

describe("the likelihood", () => {
  it("traceBkt equals the sum over hidden paths", () => {
    const params = fc.record({ prior: rate, learn: rate, guess: rate, slip: rate, forget: rate });
    const agrees = (given, answers) => {
      const paths = enumeratePaths(given, answers);
      const trace = traceBkt(given, answers);
      expectClose(trace.logLikelihood, Math.log(totalOf(paths)));
      expectClose(
        trace.knownGivenAnswer.at(-1),
        totalOf(paths.filter(({ states }) => states.at(-1))) / totalOf(paths),
      );
    };
    fc.assert(fc.property(params, someAnswers, agrees), { seed: 1 });
  });

  it("the one-pass value, gradient and Hessian equal path sums and finite differences", () => {
    const agrees = (point, answers, count) => {
      const sequences = {
        answers: Uint8Array.from(answers),
        starts: Int32Array.of(0, answers.length),
        counts: Float64Array.of(count),
      };
      const problem = {
        sequences,
        tally: tallySequences(sequences),
        shrinkage: { center: [0.2, 0.3, 0.4, 0.5], strength: 2 },
      };
      const at = (moved, step) => {
        const evaluation = createEvaluation();
        evaluation.point.set(point.map((value, i) => (i === moved ? value + step : value)));
        evaluateLikelihood(problem, evaluation);
        return evaluation;
      };
      const here = at(0, 0);
      const [prior, learn, guess, slip] = point;
      expectClose(
        here.logLikelihood,
        count * Math.log(totalOf(enumeratePaths({ prior, learn, guess, slip }, answers))),
      );
      for (let i = 0; i < 4; i++) {
        const [above, below] = [at(i, 1e-6), at(i, -1e-6)];
        expectClose(here.gradient[i], (above.value - below.value) / 2e-6, 1e-5);
        expectClose(
          here.information.subarray(4 * i, 4 * i + 4),
          below.gradient.map((slope, j) => (slope - above.gradient[j]) / 2e-6),
          1e-5,
        );
      }
    };
    fc.assert(
      fc.property(fc.tuple(rate, rate, rate, rate), someAnswers, fc.integer({ min: 1, max: 3 }), agrees),
      { seed: 2 },
    );
  });

  it("every variant reports the likelihood of its own predictions", () => {
    const log = rows.map((row) => ({ ...row, group: row.student.length }));
    const variants = [
      {},
      { forget: true },
      { fixed: { forget: 0.1 } },
      { shrinkage: 10 },
      { forget: true, shrinkage: 10 },
      { guessSlipBy: "item", levelShrinkage: 0 },
      { learnBy: "item", forget: true },
      { priorBy: "group" },
      { priorBy: "student" },
    ];
    for (const options of variants) {
      const model = fitBkt(log, options);
      expectClose(model.logLikelihood, tracedLikelihood(model, log), 1e-8, JSON.stringify(options));
      expectPlainData(model);
    }
  });

  it("on tiny logs, no point of a grid beats the fit", () => {
    const grid = [0.01, 0.3, 0.7, 0.99];
    const points = grid.flatMap((prior) =>
      grid.flatMap((learn) =>
        grid.flatMap((g) => grid.map((s) => ({ prior, learn, guess: g / 2, slip: s / 2 }))),
      ),
    );
    const isBest = (students) => {
      const likelihood = (params) =>
        students.reduce((sum, answers) => sum + traceBkt(params, answers).logLikelihood, 0);
      const [fit] = fitBkt(logOf(students.map((answers) => answers.join(""))), { shrinkage: 0 }).skills;
      expect(fit.flags).not.toContain("not-converged");
      expect(fit.logLikelihood).toBeGreaterThan(Math.max(...points.map(likelihood)) - 1e-3);
    };
    fc.assert(fc.property(fc.array(someAnswers, { minLength: 1, maxLength: 6 }), isBest), {
      seed: 3,
      numRuns: 60,
    });
  });
});

describe("estimates", () => {
  for (const forget of [0, 0.08]) {
    it(`with forgetting of ${forget}, 95% intervals cover the truth about that often`, () => {
      const truth = { ...PARAMS, learn: 0.2, forget };
      const skills = Object.fromEntries(Array.from({ length: 50 }, (_, skill) => [skill, truth]));
      const model = fitBkt(simulateTutor({ students: 300, skills, answers: 8 }).log, {
        forget: forget > 0,
        starts: 2,
      });
      const names = forget > 0 ? [...NAMES, "forget"] : NAMES;
      const errors = model.skills.flatMap((fit) =>
        names.map((name) => Math.abs(fit[name] - truth[name]) / fit.se[name]),
      );
      const coverage = errors.filter((error) => error < 1.96).length / errors.length;
      expect(coverage).toBeGreaterThan(0.9);
      expect(coverage).toBeLessThan(0.99);
    });
  }

  it("holds fixed parameters exactly, and fits the rest", () => {
    const model = fitBkt(rows, { fixed: { slip: 0.1, learn: 0 }, fixedBySkill: { skill2: { slip: 0.2 } } });
    expect(model.skills.map(({ slip, learn, se }) => [slip, learn, se.slip])).toEqual(
      [0.1, 0.2, 0.1, 0.1].map((slip) => [slip, 0, null]),
    );
    expect(model.parameters).toBe(8);
    expectRefusal(() => fitBkt(rows, { fixedBySkill: { skil2: {} } }), "unknown-name", "skill2");
  });

  it("shrinkage predicts better where skills have little data", () => {
    const { log } = simulateTutor({ students: 10, skills: 30, answers: 5 });
    expect(crossValidateBkt(log).logLoss).toBeLessThan(
      crossValidateBkt(log, { shrinkage: 0 }).logLoss - 0.02,
    );
  });

  it("recovers rates by item, by resource and by group", () => {
    const simulate = (params, seed) =>
      simulateRows({ students: 1500, skills: { a: { ...PARAMS, ...params } }, answers: 8, seed });
    const mixed = (low, high) =>
      [low, high].flatMap((params, level) =>
        simulate(params, level).map((row) => ({ ...row, student: `${level}${row.student}`, level })),
      );
    const levelsOf = (log, options) => fitBkt(log, options).skills[0].levels;
    const { guess, slip } = levelsOf(mixed({ guess: 0.1, slip: 0.2 }, { guess: 0.35, slip: 0.05 }), {
      guessSlipBy: "level",
    });
    expectClose([guess[0], guess[1], slip[0], slip[1]], [0.1, 0.35, 0.2, 0.05], 0.03);
    expectClose(
      Object.values(levelsOf(mixed({ learn: 0.05 }, { learn: 0.3 }), { learnBy: "level" }).learn),
      [0.05, 0.3],
      0.03,
    );
    expectClose(
      Object.values(levelsOf(mixed({ prior: 0.1 }, { prior: 0.7 }), { priorBy: "level" }).prior),
      [0.1, 0.7],
      0.04,
    );
  });

  it("priors per student tell those who start ahead", () => {
    const cohort = (prior, mark) => {
      const skills = Object.fromEntries(
        Array.from({ length: 12 }, (_, skill) => [skill, { ...PARAMS, prior }]),
      );
      return simulateRows({ students: 30, skills, seed: mark }).map((row) => ({
        ...row,
        student: mark + row.student,
      }));
    };
    const { studentShifts } = fitBkt([...cohort(0.1, "low"), ...cohort(0.9, "high")], { priorBy: "student" });
    for (const [student, shift] of Object.entries(studentShifts))
      expect(shift > 0, student).toBe(student.startsWith("high"));
  });
});

describe("work in parts", () => {
  it("sequences with counts give the same model as the log", () => {
    const counts = ["skill4", "skill2", "skill3", "skill1"].flatMap((skill) => {
      const texts = sequencesOf(rows, skill).map((answers) => answers.join(""));
      return [...new Set(texts)].map((answers) => ({
        skill,
        answers,
        count: texts.filter((text) => text === answers).length,
      }));
    });
    for (const options of [{}, { forget: true, shrinkage: 3 }])
      expect(fitBkt(counts, options)).toEqual(fitBkt(rows, options));
    expectRefusal(() => fitBkt([{ skill: "a", answers: "012", count: 1 }]), "invalid-value", '"012"');
    expectRefusal(() => fitBkt([{ skill: "a", answers: "01", count: 0.5 }]), "invalid-value", '"count"');
    expectRefusal(() => fitBkt(counts, { guessSlipBy: "item" }), "unsupported");
  });

  it("parts split by skill merge into the serial fit", () => {
    const halves = [
      ["skill3", "skill2"],
      ["skill4", "skill1"],
    ];
    for (const options of [{ seed: 4 }, { shrinkage: 5, forget: true }, { guessSlipBy: "item" }]) {
      const parts = halves.map((skills) => JSON.parse(JSON.stringify(fitBkt(rows, { ...options, skills }))));
      expect(mergeBkt(parts)).toEqual(fitBkt(rows, options));
    }
    const parts = halves.map((skills) =>
      fitBkt(
        rows.filter(({ skill }) => skills.includes(skill)),
        { shrinkage: 0 },
      ),
    );
    expect(mergeBkt(parts)).toEqual(fitBkt(rows, { shrinkage: 0 }));
    expectRefusal(() => mergeBkt([parts[0], parts[0]]), "duplicate-name", "skill2");
  });

  it("reports progress and stops when aborted", () => {
    const signal = { aborted: false };
    const seen = [];
    const onProgress = ({ done, total }) => {
      signal.aborted = seen.push([done, total]) === 2;
    };
    expectRefusal(() => fitBkt(rows, { onProgress, signal }), "aborted");
    expect(seen).toEqual([
      [0, 4],
      [1, 4],
    ]);
  });
});
