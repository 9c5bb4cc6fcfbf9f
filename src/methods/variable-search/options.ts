// The options of the search for variables.

import { indexOfName } from "../../core/names.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { type SeedOptions, seedField } from "../../core/random.ts";
import {
  aCount,
  aFlag,
  aFunction,
  aNameList,
  anInput,
  anObject,
  arrayOf,
  aText,
  dependingOn,
  oneOf,
  optional,
  parseOptions,
} from "../../core/schema.ts";
import { functionNames } from "../../data/formula/functions.ts";
import { type KeyedLogOptions, keyedLogFields } from "../../data/formula/options.ts";
import type { Data } from "../../data/table/types.ts";

/** What a custom objective judges: one set of variables, on the training students only. Unknown values are at the mean. */
export interface VariableTrial {
  /** Standardized values, keyed by formula. */
  readonly variables: Readonly<Record<string, ArrayLike<number>>>;
  /** Numbers as they are, and one 0/1 column per level of a category. */
  readonly background: Readonly<Record<string, ArrayLike<number>>>;
  readonly outcome: ArrayLike<number>;
}

/**
 * Scores a set of variables; higher is better. It must charge for each variable, or the search never stops early.
 *
 * @remarks
 * The search adds formulas while the score rises, and tries the 50 simplest and the 50 best linear candidates at each
 * step. There is no test against shuffled outcomes.
 *
 * @example
 * ```ts
 * const objective: VariableObjective = ({ variables, outcome }) =>
 *   Object.values(variables).reduce((score, values) => {
 *     const gap = Array.from(values).reduce((total, value, row) => total + value * outcome[row], 0);
 *     return score + Math.abs(gap) / outcome.length - 0.05;
 *   }, 0);
 * searchVariables(events, { roster: students, outcome: "exam > 75", maxVariables: 1, objective });
 * ```
 */
export type VariableObjective = (trial: VariableTrial) => number;

export type Combination = "transform" | "ratio" | "scale";

export interface SearchVariablesOptions extends KeyedLogOptions, ProgressOptions, SeedOptions {
  /** One row per student, with the outcome and the background. */
  readonly roster: Data;
  /**
   * A column of the roster, or a formula over its columns: a number, or pass/fail. Students who lack it
   * are left out and counted in a note, unless `missing` is given as `"error"`.
   */
  readonly outcome: string;
  /** Columns of the roster that every model includes. Default none. */
  readonly background?: readonly string[];
  /** Default `"prediction"`. */
  readonly objective?: "prediction" | "causal" | VariableObjective;
  /** The log's columns that formulas may read. Default all. */
  readonly columns?: readonly string[];
  /** The functions that formulas may call; operators are always allowed. Default all. */
  readonly functions?: readonly string[];
  /** Groups of columns. A formula that reads several columns must take them from one group. Default: any go together. */
  readonly together?: readonly (readonly string[])[];
  /** The ways to build on simple variables. Default all three. */
  readonly combine?: readonly Combination[];
  /** The most characters in a formula. Default 240. */
  readonly maxLength?: number;
  /** The most formulas to return, up to 30. Default 8. */
  readonly maxVariables?: number;
  /** Your own formulas, by name. They are favored, and exempt from the limits above. */
  readonly startFrom?: Readonly<Record<string, string>>;
  /** How many folds, or each roster row's fold, or the roster column that holds it. Default 5. */
  readonly folds?: number | string | readonly number[];
  /** A roster column, such as a class or a family. Its groups stay in one fold, and count as less evidence. */
  readonly cluster?: string;
  /** False skips the folds, and leaves the scores null. Default true. */
  readonly crossValidate?: boolean;
}

const COMBINATIONS = ["transform", "ratio", "scale"] as const;

export function parseSearchOptions(options: SearchVariablesOptions) {
  const anObjective = dependingOn((value) =>
    typeof value === "function" ? aFunction() : oneOf("prediction", "causal"),
  );
  const settings = parseOptions("searchVariables", options, {
    roster: anInput(),
    outcome: aText(),
    background: optional(aNameList(), []),
    objective: optional(anObjective, "prediction"),
    columns: optional(aNameList()),
    functions: optional(aNameList()),
    together: optional(arrayOf(aNameList())),
    combine: optional(arrayOf(oneOf(...COMBINATIONS)), COMBINATIONS),
    maxLength: optional(aCount(7), 240),
    maxVariables: optional(aCount(1, 30), 8),
    startFrom: optional(anObject(), {}),
    folds: optional(anInput(), 5),
    cluster: optional(aText()),
    crossValidate: optional(aFlag(), true),
    ...seedField(),
    ...keyedLogFields(),
    ...progressFields(),
  });
  for (const name of settings.functions ?? []) indexOfName(name, functionNames(), "function");
  return settings;
}

export type Settings = ReturnType<typeof parseSearchOptions>;
