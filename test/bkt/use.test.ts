import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { column, toRows } from "../../src/data/index.ts";
import {
  createBkt,
  crossValidateBkt,
  diagnoseBkt,
  explainBkt,
  fitBkt,
  fitBktDetector,
  fitContextualBkt,
  labelGuessAndSlip,
  masteryBkt,
  practiceBkt,
  predictBkt,
  predictBktDetector,
  startBkt,
  summarizeBktStudents,
  traceBkt,
  updateBkt,
} from "../../src/methods/bkt/index.ts";
import { scorePredictions } from "../../src/model/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { enumeratePaths, logOf, PARAMS, simulateRows, totalOf } from "./support.ts";

const CONTEXT = { duration: "duration", hints: "hints" };
const course = {
  students: 150,
  skills: { a: PARAMS, b: { ...PARAMS, learn: 0.25 } },
  studentSpread: 0.8,
  gaming: 0.2,
};
const [rows, fresh] = [1, 2].map((seed) => simulateRows({ ...course, seed }));
const standard = fitBkt(rows);
const contextual = fitContextualBkt(rows, CONTEXT);
const given = createBkt({ skills: { a: PARAMS, b: { ...PARAMS, prior: 0.9 } } });

describe("live tracing", () => {
  it("a step with two skills updates both, and is predicted by their mean", () => {
    const [row] = toRows(predictBkt(given, [{ student: 1, skill: "b~~a", correct: 1 }]));
    const [a, b] = given.skills.map((skill) => traceBkt(skill, [1]));
    expectClose([row.pCorrect, row.knownAfter], [(a.pCorrect[0] + b.pCorrect[0]) / 2, a.knownAfter[0]]);
    const state = updateBkt(given, startBkt(given), { skill: ["a", "b"], correct: true });
    expectClose(
      masteryBkt(given, state).map(({ known }) => known),
      [a.knownAfter[0], b.knownAfter[0]],
    );
  });

  it("a state goes on working with a refitted model that has other skills, or is of another kind", () => {
    const state = updateBkt(contextual, startBkt(contextual), { skill: "a~~b", correct: 1, duration: 4 });
    const refitted = createBkt({ skills: { 0: PARAMS, b: PARAMS } });
    const { known } = masteryBkt(contextual, state)[1];
    const next = updateBkt(refitted, state, { skill: "b", correct: 0 });
    expectClose(
      masteryBkt(refitted, next).map((entry) => entry.known),
      [0.3, traceBkt({ ...PARAMS, prior: known }, [0]).knownAfter[0]],
    );
    expect(masteryBkt(contextual, updateBkt(contextual, next, { skill: "b", correct: 1 }))[1].answers).toBe(
      3,
    );
  });

  it("a state that is certain survives JSON", () => {
    const model = createBkt({ skills: { a: { ...PARAMS, guess: 0 } } });
    const state = updateBkt(model, startBkt(model), { skill: "a", correct: 1 });
    expectPlainData(state);
    expect(masteryBkt(model, updateBkt(model, state, { skill: "a", correct: 0 }))[0].known).toBe(1);
  });

  it("refuses damaged models, states and answers", () => {
    const state = startBkt(given);
    const answer = { skill: "a", correct: 1 };
    const models = [
      null,
      { ...given, version: 2 },
      { ...given, skills: [{ skill: "a" }] },
      { ...given, skills: [null] },
      { ...contextual, slip: {} },
    ];
    for (const model of models) {
      expectRefusal(() => updateBkt(model, state, answer), "invalid-model");
      expectRefusal(() => predictBkt(model, rows), "invalid-model");
    }
    for (const damaged of [
      JSON.stringify(state),
      { ...state, skills: [{ skill: "a", answers: 1, logOdds: null }] },
    ]) {
      expectRefusal(() => updateBkt(given, damaged, answer), "invalid-model");
    }
    expectRefusal(() => updateBkt(given, state, { skill: "a" }), "invalid-value", "correct");
    expectRefusal(() => updateBkt(given, state, { correct: 1 }), "missing-value", "skill");
    expectRefusal(() => updateBkt(given, state, null), "invalid-option", "answer");
    expectRefusal(() => updateBkt(given, state, { ...answer, skill: {} }), "invalid-option", "skill");
    expectRefusal(() => updateBkt(contextual, state, { ...answer, hints: -1 }), "invalid-option", "hints");
  });

  it("expected practice equals that of simulated students", () => {
    for (const params of [PARAMS, { prior: 0.1, learn: 0.05, guess: 0.4, slip: 0.25, forget: 0.005 }]) {
      const random = createRandom(1);
      const lengths = Array.from({ length: 5000 }, () => {
        let isKnown = random.uniform() < params.prior;
        let belief = params.prior;
        let answers = 0;
        for (; belief < 0.95; answers++) {
          const isRight = random.uniform() < (isKnown ? 1 - params.slip : params.guess);
          [belief] = traceBkt({ ...params, prior: belief }, [isRight]).knownAfter;
          isKnown = isKnown ? random.uniform() >= (params.forget ?? 0) : random.uniform() < params.learn;
        }
        return answers;
      });
      const model = createBkt({ skills: { a: params } });
      expectClose(
        practiceBkt(model, startBkt(model))[0].practice,
        lengths.reduce((sum, length) => sum + length) / 5000,
        0.03,
      );
    }
  });

  it("practice is 0 after mastery, and null where mastery is out of reach", () => {
    const model = createBkt({
      skills: { a: { ...PARAMS, prior: 0.99 }, b: { ...PARAMS, learn: 0 }, c: { ...PARAMS, forget: 0.2 } },
    });
    const right = { skill: "a", correct: 1 };
    expect(
      practiceBkt(model, updateBkt(model, updateBkt(model, startBkt(model), right), right)).map(
        ({ practice, reachable }) => [practice, reachable],
      ),
    ).toEqual([
      [0, true],
      [null, false],
      [null, false],
    ]);
  });
});

