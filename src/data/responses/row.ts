// Reads the cells of one row of a tutor log, as a live tutor passes it.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { LIST_SEPARATOR } from "../table/cells.ts";
import { findName } from "../table/read.ts";
import { answerDecoder, splitSkills } from "./cells.ts";
import type { AnswerCodes } from "./types.ts";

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

export const isId = (id: unknown) => typeof id === "string" || typeof id === "bigint" || Number.isFinite(id);

/** An id as text, or null if the cell is empty. */
export function idOfCell(role: string, cell: unknown): string | null {
  if (isBlankCell(cell)) return null;
  if (isId(cell)) return String(cell);
  throw new CausalError("invalid-option", `${role} must be text or a number, got ${quote(cell)}.`);
}

/** The distinct skills that a cell names, sorted; none if it is empty. */
export function skillsOfCell(cell: unknown): string[] {
  if (typeof cell === "string") return splitSkills(cell);
  const ids = Array.isArray(cell) ? cell : isBlankCell(cell) ? [] : [cell];
  if (ids.every(isId)) return splitSkills(ids.join(LIST_SEPARATOR));
  throw new CausalError(
    "invalid-option",
    `skill must be text, a number or an array of them, got ${quote(cell)}.`,
  );
}

/** Whether an answer was right. */
export function outcomeOfCell(cell: unknown, codes: AnswerCodes | undefined): boolean {
  if (!codes && (cell === 0 || cell === 1)) return cell === 1;
  if (typeof cell === "boolean") return cell;
  const outcome = answerDecoder(codes)(String(cell));
  if (outcome >= 0) return outcome === 1;
  const others = codes ? "one of the model's answerCodes" : "0 or 1";
  throw new CausalError("invalid-value", `correct must be true, false or ${others}, got ${quote(cell)}.`);
}

/** As `skillsOfCell`, for a row that must have the column. */
export function skillsOfRow(row: object, name: string | undefined): string[] {
  const cell = cellOfRow(row, "skill", name);
  if (cell !== undefined) return skillsOfCell(cell);
  throw new CausalError("missing-value", "The row has no skill. Name one, or skip the row.");
}

export const timeCellOfRow = (row: object, name: string | null | undefined) =>
  cellOfRow(row, "time", name ?? undefined) ?? cellOfRow(row, "timestamp");

/** Whether the column that counts attempts, if the model reads one, marks the row as a retry. */
export const isLaterTry = (row: object, name: string | null | undefined, firstAttempt = 1) =>
  name !== null && numberOfCell("attempt", cellOfRow(row, "attempt", name)) > firstAttempt;
