// The Gaussian likelihood. With missing cells, its gradient is that of the complete data at the moments that the
// E step expects (Fisher's identity), so both cases share one set of derivatives.

import type { ProgressOptions } from "../../../core/progress.ts";
import { reportProgress } from "../../../core/progress.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import {
  cholesky,
  choleskyInPlace,
  choleskyInverse,
  choleskyLogDeterminant,
  solveLower,
  submatrix,
} from "../../../numeric/linalg/cholesky.ts";
import { factorPositiveDefinite, invertFactor } from "../../../numeric/linalg/inverse.ts";
import { addScaled } from "../../../numeric/linalg/matrix.ts";
import { crossProducts, multiplyTransposed } from "../../../numeric/linalg/product.ts";
import { imputeInPlace, type MissingPattern, missingPatterns } from "../../../numeric/missing.ts";
import { dot } from "../../../numeric/summary.ts";
import type { Model } from "../model.ts";
import { fixPredictors, momentsAbout } from "../origins.ts";
import { countRows, type GroupSample } from "../sample.ts";
import type { Objective } from "../search.ts";
import {
  addPairTraces,
  addToParameters,
  basisOf,
  cellTraces,
  type Derivatives,
  type Implied,
  imply,
  planDerivatives,
  type Structure,
  sandwich,
  setParameters,
  subtractCurvature,
} from "../structure.ts";

/** Rows measured from the origins, with the constant last if means are modeled. Gaps hold their expected values. */
export interface Cases {
  readonly columns: readonly Float64Array[];
  readonly patterns: readonly MissingPattern[];
}

/** A normal distribution held against one sample. */
interface Evaluation {
  readonly logLikelihood: number;
  readonly covariance: Float64Array;
  readonly precision: Float64Array;
  /** The sample's moments; with gaps, their expected values. */
  readonly moments: Float64Array;
}

const LOG_TWO_PI = 1.8378770664093453;

export function casesOf({ columns, rows }: GroupSample, origins: Float64Array, hasMeans: boolean): Cases {
  const moved = columns.map((values, j) => values.map((value) => value - origins[j]));
  if (hasMeans) moved.push(new Float64Array(rows).fill(1));
  return { columns: moved, patterns: missingPatterns(moved) };
}

/** The constant counts as an observed variable of variance 1; this much must be given back for it, per row. */
const constantTerm = (hasMeans: boolean) => (hasMeans ? (LOG_TWO_PI + 1) / 2 : 0);

function evaluateComplete(
  covariance: Float64Array,
  moments: Float64Array,
  rows: number,
  hasMeans: boolean,
): Evaluation | null {
  const size = Math.sqrt(covariance.length);
  const factor = factorPositiveDefinite(covariance, size, 1e-14);
  if (!factor) return null;
  const precision = invertFactor(factor, size);
  const deviance = size * LOG_TWO_PI + choleskyLogDeterminant(factor, size) + dot(precision, moments);
  return { logLikelihood: rows * (constantTerm(hasMeans) - deviance / 2), covariance, precision, moments };
}

/** Overwrites the gaps of `cases`, which must include the constant. */
function evaluateWithGaps(covariance: Float64Array, { columns, patterns }: Cases): Evaluation | null {
  const size = columns.length;
  const rows = columns[0].length;
  const factor = cholesky(covariance, size);
  if (!factor) return null;
  const logDeterminant = choleskyLogDeterminant(factor, size);
  // The sum over rows of ln |Σ| restricted to the row's observed columns.
  let logDeterminants = 0;
  const residualScatter = imputeInPlace(columns, patterns, new Float64Array(size), covariance, {
    onFactor(block, pattern) {
      logDeterminants +=
        pattern.rows.length * (logDeterminant + choleskyLogDeterminant(block, pattern.missing.length));
    },
  });
  if (!residualScatter) return null;
  const precision = choleskyInverse(factor, size);
  const scatter = crossProducts(columns);
  const cells = patterns.reduce((sum, pattern) => sum + pattern.rows.length * pattern.observed.length, 0);
  // At its expected values, a row's distance equals that of its observed cells alone.
  const deviance = cells * LOG_TWO_PI + logDeterminants + dot(precision, scatter);
  const moments = addScaled(scatter, residualScatter, 1).map((sum) => sum / rows);
  return { logLikelihood: rows * constantTerm(true) - deviance / 2, covariance, precision, moments };
}

