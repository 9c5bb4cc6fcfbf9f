// The time of one live answer, on the scale of the log that a model was fitted to.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { parseIsoTime } from "../time/iso.ts";
import { isBlankCell } from "./row.ts";
import type { TimeScale } from "./types.ts";

/** Milliseconds since 1970 have been above this since 1973, and seconds will not be for three thousand years. */
const LEAST_MILLISECONDS = 1e11;

const WANTED = {
  dates: "ISO text, a Date or milliseconds since 1970, as the model was fitted to dates",
  numbers: "a number in the unit of the log that the model was fitted to",
} as const;

function valueOfTime(cell: unknown, scale: TimeScale): number {
  if (typeof cell === "number") return scale === "numbers" || cell >= LEAST_MILLISECONDS ? cell : Number.NaN;
  if (typeof cell === "string") return scale === "numbers" ? Number(cell) : Number(parseIsoTime(cell)?.value);
  return cell instanceof Date && scale === "dates" ? cell.getTime() : Number.NaN;
}

/** A cell as `Responses.times` would hold it, or null if it is missing. */
export function readTime(cell: unknown, scale: TimeScale): number | null {
  if (isBlankCell(cell)) return null;
  const value = valueOfTime(cell, scale);
  if (Number.isFinite(value)) return value;
  throw new CausalError("wrong-type", `A time must be ${WANTED[scale]}, got ${quote(cell)}.`);
}

/** Refuses a log whose times are dates where those of the fit were numbers, or the reverse. */
export function checkTimeScale(found: TimeScale, fitted: TimeScale): void {
  if (found === fitted) return;
  throw new CausalError(
    "wrong-type",
    `The log's times are ${found}, but the model was fitted to ${fitted}. Give them as in the fit, or pass { time: null } to ignore them.`,
  );
}
