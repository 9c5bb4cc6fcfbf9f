// Who benefits: a supported effect within each level of a column, and within each course.

import { attempt, CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";
import { combineLabels, keyName } from "../../data/table/keys.ts";
import type { Labels } from "../../data/table/labels.ts";
import { findColumn, readLabels } from "../../data/table/read.ts";
import { type PooledEffect, poolConservatively } from "../../methods/groups/pool.ts";
import { FEWEST_CLUSTERS } from "../../model/covariance.ts";
import { MOST_SUBGROUPS, testEqualEstimates } from "../../model/heterogeneity.ts";
import { type Estimate, estimateOf } from "../../model/inference.ts";
import { gather, groupRows } from "../../numeric/grouping.ts";
import { mean } from "../../numeric/summary.ts";
import type { Cohort } from "../measure/cohort.ts";
import type { Prepared } from "../measure/measure.ts";
import { pickCells } from "../measure/variables.ts";
import { FEWEST_IN_COURSE, FEWEST_STUDENTS } from "../policy.ts";
import { scaleSlope } from "./comparison.ts";
import type { FoundEffect } from "./effects.ts";
import type { Regressions } from "./regressions.ts";

/** One effect, estimated anew among the students of each level. */
export interface EffectByGroup {
  /** As in the `StudyEffect`. */
  readonly variable: string;
  readonly level: string | null;
  /** The column whose levels are compared. */
  readonly by: string;
  /** A group is left out if it has under 20 students, or the behavior does not vary in it. */
  readonly groups: readonly (Estimate & {
    readonly group: string;
    readonly rows: number;
    /** Their mean outcome. */
    readonly mean: number;
  })[];
  /** For the hypothesis that the effect is the same in all. Null with one group, or too few clusters. */
  readonly pValue: number | null;
}

/** Whether a finding holds across courses or terms, which are its `groups`. */
export interface EffectAcrossCourses extends EffectByGroup {
  /** The mean of the courses' effects, with the variance between them and the range to expect in a new course. */
  readonly pooled: Estimate & Pick<PooledEffect, "tau2" | "prediction">;
}

/** Refuses a column of `by` that has too many levels, or that the behavior may have changed. */
export function checkSubgroups({ measured, population, spec }: Prepared): void {
  for (const name of spec.by) {
    const { levels } = readLabels(measured.table, name);
    const role = population.reads.includes(findColumn(measured.table, name) ?? name)
      ? "outcome"
      : measured.variables.find((variable) => variable.name === name)?.role;
    if (role === "outcome" || role === "behavior" || role === "laterMark") {
      throw new CausalError(
        "invalid-option",
        `by has ${quote(name)}, which behavior may change, so its groups cannot be compared. Use what students brought with them.`,
      );
    }
    if (levels.length > MOST_SUBGROUPS) {
      throw new CausalError(
        "limit-exceeded",
        `${quote(name)} has ${levels.length} values, and by takes at most ${MOST_SUBGROUPS}. Cut it into levels.`,
      );
    }
  }
}

/** @param labels - For the cohort's students. */
function estimateByGroup(
  cohort: Cohort,
  regressions: Regressions,
  { effect, question, within }: FoundEffect,
  by: string,
  { codes, levels }: Labels,
  progress: ProgressOptions,
): EffectByGroup {
  const { starts, rows } = groupRows(codes, levels.length);
  const parts = levels.flatMap((group, code) => {
    const own = rows.subarray(starts[code], starts[code + 1]);
    if (own.length < FEWEST_STUDENTS) return [];
    reportProgress(progress, "groups", code, levels.length);
    const slope = attempt(() => (within ? within.slopeAmong(own) : regressions.slopeAmong(question, own)));
    if (slope instanceof CausalError || !(slope.intervalSe > 0)) return [];
    const ids = [...new Set(own.map((row) => cohort.units.unitOfRow[row]))].sort((a, b) => a - b);
    return [
      {
        group,
        rows: own.length,
        average: mean(gather(regressions.comparison.outcome, own)),
        ids,
        ...scaleSlope(slope, slope.scale),
      },
    ];
  });
  const sharesClusters =
    cohort.isClustered && !within && parts.every(({ ids }) => ids.length >= FEWEST_CLUSTERS);
  return {
    variable: effect.variable,
    level: effect.level,
    by,
    groups: parts.map(({ group, rows: count, average, estimate, totalSe, df }) => ({
      group,
      rows: count,
      mean: average,
      ...estimateOf(estimate, totalSe, df),
    })),
    pValue: testEqualEstimates(parts, sharesClusters ? cohort.units.count : undefined) ?? null,
  };
}

export function estimateSubgroups(
  cohort: Cohort,
  regressions: Regressions,
  supported: readonly FoundEffect[],
  { measured, spec }: Prepared,
): EffectByGroup[] {
  const table = pickCells(measured.table, spec.by, cohort.rosterRows);
  return supported.flatMap((found) =>
    spec.by.map((by) => estimateByGroup(cohort, regressions, found, by, readLabels(table, by), spec)),
  );
}

/** The courses of the key, or else clusters as large as courses. */
function nameCourses({ groups, rows }: Cohort, { courses, spec }: Prepared): readonly string[] {
  if (courses) return courses.columns;
  const clusters = groups.find(({ name }) => name === spec.cluster);
  return clusters && clusters.count * FEWEST_IN_COURSE <= rows ? clusters.columns : [];
}

export function compareCourses(
  cohort: Cohort,
  regressions: Regressions,
  supported: readonly FoundEffect[],
  prepared: Prepared,
): EffectAcrossCourses[] {
  const columns = nameCourses(cohort, prepared);
  if (columns.length === 0) return [];
  const table = pickCells(prepared.measured.table, columns, cohort.rosterRows);
  const labels = combineLabels(columns.map((name) => readLabels(table, name)));
  return supported.flatMap((found) => {
    const byCourse = estimateByGroup(cohort, regressions, found, keyName(columns), labels, prepared.spec);
    if (byCourse.groups.length < 2) return [];
    const { estimate, se, df, interval, pValue, tau2, prediction } = poolConservatively({
      effects: Float64Array.from(byCourse.groups, (course) => course.estimate),
      variances: Float64Array.from(byCourse.groups, (course) => course.se ** 2),
    });
    return [{ ...byCourse, pooled: { estimate, se, df, interval, pValue, tau2, prediction } }];
  });
}
