// `fitContextualBkt`: from a standard model, regressions of guess and slip on labels found in hindsight.

import { CausalError } from "../../../core/error.ts";
import { checkDistinct } from "../../../core/names.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { reportProgress } from "../../../core/progress.ts";
import { copyOptions, oneOf, optional, type Parsed, parseOptions } from "../../../core/schema.ts";
import { counted, quote } from "../../../core/wording.ts";
import { requiredColumn, selectStudents } from "../../../data/responses/read.ts";
import { findColumn } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { type Coding, learnCodings, termsOfCodings } from "../../../model/frame.ts";
import { fitGlm } from "../../../model/glm.ts";
import { termLabel } from "../../../model/terms.ts";
import { logit } from "../../../numeric/distributions/logit.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import { clamp, dot, extent, mean, quantile, sum } from "../../../numeric/summary.ts";
import { fitResponses } from "../fit.ts";
import { actionFields, allowsDegenerate, columnFields, fitFields, wantsDecay } from "../options.ts";
import { type ActionLog, readActions, walk } from "../predict.ts";
import type {
  BktModel,
  BktRegression,
  ContextualBktModel,
  ContextualBktOptions,
  TimeScale,
} from "../types.ts";
import { walkWithHindsight } from "./hindsight.ts";
import { nameTerms } from "./history.ts";

/** A skill's time scale starts from this many answers' worth of the whole log's. */
const POOLED_ANSWERS = 5;
/** Log times with a standard deviation below this differ only by rounding. */
const LEAST_SD = 1e-6;

/** The recorded durations of each skill of the log. */
export function durationsBySkill({ responses, durations }: ActionLog): number[][] {
  const { skills, skillStart, skill, rows } = responses;
  const lists = skills.map((): number[] => []);
  for (let answer = 0; durations && answer < rows.length; answer++) {
    const duration = durations[rows[answer]];
    if (!(duration >= 0)) continue;
    for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++)
      lists[skill[entry]].push(duration);
  }
  return lists;
}

function findTimeScale(logTimes: readonly number[], pooled: TimeScale, weight: number): TimeScale {
  const count = logTimes.length + weight;
  if (count === 0) return pooled;
  const center = logTimes.reduce((sum, time) => sum + time, weight * pooled.mean) / count;
  const sd = Math.sqrt(
    logTimes.reduce((sum, time) => sum + (time - center) ** 2, weight * pooled.sd ** 2) / count,
  );
  return { mean: center, sd: sd > LEAST_SD ? sd : 0 };
}

/** A standard model in contextual form: it keeps histories and scales times, but no term has any effect yet. */
export function withNeutralContext(
  model: BktModel,
  actions: ActionLog,
  codings: readonly Coding[],
): ContextualBktModel {
  const durations = durationsBySkill(actions);
  const positive = durations.flat().filter((duration) => duration > 0);
  const timeOffset = positive.length > 0 ? quantile(positive, 0.5) / 10 : 1;
  const logTimes = durations.map((list) => list.map((duration) => Math.log(duration + timeOffset)));
  const pooled = findTimeScale(logTimes.flat(), { mean: 0, sd: 0 }, 0);
  const timesOf = new Map(actions.responses.skills.map((skill, index) => [skill, logTimes[index]]));
  const { terms, actionTerms } = nameTerms(termsOfCodings(codings).map(termLabel));
  // The first two terms are the log-odds of the skill's own guess and slip.
  const copying = (source: number) => ({
    intercept: 0,
    slopes: terms.map((_, term) => Number(term === source)),
  });
  const noEvidence = { intercept: 0, slopes: actionTerms.map(() => 0) };
  return {
    kind: "contextualBkt",
    version: model.version,
    skills: model.skills.map((skill) => ({
      ...skill,
      time: findTimeScale(timesOf.get(skill.skill) ?? [], pooled, POOLED_ANSWERS),
    })),
    logLikelihood: model.logLikelihood,
    standardLogLikelihood: model.logLikelihood,
    rows: model.rows,
    columns: model.columns,
    form: "weighted",
    ...(model.studentShifts && { studentShifts: model.studentShifts }),
    ...(model.decay && { decay: model.decay }),
    ...(model.firstAttempt === 0 && { firstAttempt: 0 }),
    codings,
    featureMeans: actions.features.map((column) => mean(gather(column, actions.responses.rows))),
    timeOffset,
    limits: { guess: 1, slip: 1, sum: 2 },
    terms,
    guess: copying(0),
    slip: copying(1),
    actionTerms,
    ifRight: noEvidence,
    ifWrong: noEvidence,
    notes: model.notes,
  };
}

export const contextualFields = () => ({
  ...fitFields(),
  ...actionFields(),
  form: optional(oneOf("weighted", "published"), "weighted"),
});

/** On standardized slopes: as if each had a normal prior with a standard deviation of about 0.14. */
const RIDGE = 50;
/** Of labeling and regressing. The second round labels with the first one's model; a third adds next to nothing. */
const ROUNDS = 2;
/** A long log is sampled by student down to about this many answers, and a third of that for a round that only labels. */
const AMPLE_ANSWERS = 150_000;
const LARGEST_SUM = 0.98;
const FEWEST_LABELS = 30;

