import { type ReplicateRange, runReplicates } from "../../../model/resample.ts";
import { valueOfRow } from "../formulas.ts";
import { solveLikelihood } from "../ml/solve.ts";
import type { Solution } from "../model.ts";
import { solveOrdinal } from "../ordinal/solve.ts";
import type { Problem } from "../problem.ts";
import type { Sample } from "../sample.ts";
import { setCell } from "../structure.ts";

/** The free parameters on altered rows, or null if that fit failed. */
export type Draw = ArrayLike<number> | null;

/** Fits the altered samples of each replicate, and leaves the model as it found it. */
export function refitEach(
  { model }: Problem,
  solution: Solution,
  stage: string,
  range: ReplicateRange,
  samplesFor: (replicate: number) => Sample[],
): Draw[] {
  const values = model.rows.map(({ value }) => value);
  const refit = (replicate: number) => solution.refit(samplesFor(replicate));
  const { draws } = runReplicates(range, refit, model.design.settings, stage);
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
