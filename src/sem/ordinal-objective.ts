// Diagonally weighted least squares: each statistic's residual counts in units of its own standard error.

import { addScaled } from "../numeric/matrix.ts";
import { crossProducts } from "../numeric/product.ts";
import { dot } from "../numeric/summary.ts";
import { valueOfRow } from "./formulas.ts";
import type { Model } from "./model.ts";
import type { Objective } from "./optimize.ts";
import { ImpliedStatistics, type Statistics } from "./ordinal-statistics.ts";
import type { Row } from "./parameter-table.ts";
import { countRows } from "./sample.ts";
import { startValues } from "./start.ts";
import { cellOf } from "./structure.ts";

export interface WeightedGroup {
  readonly statistics: Statistics;
  readonly implied: ImpliedStatistics;
  readonly freeRows: readonly Row[];
  /** The square roots of the weights, such that the squared residuals add up to chi-square. */
  readonly weights: Float64Array;
  /** Weighted, at the parameters last evaluated. */
  readonly residuals: Float64Array;
}

/** Each statistic is at most quadratic in one parameter, loops aside, so central differences lose almost nothing. */
const RELATIVE_STEP = 1e-5;

/** Half of chi-square per row. */
export class WeightedSquares implements Objective {
  readonly model: Model;
  readonly groups: readonly WeightedGroup[];
  readonly rows: number;
  private parameters: Float64Array = new Float64Array(0);
  private cached: Float64Array[][] | null = null;

  constructor(model: Model, statistics: readonly Statistics[]) {
    this.model = model;
    this.rows = countRows(statistics.map(({ sample }) => sample));
    this.groups = statistics.map((own, group) => {
      const { rows } = own.sample;
      return {
        statistics: own,
        implied: new ImpliedStatistics(model, group),
        freeRows: model.rows.filter((row) => row.free && row.group === group),
        weights: Float64Array.from(own.influences, (shares) =>
          Math.sqrt((rows - 1) / rows / dot(shares, shares)),
        ),
        residuals: new Float64Array(own.values.length),
      };
    });
  }

  evaluate(parameters: Float64Array): number {
    [this.parameters, this.cached] = [parameters, null];
    let squares = 0;
    for (const { statistics, implied, freeRows, weights, residuals } of this.groups) {
      for (const row of freeRows) implied.set(row, parameters[row.parameter]);
      implied.compute(residuals);
      for (let k = 0; k < residuals.length; k++)
        residuals[k] = weights[k] * (statistics.values[k] - residuals[k]);
      squares += dot(residuals, residuals);
    }
    return Number.isFinite(squares) ? squares / (2 * this.rows) : Infinity;
  }

  /** The derivatives of a group's weighted statistics by each of some parameters, free or not. */
  differentiate(
    { statistics, implied, weights, residuals }: WeightedGroup,
    rows: readonly Row[],
  ): Float64Array[] {
    const { structure, covariance, size } = implied;
    const { total, observed } = structure;
    const deviation = (j: number) =>
      Math.sqrt(
        j >= size && j < observed
          ? statistics.sample.covariance[j * (observed + 1)]
          : Math.abs(covariance[j * (total + 1)]),
      ) || 1;
    const below = new Float64Array(residuals.length);
    const slopes = rows.map((row) => {
      const { isPath, target, source } = cellOf(structure, row);
      const unit =
        row.op === "|" || row.op === "~*~" ? 1 : deviation(target) * deviation(source) ** (isPath ? -1 : 1);
      const [value, step] = [valueOfRow(row, this.parameters), RELATIVE_STEP * unit];
      implied.set(row, value + step);
      const slope = implied.compute(new Float64Array(residuals.length));
      implied.set(row, value - step);
      implied.compute(below);
      implied.set(row, value);
      for (let k = 0; k < slope.length; k++) {
        const change = slope[k] - below[k];
        // Rounding must not pass for an effect of a parameter that has none.
        slope[k] = Math.abs(change) > 1e-14 * Math.abs(below[k]) ? (weights[k] * change) / (2 * step) : 0;
      }
      return slope;
    });
    implied.compute(below);
    return slopes;
  }

  /** For each group, a column of derivatives per free parameter. */
  jacobians(): Float64Array[][] {
    this.cached ??= this.groups.map((group) => {
      const columns = Array.from(this.parameters, () => new Float64Array(group.residuals.length));
      for (const [k, slope] of this.differentiate(group, group.freeRows).entries())
        addScaled(columns[group.freeRows[k].parameter], slope, 1);
      return columns;
    });
    return this.cached;
  }

  gradient(): Float64Array {
    const jacobians = this.jacobians();
    return this.parameters.map(
      (_, k) =>
        this.groups.reduce((sum, { residuals }, g) => sum - dot(jacobians[g][k], residuals), 0) / this.rows,
    );
  }

  information(): Float64Array {
    const information = new Float64Array(this.model.count ** 2);
    for (const columns of this.jacobians()) addScaled(information, crossProducts(columns), 1 / this.rows);
    return information;
  }

  start(boldness: number): Float64Array {
    const { observed } = this.model.layout;
    const moments = this.groups.map(({ statistics: { sample, margins, covariance: given } }) => {
      const size = margins.length;
      const covariance = sample.covariance.map((value, at) => {
        const [i, j] = [Math.floor(at / observed), at % observed];
        return i < size && j < size ? given[i * size + j] : i === j ? value : 0;
      });
      return {
        covariance,
        means: Float64Array.from(margins, ({ codes, estimates }) => (codes ? 0 : estimates[0])),
      };
    });
    const start = startValues(this.model, moments, boldness);
    for (const { implied, freeRows, statistics } of this.groups) {
      for (const row of freeRows) if (row.op === "~*~") start[row.parameter] = 1;
      for (const [j, rows] of implied.thresholds.entries()) {
        for (const [k, row] of rows.entries())
          if (row.free) start[row.parameter] = statistics.margins[j].estimates[k];
      }
    }
    return start;
  }
}
