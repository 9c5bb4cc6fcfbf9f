// Several logs as one.
import { column, createTable, type Table } from "@ilp/causal";
import { UsageError } from "./usage.ts";

type Column = Table["columns"][number];

function concatenate<T extends Float64Array | Int32Array | Uint8Array>(
  make: new (length: number) => T,
  parts: ArrayLike<number>[],
): T {
  const whole = new make(parts.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

function stackColumns(name: string, parts: readonly Column[]): Column {
  if (parts.every((part) => "codes" in part)) {
    const levels = [...new Set(parts.flatMap((part) => part.levels))];
    const codeOf = new Map(levels.map((level, code) => [level, code]));
    const codes = parts.map((part) => part.codes.map((code) => codeOf.get(part.levels[code]) ?? -1));
    const type = parts.every((part) => part.type === "category") ? "category" : "text";
    return { type, levels, codes: concatenate(Int32Array, codes) };
  }
  if (parts.every((part) => part.type === "time")) {
    const values = concatenate(
      Float64Array,
      parts.map((part) => part.values),
    );
    const wallClock = concatenate(
      Uint8Array,
      parts.map((part) => part.wallClock ?? new Uint8Array(part.values.length)),
    );
    return { type: "time", values, wallClock: wallClock.includes(1) ? wallClock : null };
  }
  if (parts.every((part) => part.type === "number") && !parts.some((part) => part.written)) {
    return {
      type: "number",
      values: concatenate(
        Float64Array,
        parts.map((part) => part.values),
      ),
    };
  }
  // The files disagree, as when ids are all digits in one of them, so the type is inferred again from all cells.
  const cells = parts.flatMap((part) => {
    const rows = ("codes" in part ? part.codes : part.values).length;
    return column({ kind: "table", names: [name], rows, columns: [part] }, name);
  });
  return createTable({ [name]: cells.map((cell) => (cell === null ? null : String(cell))) }).columns[0];
}

/** The rows of logs that have the same columns, in any order. `files` names them for messages. */
export function stackLogs(tables: readonly Table[], files: readonly string[]): Table {
  const find = ({ names }: Table, name: string) =>
    names.includes(name)
      ? names.indexOf(name)
      : names.findIndex((other) => other.toLowerCase() === name.toLowerCase());
  for (const name of tables.flatMap(({ names }) => names)) {
    const lacking = tables.findIndex((table) => find(table, name) < 0);
    if (lacking < 0) continue;
    throw new UsageError(
      `${files[lacking]} has no column "${name}", which another log has. Add it, or leave it out with --ignore.`,
    );
  }
  const { names } = tables[0];
  return {
    kind: "table",
    names,
    rows: tables.reduce((sum, { rows }) => sum + rows, 0),
    columns: names.map((name) =>
      stackColumns(
        name,
        tables.map((table) => table.columns[find(table, name)]),
      ),
    ),
    notes: tables.flatMap(({ notes = [] }, index) =>
      notes.map((note) => ({ ...note, message: `${files[index]}: ${note.message}` })),
    ),
  };
}
