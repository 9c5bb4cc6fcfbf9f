// A method's inputs and calls for every-function.mjs, which finds each file of this folder.
// They have the forms of those in support/every-input.mjs and support/every-call.mjs.
import { simulateCourse } from "@ilp/causal";

export const INPUTS = {
  scenario: {
    dimensions: { students: 100 },
    build: ({ students }) => ({ course: simulateCourse({ scenario: "trait", students }) }),
  },
  count: { dimensions: { count: 500 }, build: (size) => size },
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
    "simulateTutor/skills": (run, { count }) => run({ students: 5, skills: count }),
    "simulateItems/items": (run, { count }) => run({ students: 20, items: count }),
    randomDag: (run, { count }) => run(count),
  },
};
