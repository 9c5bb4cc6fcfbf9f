import { readFileSync } from "node:fs";
import { join } from "node:path";
import { column, counterfactualCohort, createGraph, fitScm, parseCsv } from "@ilp/causal";
import { generatedWorkloads } from "../support/shared.mjs";

/** DoWhy's mean over all cells, with v4 set to 1. */
const PEER_MEAN = 0.1600657410386877;

function readScm20() {
  const folder = generatedWorkloads("sem", "sem/make-workloads.mjs");
  const { parents } = JSON.parse(readFileSync(join(folder, "scm20.json"), "utf8"));
  const table = parseCsv(readFileSync(join(folder, "scm20.csv"), "utf8"));
  const edges = Object.entries(parents).flatMap(([child, list]) => list.map((parent) => [parent, child]));
  return { table, dag: createGraph({ nodes: table.names, edges }) };
}

const intervene = (scm, table) => counterfactualCohort(scm, table, { set: { v4: 1 } });

function checkCohort(after) {
  const cells = after.names.flatMap((name) => column(after, name));
  const mean = cells.reduce((sum, cell) => sum + cell, 0) / cells.length;
  return { ok: Math.abs(mean - PEER_MEAN) < 1e-8, text: `mean ${mean.toFixed(8)}` };
}

export const workloads = [
  {
    name: "scm20: fit",
    prepare: readScm20,
    run: ({ table, dag }) => fitScm(table, dag),
    check: (scm, { table }) => checkCohort(intervene(scm, table)),
    goal: 4,
    peer: { name: "DoWhy", recordedSeconds: 0.087 },
  },
  {
    name: "scm20: every row's counterfactual",
    prepare() {
      const { table, dag } = readScm20();
      return { table, scm: fitScm(table, dag) };
    },
    run: ({ scm, table }) => intervene(scm, table),
    check: checkCohort,
    goal: 2,
    peer: { name: "DoWhy", recordedSeconds: 0.045 },
  },
];
