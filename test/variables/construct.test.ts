import { describe, expect, it } from "vitest";
import { column, createTable, toRows } from "../../src/data/index.ts";
import { evaluateOnRoster } from "../../src/methods/variables/evaluate.ts";
import { combineLogs, constructVariables, standardVariables } from "../../src/methods/variables/index.ts";
import { simulateActivity, TERM } from "../support/activity.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import { DAYS, evaluate, noteCodes, solo } from "./support.ts";

describe("constructVariables", () => {
  const events = solo({
    time: [1, 2, 3],
    type: ["post", "view", "post"],
    value: [5, null, 8],
    content: [" two  words ", null, "why not\nthis?"],
  });

  it.each([
    ["mean(wordCount(content))", 2.5],
    ['count(contains(content, "?"))', 1],
    ["quantile(value, 0.25)", 5.75],
    ["count(value > 0) + 10 * count(not (value > 6))", 12],
    ["last(type)", "post"],
    ["count() > 2", true],
    ['count() > 5 ? "many" : "few"', "few"],
    ["count(oneOf(value, 5, 6))", 1],
    ["cut(sum(value), 5, 13, 20)", 2],
    ["log(count() - 3)", null],
    ["weeklyTrend()", null],
    ["coalesce(mean(value, day() > 9), gpa)", 3.5],
    ["count(day() < gpa - 1)", 2],
    ["count(section == 7)", 3],
  ])("%s is %s", (formula, expected) => {
    const roster = createTable(
      { student: ["a"], gpa: [3.5], section: ["7"] },
      { types: { section: "category" } },
    );
    expect(evaluate(events, formula, { ...DAYS, roster })).toEqual([expected]);
  });

  it.each([
    ["mean(valeu)", "unknown-column", 'Did you mean "value"'],
    ["count(day < 3)", "unknown-column", "day()"],
    ["value", "invalid-formula", "aggregate"],
    ["day()", "invalid-formula", "aggregate"],
    ["mean(count())", "invalid-formula", "inside an aggregate"],
    ["mean(type)", "wrong-type", "text"],
    ["count(value)", "wrong-type", "value > 0"],
    ['count(value == "high")', "wrong-type", "one type"],
    ["count(value == null)", "invalid-formula", "isMissing"],
    ["quantile(value, 90)", "invalid-formula", "0 to 1"],
    ["received(count())", "unknown-column", "recipient"],
  ])("refuses %s", (formula, code, mention) =>
    expectRefusal(() => evaluate(events, formula, DAYS), code, mention),
  );

  it("refuses bad options", () => {
    expectRefusal(() => evaluate(events, "count()", { cutof: 3 }), "unknown-option", "cutoff");
    expectRefusal(
      () => evaluate(events, "count()", { ...DAYS, start: 9, cutoff: 2 }),
      "invalid-option",
      "before the start",
    );
    expectRefusal(
      () => evaluate(events, "count()", { ...DAYS, cutoff: "2024-01-01" }),
      "invalid-option",
      "day number",
    );
    expectRefusal(() => evaluate(events, "count()", { ...DAYS, zone: "Mars" }), "invalid-option", "zone");
    expectRefusal(
      () => evaluate(events, "count()", { ...DAYS, order: "sequence" }),
      "unknown-column",
      "sequence",
    );
    expectRefusal(
      () => evaluate(events, "count()", { ...DAYS, roster: { student: ["a"], x: [1] } }),
      "duplicate-name",
      '"x"',
    );
    expectRefusal(() => evaluate(solo({ value: [1] }), "streak()"), "invalid-formula", "time");
  });

  it("notes a value that never occurs", () => {
    const { notes } = constructVariables(events, { ...DAYS, variables: { n: 'count(type == "posts")' } });
    expect(notes).toEqual([
      { code: "absent-value", message: expect.stringContaining('Did you mean "post"') },
    ]);
  });

  it("breaks ties by order, else as the log runs", () => {
    const forward = { time: [1, 1, 2], type: ["a", "b", "c"] };
    expect(evaluate(solo(forward), "first(type)", DAYS)).toEqual(["a"]);
    expect(
      evaluate(solo({ time: [2, 1, 1, 9], type: [..."cbaz"] }), "first(type)", { ...DAYS, cutoff: 5 }),
    ).toEqual(["a"]);
    expect(
      evaluate(solo({ ...forward, n: ["10", "9", "1"] }), "first(type)", { ...DAYS, order: "n" }),
    ).toEqual(["b"]);
  });

  it("states the dates that it chose, and subtracts times in days", () => {
    const log = solo({ time: ["2024-01-08T12:00Z", "2024-01-09T18:00Z"], due: ["2024-01-09", "2024-01-09"] });
    const table = constructVariables(log, {
      variables: { spare: "mean(due - time)", late: 'count(time > "2024-01-09")', begun: "min(time)" },
    });
    expect(toRows(table)).toEqual([
      { student: "a", spare: -0.125, late: 1, begun: "2024-01-08T12:00:00.000Z" },
    ]);
    expect([table.start, table.cutoff]).toEqual(["2024-01-08T00:00:00.000Z", "2024-01-10T00:00:00.000Z"]);
  });

  it("works on a log with no events yet", () => {
    const options = { roster: { student: ["a"] }, start: "2024-01-08", cutoff: "2024-02-05" };
    expect(evaluate([], 'count(type == "post") + weeklyTrend()', options)).toEqual([0]);
    expect(evaluate([], "mean(wordCount(content))", options)).toEqual([null]);
  });

  it("counts received events apart from a student's own", () => {
    const messages = {
      student: ["teacher", "teacher", "a", "b"],
      to: ["a", "a", "b", null],
      time: [1, 9, 2, 3],
    };
    const options = { ...DAYS, cutoff: 5, recipient: "to", roster: { student: ["a", "b"] } };
    expect(evaluate(messages, '10 * received(count(student == "teacher")) + count()', options)).toEqual([
      11, 1,
    ]);
  });

  it("takes a cutoff per student", () => {
    const log = { student: [..."aabb"], time: [1, 4, 4, 8] };
    const roster = { student: ["a", "b"], left: [3, null] };
    expect(
      evaluate(log, "min(daysLeft())", { ...DAYS, roster, cutoff: { column: "left", atMost: 7 } }),
    ).toEqual([2, 3]);
    expectRefusal(
      () => evaluate(log, "count()", { ...DAYS, roster, cutoff: { column: "left" } }),
      "missing-value",
      "atMost",
    );
  });

  it("builds outcomes from what the cutoff hides", () => {
    const table = constructVariables(events, {
      ...DAYS,
      cutoff: 2,
      variables: { before: "count()" },
      outcomes: { after: "count()", wait: "max(day())" },
    });
    expect(toRows(table)).toEqual([{ student: "a", before: 1, after: 2, wait: 1 }]);
  });

  it("gives each week what a call on that week alone gives", () => {
    const { events: log, roster } = simulateActivity({ seed: 2, students: 20 });
    const variables = { n: "count()", gap: "max(gapMinutes())", first: "min(day())" };
    const weekly = constructVariables(log, { ...TERM, cutoff: 24, roster, variables, per: "week" });
    const second = constructVariables(
      log.filter(({ time }) => time >= 7),
      { ...TERM, start: 7, cutoff: 14, roster, variables },
    );
    expect(weekly.rows).toBe(60);
    expect(toRows(weekly).filter(({ week }) => week === 2)).toEqual(
      toRows(second).map((row) => ({ ...row, week: 2 })),
    );
    expect(noteCodes(weekly)).toContain("partial-week");
  });

  it("stores what standardize and bin learned, for other students", () => {
    const variables = { z: "standardize(mark)", half: "bin(mark, 2)" };
    const learned = constructVariables([], { roster: { student: [..."abc"], mark: [2, 4, 6] }, variables });
    expect(column(learned, "z")).toEqual([-1, 0, 1]);
    const later = constructVariables([], {
      roster: { student: ["d"], mark: [10] },
      variables: learned.variables,
    });
    expect(toRows(later)).toEqual([{ student: "d", mark: 10, z: 3, half: 2 }]);
  });
});

