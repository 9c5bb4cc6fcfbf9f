import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { checkChoice, checkNames, checkOptions } from "../core/options.ts";
import { reportProgress } from "../core/progress.ts";
import { counted, quote } from "../core/wording.ts";
import { fitLogistic } from "../numeric/logistic.ts";
import { logit } from "../numeric/logit.ts";
import { clamp, dot, mean } from "../numeric/summary.ts";
import { type Coding, learnCodings } from "../regression/coding.ts";
import type { Data } from "../table/types.ts";
import type { BktRegression, ContextualBktModel, ContextualBktOptions } from "./contextual-types.ts";
import { fitResponses } from "./fit.ts";
import { walkWithHindsight } from "./hindsight.ts";
import { actionTerms, NO_HISTORY, pastTerms } from "./history.ts";
import { withNeutralContext } from "./neutral.ts";
import { COLUMN_KEYS, FIT_KEYS, pickColumns } from "./settings.ts";
import { standardRates } from "./tracer.ts";
import { ACTION_KEYS, type ActionLog, readActions, walk } from "./walk.ts";

export const CONTEXTUAL_KEYS = [...FIT_KEYS, ...ACTION_KEYS, "form"] as const;

const DEFAULT_SHRINKAGE = 5;
/** On standardized slopes: as if each had a normal prior with a standard deviation of about 0.14. */
const RIDGE = 50;
const LARGEST_SUM = 0.98;
const FEWEST_LABELS = 30;

/** The training table, with one row per step. */
interface Lessons {
  readonly past: Float64Array[];
  readonly own: Float64Array[];
  readonly right: Float64Array;
  /** 1 for a step that has two answers after it, else 0. */
  readonly labeled: Float64Array;
  readonly withOwn: Float64Array;
  readonly withoutOwn: Float64Array;
  /** The log-odds of "known" after the answer, before any hindsight. */
  readonly belief: Float64Array;
}

function collectLessons(model: ContextualBktModel, actions: ActionLog): Lessons {
  const column = () => new Float64Array(actions.responses.skill.length);
  const [past, own] = [model.terms.map(column), model.actionTerms.map(column)];
  const [right, labeled, withOwn, withoutOwn, belief] = [column(), column(), column(), column(), column()];
  walkWithHindsight(
    model,
    actions,
    "skip",
    ({ entry, skill: base, action, before, habits, step }, labels) => {
      const skill = base as ContextualBktModel["skills"][number];
      const terms = pastTerms(
        model,
        skill,
        standardRates(skill, action),
        before.history ?? NO_HISTORY,
        habits,
      );
      for (let term = 0; term < past.length; term++) past[term][entry] = terms[term];
      for (const [term, value] of actionTerms(model, skill, action).entries()) own[term][entry] = value;
      right[entry] = Number(action.isRight);
      labeled[entry] = Number(labels.laterAnswers === 2);
      withOwn[entry] = labels.withOwn;
      withoutOwn[entry] = labels.withoutOwn;
      belief[entry] = logit(clamp(step.knownGivenAnswer, 1e-6, 1 - 1e-6));
    },
  );
  return { past, own, right, labeled, withOwn, withoutOwn, belief };
}

/** A ridge logistic regression, or `fallback` where the weighted rows are too few or all alike. */
function regress(
  columns: Float64Array[],
  outcome: Float64Array,
  weights: Float64Array,
  fallback: BktRegression,
): BktRegression {
  const successes = dot(outcome, weights);
  const failures = weights.reduce((sum, weight) => sum + weight, -successes);
  if (Math.min(successes, failures) < 1) return fallback;
  const { intercept, slopes } = fitLogistic(columns, outcome, { weights, ridge: RIDGE });
  return { intercept, slopes: [...slopes] };
}

function fitGuessAndSlip(model: ContextualBktModel, { past, right, labeled, withOwn, withoutOwn }: Lessons) {
  if (model.form === "published") {
    return {
      guess: regress(
        past,
        right.map((y, at) => y * (1 - withoutOwn[at])),
        labeled,
        model.guess,
      ),
      slip: regress(
        past,
        right.map((y, at) => (1 - y) * withoutOwn[at]),
        labeled,
        model.slip,
      ),
    };
  }
  // A sequence's last two answers count too: a tutor that stops at mastery makes them unlike the rest.
  return {
    guess: regress(
      past,
      right,
      withOwn.map((known) => 1 - known),
      model.guess,
    ),
    slip: regress(
      past,
      right.map((y) => 1 - y),
      withOwn,
      model.slip,
    ),
  };
}

/**
 * How the action's own terms foretell the hindsight label beyond what the answer and the past say.
 * Centered, so that a typical action adds no evidence.
 */
