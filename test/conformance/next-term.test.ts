import { expect, it } from "vitest";
import { analyze, applyStudy, evaluateStudy, filterRows, parseCsv, toRows } from "../../src/index.ts";
import { describeShared, readShared } from "../support/shared.ts";

describeShared("a list from the earlier terms of oulad-terms", 1, () => {
  it("holds the enrolled of the last, at risks that come true", () => {
    const [students, events] = ["students", "events"].map((name) =>
      parseCsv(readShared(`data/lms/oulad-terms-${name}.csv`)),
    );
    const [past, now] = ['term != "2014J"', 'term == "2014J"'].map((rule) => ({
      roster: filterRows(students, rule),
      events: filterRows(events, rule),
    }));
    const { model } = analyze(past.roster, {
      events: past.events,
      student: ["module", "term", "student"],
      timeUnit: "days",
      outcome: 'oneOf(result, "Pass", "Distinction")',
      left: "unregistered",
      background: ["education", "previousAttempts", "credits"],
      variables: { submitted: "count()", meanMark: "mean(value, day() < 60)" },
      marks: ["meanMark"],
      decisionDay: 60,
      replicates: 20,
    });
    const term = { events: now.events, cutoff: 60 };
    const enrolled = toRows(now.roster).filter(({ unregistered }) => (unregistered ?? Infinity) >= 60);
    expect(applyStudy(model, now.roster, term).students.map(({ student }) => student)).toEqual(
      enrolled.map((row) => `${row.module}|${row.term}|${row.student}`),
    );
    const { overall, concerns } = evaluateStudy(model, now.roster, term);
    expect([concerns, overall.auc.interval[0] > 0.75]).toEqual([[], true]);
    expect(JSON.stringify(model)).not.toMatch(/u\d{4}/);
  });
});
