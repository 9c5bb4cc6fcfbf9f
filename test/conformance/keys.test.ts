import { expect, it } from "vitest";
import {
  column,
  constructVariables,
  createTable,
  deriveColumns,
  estimateEffect,
  filterRows,
  parseCsv,
  toRows,
} from "../../src/index.ts";
import { describeShared, readShared } from "../support/shared.ts";

describeShared("keys and types on real data", 2, () => {
  it("makes one course's data of oulad-terms", () => {
    const [students, events] = ["students", "events"].map((name) =>
      readShared(`data/lms/oulad-terms-${name}.csv`),
    );
    const course = constructVariables(filterRows(parseCsv(events), 'module == "DDD"'), {
      roster: deriveColumns(filterRows(parseCsv(students), 'module == "DDD"'), {
        passed: 'oneOf(result, "Pass", "Distinction")',
      }),
      student: ["term", "student"],
      timeUnit: "days",
      variables: { late: 'count(type == "late")' },
    });

    const linesOf = (text) => text.split(/\r?\n/).filter((line) => line.startsWith("DDD,"));
    const keyOf = (line) => line.split(",", 3).join();
    const late = new Map();
    for (const line of linesOf(events))
      if (line.includes(",late,")) late.set(keyOf(line), (late.get(keyOf(line)) ?? 0) + 1);
    expect(late.size).toBeGreaterThan(100);
    expect(column(course, "late")).toEqual(linesOf(students).map((line) => late.get(keyOf(line)) ?? 0));
    expect(column(course, "passed")).toEqual(
      linesOf(students).map((line) => /,(Pass|Distinction)$/.test(line)),
    );
  });

  it("adjusts for schools as levels after toRows", () => {
    const schools = createTable(parseCsv(readShared("data/sem/high-school-and-beyond.csv")), {
      types: { school: "category" },
    });
    const effect = estimateEffect(toRows(schools), {
      treatment: "ses",
      outcome: "math",
      adjustFor: ["school"],
    });
    expect(effect.estimate).toBeCloseTo(2.191, 3);
  });
});