/** Q = Σ⁻¹(S - Σ)Σ⁻¹, twice the derivative by Σ of the log-likelihood per row. */
export function residualOf({ covariance, precision, moments }: Evaluation): Float64Array {
  return sandwich(precision, addScaled(moments.slice(), covariance, -1), Math.sqrt(covariance.length));
}

/** One group at the parameters last evaluated. */
export interface GroupState extends Evaluation {
  readonly structure: Structure;
  readonly sample: GroupSample;
  readonly plan: Derivatives;
  readonly implied: Implied;
  readonly basis: Float64Array;
  /** Null for complete data, which needs only its moments. */
  readonly cases: Cases | null;
}

/** Minus the log-likelihood per row. */
export class Likelihood implements Objective {
  states: GroupState[] = [];
  readonly model: Model;
  readonly origins: Float64Array;
  readonly rows: number;
  private readonly groups: Pick<GroupState, "structure" | "sample" | "plan" | "cases" | "moments">[];

  constructor(model: Model, samples: readonly GroupSample[], origins: Float64Array) {
    this.model = model;
    this.origins = origins;
    this.rows = countRows(samples);
    this.groups = model.structures.map((structure, index) => {
      const sample = samples[index];
      fixPredictors(structure, sample, origins);
      const cases = sample.hasGaps ? casesOf(sample, origins, true) : null;
      const plan = planDerivatives(structure, structure.freeCells);
      return { structure, sample, plan, cases, moments: momentsAbout(structure, sample, origins) };
    });
  }

  evaluate(parameters: Float64Array): number {
    const states: GroupState[] = [];
    for (const { structure, sample, plan, cases, moments } of this.groups) {
      setParameters(structure, parameters);
      const implied = imply(structure);
      const covariance = submatrix(implied.moments, structure.total, rowNumbers(structure.size));
      const evaluation = cases
        ? evaluateWithGaps(covariance, cases)
        : evaluateComplete(covariance, moments, sample.rows, this.model.design.hasMeans);
      if (!evaluation) return Infinity;
      const basis = basisOf(structure, plan, implied);
      states.push({ ...evaluation, structure, sample, plan, implied, basis, cases });
    }
    this.states = states;
    return -states.reduce((sum, { logLikelihood }) => sum + logLikelihood, 0) / this.rows;
  }

  gradient(): Float64Array {
    const gradient = new Float64Array(this.model.count);
    for (const state of this.states) {
      const { plan, basis, structure, sample } = state;
      const traces = cellTraces(plan, basis, residualOf(state), structure.size);
      for (const [a, { row }] of plan.cells.entries())
        gradient[row.parameter] -= (traces[a] * sample.rows) / this.rows;
    }
    return gradient;
  }

  /** The expected information per row, as if no cell were missing. */
  information(): Float64Array {
    const information = new Float64Array(this.model.count ** 2);
    for (const { plan, basis, precision, structure, sample } of this.states) {
      const gram = sandwich(basis, precision, structure.size);
      const sums = new Float64Array(plan.cells.length ** 2);
      addPairTraces(plan, gram, gram, sums);
      addToParameters(plan, sums, sample.rows / this.rows / 2, information);
    }
    return information;
  }
}

/** The derivatives' columns as one pattern of observed cells sees them. */
export class PatternView {
  /** The Gram matrix under the precision of the observed cells. */
  readonly gram: Float64Array;
  /** The columns' products with the row last projected. */
  readonly projection: Float64Array;
  /** The columns times the whole precision. */
  readonly weighted: Float64Array;
  private readonly width: number;
  private readonly size: number;
  private readonly precision: Float64Array;
  private readonly completeGram: Float64Array;
  private readonly block: Float64Array;
  private readonly lost: Float64Array;

