import { expect, it } from "vitest";
import { toRows } from "../../src/data/index.ts";
import { simulateCourse } from "../../src/io/simulate/index.ts";
import { summary } from "../../src/report/index.ts";
import { plot } from "../../src/report/plot/index.ts";
import { analyze, applyStudy } from "../../src/study/index.ts";

const course = simulateCourse();
const study = analyze(course.students, course.options);
const read = (changes = {}) => summary({ ...study, ...changes }).replace(/\s+/g, " ");

/** The study with one supported effect on the share of public posts. */
const withEffect = (fields, step) => ({
  overview: { ...study.overview, profiles: [], trial: null },
  effects: [
    {
      ...study.effects.find(({ variable }) => variable === "publicShare"),
      supported: true,
      estimate: 0.4,
      direct: 0.4,
      unadjusted: 0.5,
      standardized: 0.2,
      interval: [0.2, 0.6],
      through: [],
      range: null,
      ...fields,
      step: {
        size: 0.1,
        unit: "share",
        estimate: 0.04,
        interval: [0.02, 0.06],
        direct: 0.005,
        range: null,
        ...step,
      },
    },
  ],
});

it("states the simulated truth in natural units, and names the behavior that only correlates", () => {
  const [, step, size] = read().match(
    /An increase of (\d+) in active days appears to raise exam: the change is about \+([\d.]+)/,
  );
  expect(Math.abs(size / step - course.truth.effects.activeDays)).toBeLessThan(0.1);
  expect(read()).toContain("in views only correlates with exam");
  expect(read()).not.toMatch(/(views|public share) appears/);
});

it("gives a share in steps of 10 points, and a pass/fail outcome in points of the chance", () => {
  expect(read({ ...withEffect(), passFail: true, outcome: "passed" })).toContain(
    "An increase of 10 percentage points in public share appears to raise the chance of passing: the change is about +4 percentage points (95% interval +2 to +6).",
  );
});

it.each([
  ['oneOf(result, "Pass", "Distinction")', "the chance of passing"],
  ['result == "Withdrawn"', 'the chance that result is "Withdrawn"'],
  ['result != "Pass"', 'the chance that result is not "Pass"'],
  ["dropout", "the chance that dropout is 1"],
])("words the outcome %s as %s", (outcome, words) => {
  const text = read({ ...withEffect(), passFail: true, outcome });
  expect(text).toContain(`appears to raise ${words}:`);
  expect(/passing|did not pass/.test(text)).toBe(words.endsWith("passing"));
});

it("gives a fall and its interval the same sign", () => {
  expect(
    read(withEffect({ estimate: -4, direct: -4 }, { estimate: -0.4, interval: [-0.6, -0.2] })),
  ).toContain("lower exam: the change is about -0.4 (95% interval -0.6 to -0.2)");
});

it("does not say that everyone passed when no advice was asked for", () => {
  const roster = Array.from({ length: 60 }, (_, row) => ({ passed: row % 2, hours: (row * 7) % 23 }));
  const text = summary(analyze(roster, { outcome: "passed", behavior: ["hours"] }));
  expect(text).toContain("30 (50%) did not pass");
  expect(text).toContain("The study gives no advice");
  expect(text).not.toContain("reached the goal");
});

it("tells its parts in the order that a course leader asks, with no name from the code before the analyst's part", () => {
  const { events, start, cutoff, background } = course.options;
  const roster = toRows(course.students).map((row, at) => ({ ...row, gone: at % 20 === 0 ? start : null }));
  const labels = { exam: "the final exam", activeDays: "days online" };
  const text = summary(
    analyze(roster, {
      outcome: "exam",
      events,
      start,
      cutoff,
      background,
      labels,
      left: "gone",
      replicates: 20,
    }),
  );
  expect([...text.matchAll(/^(.+)\n-+$/gm)].map(([, heading]) => heading).slice(0, 7)).toEqual([
    "Who was studied",
    "What was found",
    "What to do next",
    "Who left, and when",
    "Gaps between groups",
    "The outcome against behavior",
    "For the analyst: every effect",
  ]);
  const opening = text.slice(0, text.indexOf("For the analyst")).replace(/\s+/g, " ");
  expect(opening).toContain("from 2024-01-08 until just before 2024-03-04.");
  expect(opening).toMatch(/^What drives the final exam.*days online/);
  expect(opening).not.toMatch(/[a-z][A-Z]|option/);
});

