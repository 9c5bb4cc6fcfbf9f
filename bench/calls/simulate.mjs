// A method's inputs and calls for every-function.mjs, which finds each file of this folder.
// They have the forms of those in support/every-input.mjs and support/every-call.mjs.

export const INPUTS = {
  count: (scale) => ({ size: "100 students or nodes", count: 100 * scale }),
};

const forStudents = (run, { count }) => run({ students: count });

export const BY_INPUT = {
  count: {
    simulateCourse: forStudents,
    simulateTutor: forStudents,
    simulateAfm: forStudents,
    simulateItems: forStudents,
    randomDag: (run, { count }) => run(count),
  },
};
