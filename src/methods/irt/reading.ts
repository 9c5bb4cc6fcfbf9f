// How a fit read its answers, kept in the model so that later ones are scored the same way.

import { CausalError } from "../../core/error.ts";
import { aText, checkSavedPart, objectWith } from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import {
  type AnswerKey,
  BLANK,
  foldChoice,
  type ItemLogOptions,
  type ItemScores,
  itemLogFields,
} from "../../data/responses/scores.ts";
import { aKey, keyColumns } from "../../data/table/keys.ts";
import { hasColumn, openSource } from "../../data/table/read.ts";
import type { Data, Key } from "../../data/table/types.ts";
import type { IrtModel } from "./types.ts";

/** The options that decide what an answer scores, and which of several came first. */
export function keptFields() {
  const { answerCodes, blanks, key, choice, order, time, attempt } = itemLogFields();
  return { answerCodes, blanks, key, choice, order, time, attempt };
}

export function checkColumns({ columns }: IrtModel): void {
  const fields = { student: aKey(), item: aText(), score: aText(), ...keptFields() };
  checkSavedPart("model.columns", columns, objectWith(fields));
}

/** The options, with the fit's own wherever the caller gave none and the data have the columns. */
export function resolveOptions(
  model: IrtModel,
  log: Data,
  options: ItemLogOptions,
): ItemLogOptions & { student: Key } {
  checkColumns(model);
  const { columns } = model;
  const ifPresent = <K extends Key | null | undefined>(key: K) =>
    keyColumns(key ?? []).every((name) => hasColumn(log, name)) ? key : undefined;
  const item = options.items ? options.item : (options.item ?? ifPresent(columns.item) ?? ifPresent("item"));
  const isLong = !options.items && item !== undefined;
  const choice = options.choice ?? ifPresent(columns.choice) ?? ifPresent("choice");
  const wantsScores =
    (options.score ?? options.answerCodes) !== undefined || (isLong && choice === undefined);
  const key = columns.key && !wantsScores ? { ...columns.key, ...options.key } : options.key;
  const common = {
    ...options,
    student: options.student ?? ifPresent(columns.student) ?? "student",
    key,
    blanks: options.blanks ?? columns.blanks,
    answerCodes: options.answerCodes ?? (key ? undefined : columns.answerCodes),
  };
  if (options.items) return common;
  if (!isLong) {
    const names = openSource(log).names();
    const items = model.items.map((known) => known.item).filter((name) => names.includes(name));
    return { ...common, items: items.length > 0 ? items : undefined };
  }
  const namesOrder = options.order !== undefined || options.time !== undefined;
  return {
    ...common,
    item,
    ...(key ? { choice } : { score: options.score ?? ifPresent(columns.score) }),
    ...(!namesOrder && { order: ifPresent(columns.order), time: ifPresent(columns.time) }),
    ...(options.attempt === undefined && { attempt: ifPresent(columns.attempt) }),
  };
}

/** Where options are numbers, fewer answers than this may all be 0 or 1 by chance. */
const FEWEST_TELLING = 10;

/** Refuses ready scores in place of options: the fit's key would mark them as if they had been chosen. */
export function refuseScored({ choices, count }: ItemScores, key: AnswerKey = {}): void {
  const isScore = (option: string) => /^(?:0|1|TRUE|FALSE)$/.test(option);
  const given = (choices?.levels ?? []).filter((level) => level !== BLANK);
  const right = Object.values(key).flat().map(foldChoice);
  if (given.length === 0 || !given.every(isScore) || right.every(isScore)) return;
  const couldBeChosen = right.some((option) => isScore(option) || Number.isFinite(Number(option)));
  if (couldBeChosen && (count < FEWEST_TELLING || !given.includes("0"))) return;
  throw new CausalError(
    "ambiguous-data",
    `The model scores options by its key, but the answers are ${quoteAll(given)}. Pass the options chosen; or, if these are scores, their answerCodes.`,
  );
}
