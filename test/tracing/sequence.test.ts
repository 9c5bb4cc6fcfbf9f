import { describe, expect, it } from "vitest";
import { column } from "../../src/data/index.ts";
import { fitLogisticTracing, predictLogisticTracing } from "../../src/methods/afm/index.ts";
import { mean } from "../../src/numeric/summary.ts";
import { noteOf, shuffled } from "../afm/logs.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { DAY, tutorRows, withDates } from "./logs.ts";

const predict = (model, rows, options = {}) =>
  column(predictLogisticTracing(model, rows, options), "pCorrect");
const train = tutorRows({ students: 200 });
const test = tutorRows({ seed: 1, students: 200 });
const model = fitLogisticTracing(train);
const small = tutorRows({ students: 20 });

/** The mean prediction less the mean true chance, over some held-out answers. */
function biasOf(fitted, isCounted) {
  const errors = predict(fitted, test).map((p, at) => p - test[at].chance);
  return mean(errors.filter((_, at) => isCounted(test[at])));
}

describe("retries and contexts", () => {
  it("learns on which items a retry is easy", () => {
    for (const parity of [0, 1]) {
      const bias = biasOf(model, ({ item, tries }) => tries > 0 && Number(item.slice(1)) % 2 === parity);
      expect(Math.abs(bias)).toBeLessThan(0.03);
    }
  });

  it("learns that one item prepares for another", () => {
    const primed = train.map((row, at) =>
      row.item === "q3" && train[at - 1]?.item === "q8" ? { ...row, correct: 1 } : row,
    );
    const fitted = fitLogisticTracing(primed);
    const following = (item) =>
      predict(
        fitted,
        [item, "q3"].map((name, time) => ({
          ...train.find((row) => row.item === name),
          student: "x",
          correct: 1,
          time,
        })),
      )[1];
    expect(following("q8")).toBeGreaterThan(following("q9") + 0.1);
  });

  it("predicts a retry from the history where the log had none", () => {
    const easy = train
      .filter(({ item }, at) => item !== train[at - 1]?.item)
      .map((row, at) => ({ ...row, correct: at % 4 ? 1 : row.correct }));
    const twice = [0, 1].map((time) => ({ ...easy[0], correct: 1, time }));
    expect(predict(fitLogisticTracing(easy), twice)[1]).toBeGreaterThan(0.75);
  });

  it("sees neither the answer that it predicts nor anything later", () => {
    const own = test.filter(({ student }) => student === "s0");
    const whole = predict(model, own);
    for (let at = 0; at < own.length; at += 7) {
      const cut = [...own.slice(0, at), { ...own[at], correct: 1 - own[at].correct }];
      expect(predict(model, cut)).toEqual(whole.slice(0, at + 1));
    }
  });

  it("saves plain data with no student, and no item that only one has met", () => {
    const fitted = fitLogisticTracing([...small, { ...small[0], item: "essay of s0", time: -1 }]);
    expectPlainData(fitted);
    expect(JSON.stringify(fitted)).not.toMatch(/\bs\d+\b/);
  });

  it("does not depend on the order of rows", () => {
    expect(fitLogisticTracing(shuffled(small))).toEqual(fitLogisticTracing(small));
  });

  it.each([0, 1e-6, 0.01, 1e9])("fits with shrinkage %d", (shrinkage) => {
    expect(predict(fitLogisticTracing(small, { shrinkage }), small).every(Number.isFinite)).toBe(true);
  });

  it.each(["pfa", "best"])("starts a new skill of %s among the others", (preset) => {
    const fitted = fitLogisticTracing(small, { preset });
    const firsts = ["new", "k0", "k1", "k2", "k3"].map((skill) => ({
      ...small[0],
      student: skill,
      item: "new",
      skill,
    }));
    const [pooled, ...known] = predict(fitted, firsts);
    expect(pooled).toBeGreaterThan(Math.min(...known));
    expect(pooled).toBeLessThan(Math.max(...known));
    expect(noteOf(predictLogisticTracing(fitted, firsts), "unseen-skills")).toContain('"new"');
  });
});

describe("forgetting", () => {
  const afterWeek = ({ gap }) => gap >= 7 * DAY;

  it("is right after a week, where a model without it is not", () => {
    expect(Math.abs(biasOf(model, afterWeek))).toBeLessThan(0.03);
    expect(biasOf(fitLogisticTracing(train, { forgetting: false }), afterWeek)).toBeGreaterThan(0.1);
  });

  it("never raises a prediction, even where students return stronger", () => {
    const own = test.filter(({ student }) => student === "s1");
    const last = own[own.length - 1];
    for (const fitted of [model, fitLogisticTracing(tutorRows({ fading: -1 }))]) {
      const chances = Array.from({ length: 14 }, (_, power) =>
        predict(fitted, [...own, { ...last, item: "q0", skill: "k0", time: last.time + 4 ** power }]).at(-1),
      );
      expect(chances).toEqual(chances.toSorted((a, b) => b - a));
    }
  });

  it("does not depend on the unit of time", () => {
    const inDays = small.map((row) => ({ ...row, time: row.time / DAY }));
    expectClose(predict(fitLogisticTracing(inDays), inDays), predict(fitLogisticTracing(small), small), 1e-4);
  });

  it("ignores the time taken to answer", () => {
    const slow = (seconds) => [0, seconds].map((time) => ({ ...test[0], time }));
    expect(predict(model, slow(300))).toEqual(predict(model, slow(5)));
  });

  it("reads dates, and refuses them in place of numbers", () => {
    const dated = fitLogisticTracing(withDates(small));
    expect(dated.forgetting).toMatchObject({ scale: "dates" });
    expect(dated.forgetting?.gaps[0]).toBe(600_000);
    expectRefusal(() => predict(model, withDates(small)), "wrong-type", "dates");
  });

  it("says so when a log has no times", () => {
    expect(noteOf(predictLogisticTracing(model, small, { time: null }), "not-recorded")).toContain(
      "forgetting",
    );
    expectRefusal(
      () => fitLogisticTracing(small, { time: null, forgetting: true }),
      "invalid-option",
      "no times",
    );
    expectRefusal(
      () => fitLogisticTracing(small, { preset: "pfa", forgetting: true }),
      "invalid-option",
      "pfa",
    );
  });
});
