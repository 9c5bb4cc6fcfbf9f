// A method's inputs and calls for every-function.mjs, which finds each file of this folder.
// They have the forms of those in support/every-input.mjs and support/every-call.mjs.
import { simulateCourse } from "@ilp/causal";

export const INPUTS = {
  scenario: (scale) => ({
    size: "100 students",
    course: simulateCourse({ scenario: "trait", students: 100 * scale }),
  }),
  count: (scale) => ({ size: "100 students or nodes", count: 100 * scale }),
};

const forStudents = (run, { count }) => run({ students: count });

export const BY_INPUT = {
  scenario: {
    simulatePlan: (run, { course }) =>
      Object.keys(course.truth.stayed).map((id) => run(course, id, { view: 6 })),
  },
  count: {
    simulateCourse: forStudents,
    simulateTutor: forStudents,
    simulateAfm: forStudents,
    simulateItems: forStudents,
    randomDag: (run, { count }) => run(count),
  },
};
