import { analyze, assignTrial, simulateCourse } from "@ilp/causal";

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
  finding: { planTrial: (run, { study }) => run(study, { behavior: "activeDays", change: 5 }) },
};
