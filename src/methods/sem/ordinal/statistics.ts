// What least squares fits for ordered data, in the sample and as the model implies it: each margin's estimates, then
// the covariances below the diagonal. Those are stage two of Muthén (1984): the polychoric, polyserial or Pearson
// correlations, with the margins held at their estimates (Olsson 1979; Olsson, Drasgow and Dorans 1982).

import { CausalError } from "../../../core/error.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { reportProgress } from "../../../core/progress.ts";
import { quoteAll } from "../../../core/wording.ts";
import { checkLimit } from "../../../data/table/limits.ts";
import {
  bivariateNormalDensity,
  bivariateNormalExcess,
  normalInterval,
} from "../../../numeric/distributions/bivariate-normal.ts";
import { normalDensity } from "../../../numeric/distributions/tails.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { addScaled } from "../../../numeric/linalg/matrix.ts";
import { findRoot } from "../../../numeric/optimize/find-root.ts";
import { dot } from "../../../numeric/summary.ts";
import type { Model } from "../model.ts";
import type { Problem } from "../problem.ts";
import type { GroupSample } from "../sample.ts";
import { type Cell, cellOf, imply, type Structure, setCell } from "../structure.ts";
import { dependentVariables, type Row } from "../syntax/parameter-table.ts";
import {
  addChained,
  continuousMargin,
  type Margin,
  marginInfluence,
  orderedMargin,
  varianceOfMargin,
} from "./margins.ts";

/** Rows with the same bounds share their likelihood. With predictors or a continuous margin, each row is a cell. */
interface CrossTable {
  readonly cellOfRow: Int32Array;
  readonly counts: Float64Array;
  /** For each cell, a row with its bounds on the first margin, and one for the second. */
  readonly firstRows: Int32Array;
  readonly secondRows: Int32Array;
}

/** A row's log-likelihood differentiated by the correlation, then by each margin's upper and lower bound. */
type Slopes = [rho: number, number, number, number, number];
type RowSlopes = (a: Margin, i: number, b: Margin, j: number, rho: number, isFull: boolean) => Slopes;

const LARGEST_CORRELATION = 0.999;
const SMALLEST_PROBABILITY = 1e-15;

const pearsonSlopes: RowSlopes = (a, i, b, j, rho) => {
  const [x, y, rest] = [a.upper[i], b.upper[j], 1 - rho * rho];
  const byRho = (rho + x * y) / rest - (rho * (x * x - 2 * rho * x * y + y * y)) / rest ** 2;
  return [byRho, (rho * y - x) / rest, 1, (rho * x - y) / rest, 1];
};

/** The first margin is the continuous one. */
const polyserialSlopes: RowSlopes = (a, i, b, j, rho) => {
  const [z, sd] = [a.upper[i], Math.sqrt(1 - rho * rho)];
  const [lower, upper] = [(b.lower[j] - rho * z) / sd, (b.upper[j] - rho * z) / sd];
  const scale = sd * Math.max(1e-300, normalInterval(lower, upper));
  const [byUpper, byLower] = [normalDensity(upper) / scale, -normalDensity(lower) / scale];
  const byRho = (slope: number, bound: number) => (slope === 0 ? 0 : slope * ((rho * bound) / sd - z));
  return [byRho(byUpper, upper) + byRho(byLower, lower), -z - rho * (byUpper + byLower), 1, byUpper, byLower];
};

const polychoricSlopes: RowSlopes = (a, i, b, j, rho, isFull) => {
  const [x0, x1, y0, y1] = [a.lower[i], a.upper[i], b.lower[j], b.upper[j]];
  const overCorners = (at: typeof bivariateNormalDensity) =>
    at(x1, y1, rho) - at(x0, y1, rho) - at(x1, y0, rho) + at(x0, y0, rho);
  const probability = Math.max(
    SMALLEST_PROBABILITY,
    normalInterval(x0, x1) * normalInterval(y0, y1) + overCorners(bivariateNormalExcess),
  );
  const sd = Math.sqrt(1 - rho * rho);
  const alongEdge = (at: number, from: number, to: number) =>
    isFull && Number.isFinite(at)
      ? (normalDensity(at) * normalInterval((from - rho * at) / sd, (to - rho * at) / sd)) / probability
      : 0;
  const byRho = overCorners(bivariateNormalDensity) / probability;
  return [
    byRho,
    alongEdge(x1, y0, y1),
    -alongEdge(x0, y0, y1),
    alongEdge(y1, x0, x1),
    -alongEdge(y0, x0, x1),
  ];
};

function crossTabulate(a: Margin, b: Margin): CrossTable {
  const [first, second] = [a.codes, b.codes];
  if (!first || !second || a.predictors.length > 0) {
    const rows = rowNumbers(a.upper.length);
    const counts = new Float64Array(rows.length).fill(1);
    return { cellOfRow: rows, counts, firstRows: rows, secondRows: rows };
  }
  const width = b.firstSlope + 1;
  const counts = new Float64Array((a.firstSlope + 1) * width);
  const cellOfRow = new Int32Array(first.length);
  for (let row = 0; row < first.length; row++) {
    cellOfRow[row] = first[row] * width + second[row];
    counts[cellOfRow[row]]++;
  }
  const firstRows = Int32Array.from(counts, (_, cell) => first.indexOf(Math.floor(cell / width)));
  const secondRows = Int32Array.from(counts, (_, cell) => second.indexOf(cell % width));
  return { cellOfRow, counts, firstRows, secondRows };
}

