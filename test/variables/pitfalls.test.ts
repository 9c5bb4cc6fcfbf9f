import { describe, expect, it } from "vitest";
import { column, toRows } from "../../src/data/index.ts";
import { constructVariables } from "../../src/methods/variables/index.ts";
import { simulateActivity, TERM } from "../support/activity.ts";
import { deepFreeze, expectClose, expectRefusal } from "../support/assertions.ts";
import { DAYS, evaluate, noteCodes, solo } from "./support.ts";

describe("variables from logs", () => {
  it("Boundaries: an event between two weeks belongs to the later one", () => {
    const events = solo({ time: [0, 7, 7, 14] });
    expect(evaluate(events, "count()", { ...DAYS, cutoff: 14, per: "week" })).toEqual([1, 2]);
    expect(evaluate(events, "weeklyTrend()", { ...DAYS, cutoff: 14 })).toEqual([1]);
  });

  it("Boundaries: events at or after the cutoff change nothing", () => {
    const { events, roster } = simulateActivity({ seed: 1, students: 30 });
    const variables = {
      a: "last(next(type))",
      b: "min(daysLeft())",
      c: "entropy(type)",
      d: "standardize(count())",
      e: "count(isMissing(next(day())))",
    };
    const build = (log) => toRows(constructVariables(log, { ...TERM, roster, variables }));
    expect(build([...events, { student: "s0", time: 56, type: "new" }])).toEqual(
      build(events.filter(({ time }) => time < 56)),
    );
  });

  it("Time: offsets name one instant, and times without one are read in the zone", () => {
    expect(
      evaluate(
        solo({ time: ["2024-05-01T10:00+02:00", "2024-05-01T08:00Z", "2024-05-01 10:00"] }),
        "max(gapMinutes())",
        { zone: "Europe/Berlin" },
      ),
    ).toEqual([0]);
    const late = solo({ time: ["2024-05-01T22:30Z"] });
    expect(evaluate(late, "count()", { cutoff: "2024-05-02", zone: "Europe/Berlin" })).toEqual([0]);
    expect(evaluate(late, "count()", { cutoff: "2024-05-02" })).toEqual([1]);
    expect(
      evaluate(late, 'count(date() == "2024-05-02" and hour() == 0 and weekday() == 4)', {
        zone: "Europe/Berlin",
      }),
    ).toEqual([1]);
  });

  it("Time: daylight saving shortens a gap but breaks no streak", () => {
    const events = solo({ time: ["2024-03-30 23:30", "2024-03-31 23:30", "2024-04-01 00:10"] });
    expect(evaluate(events, "max(gapMinutes())", { zone: "Europe/Berlin" })).toEqual([23 * 60]);
    expect(evaluate(events, "streak()", { zone: "Europe/Berlin" })).toEqual([3]);
  });

  it("Time: February 30 and numbers of unknown or wrong unit are refused", () => {
    expectRefusal(
      () => evaluate(solo({ time: ["2024-02-28", "2024-02-30"] }), "count()"),
      "invalid-value",
      "2024-02-30",
    );
    expectRefusal(
      () => evaluate(solo({ time: ["2024-02-28"] }), "count()", { cutoff: "2024-02-30" }),
      "invalid-option",
      "cutoff",
    );
    expectRefusal(() => evaluate(solo({ time: [1704672000] }), "count()"), "ambiguous-data", "timeUnit");
    expectRefusal(
      () => evaluate(solo({ time: [1704672000000] }), "count()", { timeUnit: "seconds" }),
      "invalid-value",
      "timeUnit",
    );
  });

  it("Durations: events are sorted, a night is not study time, and the last event has no duration", () => {
    const events = solo({
      time: ["2024-01-09T09:00Z", "2024-01-08T20:10Z", "2024-01-08T20:00Z", "2024-01-09T09:30Z"],
    });
    expect(evaluate(events, "sum(gapMinutes(), gapMinutes() <= 30)")).toEqual([40]);
    expect(evaluate(events, "sessions(30)")).toEqual([2]);
    expect(evaluate(events, "count(isMissing(next(gapMinutes())))")).toEqual([1]);
  });

  it("Unknown is not zero: ungraded answers are skipped, and silent students are kept", () => {
    const roster = { student: ["a", "b"] };
    for (const correct of [
      [1, null, null, 1],
      [true, null, null, true],
    ]) {
      expect(evaluate(solo({ correct }), "share(correct)", { roster })).toEqual([1, null]);
      expect(evaluate(solo({ correct }), "mean(correct == 1)", { roster })).toEqual([1, null]);
    }
    const table = constructVariables(solo({ value: [3] }), {
      roster,
      variables: { n: "count()", rate: "1 / count()" },
    });
    expect(toRows(table)[1]).toEqual({ student: "b", n: 0, rate: null });
    expect(noteCodes(table)).toEqual(["students-without-events", "undefined-values"]);
  });

  it("Joins: ids are text, repeats count, strangers are noted, and gaps never cross students", () => {
    const events = { student: [7, 7, 8, 9], time: [1, 1, 5, 6] };
    const table = constructVariables(events, {
      ...DAYS,
      roster: { student: ["8", "7"] },
      variables: { n: "count()", gap: "max(gapMinutes())" },
    });
    expect([column(table, "n"), column(table, "gap")]).toEqual([
      [1, 2],
      [null, 0],
    ]);
    expect(noteCodes(table)).toContain("unmatched-ids");
  });

  it("Joins: near misses, no match at all and a student listed twice are errors", () => {
    const build = (ids, roster) => () =>
      evaluate({ student: ids }, "count()", { roster: { student: roster } });
    expectRefusal(build(["007", "8"], ["7", "8"]), "unmatched-ids", '"007"');
    expectRefusal(build(["Ann", "bo"], ["ann", "bo"]), "unmatched-ids", '"Ann"');
    expectRefusal(build(["x"], [..."abcdefghij"]), "unmatched-ids", '"x"');
    expectRefusal(build(["a"], ["a", "a"]), "duplicate-name", "rows 1 and 2");
    expect(build(["x"], ["a"])()).toEqual([0]);
  });

  it("Binning: tied quartiles merge, and the result says so", () => {
    const roster = {
      student: [..."abcdefghij"],
      low: [0, 0, 0, 0, 0, 0, 0, 0, 3, 9],
      high: [1, 2, 9, 9, 9, 9, 9, 9, 9, 9],
    };
    const table = constructVariables([], { roster, variables: { a: "bin(low, 4)", b: "bin(high, 4)" } });
    expect(column(table, "a")).toEqual([1, 1, 1, 1, 1, 1, 1, 1, 2, 2]);
    expect(table.variables).toEqual({ a: "cut(low, 0)", b: "cut(high, 2)" });
    expect(noteCodes(table)).toContain("bins-merged");
  });
});

