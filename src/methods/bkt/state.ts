// One student's live state: its format, and the skills and tracks that it refers to.

import {
  aCount,
  aNumber,
  andThen,
  arrayOf,
  aText,
  checkSaved,
  checkSavedPart,
  objectWith,
  once,
  optional,
  orNothing,
  satisfying,
} from "../../core/schema.ts";
import { ALL_RIGHT, practiceFields } from "../../model/mastery.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { type Habits, HISTORY_SIZE, type History } from "./contextual/history.ts";
import { aRecordOf, checkModel, checkSkill, someNumbers } from "./model.ts";
import { poolSkills } from "./rates.ts";
import { takeStep } from "./trace.ts";
import { type BktTrack, beginTrack } from "./tracer.ts";
import type { AnyBktModel, BktSkill } from "./types.ts";

/**
 * One student's knowledge, as plain JSON. It lists only the skills that were practiced, by name,
 * so it goes on working with a refitted model of either kind.
 */
export interface BktState {
  readonly kind: "bktState";
  readonly version: 1 | 2;
  /** The student's level of the model's `priorBy`. */
  readonly group?: string;
  /** From a placement test: what is added to the log-odds of every prior. */
  readonly placement?: number;
  readonly skills: readonly BktTrack[];
  /** Only under a contextual model. */
  readonly habits?: Habits;
}

const schemas = /* @__PURE__ */ once(() => {
  const aHistory = andThen<History>(someNumbers(HISTORY_SIZE), ([answers, weight]) =>
    satisfying("a history with no negative count", () => answers >= 0 && weight >= 0),
  );
  const first = { skill: aText(), answers: aCount(), logOdds: aNumber(), history: orNothing(aHistory) };
  const track = objectWith({ ...first, ...practiceFields(), time: optional(aNumber()) });
  const frame = objectWith({
    group: orNothing(aText()),
    placement: optional(aNumber()),
    skills: satisfying("an array", Array.isArray),
    habits: orNothing(objectWith({ history: aHistory, features: aRecordOf("numbers", Number.isFinite) })),
  });
  const form = { kind: "bktState", version: 2, madeBy: "startBkt", schema: () => frame };
  return { form, track, tracks: arrayOf(track), firstTracks: arrayOf(objectWith(first)) };
});

/** The model's skill of that name; undefined if it has none. */
export function findFitted(model: AnyBktModel, name: string): BktSkill | undefined {
  const index = model.skills.findIndex((skill) => skill?.skill === name);
  if (index < 0) return undefined;
  checkSkill(model, index);
  return model.skills[index];
}

/** The rates of a skill that the model lacks. A damaged model shows in their sum, so a sound one needs no check. */
export function startPooled(model: AnyBktModel, name: string): BktSkill {
  if (
    !model.skills.every(
      (skill) => typeof skill?.skill === "string" && (model.kind === "bkt" || "time" in skill),
    )
  )
    checkModel(model);
  const pooled = poolSkills(model, name);
  if (Number.isNaN(pooled.prior + pooled.learn + pooled.guess + pooled.slip + pooled.forget))
    checkModel(model);
  return pooled;
}

/** The position of a skill's track, or -1 if the student has not met it. */
export function findTrack(tracks: readonly BktTrack[], name: string): number {
  const index = tracks.findIndex((track) => track?.skill === name);
  if (index >= 0) checkSavedPart(`state.skills[${index}]`, tracks[index], schemas().track);
  return index;
}

/** After this many wrong answers, more change next to nothing. */
const MOST_REPLAYED = 1000;
/** Log-odds that a right answer adds at the least, and that a refit seldom does. */
const LEAST_CREDIT = 0.5;

/** Version 1 kept no outcomes. A skill keeps its standing if that is clearly above what wrong answers alone give. */
function upgradeTrack(model: AnyBktModel, track: BktTrack, group: string | undefined): BktTrack {
  const skill = findFitted(model, track.skill) ?? startPooled(model, track.skill);
  let unearned = beginTrack(model, skill, group).logOdds;
  for (let answer = 0; answer < Math.min(track.answers, MOST_REPLAYED); answer++)
    unearned = takeStep(unearned, false, skill).logOdds;
  const earned = track.logOdds > unearned + LEAST_CREDIT ? sigmoid(track.logOdds) : 0;
  // The unknown outcomes count as right but for the last, so that neither a run of misses nor a perfect one is made up.
  return { ...track, recent: ALL_RIGHT - 1, earned };
}

/** A state in the present format. Its tracks are checked only if `isWhole`, or else as `findTrack` reaches them. */
export function openState(model: AnyBktModel, state: BktState, isWhole = false): BktState {
  const { form, tracks, firstTracks } = schemas();
  checkSaved(state, form);
  if (state.version === 1) {
    checkSavedPart("state.skills", state.skills, firstTracks);
    return {
      ...state,
      version: 2,
      skills: state.skills.map((track) => upgradeTrack(model, track, state.group)),
    };
  }
  if (isWhole) checkSavedPart("state.skills", state.skills, tracks);
  return state;
}
