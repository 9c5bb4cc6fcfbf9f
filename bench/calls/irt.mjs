// Item response models and item analysis, for every-function.mjs.
import { fitIrt, simulateItems } from "@ilp/causal";

export const INPUTS = {
  itemTest(scale) {
    const { log } = simulateItems({ students: 100 * scale });
    return { size: "100 students", log, model: fitIrt(log) };
  },
};

const forLog = (run, { log }) => run(log);
const forModel = (run, { model }) => run(model);

export const BY_INPUT = {
  itemTest: {
    fitIrt: forLog,
    analyzeItems: forLog,
    scoreIrt: (run, { model, log }) => run(model, log),
    irtInformation: forModel,
    plotItemCurves: forModel,
    plotInformation: forModel,
    plotPersonItemMap: forModel,
  },
};
