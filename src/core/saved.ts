import { CausalError } from "./error.ts";
import { lookUp } from "./names.ts";
import { isRecord } from "./options.ts";
import { quote, quoteAll } from "./wording.ts";

/** Checks one part of a saved model; `path` names that part in the error. */
export type Shape = (value: unknown, path: string) => void;

/** Refuses a saved model. `problem` completes "The saved model is damaged: ...". */
export function refuseDamaged(problem: string): never {
  throw new CausalError("invalid-model", `The saved model is damaged: ${problem}. Save it again, or refit.`);
}

/** A shape from a condition; `requirement` completes "... should be". */
export function shapeOf(requirement: string, holds: (value: unknown) => boolean): Shape {
  return (value, path) => {
    if (!holds(value)) refuseDamaged(`${path} should be ${requirement}, but is ${quote(value)}`);
  };
}

export const aNumber: Shape = /* @__PURE__ */ shapeOf("a number", (value) => Number.isFinite(value));
export const aText: Shape = /* @__PURE__ */ shapeOf("text", (value) => typeof value === "string");
export const aFlag: Shape = /* @__PURE__ */ shapeOf("true or false", (value) => typeof value === "boolean");
export const aProbability: Shape = /* @__PURE__ */ shapeOf(
  "a probability",
  (value) => typeof value === "number" && value >= 0 && value <= 1,
);

export function oneOf(...choices: readonly unknown[]): Shape {
  return shapeOf(`one of ${quoteAll(choices)}`, (value) => choices.includes(value));
}

/** Also accepts null, or no value at all. */
export function optional(shape: Shape): Shape {
  return (value, path) => {
    if (value !== undefined && value !== null) shape(value, path);
  };
}

/** Also accepts null, but the field must be there. */
export function orNull(shape: Shape): Shape {
  return (value, path) => {
    if (value !== null) shape(value, path);
  };
}

export function arrayOf(item: Shape, length?: number): Shape {
  const array = shapeOf(
    length === undefined ? "an array" : `an array of length ${length}`,
    (value) => Array.isArray(value) && (length === undefined || value.length === length),
  );
  return (value, path) => {
    array(value, path);
    for (const [index, entry] of (value as unknown[]).entries()) item(entry, `${path}[${index}]`);
  };
}

const anObject = /* @__PURE__ */ shapeOf("an object", isRecord);

/** An object with any keys, whose values all have one shape. */
export function keyedBy(item: Shape): Shape {
  return (value, path) => {
    anObject(value, path);
    for (const [key, entry] of Object.entries(value as object)) item(entry, `${path}.${key}`);
  };
}

/** An object with these fields, and perhaps others. */
export function objectWith(fields: Readonly<Record<string, Shape>>): Shape {
  return (value, path) => {
    anObject(value, path);
    for (const [key, field] of Object.entries(fields)) {
      field(lookUp(value as Record<string, unknown>, key), `${path}.${key}`);
    }
  };
}

export interface SavedForm {
  readonly kind: string;
  /** The newest format version that this release reads. */
  readonly version: number;
  /** The function that makes such a model, for the error message. */
  readonly madeBy: string;
  readonly shape: Shape;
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
  shapeOf("a whole number", (value) => Number.isInteger(value) && Number(value) > 0)(
    version,
    "model.version",
  );
  if (Number(version) > form.version) {
    throw new CausalError(
      "invalid-model",
      `The model has format version ${version}, but this release reads up to ${form.version}. Upgrade @ilp/causal.`,
    );
  }
  form.shape(model, "model");
}
