import { CausalError } from "../core/error.ts";
import { checkNames, checkNumber, checkOptions, checkRecord, checkText } from "../core/options.ts";
import { PROGRESS_KEYS, type ProgressOptions } from "../core/progress.ts";
import type { Seed } from "../core/random.ts";
import { LOG_OPTION_KEYS, type LogOptions } from "../data/formula/options.ts";
import type { Data } from "../data/table/types.ts";
import type { Knowledge } from "../graph/knowledge.ts";
import {
  type AllowedAction,
  type Bound,
  checkAction,
  checkPlanProbability,
  readBound,
  readMaxActions,
} from "../methods/counterfactual/plans/actions.ts";
import type { SearchVariablesOptions } from "../methods/variable-search/options.ts";

const SEARCH_LIMIT_KEYS = [
  "columns",
  "functions",
  "together",
  "combine",
  "maxLength",
  "maxVariables",
  "startFrom",
] as const;

export type SearchLimits = Pick<SearchVariablesOptions, (typeof SEARCH_LIMIT_KEYS)[number]>;

export interface AnalyzeOptions extends LogOptions, ProgressOptions {
  /** A column, or a formula over columns such as `'oneOf(result, "Pass", "Distinction")'`. A 0/1 outcome is pass/fail. */
  readonly outcome: string;
  /** What students brought with them. Adjusted for, never advised. A column listed nowhere is never used. */
  readonly background?: readonly string[];
  /** Columns of what students did. */
  readonly behavior?: readonly string[];
  /** Assessments before or during the behavior, in time order: columns or variables. Adjusted for, never advised. */
  readonly marks?: readonly string[];
  /** Assessments after the behavior, in time order. They may carry its effect, so they are not adjusted for. */
  readonly laterMarks?: readonly string[];
  readonly events?: Data;
  /**
   * Behaviors as formulas over `events`. `"search"` chooses them on half of the students, and studies the other half.
   * Default: `standardVariables`.
   */
  readonly variables?: Readonly<Record<string, string>> | "search";
  /** Limits on `variables: "search"`, as in `searchVariables`. */
  readonly search?: SearchLimits;
  /**
   * The columns of `events` that hold marks. A searched variable that reads one is a mark, and a given one is never advised.
   * Default: those with mark, score, grade or correct in their name.
   */
  readonly markColumns?: readonly string[];
  /** Formulas over the events after the cutoff, which `outcome` may name. */
  readonly outcomes?: Readonly<Record<string, string>>;
  /**
   * The day, counted from the start, on which next term's students will be advised. Each variable is then measured
   * twice: before it as history, named like `postsBefore`, and from it to the cutoff as behavior. Default: none.
   */
  readonly decisionDay?: number;
  /** A formula for who is studied, such as those still enrolled at the cutoff. Default: everyone. */
  readonly eligible?: string;
  /** Leaves out the students who lack the outcome, or gives them this value. Required when over 10% lack it. */
  readonly missingOutcome?: "drop" | number;
  /** Its tiers replace the default: background, marks, history, behavior, later marks, outcome. */
  readonly knowledge?: Knowledge;
  /** The outcome that students should reach. It goes with `actions`. Default for a pass/fail outcome: passing. */
  readonly goal?: number;
  /** The behaviors that may be advised, each with its direction. `{}` asks for risks without advice. */
  readonly actions?: Readonly<Record<string, AllowedAction>>;
  /**
   * For variables that are not known beforehand: the kinds of event that may be advised, such as
   * `{ post: { direction: "up" } }`. The key `"*"` stands for activity of any kind.
   */
  readonly eventActions?: Readonly<Record<string, AllowedAction>>;
  /** Limits on final values. Default: the observed range, within what the formula allows. */
  readonly bounds?: Readonly<Record<string, Bound>>;
  /** The most behaviors that one plan may change. Default: no limit. */
  readonly maxActions?: number;
  /** A plan must reach the goal with this probability, from 0.5 to below 1. Default 0.8. */
  readonly probability?: number;
  /** The column of classes or sections within which students may be alike. */
  readonly cluster?: string;
  /** Resamples on which the search and the estimates are repeated, from 20 to 10,000. Default 100. */
  readonly replicates?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

export const ROLE_KEYS = ["background", "marks", "behavior", "laterMarks"] as const;
const EVENT_KEYS = ["variables", "search", "markColumns", "outcomes", "decisionDay", "eventActions"] as const;
const ADVICE_KEYS = ["goal", "actions", "bounds", "maxActions", "probability"] as const;
const NEVER_NULL_KEYS = [...EVENT_KEYS, "actions", "bounds", "cluster", "eligible", "student"] as const;

const ANALYZE_KEYS = [
  "outcome",
  "events",
  "eligible",
  "missingOutcome",
  "knowledge",
  "cluster",
  "replicates",
  "seed",
  ...ROLE_KEYS,
  ...EVENT_KEYS,
  ...ADVICE_KEYS,
  ...LOG_OPTION_KEYS,
  ...PROGRESS_KEYS,
] as const;

export const DEFAULT_PROBABILITY = 0.8;

function refuse(message: string): never {
  throw new CausalError("invalid-option", message);
}

function checkAdviceOptions({
  goal,
  actions,
  eventActions,
  bounds,
  maxActions,
  probability,
}: AnalyzeOptions): void {
  if (goal !== undefined) checkNumber("goal", goal);
  if (goal !== undefined && !actions && !eventActions) {
    refuse(
      'goal and actions go together. Say what may be advised, as in actions: { posts: { direction: "up" } }.',
    );
  }
  for (const [option, allowed] of Object.entries({ actions, eventActions })) {
    for (const [name, action] of Object.entries(checkRecord(option, allowed ?? {})))
      checkAction(name, action);
  }
  for (const [name, bound] of Object.entries(checkRecord("bounds", bounds ?? {}))) readBound(name, bound);
  readMaxActions(maxActions);
  checkPlanProbability(probability ?? DEFAULT_PROBABILITY);
}

export function checkMissingOutcome(missingOutcome: AnalyzeOptions["missingOutcome"]): void {
  if (missingOutcome === undefined || missingOutcome === "drop" || Number.isFinite(missingOutcome)) return;
  refuse('missingOutcome must be "drop", or the number to use in place of a missing outcome.');
}

/** Checks all that can be checked without the data. */
export function checkAnalyzeOptions<T extends AnalyzeOptions>(
  caller: string,
  options: T,
  otherKeys: readonly (keyof T & string)[] = [],
): void {
  checkOptions(caller, options, [...ANALYZE_KEYS, ...otherKeys]);
  checkText("outcome", options.outcome);
  const empty = NEVER_NULL_KEYS.find((key) => options[key] === null);
  if (empty) refuse(`${empty} is null. Give it a value, or leave it out.`);
  for (const key of [...ROLE_KEYS, "markColumns"] as const) checkNames(key, options[key] ?? []);
  for (const key of ["eligible", "cluster", "student"] as const) checkText(key, options[key] ?? "");
  const needsEvents = EVENT_KEYS.find((key) => options[key] !== undefined);
  if (needsEvents && options.events === undefined) refuse(`${needsEvents} needs a log. Pass it as events.`);
  if (options.search && options.variables !== "search") refuse('search goes with variables: "search".');
  checkOptions("search", options.search ?? {}, SEARCH_LIMIT_KEYS);
  if (options.variables !== "search") checkRecord("variables", options.variables ?? {});
  if (options.decisionDay !== undefined) checkNumber("decisionDay", options.decisionDay, { above: 0 });
  checkNumber("replicates", options.replicates ?? 100, { atLeast: 20, atMost: 10_000, whole: true });
  checkMissingOutcome(options.missingOutcome);
  checkAdviceOptions(options);
}
