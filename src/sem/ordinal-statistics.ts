// What least squares fits for ordered data: each margin's estimates in turn, then the covariances below the diagonal.
import { CausalError } from "../core/error.ts";
import { addScaled } from "../numeric/matrix.ts";
import type { Model } from "./model.ts";
import {
  continuousMargin,
  type Margin,
  marginInfluence,
  orderedMargin,
  varianceOfMargin,
} from "./ordinal-margins.ts";
import { correlateMargins } from "./ordinal-pairs.ts";
import type { Row } from "./parameter-table.ts";
import type { Problem } from "./problem.ts";
import type { Sample } from "./sample.ts";
import { type Cell, cellOf, imply, type Structure, setCell } from "./structure.ts";

export interface Statistics {
  readonly sample: Sample;
  readonly margins: readonly Margin[];
  readonly values: Float64Array;
  /** For each statistic, each row's share of its error. */
  readonly influences: readonly Float64Array[];
  /** Of the dependent variables' responses, given the predictors. */
  readonly covariance: Float64Array;
}

const MAX_STATISTICS = 4000;
const MAX_CELLS = 1e8;

function checkSize(margins: readonly Margin[], rows: number): void {
  const count = margins.reduce((sum, { estimates }, index) => sum + estimates.length + index, 0);
  if (count <= MAX_STATISTICS && count * rows <= MAX_CELLS) return;
  const limits = `at most ${MAX_STATISTICS} thresholds, slopes and correlations, and ${MAX_CELLS} of these times rows`;
  throw new CausalError(
    "limit-exceeded",
    `An ordered model may have ${limits}; this has ${count} in ${rows} rows.`,
  );
}

export function sampleStatistics({ model, categories }: Problem, sample: Sample): Statistics {
  const { observed, predictors } = model.design.roles;
  const size = observed.length - predictors.length;
  const given = sample.columns.slice(size);
  const margins = observed.slice(0, size).map((name, j) => {
    const levels = categories.get(name);
    return levels
      ? orderedMargin(name, sample.columns[j], given, levels, sample.label)
      : continuousMargin(name, sample.columns[j], given);
  });
  checkSize(margins, sample.rows);
  const own = margins.map(marginInfluence);
  const values = margins.flatMap(({ estimates }) => [...estimates]);
  const influences = own.flat();
  const covariance = new Float64Array(size * size);
  for (let i = 0; i < size; i++) {
    covariance[i * size + i] = varianceOfMargin(margins[i]);
    for (let j = 0; j < i; j++) {
      const { rho, influence } = correlateMargins(margins[i], margins[j], [own[i], own[j]]);
      const scale = Math.sqrt(varianceOfMargin(margins[i]) * varianceOfMargin(margins[j]));
      if (scale !== 1) influence.set(influence.map((share) => share * scale));
      for (const k of [i, j].filter((side) => !margins[side].codes)) {
        addScaled(influence, own[k][own[k].length - 1], (rho * scale) / (2 * varianceOfMargin(margins[k])));
      }
      covariance[i * size + j] = rho * scale;
      covariance[j * size + i] = rho * scale;
      values.push(rho * scale);
      influences.push(influence);
    }
  }
  return { sample, margins, values: Float64Array.from(values), influences, covariance };
}

/**
 * The statistics that one group's model implies, in the delta parameterization: an ordered variable's response has
 * standard deviation 1 / its scale factor, and its residual variance is whatever that leaves.
 */
export class ImpliedStatistics {
  readonly structure: Structure;
  /** The number of dependent variables. */
  readonly size: number;
  /** Each dependent variable's thresholds in order; none if it is continuous. */
  readonly thresholds: readonly (readonly Row[])[];
  readonly residuals: readonly Cell[];
  /** Of all variables given the predictors, as last computed. */
  covariance: Float64Array = new Float64Array(0);
  means: Float64Array = new Float64Array(0);
  private readonly scales: readonly (Row | undefined)[];
  private readonly values = new Map<Row, number>();
  private readonly hasOrderedCauses: boolean;

  constructor({ design, structures, rows }: Model, group: number) {
    const { observed, predictors } = design.roles;
    const own = rows.filter((row) => row.group === group);
    const names = observed.slice(0, observed.length - predictors.length);
    const rank = ({ rhs }: Row) => Number(rhs.slice(1));
    this.structure = structures[group];
    this.size = names.length;
    this.thresholds = names.map((name) =>
      own.filter(({ lhs, op }) => lhs === name && op === "|").sort((a, b) => rank(a) - rank(b)),
    );
    this.scales = names.map((name) => own.find(({ lhs, op }) => lhs === name && op === "~*~"));
    this.residuals = this.structure.cells.filter(
      ({ isPath, target, source }) => !isPath && target === source && this.scales[target],
    );
    this.hasOrderedCauses =
      this.structure.hasLoop || this.structure.arrows.some(({ source }) => this.scales[source]);
  }

  set(row: Row, value: number): void {
    if (row.op === "|" || row.op === "~*~") this.values.set(row, value);
    else setCell(this.structure, cellOf(this.structure, row), value);
  }

  private read(row: Row | undefined): number {
    return row ? (this.values.get(row) ?? row.value) : 1;
  }

  /** Sets the residual variances that give each response its variance, and returns (I - A)⁻¹. */
  private balance(): Float64Array {
    const { structure, residuals, size } = this;
    const { total, observed, disturbances } = structure;
    for (const cell of residuals) setCell(structure, cell, 0);
    // A pass settles the variables whose ordered causes are settled.
    for (let pass = 0; ; pass++) {
      const given = disturbances.slice().fill(0, size * total, (observed + 1) * total);
      const { reach, moments } = imply(structure, given);
      let largest = 0;
      for (const { target } of residuals) {
        const gap = this.read(this.scales[target]) ** -2 - moments[target * (total + 1)];
        disturbances[target * (total + 1)] += gap;
        moments[target * (total + 1)] += gap;
        largest = Math.max(largest, Math.abs(gap));
      }
      this.covariance = moments;
      if (!this.hasOrderedCauses || largest < 1e-15 || pass > 100) return reach;
    }
  }

  compute(out: Float64Array): Float64Array {
    const reach = this.balance();
    const {
      size,
      covariance,
      structure: { total, observed, paths },
    } = this;
    const scales = this.scales.map((row) => this.read(row));
    this.means = new Float64Array(size);
    let at = 0;
    for (let i = 0; i < size; i++) {
      let mean = reach[i * total + observed];
      for (let x = size; x < observed; x++) mean -= reach[i * total + x] * paths[x * total + observed];
      this.means[i] = mean;
      for (const row of this.thresholds[i]) out[at++] = scales[i] * (this.read(row) - mean);
      if (!this.scales[i]) out[at++] = mean;
      for (let x = size; x < observed; x++) out[at++] = scales[i] * reach[i * total + x];
      if (!this.scales[i]) out[at++] = covariance[i * total + i];
    }
    for (let i = 0; i < size; i++)
      for (let j = 0; j < i; j++) out[at++] = scales[i] * scales[j] * covariance[i * total + j];
    return out;
  }
}
