// One student, an answer at a time, under any learner model.

import type { Note } from "../../core/note.ts";
import {
  aNumber,
  anObject,
  aProbability,
  arrayOf,
  checkValue,
  isRecord,
  keyedBy,
  objectWith,
  once,
  optional,
  orNothing,
  orNull,
  parseOptions,
} from "../../core/schema.ts";
import { inARowField, reviewField } from "../../model/mastery.ts";
import { aMoment, anId } from "../bkt/row.ts";
import type { BktState } from "../bkt/state.ts";
import type { Engine, Judging } from "./engines/engine.ts";
import { createState, engineOf, itemOfRow, openLearner, withLastItem } from "./state.ts";
import type {
  LearnerAnswer,
  LearnerCandidate,
  LearnerModel,
  LearnerState,
  SkillStanding,
  StandingOptions,
  StartLearnerOptions,
} from "./types.ts";

/** No test places a student further out, or more sharply: such figures are on another scale, such as percent. */
const aPlacement = () =>
  objectWith({
    ability: orNull(aNumber({ atLeast: -10, atMost: 10 })),
    se: orNothing(aNumber({ atLeast: 0.01 })),
  });

/**
 * The state of a student who has answered nothing yet. A placement moves the predictions, but awards no mastery.
 *
 * @remarks
 * A model is checked and indexed at its first use, so parse it once, keep the object and never change it. A state
 * passes between the two kinds of BKT, and one from `startBkt` is taken as it is. These calls bundle every model's
 * engine: `startBkt` and `updateBkt` are smaller.
 *
 * @example
 * ```ts
 * const state = startLearner(fitBkt(log), { placement: { ability: 0.8, se: 0.4 } });
 * ```
 */
export function startLearner(model: LearnerModel, options: StartLearnerOptions = {}): LearnerState {
  const engine = engineOf(model);
  const fields = {
    placement: optional(aPlacement()),
    known: optional(keyedBy(aProbability())),
    group: anId(),
  };
  return createState(engine.family, engine.start(parseOptions("startLearner", options, fields)));
}

/**
 * The state after one more answer; the old state is left as it was. A row that the model's fit would skip changes
 * nothing: a retry, a row with an empty skill, or under IRT a later answer to the same item.
 *
 * @remarks
 * A row has the fitted column names, or `item`, `skill`, `correct` and `time`. Times must be of the fit's kind:
 * dates, or numbers in its unit.
 *
 * @param answer - Or a row of the log as it is: fields that the model does not use are ignored.
 * @throws CausalError `invalid-model` for a state that was made under another family of models.
 * @example
 * ```ts
 * const model = fitBkt(log);
 * const state = updateLearner(model, startLearner(model), { item: "q7", skill: "fractions", correct: true });
 * ```
 */
export function updateLearner(
  model: LearnerModel,
  state: LearnerState | BktState,
  answer: LearnerAnswer,
): LearnerState {
  const engine = engineOf(model);
  const opened = openLearner(model, state);
  if (!isRecord(answer)) checkValue("answer", answer, anObject());
  const memory = engine.update(opened.memory, answer);
  if (!memory) return opened;
  return createState(
    engine.family,
    memory,
    opened.answers + 1,
    withLastItem(opened.lastItems, itemOfRow(engine, answer)),
  );
}

export function checkCandidates(candidates: readonly LearnerCandidate[]): void {
  if (!Array.isArray(candidates) || candidates.findIndex((candidate) => !isRecord(candidate)) >= 0)
    checkValue("candidates", candidates, arrayOf(anObject()));
}

/**
 * The chance of a right answer to each candidate, as if it came next. It equals the model's prediction for a whole log.
 * A new item or skill, or an empty skill, gets pooled values. On an IRT item of several levels, it is the expected
 * share of the range of scores.
 *
 * @example
 * ```ts
 * const model = fitLogisticTracing(log);
 * predictNext(model, startLearner(model), [{ item: "q8", skill: "fractions" }, { item: "q9", skill: "area" }]);
 * ```
 */
export function predictNext(
  model: LearnerModel,
  state: LearnerState | BktState,
  candidates: readonly LearnerCandidate[],
): number[] {
  const view = engineOf(model).view(openLearner(model, state).memory);
  checkCandidates(candidates);
  return candidates.map((candidate) => view.forecast(candidate, null).pCorrect);
}

export const standingFields = /* @__PURE__ */ once(() => ({
  time: aMoment(),
  mastery: optional(aNumber({ above: 0, below: 1 })),
  ...inARowField(),
  ...reviewField(),
}));

export function readJudging(
  engine: Engine,
  { time, mastery, inARow, review }: StandingOptions & Pick<Judging, "inARow" | "review">,
): Judging {
  return { time: engine.readTime(time), mastery, inARow, review };
}

export interface LearnerStanding {
  readonly kind: "learnerStanding";
  /** The model's skills, and then any others that the student has met. */
  readonly skills: readonly SkillStanding[];
  /** Under IRT, as `scoreIrt` gives them; otherwise null. */
  readonly ability: number | null;
  readonly se: number | null;
  readonly notes: readonly Note[];
}

/**
 * Where one student stands: on each skill, and under IRT in ability. A skill not yet answered rightly is never mastered.
 *
 * @remarks
 * No prior, placement or wrong answer awards mastery, nor by default does one right answer: see `inARow`. Contextual BKT can put a weak student's wrong answers down to
 * slips, so that `known` rises through them; there, one right answer after three wrong ones awards none.
 *
 * Outside BKT, `mastery` is by default what a new student reaches by four right answers, kept between 0.6 and 0.85.
 * Four right answers running count for that much, whatever came before.
 *
 * IRT knows no skills: each that the rows name as `skill` is scored as a test of its own. Two right answers can then
 * master a skill, and a refit rescores every answer, so prefer BKT for mastery.
 *
 * @example
 * ```ts
 * const model = fitBkt(log);
 * const state = updateLearner(model, startLearner(model), { skill: "fractions", correct: true });
 * assessLearner(model, state).skills.filter(({ mastered }) => mastered);
 * ```
 */
export function assessLearner(
  model: LearnerModel,
  state: LearnerState | BktState,
  options: StandingOptions = {},
): LearnerStanding {
  const engine = engineOf(model);
  const view = engine.view(openLearner(model, state).memory);
  const judging = readJudging(engine, parseOptions("assessLearner", options, standingFields()));
  return {
    kind: "learnerStanding",
    skills: [...new Set([...engine.skills, ...view.skills])].map(
      (skill) => view.judge(skill, judging).standing,
    ),
    ability: view.trait?.ability ?? null,
    se: view.trait?.se ?? null,
    notes: [],
  };
}
