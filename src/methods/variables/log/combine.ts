// Stacks several logs into one.

import { CausalError } from "../../../core/error.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../../core/progress.ts";
import {
  anInput,
  anObject,
  aText,
  checkValue,
  isRecord,
  oneOf,
  optional,
  parseOptions,
} from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import { MILLISECONDS_PER } from "../../../data/formula/options.ts";
import { labelColumn, makeTable, takeCells } from "../../../data/table/build.ts";
import { codeOf, labelsOf, recode } from "../../../data/table/labels.ts";
import { findName, isTable } from "../../../data/table/read.ts";
import type { Column, Data, LabelColumn, Table } from "../../../data/table/types.ts";
import { timeColumn } from "../../../data/time/iso.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { openStore } from "./store.ts";
import { runsNewestFirst } from "./timeline.ts";

/** A log whose columns need renaming or converting before it can join others. */
export interface LogSource {
  readonly events: Data;
  /** Its id column, which becomes `student`. Default `"student"`. */
  readonly student?: string;
  /** Its time column, which becomes `time`. Default `"time"`. */
  readonly time?: string;
  /** Turns its numeric times, counted from 1970, into dates. */
  readonly timeUnit?: "seconds" | "milliseconds";
}

interface Part {
  readonly source: string;
  readonly rows: number;
  readonly columns: ReadonlyMap<string, Column>;
}

/** A log may itself be an object of columns, one of them named `events`; its other values are then arrays too. */
function isLogSource(log: Data | LogSource): log is LogSource {
  if (!isRecord(log) || isTable(log) || !Object.hasOwn(log, "events")) return false;
  return Object.entries(log).every(([key, value]) => key === "events" || typeof value !== "object");
}

function readPart(source: string, log: Data | LogSource, progress: ProgressOptions): Part {
  const settings: LogSource = isLogSource(log) ? log : { events: log };
  const { student, time, timeUnit } = parseOptions(`The log ${quote(source)}`, settings, {
    events: anInput(),
    student: optional(aText(), "student"),
    time: optional(aText(), "time"),
    timeUnit: optional(oneOf("seconds", "milliseconds")),
  });
  const store = openStore(settings.events, progress);
  if (store.rows === 0) return { source, rows: 0, columns: new Map() };
  let times = store.read(time);
  if (timeUnit && times.type === "number")
    times = timeColumn(times.values.map((value) => value * MILLISECONDS_PER[timeUnit]));
  const columns = new Map([
    ["student", store.read(student, "text")],
    ["time", times],
  ]);
  for (const name of store.names()) {
    if (name === store.find(student) || name === store.find(time)) continue;
    if (name === "source" || columns.has(name)) {
      throw new CausalError(
        "duplicate-name",
        `The log ${quote(source)} has a column ${quote(name)}, a name that the combined log needs. Rename it.`,
      );
    }
    if (store.typeOf(name) !== "null") columns.set(name, store.read(name));
  }
  return { source, rows: store.rows, columns };
}

type Piece = { readonly source: string; readonly offset: number; readonly column: Column };

function stackLabels(pieces: readonly Piece[], rows: number): LabelColumn {
  const dictionary = new Map<string, number>();
  const stacked = new Int32Array(rows).fill(-1);
  for (const { offset, column } of pieces) {
    const { codes, levels } = labelsOf(column);
    const newCodes = Int32Array.from(levels, (level) => codeOf(dictionary, level));
    recode(codes, newCodes, stacked.subarray(offset));
  }
  const type = pieces.some(({ column }) => column.type === "text") ? "text" : "category";
  return { type, codes: stacked, levels: [...dictionary.keys()] };
}

function stackColumn(name: string, pieces: readonly Piece[], rows: number): Column {
  const kindOf = ({ column }: Piece) => ("codes" in column ? "text" : `${column.type}s`);
  const odd = pieces.find((piece) => kindOf(piece) !== kindOf(pieces[0]));
  if (odd) {
    const remedy =
      name === "time" ? "Give the log with numbers a timeUnit." : "Rename one, or give both one type.";
    throw new CausalError(
      "wrong-type",
      `Column ${quote(name)} holds ${kindOf(pieces[0])} in ${quote(pieces[0].source)} but ${kindOf(odd)} in ${quote(odd.source)}. ${remedy}`,
    );
  }
  const { type } = pieces[0].column;
  if (type === "category" || type === "text") return stackLabels(pieces, rows);
  const values = new Float64Array(rows).fill(Number.NaN);
  const wallClock = new Uint8Array(type === "time" ? rows : 0);
  for (const { offset, column } of pieces) {
    if ("values" in column) values.set(column.values, offset);
    if (column.type === "time" && column.wallClock) wallClock.set(column.wallClock, offset);
  }
  const hasOffsets = pieces.some(({ column }) => "hasOffsets" in column);
  if (type === "time") return { ...timeColumn(values, wallClock), ...(hasOffsets && { hasOffsets }) };
  const keepsText = type === "number" && pieces.some(({ column }) => "written" in column);
  return keepsText ? { type, values, written: stackLabels(pieces, rows) } : { type, values };
}

/**
 * Stacks several logs into one, with a column `source` that names each event's log.
 * A column that a log lacks is missing for its events. A log that runs newest first is reversed.
 *
 * @example
 * ```ts
 * const clicks = { user: ["s1", "s2"], at: [1704790000, 1704880000] };
 * const both = combineLogs({ forum: events, clicks: { events: clicks, student: "user", time: "at", timeUnit: "seconds" } });
 * constructVariables(both, { variables: { clicks: 'count(source == "clicks")' } });
 * ```
 */
export function combineLogs(
  logs: Readonly<Record<string, Data | LogSource>>,
  options: ProgressOptions = {},
): Table {
  parseOptions("combineLogs", options, progressFields());
  checkValue("logs", logs, anObject());
  const parts = Object.entries(logs).map(([source, log]) => oldestFirst(readPart(source, log, options)));
  const rows = parts.reduce((total, part) => total + part.rows, 0);
  if (rows === 0) throw new CausalError("malformed-data", "The logs have no rows.");
  const sources = new Int32Array(rows);
  const pieces = new Map<string, Piece[]>();
  let offset = 0;
  for (const [index, { source, rows: size, columns }] of parts.entries()) {
    sources.fill(index, offset, offset + size);
    // Names match whatever their case, so "Type" in one log continues "type" in another.
    const unmatched = [...pieces.keys()].filter((name) => !columns.has(name));
    for (const [spelling, column] of columns) {
      const name = findName(spelling, unmatched) ?? spelling;
      pieces.set(name, [...(pieces.get(name) ?? []), { source, offset, column }]);
    }
    offset += size;
  }
  const stacked = [...pieces].map(([name, list], index) => {
    reportProgress(options, "stacking", index, pieces.size);
    return stackColumn(name, list, rows);
  });
  return makeTable([...pieces.keys(), "source"], [...stacked, labelColumn(sources, Object.keys(logs))]);
}

/** Once stacked, a log that runs newest first could no longer be told, and its ties would come out backwards. */
function oldestFirst(part: Part): Part {
  const times = part.columns.get("time");
  if (!times || !("values" in times) || !runsNewestFirst({ values: times.values, scale: 1 }, Infinity))
    return part;
  const reversed = rowNumbers(part.rows).reverse();
  return {
    ...part,
    columns: new Map([...part.columns].map(([name, column]) => [name, takeCells(column, reversed)])),
  };
}
