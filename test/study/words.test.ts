import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { analyze, summary } from "../../src/index.ts";
import { fitGlm } from "../../src/model/glm.ts";
import { estimateOf } from "../../src/model/inference.ts";
import { logit, sigmoid } from "../../src/numeric/distributions/logit.ts";
import { mean } from "../../src/numeric/summary.ts";
import { createStepWords } from "../../src/study/advise/steps.ts";
import { findingsAcrossCourses } from "../../src/study/words/findings.ts";
import { covers, drawRoster, ROSTER_OPTIONS } from "./support.ts";

it("covers a course's change in the chance of passing where nearly all pass", () => {
  const { normal, uniform } = createRandom(1);
  const [rows, level, slope, size] = [600, 3.3, 0.8, 3];
  const chanceAt = (shift) =>
    mean(Array.from({ length: 50_000 }, () => sigmoid(level + slope * (normal() + shift))));
  const truth = chanceAt(size) - chanceAt(0);
  const groups = Array.from({ length: 400 }, () => {
    const hours = Float64Array.from({ length: rows }, normal);
    const passed = hours.map((own) => Number(logit(uniform()) < level + slope * own));
    const { slopes, inverse, totalWeight } = fitGlm([hours], passed, { family: "binomial" });
    const scale = totalWeight / rows;
    return {
      rows,
      mean: mean(passed),
      ...estimateOf(slopes[0] * scale, Math.sqrt(inverse[0]) * scale, Infinity),
    };
  });
  const finding = { variable: "hours", level: null };
  const [{ courses }] = findingsAcrossCourses({
    passFail: true,
    rows,
    effects: [{ ...finding, step: { size } }],
    overview: { stayed: { mean: 0.95 } },
    acrossCourses: [{ ...finding, groups, pooled: { ...groups[0], prediction: [0, 0] } }],
  });
  const coverage = mean(courses.groups.map((own) => Number(covers(own, truth))));
  expect(coverage).toBeGreaterThan(0.92);
  expect(coverage).toBeLessThan(0.99);
  expect(courses.groups.map((own) => covers(own, 0))).toEqual(groups.map((own) => covers(own, 0)));
});

it("tells two traits apart, and spells out the kinds of event that they drive", () => {
  const study = analyze(drawRoster(1, 200), { ...ROSTER_OPTIONS, replicates: 20 });
  const traits = [
    ["Course_view events", "Group_work events", "hours"],
    ["URL events", "User report events", "forumPost events"],
  ];
  const textOf = (own) => summary({ ...study, traits: own }).replace(/\s+/g, " ");
  expect(textOf(traits)).toContain("One drives course view events, group work events and hours.");
  expect(textOf(traits)).toContain("Another drives URL events, user report events and forum post events.");
  expect(textOf(traits)).not.toContain("One trait");
  expect(textOf(traits.slice(1))).toContain(
    "One trait, such as general engagement, seems to drive URL events",
  );
});

it("spells out a kind of event in a plan", () => {
  const lever = { variable: "views", formula: 'count(type == "Course_view")', days: 7, endDay: 7 };
  expect(createStepWords(lever, { labels: {} })({ from: 1, change: 3, openShare: 1 })).toBe(
    "aim for 3 more course view events in all by day 7",
  );
});
