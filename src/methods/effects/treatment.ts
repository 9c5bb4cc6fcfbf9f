// Reads the treatment as groups to compare, or as a dose with one slope.

import { CausalError } from "../../core/error.ts";
import { suggestName } from "../../core/names.ts";
import { aNumber, checkValue } from "../../core/schema.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { labelsByValue, recode } from "../../data/table/labels.ts";
import { readColumn } from "../../data/table/read.ts";
import type { Table } from "../../data/table/types.ts";
import { learnCodings, refuseConstant } from "../../model/frame.ts";
import { dummyColumns } from "../../model/terms.ts";
import { groupRows } from "../../numeric/grouping.ts";
import { isLinear, type Plan, usesPropensity } from "./plan.ts";
import type { TreatmentLevel } from "./types.ts";

export const FROM = 0;
export const TO = 1;
/** A number with more values than this is always a dose. */
export const MOST_NUMBERED_LEVELS = 10;

/** Groups, coded `FROM`, `TO`, and then any others. */
export interface Arms {
  readonly codes: Int32Array;
  readonly levels: readonly TreatmentLevel[];
  /** The rows at `FROM`, and those at `TO`. */
  readonly members: readonly Int32Array[];
}

export interface Dose {
  readonly values: Float64Array;
  /** Absent for an effect per unit. */
  readonly span?: readonly [from: number, to: number];
}

export type Treatment = Arms | Dose;

export const hasArms = (treatment: Treatment): treatment is Arms => "codes" in treatment;

export function createArms(codes: Int32Array, levels: readonly TreatmentLevel[]): Arms {
  const { starts, rows } = groupRows(codes, levels.length);
  return { codes, levels, members: [FROM, TO].map((arm) => rows.subarray(starts[arm], starts[arm + 1])) };
}

/** The treatment's model columns. The first carries the contrast. */
export function treatmentColumns(treatment: Treatment): Float64Array[] {
  return hasArms(treatment) ? dummyColumns(treatment.codes, treatment.levels.length) : [treatment.values];
}

/** What the first column's slope is multiplied by. */
export function contrastScale(treatment: Treatment | Pick<Dose, "span">): number {
  return "span" in treatment && treatment.span ? treatment.span[1] - treatment.span[0] : 1;
}

export function readSpan({ from, to }: Pick<Plan, "from" | "to">): Dose["span"] {
  if (from === undefined && to === undefined) return undefined;
  const span = [checkValue("from", from, aNumber()), checkValue("to", to, aNumber())] as const;
  if (from === to) refuseSameLevel(from);
  return span;
}

function refuseSameLevel(level: unknown): never {
  throw new CausalError(
    "invalid-option",
    `from and to are both ${quote(level)}. Compare two different levels.`,
  );
}

/** The distinct values in rising order, or undefined if there are too many to be levels. */
export function fewValues(values: Float64Array): number[] | undefined {
  const distinct: number[] = [];
  for (let row = 0; row < values.length; row++) {
    let at = 0;
    while (at < distinct.length && distinct[at] !== values[row]) at++;
    if (at === distinct.length && distinct.push(values[row]) > MOST_NUMBERED_LEVELS) return undefined;
  }
  return distinct.sort((a, b) => a - b);
}

export function findLevel(
  name: string,
  levels: readonly TreatmentLevel[],
  level: TreatmentLevel | undefined,
): number | undefined {
  if (level === undefined) return undefined;
  const labels = levels.map(String);
  const index = labels.indexOf(String(level));
  const position =
    index < 0 && typeof levels[0] !== "string" && typeof level !== "string"
      ? levels.map(Number).indexOf(Number(level))
      : index;
  if (position >= 0) return position;
  throw new CausalError(
    "unknown-level",
    `No row has ${quote(name)} at ${quote(level)}. ${suggestName(String(level), labels)}`,
  );
}

/** The treatment's levels, in the type of its column. */
export function readLevels(table: Table, name: string): Omit<Arms, "members"> {
  const column = readColumn(table, name);
  const { type } = column;
  const { codes, levels } = labelsByValue(column);
  const typed = (level: string) =>
    type === "number" ? Number(level) : type === "boolean" ? level === "true" : level;
  return { codes, levels: levels.map(typed) };
}

function readArms(table: Table, { treatment: name, from, to, method }: Plan): Arms {
  const { codes, levels } = readLevels(table, name);
  if (levels.length < 2) refuseConstant(name);
  if (levels.length > 2 && (method === "instrument" || method === "frontDoor")) {
    throw new CausalError(
      "unsupported",
      `Method ${quote(method)} needs ${quote(name)} to be a number, or to have two levels.`,
    );
  }
  if (levels.length > 2 && (from === undefined || to === undefined)) {
    throw new CausalError(
      "invalid-option",
      `${quote(name)} has the levels ${quoteAll(levels)}. Name two with from and to, or use estimateContrasts for all of them.`,
    );
  }
  const first = findLevel(name, levels, from) ?? 1 - (findLevel(name, levels, to) ?? 1);
  const second = findLevel(name, levels, to) ?? 1 - first;
  if (first === second) refuseSameLevel(levels[first]);
  const order = [...new Set([first, second, ...levels.keys()])];
  const newCodes = Int32Array.from(levels, (_, code) => order.indexOf(code));
  const ordered = order.map((code) => levels[code]);
  return createArms(recode(codes, newCodes, new Int32Array(codes.length)), ordered);
}

/** Whether a number is compared level by level. That assumes less than one slope, so it is preferred. */
function comparesLevels(distinct: readonly number[], plan: Plan): boolean {
  const { from, to, method } = plan;
  const named = [from, to].filter((level) => level !== undefined);
  if (usesPropensity(plan) || plan.target === "treated") return true;
  if (!named.every((level) => distinct.includes(Number(level)))) return false;
  if (distinct.length > 2) return named.length === 2 && method !== "instrument" && method !== "frontDoor";
  return named.length > 0 || !isLinear(plan) || distinct[1] - distinct[0] === 1;
}

export function readTreatment(table: Table, plan: Plan): Treatment {
  const [coding] = learnCodings(table, [plan.treatment]);
  const column = readColumn(table, coding.name);
  if (column.type !== "number") return readArms(table, plan);
  const distinct = fewValues(column.values);
  if (distinct?.length === 1) refuseConstant(plan.treatment);
  if (distinct && comparesLevels(distinct, plan)) return readArms(table, plan);
  if (usesPropensity(plan) || plan.target === "treated") {
    throw new CausalError(
      "wrong-type",
      `${quote(plan.treatment)} has over ${MOST_NUMBERED_LEVELS} values, so there is no treated group. Cut it into levels, or use "regression" or "standardization" on everyone.`,
    );
  }
  return { values: column.values, span: readSpan(plan) };
}
