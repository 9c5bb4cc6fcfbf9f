// Picks the rows that a fit uses, and divides them into groups.
import { CausalError } from "../core/error.ts";
import { indexOfName } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { counted, quote } from "../core/wording.ts";
import { groupRows, rowsWhere } from "../numeric/grouping.ts";
import { makeTable, takeRows } from "../table/build.ts";
import { checkHasRows, findMissing, keepComplete, refuseMissing } from "../table/missing.ts";
import { readColumn, readLabels } from "../table/read.ts";
import type { Column, Data, Table } from "../table/types.ts";
import { type GroupRows, pickRows } from "./sample.ts";
import type { Settings } from "./settings.ts";

const MAX_GROUPS = 100;

const isMissing = (column: Column, row: number) =>
  "codes" in column ? column.codes[row] < 0 : Number.isNaN(column.values[row]);

function keepRows(table: Table, keeps: (row: number) => boolean, reason: string, notes: Note[]): Table {
  const kept = rowsWhere(table.rows, keeps);
  if (kept.length === table.rows) return table;
  if (kept.length === 0) throw new CausalError("too-few-rows", `Every row ${reason}.`);
  const message = `Dropped ${table.rows - kept.length} of ${counted(table.rows, "row")}: each ${reason}.`;
  notes.push({ code: "rows-dropped", message });
  return takeRows(table, kept);
}

function applyMissingPolicy(table: Table, variables: number, { missing }: Settings, notes: Note[]): Table {
  if (missing === "drop") {
    const complete = keepComplete(table, table.names, missing);
    notes.push(...complete.notes);
    return complete.table;
  }
  for (const [index, column] of table.columns.entries()) {
    const row = missing === "ml" && index < variables ? -1 : findMissing(column);
    if (row >= 0)
      refuseMissing(table.names[index], row, `pass missing: ${index < variables ? '"ml" or ' : ""}"drop"`);
  }
  if (missing === "error") return table;
  const columns = table.columns.slice(0, variables);
  const hasCell = (row: number) => columns.some((column) => !isMissing(column, row));
  return keepRows(table, hasCell, "lacks all of the model's variables", notes);
}

/** The model's columns, then the group and the cluster, in the rows that the fit uses. */
export function selectRows(
  data: Data,
  variables: readonly string[],
  settings: Settings,
  notes: Note[],
): Table {
  const { group, groupLabels, cluster } = settings;
  const names = [...variables];
  for (const name of [group, cluster]) {
    if (name === undefined) continue;
    if (names.includes(name)) {
      const message = `${quote(name)} can be only one of: a variable of the model, the group, the cluster.`;
      throw new CausalError("invalid-option", message);
    }
    names.push(name);
  }
  const columns = names.map((name, index) =>
    readColumn(data, name, index < variables.length ? undefined : "text"),
  );
  const whole = makeTable(names, columns);
  checkHasRows(whole.rows);
  const table = applyMissingPolicy(whole, variables.length, settings, notes);
  if (group === undefined || groupLabels === undefined) return table;
  const { codes, levels } = readLabels(table, group);
  const wanted = new Set(groupLabels.map((label) => indexOfName(label, levels, "group", "unknown-level")));
  return keepRows(table, (row) => wanted.has(codes[row]), "is in none of groupLabels", notes);
}

export function splitGroups(
  table: Table,
  columns: readonly Float64Array[],
  clusters: Int32Array | null,
  { group, groupLabels }: Settings,
): GroupRows[] {
  if (group === undefined) return [{ label: null, columns, clusters }];
  const { codes, levels } = readLabels(table, group);
  if (levels.length > MAX_GROUPS) {
    const message = `Column ${quote(group)} has ${levels.length} groups; the limit is ${MAX_GROUPS}. For classes, use cluster.`;
    throw new CausalError("limit-exceeded", message);
  }
  const { starts, rows } = groupRows(codes, levels.length);
  const order = groupLabels?.map((label) => levels.indexOf(label)) ?? [...new Set(codes)];
  return order.map((code) =>
    pickRows({ label: levels[code], columns, clusters }, rows.subarray(starts[code], starts[code + 1])),
  );
}