/** The training table, with one row per step. */
interface TrainingRows {
  readonly past: Float64Array[];
  readonly own: Float64Array[];
  readonly right: Float64Array;
  /** 1 for a step that has two answers after it, else 0. */
  readonly labeled: Float64Array;
  readonly withOwn: Float64Array;
  readonly withoutOwn: Float64Array;
  /** The log-odds of "known" given the answer, without the action's own terms or any hindsight. */
  readonly belief: Float64Array;
  /** What the gap before the step adds to the log-odds of a right answer. */
  readonly shift: Float64Array;
}

function tabulateSteps(model: ContextualBktModel, actions: ActionLog): TrainingRows {
  const column = () => new Float64Array(actions.responses.skill.length);
  const [past, own] = [model.terms.map(column), model.actionTerms.map(column)];
  const [right, labeled, withOwn, withoutOwn, belief, shift] = Array.from({ length: 6 }, column);
  walkWithHindsight(model, actions, (visit, labels) => {
    const { entry, action, step, rates } = visit;
    shift[entry] = visit.fading.shift;
    for (let term = 0; term < past.length; term++) past[term][entry] = visit.past[term];
    for (let term = 0; term < own.length; term++) own[term][entry] = visit.own[term];
    right[entry] = Number(action.isRight);
    labeled[entry] = Number(labels.laterAnswers === 2);
    withOwn[entry] = labels.withOwn;
    withoutOwn[entry] = labels.withoutOwn;
    const ifKnown = step.knownBefore * (action.isRight ? 1 - rates.slip : rates.slip);
    belief[entry] = logit(clamp(ifKnown / step.likelihood, 1e-6, 1 - 1e-6));
  });
  return { past, own, right, labeled, withOwn, withoutOwn, belief, shift };
}

function sampleStudents(actions: ActionLog, answers: number): ActionLog {
  const stride = Math.floor(actions.responses.skill.length / answers);
  if (stride < 2) return actions;
  return { ...actions, responses: selectStudents(actions.responses, (student) => student % stride === 0) };
}

function checkEnoughLabels({ labeled }: TrainingRows): void {
  const labels = sum(labeled);
  if (labels >= FEWEST_LABELS) return;
  throw new CausalError(
    "too-few-rows",
    `Contextual guess and slip need ${FEWEST_LABELS} answers that two more on the same skill follow, got ${labels}. Use fitBkt, or add data.`,
  );
}

function varies(column: Float64Array): boolean {
  const [least, most] = extent(column);
  return least < most;
}

/** A ridge logistic regression, or `fallback` where the weighted rows are too few or all alike. */
function regress(
  columns: Float64Array[],
  outcome: Float64Array,
  weights: Float64Array,
  fallback: BktRegression,
  offset?: Float64Array,
): BktRegression {
  const successes = dot(outcome, weights);
  const failures = sum(weights) - successes;
  if (Math.min(successes, failures) < 1) return fallback;
  // A log without hints or durations leaves their terms at 0, and they would only cost time.
  const varying = columns.filter(varies);
  const { intercept, slopes } = fitGlm(varying, outcome, {
    family: "binomial",
    weights,
    offset,
    ridge: RIDGE,
  });
  return { intercept, slopes: columns.map((column) => slopes[varying.indexOf(column)] ?? 0) };
}

function fitGuessAndSlip(
  model: ContextualBktModel,
  { past, right, labeled, withOwn, withoutOwn, shift }: TrainingRows,
) {
  const wrong = right.map((answer) => 1 - answer);
  const [onRight, onWrong] = model.decay ? [shift, shift.map((value) => -value)] : [];
  if (model.form === "published") {
    const guesses = right.map((answer, at) => answer * (1 - withoutOwn[at]));
    const slips = wrong.map((answer, at) => answer * withoutOwn[at]);
    return {
      guess: regress(past, guesses, labeled, model.guess, onRight),
      slip: regress(past, slips, labeled, model.slip, onWrong),
    };
  }
  // A sequence's last two answers count too: a tutor that stops at mastery makes them unlike the rest.
  const unknown = withOwn.map((known) => 1 - known);
  return {
    guess: regress(past, right, unknown, model.guess, onRight),
    slip: regress(past, wrong, withOwn, model.slip, onWrong),
  };
}

/**
 * How the action's own terms foretell the hindsight label beyond what the answer and the past say.
 * Centered, so that a typical action adds no evidence.
 */
function fitEvidence(
  model: ContextualBktModel,
  { own, past, right, labeled, withOwn, belief }: TrainingRows,
  outcome: 0 | 1,
) {
  if (!own.some(varies)) return model.ifRight;
  const rows = rowsWhere(right.length, (at) => labeled[at] === 1 && right[at] === outcome);
  const columns = [...own, belief, ...past].map((column) => gather(column, rows));
  const fit = regress(columns, gather(withOwn, rows), gather(labeled, rows), model.ifRight);
  if (fit === model.ifRight) return fit;
  const slopes = fit.slopes.slice(0, own.length);
  const means = slopes.map((_, term) => mean(columns[term]));
  return { intercept: -dot(slopes, means), slopes };
}