describe("contextual guess and slip", () => {
  it("labels are posteriors over hidden paths, with forgetting too", () => {
    const params = { ...PARAMS, forget: 0.1 };
    const answers = [0, 1, 1, 0, 1, 0];
    const posteriors = answers.slice(2).map((_, at) => {
      const paths = enumeratePaths(params, answers.slice(0, at + 3));
      return totalOf(paths.filter(({ states }) => states[at])) / totalOf(paths);
    });
    expectClose(labelGuessAndSlip(params, answers).knownGivenOwnAndNextTwo, posteriors);
    const explained = toRows(
      explainBkt(createBkt({ skills: { a: params } }), logOf([answers.join("")])),
    ).slice(0, -2);
    expectClose(
      explained.map(({ pGuess, pSlip, correct }) => (correct ? 1 - pGuess : pSlip)),
      posteriors,
    );
  });

  it("predicts new students, and their hidden knowledge, better than standard tracing", () => {
    const score = (model, options) => scorePredictions(predictBkt(model, fresh), options);
    expect(score(contextual).auc).toBeGreaterThan(score(standard).auc + 0.01);
    const hidden = { observed: "known", predicted: "knownBefore" };
    expect(score(contextual, hidden).logLoss).toBeLessThan(score(standard, hidden).logLoss);
    expectClose(
      contextual.logLikelihood,
      -scorePredictions(predictBkt(contextual, rows)).logLoss * rows.length,
    );
  });

  it("takes a wrong answer after a hint for ignorance, and one at a knower's pace for a slip", () => {
    const pSlip = (action) =>
      column(
        explainBkt(contextual, [{ student: 1, order: 1, skill: "a", correct: 0, ...action }]),
        "pSlip",
      )[0];
    expect(pSlip({ duration: 9, hints: 0 })).toBeGreaterThan(1.2 * pSlip({ duration: 30, hints: 1 }));
  });

  it("offers the published labels, which fit worse", () => {
    const published = fitContextualBkt(rows, { ...CONTEXT, form: "published" });
    expect(published.logLikelihood).toBeLessThan(contextual.logLikelihood);
    expect(crossValidateBkt(rows, { form: "published", folds: 2 })).toMatchObject({
      contextual: true,
      rows: rows.length,
    });
  });
});

