// Predicts every answer of a log from the same student's earlier ones.

import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { parseOptions } from "../../core/schema.ts";
import { counted, quoteAll } from "../../core/wording.ts";
import { withAnswerColumns } from "../../data/responses/per-answer.ts";
import { checkTimeScale } from "../../data/responses/time.ts";
import type { Responses } from "../../data/responses/types.ts";
import type { AnswerTable, Data } from "../../data/table/types.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { mergeReading, readSkillResponses, skillLogFields } from "../afm/read.ts";
import type { SkillLogOptions } from "../afm/types.ts";
import { withNotes } from "../bkt/predict.ts";
import { checkTracingModel, type LogisticTracing, usesItems } from "./model.ts";
import { Scorer, scoreAnswers } from "./scorer.ts";

/** Reads a log as the model's own was read, except where `options` say otherwise. */
export function readForTracing(
  caller: string,
  model: LogisticTracing,
  log: Data,
  options: SkillLogOptions = {},
): Responses {
  const { forgetting } = model;
  const responses = readSkillResponses(log, mergeReading(caller, model.reading, options), {
    items: usesItems(model),
    times: Boolean(forgetting),
    allowsRowPerSkill: model.preset === "pfa",
  });
  if (forgetting && responses.times) checkTimeScale(responses.times.scale, forgetting.scale);
  return responses;
}

/** What a log has that the model lacks, or the reverse. */
export function noteTracingLog(model: LogisticTracing, responses: Responses): Note[] {
  const fitted = new Set(model.skills.map(({ skill }) => skill));
  const unseen = responses.skills.filter((skill) => !fitted.has(skill));
  return [
    ...noteIf(
      unseen.length > 0,
      "unseen-skills",
      `Used pooled weights for ${counted(unseen.length, "skill")} that the model has not seen: ${quoteAll(unseen)}.`,
    ),
    ...noteIf(
      Boolean(model.forgetting) && !responses.times,
      "not-recorded",
      "The log has no times, so the predictions allow for no forgetting between answers.",
    ),
  ];
}

/**
 * Predicts every answer of a log: its rows in order, with `pCorrect` from each student's earlier rows only. It
 * is missing for rows with no skill, and for those that an `attempt` column marks as retries. A new item is taken as
 * typical of its skills, and a new skill as typical of the others, with a note.
 *
 * @remarks
 * An item that only one student met in the fit counts as new. Times must be of the fit's kind: dates, or numbers in
 * the same unit. Without them no time is taken to pass, and a note says so. A row's own answer is never used, so a
 * step that is still to come may be appended with any answer; `predictNext` does this from a state.
 *
 * @param options - Column names, where they differ from those of the fit.
 * @example
 * ```ts
 * column(predictLogisticTracing(fitLogisticTracing(log), log), "pCorrect");
 * ```
 */
export function predictLogisticTracing<Log extends Data>(
  model: LogisticTracing,
  log: Log,
  options: SkillLogOptions & ProgressOptions = {},
): AnswerTable<Log, "pCorrect"> {
  checkTracingModel(model);
  parseOptions("predictLogisticTracing", options, { ...skillLogFields(), ...progressFields() });
  const { onProgress: _listener, signal: _signal, ...columns } = options;
  const responses = readForTracing("predictLogisticTracing", model, log, columns);
  const pCorrect = scoreAnswers(new Scorer(model), responses, options).map(sigmoid);
  return withNotes(withAnswerColumns(log, responses, { pCorrect }), noteTracingLog(model, responses));
}
