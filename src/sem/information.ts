// The observed information and each row's score, summed pattern by pattern where cells are missing.
import { choleskyInPlace, solveLower, submatrix } from "../numeric/cholesky.ts";
import { addScaled } from "../numeric/matrix.ts";
import type { MissingPattern } from "../numeric/missing-patterns.ts";
import { multiplyTransposed } from "../numeric/product.ts";
import { addPairTraces, addToParameters, sandwich, subtractCurvature } from "./derivatives.ts";
import { type Cases, type GroupState, type Likelihood, residualOf } from "./likelihood.ts";

/** The derivatives' columns as one pattern of observed cells sees them. */
export class PatternView {
  /** The Gram matrix under the precision of the observed cells. */
  readonly gram: Float64Array;
  /** The columns' products with the row last projected. */
  readonly projection: Float64Array;
  /** The columns times the whole precision. */
  readonly pulled: Float64Array;
  private readonly width: number;
  private readonly size: number;
  private readonly precision: Float64Array;
  private readonly completeGram: Float64Array;
  private readonly block: Float64Array;
  private readonly lost: Float64Array;

  constructor({
    basis,
    precision,
    structure: { size },
  }: Pick<GroupState, "basis" | "precision" | "structure">) {
    this.width = basis.length / size;
    this.size = size;
    this.precision = precision;
    this.pulled = multiplyTransposed(basis, precision, this.width, size, size);
    this.completeGram = multiplyTransposed(this.pulled, basis, this.width, this.width, size);
    this.gram = this.completeGram.slice();
    this.projection = new Float64Array(this.width);
    this.block = new Float64Array(size * size);
    this.lost = new Float64Array(this.width * size);
  }

  /** The observed cells' precision is the whole one less a term whose rank is the number of gaps. */
  select({ missing }: MissingPattern): void {
    const { width, size, gram, lost, block, pulled, completeGram } = this;
    const gaps = missing.length;
    choleskyInPlace(submatrix(this.precision, size, missing, block), gaps);
    for (let a = 0; a < width; a++) {
      for (let k = 0; k < gaps; k++) lost[a * gaps + k] = pulled[a * size + missing[k]];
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
    const { width, size, pulled, projection, block } = this;
    for (let j = 0; j < size; j++) block[j] = columns[j][row];
    for (let a = 0; a < width; a++) {
      let sum = 0;
      for (let j = 0; j < size; j++) sum += pulled[a * size + j] * block[j];
      projection[a] = sum;
    }
    return projection;
  }
}

function addPatternTerms(state: GroupState, { columns, patterns }: Cases, sums: Float64Array): void {
  const view = new PatternView(state);
  const { gram, projection } = view;
  const width = projection.length;
  const second = new Float64Array(gram.length);
  const share = 1 / state.sample.rows;
  for (const pattern of patterns) {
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
    if (cases) addPatternTerms(state, cases, sums);
    else {
      const gram = sandwich(basis, precision, structure.size);
      addPairTraces(plan, gram, addScaled(sandwich(basis, residual, structure.size), gram, 0.5), sums);
    }
    subtractCurvature(structure, plan, implied, residual, sums);
    addToParameters(plan, sums, sample.rows / rows, information);
  }
  return information;
}
