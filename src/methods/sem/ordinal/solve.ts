// WLSMV: diagonally weighted least squares, in which each statistic's residual counts in units of its own standard
// error, with sandwich errors and a test scaled and shifted to a chi-square's mean and variance
// (Asparouhov and Muthén 2010).

import type { ProgressOptions } from "../../../core/progress.ts";
import { reportProgress, rowReporter } from "../../../core/progress.ts";
import { unitSums } from "../../../model/units.ts";
import { standardDeviations } from "../../../numeric/covariance.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { submatrix } from "../../../numeric/linalg/cholesky.ts";
import { addScaled, stackRows } from "../../../numeric/linalg/matrix.ts";
import { crossProducts, multiplyTransposed } from "../../../numeric/linalg/product.ts";
import { dot, sum } from "../../../numeric/summary.ts";
import { valueOfRow } from "../formulas.ts";
import { compareMoments } from "../inference/goodness-of-fit.ts";
import { candidateRows, rankCandidates } from "../inference/modification.ts";
import { identifiedMetric, invertMetric } from "../metric.ts";
import { compileBaseline, type GroupSolution, type Model, type Solution } from "../model.ts";
import { chooseOrigins, fixPredictors, restoreOrigins } from "../origins.ts";
import type { Problem } from "../problem.ts";
import { clusterFactor, countRows, type GroupSample } from "../sample.ts";
import { findOptimum, type Objective, type Optimum, optimize } from "../search.ts";
import { startValues } from "../start.ts";
import { cellOf, sandwich, setParameters } from "../structure.ts";
import type { Row } from "../syntax/parameter-table.ts";
import type { SemModificationIndex } from "../types.ts";
import { ImpliedStatistics, type Statistics, sampleStatistics } from "./statistics.ts";

interface WeightedGroup {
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
class WeightedSquares implements Objective {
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

