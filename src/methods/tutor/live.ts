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
import { reviewField } from "../../model/mastery.ts";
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
 * @example
 * startLearner(model, { placement: { ability: 0.8, se: 0.4 } });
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
 * @param answer - Or a row of the log as it is: fields that the model does not use are ignored.
 * @throws CausalError `invalid-model` for a state that was made under another family of models.
 * @example
 * updateLearner(model, state, { item: "q7", skill: "fractions", correct: true, time: new Date() });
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
 * predictNext(model, state, [{ item: "q8", skill: "fractions" }, { item: "q9", skill: "area" }]); // [0.81, 0.44]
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
  ...reviewField(),
}));

export function readJudging(
  engine: Engine,
  { time, mastery, review }: StandingOptions & { review: number },
): Judging {
  return { time: engine.readTime(time), mastery, review };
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
 * @example
 * assessLearner(model, state, { time: new Date() }).skills.filter(({ due }) => due); // to review today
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
