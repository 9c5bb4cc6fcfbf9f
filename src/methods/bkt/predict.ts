// Traces a whole log through a model.

import { indexOfName } from "../../core/names.ts";
import {
  aText,
  checkSavedPart,
  copyOptions,
  objectWith,
  oneOf,
  optional,
  parseOptions,
} from "../../core/schema.ts";
import { withAnswerColumns } from "../../data/responses/per-answer.ts";
import { readResponses } from "../../data/responses/read.ts";
import type { Responses } from "../../data/responses/types.ts";
import type { Labels } from "../../data/table/labels.ts";
import { readValid } from "../../data/table/missing.ts";
import { readNumbers } from "../../data/table/read.ts";
import type { AnswerTable, Data } from "../../data/table/types.ts";
import { type Coding, codeColumns } from "../../model/frame.ts";
import {
  type Action,
  actionTerms,
  extendHabits,
  type Habits,
  NO_HABITS,
  NO_HISTORY,
  pastTerms,
} from "./contextual/history.ts";
import { type LevelLabels, readLevelLabels } from "./fitting/levels.ts";
import { checkModel } from "./model.ts";
import { actionFields, columnFields, levelColumns, levelFields } from "./options.ts";
import { type Advance, advance, type BktTrack, beginTrack, standardRates } from "./tracer.ts";
import type {
  ActionColumns,
  AnyBktModel,
  BktColumns,
  BktSkill,
  ContextualBktModel,
  ContextualBktSkill,
} from "./types.ts";

/** A log's answers with everything that a model reads about them. All but `responses` is by input row. */
export interface ActionLog extends LevelLabels {
  readonly responses: Responses;
  readonly durations?: Float64Array;
  readonly hints?: Float64Array;
  readonly features: readonly Float64Array[];
  /** Whether a skill that the model lacks is an error, or is passed over. */
  readonly refusesUnknown?: boolean;
}

const readHints = (log: Data, name: string) =>
  readValid(log, name, "hints, counted from 0", (count) => count >= 0);

/** @param codings - Of a contextual model's features. A standard model has none. */
export function readActions(
  log: Data,
  columns: BktColumns & ActionColumns,
  codings?: readonly Coding[],
): ActionLog {
  const { duration, hints, features = [] } = columns;
  // A column of durations that happens to be called "time" says nothing about order.
  const sequencing = duration === "time" && columns.time === undefined ? { ...columns, time: null } : columns;
  const complete = [...levelColumns(columns), ...features];
  const durations = duration === undefined ? undefined : readNumbers(log, duration);
  return {
    responses: readResponses(log, sequencing, { complete, durations, allowsRowPerSkill: !codings }),
    ...readLevelLabels(log, columns),
    durations,
    hints: hints === undefined ? undefined : readHints(log, hints),
    features: codeColumns(log, codings ?? []).columns,
  };
}

/** One skill of one answer, as the model went through it. */
export interface Visit extends Advance {
  readonly entry: number;
  readonly answer: number;
  readonly student: number;
  readonly skill: BktSkill;
  readonly action: Action;
  /** The standing before the action. */
  readonly before: BktTrack;
  readonly habits: Habits;
}

/** What a contextual model knew before a step, and what the step itself showed. */
export function termsOf(model: ContextualBktModel, { skill, action, before, habits }: Visit) {
  const timed = skill as ContextualBktSkill;
  return {
    past: pastTerms(model, timed, standardRates(skill, action), before.history ?? NO_HISTORY, habits),
    own: actionTerms(model, timed, action),
  };
}

const levelAt = (labels: Labels | undefined, row: number) => labels?.levels[labels.codes[row]];

function actionAt(actions: ActionLog, answer: number): Action {
  const row = actions.responses.rows[answer];
  return {
    isRight: actions.responses.correct[answer] === 1,
    item: levelAt(actions.item, row),
    resource: levelAt(actions.resource, row),
    duration: actions.durations?.[row] ?? Number.NaN,
    hints: actions.hints?.[row] ?? Number.NaN,
    features: actions.features.map((column) => column[row]),
  };
}

