// The running summaries of a student's past that contextual guess and slip read. They hold nothing of the current action.
import { lookUp, recordOf } from "../../../core/names.ts";
import { logit } from "../../../numeric/distributions/logit.ts";
import { clamp } from "../../../numeric/summary.ts";
import type { Rates } from "../trace.ts";
import type { ContextualBktModel, ContextualBktSkill } from "../types.ts";

/** One action, with whatever was recorded about it. */
export interface Action {
  readonly isRight: boolean;
  readonly item?: string;
  readonly resource?: string;
  /** NaN if not recorded. */
  readonly time: number;
  readonly duration: number;
  readonly hints: number;
  /** The values of the model's coded `features`. */
  readonly features: readonly number[];
}

/** Decayed sums over past actions, of one skill or of all. Their meaning does not depend on the fitted model. */
export type History = readonly number[];

/** What a student carries across skills. */
export interface Habits {
  readonly history: History;
  /** Each feature's recent mean, by name, so that a refit may add or drop features. */
  readonly features: Readonly<Record<string, number>>;
}

/** How much of its weight an action keeps at each later one. */
const RECENT = 0.7;
const LASTING = 0.97;
/** Means start from this many neutral actions, so that a short history says little. */
const NEUTRAL_ACTIONS = 3;
const TIME_LIMIT = 3;

const HISTORY_TERMS = ["practice", "recent success", "success", "recent help", "help", "recent time", "time"];
export const HISTORY_SIZE = 8;
export const NO_HISTORY: History = [0, 0, 0, 0, 0, 0, 0, 0];
export const NO_HABITS: Habits = { history: NO_HISTORY, features: {} };
const OWN_TERMS = ["time", "squared time", "help"];

/** The names of `pastTerms` and `actionTerms`. */
export function nameTerms(features: readonly string[]): { terms: string[]; actionTerms: string[] } {
  return {
    terms: [
      "skill's guess",
      "skill's slip",
      "skill's success",
      ...HISTORY_TERMS.map((term) => `${term} on the skill`),
      ...HISTORY_TERMS.map((term) => `${term} overall`),
      ...features.map((name) => `recent ${name}`),
    ],
    actionTerms: [...OWN_TERMS, ...features],
  };
}

function usualSuccess({ rightAnswers, answers }: ContextualBktSkill): number {
  return (rightAnswers + 1) / (answers + 2);
}

/** The action's time in standard deviations of the skill's log time, or 0 if it was not recorded. */
function standardTime(model: ContextualBktModel, { time }: ContextualBktSkill, { duration }: Action): number {
  if (!(duration >= 0 && time.sd > 0)) return 0;
  return clamp((Math.log(duration + model.timeOffset) - time.mean) / time.sd, -TIME_LIMIT, TIME_LIMIT);
}

/** The history after one more action, on `skills`. Success is measured against what is usual for them. */
export function extendHistory(
  model: ContextualBktModel,
  skills: readonly ContextualBktSkill[],
  history: History,
  action: Action,
): History {
  let success = action.isRight ? 1 : 0;
  let time = 0;
  for (const skill of skills) {
    success -= usualSuccess(skill) / skills.length;
    time += standardTime(model, skill, action) / skills.length;
  }
  const help = action.hints > 0 ? 1 : 0;
  return [
    history[0] + 1,
    LASTING * history[1] + 1,
    RECENT * history[2] + success,
    LASTING * history[3] + success,
    RECENT * history[4] + help,
    LASTING * history[5] + help,
    RECENT * history[6] + time,
    LASTING * history[7] + time,
  ];
}

const featureNames = (model: ContextualBktModel) => model.actionTerms.slice(OWN_TERMS.length);

export function extendHabits(
  model: ContextualBktModel,
  skills: readonly ContextualBktSkill[],
  habits: Habits,
  action: Action,
): Habits {
  const history = extendHistory(model, skills, habits.history, action);
  if (action.features.length === 0) return { history, features: habits.features };
  const features = recordOf(featureNames(model), (name, index) => {
    const before = lookUp(habits.features, name) ?? model.featureMeans[index];
    return RECENT * before + (1 - RECENT) * action.features[index];
  });
  return { history, features };
}

const logOddsOf = (rate: number) => logit(clamp(rate, 0.01, 0.99));

/** The terms that are known before an action. */
export function pastTerms(
  model: ContextualBktModel,
  skill: ContextualBktSkill,
  rates: Rates,
  history: History,
  habits: Habits,
): number[] {
  const overall = habits.history;
  const [own, all] = [history[1] + NEUTRAL_ACTIONS, overall[1] + NEUTRAL_ACTIONS];
  // biome-ignore format: a row for the skill, and one for each history
  const terms = [
    logOddsOf(rates.guess), logOddsOf(rates.slip), logit(usualSuccess(skill)),
    Math.log(1 + history[0]), history[2], history[3] / own, history[4], history[5] / own, history[6], history[7] / own,
    Math.log(1 + overall[0]), overall[2], overall[3] / all, overall[4], overall[5] / all, overall[6], overall[7] / all,
  ];
  for (let index = 0; index < model.featureMeans.length; index++)
    terms.push(
      lookUp(habits.features, model.actionTerms[OWN_TERMS.length + index]) ?? model.featureMeans[index],
    );
  return terms;
}

/** The terms of the action itself. */
export function actionTerms(model: ContextualBktModel, skill: ContextualBktSkill, action: Action): number[] {
  const time = standardTime(model, skill, action);
  const terms = [time, time * time, action.hints > 0 ? 1 : 0];
  return action.features.length > 0 ? [...terms, ...action.features] : terms;
}
