// A method's inputs and calls for every-function.mjs, which finds each file of this folder.

export const INPUTS = {
  canvas(scale) {
    const quizzes = Array.from({ length: 20 }, (_, quiz) => quiz);
    const lines = [
      `Student,ID,SIS Login ID,Section,${quizzes.map((quiz) => `Quiz ${quiz} (${100 + quiz})`)}`,
      `    Points Possible,,,,${quizzes.map(() => 10)}`,
      ...Array.from(
        { length: 500 * scale },
        (_, id) => `N${id},${id + 1},n${id},A,${quizzes.map((quiz) => (id * quiz) % 11)}`,
      ),
    ];
    return { size: "500 students", text: lines.join("\n") };
  },
};

export const BY_INPUT = { canvas: { parseCanvasGradebook: (run, { text }) => run(text) } };