function noteUnrecorded({ responses, durations, hints }: ActionLog): Note[] {
  return Object.entries({ duration: durations, "hint count": hints }).flatMap(([noun, values]) => {
    const count = values ? responses.rows.filter((row) => !(values[row] >= 0)).length : 0;
    const message = `${counted(count, "answer")} with a missing or negative ${noun} counted as ordinary in that respect.`;
    return noteIf(count > 0, "not-recorded", message);
  });
}

/** `fitContextualBkt` for actions that have been read from `log`. */
export function fitActions(
  actions: ActionLog,
  log: Data,
  codings: Coding[],
  options: Parsed<ContextualBktOptions, ReturnType<typeof contextualFields>>,
): ContextualBktModel {
  const standard = fitResponses(actions.responses, log, options);
  const { form, maxGuess = 1, maxSlip = 1 } = options;
  const neutral: ContextualBktModel = {
    ...withNeutralContext(standard, actions, codings),
    columns: copyOptions(options, { ...columnFields(), ...actionFields() }),
    form,
    limits: { guess: maxGuess, slip: maxSlip, sum: allowsDegenerate(options) ? 2 : LARGEST_SUM },
  };
  // The published labels are those of the standard model, so they leave nothing to repeat.
  const rounds = neutral.form === "weighted" ? ROUNDS : 1;
  let model = neutral;
  for (let round = 0; round < rounds; round++) {
    reportProgress(options, "context", round, rounds);
    const isLast = round === rounds - 1;
    const rows = tabulateSteps(model, sampleStudents(actions, isLast ? AMPLE_ANSWERS : AMPLE_ANSWERS / 3));
    if (isLast) checkEnoughLabels(rows);
    const [ifWrong, ifRight] = [fitEvidence(neutral, rows, 0), fitEvidence(neutral, rows, 1)];
    model = { ...neutral, ...fitGuessAndSlip(neutral, rows), ifRight, ifWrong };
  }
  let logLikelihood = 0;
  reportProgress(options, "context", rounds, rounds);
  walk(model, { ...actions, progress: options }, ({ step }) => {
    logLikelihood += Math.log(step.likelihood);
  });
  return { ...model, logLikelihood, notes: [...standard.notes, ...noteUnrecorded(actions)] };
}

/** Checks what only a contextual fit is told, learns how its features are coded, and reads the log. */
export function prepareContext(log: Data, options: ContextualBktOptions) {
  const { features = [] } = options;
  checkDistinct(features, "the option features");
  const answers = findColumn(log, requiredColumn(options, "correct"));
  const outcome = features.find((name) => answers !== undefined && findColumn(log, name) === answers);
  if (outcome !== undefined) {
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
  const codings = learnCodings(log, features);
  return { codings, actions: readActions(log, options, wantsDecay(options), codings) };
}

/**
 * Fits knowledge tracing whose guess and slip vary from action to action with the student's history.
 * An action's own time, hints and features update P(known) after it, and never enter its prediction.
 *
 * @remarks
 * It follows the idea of Baker, Corbett and Aleven (2008), but is no reproduction of their paper. The model works
 * wherever a standard one does, except in `mergeBkt`.
 *
 * 1. A standard model is fitted, with any decay.
 * 2. Each action is labeled with P(known), given the answers up to it and the next two on the skill.
 * 3. Two ridge logistic regressions, shared by all skills, give guess and slip: right answers weighted by
 *   P(unknown), and wrong answers weighted by P(known). Their `terms` are the skill's own rates, the student's
 *   earlier practice, success, help and time, on the skill and overall, and recent `features`.
 * 4. Two more, for right and wrong answers, learn what the action's own time, hints and features add to the
 *   evidence. Steps 2 to 4 then run once more, with the new model's labels. From 300,000 answers up, they use a
 *   sample of students.
 *
 * The last two actions of a sequence are judged from the later answers that exist, and are left out of step 4.
 * `form: "published"` leaves them out altogether. It predicts worse, because a label is P(known | wrong) where the
 * model needs P(wrong | known).
 *
 * An action's guess and slip sum to at most 0.98, and obey `maxGuess` and `maxSlip` where those are given, before
 * any rust. A missing or negative duration counts as an ordinary one, and a missing count of hints as no hint.
 * Categorical features must use levels that the fit has seen. A log that repeats a step once per skill is refused,
 * since the first copy would give away the answer to the second.
 *
 * @throws CausalError `too-few-rows` unless 30 answers have two more after them on the same skill.
 * @example
 * ```ts
 * fitContextualBkt(log, { duration: "duration", hints: "hints" });
 * ```
 */
export function fitContextualBkt(log: Data, options: ContextualBktOptions = {}): ContextualBktModel {
  const settings = parseOptions("fitContextualBkt", options, contextualFields());
  const { codings, actions } = prepareContext(log, options);
  return fitActions(actions, log, codings, settings);
}
