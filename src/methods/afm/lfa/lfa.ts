// `lfa`: its options, and the search's outcome as models and tables.

import { CausalError } from "../../../core/error.ts";
import { compareText, recordOf } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import { type ProgressOptions, progressFields } from "../../../core/progress.ts";
import {
  aCount,
  arrayOf,
  oneOf,
  optional,
  type Parsed,
  parseOptions,
  satisfying,
} from "../../../core/schema.ts";
import { requiredColumn } from "../../../data/responses/read.ts";
import { firstRows, type Labels, numberCombinations, relabel } from "../../../data/table/labels.ts";
import { findColumn, hasColumn, readLabels } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { clamp } from "../../../numeric/summary.ts";
import {
  type AfmValidation,
  type FoldOptions,
  type FoldUnit,
  foldFields,
  planFolds,
  validateSkillLog,
} from "../cross-validate.ts";
import { countColumns } from "../design.ts";
import { afmModelFields } from "../estimate.ts";
import { fitSkillLog } from "../fit.ts";
import { readSkillColumn, readSkillResponses, type SkillLog, saveReading, toSkillLog } from "../read.ts";
import { findStepKeys, labelAt, START_SKILL, toSkillCell } from "../skill-model.ts";
import type { Afm, AfmOptions, FitCriteria, SkillLogOptions } from "../types.ts";
import { targetField } from "../verdict.ts";
import { type Factor, readFactors } from "./factors.ts";
import {
  AnswerSets,
  applyMove,
  describeChange,
  type LfaChange,
  type LfaOperation,
  type LfaOperator,
  replayChanges,
  type Skill,
} from "./moves.ts";
import {
  type LfaCriterion,
  ModelScorer,
  type SearchNode,
  type SearchOutcome,
  type SearchPlan,
  type StopReason,
  searchModels,
} from "./search.ts";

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
  readonly stoppedBy: StopReason;
  readonly notes: readonly Note[];
}

/** Every log row's skills after the changes, retries included. */
function replayOnRows(start: Labels, factors: readonly Factor[], changes: readonly LfaChange[]): Labels {
  const { keys, count } = numberCombinations([start, ...factors], start.codes.length);
  const byName = new Map(factors.map((factor) => [factor.name, factor]));
  const cells = Array.from(firstRows(keys, count), (row) => {
    const valueFor = (name: string) => labelAt(byName.get(name) ?? start, row);
    return toSkillCell(replayChanges(labelAt(start, row) ?? "", changes, valueFor));
  });
  return relabel({ codes: keys, levels: cells }, (cell) => cell || null);
}

/** Ever longer lists of the log's columns that might identify a step's skills. The last always does. */
function listKeyChoices(log: Data, factors: readonly Factor[], options: SkillLogOptions): string[][] {
  const item = requiredColumn(options, "item");
  const skill = requiredColumn(options, "skill");
  const { skillModel } = options;
  const items = hasColumn(log, item) ? [item] : [];
  const withFactors = [...items, ...factors.filter(({ isInLog }) => isInLog).map(({ name }) => name)];
  const startKeys = skillModel
    ? findStepKeys(log, skillModel, options).keys.map(({ inLog }) => inLog)
    : [skill];
  const spell = (names: string[]) => [...new Set(names.map((name) => findColumn(log, name) ?? name))];
  return [...(items.length > 0 ? [items, withFactors] : []), [...withFactors, ...startKeys]].map(spell);
}

/** One row for each combination of the columns `names`, and whether all rows of one have the same skills. */
function findSteps(log: Data, names: readonly string[], skills: Labels) {
  const columns = names.map((name) => readLabels(log, name));
  const { keys, count } = numberCombinations(columns, skills.codes.length);
  const rows = firstRows(keys, count);
  return {
    columns,
    rows,
    isSettled: keys.every((key, row) => skills.codes[row] === skills.codes[rows[key]]),
  };
}

/**
 * The step-to-skill table after some changes. A step is an item where that settles its skills; otherwise
 * it also has the factors that the changes use, and if need be the skill that it started with.
 */
function tabulateSkills(
  log: Data,
  allFactors: readonly Factor[],
  changes: readonly LfaChange[],
  options: SkillLogOptions,
): SkillModelRow[] {
  const skill = requiredColumn(options, "skill");
  const factors = allFactors.filter(({ name }) =>
    changes.some((change) => change.op !== "merge" && change.factor === name),
  );
  const skills = replayOnRows(readSkillColumn(log, options), factors, changes);
  const choices = listKeyChoices(log, factors, options);
  const names =
    choices.find((choice) => findSteps(log, choice, skills).isSettled) ?? choices[choices.length - 1];
  const { columns, rows } = findSteps(log, names, skills);
  const headers = [...names.map((name) => (name === findColumn(log, skill) ? START_SKILL : name)), skill];
  const cells = [...columns, skills];
  const byKey = (a: number, b: number) =>
    columns.reduce((order, { codes }) => order || codes[a] - codes[b], 0);
  return Array.from(rows.sort(byKey), (row) => recordOf(headers, (_, j) => labelAt(cells[j], row)));
}

const lfaFields = () => ({
  ...afmModelFields(),
  ...targetField(),
  ...foldFields(),
  ...progressFields(),
  factors: satisfying(
    "an array of column names or a table of items ([] tries merges alone)",
    (given) => typeof given === "object" && given !== null,
  ),
  criterion: optional(oneOf("bic", "aic"), "bic"),
  operators: optional(arrayOf(oneOf("split", "add", "merge")), ["split", "add", "merge"]),
  maxModels: optional(aCount(1, 200_000)),
  patience: optional(aCount(1)),
  breadth: optional(aCount(1)),
  keep: optional(aCount(1), 10),
});