it("calls each variable by plain words, on either side of a decision day", () => {
  const { events, start, cutoff } = course.options;
  const options = {
    outcome: "exam",
    events,
    start,
    cutoff,
    decisionDay: 21,
    labels: { activeDays: "days online" },
  };
  expect(analyze(course.students, { ...options, replicates: 20 }).labels).toMatchObject({
    activeDaysBefore: "days online so far",
    daysSinceLast: "days since the last event",
    eventsPerSession: "events per session",
  });
});

it("refuses a label that names nothing", () => {
  expect(() => analyze(course.students, { ...course.options, labels: { activeDay: "days" } })).toThrow(
    /Did you mean "activeDays"/,
  );
});

it("reads a study that was saved before it had an overview", () => {
  const effects = study.effects.map(({ step: _step, label: _label, ...effect }) => effect);
  expect(read({ overview: undefined, labels: undefined, effects })).toContain(
    "An increase of 1 in active days appears to raise exam",
  );
});

it("says what a joint association holds fixed", () => {
  const together = [{ variables: ["views", "activeDays"], reversed: [], estimate: 2, interval: [1, 3] }];
  expect(read({ ...withEffect(), together })).toContain(
    "Among students who are alike in background and public share, one pattern",
  );
});

it("keeps those who have left out of a forecast's risks", () => {
  const { events, start, cutoff } = course.options;
  const forecast = applyStudy(study.model, course.students, { events, start, cutoff });
  const students = [0.9, 0.4, 0.1]
    .flatMap((risk) => Array(5).fill(risk))
    .map((risk, row) => ({
      ...forecast.students[row],
      risk,
      hasLeft: row < 5,
    }));
  expect(summary({ ...forecast, students }).replace(/\s+/g, " ")).toMatch(
    /5 who went silent.* The risk .* is 25% on average for the others, and above 20% for 5\./,
  );
});

it("gives the range of an unsettled edge, and doubts a claim that rests on a path", () => {
  expect(
    read(withEffect({ range: [0.4, 0.9], unsettledWith: ["views"] }, { range: [0.04, 0.09] })),
  ).toContain("linked with views, so the effect could be +0.04 to +0.09");
  expect(read(withEffect({ through: ["views"], direct: 0.05 }))).toContain(
    "also alike in views, it is +0.005. The rest may pass that way, but a hidden cause shared with public share could mimic",
  );
  expect(read(withEffect({ through: ["views"], direct: 0.35 }))).not.toContain("could mimic");
});

it("does not call a behavior a mere correlate when its estimate is only vague", () => {
  const text = read(withEffect({ supported: false, interval: [-0.01, 0.45] }));
  expect(text).toContain("cannot tell how much of it, if any, is an effect");
  expect(text).not.toContain("only correlates");
});

it.each(["block-of-rows", "measures-marks", "near-outcome"])(
  "warns of %s before the findings, and keeps the note itself for the analyst",
  (code) => {
    expect(read({ notes: [{ code, message: "Set the option." }] })).toMatch(
      /What was found -+ ! .*For the analyst.*Set the option/,
    );
  },
);

it("says what was assumed", () => {
  const text = read({
    ...withEffect({ robustness: 0.17 }),
    variables: [...study.variables, { name: "quiz", role: "mark", formula: null }],
  });
  for (const words of [
    "cannot rule out a hidden common cause",
    "17% for public share",
    "leaves out whatever passed through those marks",
    '"Not supported" is not "no effect"',
  ])
    expect(text).toContain(words);
});

it.each([
  [{ cfi: 0.99, rmsea: 0.02 }, "data closely"],
  [{ cfi: 0.99, rmsea: 0.12, pValue: 0.001 }, "poorly"],
  [{ cfi: 0.85, rmsea: 0.12, pValue: 0.2 }, "The fit is unclear"],
  [{ testable: false }, "cannot be tested"],
])("reads the fit %o", (indices, words) => {
  expect(read({ fit: { fit: { ...study.fit.fit, ...indices, scaled: null } } })).toContain(words);
});

it("gives no typical change for so few students that it would be their own", () => {
  expect(read()).toContain("Typical change");
  expect(read({ advice: study.advice.slice(0, 2) })).not.toContain("Typical change");
});

it("draws unsettled edges without arrowheads, and says which variables it leaves out", () => {
  const extra = Array.from({ length: 8 }, (_, index) => ({ name: `extra${index}`, role: "background" }));
  const edges = [{ from: "activeDays", to: "views", type: "-->", stability: 0.9, settled: false }];
  const { alt } = plot({ ...study, edges, variables: [...extra, ...study.variables] });
  expect(alt).toContain("active days --- views");
  expect(alt).toContain("11 variables in the study but not drawn: extra 0");
});
