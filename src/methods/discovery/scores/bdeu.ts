import { CausalError } from "../../../core/error.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { aNumber, optional, parseOptions } from "../../../core/schema.ts";
import { isMoments } from "../../../data/moments.ts";
import { countLevels, firstRows } from "../../../data/table/labels.ts";
import { missingField } from "../../../data/table/missing.ts";
import type { Data } from "../../../data/table/types.ts";
import { logGamma } from "../../../numeric/distributions/tails.ts";
import { categoriesOf } from "../../independence/blocks.ts";
import { type TestSample, testFields } from "../../independence/sample.ts";
import type { IndexedScore } from "./families.ts";
import {
  checkLevelCount,
  type DataScore,
  edgePenaltyField,
  type PreparedDataScore,
  publishScore,
  readScoredSample,
} from "./score.ts";

interface DiscreteScoreInput {
  /** Per variable, each row's level, from 0. */
  readonly codes: readonly Int32Array[];
  readonly levels: readonly number[];
  readonly sampleSize: number;
  readonly edgePenalty: number;
}

/** The rows grouped by their values on some variables. Only groups that occur are numbered. */
interface Strata {
  readonly ofRow: Int32Array;
  count: number;
}

/** The BDeu score (Heckerman, Geiger and Chickering 1995), over the distinct rows with their counts. */
class DiscreteScore implements IndexedScore {
  readonly size: number;
  private readonly input: DiscreteScoreInput;
  private readonly codes: readonly Int32Array[];
  private readonly weights: Int32Array;
  private readonly byParents: Strata;
  private readonly byFamily: Strata;
  /** The stratum of the parents to which each stratum of the family belongs. */
  private readonly parentStratum: Int32Array;
  private familyCells = new Int32Array(0);
  private parentCells = new Int32Array(0);

  constructor(input: DiscreteScoreInput) {
    this.input = input;
    this.size = input.codes.length;
    const distinct = emptyStrata(input.codes[0].length);
    for (const [variable, codes] of input.codes.entries())
      this.split(distinct, codes, input.levels[variable]);
    const representatives = firstRows(distinct.ofRow, distinct.count);
    this.weights = countLevels(distinct.ofRow, distinct.count);
    this.codes = input.codes.map((codes) => representatives.map((row) => codes[row]));
    this.byParents = emptyStrata(distinct.count);
    this.byFamily = emptyStrata(distinct.count);
    this.parentStratum = new Int32Array(distinct.count);
  }

  local(node: number, parents: readonly number[]): number {
    const settings = this.stratify(node, parents);
    return this.scoreWith(node, settings, -1) - this.input.edgePenalty * parents.length;
  }

  scanAdditions(node: number, parents: readonly number[], gains: Float64Array): void {
    const settings = this.stratify(node, parents);
    const base = this.scoreWith(node, settings, -1) + this.input.edgePenalty;
    for (let x = 0; x < this.size; x++)
      if (gains[x] !== 0) gains[x] = this.scoreWith(node, settings, x) - base;
  }

  /** Groups the rows by the parents and by the whole family, and returns how many settings the parents have. */
  private stratify(node: number, parents: readonly number[]): number {
    const { byParents, byFamily, codes, parentStratum } = this;
    const { levels } = this.input;
    let settings = 1;
    byParents.ofRow.fill(0);
    byParents.count = 1;
    for (const parent of parents) {
      this.split(byParents, codes[parent], levels[parent]);
      settings *= levels[parent];
    }
    byFamily.ofRow.set(byParents.ofRow);
    byFamily.count = byParents.count;
    this.split(byFamily, codes[node], levels[node]);
    for (let row = 0; row < parentStratum.length; row++)
      parentStratum[byFamily.ofRow[row]] = byParents.ofRow[row];
    return settings;
  }

  private split(strata: Strata, codes: Int32Array, levels: number): void {
    const { ofRow } = strata;
    this.familyCells = cleared(this.familyCells, strata.count * levels);
    const numbers = this.familyCells;
    let count = 0;
    for (let row = 0; row < ofRow.length; row++) {
      const cell = ofRow[row] * levels + codes[row];
      if (numbers[cell] === 0) numbers[cell] = ++count;
      ofRow[row] = numbers[cell] - 1;
    }
    strata.count = count;
  }

