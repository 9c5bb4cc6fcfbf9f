// Schemas of options and saved models, and the wording of what they find.
//
// A module defines its schemas in functions, never as constants: a bundler cannot drop a call at the top level.

import { CausalError } from "./error.ts";
import { recordOf, suggestName } from "./names.ts";
import { quote, quoteAll } from "./wording.ts";

/** The first thing wrong with a value. */
interface Issue {
  /** The keys that lead to it. */
  readonly path: (string | number)[];
  /** Completes a sentence that starts with its name. */
  readonly problem: string;
  readonly isUnknownKey?: boolean;
}

export interface Schema<T = unknown> {
  check(value: unknown): Issue | undefined;
  /** Whether its key may be left out of an object. */
  readonly isOptional?: boolean;
  /** Never set: it carries the type of a value that passes. */
  readonly output?: T;
}

export type Fields = Readonly<Record<string, Schema>>;
/** A schema for each option of `T`, so that none can be forgotten. */
export type FieldsOf<T> = { readonly [K in keyof Required<T>]: Schema };

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Any condition. `requirement` completes "... must be". */
export function satisfying<T = unknown>(
  requirement: string | (() => string),
  holds: (value: unknown) => boolean,
): Schema<T> {
  return {
    check(value) {
      if (holds(value)) return undefined;
      const wanted = typeof requirement === "string" ? requirement : requirement();
      return { path: [], problem: `must be ${wanted}, got ${quote(value)}.` };
    },
  };
}

/** The first issue that a part has, with that part's key at the head of its path. */
function checkParts<Key extends string | number>(
  keys: Iterable<Key>,
  check: (key: Key) => Issue | undefined,
): Issue | undefined {
  for (const key of keys) {
    const issue = check(key);
    if (issue) return { ...issue, path: [key, ...issue.path] };
  }
  return undefined;
}

function eachItem<T>(item: Schema<T>, requirement: string): Schema<readonly T[]> {
  const anArray = satisfying(requirement, Array.isArray);
  return {
    check: (value: unknown[]) =>
      anArray.check(value) ?? checkParts(value.keys(), (index) => item.check(value[index])),
  };
}

/** For a value that is known to be an object. */
function eachField(fields: Fields): Schema {
  return {
    check: (value: Record<string, unknown>) =>
      checkParts(Object.keys(fields), (key) =>
        key in value || fields[key].isOptional
          ? fields[key].check(value[key])
          : { path: [], problem: "is required." },
      ),
  };
}

/** A schema chosen by the value itself: for alternatives, and for fields whose lengths must agree. */
export function dependingOn<T = unknown>(choose: (value: unknown) => Schema): Schema<T> {
  return { check: (value) => choose(value).check(value) };
}

/** `first`, and once that holds, a schema that may rely on it. */
export function andThen<T>(first: Schema, next: (value: T) => Schema): Schema<T> {
  return dependingOn((value) => (first.check(value) ? first : next(value as T)));
}

export interface NumberRange {
  readonly atLeast?: number;
  readonly above?: number;
  readonly atMost?: number;
  readonly below?: number;
  readonly whole?: boolean;
}

/** A finite number within the range. */
export function aNumber(range: NumberRange = {}): Schema<number> {
  const { atLeast = -Infinity, above = -Infinity, atMost = Infinity, below = Infinity, whole } = range;
  const isInRange = (value: number) => value >= atLeast && value > above && value <= atMost && value < below;
  return satisfying(
    () => {
      const limits = Object.entries({ "at least": atLeast, above, "at most": atMost, below })
        .filter(([, limit]) => Number.isFinite(limit))
        .map(([words, limit]) => `${words} ${limit}`);
      const noun = whole ? "a whole number" : "a finite number";
      return limits.length > 0 ? `${noun}, ${limits.join(" and ")}` : noun;
    },
    (value) => typeof value === "number" && (!whole || Number.isInteger(value)) && isInRange(value),
  );
}

