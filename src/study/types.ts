import type { Note } from "../core/note.ts";
import type { Edge, Graph } from "../graph/graph.ts";
import type { SemFit } from "../methods/sem/types.ts";
import type { StudyModel } from "./model.ts";

/** `"history"` is behavior before the decision day. */
export type StudyRole = "background" | "mark" | "history" | "behavior" | "laterMark" | "outcome";

export interface StudyVariable {
  readonly name: string;
  readonly role: StudyRole;
  /** For a variable built from the log: its formula, and that in plain words. */
  readonly formula: string | null;
  readonly description: string | null;
}

/** An edge of the graph, with how often resamples of the students give it again. */
export interface StudyEdge extends Edge {
  /** The share of resamples that join the two variables. */
  readonly stability: number;
  /** Whether its direction is taken as known: it is an arrow, and most of those resamples agree on it. */
  readonly settled: boolean;
}

/** What one more unit of a behavior does to the outcome; for a pass/fail outcome, to the chance of passing. */
export interface StudyEffect {
  readonly variable: string;
  /** For a category, the level that is compared with `baseline`; otherwise null. */
  readonly level: string | null;
  readonly baseline: string | null;
  /** The total effect. Where unsettled edges allow several, it is the one nearest to zero. */
  readonly estimate: number;
  /** 95%, wide enough for each of the possible effects. */
  readonly interval: readonly [number, number];
  /** The slope with nothing adjusted for. */
  readonly unadjusted: number;
  /** Whether the study claims it: each possible effect has one sign and is significant after Holm's correction. */
  readonly supported: boolean;
  /** The largest among the possible effects, after Holm's correction. It must be below 0.025. */
  readonly pValue: number;
  /** The least and greatest possible effect; null where no unsettled edge changes the answer. */
  readonly range: readonly [number, number] | null;
  /** The behaviors joined to this one by an unsettled edge. */
  readonly unsettledWith: readonly string[];
  /** Holds 95% of the linear estimates when both search and estimation are repeated on resamples. */
  readonly resampledInterval: readonly [number, number];
  readonly adjustedFor: readonly string[];
  /** The behaviors that it is taken to change in turn, whose effects `estimate` includes. */
  readonly through: readonly string[];
  /** The effect with those held fixed too. */
  readonly direct: number;
  /** Of the variable, and the estimate in standard deviations of both it and the outcome. */
  readonly sd: number;
  readonly standardized: number;
  /**
   * The share of the leftover variance of both behavior and outcome that a hidden common cause would have to explain
   * to account for the whole estimate (Cinelli and Hazlett 2020).
   */
  readonly robustness: number;
}

export interface StudyPlan {
  readonly changes: Readonly<Record<string, number>>;
  /** The values that the plan leads to, for all that it may move; for a pass/fail outcome, the chance of passing. */
  readonly after: Readonly<Record<string, number>>;
  /** The chance that the plan reaches the goal. */
  readonly probability: number;
  /** Each change in the student's terms, such as "be active on about 2 more days a week". */
  readonly steps: readonly string[];
  /** Whether a search for this student's plans ended at its work limit, so that a cheaper one may exist. */
  readonly limitReached: boolean;
}

/** What would have brought one student to the goal or, if `feasible` is false, closest to it. */
export interface StudyAdvice extends StudyPlan {
  /** The id; where the roster has none, the row's number from 1. */
  readonly student: string;
  readonly feasible: boolean;
  readonly before: Readonly<Record<string, number>>;
  readonly reason: string;
}

export interface Study {
  readonly kind: "study";
  /** The outcome's name: its column or its formula. */
  readonly outcome: string;
  readonly passFail: boolean;
  readonly goal: number | null;
  /** The students behind the estimates, out of `rosterRows`. */
  readonly rows: number;
  readonly rosterRows: number;
  /** The variables studied, in time order. */
  readonly variables: readonly StudyVariable[];
  readonly tiers: readonly (readonly string[])[];
  /** The class of graphs that fits best: `---` joins two variables where either direction would do. */
  readonly graph: Graph;
  readonly edges: readonly StudyEdge[];
  /** One member of the class, and its fit as a path model. */
  readonly dag: Graph;
  readonly fit: SemFit;
  readonly effects: readonly StudyEffect[];
  /** One entry per student below the goal, in roster order. */
  readonly advice: readonly StudyAdvice[];
  /** The causes of the outcome that cannot be advised, but that advisable behaviors affect. */
  readonly upstream: readonly { readonly cause: string; readonly actions: readonly string[] }[];
  readonly model: StudyModel;
  readonly notes: readonly Note[];
}
