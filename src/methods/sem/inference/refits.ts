import { CausalError } from "../../../core/error.ts";
import { reportProgress } from "../../../core/progress.ts";
import { valueOfRow } from "../formulas.ts";
import { solveLikelihood } from "../ml/solve.ts";
import type { Solution } from "../model.ts";
import { solveOrdinal } from "../ordinal/solve.ts";
import type { Problem } from "../problem.ts";
import type { Sample } from "../sample.ts";
import { setCell } from "../structure.ts";

/** The free parameters on altered rows, or null if that fit failed. */
export type Draw = ArrayLike<number> | null;

export const succeeded = (draws: readonly Draw[]): ArrayLike<number>[] =>
  draws.filter((draw): draw is ArrayLike<number> => Boolean(draw));

/** Fits `count` altered samples, and leaves the model as it found it. */
export function refitEach(
  { model }: Problem,
  solution: Solution,
  stage: string,
  count: number,
  samplesFor: (index: number) => Sample[],
): Draw[] {
  const values = model.rows.map(({ value }) => value);
  const draws: Draw[] = [];
  for (let index = 0; index < count; index++) {
    try {
      draws.push(solution.refit(samplesFor(index)));
    } catch (error) {
      // Altered rows can lack a rare category, say; that is a failed fit like any other.
      if (!(error instanceof CausalError)) throw error;
      draws.push(null);
    }
    reportProgress(model.design.settings, stage, index + 1, count);
  }
  // Refits overwrite the fixed predictors' moments and the structures.
  for (const [index, row] of model.rows.entries()) row.value = values[index];
  for (const structure of model.structures) {
    for (const cell of structure.cells) setCell(structure, cell, valueOfRow(cell.row, solution.parameters));
  }
  return draws;
}

export function solve(problem: Problem): Solution {
  return problem.categories.size > 0 ? solveOrdinal(problem) : solveLikelihood(problem);
}