export const aCount = (atLeast = 0, atMost = Infinity) => aNumber({ atLeast, atMost, whole: true });
export const aProbability = () => aNumber({ atLeast: 0, atMost: 1 });
export const aText = (): Schema<string> => satisfying("text", (value) => typeof value === "string");
export const aFlag = (): Schema<boolean> =>
  satisfying("true or false", (value) => typeof value === "boolean");
export const aFunction = () => satisfying("a function", (value) => typeof value === "function");
export const anObject = () => satisfying("an object", isRecord);
/** Data, a graph or a model, which has a reader of its own. */
export const anInput = () => satisfying("given", (value) => value !== undefined && value !== null);
export const aNameList = (): Schema<readonly string[]> => eachItem(aText(), "an array of names");

export function oneOf<const T>(...choices: readonly T[]): Schema<T> {
  return satisfying(
    () => `one of ${quoteAll(choices, 20)}`,
    (value) => choices.includes(value as T),
  );
}

/** Any of several schemas, under one requirement. */
export function either<T = unknown>(requirement: string, ...schemas: readonly Schema[]): Schema<T> {
  return satisfying(requirement, (value) => schemas.some((schema) => !schema.check(value)));
}

export interface Defaulted extends Schema {
  readonly default: NonNullable<unknown>;
}

/** May be left out. As one of a function's own options, it then takes the `fallback`. */
export function optional<T>(schema: Schema<T>): Schema<T | undefined>;
export function optional<T>(schema: Schema<T>, fallback: NoInfer<T> & {}): Defaulted;
export function optional(schema: Schema, fallback?: NonNullable<unknown>): Schema & Partial<Defaulted> {
  const check = (value: unknown = fallback) => (value === undefined ? undefined : schema.check(value));
  return { check, isOptional: true, default: fallback };
}

/** May be null, but not left out. */
export const orNull = <T>(schema: Schema<T>): Schema<T | null> => ({
  check: (value) => (value === null ? undefined : schema.check(value)),
});
/** May be null, or left out. */
export const orNothing = <T>(schema: Schema<T>): Schema<T | null | undefined> => optional(orNull(schema));

export function arrayOf<T>(item: Schema<T>, length?: number): Schema<readonly T[]> {
  const array = eachItem(item, "an array");
  if (length === undefined) return array;
  const wrongLength = satisfying(`an array of length ${length}`, () => false);
  return dependingOn((value) => (Array.isArray(value) && value.length === length ? array : wrongLength));
}

/** An object with these fields, and perhaps others. */
export function objectWith(fields: Fields): Schema {
  const object = eachField(fields);
  return dependingOn((value) => (isRecord(value) ? object : anObject()));
}

/** An object keyed by names. */
export function keyedBy(item: Schema): Schema {
  return dependingOn((value) =>
    isRecord(value)
      ? eachField(recordOf(Object.keys(value), () => item))
      : satisfying("an object keyed by name", isRecord),
  );
}

/** An object with these fields and no others. A misspelt key is reported before the field that it leaves missing. */
export function optionsWith(fields: Fields): Schema {
  const object = eachField(fields);
  return dependingOn((value) => {
    if (!isRecord(value)) return satisfying("an object of options", isRecord);
    const unknown = Object.keys(value).find((key) => !Object.hasOwn(fields, key));
    return unknown === undefined
      ? object
      : {
          check: () => ({
            path: [],
            isUnknownKey: true,
            problem: `has no option ${quote(unknown)}. ${suggestName(unknown, Object.keys(fields))}`,
          }),
        };
  });
}

/** The first thing wrong with a value. `whole` names the value itself, and `prefix` starts the names of its parts. */
function findFault(schema: Schema, value: unknown, whole: string, prefix = whole) {
  const issue = schema.check(value);
  if (!issue) return undefined;
  const steps = issue.path.map((key) =>
    typeof key === "string" && /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `[${quote(key)}]`,
  );
  const name = steps.length > 0 ? (prefix + steps.join("")).replace(/^\./, "") : whole;
  return { isUnknownKey: issue.isUnknownKey, text: `${name} ${issue.problem}` };
}

