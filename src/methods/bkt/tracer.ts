// One action's effect on one skill. Batch and live tracing both go through `advance`, so they cannot differ.
import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { clamp, dot } from "../../numeric/summary.ts";
import {
  type Action,
  actionTerms,
  extendHistory,
  type Habits,
  type History,
  NO_HISTORY,
  pastTerms,
} from "./contextual/history.ts";
import { type Rates, type Step, takeStep, toLogOdds } from "./trace.ts";
import type {
  AnyBktModel,
  BktParamName,
  BktRegression,
  BktSkill,
  ContextualBktModel,
  ContextualBktSkill,
} from "./types.ts";

/** No action's guess or slip is smaller, so that none is impossible. */
const LEAST_RATE = 1e-3;
/** The most that an action's own terms can add to the log-odds of "known". */
const MOST_EVIDENCE = 4;

/** One student's standing on one skill. */
export interface BktTrack {
  readonly skill: string;
  readonly answers: number;
  /** Of P(known). */
  readonly logOdds: number;
  /** Only under a contextual model. */
  readonly history?: History;
}

function rateAt(skill: BktSkill, name: BktParamName, level: string | undefined): number {
  return (level === undefined ? undefined : lookUp(skill.levels?.[name], level)) ?? skill[name];
}

/** A student who has not yet met the skill. `group` is that student's level of `priorBy`. */
export function beginTrack(model: AnyBktModel, skill: BktSkill, group: string | undefined): BktTrack {
  const shift = group === undefined || !model.studentShifts ? 0 : (lookUp(model.studentShifts, group) ?? 0);
  return { skill: skill.skill, answers: 0, logOdds: toLogOdds(rateAt(skill, "prior", group)) + shift };
}

/** P(known). Before any answer it is the prior itself, which a trip through log-odds would round. */
export function knownAt(
  model: AnyBktModel,
  skill: BktSkill,
  track: BktTrack,
  group: string | undefined,
): number {
  return track.answers === 0 && !model.studentShifts ? rateAt(skill, "prior", group) : sigmoid(track.logOdds);
}

/** The skill's rates for an item and a resource, before any context. */
export function standardRates(skill: BktSkill, { item, resource }: Pick<Action, "item" | "resource">): Rates {
  return {
    learn: rateAt(skill, "learn", resource),
    guess: rateAt(skill, "guess", item),
    slip: rateAt(skill, "slip", item),
    forget: skill.forget,
  };
}

function evaluate({ intercept, slopes }: BktRegression, terms: readonly number[]): number {
  return intercept + dot(slopes, terms);
}

function contextualRates(model: ContextualBktModel, rates: Rates, terms: readonly number[]): Rates {
  const { limits } = model;
  const rate = (name: "guess" | "slip") =>
    Math.min(clamp(sigmoid(evaluate(model[name], terms)), LEAST_RATE, 1 - LEAST_RATE), limits[name]);
  const guess = rate("guess");
  const slip = rate("slip");
  const scale = Math.min(1, limits.sum / (guess + slip));
  return { learn: rates.learn, guess: scale * guess, slip: scale * slip, forget: rates.forget };
}

/** The rates for the next action, from what is known before it. */
export function forecastRates(
  model: AnyBktModel,
  skill: BktSkill,
  track: BktTrack,
  habits: Habits,
  next: Pick<Action, "item" | "resource">,
): Rates {
  const rates = standardRates(skill, next);
  if (model.kind === "bkt") return rates;
  const terms = pastTerms(model, skill as ContextualBktSkill, rates, track.history ?? NO_HISTORY, habits);
  return contextualRates(model, rates, terms);
}

export interface Advance {
  readonly rates: Rates;
  readonly step: Step;
  readonly track: BktTrack;
}

export function advance(
  model: AnyBktModel,
  skill: BktSkill,
  track: BktTrack,
  habits: Habits,
  action: Action,
): Advance {
  const rates = forecastRates(model, skill, track, habits, action);
  let evidence = 1;
  let history: History | undefined;
  if (model.kind === "contextualBkt") {
    const timed = skill as ContextualBktSkill;
    const logRatio = evaluate(
      action.isRight ? model.ifRight : model.ifWrong,
      actionTerms(model, timed, action),
    );
    evidence = Math.exp(clamp(logRatio, -MOST_EVIDENCE, MOST_EVIDENCE));
    history = extendHistory(model, [timed], track.history ?? NO_HISTORY, action);
  }
  const step = takeStep(track.logOdds, action.isRight, rates, evidence);
  if (step.likelihood === 0) {
    throw new CausalError(
      "zero-likelihood",
      `The model rules out a student's answer ${track.answers + 1} on skill ${quote(skill.skill)}. Keep its guess and slip off 0 and 1.`,
    );
  }
  const next = { skill: skill.skill, answers: track.answers + 1, logOdds: step.logOdds };
  return { rates, step, track: history ? { ...next, history } : next };
}
