import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { column, toRows } from "../../src/data/index.ts";
import {
  createBkt,
  crossValidateBkt,
  explainBkt,
  fitBkt,
  fitContextualBkt,
  labelGuessAndSlip,
  masteryBkt,
  predictBkt,
  startBkt,
  traceBkt,
  updateBkt,
} from "../../src/methods/bkt/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { logOf, PARAMS, sequencesOf, simulateRows } from "./support.ts";

const CONTEXT = { duration: "duration", hints: "hints" };
const rows = deepFreeze(simulateRows({ students: 60, skills: 3, studentSpread: 1, seed: 1 }));
const repeat = (answer, times) => new Array(times).fill(answer);

describe("Bayesian knowledge tracing", () => {
  it("Degenerate parameters: default fits keep guess + slip below 1, and the limit can be lifted", () => {
    const inverted = { prior: 0.1, learn: 0.2, guess: 0.85, slip: 0.8 };
    const log = simulateRows({ students: 300, skills: { a: inverted }, studentSpread: 0.5 });
    for (const options of [{}, { forget: true }, { fixed: { guess: 0.7 } }]) {
      const [{ guess, slip, learn, forget }] = fitBkt(log, options).skills;
      expect(guess + slip).toBeLessThan(1);
      expect(learn + forget).toBeLessThanOrEqual(1);
    }
    const [lifted] = fitBkt(log, { maxGuess: 1, maxSlip: 1 }).skills;
    expect(lifted.guess + lifted.slip).toBeGreaterThan(1.4);
    expect(lifted.flags).toContain("degenerate");
    expect(traceBkt({ ...PARAMS, guess: 0.7, slip: 0.6 }, [1]).knownGivenAnswer[0]).toBeLessThan(0.3);
    expectRefusal(() => fitBkt(log, { fixed: { guess: 0.7, slip: 0.6 } }), "invalid-option", "maxGuess");
  });

  it("Degenerate parameters: under a contextual model too, a right answer leaves more mastery than a wrong one", () => {
    const log = simulateRows({
      students: 100,
      skills: { a: { prior: 0.1, learn: 0.2, guess: 0.85, slip: 0.8 } },
      studentSpread: 2,
    });
    const model = fitContextualBkt(log);
    let state = startBkt(model);
    for (const { correct } of log.slice(0, 60)) {
      const [wrong, right] = [0, 1].map((answer) => updateBkt(model, state, { skill: "a", correct: answer }));
      expect(right.skills[0].logOdds).toBeGreaterThan(wrong.skills[0].logOdds);
      state = correct ? right : wrong;
    }
  });

  it("Which probability: predicted, posterior and next prior are labeled", () => {
    const { knownBefore, pCorrect, knownGivenAnswer, knownAfter } = traceBkt(PARAMS, [1]);
    expectClose(
      [knownBefore, pCorrect, knownGivenAnswer, knownAfter],
      [[0.3], [0.41], [0.6585], [0.6927]],
      1e-4,
    );
  });

  it("Long sequences: both states are tracked, and nothing underflows", () => {
    const end = (right, wrong) =>
      traceBkt(PARAMS, [...repeat(1, right), ...repeat(0, wrong)]).knownAfter.at(-1);
    expectClose([end(40, 30), end(40, 60), end(5000, 5000)], [0.9875, 0.1143, 0.1143], 1e-4);
    const log = simulateRows({ students: 2, skills: { a: { ...PARAMS, forget: 0.05 } }, answers: 10_000 });
    for (const options of [{}, { forget: true, starts: 2 }]) {
      const [fit] = fitBkt(log, options).skills;
      const traced = sequencesOf(log, "a").reduce(
        (sum, answers) => sum + traceBkt(fit, answers).logLikelihood,
        0,
      );
      expectClose(fit.logLikelihood, traced, 1e-8);
    }
  });

  it("Long sequences: the fit counts a path that a long run had made all but impossible", () => {
    const answers = [...repeat(1, 1000), ...repeat(0, 2000)];
    const [fit] = fitBkt(logOf([answers.join("")]), { fixed: PARAMS }).skills;
    expectClose(fit.logLikelihood, traceBkt(PARAMS, answers).logLikelihood, 1e-9);
    const relapse = [...repeat(1, 40), ...repeat(0, 60)];
    const byLevel = fitBkt(logOf([relapse.join("")]), { fixed: PARAMS, learnBy: "skill" });
    expectClose(byLevel.logLikelihood, traceBkt(PARAMS, relapse).logLikelihood, 1e-9);
  });

  it("Zero likelihood: an error, not NaN", () => {
    const params = { ...PARAMS, prior: 0, guess: 0 };
    expectRefusal(() => traceBkt(params, [1]), "zero-likelihood", "Answer 1");
    const model = createBkt({ skills: { a: params } });
    expectRefusal(() => predictBkt(model, logOf(["1"])), "zero-likelihood", '"a"');
    expectRefusal(() => updateBkt(model, startBkt(model), { skill: "a", correct: 1 }), "zero-likelihood");
    expectRefusal(
      () => fitBkt(logOf(["10", "01"]), { fixed: { prior: 0, guess: 0 } }),
      "zero-likelihood",
      '"a"',
    );
  });

  it("Order: shuffled rows give the same fit, by order or by time", () => {
    const shuffled = createRandom(3).shuffle([...rows]);
    expect(fitBkt(shuffled)).toEqual(fitBkt(rows));
    const timed = shuffled.map(({ order, ...row }) => ({
      ...row,
      time: new Date(order * 60_000).toISOString(),
    }));
    expect(fitBkt(timed).skills).toEqual(fitBkt(rows).skills);
    expect(fitBkt(shuffled.map((row) => ({ ...row, order: String(row.order) })))).toEqual(fitBkt(rows));
    expect(fitContextualBkt(shuffled, CONTEXT)).toEqual(fitContextualBkt(rows, CONTEXT));
    expect(crossValidateBkt(shuffled)).toEqual(crossValidateBkt(rows));
  });

  it("Coding: 1/2, -1 and 0.5 are refused unless mapped", () => {
    const recoded = (wrong, right) => rows.map((row) => ({ ...row, correct: row.correct ? right : wrong }));
    for (const [wrong, right] of [
      [1, 2],
      [-1, 1],
      [0, 0.5],
      ["no", "yes"],
    ]) {
      expectRefusal(
        () => fitBkt(recoded(wrong, right)),
        "invalid-value",
        '"correct"',
        /row \d+/,
        "answerCodes",
      );
      const model = fitBkt(recoded(wrong, right), { answerCodes: { right: [right], wrong: [wrong] } });
      expect(model.skills).toEqual(fitBkt(rows).skills);
      const stateAfter = (correct) => updateBkt(model, startBkt(model), { skill: "skill1", correct });
      expect(stateAfter(wrong)).toEqual(stateAfter(false));
    }
    expectRefusal(() => traceBkt(PARAMS, [1, 2]), "invalid-value", "Answer 2");
  });

  it("Thin data: the skill is fitted, counted and flagged by name, and spoils no other", () => {
    const thin = [
      ...logOf([..."1110111011"], "once"),
      ...logOf(["111", "11"], "easy"),
      ...logOf(["000", "00"], "hard"),
    ];
    const model = fitBkt([...rows, ...thin.map((row) => ({ ...row, order: 1 }))], { shrinkage: 0 });
    const [easy, hard, once, ...others] = model.skills;
    expect(others).toEqual(fitBkt(rows, { shrinkage: 0 }).skills);
    expect(once).toMatchObject({
      answers: 10,
      flags: ["one-answer-each", "not-identified"],
      se: { learn: null },
    });
    expectClose(traceBkt(once, [1]).pCorrect[0], 0.8, 1e-3);
    expect(easy.flags).toContain("all-right");
    expect(hard.flags).toContain("all-wrong");
    expectClose([easy.logLikelihood, hard.logLikelihood], [0, 0], 1e-3);
    expect(model.notes.find(({ code }) => code === "one-answer-each").message).toContain('"once"');
    expectPlainData(model);
  });

  it("Leakage: nothing about an action, or a later one, changes its prediction", () => {
    const kinds = rows.map((row, at) => ({ ...row, kind: at % 3 ? "typed" : "menu" }));
    const model = fitContextualBkt(kinds, { ...CONTEXT, features: ["kind"] });
    const before = column(predictBkt(model, kinds), "pCorrect");
    for (const change of [
      { correct: 1 - kinds[9].correct },
      { duration: 500 },
      { hints: 1 - kinds[9].hints },
      { kind: "typed" },
    ]) {
      const after = column(predictBkt(model, kinds.with(9, { ...kinds[9], ...change })), "pCorrect");
      expect(after.slice(0, 10)).toEqual(before.slice(0, 10));
      expect(after[10]).not.toBe(before[10]);
    }
  });

  it("Leakage: the answer itself cannot be a level or a feature", () => {
    expectRefusal(() => fitBkt(rows, { priorBy: "correct" }), "invalid-option", "own prediction");
    expectRefusal(() => fitContextualBkt(rows, { features: ["correct"] }), "invalid-option", "features");
  });

  it("Leakage: the last two answers get no label, and are explained from the answers that there are", () => {
    expect(labelGuessAndSlip(PARAMS, [0, 1, 1]).knownGivenNextTwo).toHaveLength(1);
    const explained = explainBkt(createBkt({ skills: { a: PARAMS } }), logOf(["011"]));
    expectClose(column(explained, "pGuess")[2], 1 - traceBkt(PARAMS, [0, 1, 1]).knownGivenAnswer[2]);
  });

  it("Leakage: cross-validation finds no signal in coin flips, however telling the action's own time is", () => {
    const random = createRandom(5);
    const flips = simulateRows({ students: 100, skills: 2 }).map((row) => {
      const correct = random.below(2);
      return { ...row, correct, duration: correct ? 5 : 50, hints: 1 - correct };
    });
    expect(crossValidateBkt(flips, { ...CONTEXT, guessSlipBy: "item" }).auc).toBeLessThan(0.54);
  });

  it("Live use: updates through JSON equal batch tracing, for every kind of model", () => {
    const log = rows.map((row, at) => ({
      ...row,
      kind: at % 3 ? "typed" : "menu",
      skill: at % 7 ? row.skill : ["skill1", "skill2"],
    }));
    const models = [
      fitBkt(log, { forget: true }),
      fitBkt(log, { guessSlipBy: "item", learnBy: "kind", priorBy: "student" }),
      fitContextualBkt(log, { ...CONTEXT, features: ["kind"] }),
    ];
    for (const model of models) {
      let state = startBkt(model, { group: "s1" });
      const batch = toRows(predictBkt(model, log)).filter(({ student }) => student === "s1");
      for (const { skill, correct, duration, hints, item, kind, pCorrect, knownAfter } of batch) {
        const standing = () =>
          masteryBkt(model, state, { item }).filter((entry) => skill.includes(entry.skill));
        expectClose(
          standing().reduce((sum, entry, _, all) => sum + entry.pCorrect / all.length, 0),
          pCorrect,
          1e-12,
        );
        const answer = { skill, correct, duration, hints, item, resource: kind, features: { kind } };
        state = JSON.parse(JSON.stringify(updateBkt(model, deepFreeze(state), answer)));
        expectClose(Math.min(...standing().map(({ known }) => known)), knownAfter, 1e-12);
      }
    }
  });

  it("Live use: a new student gets the prior, and an unknown skill can be refused or skipped", () => {
    const model = fitBkt(rows);
    expect(masteryBkt(model, startBkt(model)).map(({ known }) => known)).toEqual(
      model.skills.map(({ prior }) => prior),
    );
    expectRefusal(
      () => predictBkt(model, logOf(["1"], "skill9"), { unknownSkills: "error" }),
      "unknown-name",
      '"skill9"',
    );
    expect(column(predictBkt(model, logOf(["1"], "skill9"), { unknownSkills: "skip" }), "pCorrect")).toEqual([
      null,
    ]);
  });
});

