import { fitMixed } from "@ilp/causal";

const FORMULA = "exam ~ gpa + (gpa | school)";

export const INPUTS = {
  mixed(scale) {
    const rows = Array.from({ length: 2000 * scale }, (_, row) => {
      const [school, gpa] = [Math.floor(row / 40), Math.sin(row)];
      const exam =
        60 + (5 + Math.cos(3 * school)) * gpa + 3 * Math.sin(school * school) + 8 * Math.cos(row * row);
      return { school, gpa, exam };
    });
    const models = ["exam ~ gpa + (1 | school)", FORMULA].map((formula) => fitMixed(rows, formula));
    return { size: "2,000 students in 50 schools", rows, models };
  },
};

const forModel = (run, { models }) => run(models[1]);

export const BY_INPUT = {
  mixed: {
    fitMixed: (run, { rows }) => run(rows, FORMULA),
    predictMixed: (run, { rows, models }) => run(models[1], rows),
    compareMixed: (run, { models }) => run(models),
    groupEffects: forModel,
    plotGroupEffects: forModel,
  },
};
