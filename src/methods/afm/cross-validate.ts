import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { checkChoice, checkOptions } from "../../core/options.ts";
import { PROGRESS_KEYS, type ProgressOptions, reportProgress } from "../../core/progress.ts";
import type { Seed } from "../../core/random.ts";
import type { Data } from "../../data/table/types.ts";
import { type BinaryScores, binaryScores } from "../../model/metrics.ts";
import { predictAnswers } from "./design.ts";
import {
  type AfmSettings,
  poseAfm,
  resolveSettings,
  solveAfm,
  type Training,
  typicalAbility,
} from "./estimate.ts";
import { AFM_MODEL_KEYS } from "./fit.ts";
import { FOLD_UNITS, type Folding, type FoldUnit, planFolds, readGivenFolds } from "./folds.ts";
import { readSkillResponses, type SkillLog, toSkillLog } from "./read.ts";
import type { AfmModelOptions } from "./types.ts";

export interface AfmValidationOptions extends AfmModelOptions, ProgressOptions {
  /** Default "student". */
  readonly by?: FoldUnit;
  /** How many folds, or each log row's fold in place of `by`. Default 3, as in DataShop. */
  readonly folds?: number | readonly number[];
  /** Default 0. */
  readonly seed?: Seed;
}

/** Scores pooled over the held-out answers. */
export interface AfmValidation extends BinaryScores {
  readonly kind: "afmValidation";
  readonly by: FoldUnit | "given";
  readonly folds: number;
  readonly notes: readonly Note[];
}

function predictFromTraining({ answers, practices }: SkillLog, settings: AfmSettings, training: Training) {
  const problem = poseAfm(answers, practices, settings, training);
  const { coefficients } = solveAfm(problem);
  const abilities = coefficients.subarray(problem.likelihood.arrow.columns);
  const typical = typicalAbility(answers, abilities, settings.penalty, training.used);
  const isSeen = new Uint8Array(abilities.length);
  for (let answer = 0; answer < training.used.length; answer++)
    isSeen[answers.student[answer]] |= training.used[answer];
  for (let student = 0; student < abilities.length; student++)
    if (!isSeen[student]) abilities[student] = typical;
  return predictAnswers(answers, practices, coefficients, settings.slip);
}

export function validateSkillLog(
  log: SkillLog,
  settings: AfmSettings,
  { by, foldOfAnswer }: Folding,
  progress: ProgressOptions,
): AfmValidation {
  const folds = [...new Set(foldOfAnswer)];
  const heldOut = new Float64Array(foldOfAnswer.length);
  const used = new Uint8Array(foldOfAnswer.length);
  for (const [done, fold] of folds.entries()) {
    reportProgress(progress, "cross-validation", done, folds.length);
    for (let answer = 0; answer < used.length; answer++) used[answer] = foldOfAnswer[answer] === fold ? 0 : 1;
    const predicted = predictFromTraining(log, settings, { used, byStudent: by === "student" });
    for (let answer = 0; answer < used.length; answer++)
      if (!used[answer]) heldOut[answer] = predicted[answer];
  }
  const scores = binaryScores(log.answers.correct, heldOut);
  const noAuc = {
    code: "one-outcome",
    message: "There is no AUC, since the answers are all right or all wrong.",
  };
  return {
    kind: "afmValidation",
    by,
    folds: folds.length,
    ...scores,
    notes: scores.auc === null ? [...log.notes, noAuc] : log.notes,
  };
}

/**
 * Cross-validates the additive factors model. Opportunities are counted on the whole log. A student who is
 * absent from the training folds is taken as typical, and such a skill adds nothing to the logit.
 *
 * @throws CausalError `too-few-rows` if there are fewer students, items or rows than folds.
 */
export function crossValidateAfm(log: Data, options: AfmValidationOptions = {}): AfmValidation {
  checkOptions("crossValidateAfm", options, [...AFM_MODEL_KEYS, ...PROGRESS_KEYS, "by", "folds", "seed"]);
  const settings = resolveSettings(options);
  const { folds } = options;
  if (typeof folds === "object" && (options.by !== undefined || !Array.isArray(folds))) {
    throw new CausalError(
      "invalid-option",
      "folds must be a number, or else an array of each row's fold in place of by.",
    );
  }
  const by = checkChoice("by", options.by ?? "student", FOLD_UNITS);
  const responses = readSkillResponses(log, options, { items: by === "item" });
  const skillLog = toSkillLog(responses);
  const folding =
    typeof folds === "object"
      ? readGivenFolds(responses, folds)
      : planFolds(log, skillLog.answers, { ...options, folds, crossValidate: [by] }).foldings[0];
  return validateSkillLog(skillLog, settings, folding, options);
}