function fitEvidence(
  model: ContextualBktModel,
  { own, past, right, labeled, withOwn, belief }: Lessons,
  outcome: 0 | 1,
) {
  const weights = labeled.map((used, at) => (right[at] === outcome ? used : 0));
  const fit = regress([...own, belief, ...past], withOwn, weights, model.ifRight);
  if (fit === model.ifRight) return fit;
  const slopes = fit.slopes.slice(0, own.length);
  return {
    intercept: -dot(
      slopes,
      own.map((column) => mean(column, weights)),
    ),
    slopes,
  };
}

function noteUnrecorded({ responses, durations, hints }: ActionLog): Note[] {
  return Object.entries({ duration: durations, "hint count": hints }).flatMap(([noun, values]) => {
    const count = values ? responses.rows.filter((row) => !(values[row] >= 0)).length : 0;
    const message = `${counted(count, "answer")} with a missing or negative ${noun} counted as ordinary in that respect.`;
    return count > 0 ? [{ code: "not-recorded", message }] : [];
  });
}

function findLimits({ maxGuess, maxSlip }: ContextualBktOptions): ContextualBktModel["limits"] {
  const isLifted = (maxGuess ?? 0.5) + (maxSlip ?? 0.5) > 1;
  return { guess: maxGuess ?? 1, slip: maxSlip ?? 1, sum: isLifted ? 2 : LARGEST_SUM };
}

/** `fitContextualBkt` for actions that have been read from `log`. */
export function fitActions(
  actions: ActionLog,
  log: Data,
  codings: Coding[],
  options: ContextualBktOptions,
): ContextualBktModel {
  const standard = fitResponses(actions.responses, log, {
    ...options,
    shrinkage: options.shrinkage ?? DEFAULT_SHRINKAGE,
  });
  const neutral: ContextualBktModel = {
    ...withNeutralContext(standard, actions, codings),
    columns: pickColumns(options, [...COLUMN_KEYS, ...ACTION_KEYS]),
    form: checkChoice("form", options.form ?? "weighted", ["weighted", "published"]),
    limits: findLimits(options),
  };
  reportProgress(options, "context", 0, 2);
  const lessons = collectLessons(neutral, actions);
  const labels = lessons.labeled.reduce((sum, used) => sum + used, 0);
  if (labels < FEWEST_LABELS) {
    throw new CausalError(
      "too-few-rows",
      `Contextual guess and slip need ${FEWEST_LABELS} answers that two more on the same skill follow, got ${labels}. Use fitBkt, or add data.`,
    );
  }
  const rates = fitGuessAndSlip(neutral, lessons);
  reportProgress(options, "context", 1, 2);
  const model = {
    ...neutral,
    ...rates,
    ifRight: fitEvidence(neutral, lessons, 1),
    ifWrong: fitEvidence(neutral, lessons, 0),
  };
  let logLikelihood = 0;
  walk(model, actions, "skip", ({ step }) => {
    logLikelihood += Math.log(step.likelihood);
  });
  reportProgress(options, "context", 2, 2);
  return { ...model, logLikelihood, notes: [...standard.notes, ...noteUnrecorded(actions)] };
}

/** Checks what only a contextual fit is told, and learns how its features are coded. */
export function prepareContext(log: Data, options: ContextualBktOptions): Coding[] {
  const features = checkNames("features", options.features ?? []);
  checkDistinct(features, "the option features");
  const outcome = options.correct ?? "correct";
  if (features.includes(outcome)) {
    throw new CausalError(
      "invalid-option",
      `${quote(outcome)} is the answer itself, so leave it out of features.`,
    );
  }
  const held = [options.fixed, ...Object.values(options.fixedBySkill ?? {})];
  if (held.some((params) => params?.guess !== undefined || params?.slip !== undefined)) {
    throw new CausalError(
      "invalid-option",
      "A contextual model estimates guess and slip per action, so they cannot be fixed. Use fitBkt.",
    );
  }
  return learnCodings(log, features);
}

/**
 * Fits knowledge tracing whose guess and slip vary from action to action with the student's history.
 * An action's own time, hints and features update P(known) after it, and never enter its prediction.
 *
 * @throws CausalError `too-few-rows` unless 30 answers have two more after them on the same skill.
 * @example
 * fitContextualBkt(log, { duration: "seconds", hints: "hints", features: ["kind"] });
 */
export function fitContextualBkt(log: Data, options: ContextualBktOptions = {}): ContextualBktModel {
  checkOptions("fitContextualBkt", options, CONTEXTUAL_KEYS);
  const codings = prepareContext(log, options);
  return fitActions(readActions(log, options, codings), log, codings, options);
}
