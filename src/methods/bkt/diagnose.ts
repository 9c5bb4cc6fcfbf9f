// `diagnoseBkt`: a verdict on how each skill is taught.

import type { Note } from "../../core/note.ts";
import { createRandom } from "../../core/random.ts";
import { optional, parseOptions } from "../../core/schema.ts";
import type { LearningCurvePoint } from "../../data/responses/types.ts";
import type { Data } from "../../data/table/types.ts";
import { NO_SHRINKAGE, type Problem } from "./fitting/likelihood.ts";
import { createWorkspace, maximizeFromStarts } from "./fitting/newton.ts";
import { forestOfLog, listSequences, type Sequences, tallySequences } from "./fitting/sequences.ts";
import { flagThinData } from "./flags.ts";
import { aThreshold, findBounds, fixedRates, LEARN, masteryField, PRIOR } from "./options.ts";
import { type BktLogOptions, bktLogFields, readForModel, type Visit, walk } from "./predict.ts";
import type { AnyBktModel, BktSkill } from "./types.ts";

/** "uncertain": the estimate points to one of the two faults, but the log is also consistent with its absence. */
export type BktVerdict = "already-known" | "badly-taught" | "uncertain" | "fine" | "too-little-data";

/** Half of the 95% point of chi-square on one degree of freedom. */
const CLEAR_LOSS = 1.92;

/**
 * Whether the answers fit clearly worse when one bound is moved to `limit`. Unlike a standard error,
 * a likelihood ratio is still there when the estimate lies at an edge or on a ridge.
 */
function rulesOut(sequences: Sequences, side: "lower" | "upper", param: number, limit: number): boolean {
  const free: Problem = {
    sequences,
    tally: tallySequences(sequences),
    ...findBounds({}, fixedRates({}, null)),
    shrinkage: NO_SHRINKAGE,
    keepsOrder: true,
  };
  const narrowed = { ...free, [side]: free[side].map((bound, i) => (i === param ? limit : bound)) };
  const maximum = (problem: Problem) =>
    maximizeFromStarts(problem, undefined, createRandom(), createWorkspace()).value;
  return maximum(free) - maximum(narrowed) > CLEAR_LOSS;
}

/** The model's parameters raise a suspicion, and the skill's answers in the log must bear it out. */
function judgeSkill(
  { prior, learn }: BktSkill,
  sequences: Sequences,
  highPrior: number,
  lowLearn: number,
): BktVerdict {
  const flags = flagThinData(tallySequences(sequences));
  if (flags.includes("few-students") || flags.includes("one-answer-each")) return "too-little-data";
  if (prior >= highPrior)
    return rulesOut(sequences, "upper", PRIOR, highPrior) ? "already-known" : "uncertain";
  if (learn < lowLearn) return rulesOut(sequences, "lower", LEARN, lowLearn) ? "badly-taught" : "uncertain";
  return "fine";
}

export interface BktDiagnosisOptions extends BktLogOptions {
  /** The P(known) from which a skill counts as mastered. Default 0.95. */
  readonly mastery?: number;
  /** A skill with a prior of at least this is already known. Default 0.85. */
  readonly highPrior?: number;
  /** Any other with a learning rate below this is badly taught. Default 0.05. */
  readonly lowLearn?: number;
}

export interface BktCurvePoint extends LearningCurvePoint {
  /** The mean of `knownBefore`. */
  readonly known: number;
}

export interface BktSkillDiagnosis
  extends Pick<BktSkill, "skill" | "prior" | "learn" | "guess" | "slip" | "se"> {
  readonly verdict: BktVerdict;
  readonly students: number;
  readonly answers: number;
  /** The students who end at or above mastery. */
  readonly masteredStudents: number;
  /** The answers given after mastery, and, where there is a `duration`, their total time. */
  readonly wastedAnswers: number;
  readonly wastedTime?: number;
  readonly curve: readonly BktCurvePoint[];
}

export interface BktDiagnosis {
  readonly kind: "bktDiagnosis";
  /** The skills of the log that the model has. */
  readonly skills: readonly BktSkillDiagnosis[];
  readonly notes: readonly Note[];
}

function createTotals() {
  const curve: { answers: number; right: number; predicted: number; known: number }[] = [];
  return { answers: 0, masteredStudents: 0, wastedAnswers: 0, wastedTime: 0, curve };
}

function addVisit(
  totals: ReturnType<typeof createTotals>,
  { before, step, action }: Visit,
  mastery: number,
): void {
  const wasMastered = step.knownBefore >= mastery;
  totals.answers++;
  // Each student counts once, by the last of their answers.
  totals.masteredStudents += Number(step.knownAfter >= mastery) - Number(wasMastered && before.answers > 0);
  if (wasMastered) totals.wastedAnswers++;
  if (wasMastered && action.duration > 0) totals.wastedTime += action.duration;
  totals.curve[before.answers] ??= { answers: 0, right: 0, predicted: 0, known: 0 };
  const point = totals.curve[before.answers];
  point.answers++;
  point.right += Number(action.isRight);
  point.predicted += step.pCorrect;
  point.known += step.knownBefore;
}

/** For the course designer: the skills that students already know or fail to learn, and the practice wasted on each. */
export function diagnoseBkt(model: AnyBktModel, log: Data, options: BktDiagnosisOptions = {}): BktDiagnosis {
  const { mastery, highPrior, lowLearn } = parseOptions("diagnoseBkt", options, {
    ...bktLogFields(),
    ...masteryField(),
    highPrior: optional(aThreshold(), 0.85),
    lowLearn: optional(aThreshold(), 0.05),
  });
  const { actions } = readForModel(model, log, options);
  const totalsOf = new Map<BktSkill, ReturnType<typeof createTotals>>(
    model.skills.map((skill) => [skill, createTotals()]),
  );
  walk(model, actions, (visit) => addVisit(totalsOf.get(visit.skill) ?? createTotals(), visit, mastery));
  const sequences = listSequences(forestOfLog(actions.responses));
  const skills = [...totalsOf]
    .filter(([, { answers }]) => answers > 0)
    .map(([fitted, { curve, wastedTime, ...counts }]) => {
      const { skill, prior, learn, guess, slip, se } = fitted;
      return {
        skill,
        verdict: judgeSkill(fitted, sequences[actions.responses.skills.indexOf(skill)], highPrior, lowLearn),
        ...{ prior, learn, guess, slip, se },
        students: curve[0].answers,
        ...counts,
        ...(actions.durations && { wastedTime }),
        curve: curve.map(({ answers, right, predicted, known }, earlier) => ({
          opportunity: earlier + 1,
          answers,
          observed: right / answers,
          predicted: predicted / answers,
          known: known / answers,
        })),
      };
    });
  return { kind: "bktDiagnosis", skills, notes: actions.responses.notes };
}
