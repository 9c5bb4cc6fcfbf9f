// Columns that are converted once.

import { once } from "../../../core/schema.ts";
import type { Columns } from "../../../data/formula/check.ts";
import type { ValueType } from "../../../data/formula/tree.ts";
import { findLookalikes } from "../../../data/table/labels.ts";
import { findMissing } from "../../../data/table/missing.ts";
import { findName, openSource, readFrom } from "../../../data/table/read.ts";
import type { Column, ColumnType, Data } from "../../../data/table/types.ts";

/** The columns of a log or roster, each converted once and only when it is asked for. */
export interface Store extends Columns {
  readonly data: Data;
  readonly rows: number;
  read(name: string, type?: ColumnType): Column;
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

export function openStore(data: Data): Store {
  const source = openSource(data);
  const names = once(() => source.names());
  const columns = new Map<string, Column>();
  const completeness = new Map<string, boolean>();
  const lookalikes = new Map<string, boolean>();
  const types = new Map<string, ValueType>();
  const read = (name: string, type?: ColumnType) =>
    remember(columns, `${type} ${name}`, () => readFrom(source, name, type));
  const first: unknown = Array.isArray(data) ? data[0] : undefined;
  return {
    data,
    rows: source.rows,
    open: source.rows === 0 && names().length === 0,
    names,
    // Listing the keys of every row is slow, and the first row usually settles it.
    find: (name) => (first && Object.hasOwn(first, name) ? name : findName(name, names())),
    read,
    isComplete: (name) => remember(completeness, name, () => findMissing(read(name)) < 0),
    hasLookalikes: (name) => remember(lookalikes, name, () => findLookalikes(read(name)) !== undefined),
    typeOf: (name) => remember(types, name, () => (source.rows === 0 ? "null" : typeOfColumn(read(name)))),
  };
}
