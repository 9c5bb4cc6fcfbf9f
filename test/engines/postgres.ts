import { spawnSync } from "node:child_process";
import { doubleQuoted, SESSION_ZONE, textCells } from "../sql/duckdb.ts";

/** Talks through psql to the server that scripts/test-engines.sh has started. */
export function openPostgres() {
  const { ENGINES_PSQL: psql, ENGINES_POSTGRES_PORT: port } = process.env;
  if (!psql || !port) throw new Error("Run these tests with scripts/test-engines.sh.");
  const run = (input) => {
    const flags = ["-XqAt", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-p", port, "-U", "postgres"];
    const env = { ...process.env, PGTZ: SESSION_ZONE, PGCLIENTENCODING: "UTF8" };
    const { status, stdout, stderr } = spawnSync(psql, flags, {
      input,
      env,
      encoding: "utf8",
      maxBuffer: 1 << 28,
    });
    if (status !== 0) throw new Error(stderr);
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
    close() {},
  };
}
