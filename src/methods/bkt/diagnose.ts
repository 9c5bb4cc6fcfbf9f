// `diagnoseBkt`: a verdict on how each skill is taught.

import { compareText } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { reportProgress } from "../../core/progress.ts";
import { optional, parseOptions } from "../../core/schema.ts";
import type { LearningCurvePoint } from "../../data/responses/types.ts";
import type { Data } from "../../data/table/types.ts";
import {
  isMastered,
  isStuck,
  type MasteryOptions,
  type MasteryRule,
  ruleFields,
  type SkillVerdict,
} from "../../model/mastery.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { Z_95 } from "../../numeric/distributions/tails.ts";
import { sum } from "../../numeric/summary.ts";
import { NO_SHRINKAGE, type Problem } from "./fitting/likelihood.ts";
import { createWorkspace, maximizeFromStarts } from "./fitting/newton.ts";
import { forestOfLog, listSequences, type Sequences, tallySequences } from "./fitting/sequences.ts";
import { flagThinData } from "./flags.ts";
import { aThreshold, findBounds, fixedRates, LEARN, PRIOR } from "./options.ts";
import { type BktLogOptions, bktLogFields, notePooled, readForModel, type Visit, walk } from "./predict.ts";
import type { BktTrack } from "./tracer.ts";
import type { AnyBktModel, BktSkill } from "./types.ts";

/** "uncertain": the log is consistent both with one of the two faults and with its absence. */
export type BktVerdict = Extract<
  SkillVerdict,
  "alreadyKnown" | "badlyTaught" | "uncertain" | "good" | "tooLittleData"
>;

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
  const maximum = (problem: Problem) => maximizeFromStarts(problem, undefined, 0, createWorkspace()).value;
  return maximum(free) - maximum(narrowed) > CLEAR_LOSS;
}

/** A sign test: whether students get clearly more right in the second half of their answers than in the first. */
function risesClearly({ answers, starts, counts }: Sequences): boolean {
  let [gain, variance] = [0, 0];
  counts.forEach((count, sequence) => {
    const [first, end] = [starts[sequence], starts[sequence + 1]];
    const half = (end - first) >> 1;
    const change = Math.sign(
      sum(answers.subarray(end - half, end)) - sum(answers.subarray(first, first + half)),
    );
    gain += count * change;
    variance += count * change ** 2;
  });
  return gain > Z_95 * Math.sqrt(variance);
}

/** The model's parameters raise a suspicion, and the skill's answers in the log must bear it out. */
function judgeSkill(
  { prior, learn }: BktSkill,
  sequences: Sequences,
  highPrior: number,
  lowLearn: number,
): BktVerdict {
  const flags = flagThinData(tallySequences(sequences));
  if (flags.includes("few-students") || flags.includes("one-answer-each")) return "tooLittleData";
  if (prior >= highPrior)
    return rulesOut(sequences, "upper", PRIOR, highPrior) ? "alreadyKnown" : "uncertain";
  const isSlow = learn < lowLearn;
  // Shrinkage lends a skill the others' learning rate, so its own answers must show some learning too.
  if (!isSlow && (risesClearly(sequences) || rulesOut(sequences, "upper", LEARN, lowLearn))) return "good";
  return rulesOut(sequences, "lower", LEARN, lowLearn) ? "badlyTaught" : "uncertain";
}

export interface BktDiagnosisOptions extends BktLogOptions, MasteryOptions {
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
  /** The students who have mastered the skill at their last answer on it, and those who are stuck there. */
  readonly masteredStudents: number;
  readonly stuckStudents: number;
  /** The answers given after mastery, and, where there is a `duration`, their total time. */
  readonly wastedAnswers: number;
  readonly wastedTime?: number;
  readonly curve: readonly BktCurvePoint[];
}

export interface BktDiagnosis {
  readonly kind: "bktDiagnosis";
  /** The skills of the log. One that the model lacks has pooled rates, and too little data for a verdict. */
  readonly skills: readonly BktSkillDiagnosis[];
  readonly notes: readonly Note[];
}

function createTotals() {
  const curve: { answers: number; right: number; predicted: number; known: number }[] = [];
  return { answers: 0, wastedAnswers: 0, wastedTime: 0, curve, lastTracks: new Map<number, BktTrack>() };
}

function addVisit(
  totals: ReturnType<typeof createTotals>,
  { student, before, step, action, track }: Visit,
  rule: MasteryRule,
): void {
  const wasMastered = isMastered(before, step.knownBefore, rule);
  totals.answers++;
  totals.lastTracks.set(student, track);
  if (wasMastered) totals.wastedAnswers++;
  if (wasMastered && action.duration > 0) totals.wastedTime += action.duration;
  totals.curve[before.answers] ??= { answers: 0, right: 0, predicted: 0, known: 0 };
  const point = totals.curve[before.answers];
  point.answers++;
  point.right += Number(action.isRight);
  point.predicted += step.pCorrect;
  point.known += step.knownBefore;
}

/**
 * Finds the skills that students already know or fail to learn, and the practice that is wasted on each.
 *
 * @remarks
 * | Verdict | Rule |
 * |---|---|
 * | `tooLittleData` | Fewer than 10 students, one answer each, or a skill that the model lacks |
 * | `alreadyKnown` | `prior` is at least `highPrior` |
 * | `badlyTaught` | Otherwise, `learn` is below `lowLearn` |
 * | `good` | Neither holds, and the skill's own answers show learning |
 * | `uncertain` | A likelihood-ratio test of the unshrunk four-parameter model on this log (5% level) does not bear out the verdict that the rates suggest |
 *
 * @example
 * ```ts
 * diagnoseBkt(fitBkt(log), log).skills.filter(({ verdict }) => verdict === "badlyTaught");
 * ```
 */
export function diagnoseBkt(model: AnyBktModel, log: Data, options: BktDiagnosisOptions = {}): BktDiagnosis {
  const { highPrior, lowLearn, ...rule } = parseOptions("diagnoseBkt", options, {
    ...bktLogFields(),
    ...ruleFields(),
    highPrior: optional(aThreshold(), 0.85),
    lowLearn: optional(aThreshold(), 0.05),
  });
  const { actions } = readForModel(model, log, options);
  const totalsOf = new Map<BktSkill, ReturnType<typeof createTotals>>();
  walk(model, actions, (visit) => {
    const totals = totalsOf.get(visit.skill) ?? createTotals();
    totalsOf.set(visit.skill, totals);
    addVisit(totals, visit, rule);
  });
  const sequences = listSequences(forestOfLog(actions.responses));
  const codes = new Map(actions.responses.skills.map((skill, code) => [skill, code]));
  const skills = [...totalsOf]
    .sort(([a], [b]) => compareText(a.skill, b.skill))
    .map(([fitted, { curve, wastedTime, lastTracks, ...counts }], done) => {
      reportProgress(options, "skills", done, totalsOf.size);
      const { skill, prior, learn, guess, slip, se } = fitted;
      const last = [...lastTracks.values()];
      const own = sequences[codes.get(skill) ?? 0];
      return {
        skill,
        verdict: model.skills.some((known) => known === fitted)
          ? judgeSkill(fitted, own, highPrior, lowLearn)
          : "tooLittleData",
        ...{ prior, learn, guess, slip, se },
        students: curve[0].answers,
        ...counts,
        masteredStudents: last.filter((track) => isMastered(track, sigmoid(track.logOdds), rule)).length,
        stuckStudents: last.filter((track) => isStuck(track, rule)).length,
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
  return { kind: "bktDiagnosis", skills, notes: [...actions.responses.notes, ...notePooled(model, actions)] };
}
