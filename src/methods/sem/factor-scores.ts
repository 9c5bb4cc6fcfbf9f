// A student's most probable factor values: normal conditioning on the continuous variables, then Newton's method
// on the probit likelihood of the ordered ones.

import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { oneOf, optional, parseOptions, refuseDamaged } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { makeTable, numberColumn } from "../../data/table/build.ts";
import { checkHasRows, refuseMissing } from "../../data/table/missing.ts";
import { readNumbers, rowCount } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { codeColumns, codeLevels } from "../../model/frame.ts";
import { normalInterval } from "../../numeric/distributions/bivariate-normal.ts";
import { normalDensity } from "../../numeric/distributions/tails.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { cholesky, choleskyInverse, choleskySolve, submatrix } from "../../numeric/linalg/cholesky.ts";
import { addScaled, applyMatrix } from "../../numeric/linalg/matrix.ts";
import { missingPatterns } from "../../numeric/missing.ts";
import { denseLikelihood, maximize } from "../../numeric/optimize/maximize.ts";
import { dot } from "../../numeric/summary.ts";
import { checkSavedFit } from "./schema.ts";
import { createStructure, impliedCovariance, layoutOf } from "./structure.ts";
import { createRow } from "./syntax/parameter-table.ts";
import type { SemFit, SemGroup } from "./types.ts";

/** The regression of some variables on others. */
interface Conditional {
  readonly slopes: readonly Float64Array[];
  readonly covariance: Float64Array;
}

/** An ordered answer, whose standardized response less `slopes` times the factors lies between the bounds. */
interface Answer {
  readonly slopes: Float64Array;
  readonly lower: number;
  readonly upper: number;
}

function refuseImproper(): never {
  const message =
    "The fit implies a variance that is not positive, so it gives no factor scores. Mend the model first.";
  throw new CausalError("invalid-model", message);
}

function condition(
  covariance: Float64Array,
  targets: readonly number[],
  given: readonly number[],
): Conditional {
  const total = Math.sqrt(covariance.length);
  const factor = cholesky(submatrix(covariance, total, given), given.length) ?? refuseImproper();
  const shared = targets.map((target) => Float64Array.from(given, (j) => covariance[target * total + j]));
  const slopes = shared.map((values) => choleskySolve(factor, given.length, values.slice()));
  const count = targets.length;
  const rest = submatrix(covariance, total, targets).map(
    (value, at) => value - dot(slopes[Math.floor(at / count)], shared[at % count]),
  );
  return { slopes, covariance: rest };
}

function precisionOf({ covariance, slopes }: Conditional): Float64Array {
  return choleskyInverse(cholesky(covariance, slopes.length) ?? refuseImproper(), slopes.length);
}

/** ln P(lower < Z + shift < upper) at shift 0, with its derivative and minus its second derivative by the shift. */
function intervalLikelihood(
  lower: number,
  upper: number,
): [value: number, score: number, information: number] {
  const probability = normalInterval(lower, upper);
  if (probability > 1e-290) {
    const moment = (bound: number) => (Number.isFinite(bound) ? bound * normalDensity(bound) : 0);
    const score = (normalDensity(lower) - normalDensity(upper)) / probability;
    return [Math.log(probability), score, score * score + (moment(upper) - moment(lower)) / probability];
  }
  // So far out that the probability underflows, it is the density at the nearer bound over that bound (Mills' ratio).
  const bound = lower > 0 ? lower : upper;
  return [Math.log(normalDensity(0) / Math.abs(bound)) - (bound * bound) / 2, bound + 1 / bound, 1];
}

/** Finds a row's posterior mode. The log posterior is concave, with curvature at least the prior's. */
function createModeFinder(precision: Float64Array, count: number) {
  let given: { prior: Float64Array; answers: readonly Answer[] };
  const posterior = denseLikelihood(count, (factors, gradient, information) => {
    const offset = addScaled(given.prior.slice(), factors, -1);
    gradient.set(applyMatrix(precision, offset));
    information.set(precision);
    let logPosterior = -dot(offset, gradient) / 2;
    for (const { slopes, lower, upper } of given.answers) {
      const mean = dot(slopes, factors);
      const [value, score, weight] = intervalLikelihood(lower - mean, upper - mean);
      logPosterior += value;
      addScaled(gradient, slopes, score);
      for (let i = 0; i < count; i++)
        for (let j = 0; j <= i; j++) information[i * count + j] += weight * slopes[i] * slopes[j];
    }
    return logPosterior;
  });
  return (prior: Float64Array, answers: readonly Answer[]): Float64Array => {
    given = { prior, answers };
    const { coefficients, status } = maximize(posterior, prior);
    if (status === "converged") return coefficients;
    if (status === "singular") refuseImproper();
    throw new CausalError("not-converged", "A row's factor scores did not converge. Check its values.");
  };
}

const ROWS_PER_REPORT = 500;

export interface FactorScoreOptions extends ProgressOptions {
  /** `"ml"` scores a row from the cells that it has. Default `"ml"` if the fit used it, else `"error"`. */
  readonly missing?: "error" | "ml";
}

/** One group's implied distribution of all variables. */
interface Population {
  readonly factors: readonly number[];
  readonly means: Float64Array;
  readonly covariance: Float64Array;
  /** For each observed variable, the bounds of its categories; null if it is continuous. */
  readonly cuts: readonly (readonly number[] | null)[];
}

