// All that classical linear methods need of the data: sums of products, from rows or from moments.

import type { Note } from "../../../core/note.ts";
import { rowReporter } from "../../../core/progress.ts";
import { type Moments, readCountedMoments } from "../../../data/moments.ts";
import { checkIndependent, residualDegrees } from "../../../model/fitted.ts";
import { refuseConstant } from "../../../model/frame.ts";
import { invertScatter, scatterOf } from "../../../numeric/covariance.ts";
import { gather } from "../../../numeric/grouping.ts";
import { findDependencies, submatrix } from "../../../numeric/linalg/cholesky.ts";
import { applyMatrix } from "../../../numeric/linalg/matrix.ts";
import { dot } from "../../../numeric/summary.ts";
import type { Plan } from "../plan.ts";
import type { EffectSample } from "../sample.ts";
import { contrastScale, readSpan, treatmentColumns } from "../treatment.ts";

/** Columns are in this order: the covariates, the auxiliaries, the treatment and the outcome. */
export interface LinearSummary {
  readonly scatter: Float64Array;
  readonly sources: readonly string[];
  readonly rows: number;
  /** The positions of the covariates, which include the dummies of any uncompared levels, and of the auxiliaries. */
  readonly covariates: readonly number[];
  readonly auxiliaries: readonly number[];
  /** What a slope on the treatment is multiplied by. */
  readonly scale: number;
}

/** Sums of squares and products of what is left of the treatment (t) and outcome (y). */
export interface Leftover {
  readonly tt: number;
  readonly ty: number;
  readonly yy: number;
}

function checkedSummary(
  scatter: Float64Array,
  sources: string[],
  rows: number,
  auxiliaryCount: number,
  scale: number,
): LinearSummary {
  const size = sources.length;
  const positions = [...sources.keys()].slice(0, -2);
  const covariates = positions.slice(0, positions.length - auxiliaryCount);
  residualDegrees(rows, size - 1);
  if (scatter[size * size - 1] === 0) refuseConstant(sources[size - 1]);
  // Instruments may decide the treatment, as when everyone complies; covariates may not.
  for (const block of [positions, [...covariates, size - 2]]) {
    const names = block.map((j) => sources[j]);
    checkIndependent(findDependencies(submatrix(scatter, size, block), block.length), names);
  }
  return { scatter, sources, rows, covariates, auxiliaries: positions.slice(covariates.length), scale };
}

export function summarizeSample(sample: EffectSample, plan: Plan): LinearSummary {
  const { covariates, auxiliaries, treatment, outcome, rows } = sample;
  const [contrast, ...others] = treatmentColumns(treatment);
  const controls = [...covariates.columns, ...others, ...auxiliaries.columns];
  const names = [...covariates.sources, ...others.map(() => plan.treatment), ...auxiliaries.sources];
  const { scatter } = scatterOf(
    [...controls, contrast, outcome],
    undefined,
    rowReporter(plan, "fitting", rows),
  );
  const sources = [...names, plan.treatment, plan.outcome];
  return checkedSummary(scatter, sources, rows, auxiliaries.columns.length, contrastScale(treatment));
}

export function summarizeMoments(moments: Moments, plan: Plan): { summary: LinearSummary; notes: Note[] } {
  const auxiliaries = [...plan.instruments, ...plan.mediators];
  const names = [...plan.adjustFor, ...auxiliaries, plan.treatment, plan.outcome];
  const { covariance, rows, notes } = readCountedMoments(moments, names);
  const scatter = covariance.map((entry) => entry * (rows - 1));
  const scale = contrastScale({ span: readSpan(plan) });
  const summary = checkedSummary(scatter, names, rows, auxiliaries.length, scale);
  return { summary, notes: [...plan.notes, ...notes] };
}

/** Regresses on the columns `given`. The function returned tells what is left, were those at `omitted` places left out. */
export function regressOn({ scatter, sources }: LinearSummary, given: readonly number[]) {
  const size = sources.length;
  const { inverse } = invertScatter(submatrix(scatter, size, given), given.length);
  const crosses = [size - 2, size - 1].map((column) => given.map((j) => scatter[column * size + j]));
  const slopes = crosses.map((own) => applyMatrix(inverse, own));
  return (omitted: readonly number[] = []): Leftover => {
    const precision = invertScatter(submatrix(inverse, given.length, omitted), omitted.length).inverse;
    const lost = slopes.map((own) => gather(own, omitted));
    const left = (a: number, b: number) =>
      scatter[(size - 2 + a) * size + size - 2 + b] -
      dot(crosses[a], slopes[b]) +
      dot(lost[a], applyMatrix(precision, lost[b]));
    return { tt: Math.max(0, left(0, 0)), ty: left(0, 1), yy: Math.max(0, left(1, 1)) };
  };
}

/** What is left after regressing on the columns `given`. */
export const leftoverGiven = (summary: LinearSummary, given: readonly number[]): Leftover =>
  regressOn(summary, given)();

/** The sum of squares of y - slope x t. */
export function squaresAt({ tt, ty, yy }: Leftover, slope: number): number {
  return Math.max(0, yy - 2 * slope * ty + slope * slope * tt);
}

/** The same at the least-squares slope. */
export const residualSquares = (leftover: Leftover): number => squaresAt(leftover, leftover.ty / leftover.tt);

/** The least-squares contrast, with its classical error. */
export function regressSummary(summary: LinearSummary): { estimate: number; se: number; df: number } {
  const leftover = leftoverGiven(summary, summary.covariates);
  const slope = leftover.ty / leftover.tt;
  const df = summary.rows - summary.covariates.length - 2;
  const se = Math.sqrt(squaresAt(leftover, slope) / df / leftover.tt);
  return { estimate: summary.scale * slope, se: Math.abs(summary.scale) * se, df };
}
