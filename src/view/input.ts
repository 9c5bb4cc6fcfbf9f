// Telling results apart on the way in.

import { CausalError } from "../core/error.ts";
import { isRecord } from "../core/schema.ts";
import { quote } from "../core/wording.ts";

/** A result's `kind`; a graph has none, and is known by its lists. */
export function kindOf(value: unknown): string | undefined {
  if (!isRecord(value)) return undefined;
  if (typeof value.kind === "string") return value.kind;
  return Array.isArray(value.nodes) && Array.isArray(value.edges) ? "graph" : undefined;
}

/** `wanted` completes "... takes". */
export function refuseInput(caller: string, wanted: string, value: unknown): never {
  const kind = kindOf(value);
  const got = kind === undefined ? quote(value) : `a result of kind ${quote(kind)}`;
  throw new CausalError("invalid-option", `${caller} takes ${wanted}, got ${got}.`);
}

/** Results come back from JSON unchecked, so a field that cannot be read is the caller's to hear about. */
export function readingResult<T>(caller: string, result: unknown, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof RangeError)) throw error;
    throw new CausalError(
      "invalid-model",
      `${caller} cannot read this ${kindOf(result) ?? "result"} (${error.message}). Pass the whole result, as the library returned it.`,
    );
  }
}

export function withKind<T>(
  caller: string,
  result: unknown,
  kinds: readonly string[],
  wanted: string,
  read: () => T,
): T {
  if (!kinds.includes(kindOf(result) ?? "")) refuseInput(caller, wanted, result);
  return readingResult(caller, result, read);
}
