import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { column } from "../../src/data/index.ts";
import { fitLogisticTracing, predictLogisticTracing } from "../../src/methods/afm/index.ts";
import {
  aTracingLearner,
  dueTime,
  freshChance,
  predictTracing,
  startTracing,
  updateTracing,
} from "../../src/methods/tracing/live.ts";
import { readTracingAnswer, readTracingStep } from "../../src/methods/tracing/row.ts";
import { rebuildLearners } from "../../src/methods/tutor/index.ts";
import { messyRows } from "../afm/logs.ts";
import { deepFreeze, expectClose, expectRefusal } from "../support/assertions.ts";
import { DAY, tutorRows, withDates } from "./logs.ts";

const rows = tutorRows();
const model = deepFreeze(fitLogisticTracing(rows));
const later = tutorRows({ seed: 1, students: 3 });
function updateTracingByRow(fitted, learner, row) {
  const answer = readTracingAnswer(fitted, row);
  return answer ? updateTracing(fitted, learner, answer.step, answer.isRight) : learner;
}
const learn = (fitted, log, from = startTracing()) =>
  log.reduce((learner, row) => updateTracingByRow(fitted, learner, row), from);
const own = later.filter(({ student }) => student === "s0");

/** Each learner is frozen and goes through JSON at every answer. */
function expectAsInBatch(fitted, log) {
  const learners = new Map();
  const live = log.map((row) => {
    const learner = deepFreeze(learners.get(row.student) ?? startTracing());
    learners.set(row.student, JSON.parse(JSON.stringify(updateTracingByRow(fitted, learner, row))));
    const answer = readTracingAnswer(fitted, row);
    return answer && predictTracing(fitted, learner, answer.step);
  });
  expect(live).toEqual(column(predictLogisticTracing(fitted, log), "pCorrect"));
  const rebuilt = Object.entries(rebuildLearners(fitted, log)).map(([student, { memory }]) => [
    student,
    memory.history,
  ]);
  for (const [student, learner] of rebuilt) expect(learner).toEqual(learners.get(student));
  expect(rebuilt.map(([, learner]) => aTracingLearner().check(learner)).filter(Boolean)).toEqual([]);
}

describe("live predictions equal those of a whole log", () => {
  it("with retries and times, and with new skills and items", () => {
    expectAsInBatch(model, later);
    expectAsInBatch(
      model,
      later.map((row, at) => (at % 5 ? row : { ...row, item: "__proto__", skill: ["new", "k1"] })),
    );
    expectAsInBatch(fitLogisticTracing(withDates(later)), withDates(later));
  });

  it("where times are missing or go back", () => {
    const times = (row, at) => (at % 9 === 0 ? null : row.time - (at % 17 === 0 ? DAY : 0));
    expectAsInBatch(
      model,
      later.map((row, order) => ({ ...row, order, time: times(row, order) })),
    );
  });

  it.each(["pfa", "best"])("on messy logs, under %s", (preset) => {
    const property = fc.property(fc.nat(), (seed) =>
      expectAsInBatch(fitLogisticTracing(messyRows(seed), { preset }), messyRows(seed + 1)),
    );
    fc.assert(property, { seed: 3, numRuns: 15 });
  });

  it("under the log's own names, codes, attempts and skill model", () => {
    const log = later.map(({ student, item, correct, time, tries }) => ({
      student,
      step: item,
      result: correct ? "OK" : "NO",
      at: time,
      tries,
    }));
    const skillModel = Array.from({ length: 20 }, (_, at) => ({
      item: `q${at % 16}`,
      skill: at === 5 ? null : `k${at % 3}`,
    }));
    const answerCodes = { right: ["OK"], wrong: ["NO"] };
    const options = {
      item: "step",
      correct: "result",
      time: "at",
      attempt: "tries",
      answerCodes,
      skillModel,
    };
    expectAsInBatch(fitLogisticTracing(log, options), log);
  });

  it("for a model of version 1", () => {
    const { model: first, inputs } = JSON.parse(readFileSync("test/saved/logistic-tracing-1.json", "utf8"));
    expectAsInBatch(first, inputs.log);
  });

  it("past the items that a learner remembers", () => {
    const long = Array.from({ length: 400 }, (_, at) => ({
      ...own[at % own.length],
      item: `q${(at * 7) % 130}`,
      time: at,
    }));
    expectAsInBatch(model, long);
    expect(learn(model, long).items).toHaveLength(100);
  });
});

describe("a learner", () => {
  const practiced = learn(
    model,
    own.map((row, at) => ({ ...row, item: `q${at % 16}`, skill: `k${(at % 16) >> 2}`, correct: 1 })),
  );
  const now = Number(practiced.time);

  it("goes on under a refitted model, nearly as if it had been rebuilt", () => {
    const refit = fitLogisticTracing([
      ...rows,
      ...later.map((row) => ({ ...row, student: `new ${row.student}`, skill: `${row.skill}~~a` })),
    ]);
    const [kept, rebuilt] = [model, refit].map((fitted) => freshChance(refit, learn(fitted, own), "k2"));
    expectClose(kept, rebuilt, 0.01);
  });

  it("falls due when the chance of a fresh try reaches the threshold", () => {
    const [high, low] = [now, now + 365 * DAY].map((time) => freshChance(model, practiced, "k2", time));
    expect(high).toBeGreaterThan(low + 0.02);
    const due = dueTime(model, practiced, "k2", (high + low) / 2);
    expectClose(freshChance(model, practiced, "k2", due), (high + low) / 2, 1e-8);
    expect(dueTime(model, practiced, "k2", low - 0.01)).toBeNull();
    expect(dueTime(model, practiced, "k2", 0.9999)).toBeLessThanOrEqual(now);
    expect(dueTime(model, practiced, "unseen", 0.9999)).toBeNull();
  });

  it("starts from a placement test, which answers then outweigh", () => {
    expect(Math.abs(Number(model.abilitySd) - 0.7)).toBeLessThan(0.2);
    const logit = (learner) => -Math.log(1 / freshChance(model, learner, "k0") - 1);
    const lead = (log) => logit(learn(model, log, startTracing(1))) - logit(learn(model, log));
    expectClose(lead([]), model.abilitySd);
    expect(lead(own)).toBeGreaterThan(0);
    expect(lead(own)).toBeLessThan(lead([]) / 4);
  });

  it("is found damaged whichever field is lost", () => {
    for (const key of Object.keys(practiced))
      expect(aTracingLearner().check({ ...practiced, [key]: undefined }), key).toBeDefined();
    expect(aTracingLearner().check({ ...practiced, tallies: practiced.tallies.slice(1) })).toBeDefined();
  });

  it("refuses a row that cannot be read", () => {
    expectRefusal(() => readTracingStep(model, { item: "q1" }), "missing-value", "skill");
    expectRefusal(() => readTracingStep(model, { skill: "k0", item: {} }), "invalid-option", "item");
    expectRefusal(() => learn(model, [{ ...own[0], correct: 2 }]), "invalid-value", "correct");
    expectRefusal(() => learn({ ...model, items: [] }, own), "invalid-model", "damaged");
  });
});
