import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGraph, fitSem, parseCsv } from "@ilp/causal";
import { timePeerScript } from "../support/peers.mjs";
import { generatedWorkloads, readShared, scratchFolder, sharedPath } from "../support/shared.mjs";

function generated(name) {
  const folder = generatedWorkloads("sem", "sem/make-workloads.mjs");
  return {
    csv: join(folder, `${name}.csv`),
    ...JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8")),
  };
}

function democracy() {
  const { data, syntax } = JSON.parse(readShared("reference/sem/sem.json")).cases.find(
    ({ id }) => id === "sem-democracy",
  );
  return { csv: sharedPath(data), syntax };
}

const graphOf = (parents) =>
  createGraph({ edges: Object.entries(parents).flatMap(([to, causes]) => causes.map((from) => [from, to])) });

const hasChiSquare = (expected) => (result) => ({
  ok: Math.abs(result.fit.chiSquare - expected) < 1e-3,
  text: `chi-square ${result.fit.chiSquare.toFixed(3)}`,
});

/** Two bootstraps of 1,000 differ in their error by about 3%. */
function hasIndirectError({ parameters, bootstrap }) {
  const { se } = parameters.find(({ lhs }) => lhs === "indirect");
  return {
    ok: bootstrap.failed === 0 && Math.abs(se / 0.02085 - 1) < 0.1,
    text: `indirect effect's error ${se.toFixed(4)}`,
  };
}

function workload({ name, load = generated, mode = "plain", options, check, goal, recordedSeconds }) {
  return {
    name,
    prepare() {
      const { csv, syntax, parents } = load(name);
      return {
        csv,
        syntax,
        data: parseCsv(readFileSync(csv, "utf8")),
        model: mode === "graph" ? graphOf(parents) : syntax,
      };
    },
    run: ({ data, model }) => fitSem(data, model, options),
    check,
    goal,
    peer: {
      name: "lavaan",
      recordedSeconds,
      time({ csv, syntax }) {
        const folder = scratchFolder(`sem-${name}`, (path) => writeFileSync(join(path, "model.txt"), syntax));
        return timePeerScript("sem.R", csv, join(folder, "model.txt"), mode);
      },
    },
  };
}

export const workloads = [
  {
    name: "political-democracy",
    load: democracy,
    check: hasChiSquare(38.1252182),
    goal: 20,
    recordedSeconds: 0.042,
  },
  { name: "path40", mode: "graph", check: hasChiSquare(640.625344), goal: 20, recordedSeconds: 0.08 },
  { name: "cfa60", check: hasChiSquare(1685.69562), goal: 10, recordedSeconds: 0.227 },
  {
    name: "fiml20",
    mode: "fiml",
    options: { missing: "ml" },
    check: hasChiSquare(141.353319),
    goal: 50,
    recordedSeconds: 16.4,
  },
  {
    name: "mediation",
    mode: "bootstrap",
    options: { bootstrap: 1000 },
    check: hasIndirectError,
    goal: 200,
    recordedSeconds: 14.2,
  },
].map(workload);
