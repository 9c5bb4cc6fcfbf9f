import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import type { Data } from "../../../data/table/types.ts";
import type { AfmValidation, FoldOptions, FoldUnit } from "../cross-validate.ts";
import type { Afm, AfmOptions, FitCriteria } from "../types.ts";

export type LfaOperator = "split" | "add" | "merge";
export type LfaCriterion = "bic" | "aic";

export interface LfaOptions extends AfmOptions, FoldOptions, ProgressOptions {
  /** Columns of the log, or a table with one row per item whose other columns are the factors. */
  readonly factors: readonly string[] | Data;
  /** Default "bic". */
  readonly criterion?: LfaCriterion;
  /** Default: all three. */
  readonly operators?: readonly LfaOperator[];
  /** The most models to score, the start included. Default 200 million / answers, within 500 to 20,000. */
  readonly maxModels?: number;
  /** Stops after this many expansions in a row find nothing better. Default 10, or none if `maxModels` is given. */
  readonly patience?: number;
  /** The most children to score per expansion. Default 2 million / answers, and at least 10. */
  readonly breadth?: number;
  /** How many of the best models to list. Default 10. */
  readonly keep?: number;
}

/** One change to a skill model. `into` names the skill that it creates. */
export type LfaChange = { readonly into: string } & (
  | { readonly op: "split"; readonly skill: string; readonly factor: string; readonly value: string }
  | { readonly op: "add"; readonly factor: string; readonly value: string }
  | { readonly op: "merge"; readonly skills: readonly [string, string] }
);

export type LfaOperation = LfaChange & {
  /** The change in words. */
  readonly description: string;
};

/** A scored model in the search's tree. Its `id` is its position there. */
export interface LfaNode {
  readonly id: number;
  /** Null for the start. */
  readonly parent: number | null;
  /** What turned the parent into this model. */
  readonly operation: LfaOperation | null;
  /** The number of skills. */
  readonly skills: number;
  readonly aic: number;
  readonly bic: number;
  /** Whether its own children were tried. */
  readonly expanded: boolean;
}

export interface LfaRanked extends FitCriteria {
  /** Its node in `tree`. */
  readonly id: number;
  readonly skills: readonly string[];
  readonly operations: readonly LfaOperation[];
}

/** A step's skills, as "a~~b" if there are several, beside the columns that identify the step. */
export type SkillModelRow = Readonly<Record<string, string | null>>;

export interface Lfa {
  readonly kind: "lfa";
  readonly criterion: LfaCriterion;
  readonly start: Afm;
  readonly best: {
    readonly id: number;
    readonly model: Afm;
    /** From the start, in order. Empty if nothing beats the start. */
    readonly operations: readonly LfaOperation[];
    /** For `applySkillModel`, or the `skillModel` option. */
    readonly skillModel: readonly SkillModelRow[];
  };
  /** Best first. */
  readonly ranked: readonly LfaRanked[];
  /** Every model scored, in that order. */
  readonly tree: readonly LfaNode[];
  /** Both models on the same folds. */
  readonly crossValidation: readonly {
    readonly by: FoldUnit;
    readonly start: AfmValidation;
    readonly best: AfmValidation;
  }[];
  readonly modelsScored: number;
  /** "exhausted" if no model was left to expand. */
  readonly stoppedBy: "exhausted" | "patience" | "maxModels";
  readonly notes: readonly Note[];
}
