// Reads a live answer or question: a row of the log, under the fitted names of its columns or those of their roles.

import { CausalError } from "../../core/error.ts";
import { anObject, checkValue, optional, satisfying } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import {
  cellOfRow,
  idOfCell,
  isId,
  isLaterTry,
  numberOfCell,
  outcomeOfCell,
  skillsOfRow,
  timeCellOfRow,
} from "../../data/responses/row.ts";
import { readTime } from "../../data/responses/time.ts";
import type { Cell } from "../../data/table/types.ts";
import { codeCell } from "../../model/frame.ts";
import type { Action } from "./contextual/history.ts";
import type { AnyBktModel, ContextualBktModel } from "./types.ts";

export type Id = string | number;

/** A question that may come next. */
export interface BktCandidate {
  /** Several as "a~~b" or an array. */
  readonly skill: Id | readonly Id[] | null;
  /** The levels of `guessSlipBy` and `learnBy`. One that was not fitted, or none, gets the skill's rates. */
  readonly item?: Id | null;
  readonly resource?: Id | null;
  /** As in the fitted log; if that had dates, also a Date or milliseconds. Without it, the usual gap is assumed. */
  readonly time?: number | string | Date | null;
}

/** One first attempt. What the model does not use is ignored. */
export interface BktAnswer extends BktCandidate {
  /** False or true; or 0 or 1, or else one of the model's `answerCodes`. */
  readonly correct: boolean | number | string;
  /** In the unit of the fitted log. */
  readonly duration?: number | null;
  readonly hints?: number | null;
  /** A value for each of a contextual model's `features`. Default: the row's own cells, or else the fitted means. */
  readonly features?: Readonly<Record<string, Cell>>;
}

/** A row of the log, under the column names that the model was fitted with. */
export type BktRow = Readonly<Record<string, unknown>>;

export const anId = () => optional(satisfying("text or a number", isId));
const isTime = (time: unknown) => typeof time === "string" || Number.isFinite(time) || time instanceof Date;
export const aMoment = () => optional(satisfying("a number, a Date or an ISO time", isTime));
export const idText = (id: Id | undefined) => (id === undefined ? undefined : String(id));

/** The row's level of a column such as `guessSlipBy`, if the model has that column. */
export function readLevel(row: object, role: string, column: string | undefined): string | undefined {
  return column === undefined ? undefined : (idOfCell(role, cellOfRow(row, role, column)) ?? undefined);
}

/** No names for a row whose cell is empty, as for the steps of a log that have no skill. */
export const readSkillNames = (model: AnyBktModel, row: object) => skillsOfRow(row, model.columns.skill);

export const isRetry = ({ columns, firstAttempt }: AnyBktModel, row: object) =>
  isLaterTry(row, columns.attempt, firstAttempt);

/** A time on the model's scale; NaN if there is none, or the model has no use for it. */
export function readModelTime({ decay }: AnyBktModel, cell: unknown): number {
  return (decay ? readTime(cell, decay.times) : null) ?? Number.NaN;
}

/** What is known of a row before it is answered. */
export function readQuestion(model: AnyBktModel, row: object): Pick<Action, "item" | "resource" | "time"> {
  const { guessSlipBy, learnBy, time } = model.columns;
  const timeCell = model.decay && timeCellOfRow(row, time);
  return {
    item: readLevel(row, "item", guessSlipBy),
    resource: readLevel(row, "resource", learnBy),
    time: readModelTime(model, timeCell),
  };
}

function readFeatures({ codings, featureMeans }: ContextualBktModel, row: BktRow): readonly number[] {
  if (codings.length === 0) return [];
  const isNested = row.features !== undefined && !codings.some(({ name }) => name === "features");
  const source = isNested ? (checkValue("answer.features", row.features, anObject()) as object) : row;
  const cells = codings.map(({ name }) => cellOfRow(source, name));
  if (!isNested && cells.every((cell) => cell === undefined)) return featureMeans;
  return codings.flatMap((coding, at) => {
    const values = codeCell(cells[at], coding);
    if (cells[at] !== undefined && !values.some(Number.isNaN)) return values;
    const message = `The answer lacks the feature ${quote(coding.name)}. Give it in features.`;
    throw new CausalError("missing-value", message);
  });
}

export function readAction(model: AnyBktModel, row: object): Action {
  const { item, resource, time } = readQuestion(model, row);
  const isRight = outcomeOfCell(cellOfRow(row, "correct", model.columns.correct), model.columns.answerCodes);
  if (model.kind === "bkt")
    return { isRight, item, resource, time, duration: Number.NaN, hints: Number.NaN, features: [] };
  // As in a whole log, a column that the fit was not told of is not read.
  const read = (role: "duration" | "hints") =>
    model.columns[role] && cellOfRow(row, role, model.columns[role]);
  return {
    isRight,
    item,
    resource,
    time,
    duration: numberOfCell("answer.duration", read("duration")),
    hints: numberOfCell("answer.hints", read("hints"), "a finite number, at least 0", 0),
    features: readFeatures(model, row as BktRow),
  };
}
