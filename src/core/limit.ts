import { CausalError } from "./error.ts";

/** Refuses a `count` of things above `limit`. `what` completes "There are too many ...". */
export function checkLimit(count: number, limit: number, what: string, remedy: string): void {
  if (count <= limit) return;
  throw new CausalError("limit-exceeded", `There are too many ${what}: the limit is ${limit}. ${remedy}`);
}
