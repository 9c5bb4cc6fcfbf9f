// Item response models and item analysis, for every-function.mjs.
import { fitIrt } from "@ilp/causal";

export const INPUTS = { itemTest: { from: "items", build: ({ log }) => ({ log, model: fitIrt(log) }) } };

const forLog = (run, { log }) => run(log);
const forModel = (run, { model }) => run(model);

export const BY_INPUT = {
  items: { fitIrt: forLog, analyzeItems: forLog },
  itemTest: {
    scoreIrt: (run, { model, log }) => run(model, log),
    irtInformation: forModel,
    plotItemCurves: forModel,
    plotInformation: forModel,
    plotPersonItemMap: forModel,
  },
};
