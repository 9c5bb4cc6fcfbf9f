import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { checkChoice, checkNames, checkNumber } from "../../core/options.ts";
import type { Seed } from "../../core/random.ts";
import { counted, quote } from "../../core/wording.ts";
import { gatherLabels, requiredColumn } from "../../data/responses/read.ts";
import type { LogOptions, Responses } from "../../data/responses/types.ts";
import { hasColumn, readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { assignFolds } from "../../model/folds.ts";
import type { Units } from "../../model/units.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import type { Answers } from "./design.ts";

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
export const FOLD_UNITS: readonly FoldUnit[] = ["student", "item", "row"];

export interface Folding<By = FoldUnit | "given"> {
  readonly by: By;
  readonly foldOfAnswer: Int32Array;
}

function unitsOf(log: Data, answers: Answers, by: FoldUnit, item: string): Units {
  if (by === "row") return { count: answers.row.length, unitOfRow: rowNumbers(answers.row.length) };
  if (by === "student") return { count: answers.studentNames.length, unitOfRow: answers.student };
  const { codes, levels } = gatherLabels(readLabels(log, item), answers.row);
  return { count: levels.length, unitOfRow: codes };
}

/**
 * Deals the answers into folds, once per way of cross-validating.
 * A way that the caller asked for must be possible; a default one is left out with a note.
 */
export function planFolds(log: Data, answers: Answers, options: LogOptions & FoldOptions) {
  const item = requiredColumn(options, "item");
  const { crossValidate: asked, seed } = options;
  const folds = checkNumber("folds", options.folds ?? 3, { whole: true, atLeast: 2 });
  const ways =
    asked === undefined
      ? FOLD_UNITS.slice(0, hasColumn(log, item) ? 2 : 1)
      : checkNames("crossValidate", asked);
  const foldings: Folding<FoldUnit>[] = [];
  const notes: Note[] = [];
  for (const way of ways) {
    const by = checkChoice("Each of crossValidate", way as FoldUnit, FOLD_UNITS);
    const units = unitsOf(log, answers, by, item);
    const gap = units.unitOfRow.indexOf(-1);
    const lack =
      gap < 0
        ? `${counted(units.count, by)} cannot fill ${folds} folds`
        : `${quote(item)} has no value in row ${answers.row[gap] + 1}`;
    if (asked === undefined && (gap >= 0 || units.count < folds)) {
      notes.push({ code: "not-validated", message: `There is no cross-validation by ${by}: ${lack}.` });
    } else if (gap >= 0)
      throw new CausalError("missing-value", `Column ${lack}. Fill it in, or cross-validate by student.`);
    else foldings.push({ by, foldOfAnswer: assignFolds(units, folds, seed, by) });
  }
  return { foldings, notes };
}

/** @param folds - The fold of each row of the log. */
export function readGivenFolds({ rows, inputRows }: Responses, folds: readonly number[]): Folding {
  if (folds.length !== inputRows) {
    const message = `folds has ${counted(folds.length, "entry", "entries")}, but the log has ${counted(inputRows, "row")}. Give one per row.`;
    throw new CausalError("invalid-option", message);
  }
  const range = { whole: true, atLeast: 0, atMost: inputRows };
  const foldOfAnswer = rows.map((row) => checkNumber(`folds[${row}]`, folds[row], range));
  if (new Set(foldOfAnswer).size < 2)
    throw new CausalError("invalid-option", "folds must name at least two folds.");
  return { by: "given", foldOfAnswer };
}
