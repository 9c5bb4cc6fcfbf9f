// The sizes past which input is refused.

import { checkLimit } from "../../core/limit.ts";

export { checkLimit };

const MAX_COLUMNS = 100_000;
/** Of a column declared as a category. */
export const MAX_LEVELS = 1_000_000;
/** Of any column of labels or text; a `Map` holds little more. */
const MAX_DISTINCT = 16_000_000;

export function checkColumnCount(count: number): void {
  checkLimit(count, MAX_COLUMNS, "columns", "Check that rows and columns are not swapped.");
}

export function checkDistinctCount(count: number): void {
  checkLimit(count, MAX_DISTINCT, "distinct values in a column", "Leave that column out.");
}
