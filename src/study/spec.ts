// What a study is asked. Only this step sees the options as the user wrote them.

import { CausalError } from "../core/error.ts";
import { lookUp, recordOf } from "../core/names.ts";
import { type ProgressOptions, progressFields } from "../core/progress.ts";
import type { Seed } from "../core/random.ts";
import { seedField } from "../core/random.ts";
import type { Parsed } from "../core/schema.ts";
import {
  aCount,
  aNameList,
  aNumber,
  anInput,
  anObject,
  aText,
  dependingOn,
  either,
  keyedBy,
  oneOf,
  optional,
  optionsWith,
} from "../core/schema.ts";
import { quote } from "../core/wording.ts";
import { type KeyedLogOptions, keyedLogFields, pickLogOptions } from "../data/formula/options.ts";
import type { Data } from "../data/table/types.ts";
import type { Knowledge } from "../graph/knowledge.ts";
import { knowledgeField } from "../graph/knowledge.ts";
import {
  type AllowedAction,
  aBound,
  anAction,
  type Bound,
  planFields,
} from "../methods/counterfactual/plans/actions.ts";
import type { SearchVariablesOptions } from "../methods/variable-search/options.ts";

const SEARCH_LIMITS = [
  "columns",
  "functions",
  "together",
  "combine",
  "maxLength",
  "maxVariables",
  "startFrom",
] as const;

export type SearchLimits = Pick<SearchVariablesOptions, (typeof SEARCH_LIMITS)[number]>;

export interface AnalyzeOptions extends KeyedLogOptions, ProgressOptions {
  /** A column, or a formula over columns such as `'oneOf(result, "Pass", "Distinction")'`. A 0/1 outcome is pass/fail. */
  readonly outcome: string;
  /**
   * Which way the outcome is good: `"lower"` for absences, or where 1 means dropping out. Default `"higher"`. Effects
   * keep the outcome's own sign.
   */
  readonly better?: "higher" | "lower";
  /**
   * Plain words for the outcome and the variables, by name, which reports and lists use. Other names are spelled out,
   * and a label that names nothing is refused. Write a pass/fail outcome's to follow "the chance of", as in
   * `"dropping out"`; without one, a 1 is called passing only if the outcome says so.
   */
  readonly labels?: Readonly<Record<string, string>>;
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
   * The columns of `events` that hold marks. A searched variable that reads one is a mark, and a given one is never
   * advised. Without it, a formula with no listed role is refused if it reads a column named like a mark. Those names
   * are mark, score, grade and correct; an average with such a name under `actions` is refused too. A declared role
   * always decides.
   */
  readonly markColumns?: readonly string[];
  /** Formulas over the events after the cutoff, which `outcome` may name. */
  readonly outcomes?: Readonly<Record<string, string>>;
  /**
   * The day, counted from the start, on which next term's students will be advised. Each variable is then measured
   * twice: before it as history, named like `postsBefore`, and from it to the cutoff as behavior. Default: none. A
   * formula whose own window lies on one side of the day is measured once. Without it, the cutoff is the decision day,
   * and next term only roster behaviors can be advised; but if every formula is windowed by hand on one side of a day,
   * as `count(day() < 28)` and `count(day() >= 28)` are, the model also applies from that day.
   */
  readonly decisionDay?: number;
  /** A formula for who is studied, such as those still enrolled at the cutoff. Default: everyone. */
  readonly eligible?: string;
  /**
   * A roster column: when each student left, in the log's time; missing if never. Default: leavers are found from a log
   * that goes silent.
   *
   * @remarks
   * A column of true and false serves too. Someone who left after the cutoff with a result better than the worst had
   * finished. Effects and advice are about those who stayed, while forecasts learn from everyone enrolled on the
   * decision day. Where leaving is itself the outcome, those enrolled at the cutoff are studied.
   *
   * With or without this column, the log shows leavers as a block who went silent for a week or more, and mostly ended
   * with no result or the worst. Everyone silent for as long, or for longer than 95% of those who finished, is left out
   * whatever their result, and a claim must also hold among those active to the very end. Where the lowest mark stands
   * apart, as the zeros of an exam not sat do, just those students are left out.
   */
  readonly left?: string;
  /**
   * A row per student and marked piece of work: `student`, `assessment`, `time` and `mark`. Each student is then
   * compared with their own other units, which is the strongest evidence. Default: the marks in `markColumns`, if any.
   *
   * @remarks
   * A key of several columns is needed whole. Of `markColumns`, the first is used. Most students need 3 to 60 marks
   * before the cutoff, and an assessment that is the outcome itself, on any scale, is left out.
   *
   * Each formula is measured between one mark and the next, and the mark is regressed on it within student and
   * assessment. The mark before is held fixed, and good and bad spells are allowed for as a trait. The effect is
   * carried over to the outcome at the rate at which students' marks go with it.
   *
   * The comparison between students stands instead for a roster column, for a formula that names days of the course,
   * where it is much the more precise, and where the outcome falls short of what the marks imply. A formula's effect is
   * then an `association` if the two comparisons disagree, or if marks clearly change what students do next and show no
   * effect of it. A roster column is not checked in this way.
   */
  readonly assessments?: Data;
  /**
   * Categories whose levels have an order: each with its levels, lowest first, or just names if the labels hold
   * numbers. They then count by their rank.
   */
  readonly ordered?: readonly string[] | Readonly<Record<string, readonly string[]>>;
  /** Leaves out the students who lack the outcome, or gives them this value. Required when over 10% lack it. */
  readonly missingOutcome?: "drop" | number;
  /**
   * Its tiers replace the default: background, marks, history, behavior, later marks, outcome. Background that they
   * leave out goes first. By default, activity in a later window never causes that in an earlier one.
   */
  readonly knowledge?: Knowledge;
  /** The outcome that students should reach or, if lower is better, not exceed. Default for 0 and 1: the good one. */
  readonly goal?: number;
  /** The behaviors that may be advised, each with its direction. Default: none, which gives risks without advice. */
  readonly actions?: Readonly<Record<string, AllowedAction>>;
  /**
   * For variables that are not known beforehand: the kinds of event that may be advised, such as
   * `{ post: { direction: "up" } }`. The key `"*"` stands for activity of any kind. It covers formulas that rise with
   * activity: counts, days, sessions, sizes and shares of a kind.
   */
  readonly eventActions?: Readonly<Record<string, AllowedAction>>;
  /**
   * Limits on final values. Default: the observed range, within what the formula allows. Knock-on effects count. A
   * student who starts outside them gets a feasible plan only if it brings them inside; otherwise the closest plan
   * moves them no further out.
   */
  readonly bounds?: Readonly<Record<string, Bound>>;
  /** The most behaviors that one plan may change. Default: no limit. */
  readonly maxActions?: number;
  /** A plan must reach the goal with this probability, from 0.5 to below 1. Default 0.8. */
  readonly probability?: number;
  /**
   * The column of classes, sections or courses. Students are compared within them, and errors are clustered by them.
   * Resamples draw whole clusters. With under four clusters, errors and resamples ignore them. A behavior that whole
   * clusters share is compared between them. Default: students whose events have the very same times, as copied records
   * and teams do, are one cluster for errors.
   */
  readonly cluster?: string;
  /**
   * Columns of what students brought with them. Each supported effect is also estimated within their levels. Each level
   * of 20 students or more gets the study's model fitted to its own students.
   */
  readonly by?: readonly string[];
  /** Resamples on which the search and the estimates are repeated, from 20 to 10,000. Default 100. */
  readonly replicates?: number;
  /** For the resamples that show how stable the graph is. No claim depends on it. Default 0. */
  readonly seed?: Seed;
}

