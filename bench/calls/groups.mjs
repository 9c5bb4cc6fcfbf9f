// A method's inputs and calls for every-function.mjs, which finds each file of this folder.
import { createTable } from "@ilp/causal";
import { onRosters, series } from "../support/every-draw.mjs";

export const INPUTS = {
  courseEffects: {
    dimensions: { rows: 500 },
    build: ({ rows }) => ({
      courses: createTable(
        series(rows, (row) => ({ effect: 8 * Math.cos(row * row), variance: 2 + Math.sin(row) })),
      ),
    }),
  },
};

export const BY_INPUT = {
  ...onRosters({
    compareGroups: (run, { data, numbers }) =>
      run(data, { outcome: "exam", groups: ["track", "offer"], adjustFor: numbers, missing: "drop" }),
  }),
  courseEffects: {
    poolEffects: (run, { courses }) => run(courses, { effect: "effect", variance: "variance" }),
  },
};