describe("discovery with the model", () => {
  it("finds the skills that are already known or badly taught", () => {
    const skills = {
      fine: { ...PARAMS, learn: 0.2 },
      known: { ...PARAMS, prior: 0.97 },
      stuck: { ...PARAMS, learn: 0.005 },
    };
    const log = [
      ...simulateRows({ students: 500, skills }),
      { student: "s1", skill: "rare", correct: 1, order: 99 },
    ];
    const diagnosis = diagnoseBkt(fitBkt(log), log);
    expect(diagnosis.skills.map(({ verdict }) => verdict)).toEqual([
      "good",
      "alreadyKnown",
      "tooLittleData",
      "badlyTaught",
    ]);
    expectPlainData(diagnosis);
  });

  it("seldom blames a sound skill that few students have met", () => {
    const skills = Object.fromEntries(Array.from({ length: 100 }, (_, skill) => [skill, PARAMS]));
    const log = simulateRows({ students: 12, skills, answers: 4 });
    const verdicts = diagnoseBkt(fitBkt(log, { shrinkage: 0 }), log).skills.map(({ verdict }) => verdict);
    expect(verdicts.filter((verdict) => verdict === "uncertain").length).toBeGreaterThan(10);
    expect(verdicts.filter((verdict) => verdict === "badlyTaught").length).toBeLessThan(5);
  });

  it("does not call a skill good on a learning rate that it borrowed from the others", () => {
    const quick = Object.fromEntries(["a", "b", "c"].map((skill) => [skill, { ...PARAMS, learn: 0.4 }]));
    const flat = logOf(
      ["10", "01", "00", "11"].flatMap((text) => [text, text, text]),
      "flat",
    );
    const log = [
      ...simulateRows({ students: 100, skills: quick }),
      ...flat.map((row, order) => ({ ...row, order, item: order })),
    ];
    const { skills } = diagnoseBkt(fitBkt(log), log);
    expect(skills[3].learn).toBeGreaterThan(0.05);
    expect(skills.map(({ verdict }) => verdict)).toEqual(["good", "good", "good", "uncertain"]);
  });

  it("counts practice after mastery, and draws the learning curve", () => {
    // Three right answers give 0.98, so the fourth and fifth are wasted.
    const log = logOf(["11111", "00"]).map((row) => ({ ...row, seconds: 10 }));
    const [skill] = diagnoseBkt(given, log, { duration: "seconds" }).skills;
    expect(skill).toMatchObject({
      students: 2,
      answers: 7,
      masteredStudents: 1,
      wastedAnswers: 2,
      wastedTime: 20,
    });
    expectClose(Object.values(skill.curve[0]), [1, 2, 0.5, 0.41, 0.3]);
  });

  const session = [
    [0, 1, 0],
    [0, 20, 1],
    [1, 20, 0],
    [1, 900, 0],
    [1, 20, 0],
    [1, null, 0],
    [1, 1, 0],
    [0, 20, 2],
  ].map(([correct, duration, hints]) => ({ student: 7, skill: "a", correct, duration, hints }));

  it("flags rapid guesses, idle spells and needless help", () => {
    const explained = explainBkt(given, session, CONTEXT);
    expect(column(explained, "rapidGuess")).toEqual([1, 0, 0, 0, 0, null, 0, 0]);
    expect(column(explained, "idle")).toEqual([0, 0, 0, 1, 0, null, 0, 0]);
    expect(column(explained, "needlessHelp")).toEqual([0, 0, 0, 0, 0, 0, 0, 1]);
    expect(explainBkt(given, session).names).not.toContain("idle");
    expectRefusal(() => explainBkt(given, session, { idleAbove: 60 }), "invalid-option", "duration");
  });

  it("summarizes students onto a roster", () => {
    const roster = [
      { student: "8", grade: 50 },
      { student: "7", grade: 70 },
    ];
    const [absent, present] = toRows(summarizeBktStudents(given, session, { ...CONTEXT, roster }));
    expect(absent).toMatchObject({ grade: 50, answers: 0, skillsMastered: 0, meanKnown: null });
    expect(present).toMatchObject({ grade: 70, answers: 8, skillsPracticed: 1 });
    const final = traceBkt(
      PARAMS,
      session.map(({ correct }) => correct),
    ).knownAfter.at(-1);
    expectClose(
      [present.shareCorrect, present.idleRate, present.needlessHelpRate, present.meanKnown],
      [5 / 8, 1 / 7, 1 / 8, final],
    );
    expectRefusal(
      () => summarizeBktStudents(given, session, { roster: [{ student: "007" }] }),
      "unmatched-ids",
      '"7"',
    );
    expectRefusal(
      () => summarizeBktStudents(given, session, { roster: [...roster, ...roster] }),
      "duplicate-name",
    );
  });

  it("trains a detector from partly labeled actions, and applies it to new students", () => {
    const labeled = rows.map((row, at) => ({ ...row, gaming: at % 2 ? row.gaming : null }));
    const detector = fitBktDetector(standard, labeled, { label: "gaming", ...CONTEXT });
    expectPlainData(detector);
    expect(detector.validation.auc).toBeGreaterThan(0.95);
    const detected = predictBktDetector(JSON.parse(JSON.stringify(detector)), fresh);
    expect(scorePredictions(detected, { observed: "gaming", predicted: "pDetected" }).auc).toBeGreaterThan(
      0.95,
    );
    const rates = column(summarizeBktStudents(standard, fresh, { detectors: [detector] }), "gamingRate");
    expectClose(
      rates.reduce((sum, rate) => sum + rate) / 150,
      fresh.filter(({ gaming }) => gaming).length / fresh.length,
      0.015,
    );
  });

  it("a detector of random labels validates at chance, and one of a constant label is refused", () => {
    const random = createRandom(1);
    const noisy = rows.map((row) => ({ ...row, noise: random.below(2), never: 0 }));
    expect(fitBktDetector(contextual, noisy, { label: "noise" }).validation.auc).toBeLessThan(0.54);
    expectRefusal(() => fitBktDetector(contextual, noisy, { label: "never" }), "too-few-rows", '"never"');
  });
});
