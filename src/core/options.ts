import { CausalError } from "./error.ts";
import { suggestName } from "./names.ts";
import { quote, quoteAll } from "./wording.ts";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Refuses options that are not an object, or that have a key which `caller` does not know. */
export function checkOptions<T extends object>(
  caller: string,
  options: T,
  keys: readonly (keyof T & string)[],
): void {
  if (!isRecord(options)) {
    throw new CausalError("invalid-option", `${caller} takes an object of options, got ${quote(options)}.`);
  }
  for (const key of Object.keys(options)) {
    if (!(keys as readonly string[]).includes(key)) {
      throw new CausalError(
        "unknown-option",
        `${caller} has no option ${quote(key)}. ${suggestName(key, keys)}`,
      );
    }
  }
}

function refuse(name: string, requirement: string, value: unknown): never {
  throw new CausalError("invalid-option", `${name} must be ${requirement}, got ${quote(value)}.`);
}

export function checkChoice<T extends string>(name: string, value: T, choices: readonly T[]): T {
  return choices.includes(value) ? value : refuse(name, `one of ${quoteAll(choices, 20)}`, value);
}

export interface NumberRange {
  readonly atLeast?: number;
  readonly above?: number;
  readonly atMost?: number;
  readonly below?: number;
  readonly whole?: boolean;
}

/** Refuses anything but a finite number within the range. */
export function checkNumber(name: string, value: unknown, range: NumberRange = {}): number {
  const { atLeast = -Infinity, above = -Infinity, atMost = Infinity, below = Infinity, whole } = range;
  const isNumber = typeof value === "number" && (!whole || Number.isInteger(value));
  if (isNumber && value >= atLeast && value > above && value <= atMost && value < below) return value;
  const limits = Object.entries({ "at least": atLeast, above, "at most": atMost, below })
    .filter(([, limit]) => Number.isFinite(limit))
    .map(([words, limit]) => `${words} ${limit}`);
  const noun = whole ? "a whole number" : "a finite number";
  return refuse(name, limits.length > 0 ? `${noun}, ${limits.join(" and ")}` : noun, value);
}

export function checkFlag(name: string, value: unknown): boolean {
  return typeof value === "boolean" ? value : refuse(name, "true or false", value);
}

export function checkText(name: string, value: unknown): string {
  return typeof value === "string" ? value : refuse(name, "text", value);
}

export function checkNames(name: string, value: unknown): readonly string[] {
  const isNames = Array.isArray(value) && value.every((item) => typeof item === "string");
  return isNames ? value : refuse(name, "an array of names", value);
}

export function checkRecord<T extends object>(name: string, value: T): T {
  return isRecord(value) ? value : refuse(name, "an object keyed by name", value);
}
