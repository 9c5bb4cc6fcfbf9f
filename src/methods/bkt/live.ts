// Live tracing: one student's state, updated an answer at a time.

import { anObject, checkValue, isRecord, parseOptions } from "../../core/schema.ts";
import { NO_PRACTICE } from "../../model/mastery.ts";
import { extendHabits, NO_HABITS } from "./contextual/history.ts";
import { checkModel, checkModelFrame } from "./model.ts";
import {
  anId,
  type BktAnswer,
  type BktRow,
  type Id,
  idText,
  isRetry,
  readAction,
  readLevel,
  readSkillNames,
} from "./row.ts";
import { type BktState, findFitted, findTrack, openState, startPooled } from "./state.ts";
import { toLogOdds } from "./trace.ts";
import { advance, type BktTrack, beginTrack } from "./tracer.ts";
import type { AnyBktModel, ContextualBktSkill } from "./types.ts";

/**
 * The state of a student who has answered nothing yet.
 *
 * @remarks
 * `startLearner`, `updateLearner` and `assessLearner` serve every learner model. BKT's own calls make a smaller
 * bundle.
 *
 * @param options.group - The student's level of the model's `priorBy`: a class, say, or the student's id.
 * @example
 * ```ts
 * const stored = JSON.stringify(startBkt(fitBkt(log)));
 * ```
 */
export function startBkt(model: AnyBktModel, options: { readonly group?: Id } = {}): BktState {
  checkModel(model);
  const group = idText(parseOptions("startBkt", options, { group: anId() }).group);
  return { kind: "bktState", version: 2, ...(group !== undefined && { group }), skills: [] };
}

const isSound = (rate: number) => rate >= 0 && rate <= 1;

/**
 * The state after one more answer; the old state is left as it was. A run of updates equals `predictBkt`, so a
 * retry or a row with an empty skill changes nothing, and a skill that the model lacks starts from pooled values.
 * Only the parts of the model and state that the answer touches are checked, so a call stays cheap.
 *
 * @remarks
 * - A misspelt field is ignored like any other. With levels, give the fitted columns, or `item` and `resource` with
 *   each answer and `group` to `startBkt`.
 * - Pooled values are the mean of the fitted skills, weighted by their students.
 * - After a refit, skills may be added, removed or reordered. Knowledge traced so far is kept, not recomputed, and
 *   skills not yet practiced take the new prior.
 * - Give `time` as in the fit: numbers in the same unit, or dates. With no time, the usual gap is assumed.
 *
 * @param answer - Or a row of the log as it is: fields that the model does not use are ignored.
 * @example
 * ```ts
 * const model = fitBkt(log);
 * const state = updateBkt(model, startBkt(model), { skill: "fractions", correct: true });
 * ```
 */
export function updateBkt(model: AnyBktModel, state: BktState, answer: BktAnswer | BktRow): BktState {
  checkModelFrame(model);
  const opened = openState(model, state);
  if (!isRecord(answer)) checkValue("answer", answer, anObject());
  const names = readSkillNames(model, answer);
  if (names.length === 0 || isRetry(model, answer)) return opened;
  const action = readAction(model, answer);
  const group = readLevel(answer, "group", model.columns.priorBy) ?? opened.group;
  const habits = opened.habits ?? NO_HABITS;
  const tracks = opened.skills.slice();
  const skills = names.map((name) => {
    const fitted = findFitted(model, name);
    const skill = fitted ?? startPooled(model, name);
    const index = findTrack(tracks, name);
    const { track, rates } = advance(
      model,
      skill,
      tracks[index] ?? beginTrack(model, skill, group, opened.placement),
      habits,
      action,
    );
    // Rates by level are too many to check at every call.
    if (Number.isNaN(track.logOdds) || ![rates.learn, rates.guess, rates.slip].every(isSound))
      checkModel(model);
    tracks[index < 0 ? tracks.length : index] = fitted ? track : { ...track, pooled: true };
    return skill;
  });
  const next = group === opened.group ? { ...opened, skills: tracks } : { ...opened, group, skills: tracks };
  if (model.kind === "bkt") return next;
  return { ...next, habits: extendHabits(model, skills as ContextualBktSkill[], habits, action) };
}

/**
 * The state with a skill's P(known) set from outside, as by a placement test. It awards no mastery, and a skill
 * that the student has answered keeps what its answers showed. The caller checks the model and `known`.
 */
export function placeSkill(model: AnyBktModel, state: BktState, skill: string, known: number): BktState {
  const opened = openState(model, state);
  const index = findTrack(opened.skills, skill);
  if (opened.skills[index]?.answers > 0) return opened;
  const track: BktTrack = {
    skill,
    ...NO_PRACTICE,
    logOdds: toLogOdds(known),
    ...(!findFitted(model, skill) && { pooled: true }),
  };
  return { ...opened, skills: index < 0 ? [...opened.skills, track] : opened.skills.with(index, track) };
}
