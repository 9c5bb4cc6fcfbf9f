import { expect, it } from "vitest";
import { numberColumn, withColumns } from "../../src/table/build.ts";
import { column, parseCsv } from "../../src/table/index.ts";
import { constructVariables } from "../../src/variables/index.ts";
import { expectClose } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

function referenceFormulas({ start, windowStart, windowEnd, focusType, typeSet }) {
  const dayOf = (time) =>
    typeof time === "number" ? time - start : (Date.parse(time) - Date.parse(start)) / 86_400_000;
  const focus = `type == "${focusType}"`;
  const set = typeSet.map((type) => `"${type}"`).join(", ");
  return {
    events: "count()",
    focusEvents: `count(${focus})`,
    setEvents: `count(oneOf(type, ${set}))`,
    focusShare: `share(${focus})`,
    valueSum: "sum(value)",
    focusValueMean: `mean(value, ${focus})`,
    valueMax: "max(value)",
    valueSd: "sd(value)",
    activeDays: "distinct(date())",
    distinctResources: "distinct(resource)",
    firstEventDay: "min(day())",
    daysSinceLast: "min(daysLeft())",
    gapMean: "mean(gapMinutes()) / 60",
    gapSd: "sd(gapMinutes()) / 60",
    gapMedian: "median(gapMinutes() / 60)",
    gapMax: "max(gapMinutes()) / 60",
    sessions: "sessions(30)",
    sessionMinutes: "sum(gapMinutes(), gapMinutes() <= 30)",
    windowShare: `share(${dayOf(windowStart)} <= day() < ${dayOf(windowEnd)})`,
    weeklyTrend: "weeklyTrend()",
    typeEntropy: "entropy(type)",
    longestStreak: "streak()",
    focusThenSet: `count(${focus} and oneOf(next(type), ${set}))`,
  };
}

describeShared("constructVariables against pandas", () => {
  for (const { name, events, students, params, expected, studentsWithNoEvents } of readSharedJson(
    "reference/variables/cases.json",
  ).cases) {
    it(name, () => {
      const log = parseCsv(readShared(events));
      const formulas = referenceFormulas(params);
      const table = constructVariables(
        withColumns(log, ["row"], [numberColumn(Array.from({ length: log.rows }, (_, row) => row))]),
        {
          variables: Object.fromEntries(
            Object.keys(expected).map((variable) => [variable, formulas[variable]]),
          ),
          roster: parseCsv(readShared(students)),
          order: "row",
          start: params.start,
          cutoff: params.cutoff,
          timeUnit: typeof params.start === "number" ? "days" : undefined,
        },
      );
      for (const [variable, values] of Object.entries(expected))
        expectClose(column(table, variable), values, 1e-9, variable);
      const note = table.notes.find(({ code }) => code === "students-without-events");
      expect(Number.parseInt(note?.message ?? "0", 10)).toBe(studentsWithNoEvents);
    });
  }
});
