import { readFileSync } from "node:fs";
import { join } from "node:path";
import { adjustmentSets, createGraph, estimateEffect, parseCsv } from "@ilp/causal";
import { timePeerScript } from "../support/peers.mjs";
import { generatedWorkloads } from "../support/shared.mjs";

const R_RESULT = { estimate: 1.00402077, se: 0.00713221653 };
/** Each back door has two nodes that block it, so the minimal sets number 2 to this power. */
const BACK_DOORS = 12;

function readAipw() {
  const folder = generatedWorkloads("sem", "sem/make-workloads.mjs");
  const path = join(folder, "aipw.csv");
  const { treatment, outcome, covariates } = JSON.parse(readFileSync(join(folder, "aipw.json"), "utf8"));
  const options = { treatment, outcome, adjustFor: covariates, method: "doublyRobust", folds: 1 };
  return { path, table: parseCsv(readFileSync(path, "utf8")), options };
}

function hundredNodes() {
  const doors = Array.from({ length: BACK_DOORS }, (_, i) => [
    `a${i} --> x`,
    `a${i} --> b${i}`,
    `b${i} --> y`,
  ]);
  const causes = Array.from({ length: 98 - 2 * BACK_DOORS }, (_, i) => `c${i} --> a${i % BACK_DOORS}`);
  return createGraph({ edges: ["x --> y", ...doors.flat(), ...causes] });
}

export const workloads = [
  {
    name: "aipw",
    prepare: readAipw,
    run: ({ table, options }) => estimateEffect(table, options),
    check: (effect) => ({
      ok: Object.entries(R_RESULT).every(([key, value]) => Math.abs(effect[key] / value - 1) < 1e-6),
      text: `${effect.estimate.toFixed(6)}, error ${effect.se.toFixed(6)}`,
    }),
    goal: 2,
    peer: {
      name: "R's glm and lm",
      recordedSeconds: 0.142,
      time: ({ path }) => timePeerScript("aipw.R", path),
    },
  },
  {
    name: "adjustmentSets, 100 nodes",
    prepare: hundredNodes,
    run: (graph) => adjustmentSets(graph, { treatment: "x", outcome: "y" }),
    check: (sets) => ({ ok: sets.length === 2 ** BACK_DOORS, text: `${sets.length} sets` }),
    limitSeconds: 0.1,
  },
];