function refuseFault(fault: ReturnType<typeof findFault>): void {
  if (fault) throw new CausalError(fault.isUnknownKey ? "unknown-option" : "invalid-option", fault.text);
}

/** Checks one argument, or a limit that only the data settle. */
export function checkValue<T>(name: string, value: unknown, schema: Schema<T>): T {
  refuseFault(findFault(schema, value, name));
  return value as T;
}

/** Options `T`, in which those that have a default among the fields `F` are always present. */
export type Parsed<T, F> = T & {
  readonly [K in keyof T & keyof F as F[K] extends Defaulted ? K : never]-?: Exclude<T[K], undefined>;
};

/** Checks the options of `caller`, and fills in their defaults. Nested values are the caller's own, not copies. */
export function parseOptions<T extends object, F extends FieldsOf<T>>(
  caller: string,
  options: T,
  fields: F,
): Parsed<T, F> {
  checkFields(isRecord(options) ? caller : `The last argument of ${caller}`, options, fields);
  const parsed = { ...options } as Record<string, unknown>;
  for (const key in fields) {
    const fallback = (fields[key] as Partial<Defaulted>).default;
    if (fallback !== undefined) parsed[key] ??= fallback;
  }
  return parsed as Parsed<T, F>;
}

/** Checks an object of options that is not the last argument. `name` names it, as in "The target of toSql". */
export function checkFields(name: string, value: unknown, fields: Fields): void {
  refuseFault(findFault(optionsWith(fields), value, name, ""));
}

/** A copy of the options that are set among `fields`, as plain data for a model to keep. */
export function copyOptions<T extends object>(options: T, fields: Fields): T {
  return JSON.parse(JSON.stringify(recordOf(Object.keys(fields), (key) => options[key as keyof T])));
}

/** Builds at the first call only, as for the schemas of a function that is called once per answer. */
export function once<T>(build: () => T): () => T {
  let built: { readonly value: T } | undefined;
  return () => {
    built ??= { value: build() };
    return built.value;
  };
}

/** A total that a saved model states, which shows whether a list of it was cut short. */
export const aTotal = (total: number, parts: string) =>
  satisfying(`${total}, to match ${parts}`, (value) => value === total);

/** Refuses a saved model. `problem` completes "The saved model is damaged: ...". */
export function refuseDamaged(problem: string): never {
  throw new CausalError("invalid-model", `The saved model is damaged: ${problem}. Save it again, or refit.`);
}

/** Checks a part of something saved, which `name` names in the error. */
export function checkSavedPart(name: string, value: unknown, schema: Schema): void {
  const fault = findFault(schema, value, name);
  if (fault) refuseDamaged(fault.text.slice(0, -1));
}

export interface SavedForm {
  readonly kind: string;
  /** The newest format version that this release reads. */
  readonly version: number;
  /** The function that makes such a model, for the error message. */
  readonly madeBy: string;
  readonly schema: () => Schema;
}

/** Checks a model on its way back in against the one of `forms` that has its `kind`. */
export function checkSaved(model: unknown, ...forms: readonly SavedForm[]): void {
  const { kind, version } = isRecord(model) ? model : { kind: undefined, version: undefined };
  const form = forms.find((candidate) => candidate.kind === kind);
  if (!form) {
    const got = typeof kind === "string" ? `a result of kind ${quote(kind)}` : quote(model);
    const hint = typeof model === "string" ? " Pass saved text through JSON.parse first." : "";
    const makers = forms.map(({ madeBy }) => madeBy).join(" or ");
    throw new CausalError("invalid-model", `Expected a model from ${makers}, got ${got}.${hint}`);
  }
  checkSavedPart("model.version", version, aCount(1));
  if (Number(version) > form.version) {
    throw new CausalError(
      "invalid-model",
      `The model has format version ${version}, but this release reads up to ${form.version}. Upgrade @ilp/causal.`,
    );
  }
  checkSavedPart("model", model, form.schema());
}
