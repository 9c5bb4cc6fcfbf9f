// Reads a log whose skills may come from a skill model, and keeps in a fitted model how it was read.

import { recordOf } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { reportProgress } from "../../core/progress.ts";
import {
  andThen,
  anInput,
  anObject,
  arrayOf,
  aText,
  copyOptions,
  objectWith,
  once,
  optional,
  orNothing,
  orNull,
  parseOptions,
  type Schema,
} from "../../core/schema.ts";
import { answerOfEntries, studentOfAnswers } from "../../data/responses/per-answer.ts";
import { LONG_LOG, readResponses, requiredColumn } from "../../data/responses/read.ts";
import {
  type LogNeeds,
  type Responses,
  type TutorLogOptions,
  tutorLogFields,
} from "../../data/responses/types.ts";
import type { Labels } from "../../data/table/labels.ts";
import { hasColumn, readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { groupRows } from "../../numeric/grouping.ts";
import { type Answers, createPractice, type Practice } from "./design.ts";
import { assignSkills, findStepKeys, labelAt } from "./skill-model.ts";
import type { SavedReading, SkillLogOptions } from "./types.ts";

export const skillLogFields = () => ({ ...tutorLogFields(), skillModel: optional(anInput()) });

/** Answers with one assignment of skills. */
export interface SkillLog {
  readonly answers: Answers;
  readonly skillNames: readonly string[];
  readonly practices: readonly Practice[];
  readonly notes: readonly Note[];
}

export function readSkillResponses(log: Data, options: SkillLogOptions, needs?: LogNeeds): Responses {
  if (options.skillModel === undefined) return readResponses(log, options, needs);
  return readResponses(log, options, { ...needs, skills: assignSkills(log, options.skillModel, options) });
}

/** Each log row's skills as one cell, from the skill model if there is one. */
export function readSkillColumn(log: Data, options: SkillLogOptions): Labels {
  if (options.skillModel !== undefined) return assignSkills(log, options.skillModel, options);
  return readLabels(log, requiredColumn(options, "skill"));
}

/** Each log row's item, if the log has any. Only a flat learning curve needs them. */
export function itemsOnDemand(log: Data, options: TutorLogOptions): () => Int32Array | undefined {
  const item = requiredColumn(options, "item");
  return once(() => (hasColumn(log, item) ? readLabels(log, item).codes : undefined));
}

export function toAnswers(responses: Responses): Answers {
  const { students, correct, rows } = responses;
  return { studentNames: students, student: studentOfAnswers(responses), correct, row: rows };
}

export function toSkillLog(responses: Responses, progress: ProgressOptions = {}): SkillLog {
  const { skills, count, notes } = responses;
  const answers = toAnswers(responses);
  const { starts, rows: entries } = groupRows(responses.skill, skills.length);
  if (entries.length > count) {
    const answerOfEntry = answerOfEntries(responses);
    for (let at = 0; at < entries.length; at++) entries[at] = answerOfEntry[entries[at]];
  }
  const practices = skills.map((_, k) => {
    if (count >= LONG_LOG) reportProgress(progress, "opportunities", k, skills.length);
    return createPractice(answers, entries.subarray(starts[k], starts[k + 1]));
  });
  return { answers, skillNames: skills, practices, notes };
}

/** The options that say how to read a log, as plain data that shares nothing with the caller's. */
export function saveReading(log: Data, options: SkillLogOptions): SavedReading {
  const reading = copyOptions<TutorLogOptions>(options, tutorLogFields());
  const { skillModel } = options;
  if (skillModel === undefined) return reading;
  const { skill, keys } = findStepKeys(log, skillModel, options);
  const names = [...keys.map(({ inModel }) => inModel), skill];
  const columns = names.map((name) => readLabels(skillModel, name));
  const rows = Array.from(columns[0].codes, (_, row) =>
    recordOf(names, (_name, j) => labelAt(columns[j], row)),
  );
  return { ...reading, skillModel: rows };
}

/** Rows are saved with the same columns, null included. One that lost its skill would pass for a step without any. */
export function aSavedReading(): Schema {
  const aSkillModel = andThen<readonly object[]>(arrayOf(anObject()), (rows) => {
    const names = [...new Set(rows.flatMap((row) => Object.keys(row)))];
    return arrayOf(objectWith(recordOf(names, () => orNull(aText()))));
  });
  return objectWith({ skillModel: orNothing(aSkillModel) });
}

/** How to read a log for prediction: as in the fit, except where the caller says otherwise. */
export function mergeReading(
  caller: string,
  reading: SavedReading,
  options: SkillLogOptions,
): SkillLogOptions {
  parseOptions(caller, options, skillLogFields());
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return { ...reading, ...Object.fromEntries(given) };
}
