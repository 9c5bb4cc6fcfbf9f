import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { chiSquareTail } from "../../../numeric/distributions/tails.ts";
import { checkSavedFit } from "../saved-fit.ts";
import type { SemFit, SemGroup } from "../types.ts";

export interface SemComparison {
  readonly kind: "semComparison";
  /** The difference in chi-square, divided by `scalingFactor`. */
  readonly chiSquare: number;
  readonly df: number;
  /** Small if the restricted model fits worse than chance explains. */
  readonly pValue: number;
  /** 1 for plain maximum likelihood. */
  readonly scalingFactor: number;
  /** The restricted model's value less the freer one's. */
  readonly cfiChange: number;
  readonly rmseaChange: number;
  readonly notes: readonly Note[];
}

function refuse(problem: string): never {
  throw new CausalError("invalid-option", `The two fits cannot be compared: ${problem}.`);
}

function haveSameSample(first: SemFit, second: SemFit): boolean {
  const positions = first.observed.map((name) => second.observed.indexOf(name));
  if (first.observed.length !== second.observed.length || positions.includes(-1)) return false;
  const variance = ({ implied, residuals }: SemGroup, j: number) =>
    implied.covariance[j]?.[j] + residuals.covariance[j]?.[j];
  const isSameGroup = (a: SemGroup, b?: SemGroup) =>
    a.rows === b?.rows &&
    positions.every(
      (j, i) =>
        !(
          Math.abs(variance(a, i) / variance(b, j) - 1) > 1e-6 ||
          Math.abs(a.means[i] - b.means[j]) > 1e-6 * Math.sqrt(variance(a, i))
        ),
    );
  return (
    first.groups.length === second.groups.length &&
    first.groups.every((a) =>
      isSameGroup(
        a,
        second.groups.find(({ label }) => label === a.label),
      ),
    )
  );
}

function expectedChiSquare({ fit, estimator, clusters }: SemFit): number {
  if ((estimator === "ml" && clusters === null) || fit.df === 0) return fit.df;
  return fit.scaled?.expectedChiSquare ?? refuse("one has no scaled test");
}

/**
 * Tests a model against a freer one in which it is nested, fitted to the same rows. The order does not matter.
 * Robust, clustered and ordered fits get the scaled difference of Satorra and Bentler (2001).
 *
 * @throws CausalError `invalid-option` if the fits differ in their data or estimator, or are plainly not nested.
 */
export function compareSem(first: SemFit, second: SemFit): SemComparison {
  checkSavedFit(first);
  checkSavedFit(second);
  if (first.estimator !== second.estimator || first.clusters !== second.clusters)
    refuse("they differ in estimator or cluster");
  if (!haveSameSample(first, second)) refuse("they must use the same variables, rows and groups");
  const [freer, restricted] = first.fit.df < second.fit.df ? [first, second] : [second, first];
  const df = restricted.fit.df - freer.fit.df;
  const difference = restricted.fit.chiSquare - freer.fit.chiSquare;
  if (df === 0)
    refuse("they have the same degrees of freedom, so neither is nested in the other. Compare their BIC");
  if (difference < -1e-6 * (1 + freer.fit.chiSquare))
    refuse("the one with fewer parameters fits better, so it is not nested in the other");
  const scalingFactor = (expectedChiSquare(restricted) - expectedChiSquare(freer)) / df;
  if (!(scalingFactor > 0))
    refuse(
      "the scaled difference is negative, as can happen with few rows. Test a defined parameter instead",
    );
  const chiSquare = Math.max(0, difference) / scalingFactor;
  const [before, after] = [freer, restricted].map(({ fit }) => fit.scaled ?? fit);
  return {
    kind: "semComparison",
    chiSquare,
    df,
    pValue: chiSquareTail(chiSquare, df),
    scalingFactor,
    cfiChange: after.cfi - before.cfi,
    rmseaChange: after.rmsea - before.rmsea,
    notes: [first, second].some(({ improper }) => improper)
      ? [{ code: "improper-fit", message: "One of the solutions is improper, so the test may mislead." }]
      : [],
  };
}
