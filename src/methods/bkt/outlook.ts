// What a state says of a skill or a question to come. Nothing here changes or copies the state.
//
// These are the engine of `masteryBkt` and of a tutor's choices. The caller checks the model and opens the state once.

import { isDue, isEarned, isMastered, isStuck, type MasteryRule } from "../../model/mastery.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { findRoot } from "../../numeric/optimize/find-root.ts";
import { type Action, NO_HABITS } from "./contextual/history.ts";
import { type Fading, fadeLogOdds, fadeRates, fadingAt, lapseOf, NO_FADING } from "./decay.ts";
import { rateAt } from "./rates.ts";
import type { BktState } from "./state.ts";
import { type Rates, toLogOdds } from "./trace.ts";
import { type BktTrack, beginTrack, fadingOf, forecastRates } from "./tracer.ts";
import type { AnyBktModel, BktDecay, BktSkill } from "./types.ts";

/** One skill as the next question would find it. */
export interface Outlook {
  readonly track: BktTrack;
  /** For the usual gap, before any `fading`. */
  readonly rates: Rates;
  readonly fading: Fading;
  /** At the question's time, like `pCorrect`. */
  readonly known: number;
  readonly pCorrect: number;
}

function chanceAfter(logOdds: number, rates: Rates, fading: Fading): number {
  const { guess, slip } = fadeRates(rates, fading);
  const known = sigmoid(logOdds) * fading.kept;
  return known * (1 - slip) + (1 - known) * guess;
}

/** @param question - With a `time` of NaN, the skill is as it was just after its last answer. */
export function lookAhead(
  model: AnyBktModel,
  state: BktState,
  skill: BktSkill,
  question: Pick<Action, "item" | "resource" | "time">,
  group = state.group,
): Outlook {
  const track =
    state.skills.find((own) => own.skill === skill.skill) ?? beginTrack(model, skill, group, state.placement);
  const { rates } = forecastRates(model, skill, track, state.habits ?? NO_HABITS, question);
  const fading = fadingOf(model, track, question.time);
  const prior = rateAt(skill, "prior", group);
  // A trip through log-odds would round the prior.
  const isPrior = track.answers === 0 && track.logOdds === toLogOdds(prior);
  const known = isPrior ? prior : sigmoid(fadeLogOdds(track.logOdds, fading));
  return { track, rates, fading, known, pCorrect: chanceAfter(track.logOdds, rates, fading) };
}

/** Where answers given one after another, from the outlook's time, would start, and their rates. */
export function startSitting({ decay }: AnyBktModel, { track, fading, rates }: Outlook) {
  return {
    logOdds: fadeLogOdds(track.logOdds, fading),
    rates: decay ? fadeRates(rates, fadingAt(decay, 0)) : rates,
  };
}

export interface BktMastery {
  readonly skill: string;
  /** At the option `time`, or else just after the skill's last answer. */
  readonly known: number;
  /** For the next answer. */
  readonly pCorrect: number;
  /** A right answer left `known` at the threshold or above, it has stayed there, and the last ten answers hold `inARow` right ones in a row. */
  readonly mastered: boolean;
  /** The answers traced so far. */
  readonly answers: number;
  /** Not mastered, and of the last ten answers at most five, never three running, were right. */
  readonly stuck: boolean;
  /** Mastered at its last answer, and in need of review by `time`. */
  readonly due: boolean;
  /** When it falls due, in the log's unit or in milliseconds since 1970. Null if it is not mastered, or outlasts the fitted gaps. */
  readonly dueAt: number | null;
}

interface Thresholds extends MasteryRule {
  readonly review: number;
}

/** How far above the level of review the chance of a right answer stays. */
function marginAfter({ track, rates }: Outlook, fading: Fading, review: number): number {
  return chanceAfter(track.logOdds, rates, fading) - review * chanceAfter(track.logOdds, rates, NO_FADING);
}

function findDueTime(decay: BktDecay, outlook: Outlook, thresholds: Thresholds): number | null {
  const { mastery, review } = thresholds;
  const { logOdds, time } = outlook.track;
  if (time === undefined || !isEarned(outlook.track, thresholds)) return null;
  const shortfall = (lapse: number) => {
    const fading = fadingAt(decay, lapse);
    return Math.max(mastery - sigmoid(logOdds) * fading.kept, -marginAfter(outlook, fading, review));
  };
  const last = lapseOf(decay, decay.longest);
  if (shortfall(last) <= 0) return null;
  return time + decay.grace + decay.scale * Math.expm1(findRoot(shortfall, 0, last));
}

/** The verdicts on one skill, by the rules that all learner models share. */
export function judgeOutlook({ decay }: AnyBktModel, outlook: Outlook, thresholds: Thresholds): BktMastery {
  const { track, fading, known, pCorrect } = outlook;
  return {
    skill: track.skill,
    known,
    pCorrect,
    mastered: isMastered(track, known, thresholds),
    answers: track.answers,
    stuck: isStuck(track, thresholds),
    due: isDue(track, known, thresholds, marginAfter(outlook, fading, thresholds.review) < 0),
    dueAt: decay ? findDueTime(decay, outlook, thresholds) : null,
  };
}
