// Reads the cells of one row of a tutor log, as a live tutor passes it.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { findName } from "../table/read.ts";

/** The cell in the column `name` that a model was fitted with, or else under the name of its `role`. */
export function cellOfRow(row: object, role: string, name = role): unknown {
  const cells = row as Readonly<Record<string, unknown>>;
  const key = Object.hasOwn(row, name) ? name : role in row ? role : findName(name, Object.keys(row));
  return key === undefined ? undefined : cells[key];
}

export const isBlankCell = (cell: unknown) =>
  cell === undefined || cell === null || cell === "" || Number.isNaN(cell);

/** A number, perhaps written as text; NaN if the cell is empty. `wanted` completes "... must be". */
export function numberOfCell(
  role: string,
  cell: unknown,
  wanted = "a finite number",
  least = -Infinity,
): number {
  if (isBlankCell(cell)) return Number.NaN;
  const value = typeof cell === "object" || typeof cell === "symbol" ? Number.NaN : Number(cell);
  if (Number.isFinite(value) && value >= least) return value;
  throw new CausalError("invalid-option", `${role} must be ${wanted}, got ${quote(cell)}.`);
}