/** An empty cell in a 2 x 2 table would put the correlation at ±1. As in lavaan, half a row moves there, keeping the margins. */
function withoutEmptyCell({ counts, cellOfRow }: CrossTable): Float64Array {
  const empty = counts.length === 4 && cellOfRow.length > 4 ? counts.indexOf(0) : -1;
  return empty < 0
    ? counts
    : counts.map((count, cell) => count + (cell === empty || cell === 3 - empty ? 0.5 : -0.5));
}

/** The root of the score. Near ±1, which is approached only by halves, rare cells' probabilities vanish in rounding. */
function solveCorrelation(slopesAt: (cell: number, rho: number) => Slopes, counts: Float64Array): number {
  const negativeScore = (rho: number): number | [number, number] => {
    let [score, squares] = [0, 0];
    for (let cell = 0; cell < counts.length; cell++) {
      const slope = counts[cell] > 0 ? slopesAt(cell, rho)[0] : 0;
      score += counts[cell] * slope;
      squares += counts[cell] * slope * slope;
    }
    // The squared scores estimate the information for the first step; secants do better after it.
    return rho === 0 ? [-score, squares] : -score;
  };
  return findRoot(negativeScore, -LARGEST_CORRELATION, LARGEST_CORRELATION, { tolerance: 1e-11 });
}

interface Correlation {
  readonly rho: number;
  /** Each row's share of its error, allowing for the margins' errors. */
  readonly influence: Float64Array;
}

/** @param influences - Of each margin's estimates. */
function correlateMargins(
  a: Margin,
  b: Margin,
  influences: readonly (readonly Float64Array[])[],
): Correlation {
  if (a.codes && !b.codes) return correlateMargins(b, a, [influences[1], influences[0]]);
  const rowSlopes = a.codes ? polychoricSlopes : b.codes ? polyserialSlopes : pearsonSlopes;
  const table = crossTabulate(a, b);
  const { cellOfRow, counts, firstRows, secondRows } = table;
  const slopesAt = (cell: number, rho: number, isFull = false) =>
    rowSlopes(a, firstRows[cell], b, secondRows[cell], rho, isFull);
  const rho = b.codes
    ? solveCorrelation(slopesAt, withoutEmptyCell(table))
    : dot(a.upper, b.upper) / cellOfRow.length;
  if (b.codes && Math.abs(rho) > LARGEST_CORRELATION - 1e-6) {
    const message = `The responses behind ${quoteAll([a.name, b.name])} are perfectly correlated. Leave one out, or add them up.`;
    throw new CausalError("dependent-columns", message);
  }
  const shared = [a, b].map(({ estimates }) => new Float64Array(estimates.length));
  const scores = counts.map((count, cell) => {
    if (count === 0) return 0;
    const [score, ...byBounds] = slopesAt(cell, rho, true);
    addChained(a, firstRows[cell], count * score * byBounds[0], count * score * byBounds[1], shared[0]);
    addChained(b, secondRows[cell], count * score * byBounds[2], count * score * byBounds[3], shared[1]);
    return score;
  });
  const information = scores.reduce((total, score, cell) => total + counts[cell] * score * score, 0);
  const influence = new Float64Array(cellOfRow.length);
  for (let row = 0; row < influence.length; row++) influence[row] = scores[cellOfRow[row]] / information;
  for (const [side, columns] of influences.entries()) {
    for (const [k, column] of columns.entries()) addScaled(influence, column, -shared[side][k] / information);
  }
  return { rho, influence };
}

export interface Statistics {
  readonly sample: GroupSample;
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
  const most = Math.min(MAX_STATISTICS, Math.floor(MAX_CELLS / rows));
  const what = `thresholds, slopes and correlations for an ordered model of ${rows} rows`;
  checkLimit(count, most, what, `This has ${count}. Use fewer variables.`);
}

export function sampleStatistics(
  { model, categories }: Problem,
  sample: GroupSample,
  progress: ProgressOptions,
): Statistics {
  const names = dependentVariables(model.design.roles);
  const size = names.length;
  const given = sample.columns.slice(size);
  const margins = names.map((name, j) => {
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
    reportProgress(progress, "correlations", i, size);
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
    const own = rows.filter((row) => row.group === group);
    const names = dependentVariables(design.roles);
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
      const { effects, moments } = imply(structure, given);
      let largest = 0;
      for (const { target } of residuals) {
        const gap = this.read(this.scales[target]) ** -2 - moments[target * (total + 1)];
        disturbances[target * (total + 1)] += gap;
        moments[target * (total + 1)] += gap;
        largest = Math.max(largest, Math.abs(gap));
      }
      this.covariance = moments;
      if (!this.hasOrderedCauses || largest < 1e-15 || pass > 100) return effects;
    }
  }

  compute(out: Float64Array): Float64Array {
    const effects = this.balance();
    const { size, covariance } = this;
    const { total, observed, paths } = this.structure;
    const scales = this.scales.map((row) => this.read(row));
    this.means = new Float64Array(size);
    let at = 0;
    for (let i = 0; i < size; i++) {
      let mean = effects[i * total + observed];
      for (let x = size; x < observed; x++) mean -= effects[i * total + x] * paths[x * total + observed];
      this.means[i] = mean;
      for (const row of this.thresholds[i]) out[at++] = scales[i] * (this.read(row) - mean);
      if (!this.scales[i]) out[at++] = mean;
      for (let x = size; x < observed; x++) out[at++] = scales[i] * effects[i * total + x];
      if (!this.scales[i]) out[at++] = covariance[i * total + i];
    }
    for (let i = 0; i < size; i++)
      for (let j = 0; j < i; j++) out[at++] = scales[i] * scales[j] * covariance[i * total + j];
    return out;
  }
}