describe("tables and input", () => {
  it("Missing cells: an event with no student or time is refused, or dropped on request", () => {
    const events = { student: ["a", null, "a"], time: [1, 2, null] };
    expectRefusal(() => evaluate(events, "count()", DAYS), "missing-value", '"time"', "row 3");
    expectRefusal(
      () => evaluate({ student: events.student }, "count()"),
      "missing-value",
      '"student"',
      "row 2",
    );
    expect(evaluate(events, "count()", { ...DAYS, missing: "drop" })).toEqual([1]);
  });

  it("Malformed input: infinities, words among numbers and empty data are named", () => {
    expectRefusal(() => evaluate(solo({ value: [1, Infinity] }), "sum(value)"), "invalid-value", "row 2");
    expectRefusal(() => evaluate(solo({ value: [1, "twelve"] }), "sum(value)"), "invalid-value", "twelve");
    expectRefusal(() => evaluate([], "count()"), "malformed-data");
    expectRefusal(
      () => evaluate(solo({ value: [1] }), "count()", { roster: [] }),
      "malformed-data",
      "roster",
    );
  });

  it("Constant columns: 0.1 has no spread, and cannot be standardized", () => {
    expect(evaluate(solo({ value: [0.1, 0.1, 0.1] }), "sd(value)")).toEqual([0]);
    expectRefusal(
      () => evaluate([], "standardize(k)", { roster: { student: [..."abc"], k: [0.1, 0.1, 0.1] } }),
      "constant-column",
      "k",
    );
  });

  it("Names are opaque: any column or variable name works", () => {
    const events = JSON.parse('[{"student": "__proto__", "__proto__": 2, "6/4.5": 3, "time on task": 4}]');
    const variables = Object.fromEntries([
      ["__proto__", 'sum(__proto__ * col("6/4.5") * col("time on task"))'],
    ]);
    const table = constructVariables(events, { variables });
    expect(column(table, "__proto__")).toEqual([24]);
    expect(Object.keys(table.variables)).toEqual(["__proto__"]);
  });

  it("Units: an offset of 1e9 leaves a spread as it was", () => {
    expectClose(evaluate(solo({ value: [1e9 + 1, 1e9 + 2, 1e9 + 3] }), "sd(value)"), [1]);
  });

  it("Size: one student with half a million events, and numeric order in medians", () => {
    const time = Array.from({ length: 500_001 }, (_, i) => (i * 7919) % 500_001);
    expect(
      evaluate(solo({ time }), "median(time) + max(gapMinutes()) * 60", { timeUnit: "seconds" }),
    ).toEqual([250_001]);
    expect(evaluate(solo({ value: [2, 10, 9] }), "median(value)")).toEqual([9]);
  });

  it("Purity: frozen input works, and typed columns are left as they were", () => {
    const events = deepFreeze(solo({ time: Float64Array.of(3, 1, 2), value: Float64Array.of(9, 8, 7) }));
    expect(evaluate(events, "median(value) + first(value)", deepFreeze({ ...DAYS }))).toEqual([16]);
    expect([...events.time, ...events.value]).toEqual([3, 1, 2, 9, 8, 7]);
  });
});