  start(shrinkage: number): Float64Array {
    const { observed } = this.model.layout;
    const moments = this.groups.map(({ statistics: { sample, margins, covariance: given } }) => {
      const size = margins.length;
      const covariance = sample.covariance.map((value, at) => {
        const [i, j] = [Math.floor(at / observed), at % observed];
        return i < size && j < size ? given[i * size + j] : i === j ? value : 0;
      });
      const means = Float64Array.from(margins, ({ codes, estimates }) => (codes ? 0 : estimates[0]));
      return { covariance, means };
    });
    const start = startValues(this.model, moments, shrinkage);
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

interface Fitted extends Pick<Solution, "covariance" | "freeParameters" | "test"> {
  readonly objective: WeightedSquares;
  readonly optimum: Optimum;
}

/** Γ, the covariance of one group's statistics, each in units of its weight. */
function weightedCovariance(
  { statistics: { influences, sample }, weights }: WeightedGroup,
  { clusters, model }: Problem,
): Float64Array {
  const { rows, clusters: codes } = sample;
  const sumWithin = (shares: Float64Array) =>
    codes && clusters ? unitSums({ count: clusters, unitOfRow: codes }, shares) : shares;
  const scale = (clusterFactor(clusters) * rows) / (rows - 1);
  const products = crossProducts(
    influences.map(sumWithin),
    undefined,
    undefined,
    rowReporter(model.design.settings, "standard errors", clusters ?? rows),
  );
  const count = weights.length;
  for (let i = 0; i < count; i++)
    for (let j = 0; j < count; j++) products[i * count + j] *= scale * weights[i] * weights[j];
  return products;
}

/** The sandwich, and the traces of UΓ and its square, where U projects away what the parameters can fit. */
function sandwichAndTraces(
  objective: WeightedSquares,
  gammas: readonly Float64Array[],
  inverse: Float64Array,
): [Float64Array, number, number] {
  const { count, design } = objective.model;
  const [middle, squared] = [new Float64Array(count * count), new Float64Array(count * count)];
  let [trace, squareTrace] = [0, 0];
  for (const [group, columns] of objective.jacobians().entries()) {
    const gamma = gammas[group];
    const size = Math.sqrt(gamma.length);
    const jacobian = stackRows(columns, size);
    reportProgress(design.settings, "standard errors", group, gammas.length);
    const weighted = multiplyTransposed(jacobian, gamma, count, size, size);
    addScaled(middle, multiplyTransposed(weighted, jacobian, count, count, size), 1);
    addScaled(squared, multiplyTransposed(weighted, weighted, count, count, size), 1);
    for (let k = 0; k < size; k++) trace += gamma[k * size + k];
    squareTrace += dot(gamma, gamma);
  }
  const covariance = count > 0 ? sandwich(inverse, middle, count) : middle;
  return [
    covariance,
    trace - dot(inverse, middle),
    squareTrace - 2 * dot(inverse, squared) + dot(covariance, middle),
  ];
}

function fitSquares(objective: WeightedSquares, gammas: readonly Float64Array[]): Fitted {
  const { model, rows, groups } = objective;
  const optimum = findOptimum(objective, model, (shrinkage) => objective.start(shrinkage));
  const metric = identifiedMetric(model, objective.information(), optimum.parameters);
  const inverse = invertMetric(metric).map((value) => value / rows);
  const [covariance, trace, squareTrace] = sandwichAndTraces(objective, gammas, inverse);
  const freeParameters = model.count - metric.duals.length;
  const df = sum(groups.map(({ residuals }) => residuals.length)) - freeParameters;
  const scalingFactor = Math.sqrt(squareTrace / df);
  const shift = df - trace / scalingFactor;
  const correction = { method: "scaledShifted" as const, scalingFactor, shift, expectedChiSquare: trace };
  const chiSquare = 2 * rows * optimum.value;
  const test = { chiSquare, df, correction: df > 0 && scalingFactor > 0 ? correction : null };
  return { objective, optimum, covariance, freeParameters, test };
}

/** The moments of the responses given the predictors, with each ordered one scaled to variance 1. */
function describeGroup({ statistics, implied, residuals }: WeightedGroup): GroupSolution {
  const { margins } = statistics;
  const size = margins.length;
  const raw = submatrix(implied.covariance, implied.structure.total, rowNumbers(size));
  const scales = margins.map(({ codes }, j) => (codes ? raw[j * size + j] ** -0.5 : 1));
  const covariance = raw.map((value, at) => value * scales[Math.floor(at / size)] * scales[at % size]);
  const means = implied.means.map((mean, j) => (margins[j].codes ? mean : margins[j].estimates[0]));
  const sample = { means, covariance: statistics.covariance };
  const compared = compareMoments(sample, { means: implied.means, covariance }, false);
  return { chiSquare: dot(residuals, residuals), ...compared };
}

function listModifications({ objective, optimum }: Fitted): SemModificationIndex[] {
  const { model, groups, rows } = objective;
  const jacobians = objective.jacobians();
  // A new path may break the causal order, so paths are tried in a copy of the model that assumes none.
  const structures = model.structures.map((structure) => ({ ...structure, hasLoop: true }));
  const statistics = groups.map((group) => group.statistics);
  const unordered = new WeightedSquares({ ...model, structures }, statistics);
  unordered.evaluate(optimum.parameters);
  const candidates = groups.flatMap((group, index) =>
    candidateRows(model, index).map((row, done, all) => {
      reportProgress(model.design.settings, "modification indices", done, all.length);
      const within = row.op === "~~" ? objective : unordered;
      const [slope] = within.differentiate(within.groups[index], [row]);
      const shared = Float64Array.from(jacobians[index], (column) => dot(column, slope));
      return { row, score: dot(slope, group.residuals), information: dot(slope, slope), shared };
    }),
  );
  const information = objective.information().map((value) => value * rows);
  const labels = statistics.map(({ sample }) => sample.label);
  return rankCandidates(
    candidates,
    identifiedMetric(model, information, optimum.parameters),
    labels,
    model.design.settings,
  );
}

/** Leaves the estimates in the structure, and the values that follow from them in the parameter table. */
function recordEstimates(
  { implied: { structure, residuals }, statistics }: WeightedGroup,
  parameters: Float64Array,
): void {
  setParameters(structure, parameters);
  for (const { row, target } of residuals) row.value = structure.disturbances[target * (structure.total + 1)];
  // Here alone, lavaan reports the predictors' covariances with divisor rows - 1.
  const { rows, means, covariance } = statistics.sample;
  const unbiased = covariance.map((value) => (value * rows) / (rows - 1));
  fixPredictors(structure, { rows, means, covariance: unbiased });
}

/** Least squares thresholds depend a little on the origin, so to agree with lavaan only far columns move. */
function farOrigins({ model, samples: [first] }: Problem): Float64Array {
  const deviations = standardDeviations(first.covariance, first.means.length);
  return chooseOrigins(model, first).map((origin, j) =>
    Math.abs(origin) > 100 * deviations[j] ? origin : 0,
  );
}

export function solveOrdinal(problem: Problem): Solution {
  const { model, clusters } = problem;
  const origins = farOrigins(problem);
  const fromOrigins = (sample: GroupSample, progress: ProgressOptions = {}) => {
    const columns = sample.columns.map((values, j) => values.map((value) => value - origins[j]));
    return sampleStatistics(problem, { ...sample, columns }, progress);
  };
  const statistics = problem.samples.map((sample) => fromOrigins(sample, model.design.settings));
  const objective = new WeightedSquares(model, statistics);
  const gammas = objective.groups.map((group) => weightedCovariance(group, problem));
  const fitted = fitSquares(objective, gammas);
  const { optimum, covariance, freeParameters, test } = fitted;
  const modificationIndices = model.design.settings.modificationIndices ? listModifications(fitted) : null;
  const parameters = restoreOrigins(model, origins, optimum.parameters, covariance);
  for (const group of objective.groups) recordEstimates(group, parameters);
  return {
    parameters,
    covariance,
    standardErrors: clusters === null ? "robust" : "clustered",
    iterations: optimum.iterations,
    freeParameters,
    test,
    baseline: fitSquares(new WeightedSquares(compileBaseline(model), statistics), gammas).test,
    logLikelihood: null,
    groups: objective.groups.map(describeGroup),
    modificationIndices,
    notes: [],
    refit(samples) {
      const resampled = new WeightedSquares(
        model,
        samples.map((sample) => fromOrigins(sample)),
      );
      const { status, parameters: found } = optimize(resampled, model.formulas, optimum.parameters, {});
      return status === "converged" ? restoreOrigins(model, origins, found) : null;
    },
  };
}
