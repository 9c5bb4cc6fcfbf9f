import { analyze, assignTrial, simulateCourse } from "@ilp/causal";
import seedrandom from "seedrandom";
import { simulatePlacement, simulateRollout, simulateTutoring } from "../support/designs.mjs";

function createRandom() {
  const uniform = seedrandom.alea("designs");
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}

export const INPUTS = {
  trialSize: (scale) => ({ size: "40 schools", units: 40 * scale }),
  trial(scale) {
    const { students } = simulateCourse({ scenario: "sections", students: 300 * scale });
    return {
      size: "300 students in 12 sections",
      students,
      term: assignTrial(students, { cluster: "section" }),
    };
  },
  rollout(scale) {
    const cohorts = Array.from({ length: 60 * scale }, (_, school) => [0, 3, 4, 5][school % 4]);
    return { size: "60 schools over 6 years", ...simulateRollout({ cohorts, years: 6 }, createRandom()) };
  },
  placement: (scale) => ({
    size: "1,000 students",
    ...simulatePlacement({ students: 1000 * scale }, createRandom()),
  }),
  tutoring: (scale) => ({
    size: "1,000 students",
    ...simulateTutoring({ students: 1000 * scale }, createRandom()),
  }),
  finding(scale) {
    const { students, options } = simulateCourse({ students: 200 * scale });
    return { size: "a study of 200 students", study: analyze(students, options) };
  },
};

export const BY_INPUT = {
  trialSize: {
    trialPower: (run, { units }) => run({ design: "cluster", effect: 0.25, units, size: 60, icc: 0.2 }),
  },
  trial: {
    assignTrial: (run, { students }) => run(students, { block: "section" }),
    analyzeTrial: (run, { term }) =>
      run(term, { outcome: "exam", treatment: "arm", covariates: ["gpa"], cluster: "section" }),
  },
  rollout: {
    differenceInDifferences: (run, { rows }) =>
      run(rows, { outcome: "score", unit: "school", time: "year", cohort: "cohort" }),
  },
  placement: {
    regressionDiscontinuity: (run, { rows }) =>
      run(rows, { outcome: "exam", running: "mark", cutoff: 45, treated: "below" }),
  },
  tutoring: {
    matchRows: (run, { rows }) =>
      run(rows, { treatment: "tutored", outcome: "exam", covariates: ["pretest", "gpa"] }),
  },
  finding: { planTrial: (run, { study }) => run(study, { behavior: "activeDays", change: 5 }) },
};
