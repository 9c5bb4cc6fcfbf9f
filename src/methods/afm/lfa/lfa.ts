// `lfa`: its options, and the search's outcome as models and tables.

import { CausalError } from "../../../core/error.ts";
import { compareText } from "../../../core/names.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { progressFields, reportProgress, withPasses } from "../../../core/progress.ts";
import {
  aCount,
  arrayOf,
  oneOf,
  optional,
  type Parsed,
  parseOptions,
  satisfying,
} from "../../../core/schema.ts";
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
import { FEWEST_JUDGES } from "../proposals/judge.ts";
import type { MapProposal, PresentMap, SkillModelRow } from "../proposals/proposal.ts";
import { itemsOnDemand, readSkillResponses, type SkillLog, saveReading, toSkillLog } from "../read.ts";
import type { Afm, AfmOptions, FitCriteria } from "../types.ts";
import { targetField } from "../verdict.ts";
import { readFactors } from "./factors.ts";
import { searchHeldOut } from "./held-out.ts";
import {
  AnswerSets,
  applyMove,
  describeChange,
  type LfaOperation,
  type LfaOperator,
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
import { joinMerges, listProposals, replayOnLog, tabulateSkills } from "./tables.ts";

export interface LfaOptions extends AfmOptions, FoldOptions {
  /** Columns of the log, or a table with one row per item whose other columns are the factors. */
  readonly factors: readonly string[] | Data;
  /** Default "bic". */
  readonly criterion?: LfaCriterion;
  /** The most splits and merges to propose. Default 10. */
  readonly maxChanges?: number;
  /** This and the next three belong to the exhaustive search, and any of them asks for it. Default: all three. */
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

export interface Lfa {
  readonly kind: "lfa";
  readonly criterion: LfaCriterion;
  /** The changes that predicted held-out students better, best first. Null for the exhaustive search. */
  readonly proposals: readonly MapProposal[] | null;
  /** What `applyProposals` edits. Null for the exhaustive search. */
  readonly presentMap: PresentMap | null;
  readonly start: Afm;
  /** The model with every proposal made, or the exhaustive search's best. */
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
  /** The start and the model after each proven change, or every model that the exhaustive search scored. */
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
  maxChanges: optional(aCount(1, 100), 10),
  operators: optional(arrayOf(oneOf("split", "add", "merge")), ["split", "add", "merge"]),
  maxModels: optional(aCount(1, 200_000)),
  patience: optional(aCount(1)),
  breadth: optional(aCount(1)),
  keep: optional(aCount(1), 10),
});

/** The first option that asks for the exhaustive search, if any. */
function findExhaustive(options: LfaOptions): string | undefined {
  const asked = (["operators", "maxModels", "patience", "breadth"] as const).find(
    (key) => options[key] !== undefined,
  );
  if (asked === undefined || options.maxChanges === undefined) return asked;
  const message = `${asked} asks for the exhaustive search, which maxChanges does not limit. Leave one of them out.`;
  throw new CausalError("invalid-option", message);
}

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

const MOST_MERGED_SKILLS = 2000;

function refuseManyMerges(skills: number): void {
  if (skills <= MOST_MERGED_SKILLS) return;
  throw new CausalError(
    "limit-exceeded",
    `The exhaustive search tries to merge every pair of skills, and the log has ${skills}, above its limit of ${MOST_MERGED_SKILLS}. Use the default search, or leave "merge" out of operators.`,
  );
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
  if (stoppedBy === "maxChanges") {
    const message = "The list stopped at its limit. Apply it and search again, or raise maxChanges.";
    notes.push({ code: "limit-reached", message });
  }
  if (wasScreened) {
    const message = `Of each model's children, only the ${plan.breadth} most promising were scored. Raise breadth to score more.`;
    notes.push({ code: "children-screened", message });
  }
  if (isValidated) {
    const message =
      "The changes were chosen on these same students, so cross-validation flatters the best model. Confirm it on new students.";
    notes.push({ code: "validated-after-search", message });
  }
  return notes;
}

/**
 * Proposes splits and merges of skills that predict held-out students better than the present map, by learning
 * factors analysis (LFA). Given `operators`, `maxModels`, `patience` or `breadth`, it searches instead for the model
 * with the lowest BIC or AIC on all the students, and may also add skills.
 *
 * @remarks
 * `MapProposal` says how a change is judged. In a table of `factors`, columns with fractions are left out. AIC
 * accepts weaker distinctions than BIC. `crossValidation` flatters the best model, which was chosen on the same
 * students.
 *
 * The exhaustive search scores the children of the best model not yet expanded, and repeats. It recounts
 * opportunities for every model, and scores each grouping of the rows once.
 *
 * - `"split"`: the steps of one skill that have a factor value become a new skill. Steps with no value stay.
 * - `"add"`: all steps that have a factor value get one more skill. An early add can bar the way to better splits
 *   and merges, so a search that has followed one starts over without adds, and then goes on from the best of both.
 *   Adds make models slower to fit: leave them out for a quick search.
 * - `"merge"`: two skills become one. Skills from a split or add that worsened the criterion are not merged, since
 *   that would move steps between skills at no cost and fit noise.
 *
 * `maxModels` is at most 200,000. Where a model has more children than `breadth`, only those whose changed skills
 * fit best alone are scored. No change is tested on held-out students, and a merge shows only that the log cannot
 * tell two curves apart: check that the skills belong together before changing a course.
 *
 * @example
 * ```ts
 * const { proposals } = lfa(log, { factors: ["direction"] });
 * proposals?.map(({ description, gain }) => [description, gain.interval]);
 * ```
 * @see Cen, Koedinger and Junker (2006), "Learning factors analysis", Intelligent Tutoring Systems, 164–175.
 */
export function lfa(log: Data, options: LfaOptions): Lfa {
  const settings = withPasses(parseOptions("lfa", options ?? { factors: undefined }, lfaFields()));
  const isExhaustive = findExhaustive(options) !== undefined;
  const startLog = toSkillLog(readSkillResponses(log, options), settings);
  const { answers } = startLog;
  const plan = planSearch(settings, answers.row.length);
  if (isExhaustive && plan.operators.includes("merge")) refuseManyMerges(startLog.skillNames.length);
  const { factors, notes } = readFactors(log, options.factors, options, answers.row);
  const validation = planFolds(log, answers, options);

  // Where factors divide a skill alike, the first names the split.
  const sets = new AnswerSets(
    answers,
    isExhaustive ? factors : factors.toSorted((a, b) => compareText(a.name, b.name)),
  );
  reportProgress(settings, "fitting", 0, 1);
  const scorer = new ModelScorer(startLog, sets, settings);
  const heldOut = isExhaustive ? null : searchHeldOut(startLog, sets, scorer, settings);
  const outcome = heldOut ?? searchModels(scorer, sets, plan);
  const { criterion, keep } = settings;
  const leaders = [...outcome.nodes]
    .sort((a, b) => a.criteria[criterion] - b.criteria[criterion])
    .slice(0, keep);

  const path = operationsOf(leaders[0]);
  const proven = heldOut && joinMerges(path.map((change, step) => ({ change, gains: heldOut.gains[step] })));
  const operations = proven?.map(({ change }) => describeChange(change)) ?? path;
  const replay = replayOnLog(log, factors, operations, options);
  const skillModel = tabulateSkills(log, replay, options);
  const bestLog = withSkills(startLog, skillsOf(leaders[0], scorer.start.skills), sets);
  const reading = saveReading(log, options);
  const items = itemsOnDemand(log, options);
  const start = fitSkillLog(startLog, settings, reading, items);
  const isChanged = operations.length > 0;
  const model = isChanged ? fitSkillLog(bestLog, settings, { ...reading, skillModel }, items) : start;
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
    ...(proven
      ? listProposals(log, replay, proven, { start, best: model }, options)
      : { proposals: null, presentMap: null }),
    start,
    best: { id: leaders[0].id, model, operations, skillModel },
    ranked: leaders.map((node) => toRanked(node, scorer.start.skills)),
    tree: outcome.nodes.map(toTreeNode),
    crossValidation,
    modelsScored: outcome.modelsScored,
    stoppedBy: outcome.stoppedBy,
    notes: [
      ...startLog.notes,
      ...notes,
      ...validation.notes,
      ...noteIf(
        !isExhaustive && answers.studentNames.length < FEWEST_JUDGES,
        "too-few-students",
        `No change was tried: it takes at least ${FEWEST_JUDGES} students to judge one.`,
      ),
      ...noteSearch(outcome, plan, isChanged && crossValidation.length > 0),
    ],
  };
}
