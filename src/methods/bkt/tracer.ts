// One action's effect on one skill. Batch and live tracing both go through `advance`, so they cannot differ.
import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import { NO_PRACTICE, type PracticeRecord, recordAnswer } from "../../model/mastery.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { clamp } from "../../numeric/summary.ts";
import {
  type Action,
  actionTerms,
  extendHistory,
  type Habits,
  type History,
  NO_HISTORY,
  pastTerms,
} from "./contextual/history.ts";
import { type Fading, fadeLogOdds, fadeRates, fadingAt, lapseOf, NO_FADING } from "./decay.ts";
import { rateAt } from "./rates.ts";
import { type Rates, type Step, takeStep, toLogOdds } from "./trace.ts";
import type {
  AnyBktModel,
  BktRegression,
  BktSkill,
  ContextualBktModel,
  ContextualBktSkill,
} from "./types.ts";

/** No action's guess or slip is smaller, so that none is impossible. */
const LEAST_RATE = 1e-3;
/** The most that an action's own terms can add to the log-odds of "known". */
const MOST_EVIDENCE = 4;
const NO_TERMS: readonly number[] = [];

/** One student's standing on one skill. */
export interface BktTrack extends PracticeRecord {
  readonly skill: string;
  /** Of P(known), just after the last answer. */
  readonly logOdds: number;
  /** Of the last answer, under a model with `decay`. */
  readonly time?: number;
  /** Only under a contextual model. */
  readonly history?: History;
  /** Marks a skill that the model lacked when it was traced: one that was added, not one that has been retired. */
  readonly pooled?: true;
}

/**
 * A student who has not yet met the skill. `group` is that student's level of `priorBy`.
 * @param placement - Stands in for the student's own shift, where the model has none.
 */
export function beginTrack(
  model: AnyBktModel,
  skill: BktSkill,
  group: string | undefined,
  placement = 0,
): BktTrack {
  const shift = (group === undefined ? undefined : lookUp(model.studentShifts, group)) ?? placement;
  return { skill: skill.skill, ...NO_PRACTICE, logOdds: toLogOdds(rateAt(skill, "prior", group)) + shift };
}

/** What has become of a skill by `time`, which is NaN if unknown. */
export function fadingOf({ decay }: AnyBktModel, track: BktTrack, time: number): Fading {
  return decay && track.time !== undefined ? fadingAt(decay, lapseOf(decay, time - track.time)) : NO_FADING;
}

/** The skill's rates for an item and a resource, before any context. */
function standardRates(skill: BktSkill, { item, resource }: Pick<Action, "item" | "resource">): Rates {
  if (!skill.levels)
    return { learn: skill.learn, guess: skill.guess, slip: skill.slip, forget: skill.forget };
  return {
    learn: rateAt(skill, "learn", resource),
    guess: rateAt(skill, "guess", item),
    slip: rateAt(skill, "slip", item),
    forget: skill.forget,
  };
}

function evaluate({ intercept, slopes }: BktRegression, terms: readonly number[]): number {
  // `dot` sees every kind of array, and is slow for it.
  let total = 0;
  for (let term = 0; term < slopes.length; term++) total += slopes[term] * terms[term];
  return intercept + total;
}

const rateFrom = (regression: BktRegression, terms: readonly number[]) =>
  clamp(sigmoid(evaluate(regression, terms)), LEAST_RATE, 1 - LEAST_RATE);

function contextualRates(model: ContextualBktModel, rates: Rates, terms: readonly number[]): Rates {
  const { limits } = model;
  const guess = Math.min(rateFrom(model.guess, terms), limits.guess);
  const slip = Math.min(rateFrom(model.slip, terms), limits.slip);
  const scale = Math.min(1, limits.sum / (guess + slip));
  return { learn: rates.learn, guess: scale * guess, slip: scale * slip, forget: rates.forget };
}

/** The rates for the next action before any fading, and the terms of a contextual model that gave them. */
export function forecastRates(
  model: AnyBktModel,
  skill: BktSkill,
  track: BktTrack,
  habits: Habits,
  next: Pick<Action, "item" | "resource">,
): { rates: Rates; past: readonly number[] } {
  const rates = standardRates(skill, next);
  if (model.kind === "bkt") return { rates, past: NO_TERMS };
  const past = pastTerms(model, skill as ContextualBktSkill, rates, track.history ?? NO_HISTORY, habits);
  return { rates: contextualRates(model, rates, past), past };
}

/** Whether the last three answers were wrong. */
const endsInWrongRun = ({ answers, recent }: PracticeRecord) => answers >= 3 && (recent & 0b111) === 0;

export interface Advance {
  /** With `fading` applied, as it is to `step`. */
  readonly rates: Rates;
  readonly fading: Fading;
  /** What a contextual model knew before the action, and what the action itself showed. */
  readonly past: readonly number[];
  readonly own: readonly number[];
  readonly step: Step;
  readonly track: BktTrack;
}

export function advance(
  model: AnyBktModel,
  skill: BktSkill,
  before: BktTrack,
  habits: Habits,
  action: Action,
): Advance {
  const { isRight, time } = action;
  const { rates: usual, past } = forecastRates(model, skill, before, habits, action);
  const fading = fadingOf(model, before, time);
  const rates = fadeRates(usual, fading);
  let own = NO_TERMS;
  let evidence = 1;
  if (model.kind === "contextualBkt") {
    own = actionTerms(model, skill as ContextualBktSkill, action);
    const logRatio = evaluate(isRight ? model.ifRight : model.ifWrong, own);
    if (logRatio !== 0) evidence = Math.exp(clamp(logRatio, -MOST_EVIDENCE, MOST_EVIDENCE));
  }
  const step = takeStep(fadeLogOdds(before.logOdds, fading), isRight, rates, evidence);
  if (step.likelihood === 0) {
    throw new CausalError(
      "zero-likelihood",
      `The model rules out a student's answer ${before.answers + 1} on skill ${quote(skill.skill)}. Keep its guess and slip off 0 and 1.`,
    );
  }
  // Context can raise a weak student's slip until wrong answers are no evidence, and P(known) climbs through them.
  // So one right answer that ends a run of wrong ones earns nothing new.
  const isUnproven = model.kind === "contextualBkt" && endsInWrongRun(before);
  const proven = isUnproven ? Math.min(before.earned, step.knownAfter) : step.knownAfter;
  const { answers, recent, earned } = recordAnswer(before, isRight, step.knownBefore, proven);
  const track: { -readonly [Key in keyof BktTrack]: BktTrack[Key] } = {
    skill: skill.skill,
    answers,
    recent,
    earned,
    logOdds: step.logOdds,
  };
  if (model.decay && !Number.isNaN(time)) track.time = time;
  if (model.kind === "contextualBkt")
    track.history = extendHistory(model, [skill as ContextualBktSkill], before.history ?? NO_HISTORY, action);
  return { rates, fading, past, own, step, track };
}
