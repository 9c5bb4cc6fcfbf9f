// A method's inputs and calls for every-function.mjs, which finds each file of this folder.
import { series } from "../support/every-draw.mjs";

export const INPUTS = {
  canvas: {
    dimensions: { rows: 1000, columns: 30 },
    build({ rows, columns }) {
      const quizzes = series(columns, (quiz) => quiz);
      const lines = [
        `Student,ID,SIS Login ID,Section,${quizzes.map((quiz) => `Quiz ${quiz} (${100 + quiz})`)}`,
        `    Points Possible,,,,${quizzes.map(() => 10)}`,
        ...series(rows, (id) => `N${id},${id + 1},n${id},A,${quizzes.map((quiz) => (id * quiz) % 11)}`),
      ];
      return { text: lines.join("\n") };
    },
  },
};

export const BY_INPUT = { canvas: { parseCanvasGradebook: (run, { text }) => run(text) } };
