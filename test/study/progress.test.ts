import { expect, it } from "vitest";
import * as causal from "../../src/index.ts";
import { drawRoster, ROSTER_OPTIONS, up } from "./support.ts";

const roster = drawRoster(1, 200, (row, { uniform }) => ({
  ...row,
  prior: uniform() < 0.05 ? null : row.prior,
}));
const options = { ...ROSTER_OPTIONS, replicates: 20, goal: 60, actions: { quizzes: up }, by: ["track"] };
const study = causal.analyze(roster, options);
const course = causal.simulateCourse({ seed: 1, students: 120 });
const dag = {
  nodes: ["hours", "quizzes", "exam"],
  edges: [
    { from: "hours", to: "quizzes", type: "-->" },
    { from: "quizzes", to: "exam", type: "-->" },
  ],
  latent: [],
};
const scm = causal.fitScm(roster, dag);
const student = { hours: 9, quizzes: 5, exam: 50 };
const shift = { hours: 1 };
const weeks = roster.map((row, at) => ({ ...row, student: `s${at % 25}`, week: Math.floor(at / 25) }));

/** Each call, and stages that it must report. */
const CALLS = {
  analyze: [
    (own) => causal.analyze(roster, { ...options, ...own }),
    [
      "students",
      "imputing",
      "resampling",
      "curves",
      "effects",
      "checks",
      "groups",
      "path model",
      "forecast",
      "advice",
      "gaps",
    ],
  ],
  applyStudy: [(own) => causal.applyStudy(study.model, roster, own), ["forecast", "plans"]],
  evaluateStudy: [(own) => causal.evaluateStudy(study.model, roster, own), ["scores"]],
  compareCutoffs: [
    (own) =>
      causal.compareCutoffs(course.students, {
        ...course.options,
        events: course.events,
        days: [14],
        ...own,
      }),
    ["reading", "cutoffs", "folds", "forecast", "scores"],
  ],
  planTrial: [(own) => causal.planTrial(study, { behavior: "quizzes", change: 1, ...own }), ["power"]],
  analyzeWeeks: [
    (own) => causal.analyzeWeeks(weeks, { variables: ["hours", "exam"], replicates: 20, ...own }),
    ["weeks", "effects", "resampling"],
  ],
  compareGroups: [
    (own) => causal.compareGroups(roster, { outcome: "exam", groups: ["track"], ...own }),
    ["gaps"],
  ],
  poolEffects: [
    (own) => causal.poolEffects(roster, { effect: "exam", variance: "clicks", ...own }),
    ["heterogeneity"],
  ],
  fitScm: [(own) => causal.fitScm(roster, dag, { nonlinear: true, ...own }), ["reading", "equations"]],
  counterfactualCohort: [(own) => causal.counterfactualCohort(scm, roster, { shift, ...own }), ["rows"]],
  simulateIntervention: [
    (own) => causal.simulateIntervention(scm, { shift, ...own }),
    ["draws", "distributions"],
  ],
  explainShortfall: [(own) => causal.explainShortfall(scm, student, { outcome: "exam", ...own }), ["causes"]],
  recommend: [
    (own) => causal.recommend(scm, student, { outcome: "exam", atLeast: 55, actions: { hours: up }, ...own }),
    ["plans"],
  ],
};

it.each(Object.entries(CALLS))("%s reports each stage, and stops in its last", (_, [call, stages]) => {
  const reports = [];
  call({ onProgress: (report) => reports.push(report) });
  expect(reports.map(({ stage }) => stage)).toEqual(expect.arrayContaining(stages));
  expect(reports.filter(({ done, total }) => !(done >= 0 && done <= total))).toEqual([]);
  const signal = { aborted: false };
  const onProgress = ({ stage }) => {
    signal.aborted = stage === stages.at(-1);
  };
  expect(() => call({ onProgress, signal })).toThrow(expect.objectContaining({ code: "aborted" }));
});
