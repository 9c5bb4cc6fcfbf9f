// A method's inputs and calls for every-function.mjs, which finds each file of this folder.

export const INPUTS = {
  groups(scale) {
    const rows = Array.from({ length: 2000 * scale }, (_, row) => ({
      sex: "fm"[row % 2],
      band: "abcde"[row % 5],
      gpa: Math.sin(row),
      exam: 60 + 5 * Math.sin(row) + (row % 5) + 8 * Math.cos(row * row),
    }));
    const courses = rows.slice(0, 50 * scale).map(({ exam, gpa }) => ({ effect: exam, variance: 2 + gpa }));
    return { size: "2,000 students, or 50 courses", rows, courses };
  },
};

export const BY_INPUT = {
  groups: {
    compareGroups: (run, { rows }) =>
      run(rows, { outcome: "exam", groups: ["sex", "band"], adjustFor: ["gpa"] }),
    poolEffects: (run, { courses }) => run(courses, { effect: "effect", variance: "variance" }),
  },
};
