// Where a live state stands on each skill, and the practice that it still needs.

import { once, parseOptions } from "../../core/schema.ts";
import { type MasteryOptions, reviewField, ruleFields } from "../../model/mastery.ts";
import { checkModel } from "./model.ts";
import { type BktMastery, judgeOutlook, lookAhead } from "./outlook.ts";
import { createLayers, expectPractice } from "./practice/expect.ts";
import { poolSkills } from "./rates.ts";
import { aMoment, anId, idText, readModelTime } from "./row.ts";
import { type BktState, openState } from "./state.ts";
import type { AnyBktModel, BktSkill } from "./types.ts";

export interface BktMasteryOptions extends MasteryOptions {
  /** The present, as in the fitted log, for a model with `decay`. By default each skill is as at its last answer. */
  readonly time?: number | string | Date;
  /** A mastered skill is due once P(right) is below this share of its usual value. Default 0.9. */
  readonly review?: number;
  /** The next answer's levels of `guessSlipBy` and `learnBy`. By default, each skill's own rates apply. */
  readonly item?: string | number;
  readonly resource?: string | number;
}

export interface BktPractice extends BktMastery {
  /** The expected further answers until the skill is mastered: 0 if it is, null if that is not `reachable`. */
  readonly practice: number | null;
  /** False if more than 1 in 1,000 such students would still fall short after 2,000 answers. */
  readonly reachable: boolean;
}

/** A call has time to follow every answer on this many skills. */
const MOST_FOLLOWED_SKILLS = 8;

const masteryFields = /* @__PURE__ */ once(() => ({
  ...ruleFields(),
  ...reviewField(),
  time: aMoment(),
  item: anId(),
  resource: anId(),
}));

/** The model's skills, and then those added since the fit that the student has met. */
export function listSkills(model: AnyBktModel, state: BktState): BktSkill[] {
  const added = state.skills.filter(
    ({ skill, pooled }) => pooled && !model.skills.some((fitted) => fitted.skill === skill),
  );
  return [...model.skills, ...added.map(({ skill }) => poolSkills(model, skill))];
}

function assessSkills(caller: string, model: AnyBktModel, state: BktState, options: BktMasteryOptions) {
  checkModel(model);
  const opened = openState(model, state, true);
  const settings = parseOptions(caller, options, masteryFields());
  const { item, resource, time } = settings;
  const question = { item: idText(item), resource: idText(resource), time: readModelTime(model, time) };
  const tracks = new Map(opened.skills.map((track) => [track.skill, [track]]));
  // Each skill is shown only its own track, so that the work grows no faster than the skills.
  const outlooks = listSkills(model, opened).map((skill) =>
    lookAhead(model, { ...opened, skills: tracks.get(skill.skill) ?? [] }, skill, question),
  );
  return { outlooks, settings };
}

/**
 * Where one student stands on each of the model's skills, and on any new ones that they have met.
 * A skill not yet practiced has its prior, and is never mastered.
 *
 * @example
 * ```ts
 * const model = fitBkt(log);
 * const state = updateBkt(model, startBkt(model), { skill: "fractions", correct: true });
 * masteryBkt(model, state).filter(({ mastered }) => !mastered);
 * ```
 */
export function masteryBkt(
  model: AnyBktModel,
  state: BktState,
  options: BktMasteryOptions = {},
): BktMastery[] {
  const { outlooks, settings } = assessSkills("masteryBkt", model, state, options);
  return outlooks.map((outlook) => judgeOutlook(model, outlook, settings));
}

/**
 * As `masteryBkt`, with the practice that each skill is still expected to need: the mean over the answers that
 * the model itself predicts, with guess and slip held at their values for the next answer.
 * With more than 8 skills, unless `inARow` is above 2, the later answers are solved for on a grid, typically to within 1%.
 * A run of `inARow` right answers is taken to stay among the last ten.
 *
 * @example
 * ```ts
 * const model = fitBkt(log);
 * practiceBkt(model, startBkt(model))[0].practice; // the answers that a new student will need
 * ```
 */
export function practiceBkt(
  model: AnyBktModel,
  state: BktState,
  options: BktMasteryOptions = {},
): BktPractice[] {
  const { outlooks, settings } = assessSkills("practiceBkt", model, state, options);
  // A long run can hold students back well after the first answers, where the grid would overlook it.
  const followsAll = outlooks.length <= MOST_FOLLOWED_SKILLS || settings.inARow > 2;
  const layers = createLayers(settings.inARow);
  return outlooks.map((outlook) => {
    const practice = expectPractice(model, outlook, settings, layers, followsAll);
    return { ...judgeOutlook(model, outlook, settings), practice, reachable: practice !== null };
  });
}
