import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { fitLogisticTracing, parseCsv, predictLogisticTracing, scorePredictions } from "@ilp/causal";
import { sharedPath } from "../support/shared.mjs";

function readLog(name) {
  const bytes = readFileSync(sharedPath(`data/tutoring/${name}`));
  return parseCsv((name.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString());
}

function fitting(title, name, ending, leastAuc, limitSeconds) {
  return {
    name: `fitLogisticTracing, ${title}`,
    prepare: () => readLog(`${name}-train${ending}`),
    run: (log) => fitLogisticTracing(log),
    check(model) {
      const test = predictLogisticTracing(model, readLog(`${name}-test${ending}`));
      const { auc } = scorePredictions(test);
      return { ok: auc >= leastAuc, text: `test AUC ${auc.toFixed(3)}` };
    },
    limitSeconds,
  };
}

// The limits are about twice the times of 0.1.0, whose model had no terms for retries.
export const workloads = [
  fitting("ASSISTments 2017", "assistments-2017", ".csv.gz", 0.78, 12),
  fitting("ASSISTments 2009", "assistments-2009", ".csv", 0.781, 5),
  fitting("Statics", "statics", ".csv.gz", 0.831, 4),
];
