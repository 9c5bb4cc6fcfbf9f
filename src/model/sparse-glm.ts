// The sparse side of `fitGlm`: logistic regression with many columns, and an intercept for each of many groups.
// Coefficients are laid out as the columns, then the groups.

import { CausalError } from "../core/error.ts";
import {
  type Constraints,
  type Likelihood,
  type MaximizeOptions,
  type Maximum,
  maximize,
} from "../numeric/optimize/maximize.ts";
import { type ArrowLikelihood, errorFrom } from "../numeric/sparse/arrow.ts";
import { groupsAsColumns, nestedLikelihood } from "../numeric/sparse/nested.ts";
import { predictRows, rowLikelihood, type SparseRows } from "../numeric/sparse/rows.ts";
import { informationDiagonal, wideLikelihood } from "../numeric/sparse/wide.ts";

/** Past this many columns, iterating beats factoring a dense system. */
const MOST_DENSE_COLUMNS = 1500;

export interface SparseGlmOptions extends MaximizeOptions {
  /** Default: zeros. */
  readonly start?: Float64Array;
  /** Whether to solve each Newton step by conjugate gradients. By default, above 1,500 columns. */
  readonly isIterative?: boolean;
  /** For groups within groups: each one's parent, which comes before it, or -1. Those with a parent need a ridge. */
  readonly parents?: Int32Array;
  /** Called at each iteration, and now and then within a long one, as for progress. */
  readonly onPass?: () => void;
}

/**
 * Fits 0/1 outcomes by penalized maximum likelihood, with a ridge and bounds per coefficient.
 * @throws CausalError `not-converged`.
 */
export function fitSparseGlm(
  design: SparseRows,
  outcomes: Uint8Array,
  options: SparseGlmOptions = {},
): Maximum {
  const { columns, groups, ceiling } = design;
  const { start = new Float64Array(columns + groups), isIterative = columns > MOST_DENSE_COLUMNS } = options;
  const { parents, ridge, onPass } = options;
  const choose = () => {
    if (!parents || !ridge)
      return isIterative && !ceiling
        ? wideLikelihood(design, outcomes, onPass)
        : rowLikelihood(design, outcomes);
    return isIterative
      ? wideLikelihood(groupsAsColumns(design, parents), outcomes, onPass)
      : nestedLikelihood(design, outcomes, parents, ridge, onPass);
  };
  return maximizeLogistic(choose(), start, { onIteration: onPass, ...options });
}

/** `fitSparseGlm` for a model that has a quicker way to its likelihood than through a design matrix. */
export function maximizeLogistic(
  likelihood: Likelihood,
  start: Float64Array,
  options: MaximizeOptions,
): Maximum {
  const fit = maximize(likelihood, start, { tolerance: 1e-7, maxIterations: 2000, maxStep: 10, ...options });
  // The last step's gain is only predicted, and could carry a perfect fit past zero.
  if (fit.status === "converged") return fit.logLikelihood > 0 ? { ...fit, logLikelihood: 0 } : fit;
  throw new CausalError(
    "not-converged",
    "The logistic fit did not converge. Use the default penalty, or merge the levels, such as skills, that have very few rows.",
  );
}

/**
 * Pins the columns that others determine, and `group` as the reference if the columns can absorb a shift in
 * all groups. Where they cannot, fixing a group would change the fit, and `reference` is -1.
 * @param surelyShifts - Skips that test, for a design in which they are known to.
 */
export function pinUnidentified(
  likelihood: ArrowLikelihood,
  constraints: Constraints,
  group: number,
  surelyShifts: boolean,
) {
  const position = likelihood.arrow.columns + group;
  const withoutReference = surelyShifts ? null : likelihood.findAliased(constraints);
  constraints.pinned[position] = 1;
  const aliased = likelihood.findAliased(constraints);
  const shifts = withoutReference === null || aliased.length < withoutReference.length;
  constraints.pinned[position] = shifts ? 1 : 0;
  for (const { column } of aliased) constraints.pinned[column] = 1;
  return { reference: shifts ? group : -1, aliased };
}

/** Each coefficient's standard error with all others held, for a design with no ceiling. NaN where it is not finite. */
export function conditionalErrors(
  design: SparseRows,
  coefficients: Float64Array,
  ridge: Float64Array,
): Float64Array {
  const weights = predictRows(design, coefficients).map((p) => p * (1 - p));
  return informationDiagonal(design, weights, ridge).map((value) => errorFrom(1 / value, value));
}
