// Usage: npm run build && node bench/sql-crossover.mjs [events ...]. Prints the table of "When to move to SQL".
//
// Both routes start from a CSV file and end with 20 variables per student, each in its own process on one thread.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { constructVariables, parseCsv, toSql } from "@ilp/causal";
import { TWENTY_VARIABLES } from "./support/twenty-variables.mjs";

async function connect(folder) {
  const { DuckDBInstance } = await import("@duckdb/node-api");
  const settings = { threads: "1", memory_limit: "2500MB", temp_directory: join(folder, "spill") };
  return (await DuckDBInstance.create(":memory:", settings)).connect();
}

/** Each route loads what it needs, untimed, and returns its work, which gives the number of students. */
const ROUTES = {
  memory: (folder) => () =>
    constructVariables(parseCsv(readFileSync(join(folder, "log.csv"), "utf8")), TWENTY_VARIABLES).rows,
  async duckdb(folder) {
    const connection = await connect(folder);
    return async () => {
      await connection.run("CREATE TABLE log AS FROM read_csv($path)", { path: join(folder, "log.csv") });
      return (await connection.runAndReadAll(toSql(TWENTY_VARIABLES, { dialect: "duckdb", events: "log" })))
        .currentRowCount;
    };
  },
};

async function measure(route, folder) {
  const work = await ROUTES[route](folder);
  const before = performance.now();
  const students = await work();
  const seconds = (performance.now() - before) / 1000;
  console.log(JSON.stringify({ students, seconds, gigabytes: process.resourceUsage().maxRSS / 1e6 }));
}

async function writeLog(folder, events) {
  const connection = await connect(folder);
  const columns = `'s' || range % ${Math.ceil(events / 200)} AS student,
    ${TWENTY_VARIABLES.start} + hash(range) % (84 * 86400) AS time,
    ['view', 'video', 'post', 'reply', 'message'][CAST(1 + hash(range + 1) % 5 AS INTEGER)] AS type,
    'r' || hash(range + 2) % 60 AS resource, hash(range + 3) % 100 AS value`;
  await connection.run(`COPY (SELECT ${columns} FROM range(${events})) TO $path`, {
    path: join(folder, "log.csv"),
  });
  connection.closeSync();
}

function cellsOf(route, folder) {
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [...process.execArgv, fileURLToPath(import.meta.url), route, folder],
    { encoding: "utf8" },
  );
  if (/ERR_STRING_TOO_LONG|ERR_FS_FILE_TOO_LARGE|out of memory/.test(stderr)) return "too large | ";
  if (status !== 0) throw new Error(stderr);
  const { seconds, gigabytes } = JSON.parse(stdout);
  return `${Number(seconds.toPrecision(2))} | ${gigabytes.toFixed(2)}`;
}

async function printTable(sizes) {
  console.log(
    "| Events | CSV, MB | In memory, s | Peak GB | DuckDB, s | Peak GB |\n|---|---|---|---|---|---|",
  );
  for (const events of sizes) {
    const folder = mkdtempSync(join(tmpdir(), "ilp-crossover-"));
    try {
      await writeLog(folder, events);
      const megabytes = Number((statSync(join(folder, "log.csv")).size / 1e6).toPrecision(2));
      console.log(
        `| ${events.toLocaleString("en")} | ${megabytes} | ${cellsOf("memory", folder)} | ${cellsOf("duckdb", folder)} |`,
      );
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}

const words = process.argv.slice(2);
if (Object.hasOwn(ROUTES, words[0])) await measure(...words);
else await printTable(words.length > 0 ? words.map(Number) : [1e5, 1e6, 1e7, 3e7]);
