import { describe, expect, it } from "vitest";
import { column, toRows } from "../../src/data/index.ts";
import {
  crossValidateBkt,
  fitBkt,
  fitContextualBkt,
  masteryBkt,
  predictBkt,
  startBkt,
  traceBkt,
  updateBkt,
} from "../../src/methods/bkt/index.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import { PARAMS, simulateRows } from "./support.ts";

const rows = simulateRows({ students: 30, skills: { a: PARAMS, b: PARAMS }, seed: 1 });
const contextual = fitContextualBkt(rows, { features: ["hints"] });

it("keeps the unknown state through a thousand right answers in a fit by level", () => {
  const answers = [...Array(1000).fill(1), ...Array(1200).fill(0)];
  const log = answers.map((correct) => ({ student: "s", skill: "a", item: "q", correct }));
  const [skill] = fitBkt(log, { guessSlipBy: "item", fixed: PARAMS }).skills;
  expectClose(skill.logLikelihood, traceBkt(PARAMS, answers).logLikelihood, 1e-6);
});

it("passes along the columns that a prediction does not use, whatever they hold", () => {
  const log = [
    { student: "12", skill: "a", correct: 1, typed: 3, device: { os: "x" } },
    { student: "12", skill: "a", correct: false, typed: "x + 1", device: null },
  ];
  const predicted = predictBkt(fitBkt(rows), log);
  expect(toRows(predicted)).toMatchObject([
    { student: "12", typed: "3" },
    { student: "12", typed: "x + 1" },
  ]);
  expect(predicted.notes[0].message).toContain('"device"');
});

describe("a contextual model", () => {
  it("refuses a log that repeats each step once per skill, whose copies would predict each other", () => {
    const repeated = rows.flatMap((row) => [row, { ...row, skill: "c" }]);
    expectRefusal(() => fitContextualBkt(repeated), "ambiguous-data", "row 2 repeats row 1", "a~~b");
    expectRefusal(() => crossValidateBkt(repeated, { contextual: true }), "ambiguous-data", "repeat");
    expect(fitBkt(repeated).skills).toHaveLength(3);
  });

  it("takes separate answers that happen to share an item and an order", () => {
    const paired = rows.flatMap((row, at) => [row, { ...row, skill: "c", correct: at % 2 }]);
    expect(fitContextualBkt(paired).skills).toHaveLength(3);
  });

  it("refuses the answers as a feature in any spelling", () => {
    expectRefusal(() => fitContextualBkt(rows, { features: ["Correct"] }), "invalid-option", "answer itself");
  });

  it("takes a live answer without features as a typical one", () => {
    const update = (more) => updateBkt(contextual, startBkt(contextual), { skill: "a", correct: 1, ...more });
    expect(update({})).toEqual(update({ features: { hints: contextual.featureMeans[0] } }));
  });
});

describe("saved models and states", () => {
  it("refuses limits and counts below zero", () => {
    const damaged = { ...contextual, limits: { ...contextual.limits, sum: -5 } };
    expect(() => predictBkt(damaged, rows)).toThrow(/limits\.sum/);
    const state = updateBkt(contextual, startBkt(contextual), { skill: "a", correct: 1 });
    const habits = { ...state.habits, history: state.habits.history.with(0, -5) };
    expect(() => masteryBkt(contextual, { ...state, habits })).toThrow(/negative count/);
  });

  it("takes null for no shifts by student", () => {
    const model = fitBkt(rows);
    const predict = (studentShifts) => column(predictBkt({ ...model, studentShifts }, rows), "pCorrect");
    expect(predict(null)).toEqual(predict(undefined));
  });
});