type Defaulted =
  | "better"
  | "labels"
  | "by"
  | "background"
  | "behavior"
  | "marks"
  | "laterMarks"
  | "probability"
  | "replicates"
  | "seed";

/** Checked options, with their defaults. */
export interface Spec
  extends Omit<AnalyzeOptions, Defaulted | keyof KeyedLogOptions | "ordered">,
    Required<Pick<AnalyzeOptions, Defaulted>> {
  /** How to read the log. */
  readonly log: KeyedLogOptions;
  readonly ordered: ReadonlyMap<string, readonly string[] | undefined>;
}

const NEEDING_EVENTS = [
  "assessments",
  "variables",
  "search",
  "markColumns",
  "outcomes",
  "decisionDay",
  "eventActions",
] as const;

export const populationFields = () => ({
  eligible: optional(aText()),
  missingOutcome: optional(
    either('"drop", or the number to use in place of a missing outcome', oneOf("drop"), aNumber()),
  ),
});

export const replicatesField = () => ({ replicates: optional(aCount(20, 10_000), 100) });

export const analyzeFields = () => ({
  ...keyedLogFields(),
  ...progressFields(),
  ...seedField(),
  ...knowledgeField(),
  ...populationFields(),
  ...replicatesField(),
  maxActions: planFields().maxActions,
  probability: optional(planFields().probability, 0.8),
  outcome: aText(),
  better: optional(oneOf("higher", "lower"), "higher"),
  labels: optional(keyedBy(aText()), {}),
  background: optional(aNameList(), []),
  behavior: optional(aNameList(), []),
  marks: optional(aNameList(), []),
  laterMarks: optional(aNameList(), []),
  events: optional(anInput()),
  variables: optional(either('formulas by name, or "search"', anObject(), oneOf("search"))),
  search: optional(optionsWith(recordOf(SEARCH_LIMITS, () => optional(anInput())))),
  markColumns: optional(aNameList()),
  outcomes: optional(anObject()),
  decisionDay: optional(aNumber({ above: 0 })),
  goal: optional(aNumber()),
  actions: optional(keyedBy(anAction())),
  eventActions: optional(keyedBy(anAction())),
  bounds: optional(keyedBy(aBound())),
  cluster: optional(aText()),
  by: optional(aNameList(), []),
  left: optional(aText()),
  assessments: optional(anInput()),
  ordered: optional(dependingOn((value) => (Array.isArray(value) ? aNameList() : keyedBy(aNameList())))),
});

function refuse(message: string): never {
  throw new CausalError("invalid-option", message);
}

/** Checks what the options, which have passed `analyzeFields`, say together. */
export function resolveSpec(options: Parsed<AnalyzeOptions, ReturnType<typeof analyzeFields>>): Spec {
  const needsEvents = NEEDING_EVENTS.find((key) => options[key] !== undefined);
  if (needsEvents && options.events === undefined) refuse(`${needsEvents} needs a log. Pass it as events.`);
  if (options.search && options.variables !== "search") refuse('search goes with variables: "search".');
  const given = options.ordered ?? [];
  const ordered = new Map<string, readonly string[] | undefined>(
    Array.isArray(given) ? given.map((name) => [name, undefined]) : Object.entries(given),
  );
  const advised = [...ordered.keys()].find((name) => lookUp(options.actions, name));
  if (advised !== undefined)
    refuse(`${quote(advised)} has labels, so no change of it can be advised. Turn it into numbers.`);
  return { ...options, log: pickLogOptions(options), ordered };
}