describe("Tables and input", () => {
  it("Missing cells: refused by column and row, or dropped and counted", () => {
    for (const name of ["student", "correct", "order", "item"]) {
      const holed = rows.with(4, { ...rows[4], [name]: null });
      expectRefusal(() => fitBkt(holed, { guessSlipBy: "item" }), "missing-value", `"${name}"`, "row 5");
      expect(fitBkt(holed, { guessSlipBy: "item", missing: "drop" }).rows).toBe(rows.length - 1);
    }
    const model = fitContextualBkt(rows.with(4, { ...rows[4], duration: null }), CONTEXT);
    expect(model.notes.map(({ code }) => code)).toContain("not-recorded");
  });

  it("Malformed input: named errors", () => {
    expect(() => fitBkt([])).toThrow(expect.objectContaining({ name: "CausalError" }));
    expectRefusal(() => fitBkt("student,skill"), "malformed-data");
    expectRefusal(() => fitBkt(rows, { maxGues: 0.3 }), "unknown-option", "maxGuess");
    expectRefusal(() => fitBkt(rows, { skill: "kc" }), "unknown-column", '"kc"');
    for (const options of [
      { starts: 0 },
      { maxSlip: 0 },
      { forget: 1 },
      { fixed: { learn: 2 } },
      { shrinkage: -1 },
    ]) {
      expectRefusal(() => fitBkt(rows, options), "invalid-option");
    }
    expectRefusal(() => traceBkt(undefined, [1]), "invalid-option", "prior");
    expectRefusal(() => traceBkt(PARAMS, null), "invalid-option", "answers");
    expectRefusal(() => traceBkt({ ...PARAMS, forgets: 0.1 }, [1]), "unknown-option", "forgets");
    expectRefusal(
      () => crossValidateBkt(logOf(["01", "11", "10"])),
      "too-few-rows",
      "3 students cannot fill 5 folds",
    );
    expectRefusal(() => fitContextualBkt(logOf(["01", "11", "10"])), "too-few-rows");
  });

  it("Names are opaque", () => {
    const odd = rows.map((row) => ({
      ...row,
      skill: row.skill === "skill1" ? "__proto__" : "6/4.5",
      item: "__proto__",
    }));
    const model = JSON.parse(JSON.stringify(fitBkt(odd, { guessSlipBy: "item" })));
    expect(model.skills.map(({ skill }) => skill)).toEqual(["6/4.5", "__proto__"]);
    const state = updateBkt(model, startBkt(model), { skill: "__proto__", correct: 1, item: "constructor" });
    expectClose(masteryBkt(model, state)[1].known, traceBkt(model.skills[1], [1]).knownAfter[0]);
  });

  it("Units: the unit of time, and a feature's origin, change no prediction", () => {
    const predict = (scale, offset) => {
      const log = rows.map((row) => ({ ...row, duration: row.duration * scale, level: row.order + offset }));
      return column(predictBkt(fitContextualBkt(log, { ...CONTEXT, features: ["level"] }), log), "pCorrect");
    };
    expectClose(predict(1e6, 1e9), predict(1, 0), 1e-6);
  });

  it("Size: half a million rows", () => {
    const index = Int32Array.from({ length: 500_000 }, (_, row) => row);
    const log = {
      student: index.map((row) => row >> 2),
      skill: index.map(() => 1),
      correct: index.map((row) => row % 3 > 0),
    };
    expect(predictBkt(fitBkt(log), log).rows).toBe(500_000);
  }, 30_000);

  it("Purity: a model predicts the same after a JSON round trip", () => {
    for (const model of [fitBkt(rows, { priorBy: "student" }), fitContextualBkt(rows, CONTEXT)]) {
      expectPlainData(model);
      expect(predictBkt(deepFreeze(JSON.parse(JSON.stringify(model))), rows)).toEqual(
        predictBkt(model, rows),
      );
    }
  });

  it("Seeds: the same seed gives the same folds, and another seed others", () => {
    const score = (seed) => crossValidateBkt(rows, { seed }).rmse;
    expect(score(0)).toBe(crossValidateBkt(rows).rmse);
    expect(score("1")).not.toBe(score("11"));
  });
});
