// Traces a whole log through a model.

import { indexOfName } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportAnswer } from "../../core/progress.ts";
import {
  aText,
  checkSavedPart,
  copyOptions,
  objectWith,
  once,
  oneOf,
  optional,
  parseOptions,
} from "../../core/schema.ts";
import { counted, quoteAll } from "../../core/wording.ts";
import { withAnswerColumns } from "../../data/responses/per-answer.ts";
import { readResponses } from "../../data/responses/read.ts";
import { checkTimeScale } from "../../data/responses/time.ts";
import type { Responses } from "../../data/responses/types.ts";
import { readValid } from "../../data/table/missing.ts";
import { readNumbers } from "../../data/table/read.ts";
import type { AnswerTable, Data, Table } from "../../data/table/types.ts";
import { type Coding, codeColumns } from "../../model/frame.ts";
import { type Action, extendHabits, type Habits, NO_HABITS } from "./contextual/history.ts";
import { type LevelLabels, levelAt, readLevelLabels } from "./fitting/levels.ts";
import { checkModel, skillNames } from "./model.ts";
import { actionFields, columnFields, levelColumns, levelFields } from "./options.ts";
import { poolSkills } from "./rates.ts";
import { type Advance, advance, type BktTrack, beginTrack } from "./tracer.ts";
import type { ActionColumns, AnyBktModel, BktColumns, BktSkill, ContextualBktSkill } from "./types.ts";

/** A log's answers with everything that a model reads about them. All but `responses` is by input row. */
export interface ActionLog extends LevelLabels {
  readonly responses: Responses;
  readonly durations?: Float64Array;
  readonly hints?: Float64Array;
  readonly features: readonly Float64Array[];
  /** What becomes of a skill that the model lacks. By default it is passed over. */
  readonly unknownSkills?: BktLogOptions["unknownSkills"];
  /** Hears how far a walk has come. */
  readonly progress?: ProgressOptions;
}

const readHints = (log: Data, name: string) =>
  readValid(log, name, "hints, counted from 0", (count) => count >= 0);

/**
 * @param times - Whether to read the answers' times.
 * @param codings - Of a contextual model's features. A standard model has none.
 */
export function readActions(
  log: Data,
  columns: BktColumns & ActionColumns & ProgressOptions,
  times: boolean,
  codings?: readonly Coding[],
): ActionLog {
  const { duration, hints, features = [] } = columns;
  // A column of durations that happens to be called "time" says nothing about order.
  const sequencing = duration === "time" && columns.time === undefined ? { ...columns, time: null } : columns;
  const complete = [...levelColumns(columns), ...features];
  const durations = duration === undefined ? undefined : readNumbers(log, duration);
  return {
    responses: readResponses(log, sequencing, { complete, durations, times, allowsRowPerSkill: !codings }),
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
}

const NO_FEATURES: readonly number[] = [];

function actionAt(actions: ActionLog, answer: number): Action {
  const row = actions.responses.rows[answer];
  return {
    isRight: actions.responses.correct[answer] === 1,
    item: levelAt(actions.item, row),
    resource: levelAt(actions.resource, row),
    time: actions.responses.times?.values[answer] ?? Number.NaN,
    duration: actions.durations?.[row] ?? Number.NaN,
    hints: actions.hints?.[row] ?? Number.NaN,
    features: actions.features.length > 0 ? actions.features.map((column) => column[row]) : NO_FEATURES,
  };
}

/** The rates of each skill of the log; undefined for one that is passed over. */
function matchSkills(model: AnyBktModel, { responses, unknownSkills }: ActionLog) {
  const byName = new Map<string, BktSkill>(model.skills.map((skill) => [skill.skill, skill]));
  const pooled = once(() => poolSkills(model, ""));
  return responses.skills.map((skill) => {
    if (byName.has(skill)) return byName.get(skill);
    if (unknownSkills === "error") indexOfName(skill, [...byName.keys()], "fitted skill");
    return unknownSkills === "pool" ? { ...pooled(), skill } : undefined;
  });
}

/** Names the skills of a log that started from pooled values, since one may be a misspelling. */
export function notePooled(model: AnyBktModel, { responses, unknownSkills }: ActionLog): Note[] {
  const fitted = new Set(skillNames(model.skills));
  const added = responses.skills.filter((skill) => !fitted.has(skill));
  const message = `The model lacks ${counted(added.length, "skill")}, for which the mean rates of the others stood in: ${quoteAll(added)}.`;
  return noteIf(unknownSkills === "pool" && added.length > 0, "unseen-skills", message);
}

export function withNotes<Row>(table: Table<Row>, notes: readonly Note[]): Table<Row> {
  return notes.length > 0 ? { ...table, notes: [...(table.notes ?? []), ...notes] } : table;
}

/** Traces every student of a log, shows `visit` each step in order, and calls `finish` after each student's last. */
export function walk(
  model: AnyBktModel,
  actions: ActionLog,
  visit: (step: Visit) => void,
  finish?: (student: number, habits: Habits) => void,
): void {
  const { studentStart, skillStart, skill: skillOfEntry, rows } = actions.responses;
  const skills = matchSkills(model, actions);
  // The latest track on each skill, and whose it is.
  const tracks: BktTrack[] = new Array(skills.length);
  const owners = new Int32Array(skills.length).fill(-1);
  for (let student = 0; student + 1 < studentStart.length; student++) {
    let habits = NO_HABITS;
    for (let answer = studentStart[student]; answer < studentStart[student + 1]; answer++) {
      reportAnswer(actions.progress, answer, rows.length);
      const action = actionAt(actions, answer);
      const used: BktSkill[] = [];
      for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
        const code = skillOfEntry[entry];
        const skill = skills[code];
        if (!skill) continue;
        const before =
          owners[code] === student
            ? tracks[code]
            : beginTrack(model, skill, levelAt(actions.group, rows[answer]));
        const { rates, fading, past, own, step, track } = advance(model, skill, before, habits, action);
        tracks[code] = track;
        owners[code] = student;
        if (model.kind === "contextualBkt") used.push(skill);
        visit({ entry, answer, student, skill, action, before, rates, fading, past, own, step, track });
      }
      if (model.kind === "contextualBkt" && used.length > 0) {
        habits = extendHabits(model, used as ContextualBktSkill[], habits, action);
      }
    }
    finish?.(student, habits);
  }
}

