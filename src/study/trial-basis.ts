// What a study keeps of its course, so that a trial can be planned from it without the data.

import { attempt } from "../core/error.ts";
import { readLabels } from "../data/table/read.ts";
import { fitModel } from "../model/fitted.ts";
import { codeColumns, learnCodings } from "../model/frame.ts";
import { type Units, unitSums, unitsByCode } from "../model/units.ts";
import { Z_95 } from "../numeric/distributions/tails.ts";
import { gather } from "../numeric/grouping.ts";
import { fillWithMean, observedValues } from "../numeric/missing.ts";
import { clamp, dot, mean, standardDeviation } from "../numeric/summary.ts";
import { listUsable, type UsableEffect } from "./advise/rules.ts";
import type { FoundEffect } from "./estimate/effects.ts";
import type { Cohort } from "./measure/cohort.ts";
import type { Prepared } from "./measure/measure.ts";
import { pickCells } from "./measure/variables.ts";

/** How the outcome answers a change in one behavior. */
export interface BehaviorResponse {
  readonly variable: string;
  readonly level: string | null;
  /** What the first small step adds to the outcome, per unit, and its standard error. */
  readonly slope: number;
  readonly se: number;
  /** The outcome follows ln(offset + x). Null for a straight line. */
  readonly offset: number | null;
  /** The behavior's mean in each twentieth of the students, or of their stretches of time, and its extremes. */
  readonly values: readonly number[];
  readonly range: readonly [number, number];
  /** For a category, the share of students at its baseline; otherwise null. */
  readonly atBaseline: number | null;
}

/** Of all students who have an outcome, leavers included, as a trial would count them. */
export interface TrialBasis {
  readonly mean: number;
  readonly sd: number;
  /** The background, the slopes that it takes, and the share of the variance that it explains (adjusted R²). */
  readonly covariates: readonly string[];
  readonly slopes: number;
  readonly r2: number;
  readonly clusters: {
    readonly name: string;
    readonly count: number;
    /** The mean of their sizes, and its coefficient of variation. */
    readonly size: number;
    readonly sizeVariation: number;
    /** The intraclass correlation of the outcome, and of what the background leaves of it. */
    readonly icc: number;
    readonly residualIcc: number;
  } | null;
  /** The students enrolled, and the share of them who have no outcome. */
  readonly students: number;
  readonly attrition: number;
  /** The share who stayed, and their mean. Effects hold only for them. */
  readonly stayed: { readonly share: number; readonly mean: number };
  /** One for each effect whose interval excludes zero. */
  readonly responses: readonly BehaviorResponse[];
}

const BINS = 20;

/** From a one-way analysis of variance, for clusters of any sizes (Donner and Koval 1980). */
function intraclassCorrelation(values: Float64Array, clusters: Units, sizes: Float64Array): number {
  const [rows, center] = [values.length, mean(values)];
  const centered = values.map((value) => value - center);
  const sums = unitSums(clusters, centered);
  const squares = dot(
    sums,
    sums.map((total, g) => total / sizes[g]),
  );
  const between = squares / (clusters.count - 1);
  const within = (dot(centered, centered) - squares) / (rows - clusters.count);
  const size = (rows - dot(sizes, sizes) / rows) / (clusters.count - 1);
  return clamp((between - within) / (between + (size - 1) * within) || 0, 0, 1);
}

function responseOf(cohort: Cohort, found: FoundEffect, curved?: UsableEffect): BehaviorResponse {
  const { variable, level, estimate, interval } = found.effect;
  const { values } = cohort.variables[found.variable];
  const own = values[found.question.index];
  const offset = curved?.curve?.offset ?? null;
  const stretches = offset ? [...own].flatMap((value, row) => curved?.periodsOf(row) ?? value) : own;
  const sorted = observedValues(Float64Array.from(stretches)).sort();
  const edge = (bin: number) => Math.floor((bin * sorted.length) / BINS);
  return {
    variable,
    level,
    slope: curved ? curved.slope.estimate * curved.slope.scale : estimate,
    se: curved ? curved.slope.totalSe * curved.slope.scale : (interval[1] - interval[0]) / (2 * Z_95),
    offset,
    values: Array.from({ length: BINS }, (_, bin) =>
      mean(sorted.subarray(edge(bin), Math.max(edge(bin) + 1, edge(bin + 1)))),
    ),
    range: [sorted[0], sorted[sorted.length - 1]],
    atBaseline: level === null ? null : values.reduce((rest, dummy) => rest - mean(observedValues(dummy)), 1),
  };
}

/** @param usable - The effects that are advised, whose curves are known already. */
export function measureTrialBasis(
  { measured, population, stayed, spec }: Prepared,
  studied: Parameters<typeof listUsable>[0],
  usable: readonly UsableEffect[],
): TrialBasis {
  const { cohort, effects: found } = studied;
  const others = found.filter(({ effect }) => !usable.some((own) => own.effect === effect));
  const anyWay = new Map(others.map(({ variable }) => [variable, { direction: "any" } as const]));
  const curved = [...usable, ...listUsable({ ...studied, effects: others }, anyWay, spec)];
  const { rows, eligible } = population;
  const outcome = gather(population.outcome, rows);
  const background = cohort.variables.flatMap(({ role, name }) => (role === "background" ? name : []));
  const table = pickCells(measured.table, background.concat(spec.cluster ?? []), rows);
  // A column that only the study's own options make readable is of no use to the trial's analysis.
  const covariates = background.filter((name) => Array.isArray(attempt(() => learnCodings(table, [name]))));
  const { columns } = codeColumns(table, learnCodings(table, covariates));
  const { fit, residuals, residualDf } = fitModel(columns.map(fillWithMean), outcome);
  const sd = standardDeviation(outcome);
  const describeClusters = (name: string) => {
    const clusters = unitsByCode(readLabels(table, name).codes);
    const sizes = unitSums(
      clusters,
      outcome.map(() => 1),
    );
    return {
      name,
      count: clusters.count,
      size: eligible.length / clusters.count,
      sizeVariation: standardDeviation(sizes) / mean(sizes),
      icc: intraclassCorrelation(outcome, clusters, sizes),
      residualIcc: intraclassCorrelation(residuals, clusters, sizes),
    };
  };
  return {
    mean: mean(outcome),
    sd,
    covariates,
    slopes: rows.length - residualDf - 1,
    r2: Math.max(0, 1 - fit.residualSquares / residualDf / sd ** 2),
    clusters: spec.cluster === undefined ? null : describeClusters(spec.cluster),
    students: eligible.length,
    attrition: 1 - rows.length / eligible.length,
    stayed: { share: stayed.length / rows.length, mean: mean(gather(population.outcome, stayed)) },
    responses: found
      .filter(({ effect }) => effect.interval[0] * effect.interval[1] > 0)
      .map((entry) =>
        responseOf(
          cohort,
          entry,
          curved.find(({ effect }) => effect === entry.effect),
        ),
      ),
  };
}
