import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";

/** Unlike any zone of the tests, so that a query which leans on the session's zone fails. */
export const SESSION_ZONE = "America/Los_Angeles";

export const doubleQuoted = (name) => `"${name.replaceAll('"', '""')}"`;

/** Rows as arrays of text, which every engine can cast to the columns' types. */
export const textCells = (types, rows) =>
  rows.map((row) => Object.keys(types).map((name) => (row[name] == null ? null : String(row[name]))));

/**
 * An engine has `load(name, types, rows)`, where `types` maps columns to PostgreSQL's names of types, and
 * `query(sql)`, which gives plain rows with times as ISO text.
 */
export async function openDuckDb() {
  const instance = await DuckDBInstance.create(":memory:", {
    threads: "1",
    autoinstall_known_extensions: "false",
  });
  const connection = await instance.connect();
  await connection.run(`SET TimeZone = '${SESSION_ZONE}'`);
  const folder = mkdtempSync(join(tmpdir(), "ilp-duckdb-"));
  const plain = (cell) =>
    typeof cell === "bigint" ? Number(cell) : cell instanceof Date ? cell.toISOString() : cell;
  return {
    dialect: "duckdb",
    async load(name, types, rows) {
      const path = join(folder, "rows.json");
      writeFileSync(path, JSON.stringify(textCells(types, rows).map((cells) => ({ cells }))));
      const columns = Object.entries(types).map(
        ([column, type], index) => `CAST(cells[${index + 1}] AS ${type}) AS ${doubleQuoted(column)}`,
      );
      await connection.run(
        `CREATE OR REPLACE TABLE ${doubleQuoted(name)} AS SELECT ${columns} FROM read_json($path, format = 'array', columns = {cells: 'VARCHAR[]'})`,
        { path },
      );
    },
    async query(sql) {
      const result = await connection.runAndReadAll(sql);
      const names = result.columnNames();
      return result
        .getRowsJS()
        .map((cells) => Object.fromEntries(cells.map((cell, index) => [names[index], plain(cell)])));
    },
    close() {
      connection.closeSync();
      instance.closeSync();
      rmSync(folder, { recursive: true });
    },
  };
}
