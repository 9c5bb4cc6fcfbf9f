// The sizes past which input is refused.

import { CausalError } from "../../core/error.ts";

const MAX_COLUMNS = 100_000;
/** Of a column declared as a category. */
export const MAX_LEVELS = 1_000_000;
/** Of any column of labels or text; a `Map` holds little more. */
const MAX_DISTINCT = 16_000_000;

/** Refuses a `count` of things above `limit`. `what` completes "There are too many ...". */
export function checkLimit(count: number, limit: number, what: string, remedy: string): void {
  if (count <= limit) return;
  throw new CausalError("limit-exceeded", `There are too many ${what}: the limit is ${limit}. ${remedy}`);
}

export function checkColumnCount(count: number): void {
  checkLimit(count, MAX_COLUMNS, "columns", "Check that rows and columns are not swapped.");
}

export function checkDistinctCount(count: number): void {
  checkLimit(count, MAX_DISTINCT, "distinct values in a column", "Leave that column out.");
}
