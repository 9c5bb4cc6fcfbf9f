// Behaviors that move together too closely to be told apart. Each cancels the others' slopes, but their sum need not.

import { attempt, CausalError } from "../../core/error.ts";
import { reachFrom } from "../../graph/links.ts";
import type { Estimate } from "../../model/inference.ts";
import { estimateOf } from "../../model/inference.ts";
import { correlationOf } from "../../numeric/covariance.ts";
import { holmAdjust, normalScoresOf } from "../../numeric/distributions/tails.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { submatrix } from "../../numeric/linalg/cholesky.ts";
import { leadingEigenvector } from "../../numeric/linalg/power.ts";
import { standardDeviation } from "../../numeric/summary.ts";
import type { Cohort } from "../measure/cohort.ts";
import { FAMILY_LEVEL, TOGETHER_CORRELATION } from "../policy.ts";
import { fitWithin, inferSlope, scaleSlope } from "./comparison.ts";
import type { Regressions } from "./regressions.ts";
import { partialCovariance, scoreOf } from "./traits.ts";

/** Behaviors that together go with the outcome, although no one of them can be shown to cause it. */
export interface JointAssociation extends Estimate {
  readonly variables: readonly string[];
  /** Those of them of which less, not more, goes with a higher outcome. */
  readonly reversed: readonly string[];
  /**
   * The difference in the outcome, or in the chance of passing, between students of like background who are one
   * standard deviation apart in the mean of these behaviors' normal scores. It is no effect.
   */
  readonly estimate: number;
}

/** The sets of behaviors that strong correlations connect. */
function connectedSets(correlation: Float64Array, size: number): number[][] {
  const nodes = [...rowNumbers(size)];
  const neighbors = nodes.map((a) =>
    nodes.filter((b) => Math.abs(correlation[a * size + b]) >= TOGETHER_CORRELATION),
  );
  const sets = nodes.map((node) => {
    const reached = reachFrom(neighbors, [node]);
    return nodes.filter((other) => reached[other]);
  });
  return sets.filter((set, node) => set.length > 1 && set[0] === node);
}

/** @param open - The behaviors with no supported effect. The others are held fixed. */
export function findJointAssociations(
  cohort: Cohort,
  columns: Columns,
  { comparison, earlier }: Regressions,
  open: readonly number[],
): JointAssociation[] {
  const { variables } = cohort;
  const numbers = open.filter((node) => !variables[node].levels);
  const claimed = variables.filter(({ role }, node) => role === "behavior" && !open.includes(node));
  const covariates = [
    ...earlier,
    ...claimed.flatMap((variable) => variable.columns.map((column) => columns[column])),
  ];
  if (numbers.length < 2) return [];
  const scores = normalScoresOf(numbers.map((node) => columns[variables[node].columns[0]]));
  const correlation = correlationOf(partialCovariance(comparison, scores, covariates), numbers.length);
  const found = connectedSets(correlation, numbers.length).flatMap((set) => {
    const leading = leadingEigenvector(submatrix(correlation, numbers.length, set), set.length);
    const signs = leading.map((entry) => Math.sign(entry));
    const total = scoreOf({ members: set, weights: signs }, scores);
    const slope = attempt(() =>
      inferSlope([fitWithin(comparison, [total, ...covariates])], 0, "the behaviors together"),
    );
    if (slope instanceof CausalError) return [];
    const { estimate, intervalSe, df } = scaleSlope(slope, slope.scale * standardDeviation(total));
    const names = set.map((member) => variables[numbers[member]].name);
    const reversed = names.filter((_, k) => signs[k] * estimate < 0);
    return [{ variables: names, reversed, ...estimateOf(Math.abs(estimate), intervalSe, df) }];
  });
  const corrected = holmAdjust(found.map(({ pValue }) => pValue));
  return found
    .map((entry, i) => ({ ...entry, pValue: corrected[i] }))
    .filter(({ pValue }) => pValue < 2 * FAMILY_LEVEL);
}