it("evaluates a formula or an oddly named column on the roster alone", () => {
  const roster = { result: ["Pass", "Fail", null], "final mark": [1, 2, 3] };
  expectClose([...evaluateOnRoster(roster, 'oneOf(result, "Pass")').column.values].slice(0, 2), [1, 0]);
  expect(evaluateOnRoster(roster, "final mark").reads).toEqual(["final mark"]);
  expectRefusal(() => evaluateOnRoster(roster, "count()"), "invalid-formula", "needs a log");
});

describe("combineLogs", () => {
  const forum = {
    student: ["7", "7", "7"],
    time: ["1970-01-01T00:20Z", "1970-01-01T00:10Z", "1970-01-01T00:10Z"],
    type: ["c", "b", "a"],
  };
  const clicks = { events: { user: [7, 8], at: [900, 0], page: ["x", "y"] }, student: "user", time: "at" };

  it("stacks logs with their own names, units and directions", () => {
    const events = combineLogs({ forum, clicks: { ...clicks, timeUnit: "seconds" } });
    expect(evaluate(events, 'count(source == "clicks")')).toEqual([1, 1]);
    expect(evaluate(events, "max(gapMinutes())")).toEqual([5, null]);
    expect(evaluate(events, "first(type)")).toEqual(["a", null]);
  });

  it("refuses to mix dates with bare numbers", () =>
    expectRefusal(() => combineLogs({ forum, clicks }), "wrong-type", "timeUnit"));
});

describe("standardVariables", () => {
  const { events, roster } = simulateActivity({ seed: 3, students: 200 });

  it("proposes behaviors and reads no marks", () => {
    const variables = standardVariables(events, { ...TERM, roster });
    expect(variables).toMatchObject({ activeDays: "distinct(date())", earlyShare: "share(day() < 14)" });
    expect(Object.values(variables).join()).toMatch(/type == /);
    expect(Object.values(variables).join()).not.toMatch(/value/);
  });

  it("measures free text, and copes with a bare log", () => {
    const posts = events.map(({ student, value }, row) => ({
      student,
      body: `${"word ".repeat(value ?? 1)}${row}`,
    }));
    expect(standardVariables(posts)).toEqual({ meanWords: "mean(wordCount(body))", events: "count()" });
  });

  it("leaves out behaviors that repeat each other", () => {
    const twins = events.flatMap(({ student }) => [
      { student, type: "open" },
      { student, type: "close" },
    ]);
    expect(Object.keys(standardVariables(twins))).toHaveLength(1);
  });
});
