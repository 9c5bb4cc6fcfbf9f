// Live tracing: one student's state, updated an answer at a time.

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import {
  aCount,
  aNumber,
  andThen,
  anObject,
  arrayOf,
  aText,
  checkSaved,
  checkSavedPart,
  checkValue,
  either,
  type FieldsOf,
  objectWith,
  once,
  optional,
  optionsWith,
  orNothing,
  parseOptions,
  satisfying,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { answerDecoder, splitSkills } from "../../data/responses/cells.ts";
import { LIST_SEPARATOR } from "../../data/table/cells.ts";
import type { Cell } from "../../data/table/types.ts";
import { codeCell } from "../../model/frame.ts";
import {
  type Action,
  extendHabits,
  type Habits,
  HISTORY_SIZE,
  type History,
  NO_HABITS,
} from "./contextual/history.ts";
import { aRecordOf, checkModel, checkModelFrame, checkSkill, skillNames, someNumbers } from "./model.ts";
import { advance, type BktTrack, beginTrack } from "./tracer.ts";
import type { AnyBktModel, BktSkill, ContextualBktSkill } from "./types.ts";

/**
 * One student's knowledge, as plain JSON. It lists only the skills that were practiced, by name,
 * so it goes on working with a refitted model of either kind.
 */
export interface BktState {
  readonly kind: "bktState";
  readonly version: 1;
  /** The student's level of the model's `priorBy`. */
  readonly group?: string;
  readonly skills: readonly BktTrack[];
  /** Only under a contextual model. */
  readonly habits?: Habits;
}

type Id = string | number;

/** One first attempt. What the model does not use is ignored. */
export interface BktAnswer {
  /** Several as "a~~b" or an array. */
  readonly skill: Id | readonly Id[];
  /** False or true; or 0 or 1, or else one of the model's `answerCodes`. */
  readonly correct: boolean | number | string;
  /** In the unit of the fitted log. */
  readonly duration?: number | null;
  readonly hints?: number | null;
  /** A value for each of a contextual model's `features`. Default: their means in the fitted log. */
  readonly features?: Readonly<Record<string, Cell>>;
  /** The levels of `guessSlipBy` and `learnBy`. One that was not fitted, or none, gets the skill's rates. */
  readonly item?: Id;
  readonly resource?: Id;
}

const isId = (id: unknown) => typeof id === "string" || Number.isFinite(id);
export const anId = () => optional(satisfying("text or a number", isId));
export const idText = (id: Id | undefined) => (id === undefined ? undefined : String(id));

const schemas = /* @__PURE__ */ once(() => {
  const aHistory = andThen<History>(someNumbers(HISTORY_SIZE), ([answers, weight]) =>
    satisfying("a history with no negative count", () => answers >= 0 && weight >= 0),
  );
  const track = objectWith({
    skill: aText(),
    answers: aCount(),
    logOdds: aNumber(),
    history: orNothing(aHistory),
  });
  const frame = objectWith({
    group: orNothing(aText()),
    skills: satisfying("an array", Array.isArray),
    habits: orNothing(objectWith({ history: aHistory, features: aRecordOf("numbers", Number.isFinite) })),
  });
  const notRecorded = satisfying("NaN", Number.isNaN);
  const answer: FieldsOf<BktAnswer> = {
    skill: optional(
      satisfying("text, a number or an array of them", (ids) =>
        Array.isArray(ids) ? ids.every(isId) : isId(ids),
      ),
    ),
    // The model decides what these two may hold.
    correct: optional(satisfying("given", () => true)),
    features: optional(satisfying("given", () => true)),
    duration: orNothing(either("a finite number", aNumber(), notRecorded)),
    hints: orNothing(either("a finite number, at least 0", aNumber({ atLeast: 0 }), notRecorded)),
    item: anId(),
    resource: anId(),
  };
  const form = { kind: "bktState", version: 1, madeBy: "startBkt", schema: () => frame };
  return { form, track, tracks: arrayOf(track), answer: optionsWith(answer) };
});

export function checkState(state: BktState): void {
  checkSaved(state, schemas().form);
  checkSavedPart("state.skills", state.skills, schemas().tracks);
}

/**
 * The state of a student who has answered nothing yet.
 * @param options.group - The student's level of the model's `priorBy`: a class, say, or the student's id.
 */
export function startBkt(model: AnyBktModel, options: { readonly group?: Id } = {}): BktState {
  checkModel(model);
  const group = idText(parseOptions("startBkt", options, { group: anId() }).group);
  return { kind: "bktState", version: 1, ...(group !== undefined && { group }), skills: [] };
}

function findSkill(model: AnyBktModel, name: string): BktSkill {
  let index = model.skills.findIndex((skill) => skill?.skill === name);
  if (index < 0) {
    checkModel(model);
    index = indexOfName(name, skillNames(model.skills), "fitted skill");
  }
  checkSkill(model, index);
  return model.skills[index];
}

function readSkills(model: AnyBktModel, cell: BktAnswer["skill"]): BktSkill[] {
  const names = splitSkills(Array.isArray(cell) ? cell.join(LIST_SEPARATOR) : String(cell ?? ""));
  if (names.length === 0)
    throw new CausalError("missing-value", "The answer has no skill. Name one, or skip the update.");
  return names.map((name) => findSkill(model, name));
}

function readOutcome(model: AnyBktModel, correct: unknown): boolean {
  if (typeof correct === "boolean") return correct;
  const { answerCodes } = model.columns;
  const outcome =
    !answerCodes && (correct === 0 || correct === 1) ? correct : answerDecoder(answerCodes)(String(correct));
  if (outcome >= 0) return outcome === 1;
  const codes = answerCodes ? "one of the model's answerCodes" : "0 or 1";
  throw new CausalError("invalid-value", `correct must be true, false or ${codes}, got ${quote(correct)}.`);
}

function readFeatures(model: AnyBktModel, features: BktAnswer["features"]): readonly number[] {
  if (model.kind === "bkt" || model.codings.length === 0) return [];
  if (features === undefined) return model.featureMeans;
  checkValue("answer.features", features, anObject());
  return model.codings.flatMap((coding) => {
    const values = Object.hasOwn(features, coding.name) && codeCell(features[coding.name], coding);
    if (values && !values.some(Number.isNaN)) return values;
    const message = `The answer lacks the feature ${quote(coding.name)}. Give it in features.`;
    throw new CausalError("missing-value", message);
  });
}

function readAction(model: AnyBktModel, answer: BktAnswer): Action {
  return {
    isRight: readOutcome(model, answer.correct),
    item: idText(answer.item),
    resource: idText(answer.resource),
    duration: answer.duration ?? Number.NaN,
    hints: answer.hints ?? Number.NaN,
    features: readFeatures(model, answer.features),
  };
}

/**
 * The state after one more answer; the old state is left as it was. A run of updates equals `predictBkt`.
 * Only the parts of the model and state that the answer touches are checked, so a call stays cheap.
 *
 * @throws CausalError `unknown-name` for a skill that the model lacks.
 */
export function updateBkt(model: AnyBktModel, state: BktState, answer: BktAnswer): BktState {
  checkModelFrame(model);
  checkSaved(state, schemas().form);
  checkValue("answer", answer, schemas().answer);
  const skills = readSkills(model, answer.skill);
  const action = readAction(model, answer);
  const habits = state.habits ?? NO_HABITS;
  const tracks = state.skills.slice();
  for (const skill of skills) {
    const index = tracks.findIndex((track) => track?.skill === skill.skill);
    if (index >= 0) checkSavedPart(`state.skills[${index}]`, tracks[index], schemas().track);
    const before = tracks[index] ?? beginTrack(model, skill, state.group);
    // Rates by level are too many to check at every call.
    const { track, rates } = advance(model, skill, before, habits, action);
    const isSound = (rate: number) => rate >= 0 && rate <= 1;
    if (Number.isNaN(track.logOdds) || ![rates.learn, rates.guess, rates.slip].every(isSound))
      checkModel(model);
    tracks[index < 0 ? tracks.length : index] = track;
  }
  if (model.kind === "bkt") return { ...state, skills: tracks };
  return {
    ...state,
    skills: tracks,
    habits: extendHabits(model, skills as ContextualBktSkill[], habits, action),
  };
}
