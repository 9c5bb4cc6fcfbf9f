import { expect, it } from "vitest";
import * as causal from "../../src/index.ts";
import { expectRefusal } from "../support/assertions.ts";

const FUNCTIONS = new Map(Object.entries(causal));
const { log } = causal.simulateTutor({ students: 40, skills: 3, gaming: 0.3 });
const bkt = causal.fitBkt(log);
const labels = { label: "gaming", duration: "duration" };

it.each([
  ["predictBkt", () => [bkt], {}, ["answers"]],
  ["explainBkt", () => [bkt], {}, ["answers"]],
  ["summarizeBktStudents", () => [bkt], {}, ["answers"]],
  ["diagnoseBkt", () => [bkt], {}, ["answers", "skills"]],
  ["fitBktDetector", () => [bkt], labels, ["answers", "folds"]],
  ["predictBktDetector", () => [causal.fitBktDetector(bkt, log, labels)], {}, ["answers"]],
  ["fitContextualBkt", () => [], {}, ["context", "answers"]],
  ["fitLogisticTracing", () => [], {}, ["answers", "fit"]],
  ["predictLogisticTracing", () => [causal.fitLogisticTracing(log)], {}, ["answers"]],
  ["fitIrt", () => [], {}, ["reading", "fitting", "standard errors", "items"]],
  ["scoreIrt", () => [causal.fitIrt(log)], {}, ["students"]],
  ["clusterItems", () => [], {}, ["reading", "clusters", "resamples", "spectral runs"]],
])("%s reports on each of its stages, and stops in any", (name, findModels, options, stages) => {
  const models = findModels();
  const call = (progress) => FUNCTIONS.get(name)(...models, log, { ...options, ...progress });
  expect(call({ onProgress: () => {} })).toEqual(call({}));
  for (const stage of stages) {
    const signal = { aborted: false };
    const onProgress = (progress) => Object.assign(signal, { aborted: progress.stage === stage });
    expectRefusal(() => call({ signal, onProgress }), "aborted", stage);
  }
});
