// The gap between each level of a grouping and its reference level, as it is and among students who are otherwise alike.

import { attempt, CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { countLevels, type Labels } from "../../data/table/labels.ts";
import { type Contrast, createErrors } from "../../model/covariance.ts";
import { type FittedModel, fitModel } from "../../model/fitted.ts";
import { type GlmFit, linearPredictors } from "../../model/glm.ts";
import { type Estimate, estimateOf } from "../../model/inference.ts";
import { indicatorOf } from "../../model/terms.ts";
import { type Units, unitSums } from "../../model/units.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { holmAdjust } from "../../numeric/distributions/tails.ts";
import { rowsWhere } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { unitVector } from "../../numeric/linalg/matrix.ts";
import { clamp } from "../../numeric/summary.ts";

/** A group's mean outcome less that of the reference group. For a 0/1 outcome it is a difference of shares. */
export interface Gap extends Estimate {
  /** Whether it is significant at 5% after Holm's correction for all the gaps of its kind that are shown. */
  readonly clear: boolean;
}

export interface GroupLevel {
  /** One label for each column of `by`. */
  readonly labels: readonly string[];
  readonly rows: number;
  readonly mean: number;
  /** Null for the reference, and for a group of one row or in one cluster. */
  readonly raw: Gap | null;
  /** Against students of the reference who are like this group's in `adjustedFor`. Also null where there are none. */
  readonly adjusted: Gap | null;
  /** Whether it is too small to show without `individuals`, or would give away a group that is. */
  readonly withheld: boolean;
}

export interface GroupComparison {
  /** One column, or those that are crossed. */
  readonly by: readonly string[];
  readonly adjustedFor: readonly string[];
  /** The position in `levels` of the group that the others are compared with. */
  readonly reference: number;
  readonly levels: readonly GroupLevel[];
}

export interface GapProblem {
  readonly outcome: Float64Array;
  readonly passFail: boolean;
  readonly clusters: Units | undefined;
  readonly progress: ProgressOptions;
}

/** With fewer passes or fails than this, a group's residuals understate its error. */
const FEWEST_EVENTS = 5;

/** The mean change in the chance of the group's own students if they were of the reference, and its gradient. */
function standardize({ fit, columns }: FittedModel<GlmFit>, linear: Float64Array, position: number) {
  const members = rowsWhere(linear.length, (row) => columns[position][row] === 1);
  const bySlopes = new Float64Array(columns.length);
  let [estimate, byLevel] = [0, 0];
  for (const row of members) {
    const [own, other] = [sigmoid(linear[row]), sigmoid(linear[row] - fit.slopes[position])];
    const [ownSlope, otherSlope] = [own, other].map((chance) => (chance * (1 - chance)) / members.length);
    estimate += (own - other) / members.length;
    byLevel += ownSlope - otherSlope;
    for (let j = 0; j < columns.length; j++)
      bySlopes[j] += (ownSlope - otherSlope) * (columns[j][row] - fit.means[j]);
    bySlopes[position] += otherSlope;
  }
  return { estimate, contrast: { bySlopes, byLevel } satisfies Contrast };
}

/** Whether each level's range meets the reference's in every covariate. If not, no students of the two are alike. */
function findOverlap({ codes, levels }: Labels, reference: number, covariates: Columns): boolean[] {
  const meets = levels.map(() => true);
  for (const column of covariates) {
    const [least, most] = [Infinity, -Infinity].map((end) => new Float64Array(levels.length).fill(end));
    for (let row = 0; row < codes.length; row++) {
      least[codes[row]] = Math.min(least[codes[row]], column[row]);
      most[codes[row]] = Math.max(most[codes[row]], column[row]);
    }
    for (const level of levels.keys())
      meets[level] &&= least[level] <= most[reference] && least[reference] <= most[level];
  }
  return meets;
}

/** One for each level. Without covariates they are differences of means, with Welch's errors. */
function estimateGaps(
  { outcome, passFail, clusters, progress }: GapProblem,
  { codes, levels }: Labels,
  reference: number,
  covariates: Columns,
  smooth: (level: number) => { shift: number; se: number },
): (Gap | null)[] {
  const others = [...levels.keys()].filter((level) => level !== reference);
  const columns = [...covariates, ...others.map((level) => indicatorOf(codes, level))];
  const family = passFail && covariates.length > 0 ? "binomial" : "gaussian";
  const model = fitModel(columns, outcome, { family, shrinkIfSeparated: true });
  const linear = family === "binomial" ? linearPredictors(model.fit, columns, outcome.length) : undefined;
  const entangled = model.fit.dependencies.flatMap(({ column, on }) => [column, ...on]);
  const errorOf = createErrors(model, { se: covariates.length > 0 ? "hc3" : "hc2", clusters });
  return levels.map((_, level) => {
    reportProgress(progress, "gaps", level, levels.length);
    const position = covariates.length + others.indexOf(level);
    if (level === reference || entangled.includes(position) || model.residualDf < 1) return null;
    const { estimate, contrast } = linear
      ? standardize(model, linear, position)
      : {
          estimate: model.fit.slopes[position],
          contrast: { bySlopes: unitVector(columns.length, position) },
        };
    const error = attempt(() => errorOf(contrast, "a gap"));
    if (error instanceof CausalError) return null;
    const { shift, se } = smooth(level);
    const gap = estimateOf(estimate + shift, Math.max(error.intervalSe, se), error.df);
    const [low, high] = gap.interval.map((end) => (passFail ? clamp(end, -1, 1) : end));
    return { ...gap, estimate, interval: [low, high], clear: false };
  });
}

/** Whether each level has two rows or clusters, without which its error cannot be estimated. */
function findSpread({ codes, levels }: Labels, clusters: Units | undefined): boolean[] {
  const [firsts, isSpread] = [levels.map(() => -1), levels.map(() => false)];
  for (let row = 0; row < codes.length; row++) {
    const unit = clusters?.unitOfRow[row] ?? row;
    if (firsts[codes[row]] < 0) firsts[codes[row]] = unit;
    else if (firsts[codes[row]] !== unit) isSpread[codes[row]] = true;
  }
  return isSpread;
}

/** Every level must have a row. */
export function compareLevels(
  problem: GapProblem,
  groups: Labels,
  covariates: Columns,
  reference: number,
): Omit<GroupLevel, "labels" | "withheld">[] {
  const { codes, levels } = groups;
  const counts = countLevels(codes, levels.length);
  const totals = unitSums({ count: levels.length, unitOfRow: codes }, problem.outcome);
  // Where passes or fails are rare, intervals add one of each to both groups (Agresti and Caffo 2000).
  const smooth = (level: number) => {
    const isRare = (at: number) => Math.min(totals[at], counts[at] - totals[at]) < FEWEST_EVENTS;
    if (!problem.passFail || ![level, reference].some(isRare)) return { shift: 0, se: 0 };
    const [own, other] = [level, reference].map((at) => {
      const share = (totals[at] + 1) / (counts[at] + 2);
      return { shift: share - totals[at] / counts[at], variance: (share * (1 - share)) / (counts[at] + 2) };
    });
    return { shift: own.shift - other.shift, se: Math.sqrt(own.variance + other.variance) };
  };
  const isSpread = findSpread(groups, problem.clusters);
  const overlaps = findOverlap(groups, reference, covariates);
  const raw = estimateGaps(problem, groups, reference, [], smooth);
  const adjusted = covariates.length > 0 ? estimateGaps(problem, groups, reference, covariates, smooth) : [];
  return levels.map((_, level) => {
    const isKnown = isSpread[level] && isSpread[reference];
    return {
      rows: counts[level],
      mean: totals[level] / counts[level],
      raw: isKnown ? raw[level] : null,
      adjusted: isKnown && overlaps[level] ? (adjusted[level] ?? null) : null,
    };
  });
}

/** Sets `clear`, so that a long list of groups does not by itself yield a gap. */
export function markClearGaps(comparisons: readonly GroupComparison[]): GroupComparison[] {
  const shown = comparisons.flatMap(({ levels }) => levels.filter(({ withheld }) => !withheld));
  const clear = new Set(
    (["raw", "adjusted"] as const).flatMap((kind) => {
      const gaps = shown.flatMap((level) => level[kind] ?? []);
      const corrected = holmAdjust(gaps.map(({ pValue }) => pValue));
      return gaps.filter((_, at) => corrected[at] < 0.05);
    }),
  );
  const mark = (gap: Gap | null) => gap && { ...gap, clear: clear.has(gap) };
  return comparisons.map((comparison) => ({
    ...comparison,
    levels: comparison.levels.map((level) => ({
      ...level,
      raw: mark(level.raw),
      adjusted: mark(level.adjusted),
    })),
  }));
}
