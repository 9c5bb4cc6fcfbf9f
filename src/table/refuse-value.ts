import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";

/** @param wanted - Completes "It must hold ...". */
export function refuseValue(name: string, row: number, cell: unknown, wanted: string): never {
  const isMissing = cell === undefined || Number.isNaN(cell);
  throw new CausalError(
    isMissing ? "missing-value" : "invalid-value",
    `Column ${quote(name)} has ${isMissing ? "no value" : quote(cell)} in row ${row + 1}. It must hold ${wanted}.`,
  );
}
