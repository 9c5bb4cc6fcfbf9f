// Cross-validation: one reader of the option `folds`, and one loop over them.
import { CausalError } from "../core/error.ts";
import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import { createRandom, type Seed } from "../core/random.ts";
import { aCount, checkValue } from "../core/schema.ts";
import { counted } from "../core/wording.ts";
import { rowsWhere } from "../numeric/grouping.ts";
import { type Units, unitsByCode } from "./units.ts";

/** Each row's fold, from 0, as its `unitOfRow`. A column of ids therefore gives folds through `unitsById`. */
export type Folds = Units;

/**
 * Deals whole units into folds whose numbers of units differ by at most one.
 * @param noun - What a unit is, for the error when there are fewer units than folds.
 */
export function dealFolds({ count, unitOfRow }: Units, folds: number, seed: Seed = 0, noun = "row"): Folds {
  checkValue("folds", folds, aCount(2));
  if (count < folds) {
    throw new CausalError(
      "too-few-rows",
      `${counted(count, noun)} cannot fill ${folds} folds. Use fewer folds, or add data.`,
    );
  }
  const foldOfUnit = createRandom(seed, "folds").shuffle(
    new Int32Array(count).map((_, unit) => unit % folds),
  );
  return { count: folds, unitOfRow: unitOfRow.map((unit) => foldOfUnit[unit]) };
}

export interface FoldSource {
  /** What a number of folds deals, such as rows, students or clusters, and the word for one of them. */
  readonly units: () => Units;
  readonly noun: string;
  readonly seed?: Seed;
  /** The rows in use, among the `inputRows` for which a list gives folds. */
  readonly rows: Int32Array;
  readonly inputRows: number;
  /** Whether a list may put every row in one fold. */
  readonly mayBeOne?: boolean;
}

/** Reads the option `folds`: how many to deal, each input row's fold, or the units of a column that holds it. */
export function readFolds(folds: number | ArrayLike<number> | Units, source: FoldSource): Folds {
  if (typeof folds !== "object" || folds === null || !("length" in folds || "unitOfRow" in folds))
    return dealFolds(source.units(), folds, source.seed, source.noun);
  const given = "unitOfRow" in folds ? folds : readList(folds, source);
  if (given.count >= 2 || source.mayBeOne) return given;
  throw new CausalError("invalid-option", "folds must name at least two folds, but every row is in one.");
}

function readList(folds: ArrayLike<number>, { rows, inputRows }: FoldSource): Folds {
  if (folds.length !== inputRows) {
    throw new CausalError(
      "invalid-option",
      `folds has ${counted(folds.length, "entry", "entries")}, but the data has ${counted(inputRows, "row")}. Give one per row.`,
    );
  }
  const row = rows.find((row) => !Number.isInteger(folds[row]) || folds[row] < 0);
  if (row !== undefined) checkValue(`folds[${row}]`, folds[row], aCount());
  return unitsByCode(Array.from(rows, (row) => folds[row]));
}

/** The rows outside and inside one fold, each in rising order. */
export interface Split {
  readonly train: Int32Array;
  readonly test: Int32Array;
  /** Per row, 1 if it is in `train` and 0 if it is held out. */
  readonly weights: Float64Array;
}

/** Holds out each fold in turn, and lists what `visit` returns. */
export function mapFolds<T>(
  { count, unitOfRow: foldOfRow }: Folds,
  visit: (split: Split) => T,
  progress: ProgressOptions = {},
  stage = "folds",
): T[] {
  const results = Array.from({ length: count }, (_, fold) => {
    reportProgress(progress, stage, fold, count);
    const weights = new Float64Array(foldOfRow.length);
    for (let row = 0; row < weights.length; row++) weights[row] = foldOfRow[row] === fold ? 0 : 1;
    // Fits that take weights never list their training rows.
    let train: Int32Array | undefined;
    return visit({
      weights,
      test: rowsWhere(weights.length, (row) => weights[row] === 0),
      get train() {
        train ??= rowsWhere(weights.length, (row) => weights[row] === 1);
        return train;
      },
    });
  });
  reportProgress(progress, stage, count, count);
  return results;
}

/**
 * Each row's prediction from a fit to the other folds.
 * @param predict - Fits on the training rows, and returns a value per row. Only the held-out ones are read.
 */
export function predictHeldOut(
  folds: Folds,
  predict: (split: Split) => ArrayLike<number>,
  progress?: ProgressOptions,
  stage?: string,
): Float64Array {
  const heldOut = new Float64Array(folds.unitOfRow.length);
  const fill = (split: Split) => {
    const predicted = predict(split);
    for (const row of split.test) heldOut[row] = predicted[row];
  };
  mapFolds(folds, fill, progress, stage);
  return heldOut;
}
