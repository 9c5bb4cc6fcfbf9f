import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { checkChoice, checkNames, checkOptions } from "../../core/options.ts";
import { PROGRESS_KEYS, type ProgressOptions } from "../../core/progress.ts";
import type { Seed } from "../../core/random.ts";
import { aCount, checkValue } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { gatherLabels, requiredColumn } from "../../data/responses/read.ts";
import type { TutorLogOptions } from "../../data/responses/types.ts";
import { hasColumn, readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { dealFolds, type Folds, predictHeldOut, readFolds, type Split } from "../../model/folds.ts";
import { type BinaryScores, binaryScores } from "../../model/metrics.ts";
import { type Units, unitsByPosition } from "../../model/units.ts";
import { type Answers, predictAnswers } from "./design.ts";
import {
  type AfmSettings,
  poseAfm,
  resolveSettings,
  solveAfm,
  type Training,
  typicalAbility,
} from "./estimate.ts";
import { AFM_MODEL_KEYS } from "./fit.ts";
import { readSkillResponses, type SkillLog, toSkillLog } from "./read.ts";
import type { AfmModelOptions } from "./types.ts";

/** What is held out together. */
export type FoldUnit = "student" | "item" | "row";

export interface FoldOptions {
  /** The ways to cross-validate. Default: by student and by item, where the log has enough of them. */
  readonly crossValidate?: readonly FoldUnit[];
  /** Default 3, as in DataShop. */
  readonly folds?: number;
  /** Deals the folds. Default 0. */
  readonly seed?: Seed;
}

export const FOLD_KEYS = ["crossValidate", "folds", "seed"] as const;
const FOLD_UNITS: readonly FoldUnit[] = ["student", "item", "row"];

const DEFAULT_FOLDS = 3;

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

interface Folding<By = FoldUnit | "given"> {
  readonly by: By;
  readonly folds: Folds;
}

/** The units of one way to cross-validate. An answer with no item has the unit -1. */
function unitsOf(log: Data, answers: Answers, by: FoldUnit, options: TutorLogOptions): Units {
  if (by === "row") return unitsByPosition(answers.row.length);
  if (by === "student") return { count: answers.studentNames.length, unitOfRow: answers.student };
  const { codes, levels } = gatherLabels(readLabels(log, requiredColumn(options, "item")), answers.row);
  return { count: levels.length, unitOfRow: codes };
}

/**
 * Deals the answers into folds, once per way of cross-validating.
 * A way that the caller asked for must be possible; a default one is left out with a note.
 */
export function planFolds(log: Data, answers: Answers, options: TutorLogOptions & FoldOptions) {
  const item = requiredColumn(options, "item");
  const { crossValidate: asked, seed } = options;
  const folds = checkValue("folds", options.folds ?? DEFAULT_FOLDS, aCount(2));
  const ways =
    asked === undefined
      ? FOLD_UNITS.slice(0, hasColumn(log, item) ? 2 : 1)
      : checkNames("crossValidate", asked);
  const foldings: Folding<FoldUnit>[] = [];
  const notes: Note[] = [];
  for (const way of ways) {
    const by = checkChoice("Each of crossValidate", way as FoldUnit, FOLD_UNITS);
    const units = unitsOf(log, answers, by, options);
    const gap = units.unitOfRow.indexOf(-1);
    const lack =
      gap < 0
        ? `${counted(units.count, by)} cannot fill ${folds} folds`
        : `${quote(item)} has no value in row ${answers.row[gap] + 1}`;
    if (asked === undefined && (gap >= 0 || units.count < folds)) {
      notes.push({ code: "not-validated", message: `There is no cross-validation by ${by}: ${lack}.` });
    } else if (gap >= 0)
      throw new CausalError("missing-value", `Column ${lack}. Fill it in, or cross-validate by student.`);
    else foldings.push({ by, folds: dealFolds(units, folds, seed, by) });
  }
  return { foldings, notes };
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
  { by, folds }: Folding,
  progress: ProgressOptions,
): AfmValidation {
  const predict = ({ weights }: Split) =>
    predictFromTraining(log, settings, { used: new Uint8Array(weights), byStudent: by === "student" });
  const heldOut = predictHeldOut(folds, predict, progress, "cross-validation");
  const scores = binaryScores(log.answers.correct, heldOut);
  const noAuc = {
    code: "one-outcome",
    message: "There is no AUC, since the answers are all right or all wrong.",
  };
  return {
    kind: "afmValidation",
    by,
    folds: folds.count,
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
  const dealt = readFolds(folds ?? DEFAULT_FOLDS, {
    units: () => unitsOf(log, skillLog.answers, by, options),
    noun: by,
    seed: options.seed,
    rows: responses.rows,
    inputRows: responses.inputRows,
  });
  return validateSkillLog(
    skillLog,
    settings,
    { by: Array.isArray(folds) ? "given" : by, folds: dealt },
    options,
  );
}
