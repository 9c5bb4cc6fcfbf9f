// What a dean reads of mixed models, dropout, gaps and pooled effects.

import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import {
  compareGroups,
  evaluateDropout,
  fitCox,
  fitDropout,
  fitMixed,
  groupEffects,
  plot,
  plotGroupEffects,
  poolEffects,
  summary,
  survivalCurves,
  toRows,
} from "../../src/index.ts";
import { createScale } from "../../src/view/charts/figure.ts";
import { findFaults } from "../plot/geometry.ts";
import { expectRefusal } from "../support/assertions.ts";
import { simulateLeaving, WEEKS } from "../survival/course.ts";

const read = (result) => summary(result).replace(/\s+/g, " ");

describe("eight courses", () => {
  const random = createRandom(1);
  const marks = Array.from({ length: 640 }, (_, row) => ({
    course: `course${row % 8}`,
    student: row >> 1,
    mark: [9, 9, 0, 0, 0, -6, -6, -6][row % 8] + random.normal(),
  }));
  const formula = "mark ~ 1 + (1 | course)";

  it("are counted where they are known to hold five students", () => {
    const fit = fitMixed(marks, formula, { student: "student" });
    const effects = toRows(groupEffects(fit));
    expect(effects.filter(({ lower }) => lower > 0)).toHaveLength(2);
    expect(read(fit)).toContain("above the average for 2 of them, and below it for 3");
  });

  it("are not counted where each may be a student", () => {
    for (const options of [{}, { student: "course" }])
      expect(read(fitMixed(marks, formula, options))).toContain("for some of them, and below it for some");
  });

  it("are not drawn as one run at the average", () => {
    const { alt } = plotGroupEffects(fitMixed(marks, formula));
    expect(alt).not.toContain("Ranks");
    const reach = 1.96 * Math.sqrt(fitMixed(marks, formula).random[0].covariance[0][0]);
    expect(Number(/such groups lie: 0 \(\S+ to ([\d.]+)/.exec(alt)?.[1]) / reach).toBeCloseTo(1, 1);
    expect(alt).toContain("the option student");
  });
});

describe("leaving", () => {
  const students = Array.from({ length: 603 }, (_, row) => ({
    id: row,
    campus: row < 600 ? "abc"[row % 3] : "tiny",
    days: 1 + ((row * 37) % 100),
    why: ["none", "job", "moved", "none"][row % 4],
    left: row % 2,
  }));

  it("says when a range leaves groups out", () => {
    const options = { time: "days", event: "left", by: "campus" };
    expect(read(survivalCurves(students, options))).toContain("That leaves out 2 of the 4 groups");
    expect(read(survivalCurves(students.slice(0, 600), options))).not.toContain("leaves out");
  });

  it("does not pass the log-rank test off as one of each competing risk", () => {
    const curves = survivalCurves(students, { time: "days", event: "why", censored: "none", by: "left" });
    expect(read(curves)).toContain("no test of which comes first");
  });

  it("puts a half as far from 1 as a double, and a hopeless ratio at the edge", () => {
    const axis = { title: "ratio", log: true };
    expect([0.5, 1, 2].map(createScale([0.6, 1.7], axis, 5).share)).toEqual([0, 0.5, 1]);
    expect([0, 1e300].map(createScale([0, 1e300], axis, 5).share)).toEqual([0, 1]);
    const figure = plot(fitCox(students.slice(0, 600), "~ campus", { time: "days", event: "left" }));
    expect(JSON.stringify(figure.vegaLite)).toContain('"type":"log"');
    expect(findFaults(figure)).toEqual([]);
  });

  it("gives panels one scale", () => {
    const axis = { title: "day", spans: [0, 400] };
    expect(createScale([0, 90], axis, 4).domain).toEqual(createScale([0, 400], axis, 4).domain);
  });

  it("names the user's own column when nobody left", () => {
    const { events, roster, options } = simulateLeaving(50);
    const stayed = roster.map((row) => ({ ...row, left: 500 }));
    expectRefusal(
      () => fitDropout(events, "~ gpa", { ...options, roster: stayed }),
      "too-few-rows",
      'by "left"',
    );
  });

  it("names the one day that put a week's forecasts off", () => {
    const [last, next] = [1, 2].map((seed) => simulateLeaving(1000, seed));
    const model = fitDropout(last.events, "~ gpa + idle", last.options);
    const evaluate = (dayOf) => {
      const roster = next.roster.map((row, at) => (at % 3 === 0 ? { ...row, left: dayOf(at) } : row));
      return [read(evaluateDropout(model, next.events, { roster, cutoff: 7 * WEEKS })), roster];
    };
    const [text, roster] = evaluate(() => 12);
    const onDay = roster.filter(({ left }) => left === 12).length;
    expect(text).toContain(`Of them, ${onDay} left on a single day of week 2`);
    expect(evaluate((at) => at % 14)[0]).toMatch(/furthest off at the start of week 1: [^.]*\. Dates/);
  });
});

describe("gaps", () => {
  const bands = { poorest: -10, poor: -5, middle: 0, rich: 6, richest: 12 };
  const students = Object.entries(bands).flatMap(([band, gap]) =>
    Array.from({ length: band === "middle" ? 60 : 40 }, (_, at) => ({
      band,
      mark: 60 + gap + (at % 5),
      group: at % 2 ? "A" : "N",
      result: at % 3 ? "Pass" : "Fail",
    })),
  );

  it("are named at their widest on both sides of the reference", () => {
    const named = read(compareGroups(students, { outcome: "mark", groups: ["band"] })).match(
      /\w+(?=" against)/g,
    );
    expect(named).toEqual(["poorest", "richest"]);
  });

  it("give every one-letter label its column", () => {
    expect(read(compareGroups(students, { outcome: "mark", groups: ["group"] }))).toMatch(/group A.*group N/);
  });

  it("are not put down to chance where none can be shown", () => {
    const text = read(compareGroups(students.slice(37, 80), { outcome: "mark", groups: ["band"] }));
    expect(text).toContain("are not shown");
    expect(text).not.toContain("chance");
  });

  it("in a column of labels ask for a formula", () => {
    const compare = () => compareGroups(students, { outcome: "result", groups: ["band"] });
    expectRefusal(compare, "wrong-type", 'result == "');
  });
});

it("does not call effects alike when a moderator explains how they differ", () => {
  const courses = [0, 1, 2, 3, 4, 5].map((weeks) => ({
    weeks,
    effect: weeks + 0.01 * (weeks % 2),
    variance: 0.01,
  }));
  const options = { effect: "effect", variance: "variance" };
  expect(read(poolEffects(courses, options))).toMatch(/They differ by more than chance.*may not hold there/);
  expect(read(poolEffects(courses, { ...options, moderators: ["weeks"] }))).toContain(
    "Beyond the moderators, they differ by no more than chance",
  );
  expect(read(poolEffects(courses.slice(0, 3), options))).toContain("which could be chance");
});
