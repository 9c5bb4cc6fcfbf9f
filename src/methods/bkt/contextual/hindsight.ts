// P(known) at an action, revised by the next two answers.

import type { Note } from "../../../core/note.ts";
import { aNumber, checkValue } from "../../../core/schema.ts";
import { type Fading, NO_FADING } from "../decay.ts";
import { type ActionLog, type Visit, walk } from "../predict.ts";
import { type Rates, traceBkt } from "../trace.ts";
import type { AnyBktModel, BktParams } from "../types.ts";

interface Answered {
  readonly isRight: boolean;
  readonly rates: Rates;
  /** Over the gap before the answer. */
  readonly fading: Fading;
}

/** P(known at an action), given the belief `known` in it and the answers that followed on the same skill. */
function reviseByLater(known: number, own: Rates, later: readonly Answered[]): number {
  let ifKnown = 1;
  let ifUnknown = 1;
  for (let at = later.length - 1; at >= 0; at--) {
    const { isRight, rates, fading } = later[at];
    const { learn, forget } = at === 0 ? own : later[at - 1].rates;
    const viaUnknown = ifUnknown * (isRight ? rates.guess : 1 - rates.guess);
    const viaKnown =
      fading.kept * ifKnown * (isRight ? 1 - rates.slip : rates.slip) + (1 - fading.kept) * viaUnknown;
    ifKnown = (1 - forget) * viaKnown + forget * viaUnknown;
    ifUnknown = learn * viaKnown + (1 - learn) * viaUnknown;
  }
  const total = known * ifKnown + (1 - known) * ifUnknown;
  return total > 0 ? (known * ifKnown) / total : known;
}

/** One value for each answer but the last two, which have no two answers after them. */
export interface GuessSlipLabels {
  readonly kind: "guessSlipLabels";
  /** P(known at the action), from the earlier answers and the next two, leaving out its own. */
  readonly knownGivenNextTwo: number[];
  /** The same with its own answer: the exact posterior. */
  readonly knownGivenOwnAndNextTwo: number[];
  readonly notes: readonly Note[];
}

/**
 * The labels of contextual guess and slip (after Baker, Corbett and Aleven 2008) for one sequence.
 * A wrong answer's slip label is P(known), and a right answer's guess label is 1 - P(known).
 * They look two answers ahead, so they must never enter a prediction.
 *
 * @example
 * ```ts
 * labelGuessAndSlip({ prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 }, [1, 0, 1, 1]).knownGivenNextTwo;
 * ```
 */
export function labelGuessAndSlip(params: BktParams, answers: ArrayLike<number | boolean>): GuessSlipLabels {
  const { knownBefore, knownGivenAnswer } = traceBkt(params, answers);
  const rate = (name: keyof Rates) => checkValue(name, params[name] ?? 0, aNumber());
  const rates = { learn: rate("learn"), guess: rate("guess"), slip: rate("slip"), forget: rate("forget") };
  const answered = Array.from(answers, (answer) => ({ isRight: Boolean(answer), rates, fading: NO_FADING }));
  const revise = (beliefs: number[]) =>
    beliefs.slice(0, -2).map((known, at) => reviseByLater(known, rates, answered.slice(at + 1, at + 3)));
  return {
    kind: "guessSlipLabels",
    knownGivenNextTwo: revise(knownBefore),
    knownGivenOwnAndNextTwo: revise(knownGivenAnswer),
    notes: [],
  };
}

/** The labels of one step of a log, from as many of the next two answers as there are. */
interface Hindsight {
  readonly laterAnswers: number;
  readonly withoutOwn: number;
  readonly withOwn: number;
}

/** As `walk`, but each step is shown once its student is done, together with what came after it. */
export function walkWithHindsight(
  model: AnyBktModel,
  actions: ActionLog,
  visit: (step: Visit, hindsight: Hindsight) => void,
): void {
  let visits: Visit[] = [];
  const review = () => {
    const upcoming = new Map<string, Answered[]>();
    const labels = visits.reverse().map(({ skill, rates, fading, step, action }) => {
      const later = upcoming.get(skill.skill) ?? [];
      const answered = { isRight: action.isRight, rates, fading };
      upcoming.set(skill.skill, later.length > 0 ? [answered, later[0]] : [answered]);
      return {
        laterAnswers: later.length,
        withoutOwn: reviseByLater(step.knownBefore, rates, later),
        withOwn: reviseByLater(step.knownGivenAnswer, rates, later),
      };
    });
    for (let at = visits.length - 1; at >= 0; at--) visit(visits[at], labels[at]);
    visits = [];
  };
  walk(model, actions, (step) => {
    if (visits.length > 0 && visits[0].student !== step.student) review();
    visits.push(step);
  });
  review();
}