function populationOf(fit: SemFit, { label, means: sampleMeans }: SemGroup): Population {
  const rows = fit.parameters.flatMap(({ lhs, op, rhs, group, estimate }) =>
    op === ":=" || group !== label ? [] : [createRow({ lhs, op, rhs }, estimate)],
  );
  const hasMeans = rows.some(({ op }) => op === "~1");
  const structure = createStructure(layoutOf(fit.observed, fit.latent, hasMeans), rows);
  const { observed, size, total } = structure;
  const { effects, moments } = impliedCovariance(structure);
  const means = Float64Array.from({ length: total }, (_, i) =>
    hasMeans ? effects[i * total + observed] : (sampleMeans[i] ?? 0),
  );
  const cuts = fit.observed.map((name) => {
    const categories = lookUp(fit.ordered, name);
    const thresholds = rows.filter(({ lhs, op }) => lhs === name && op === "|").map(({ value }) => value);
    if (categories && thresholds.length !== categories.length - 1)
      refuseDamaged(`${quote(name)} lacks a threshold`);
    return categories ? [-Infinity, ...thresholds.sort((a, b) => a - b), Infinity] : null;
  });
  return { factors: fit.latent.map((_, k) => size + k), means, covariance: moments, cuts };
}

/** The observed variables, an ordered one as its category's number from 0. */
function readObserved({ observed, codings, ordered }: SemFit, data: Data): Float64Array[] {
  const coded = codeColumns(data, codings);
  return observed.map((name) => {
    const values = coded.columns[coded.names.indexOf(name)] ?? readNumbers(data, name);
    const categories = lookUp(ordered, name);
    if (!categories) return values;
    return values.map((value, row) => {
      if (Number.isNaN(value)) return value;
      if (categories.includes(value)) return categories.indexOf(value);
      const message = `Column ${quote(name)} has ${value} in row ${row + 1}, a category that the fit has not seen.`;
      throw new CausalError("unknown-level", message);
    });
  });
}

/** Scores the rows that have just the variables `present`. */
function createScorer(
  { factors, means, covariance, cuts }: Population,
  present: readonly number[],
  columns: readonly Float64Array[],
) {
  const continuous = present.filter((j) => !cuts[j]);
  const ordered = present.filter((j) => cuts[j]);
  const prior = condition(covariance, factors, continuous);
  const responses = ordered.length > 0 ? condition(covariance, ordered, [...factors, ...continuous]) : null;
  const count = factors.length;
  const findMode = responses && createModeFinder(precisionOf(prior), count);
  return (row: number): Float64Array => {
    const deviations = Float64Array.from(continuous, (j) => columns[j][row] - means[j]);
    const expected = Float64Array.from(prior.slopes, (slopes) => dot(slopes, deviations));
    const answers = responses?.slopes.map((slopes, k): Answer => {
      const j = ordered[k];
      const sd = Math.sqrt(responses.covariance[k * (ordered.length + 1)]) || refuseImproper();
      const center = means[j] + dot(slopes.subarray(count), deviations);
      const bound = (side: number) => ((cuts[j]?.[columns[j][row] + side] ?? 0) - center) / sd;
      return { slopes: slopes.slice(0, count).map((slope) => slope / sd), lower: bound(0), upper: bound(1) };
    });
    const mode = findMode && answers ? findMode(expected, answers) : expected;
    return mode.map((value, k) => value + means[factors[k]]);
  };
}

function readGroups({ group, groups }: SemFit, data: Data): Int32Array {
  if (typeof group !== "string") return new Int32Array(rowCount(data));
  const labels = groups.map(({ label }) => label ?? "");
  const codes = codeLevels(data, group, labels);
  return codes.includes(-1) ? refuseMissing(group, codes.indexOf(-1), "leave the row out") : codes;
}

/**
 * Scores each row on a model's factors, by their most probable values given its observed variables. As in
 * `lavPredict`, those are regression scores, or posterior modes with ordered indicators. The rows may be new, and the
 * fit may have been through JSON. A row that has none of the model's variables gets missing cells.
 *
 * @returns One column per factor, with the data's rows in order.
 * @example
 * ```ts
 * const fit = fitSem(students, "interest =~ q1 + q2 + q3");
 * toRows(factorScores(fit, students))[0].interest;
 * ```
 */
export function factorScores(
  fit: SemFit,
  data: Data,
  options: FactorScoreOptions = {},
): Table<Record<string, number | null>> {
  checkSavedFit(fit);
  const { missing } = parseOptions("factorScores", options, {
    missing: optional(oneOf("error", "ml"), fit.missing === "ml" ? "ml" : "error"),
    ...progressFields(),
  });
  if (fit.latent.length === 0)
    throw new CausalError("invalid-option", "The model has no factors to score. Define one with =~.");
  checkHasRows(rowCount(data));
  const all = readObserved(fit, data);
  for (const [j, values] of missing === "error" ? all.entries() : []) {
    if (values.includes(Number.NaN))
      refuseMissing(fit.observed[j], values.findIndex(Number.isNaN), 'pass missing: "ml"');
  }
  const groupOfRow = readGroups(fit, data);
  const scores = fit.latent.map(() => new Float64Array(groupOfRow.length).fill(Number.NaN));
  let done = 0;
  for (const [index, group] of fit.groups.entries()) {
    const population = populationOf(fit, group);
    const members = rowsWhere(groupOfRow.length, (row) => groupOfRow[row] === index);
    const columns = all.map((values) => gather(values, members));
    for (const { observed, rows } of missingPatterns(columns)) {
      if (observed.length === 0) continue;
      const score = createScorer(population, [...observed], columns);
      for (let at = 0; at < rows.length; at++, done++) {
        if (at % ROWS_PER_REPORT === 0) reportProgress(options, "scores", done, groupOfRow.length);
        for (const [k, value] of score(rows[at]).entries()) scores[k][members[rows[at]]] = value;
      }
    }
  }
  return makeTable(fit.latent, scores.map(numberColumn));
}
