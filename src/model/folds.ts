import { CausalError } from "../core/error.ts";
import { checkNumber } from "../core/options.ts";
import { createRandom, type Seed } from "../core/random.ts";
import { counted } from "../core/wording.ts";
import type { Units } from "./units.ts";

/**
 * Deals `count` units into folds whose sizes differ by at most one, and returns each unit's fold.
 * @param noun - What a unit is, for the error when there are fewer units than folds.
 */
export function dealFolds(count: number, folds: number, seed: Seed = 0, noun = "row"): Int32Array {
  checkNumber("folds", folds, { atLeast: 2, whole: true });
  if (count < folds) {
    throw new CausalError(
      "too-few-rows",
      `${counted(count, noun)} cannot fill ${folds} folds. Use fewer folds, or add data.`,
    );
  }
  return createRandom(seed, "folds").shuffle(new Int32Array(count).map((_, unit) => unit % folds));
}

/** Each row's fold, with the rows of one unit kept together. */
export function assignFolds(units: Units, folds: number, seed: Seed = 0, noun = "row"): Int32Array {
  const foldOfUnit = dealFolds(units.count, folds, seed, noun);
  return units.unitOfRow.map((unit) => foldOfUnit[unit]);
}

/** The rows outside and inside one fold, each in rising order. */
export function splitFold(foldOfRow: Int32Array, fold: number): { train: Int32Array; test: Int32Array } {
  const rows = foldOfRow.map((_, row) => row);
  return {
    train: rows.filter((row) => foldOfRow[row] !== fold),
    test: rows.filter((row) => foldOfRow[row] === fold),
  };
}
