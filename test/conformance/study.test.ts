import { expect, it } from "vitest";
import { parseCsv, toRows } from "../../src/data/index.ts";
import { areaUnderCurve } from "../../src/model/metrics.ts";
import { renderReport } from "../../src/report/index.ts";
import { analyze, applyStudy } from "../../src/study/index.ts";
import { expectPlainData, expectRefusal } from "../support/assertions.ts";
import { describeShared, readShared } from "../support/shared.ts";

const read = (name) => parseCsv(readShared(`data/${name}.csv`));

describeShared("studies of real courses", 5, () => {
  const background = [
    "gender",
    "region",
    "education",
    "deprivation",
    "age",
    "previousAttempts",
    "credits",
    "disability",
    "registered",
  ];
  const oulad = { events: read("lms/oulad-ddd-events"), timeUnit: "days", background, replicates: 20 };
  const students = toRows(read("lms/oulad-ddd-students"));

  it("Survivors: will not study only the half of oulad-ddd that has an exam mark", () => {
    expectRefusal(
      () => analyze(students, { ...oulad, cutoff: 126, outcome: "exam" }),
      "missing-value",
      "970 of 1,938",
    );
    const study = analyze(students, {
      ...oulad,
      cutoff: 126,
      outcome: 'oneOf(result, "Pass", "Distinction")',
    });
    expectPlainData(study);
    // Effects leave out the silent, of whom 507 had withdrawn by then; forecasts keep everyone.
    expect([study.rows + study.left.students, study.fit.rows, study.model.rows]).toEqual([
      1938,
      study.rows,
      1938,
    ]);
    expect(study.left.students).toBeGreaterThan(507);
    expect(study.notes.map(({ code }) => code)).toContain("possible-leavers");
  });

  // scikit-learn's figures on the same variables and folds, from bench/early-warning.mjs.
  it.each([
    [56, 0.8305],
    [126, 0.8806],
  ])("ranks those enrolled on day %i no worse than scikit-learn", (cutoff, peerAuc) => {
    const variables = {
      submitted: "count()",
      late: 'count(type == "late")',
      meanMark: "mean(value)",
      daysEarly: "mean(due - day())",
    };
    const enrolled = students
      .filter(({ unregistered }) => unregistered === null || unregistered >= cutoff)
      .map((row) => ({ ...row, passed: Number(["Pass", "Distinction"].includes(row.result)) }));
    const heldOut = [0, 1, 2, 3, 4].flatMap((fold) => {
      const [train, test] = [false, true].map((isTest) =>
        enrolled.filter((_, row) => (row % 5 === fold) === isTest),
      );
      const { model } = analyze(train, { ...oulad, cutoff, variables, outcome: "passed" });
      return applyStudy(model, test, { events: oulad.events, cutoff }).students.map(({ predicted }, row) => [
        test[row].passed,
        predicted,
      ]);
    });
    expect(areaUnderCurve(...[0, 1].map((part) => heldOut.map((pair) => pair[part])))).toBeGreaterThanOrEqual(
      peerAuc,
    );
  });

  it("points out the sign of absences in student-math, and the 38 rows behind it", () => {
    const study = analyze(read("sem/student-math"), {
      outcome: "G3",
      background: ["age", "sex", "Medu", "failures"],
      behavior: ["absences", "Walc", "studytime"],
      goal: 10,
      actions: { absences: { direction: "down" } },
    });
    const page = renderReport(study);
    expect(page).toMatch("goes against that direction");
    expect(page).toMatch("A block of 38 students");
    expect(study.advice).toHaveLength(130);
    expect(study.advice.filter(({ changes }) => "absences" in changes)).toEqual([]);
  });

  it("keeps all of moodle-programming's students, some of whom lack later marks", () => {
    const events = read("lms/moodle-programming-events");
    const study = analyze(read("lms/moodle-programming-students"), {
      events,
      cutoff: "2018-04-09",
      outcome: "exam",
      marks: ["quiz"],
      laterMarks: ["labs", "practical"],
    });
    expectPlainData(study);
    expect([study.rows, study.fit.rows]).toEqual([113, 113]);
    for (const { adjustedFor } of study.effects)
      expect([adjustedFor.includes("quiz"), adjustedFor.includes("labs")]).toEqual([true, false]);
  });
});