/** Per answer, over its skills: the mean P(right) and the least P(known). NaN if the model has none of them. */
export function predictAnswers(model: AnyBktModel, actions: ActionLog, alsoVisit?: (step: Visit) => void) {
  const { count } = actions.responses;
  const [pCorrect, knownBefore, knownAfter] = [0, 1, 2].map(() => new Float64Array(count).fill(Number.NaN));
  let last = -1;
  let skills = 0;
  walk(model, actions, (visit) => {
    const { answer, step } = visit;
    alsoVisit?.(visit);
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
export interface BktLogOptions
  extends BktColumns,
    Pick<ActionColumns, "duration" | "hints">,
    ProgressOptions {
  /** A skill that the model lacks starts from the mean of its skills by default; "skip" passes over it. */
  readonly unknownSkills?: "pool" | "error" | "skip";
}

const readFields = () => ({ ...columnFields(), duration: optional(aText()), hints: optional(aText()) });
export const bktLogFields = () => ({
  ...readFields(),
  ...progressFields(),
  unknownSkills: optional(oneOf("pool", "error", "skip")),
});

/** Checks a model, and reads a log as that model needs it. */
export function readForModel(model: AnyBktModel, log: Data, options: BktLogOptions) {
  checkModel(model);
  checkSavedPart("model.columns", model.columns, objectWith({ ...levelFields(), ...actionFields() }));
  const columns: BktColumns & ActionColumns = { ...model.columns, ...copyOptions(options, readFields()) };
  const { decay } = model;
  const { onProgress, signal } = options;
  const actions = readActions(
    log,
    { ...columns, onProgress, signal },
    Boolean(decay),
    model.kind === "bkt" ? undefined : model.codings,
  );
  if (decay && actions.responses.times) checkTimeScale(actions.responses.times.scale, decay.times);
  return {
    columns,
    actions: { ...actions, unknownSkills: options.unknownSkills ?? "pool", progress: options },
  };
}

/**
 * Traces every student of a log. It gives the log's rows, in their order, with `pCorrect` and `knownBefore` (from
 * earlier answers only) and `knownAfter`. A step with several skills gets the mean of their `pCorrect` and the least
 * of their P(known). Retries and rows with no skill get null.
 *
 * @remarks
 * Other columns are passed along, as text if their cells are of mixed kinds. A column of objects is left out, and
 * named in the table's `notes`, as are the skills that the model lacks.
 *
 * @example
 * ```ts
 * scorePredictions(predictBkt(fitBkt(log), log)).auc;
 * ```
 */
export function predictBkt<Log extends Data>(
  model: AnyBktModel,
  log: Log,
  options: BktLogOptions = {},
): AnswerTable<Log, "pCorrect" | "knownBefore" | "knownAfter"> {
  const { actions } = readForModel(model, log, parseOptions("predictBkt", options, bktLogFields()));
  return withNotes(
    withAnswerColumns(log, actions.responses, predictAnswers(model, actions)),
    notePooled(model, actions),
  );
}
