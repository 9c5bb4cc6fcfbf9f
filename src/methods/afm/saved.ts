import { indexOfName, lookUp } from "../../core/names.ts";
import { checkOptions } from "../../core/options.ts";
import {
  aNumber,
  arrayOf,
  aText,
  keyedBy,
  objectWith,
  optional,
  refuseDamaged,
  type Shape,
} from "../../core/saved.ts";
import { quote } from "../../core/wording.ts";
import type { SkillModelRow } from "./lfa/types.ts";
import { SKILL_LOG_KEYS } from "./read.ts";
import type { SavedReading, SkillLogOptions } from "./types.ts";

export function studentsShape(): Shape {
  return arrayOf(objectWith({ student: aText, ability: aNumber, se: optional(aNumber), answers: aNumber }));
}

/** Rows are saved with the same columns, null included. One that lost its skill would pass for a step without any. */
function checkSkillModel(rows: unknown, path: string): void {
  arrayOf(keyedBy(optional(aText)))(rows, path);
  const saved = rows as readonly SkillModelRow[];
  const names = new Set(saved.flatMap((row) => Object.keys(row)));
  for (const [index, row] of saved.entries()) {
    for (const name of names)
      if (lookUp(row, name) === undefined) refuseDamaged(`${path}[${index}] has lost its ${quote(name)}`);
  }
}

export function readingShape(): Shape {
  return objectWith({ skillModel: optional(checkSkillModel) });
}

/** How to read a log for prediction: as in the fit, except where the caller says otherwise. */
export function mergeReading(
  caller: string,
  reading: SavedReading,
  options: SkillLogOptions,
): SkillLogOptions {
  checkOptions(caller, options, SKILL_LOG_KEYS);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return { ...reading, ...Object.fromEntries(given) };
}

/** The model's entry for each skill of a log. A skill that it has not seen is an error. */
export function matchSkills<T extends { readonly skill: string }>(
  fitted: readonly T[],
  names: readonly string[],
): T[] {
  const known = fitted.map(({ skill }) => skill);
  return names.map((name) => fitted[indexOfName(name, known, "fitted skill")]);
}
