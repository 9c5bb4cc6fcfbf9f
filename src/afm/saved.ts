import { indexOfName } from "../core/names.ts";
import { checkOptions } from "../core/options.ts";
import { aNumber, arrayOf, aText, objectWith, optional, type Shape } from "../core/saved.ts";
import { SKILL_LOG_KEYS } from "./read.ts";
import type { SavedReading, SkillLogOptions } from "./types.ts";

export function studentsShape(): Shape {
  return arrayOf(objectWith({ student: aText, ability: aNumber, se: optional(aNumber), answers: aNumber }));
}

export function readingShape(): Shape {
  return objectWith({ skillModel: optional(arrayOf(objectWith({}))) });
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
