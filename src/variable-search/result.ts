import type { Note } from "../core/note.ts";
import type { LogOptions } from "../formula/options.ts";
import type { Graph } from "../graph/graph.ts";
import type { Coding } from "../regression/coding.ts";
import type { OutcomeModel } from "./model.ts";

/** One variable that the search found. */
export interface FoundVariable {
  readonly name: string;
  readonly formula: string;
  /** The formula in plain words. */
  readonly description: string;
  /** The kinds of event that it singles out, as a column and its values. Empty if it is about all events. */
  readonly about: readonly { readonly column: string; readonly values: readonly string[] }[];
  /** The share of folds that chose it, or a formula correlated above 0.9 with it. Null without folds. */
  readonly stability: number | null;
}

/** What `searchVariables` returns. It holds no student's row, and `predictOutcome` takes it back after JSON. */
export interface VariableSearch<Score extends number | null = number> {
  readonly kind: "variableSearch";
  readonly version: 1;
  readonly objective: "prediction" | "causal" | "custom";
  readonly outcome: string;
  /** Each name's formula, ready for `constructVariables`. */
  readonly variables: Readonly<Record<string, string>>;
  readonly found: readonly FoundVariable[];
  /** For the causal objective, the graph over background, variables and outcome, if any was found; otherwise null. */
  readonly graph: Graph | null;
  /** Out of sample, with the search repeated inside each fold. */
  readonly r2: Score;
  /** The same for the background alone. */
  readonly baselineR2: Score;
  /** The same as areas under the ROC curve, for a pass/fail outcome; otherwise null. */
  readonly auc: number | null;
  readonly baselineAuc: number | null;
  /** How many students, formulas (before their variants) and folds were used. */
  readonly rows: number;
  readonly formulasTried: number;
  readonly folds: number;
  /** The background's terms, then the variables'. */
  readonly model: OutcomeModel;
  readonly background: readonly Coding[];
  /** How the log was read, with the start and cutoff that were used. */
  readonly log: LogOptions;
  readonly notes: readonly Note[];
}
