// The gaps in a study's outcome between the groups of its background.

import type { Labels } from "../../data/table/labels.ts";
import { readColumn, readLabels } from "../../data/table/read.ts";
import { compareGrouping } from "../../methods/groups/compare.ts";
import { type GroupComparison, markClearGaps } from "../../methods/groups/gaps.ts";
import { UNRECORDED } from "../../methods/groups/words.ts";
import { FEWEST_CLUSTERS } from "../../model/covariance.ts";
import { codeColumns, learnCodings } from "../../model/frame.ts";
import { unitsByCode } from "../../model/units.ts";
import { gather } from "../../numeric/grouping.ts";
import { fillWithMean } from "../../numeric/missing.ts";
import type { Cohort } from "../measure/cohort.ts";
import type { Prepared } from "../measure/measure.ts";
import { pickCells } from "../measure/variables.ts";
import { MOST_NODE_LEVELS } from "../policy.ts";

/** More groups than this make a list that nobody reads. */
const MOST_GROUPS = 12;

const withUnrecorded = ({ codes, levels }: Labels): Labels =>
  codes.includes(-1)
    ? { codes: codes.map((code) => (code < 0 ? levels.length : code)), levels: [...levels, UNRECORDED] }
    : { codes, levels };

/** For each background column of labels or of two values, and each column of `by`, adjusted for the other background. */
export function findGaps(prepared: Prepared, cohort: Cohort, rows: Int32Array): GroupComparison[] {
  const { measured, population, spec, courses, copies } = prepared;
  const background = spec.background.filter((name) =>
    [...cohort.variables, ...cohort.groups].some((studied) => studied.name === name),
  );
  const adjusters = [...new Set([...background, ...(courses?.columns ?? [])])];
  const table = pickCells(measured.table, [...adjusters, ...spec.by].concat(spec.cluster ?? []), rows);
  const isLabeled = (name: string) => "codes" in readColumn(table, name);
  const countLevels = (name: string) => {
    const column = readColumn(table, name);
    return "codes" in column
      ? readLabels(table, name).levels.length
      : new Set(column.values.filter(Number.isFinite)).size;
  };
  const names = background.filter((name) => countLevels(name) <= (isLabeled(name) ? MOST_GROUPS : 2));
  const groupings = [...new Set([...names, ...spec.by])]
    .map((name) => {
      const labels = withUnrecorded(readLabels(table, name));
      // From the first of ordered levels, the widest gap is the whole gradient.
      const reference = spec.ordered.has(name) ? (spec.ordered.get(name) ?? labels.levels)[0] : undefined;
      return { name, reference, ...labels };
    })
    .filter(({ levels }) => levels.length > 1);
  if (groupings.length === 0) return [];
  // Whole numbers that the study took for codes have no slope.
  const isCodes = (name: string) =>
    !isLabeled(name) &&
    (cohort.groups.some((group) => group.name === name) ||
      cohort.variables.some((own) => own.name === name && own.levels));
  const covariates = new Map(
    adjusters
      .filter((name) =>
        isLabeled(name) ? countLevels(name) <= MOST_NODE_LEVELS : !isCodes(name) || countLevels(name) === 2,
      )
      .map((name) => [name, codeColumns(table, learnCodings(table, [name])).columns.map(fillWithMean)]),
  );
  const codes =
    spec.cluster === undefined
      ? copies && rows.map((row) => copies.unitOfRow[row])
      : readLabels(table, spec.cluster).codes;
  const clusters = codes && unitsByCode(codes);
  const problem = {
    outcome: gather(population.outcome, rows),
    passFail: population.passFail,
    progress: spec,
    clusters: clusters && clusters.count >= FEWEST_CLUSTERS ? clusters : undefined,
  };
  return markClearGaps(groupings.map((grouping) => compareGrouping(problem, [grouping], covariates)));
}