/** Fills in the limits that depend on the number of answers. */
function planSearch(settings: Parsed<LfaOptions, ReturnType<typeof lfaFields>>, answers: number): SearchPlan {
  const { operators, criterion, maxModels, slip } = settings;
  if (operators.length === 0)
    throw new CausalError("invalid-option", 'operators needs at least one of "split", "add" and "merge".');
  return {
    ...settings,
    maxModels: maxModels ?? clamp(Math.round(2e8 / answers), 500, 20_000),
    patience: settings.patience ?? (maxModels === undefined ? 10 : Infinity),
    breadth: settings.breadth ?? Math.max(10, Math.round(2e6 / answers)),
    skillCost: countColumns(1, slip) * (criterion === "aic" ? 1 : Math.log(answers) / 2),
  };
}

function operationsOf(node: SearchNode): LfaOperation[] {
  const operations: LfaOperation[] = [];
  for (let { origin } = node; origin; origin = origin.parent.origin)
    operations.unshift(describeChange(origin.move.change));
  return operations;
}

function skillsOf({ origin }: SearchNode, start: readonly Skill[]): Skill[] {
  const skills = origin ? applyMove(origin.model.skills, origin.move) : [...start];
  return skills.sort((a, b) => compareText(a.name, b.name));
}

function withSkills(log: SkillLog, skills: readonly Skill[], sets: AnswerSets): SkillLog {
  return {
    ...log,
    skillNames: skills.map(({ name }) => name),
    practices: skills.map(({ set }) => sets.practiceOf(set)),
  };
}

function toRanked(node: SearchNode, start: readonly Skill[]): LfaRanked {
  const skills = skillsOf(node, start).map(({ name }) => name);
  return { id: node.id, skills, operations: operationsOf(node), ...node.criteria };
}

function toTreeNode({ id, origin, skills, criteria: { aic, bic }, isExpanded }: SearchNode): LfaNode {
  const operation = origin && describeChange(origin.move.change);
  return { id, parent: origin?.parent.id ?? null, operation, skills, aic, bic, expanded: isExpanded };
}

function noteSearch(
  { stoppedBy, wasScreened }: SearchOutcome,
  plan: SearchPlan,
  isValidated: boolean,
): Note[] {
  const notes: Note[] = [];
  if (stoppedBy === "maxModels") {
    const message = `The search stopped at ${plan.maxModels} models. A higher maxModels may find a better one.`;
    notes.push({ code: "limit-reached", message });
  }
  if (wasScreened) {
    const message = `Of each model's children, only the ${plan.breadth} most promising were scored. Raise breadth to score more.`;
    notes.push({ code: "children-screened", message });
  }
  if (isValidated) {
    const message =
      "The search saw every answer, so cross-validation flatters the best model. Confirm it on new students.";
    notes.push({ code: "validated-after-search", message });
  }
  return notes;
}

/**
 * Learning factors analysis: a best-first search for the skill model with the lowest BIC or AIC. It splits
 * skills by factor values, adds factor values as skills, and merges skills, recounting opportunities each time.
 *
 * @example
 * const { best } = lfa(log, { factors: ["direction", "embedded"] });
 * best.operations.map(({ description }) => description);
 * @see Cen, Koedinger and Junker (2006), "Learning factors analysis", Intelligent Tutoring Systems, 164–175.
 */
export function lfa(log: Data, options: LfaOptions): Lfa {
  const settings = parseOptions("lfa", options, lfaFields());
  const startLog = toSkillLog(readSkillResponses(log, options));
  const { answers } = startLog;
  const plan = planSearch(settings, answers.row.length);
  const { factors, notes } = readFactors(log, options.factors, options, answers.row);
  const validation = planFolds(log, answers, options);

  const sets = new AnswerSets(answers, factors);
  const scorer = new ModelScorer(startLog, sets, settings);
  const outcome = searchModels(scorer, sets, plan);
  const { criterion, keep } = settings;
  const leaders = [...outcome.nodes]
    .sort((a, b) => a.criteria[criterion] - b.criteria[criterion])
    .slice(0, keep);

  const operations = operationsOf(leaders[0]);
  const skillModel = tabulateSkills(log, factors, operations, options);
  const bestLog = withSkills(startLog, skillsOf(leaders[0], scorer.start.skills), sets);
  const reading = saveReading(log, options);
  const start = fitSkillLog(startLog, settings, reading);
  const isChanged = operations.length > 0;
  const model = isChanged ? fitSkillLog(bestLog, settings, { ...reading, skillModel }) : start;
  const crossValidation = validation.foldings.map((folding) => {
    const before = validateSkillLog(startLog, settings, folding);
    return {
      by: folding.by,
      start: before,
      best: isChanged ? validateSkillLog(bestLog, settings, folding) : before,
    };
  });
  return {
    kind: "lfa",
    criterion,
    start,
    best: { id: leaders[0].id, model, operations, skillModel },
    ranked: leaders.map((node) => toRanked(node, scorer.start.skills)),
    tree: outcome.nodes.map(toTreeNode),
    crossValidation,
    modelsScored: outcome.nodes.length,
    stoppedBy: outcome.stoppedBy,
    notes: [
      ...startLog.notes,
      ...notes,
      ...validation.notes,
      ...noteSearch(outcome, plan, isChanged && crossValidation.length > 0),
    ],
  };
}
