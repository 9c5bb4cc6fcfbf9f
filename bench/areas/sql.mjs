import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { DuckDBInstance } from "@duckdb/node-api";
import { toSql } from "@ilp/causal";
import { generatedWorkloads, readShared, sharedPath } from "../support/shared.mjs";
import { TWENTY_VARIABLES } from "../support/twenty-variables.mjs";

const folder = () => generatedWorkloads("variables", "variables/make-workloads.mjs");

function recordOf(size) {
  const records = readShared("reference/variables/timings.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return records.find(({ peer, workload }) => peer === "duckdb" && workload === `variables-${size}`);
}

/** The same tables and settings as the hand-written query has. */
async function load(size) {
  const instance = await DuckDBInstance.create(":memory:", {
    threads: "1",
    autoinstall_known_extensions: "false",
  });
  const connection = await instance.connect();
  for (const [table, file] of [
    ["log", "events"],
    ["roster", "students"],
  ])
    await connection.run(`CREATE TABLE ${table} AS FROM read_csv($path, header = true)`, {
      path: `${folder()}/${file}-${size}.csv`,
    });
  return connection;
}

function checkSums(columns, size) {
  const sums = Object.entries(recordOf(size).sums);
  const equal = sums.filter(
    ([name, sum]) => Math.abs(columns[name].reduce((a, b) => a + b, 0) / sum - 1) < 1e-8,
  );
  return { ok: equal.length === 20, text: `${equal.length} of 20 sums equal the hand-written query's` };
}

function timeHandWritten(size) {
  const script = sharedPath("reference/variables/time-node.mjs");
  const cwd = fileURLToPath(new URL("../..", import.meta.url));
  return JSON.parse(execFileSync(process.execPath, [script, folder(), "duckdb", size], { cwd })).cpuSeconds;
}

const generated = (size, recordedSeconds) => ({
  name: `toSql on DuckDB, 20 variables, ${size.toUpperCase()} events`,
  prepare: () => load(size),
  async run(connection) {
    const query = toSql(TWENTY_VARIABLES, { dialect: "duckdb", events: "log", roster: "roster" });
    return (await connection.runAndReadAll(query)).getColumnsObject();
  },
  check: (columns) => checkSums(columns, size),
  goal: 1,
  peer: { name: "hand-written SQL", recordedSeconds, time: () => timeHandWritten(size) },
});

export const workloads = [generated("1m", 0.37), generated("10m", 3.961)];