  constructor({ basis, precision, structure }: Pick<GroupState, "basis" | "precision" | "structure">) {
    const { size } = structure;
    this.width = basis.length / size;
    this.size = size;
    this.precision = precision;
    this.weighted = multiplyTransposed(basis, precision, this.width, size, size);
    this.completeGram = multiplyTransposed(this.weighted, basis, this.width, this.width, size);
    this.gram = this.completeGram.slice();
    this.projection = new Float64Array(this.width);
    this.block = new Float64Array(size * size);
    this.lost = new Float64Array(this.width * size);
  }

  /** The observed cells' precision is the whole one less a term whose rank is the number of gaps. */
  select({ missing }: MissingPattern): void {
    const { width, size, gram, lost, block, weighted, completeGram } = this;
    const gaps = missing.length;
    choleskyInPlace(submatrix(this.precision, size, missing, block), gaps);
    for (let a = 0; a < width; a++) {
      for (let k = 0; k < gaps; k++) lost[a * gaps + k] = weighted[a * size + missing[k]];
      solveLower(block, gaps, lost.subarray(a * gaps));
      for (let b = 0; b <= a; b++) {
        let entry = completeGram[a * width + b];
        for (let k = 0; k < gaps; k++) entry -= lost[a * gaps + k] * lost[b * gaps + k];
        gram[a * width + b] = entry;
        gram[b * width + a] = entry;
      }
    }
  }

  project(columns: readonly Float64Array[], row: number): Float64Array {
    const { width, size, weighted, projection, block } = this;
    for (let j = 0; j < size; j++) block[j] = columns[j][row];
    for (let a = 0; a < width; a++) {
      let sum = 0;
      for (let j = 0; j < size; j++) sum += weighted[a * size + j] * block[j];
      projection[a] = sum;
    }
    return projection;
  }
}

function addPatternTerms(
  state: GroupState,
  { columns, patterns }: Cases,
  sums: Float64Array,
  progress: ProgressOptions,
): void {
  const view = new PatternView(state);
  const { gram, projection } = view;
  const width = projection.length;
  const second = new Float64Array(gram.length);
  const share = 1 / state.sample.rows;
  for (const [done, pattern] of patterns.entries()) {
    reportProgress(progress, "patterns of missing cells", done, patterns.length);
    view.select(pattern);
    addScaled(second.fill(0), gram, (-share * pattern.rows.length) / 2);
    for (const row of pattern.rows) {
      view.project(columns, row);
      for (let a = 0; a < width; a++) {
        const weight = share * projection[a];
        for (let b = 0; b < width; b++) second[a * width + b] += weight * projection[b];
      }
    }
    addPairTraces(state.plan, gram, second, sums);
  }
}

/** Minus the Hessian of the log-likelihood, per row: tr(W dΣa (WSW - W/2) dΣb) - ½ tr(Q d²Σ), with W = Σ⁻¹. */
export function observedInformation({ states, model, rows }: Likelihood): Float64Array {
  const information = new Float64Array(model.count ** 2);
  for (const state of states) {
    const { plan, basis, precision, structure, sample, implied, cases } = state;
    const sums = new Float64Array(plan.cells.length ** 2);
    const residual = residualOf(state);
    if (cases) addPatternTerms(state, cases, sums, model.design.settings);
    else {
      const gram = sandwich(basis, precision, structure.size);
      addPairTraces(plan, gram, addScaled(sandwich(basis, residual, structure.size), gram, 0.5), sums);
    }
    subtractCurvature(structure, plan, implied, residual, sums);
    addToParameters(plan, sums, sample.rows / rows, information);
  }
  return information;
}

const LOG_TWO_PI_E = 2.8378770664093453;

/** The maximum over all normal distributions, which needs no search. */
export function saturatedLogLikelihood(sample: GroupSample): number {
  const { rows, means, covariance, hasGaps } = sample;
  const observed = means.length;
  if (hasGaps) {
    const moments = momentsAbout({ observed, size: observed + 1 }, sample, means);
    return evaluateWithGaps(moments, casesOf(sample, means, true))?.logLikelihood ?? Number.NaN;
  }
  const factor = cholesky(covariance, observed, 0) ?? covariance;
  return (-rows / 2) * (observed * LOG_TWO_PI_E + choleskyLogDeterminant(factor, observed));
}
