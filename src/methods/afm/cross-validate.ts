import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, withPasses } from "../../core/progress.ts";
import { type Seed, type SeedOptions, seedField } from "../../core/random.ts";
import { aCount, arrayOf, either, oneOf, optional, parseOptions, satisfying } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { gatherLabels, requiredColumn } from "../../data/responses/read.ts";
import type { TutorLogOptions } from "../../data/responses/types.ts";
import { hasColumn, readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { dealFolds, type Folds, predictHeldOut, readFolds, type Split } from "../../model/folds.ts";
import { type BinaryScores, binaryScores } from "../../model/metrics.ts";
import { type Units, unitsByPosition } from "../../model/units.ts";
import { type Answers, predictChances } from "./design.ts";
import {
  type AfmSettings,
  afmModelFields,
  poseAfm,
  solveAfm,
  type Training,
  typicalAbility,
} from "./estimate.ts";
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

const DEFAULT_FOLDS = 3;
const aFoldUnit = () => oneOf("student", "item", "row");

export const foldFields = () => ({
  crossValidate: optional(arrayOf(aFoldUnit())),
  folds: optional(aCount(2)),
  ...seedField(),
});

export interface AfmValidationOptions extends AfmModelOptions, ProgressOptions, SeedOptions {
  /** Default "student". */
  readonly by?: FoldUnit;
  /** How many folds, or each log row's fold in place of `by`. Default 3, as in DataShop. */
  readonly folds?: number | readonly number[];
}

/** Scores pooled over the held-out answers. */
export interface AfmValidation extends BinaryScores {
  readonly kind: "afmValidation";
  readonly by: FoldUnit | "given";
  readonly folds: number;
  readonly students: number;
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
  const { crossValidate: asked, folds = DEFAULT_FOLDS, seed } = options;
  const ways: readonly FoldUnit[] = asked ?? (hasColumn(log, item) ? ["student", "item"] : ["student"]);
  const foldings: Folding<FoldUnit>[] = [];
  const notes: Note[] = [];
  for (const by of ways) {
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
  return predictChances(answers, practices, coefficients, settings.slip);
}

export function validateSkillLog(
  log: SkillLog,
  settings: AfmSettings & ProgressOptions,
  { by, folds }: Folding,
): AfmValidation {
  const predict = ({ weights }: Split) =>
    predictFromTraining(log, settings, { used: new Uint8Array(weights), byStudent: by === "student" });
  const heldOut = predictHeldOut(folds, predict, settings, "cross-validation");
  const scores = binaryScores(log.answers.correct, heldOut);
  const noAuc = "There is no AUC, since the answers are all right or all wrong.";
  return {
    kind: "afmValidation",
    by,
    folds: folds.count,
    students: log.answers.studentNames.length,
    ...scores,
    notes: [...log.notes, ...noteIf(scores.auc === null, "one-outcome", noAuc)],
  };
}

/**
 * Cross-validates the additive factors model. Opportunities are counted on the whole log. A student who is
 * absent from the training folds is taken as typical, and such a skill adds nothing to the logit.
 *
 * @throws CausalError `too-few-rows` if there are fewer students, items or rows than folds.
 * @example
 * ```ts
 * crossValidateAfm(log, { by: "item" }).rmse;
 * ```
 */
export function crossValidateAfm(log: Data, options: AfmValidationOptions = {}): AfmValidation {
  const settings = parseOptions("crossValidateAfm", options, {
    ...afmModelFields(),
    ...progressFields(),
    ...seedField(),
    by: optional(aFoldUnit(), "student"),
    folds: optional(
      either(
        "a whole number, at least 2, or an array of each row's fold",
        aCount(2),
        satisfying("an array", Array.isArray),
      ),
      DEFAULT_FOLDS,
    ),
  });
  const { by, folds, seed } = settings;
  if (Array.isArray(folds) && options.by !== undefined)
    throw new CausalError(
      "invalid-option",
      "An array of folds takes the place of by. Leave one of them out.",
    );
  const responses = readSkillResponses(log, options, { items: by === "item" });
  const skillLog = toSkillLog(responses);
  const dealt = readFolds(folds, {
    units: () => unitsOf(log, skillLog.answers, by, options),
    noun: by,
    seed,
    rows: responses.rows,
    inputRows: responses.inputRows,
  });
  return validateSkillLog(skillLog, withPasses(settings), {
    by: Array.isArray(folds) ? "given" : by,
    folds: dealt,
  });
}
