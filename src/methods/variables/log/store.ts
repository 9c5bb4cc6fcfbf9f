// Columns that are converted once.

import { attempt, CausalError } from "../../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { once } from "../../../core/schema.ts";
import type { Columns } from "../../../data/formula/check.ts";
import type { ValueType } from "../../../data/formula/tree.ts";
import { findLookalikes } from "../../../data/table/labels.ts";
import { findMissing } from "../../../data/table/missing.ts";
import { findName, openSource, readFrom, requireName } from "../../../data/table/read.ts";
import { vouchFor } from "../../../data/table/suspects.ts";
import type { Column, ColumnType, Data } from "../../../data/table/types.ts";

/** The columns of a log or roster, each converted once and only when it is asked for. */
export interface Store extends Columns {
  readonly data: Data;
  readonly rows: number;
  read(name: string, type?: ColumnType): Column;
  /** Says that a column holds course days, among which -1 is the day before the start and no code for a missing cell. */
  holdsDays(name: string): void;
  /** Whether a column has no missing cell. */
  isComplete(name: string): boolean;
  hasLookalikes(name: string): boolean;
}

/** The entry for `key`, which `make` supplies the first time. */
export function remember<Key, Value>(cache: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}

function typeOfColumn(column: Column): ValueType {
  if ("codes" in column) return column.codes.some((code) => code >= 0) ? "text" : "null";
  return column.values.every(Number.isNaN) ? "null" : column.type;
}

export function openStore(data: Data, progress: ProgressOptions = {}): Store {
  const source = openSource(data);
  const names = once(() => source.names());
  const columns = new Map<string, Column>();
  const completeness = new Map<string, boolean>();
  const lookalikes = new Map<string, boolean>();
  const types = new Map<string, ValueType>();
  const read = (name: string, type?: ColumnType) =>
    remember(columns, `${type} ${name}`, () => {
      reportProgress(progress, "reading", columns.size, columns.size + 1);
      return readFrom(source, name, type);
    });
  const first: unknown = Array.isArray(data) ? data[0] : undefined;
  return {
    data,
    rows: source.rows,
    open: source.rows === 0 && names().length === 0,
    names,
    // Listing the keys of every row is slow, and the first row usually settles it.
    find: (name) => (first && Object.hasOwn(first, name) ? name : findName(name, names())),
    read,
    holdsDays(name) {
      if (!(attempt(() => read(name)) instanceof CausalError)) return;
      const { fault } = source.read(source.find(name) ?? requireName(name, names()));
      if (fault?.code === "ambiguous-data" && Math.abs(Number(fault.value)) < 10)
        columns.set(`undefined ${name}`, vouchFor(readFrom(source, name, undefined, true)));
    },
    isComplete: (name) => remember(completeness, name, () => findMissing(read(name)) < 0),
    hasLookalikes: (name) => remember(lookalikes, name, () => findLookalikes(read(name)) !== undefined),
    typeOf: (name) => remember(types, name, () => (source.rows === 0 ? "null" : typeOfColumn(read(name)))),
  };
}
