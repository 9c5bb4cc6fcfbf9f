// How a forecast reads its variables: the same way next term as this one, whatever is missing or new.

import { countLevels } from "../../data/table/labels.ts";
import { hasColumn, readLabels, rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { type Coding, centerWithin, codeColumns, learnCodings } from "../../model/frame.ts";
import { transformColumn } from "../../model/terms.ts";
import { hasMissing, observedValues } from "../../numeric/missing.ts";
import { clamp, extent, mean, quantile, standardDeviation } from "../../numeric/summary.ts";
import { mayShow, shownRange } from "../../view/privacy.ts";
import {
  FEWEST_FLAGGED,
  FEWEST_PER_NODE_LEVEL,
  FEWEST_PER_SIDE,
  FORECAST_LEVELS,
  MOST_NODE_LEVELS,
  RANGE_MARGIN,
} from "../policy.ts";

/** A column as it was in the study. */
interface FeatureColumn {
  readonly mean: number;
  readonly sd: number;
  readonly range: readonly [number, number];
}

export interface StudyFeature {
  readonly coding: Coding;
  /** A course, such as a module or a term, counts as average where it is new or not given. */
  readonly role?: "background" | "course" | null;
  /** One for a number, and one per level for a category. */
  readonly columns: readonly FeatureColumn[];
  readonly missingShare: number;
  /** Whether enough students lacked it for that to be a predictor itself, in one more column. */
  readonly flagsMissing: boolean;
  /** For a number, a hinge: a further column of how far it lies above its median, with that column's mean. */
  readonly bend: { readonly knot: number; readonly mean: number } | null;
}

export interface FeatureValues {
  /** As given, NaN where the cell is missing or its level is new. */
  readonly raw: Float64Array[];
  /** Centered, with gaps at the mean and values held to the study's range; then any hinge, and any flag for a gap. */
  readonly coded: Float64Array[];
}

function readRaw(data: Data, coding: Coding, role: StudyFeature["role"]): Float64Array[] {
  if (role === "course" && coding.type === "category" && !hasColumn(data, coding.name))
    return coding.levels.map(() => new Float64Array(rowCount(data)).fill(Number.NaN));
  return codeColumns(data, [coding], { everyLevel: true, unseen: "missing" }).columns;
}

function countEqual(values: Float64Array, wanted: number): number {
  let count = 0;
  for (let row = 0; row < values.length; row++) if (values[row] === wanted) count++;
  return count;
}

/**
 * A range that a saved model may hold. An end that five students share is exact. Any other is the mean of the five
 * outermost values, moved out by `margin` standard deviations, though not past 0 or past 1 if no value is.
 */
export function savedRange(values: Float64Array, margin = RANGE_MARGIN): [number, number] {
  const exact = extent(values);
  if (exact.every((end) => mayShow(countEqual(values, end)))) return exact;
  const [floor, ceiling] = [exact[0] >= 0 ? 0 : -Infinity, exact[0] >= 0 && exact[1] <= 1 ? 1 : Infinity];
  const isWhole = values.every(Number.isInteger);
  const shown = shownRange(values) ?? [mean(values), mean(values)];
  const [low, high] = shown.map((end, side) => {
    if (end === exact[side]) return end;
    const moved = clamp(end + (2 * side - 1) * margin * standardDeviation(values), floor, ceiling);
    return isWhole ? Math.round(moved) + 0 : moved;
  });
  return [low, high];
}

/** The levels that enough students have. The others count as missing, so that a model names none of them. */
function commonLevels(data: Data, name: string): Coding {
  const { codes, levels } = readLabels(data, name);
  const counts = countLevels(codes, levels.length);
  return { name, type: "category", levels: levels.filter((_, code) => mayShow(counts[code])) };
}

/** Whether enough students differ from the rest for a column's figures not to be theirs. */
function variesEnough(values: Float64Array): boolean {
  const middle = quantile(values, 0.5);
  return mayShow(values.length - countEqual(values, middle));
}

function learnHinge(values: Float64Array): StudyFeature["bend"] {
  const knot = quantile(values, 0.5);
  const [below, above] = [-1, 1].map(
    (side) => values.filter((value) => Math.sign(value - knot) === side).length,
  );
  return Math.min(below, above) < FEWEST_PER_SIDE
    ? null
    : { knot, mean: mean(transformColumn(values, { name: "hinge", knot })) };
}

/** The features of those of the named columns in which enough students differ. */
export function learnFeatures(
  data: Data,
  names: readonly string[],
  roleOf: (name: string) => StudyFeature["role"],
): StudyFeature[] {
  return names.flatMap((name) => {
    const role = roleOf(name);
    const learned = role === "course" ? undefined : learnCodings(data, [name])[0];
    const coding = learned?.type === "number" ? learned : commonLevels(data, name);
    const raw = readRaw(data, coding, role);
    const seen = raw.map(observedValues);
    if (!mayShow(seen[0]?.length) || (role === "course" && raw.length > 2 * MOST_NODE_LEVELS)) return [];
    const lacking = raw[0].length - seen[0].length;
    const flagsMissing = role !== "course" && lacking >= FEWEST_FLAGGED;
    const isConstant = seen.every((values) => standardDeviation(values) === 0);
    if (isConstant ? !flagsMissing : !seen.some(variesEnough)) return [];
    const columns = seen.map((values) => ({
      mean: mean(values),
      sd: standardDeviation(values),
      range: savedRange(values),
    }));
    return [
      {
        coding,
        role,
        columns,
        missingShare: flagsMissing ? lacking / raw[0].length : 0,
        flagsMissing,
        bend: coding.type === "number" ? learnHinge(seen[0]) : null,
      },
    ];
  });
}

export function readFeature(
  data: Data,
  { coding, role, columns, missingShare, flagsMissing, bend }: StudyFeature,
): FeatureValues {
  const raw = readRaw(data, coding, role);
  const coded = columns.map(({ mean: center, range }, j) => centerWithin(raw[j], center, range));
  if (bend) coded.push(centerWithin(raw[0], bend.knot + bend.mean, [bend.knot, columns[0].range[1]]));
  if (flagsMissing)
    coded.push(centerWithin(transformColumn(raw[0], { name: "missing" }), missingShare, [0, 1]));
  return { raw, coded };
}

export const widthOf = ({ columns, flagsMissing, bend }: StudyFeature): number =>
  columns.length + Number(Boolean(bend)) + Number(flagsMissing);

/** The sets of coded columns that a forecast uses only if they help: each hinge, and each category of many levels. */
export function optionalColumns(features: readonly StudyFeature[]): number[][] {
  let first = 0;
  return features.flatMap((feature) => {
    const [own, { columns, bend }] = [first, feature];
    first += widthOf(feature);
    if (bend) return [[own + 1]];
    return columns.length > 2 ? [columns.map((_, level) => own + level)] : [];
  });
}

/** For each row, the variance that its gaps add to a prediction beyond what the study's own gaps added on average. */
export function addedVariance(
  features: readonly StudyFeature[],
  values: readonly FeatureValues[],
  slopes: readonly number[],
  rows: number,
): Float64Array {
  const added = new Float64Array(rows);
  let first = 0;
  for (const [index, feature] of features.entries()) {
    const [raw] = values[index].raw;
    const hinged = feature.bend ? slopes[first + 1] / 2 : 0;
    const variance = feature.columns.reduce(
      (sum, { sd }, j) => sum + ((slopes[first + j] + hinged) * sd) ** 2,
      0,
    );
    first += widthOf(feature);
    // With a flag, the study's own errors already include such students.
    if (feature.flagsMissing || !hasMissing(raw)) continue;
    for (let row = 0; row < rows; row++) if (Number.isNaN(raw[row])) added[row] += variance;
  }
  return added;
}

/** The most levels with which a group is a predictor. */
export function mostForecastLevels({ rows, passFail }: { rows: number; passFail: boolean }): number {
  const { always, work, logisticSteps } = FORECAST_LEVELS;
  const affordable = Math.sqrt(work / rows / (passFail ? logisticSteps : 1));
  return Math.min(rows / FEWEST_PER_NODE_LEVEL, Math.max(always, affordable));
}
