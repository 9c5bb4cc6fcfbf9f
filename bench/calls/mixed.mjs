import { fitMixed } from "@ilp/causal";
import { drawRoster, onRosters, readTable } from "../support/every-draw.mjs";

const FORMULAS = ["exam ~ dose + (1 | school)", "exam ~ dose + (dose | school)"];

export const INPUTS = {
  schools: {
    dimensions: { rows: 30_000, clusters: 1000, levels: 100 },
    files: ["multilevel/insteval.csv"],
    build: (size) =>
      size.file
        ? { data: readTable(size.file, { exam: "y", dose: "service", school: "student", track: "lecturer" }) }
        : drawRoster(size),
  },
  mixedModels: {
    from: "schools",
    build: ({ data }) => ({ data, models: FORMULAS.map((formula) => fitMixed(data, formula)) }),
  },
};

const forModel = (run, { models }) => run(models[1]);
const fitOf =
  (outcome, options) =>
  (run, { data, covariates }) =>
    run(data, `${outcome} ~ ${covariates.join("+")} + (1 | school)`, { missing: "drop", ...options });

export const BY_INPUT = {
  ...onRosters({ fitMixed: fitOf("exam"), "fitMixed/logistic": fitOf("passed", { family: "binomial" }) }),
  schools: {
    "fitMixed/slopes": (run, { data }) => run(data, FORMULAS[1]),
    "fitMixed/crossed": (run, { data }) => run(data, "exam ~ dose + (1 | school) + (1 | track)"),
  },
  mixedModels: {
    predictMixed: (run, { data, models }) => run(models[1], data),
    compareMixed: (run, { models }) => run(models),
    groupEffects: forModel,
    plotGroupEffects: forModel,
  },
};
