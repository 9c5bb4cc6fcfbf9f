import { analyze, simulateCourse } from "@ilp/causal";

export const INPUTS = {
  trialSize: (scale) => ({ size: "40 schools", units: 40 * scale }),
  finding(scale) {
    const { students, options } = simulateCourse({ students: 200 * scale });
    return { size: "a study of 200 students", study: analyze(students, options) };
  },
};

export const BY_INPUT = {
  trialSize: {
    trialPower: (run, { units }) => run({ design: "cluster", effect: 0.25, units, size: 60, icc: 0.2 }),
  },
  finding: { planTrial: (run, { study }) => run(study, { behavior: "activeDays", change: 5 }) },
};
