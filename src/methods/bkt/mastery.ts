// Where a live state stands on each skill, and the practice that it still needs.

import { once, parseOptions } from "../../core/schema.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { NO_HABITS } from "./contextual/history.ts";
import { anId, type BktState, checkState, idText } from "./live.ts";
import { checkModel } from "./model.ts";
import { masteryField } from "./options.ts";
import { type Rates, takeStep } from "./trace.ts";
import { beginTrack, forecastRates, knownAt } from "./tracer.ts";
import type { AnyBktModel } from "./types.ts";

export interface BktMasteryOptions {
  /** The P(known) from which a skill counts as mastered. Default 0.95. */
  readonly mastery?: number;
  /** The next answer's levels of `guessSlipBy` and `learnBy`. By default, each skill's own rates apply. */
  readonly item?: string | number;
  readonly resource?: string | number;
}

export interface BktMastery {
  readonly skill: string;
  readonly known: number;
  /** For the next answer. */
  readonly pCorrect: number;
  readonly mastered: boolean;
  /** The answers traced so far. */
  readonly answers: number;
}

export interface BktPractice extends BktMastery {
  /** The expected further answers until `known` first reaches mastery: 0 if it has, null if it is not `reachable`. */
  readonly practice: number | null;
  /** False if more than 1 in 1,000 such students would still fall short after 2,000 answers. */
  readonly reachable: boolean;
}

const LONGEST_PRACTICE = 2000;
const MOST_LEFT_BEHIND = 1e-3;
const NEGLIGIBLE_SHARE = 1e-9;
/** Futures whose log-odds are this close are followed as one. */
const MERGE_WIDTH = 0.02;

const masteryFields = /* @__PURE__ */ once(() => ({ ...masteryField(), item: anId(), resource: anId() }));

function assessSkills(caller: string, model: AnyBktModel, state: BktState, options: BktMasteryOptions) {
  checkModel(model);
  checkState(state);
  const { mastery: threshold, item, resource } = parseOptions(caller, options, masteryFields());
  const next = { item: idText(item), resource: idText(resource) };
  const tracks = new Map(state.skills.map((track) => [track.skill, track]));
  return model.skills.map((skill) => {
    const track = tracks.get(skill.skill) ?? beginTrack(model, skill, state.group);
    const rates = forecastRates(model, skill, track, state.habits ?? NO_HABITS, next);
    const known = knownAt(model, skill, track, state.group);
    const { pCorrect } = takeStep(track.logOdds, true, rates);
    const mastery: BktMastery = {
      skill: skill.skill,
      known,
      pCorrect,
      mastered: known >= threshold,
      answers: track.answers,
    };
    return { mastery, logOdds: track.logOdds, rates, threshold };
  });
}

/** Where one student stands on each of the model's skills. A skill not yet practiced has its prior. */
export function masteryBkt(
  model: AnyBktModel,
  state: BktState,
  options: BktMasteryOptions = {},
): BktMastery[] {
  return assessSkills("masteryBkt", model, state, options).map(({ mastery }) => mastery);
}

interface Future {
  share: number;
  logOdds: number;
}

/** Branches every future on one more answer, and keeps those that still fall short. */
function branchFutures(futures: readonly Future[], rates: Rates, threshold: number): Future[] {
  const merged = new Map<number, Future>();
  for (const future of futures) {
    for (const isRight of [true, false]) {
      const { likelihood, logOdds } = takeStep(future.logOdds, isRight, rates);
      const share = future.share * likelihood;
      if (share < NEGLIGIBLE_SHARE || sigmoid(logOdds) >= threshold) continue;
      // All hopeless futures share one bin, which bounds the work where nothing is learned.
      const bin = Math.round(Math.max(logOdds, -12) / MERGE_WIDTH);
      const twin = merged.get(bin) ?? { share: 0, logOdds };
      twin.share += share;
      twin.logOdds += (share / twin.share) * (logOdds - twin.logOdds);
      merged.set(bin, twin);
    }
  }
  return [...merged.values()];
}

/** The expected time to mastery is the sum, over answers, of the chance of still falling short. */
function expectPractice(logOdds: number, rates: Rates, threshold: number): number | null {
  // No student masters a skill much sooner than learning it: P(mastered) is at most P(ever known) / threshold.
  const neverKnown = sigmoid(-logOdds) * (1 - rates.learn) ** LONGEST_PRACTICE;
  if ((1 - neverKnown) / threshold < 1 - MOST_LEFT_BEHIND) return null;
  let futures = [{ share: 1, logOdds }];
  let short = 1;
  let expected = 0;
  for (let answers = 0; answers < LONGEST_PRACTICE && short > 1e-6; answers++) {
    expected += short;
    futures = branchFutures(futures, rates, threshold);
    short = futures.reduce((sum, { share }) => sum + share, 0);
  }
  return short > MOST_LEFT_BEHIND ? null : expected;
}

/**
 * As `masteryBkt`, with the practice that each skill is still expected to need: the mean over the answers that
 * the model itself predicts, with guess and slip held at their values for the next answer.
 */
export function practiceBkt(
  model: AnyBktModel,
  state: BktState,
  options: BktMasteryOptions = {},
): BktPractice[] {
  return assessSkills("practiceBkt", model, state, options).map(({ mastery, logOdds, rates, threshold }) => {
    const practice = mastery.mastered ? 0 : expectPractice(logOdds, rates, threshold);
    return { ...mastery, practice, reachable: practice !== null };
  });
}
