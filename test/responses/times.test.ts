import { expect, it } from "vitest";
import { readResponses, selectStudents } from "../../src/data/responses/read.ts";
import { checkTimeScale, readTime } from "../../src/data/responses/time.ts";
import { expectRefusal } from "../support/assertions.ts";

const logWith = (timeOf) =>
  Array.from({ length: 40 }, (_, at) => ({
    student: at < 20 ? "a" : "b",
    skill: "k",
    correct: Number(at % 3 > 0),
    order: at,
    time: timeOf(at),
  }));
const timesOf = (log, options = {}) => readResponses(log, options, { times: true }).times;

it("gives each answer its time, whatever the order of the rows", () => {
  const log = logWith((at) => at * at);
  const shuffled = log.map((_, at) => log[(7 * at) % 40]);
  const expected = { values: Float64Array.from(log, ({ time }) => time), scale: "numbers" };
  expect(timesOf(shuffled)).toEqual(expected);
  expect(timesOf(shuffled, { order: null })).toEqual(expected);
  const second = selectStudents(readResponses(log, {}, { times: true }), (student) => student === 1);
  expect(second.times?.values).toEqual(expected.values.slice(20));
});

it("reads dates as milliseconds, in a log and one at a time", () => {
  const log = logWith((at) => new Date(Date.UTC(2024, 0, at)).toISOString());
  expect(timesOf(log)?.scale).toBe("dates");
  const value = Date.UTC(2024, 0, 3);
  expect(timesOf(log)?.values[3]).toBe(value);
  for (const cell of [log[3].time, new Date(value), value]) expect(readTime(cell, "dates")).toBe(value);
  expect([12, "12", null].map((cell) => readTime(cell, "numbers"))).toEqual([12, 12, null]);
});

it("takes durations for no times", () => {
  expect(timesOf(logWith((at) => (at * 7) % 11))).toBeUndefined();
});

it("refuses a time on another scale than the fit's", () => {
  expectRefusal(() => readTime(1.7e9, "dates"), "wrong-type", "milliseconds");
  expectRefusal(() => readTime("2024-01-01", "numbers"), "wrong-type", "unit");
  expectRefusal(() => checkTimeScale("dates", "numbers"), "wrong-type", "time: null");
});