/** The model's entry for each skill of the log; undefined, or else an error, where it has none. */
function matchSkills(model: AnyBktModel, names: readonly string[], refusesUnknown?: boolean) {
  const byName = new Map<string, BktSkill>(model.skills.map((skill) => [skill.skill, skill]));
  const stranger = names.find((name) => !byName.has(name));
  if (stranger !== undefined && refusesUnknown) indexOfName(stranger, [...byName.keys()], "fitted skill");
  return names.map((name) => byName.get(name));
}

/** Traces every student of a log, and shows `visit` each step in order. */
export function walk(model: AnyBktModel, actions: ActionLog, visit: (step: Visit) => void): void {
  const { studentStart, skillStart, skill: skillOfEntry, rows, skills: names } = actions.responses;
  const skills = matchSkills(model, names, actions.refusesUnknown);
  for (let student = 0; student + 1 < studentStart.length; student++) {
    const tracks = new Map<BktSkill, BktTrack>();
    let habits = NO_HABITS;
    for (let answer = studentStart[student]; answer < studentStart[student + 1]; answer++) {
      const action = actionAt(actions, answer);
      const used: BktSkill[] = [];
      for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
        const skill = skills[skillOfEntry[entry]];
        if (!skill) continue;
        const before = tracks.get(skill) ?? beginTrack(model, skill, levelAt(actions.group, rows[answer]));
        const { rates, step, track } = advance(model, skill, before, habits, action);
        tracks.set(skill, track);
        used.push(skill);
        visit({ entry, answer, student, skill, action, before, habits, rates, step, track });
      }
      if (model.kind === "contextualBkt" && used.length > 0) {
        habits = extendHabits(model, used as ContextualBktSkill[], habits, action);
      }
    }
  }
}

/** Per answer, over its skills: the mean P(right) and the least P(known). NaN if the model has none of them. */
export function predictAnswers(model: AnyBktModel, actions: ActionLog) {
  const { count } = actions.responses;
  const [pCorrect, knownBefore, knownAfter] = [0, 1, 2].map(() => new Float64Array(count).fill(Number.NaN));
  let last = -1;
  let skills = 0;
  walk(model, actions, ({ answer, step }) => {
    const isFirst = answer !== last;
    last = answer;
    skills = isFirst ? 1 : skills + 1;
    pCorrect[answer] = isFirst
      ? step.pCorrect
      : pCorrect[answer] + (step.pCorrect - pCorrect[answer]) / skills;
    knownBefore[answer] = isFirst ? step.knownBefore : Math.min(knownBefore[answer], step.knownBefore);
    knownAfter[answer] = isFirst ? step.knownAfter : Math.min(knownAfter[answer], step.knownAfter);
  });
  return { pCorrect, knownBefore, knownAfter };
}

/** How to read a log for a fitted model. Every column defaults to the one that the model was fitted with. */
export interface BktLogOptions extends BktColumns, Pick<ActionColumns, "duration" | "hints"> {
  /** A skill that the model lacks is an error by default; "skip" passes over it. */
  readonly unknownSkills?: "error" | "skip";
}

const readFields = () => ({ ...columnFields(), duration: optional(aText()), hints: optional(aText()) });
export const bktLogFields = () => ({
  ...readFields(),
  unknownSkills: optional(oneOf("error", "skip"), "error"),
});

/** Checks a model, and reads a log as that model needs it. */
export function readForModel(model: AnyBktModel, log: Data, options: BktLogOptions) {
  checkModel(model);
  checkSavedPart("model.columns", model.columns, objectWith({ ...levelFields(), ...actionFields() }));
  const columns: BktColumns & ActionColumns = { ...model.columns, ...copyOptions(options, readFields()) };
  const actions = readActions(log, columns, model.kind === "bkt" ? undefined : model.codings);
  return { columns, actions: { ...actions, refusesUnknown: options.unknownSkills !== "skip" } };
}

/**
 * The log's rows, in their order, with `pCorrect` and `knownBefore` (from earlier answers only) and `knownAfter`.
 * A step with several skills gets the mean of their `pCorrect` and the least of their P(known).
 * Retries and rows with no skill get null.
 */
export function predictBkt<Log extends Data>(
  model: AnyBktModel,
  log: Log,
  options: BktLogOptions = {},
): AnswerTable<Log, "pCorrect" | "knownBefore" | "knownAfter"> {
  const { actions } = readForModel(model, log, parseOptions("predictBkt", options, bktLogFields()));
  return withAnswerColumns(log, actions.responses, predictAnswers(model, actions));
}
