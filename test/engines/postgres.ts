import { spawnSync } from "node:child_process";
import { doubleQuoted, SESSION_ZONE, textCells } from "../sql/duckdb.ts";
import { LIMIT_SECONDS, overrunError } from "./time-limit.ts";

/** Talks through psql to the server that scripts/test-engines.sh has started, and stops at its end. */
export function openPostgres() {
  const { ENGINES_PSQL: psql, ENGINES_POSTGRES_PORT: port } = process.env;
  if (!psql || !port) throw new Error("Run these tests with scripts/test-engines.sh.");
  let overrun: Error | undefined;
  const run = (input) => {
    if (overrun) throw overrun;
    const flags = ["-XqAt", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-p", port, "-U", "postgres"];
    const env = {
      ...process.env,
      PGTZ: SESSION_ZONE,
      PGCLIENTENCODING: "UTF8",
      PGOPTIONS: `-c statement_timeout=${LIMIT_SECONDS}s`,
    };
    const { status, signal, stdout, stderr } = spawnSync(psql, flags, {
      input,
      env,
      encoding: "utf8",
      maxBuffer: 1 << 28,
      // The server cannot cancel a query while it compiles it.
      timeout: (LIMIT_SECONDS + 5) * 1000,
    });
    if (signal || stderr?.includes("statement timeout")) overrun = overrunError("PostgreSQL");
    if (status !== 0) throw overrun ?? new Error(stderr);
    return stdout;
  };
  return {
    dialect: "postgres",
    async load(name, types, rows) {
      const table = doubleQuoted(name);
      const columns = Object.entries(types).map(
        ([column, type], index) => `CAST(cells ->> ${index} AS ${type}) AS ${doubleQuoted(column)}`,
      );
      const json = JSON.stringify(textCells(types, rows));
      run(`DROP TABLE IF EXISTS ${table};
        CREATE TABLE ${table} AS SELECT ${columns} FROM json_array_elements($rows$${json}$rows$) AS cells;
        ANALYZE ${table};`);
    },
    query: async (sql) =>
      JSON.parse(run(`SELECT coalesce(json_agg(query_row), '[]') FROM (${sql}) AS query_row;`)),
    close() {
      // A test that expects an error might have taken the overrun for its own.
      if (overrun) throw overrun;
    },
  };
}
