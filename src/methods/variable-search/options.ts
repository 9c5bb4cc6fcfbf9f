import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import {
  checkChoice,
  checkFlag,
  checkNames,
  checkNumber,
  checkOptions,
  checkText,
} from "../../core/options.ts";
import { PROGRESS_KEYS, type ProgressOptions } from "../../core/progress.ts";
import type { Seed } from "../../core/random.ts";
import { functionNames } from "../../data/formula/functions.ts";
import { LOG_OPTION_KEYS, type LogOptions } from "../../data/formula/options.ts";
import type { Data } from "../../data/table/types.ts";

/** What a custom objective judges: one set of variables, on the training students only. Unknown values are at the mean. */
export interface VariableTrial {
  /** Standardized values, keyed by formula. */
  readonly variables: Readonly<Record<string, ArrayLike<number>>>;
  /** Numbers as they are, and one 0/1 column per level of a category. */
  readonly background: Readonly<Record<string, ArrayLike<number>>>;
  readonly outcome: ArrayLike<number>;
}

/** Scores a set of variables; higher is better. It must charge for each variable, or the search never stops early. */
export type VariableObjective = (trial: VariableTrial) => number;

export type Combination = "transform" | "ratio" | "scale";

export interface SearchVariablesOptions extends LogOptions, ProgressOptions {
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
  /** Default 0. */
  readonly seed?: Seed;
}

/** The options, checked and with their defaults. */
export type Settings = SearchVariablesOptions &
  Required<
    Pick<
      SearchVariablesOptions,
      | "background"
      | "objective"
      | "combine"
      | "maxLength"
      | "maxVariables"
      | "folds"
      | "crossValidate"
      | "seed"
    >
  >;

const COMBINATIONS = ["transform", "ratio", "scale"] as const;

export function settle(options: SearchVariablesOptions): Settings {
  checkOptions("searchVariables", options, [
    "roster",
    "outcome",
    "background",
    "objective",
    "columns",
    "functions",
    "together",
    "combine",
    "maxLength",
    "maxVariables",
    "startFrom",
    "folds",
    "cluster",
    "crossValidate",
    "seed",
    ...LOG_OPTION_KEYS,
    ...PROGRESS_KEYS,
  ]);
  const {
    background = [],
    objective = "prediction",
    combine = COMBINATIONS,
    maxLength = 240,
    maxVariables = 8,
  } = options;
  const { folds = 5, crossValidate = true, seed = 0, together = [] } = options;
  if (options.roster === undefined)
    throw new CausalError("invalid-option", "searchVariables needs a roster that holds the outcome.");
  checkText("outcome", options.outcome);
  checkNames("background", background);
  if (typeof objective !== "function") checkChoice("objective", objective, ["prediction", "causal"]);
  checkNames("columns", options.columns ?? []);
  for (const name of checkNames("functions", options.functions ?? []))
    indexOfName(name, functionNames(), "function");
  for (const group of Array.isArray(together) ? together : [undefined])
    checkNames("Each group of together", group);
  for (const way of checkNames("combine", combine))
    checkChoice<string>("Each entry of combine", way, COMBINATIONS);
  checkNumber("maxLength", maxLength, { atLeast: 7, whole: true });
  checkNumber("maxVariables", maxVariables, { atLeast: 1, atMost: 30, whole: true });
  if (options.cluster !== undefined) checkText("cluster", options.cluster);
  checkFlag("crossValidate", crossValidate);
  if (typeof seed !== "string") checkNumber("seed", seed);
  return { ...options, background, objective, combine, maxLength, maxVariables, folds, crossValidate, seed };
}
