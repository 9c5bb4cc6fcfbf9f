// One student at a time: the engine behind a live tutor. Its predictions equal those of a whole log to the last bit.

import {
  aCount,
  aNumber,
  andThen,
  objectWith,
  optional,
  orNull,
  type Schema,
  satisfying,
} from "../../core/schema.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { findRoot } from "../../numeric/optimize/find-root.ts";
import {
  ATTEMPTS,
  copyForStep,
  emptyHistory,
  type History,
  PATTERNS,
  recordStep,
  type Step,
  SUCCESSES,
  TALLY_SIZE,
} from "./history.ts";
import { checkTracingModel, type LogisticTracing } from "./model.ts";
import { Scorer } from "./scorer.ts";
import { USUAL_ABILITY_SD } from "./typical.ts";

/** One student's past, as plain JSON. It names skills and items and holds no weight, so it outlasts a refit. */
export interface TracingLearner extends Readonly<History<string>> {
  /** From a placement test, in standard deviations above the mean of the fitted students. */
  readonly ability?: number;
}

/** What one answer tells of ability: p (1 - p), at a usual p. */
const ANSWER_INFORMATION = 0.2;

/** Checking and indexing a model takes milliseconds, so it is done once for each. Models are read-only. */
const scorers = /* @__PURE__ */ new WeakMap<LogisticTracing, Scorer>();

/** Checks a model, the first time that it is seen. */
export function openTracing(model: LogisticTracing): Scorer {
  let scorer = scorers.get(model);
  if (!scorer) {
    checkTracingModel(model);
    scorer = new Scorer(model);
    scorers.set(model, scorer);
  }
  return scorer;
}

export function startTracing(ability?: number): TracingLearner {
  return { ...emptyHistory<string>(), ...(ability !== undefined && { ability }) };
}

/** For a learner that comes back from storage. The functions here take it as sound. */
export function aTracingLearner(): Schema {
  const isList = (list: unknown, holds: (value: unknown) => boolean, length?: number) =>
    Array.isArray(list) && list.length === (length ?? list.length) && list.every(holds);
  const isName = (name: unknown) => typeof name === "string";
  const isCount = (count: unknown) => Number.isInteger(count) && Number(count) >= 0;
  const isTime = (time: unknown) => time === null || Number.isFinite(time);
  const isTally = (tally: unknown) => {
    if (!Array.isArray(tally) || tally.length !== TALLY_SIZE) return false;
    for (let slot = 0; slot < TALLY_SIZE; slot++) if (!Number.isFinite(tally[slot])) return false;
    return tally[SUCCESSES] >= 0 && tally[SUCCESSES] <= tally[ATTEMPTS];
  };
  const names = satisfying("an array of names", (list) => isList(list, isName));
  const parts = objectWith({
    overall: satisfying("a tally of answers", isTally),
    skills: names,
    items: names,
    lastSkills: names,
    lastItem: orNull(satisfying("text", isName)),
    run: aCount(),
    pattern: aCount(0, PATTERNS - 1),
    time: orNull(aNumber()),
    ability: optional(aNumber()),
  });
  return andThen<TracingLearner>(parts, ({ skills, items }) =>
    objectWith({
      tallies: satisfying("a tally for each skill", (list) => isList(list, isTally, skills.length)),
      skillTimes: satisfying("a time or null for each skill", (list) => isList(list, isTime, skills.length)),
      itemCounts: satisfying("two counts for each item", (list) => isList(list, isCount, 2 * items.length)),
    }),
  );
}

/** Adds an answer to a history, in place. */
export function recordTracing(
  model: LogisticTracing,
  history: History<string>,
  step: Step<string>,
  isRight: boolean,
) {
  const scorer = openTracing(model);
  recordStep(history, step, Number(isRight), scorer.expect(step, scorer.byName), scorer.layout.itemMemory);
}

/** The learner after one more answer. The one given is not changed. */
export function updateTracing(
  model: LogisticTracing,
  learner: TracingLearner,
  step: Step<string>,
  isRight: boolean,
): TracingLearner {
  const next = copyForStep(learner, step);
  recordTracing(model, next, step, isRight);
  return next;
}

/** A placement test sets the mean of a normal prior on ability, and so keeps the weight that answers leave to that prior. */
function placementShift(
  { abilitySd = USUAL_ABILITY_SD }: LogisticTracing,
  { ability, overall }: TracingLearner,
): number {
  return ability ? (ability * abilitySd) / (1 + ANSWER_INFORMATION * abilitySd ** 2 * overall[ATTEMPTS]) : 0;
}

/** The chance of a right answer if the step came next. The learner is neither changed nor copied. */
export function predictTracing(model: LogisticTracing, learner: TracingLearner, step: Step<string>): number {
  const scorer = openTracing(model);
  return sigmoid(scorer.logit(learner, step, scorer.byName) + placementShift(model, learner));
}

/**
 * The chance of a first try at a typical new item of a skill, for decisions on mastery and review. It leaves out
 * two things that pass within an answer: the lift from having just done this skill, and the slow start after a
 * break. It never rises with `time`.
 */
export function freshChance(
  model: LogisticTracing,
  learner: TracingLearner,
  skill: string,
  time: number | null = null,
): number {
  const now = time ?? learner.time;
  return predictTracing(
    model,
    { ...learner, lastSkills: [], time: now },
    { skills: [skill], item: null, time: now },
  );
}

/**
 * When `freshChance` falls to `threshold` if nothing more is answered: the time of the skill's last answer if it is
 * below already, and null if it does not fall so far within the gaps that the model has seen.
 */
export function dueTime(
  model: LogisticTracing,
  learner: TracingLearner,
  skill: string,
  threshold: number,
): number | null {
  const { gaps } = openTracing(model).layout;
  const since = learner.skillTimes[learner.skills.indexOf(skill)] ?? null;
  if (since === null || gaps.length === 0) return null;
  const shortfall = (gap: number) => threshold - freshChance(model, learner, skill, since + gap);
  const knot = gaps.findIndex((gap) => shortfall(gap) > 0);
  if (knot < 0) return null;
  return knot === 0 ? since : since + findRoot(shortfall, gaps[knot - 1], gaps[knot]);
}