  /** The score of the stratified family with one more parent, or with none if `extra` is -1. */
  private scoreWith(node: number, settings: number, extra: number): number {
    const { byFamily, byParents, weights, parentStratum } = this;
    const { levels, sampleSize } = this.input;
    const span = extra < 0 ? 1 : levels[extra];
    const prior = sampleSize / (settings * span);
    if (!(prior / levels[node] > 0)) return -Infinity;
    this.familyCells = cleared(this.familyCells, byFamily.count * span);
    this.parentCells = cleared(this.parentCells, byParents.count * span);
    const { familyCells, parentCells } = this;
    const { ofRow } = byFamily;
    if (extra < 0) for (let row = 0; row < ofRow.length; row++) familyCells[ofRow[row]] += weights[row];
    else {
      const codes = this.codes[extra];
      for (let row = 0; row < ofRow.length; row++)
        familyCells[ofRow[row] * span + codes[row]] += weights[row];
    }
    for (let stratum = 0; stratum < byFamily.count; stratum++)
      for (let level = 0; level < span; level++)
        parentCells[parentStratum[stratum] * span + level] += familyCells[stratum * span + level];
    return (
      sumLogRising(familyCells, byFamily.count * span, prior / levels[node]) -
      sumLogRising(parentCells, byParents.count * span, prior)
    );
  }
}

function emptyStrata(rows: number): Strata {
  return { ofRow: new Int32Array(rows), count: 1 };
}

/** A buffer that starts with `length` zeros: the same one, if it is long enough. */
function cleared(buffer: Int32Array<ArrayBuffer>, length: number): Int32Array<ArrayBuffer> {
  return buffer.length < length ? new Int32Array(2 * length) : buffer.fill(0, 0, length);
}

/** The sum of ln Γ(prior + count) - ln Γ(prior) over the first `length` counts. */
function sumLogRising(counts: Int32Array, length: number, prior: number): number {
  const logPrior = Math.log(prior);
  const atOne = logGamma(prior + 1);
  let sum = 0;
  for (let cell = 0; cell < length; cell++) {
    const count = counts[cell];
    if (count > 0) sum += count === 1 ? logPrior : logPrior + logGamma(prior + count) - atOne;
  }
  return sum;
}

export interface BdeuScoreOptions extends ProgressOptions {
  /** The prior's equivalent sample size. Default 1. */
  readonly sampleSize?: number;
  /** Subtracted for each edge: the log odds against it before seeing the data. Default 0. */
  readonly edgePenalty?: number;
  /** The columns to use. Default: all. */
  readonly columns?: readonly string[];
  /** `"drop"` leaves out incomplete rows. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

export function prepareBdeu(sample: TestSample, sampleSize: number, edgePenalty: number): PreparedDataScore {
  const { names, nodes, rows, notes } = sample;
  const labels = sample.columns.map((column, index) => categoriesOf(column, names[index]));
  const levels = labels.map((column) => column.levels.length);
  for (const [index, name] of names.entries()) checkLevelCount(name, levels[index], rows);
  const codes = labels.map((column) => column.codes);
  const indexed = new DiscreteScore({ codes, levels, sampleSize, edgePenalty });
  return { method: "bdeu", names, nodes, indexed, rows, notes };
}

/**
 * Scores graphs of categories, for `ges` and `boss`. BDeu is the log marginal likelihood under a uniform Dirichlet
 * prior. Every column is read as categories, with the levels that occur: at most 100, and at most half the rows.
 *
 * @remarks
 * It needs 6 rows, and refuses a constant column. Unlike `bicScore` it fits causes that interact, and needs more rows
 * for that.
 *
 * @example
 * ```ts
 * ges(bdeuScore(students, { columns: ["track", "tutored", "passed"], sampleSize: 10 })).graph;
 * ```
 * @see Heckerman, Geiger and Chickering (1995), "Learning Bayesian networks", Machine Learning 20, 197–243.
 */
export function bdeuScore(data: Data, options: BdeuScoreOptions = {}): DataScore {
  const { sampleSize, edgePenalty } = parseOptions("bdeuScore", options, {
    sampleSize: optional(aNumber({ atLeast: 1e-6, atMost: 1e6 }), 1),
    ...edgePenaltyField(),
    ...testFields(),
    ...missingField(),
  });
  if (isMoments(data))
    throw new CausalError("wrong-type", "bdeuScore needs rows of categories, not moments. Use bicScore.");
  return publishScore(prepareBdeu(readScoredSample(data, options), sampleSize, edgePenalty));
}
