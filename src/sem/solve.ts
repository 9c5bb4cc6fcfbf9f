import type { Problem } from "./problem.ts";
import type { Solution } from "./solution.ts";
import { solveLikelihood } from "./solve-likelihood.ts";
import { solveOrdinal } from "./solve-ordinal.ts";

export function solve(problem: Problem): Solution {
  return problem.categories.size > 0 ? solveOrdinal(problem) : solveLikelihood(problem);
}
