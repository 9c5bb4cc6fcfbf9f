import { readFileSync } from "node:fs";
import { join } from "node:path";
import { column, parseCsv } from "@ilp/causal";
import { fromCSV } from "arquero";
import { timeCalls } from "../support/clock.mjs";
import { generatedWorkloads } from "../support/shared.mjs";

/** Whether every cell equals Arquero's. */
function check(table, text) {
  const peer = fromCSV(text);
  const differs = (name) => {
    const expected = peer.array(name);
    return column(table, name).some((cell, row) => cell !== expected[row]);
  };
  const ok =
    table.rows === peer.numRows() && table.names.length === peer.numCols() && !table.names.some(differs);
  return {
    ok,
    text: `${table.rows} x ${table.names.length} cells, ${ok ? "equal to" : "unlike"} the peer's`,
  };
}

function reading(file, makeFolder, recordedSeconds) {
  return {
    name: `parseCsv, ${file}`,
    prepare: () => readFileSync(join(makeFolder(), file), "utf8"),
    run: (text) => parseCsv(text),
    check,
    goal: 1.5,
    peer: {
      name: "Arquero",
      recordedSeconds,
      time: async (text) => (await timeCalls(() => fromCSV(text))).best,
    },
  };
}

export const workloads = [
  reading("events-1m.csv", () => generatedWorkloads("variables", "variables/make-workloads.mjs"), 1.74),
  reading(
    "p500.csv",
    () => generatedWorkloads("discovery-1", "discovery/make-workloads.mjs", (folder) => ["1", folder]),
    0.357,
  ),
];
