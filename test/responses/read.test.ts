import fc from "fast-check";
import { expect, it } from "vitest";
import { studentOfAnswers, toInputRows } from "../../src/data/responses/per-answer.ts";
import { readResponses, selectStudents } from "../../src/data/responses/read.ts";
import { expectRefusal } from "../support/assertions.ts";

const logWith = (columns) => {
  const [first] = Object.values(columns);
  return {
    student: first.map(() => "s"),
    skill: first.map(() => "a"),
    correct: first.map(() => 1),
    ...columns,
  };
};
const rowsOf = (columns, options?, needs?) => [...readResponses(logWith(columns), options, needs).rows];

it("agrees with a plain sort and count", () => {
  const row = fc.record({
    student: fc.integer({ min: 8, max: 11 }),
    skill: fc.subarray(["a", "b", "c"]),
    correct: fc.boolean(),
    order: fc.integer({ min: 7, max: 12 }),
  });
  const agrees = (log) => {
    const kept = [...log.keys()].filter((at) => log[at].skill.length > 0);
    fc.pre(kept.length > 0);
    kept.sort((a, b) => log[a].student - log[b].student || log[a].order - log[b].order);
    const responses = readResponses(log);
    expect([...responses.rows]).toEqual(kept);
    expect([...responses.correct]).toEqual(kept.map((at) => Number(log[at].correct)));
    expect(Array.from(studentOfAnswers(responses), (code) => Number(responses.students[code]))).toEqual(
      kept.map((at) => log[at].student),
    );
    expect(Array.from(responses.skill, (code) => responses.skills[code])).toEqual(
      kept.flatMap((at) => log[at].skill),
    );
    const first = selectStudents(responses, (student) => student === 0);
    expect([...first.rows]).toEqual(kept.filter((at) => log[at].student === log[kept[0]].student));
  };
  fc.assert(fc.property(fc.array(row, { minLength: 1, maxLength: 30 }), agrees), { seed: 1 });
});

it("sequences by order, else by time, else by row", () => {
  const time = ["2024-01-01T10:00+02:00", "2024-01-01T07:00Z", "2024-01-01T09:00Z"];
  expect(rowsOf({ order: ["10", "9", "1"], time })).toEqual([2, 1, 0]);
  expect(rowsOf({ time })).toEqual([1, 0, 2]);
  expect(rowsOf({ order: [3, 2, 1], time }, { time: "time" })).toEqual([1, 0, 2]);
  expect(rowsOf({ time }, { time: null })).toEqual([0, 1, 2]);
  expectRefusal(
    () => rowsOf({ time: ["2024-01-01T10:00", "2024-01-01T07:00Z"] }),
    "ambiguous-data",
    "offset",
  );
  expectRefusal(() => rowsOf({ order: ["first", "second"] }), "invalid-value", '"order"');
});

it("keeps tied times in row order, reversed when the whole log runs newest first", () => {
  expect(rowsOf({ time: [5, 5, 1, 9] })).toEqual([2, 0, 1, 3]);
  expect(rowsOf({ time: [9, 5, 5, 1] })).toEqual([3, 2, 1, 0]);
  expect(rowsOf({ time: [5, 5] })).toEqual([0, 1]);
});

it("keeps first attempts, counted from 0 or 1, and traces each to its row", () => {
  const item = ["x", "x", "y", "x"];
  expect(rowsOf({ item, attempt: [1, 2, 1, 3] })).toEqual([0, 2]);
  expect(rowsOf({ item, attempt: [0, 1, 0, 2] })).toEqual([0, 2]);
  expect(rowsOf({ item, attempt: [2, 1, 1, 3] }, {}, { retries: true })).toEqual([1, 2, 0, 3]);
  expect([...toInputRows(readResponses(logWith({ item, attempt: [1, 2, 1, 3] })), [7, 8])]).toEqual([
    7,
    Number.NaN,
    8,
    Number.NaN,
  ]);
});

it("refuses an attempt column that rises across items, or has no items, and points to order", () => {
  const attempt = [3, 1, 2];
  expectRefusal(() => rowsOf({ attempt, item: ["z", "x", "y"] }), "ambiguous-data", "keeps rising", "order");
  expectRefusal(() => rowsOf({ attempt }), "ambiguous-data", "no item column", "order");
  expect(rowsOf({ attempt }, { order: "attempt" })).toEqual([1, 2, 0]);
});

it("skips rows with no skill whatever else they hold, and refuses a log with nothing left", () => {
  const responses = readResponses({
    student: [null, 1, 2],
    skill: ["", "~~", "a~~a"],
    correct: [null, 7, 0],
  });
  expect(responses).toMatchObject({
    students: ["2"],
    skills: ["a"],
    count: 1,
    notes: [{ code: "rows-without-skill" }],
  });
  expectRefusal(() => rowsOf({ skill: [null, ""] }), "too-few-rows", "no skill");
});

it("refuses codes that are unlisted or listed twice", () => {
  const correct = ["ok", "hint"];
  expectRefusal(
    () => rowsOf({ correct }, { answerCodes: { right: ["ok"], wrong: ["bad"] } }),
    "invalid-value",
    '"hint"',
    "row 2",
  );
  expectRefusal(
    () => rowsOf({ correct }, { answerCodes: { right: ["ok"], wrong: ["ok"] } }),
    "invalid-option",
    "both",
  );
});

it("takes an attempt column without items if it starts again, or shows no retry", () => {
  expect(rowsOf({ attempt: [1, 2, 1, 1, 2, 3] })).toEqual([0, 2, 3]);
  expect(rowsOf({ attempt: [1, 1], skill: ["a", "b"] })).toEqual([0, 1]);
  expectRefusal(
    () => rowsOf({ attempt: [1, 2, 1, 2], skill: ["a", "a", "b", "b"] }),
    "ambiguous-data",
    "order",
  );
});
