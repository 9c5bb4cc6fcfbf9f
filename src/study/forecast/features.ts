// How a forecast reads its variables: the same way next term as this one, whatever is missing or new.

import type { Note } from "../../core/note.ts";
import { noteIf } from "../../core/note.ts";
import { listWords, quote, quoteAll, roundForText } from "../../core/wording.ts";
import { readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { type Coding, centerWithin, codeColumns, learnCodings } from "../../model/frame.ts";
import { transformColumn } from "../../model/terms.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { hasMissing, observedValues } from "../../numeric/missing.ts";
import { extent, mean, quantile, standardDeviation } from "../../numeric/summary.ts";
import {
  FEWEST_FLAGGED,
  FEWEST_FOR_SD,
  FEWEST_PER_SIDE,
  LEAST_SD_RATIO,
  LEAST_SHIFT,
  LEAST_SHIFT_Z,
} from "../policy.ts";

/** A column as it was in the study. */
interface FeatureColumn {
  readonly mean: number;
  readonly sd: number;
  readonly range: readonly [number, number];
}

export interface StudyFeature {
  readonly coding: Coding;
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
  readonly unseenLevels: string[];
}

const readRaw = (data: Data, coding: Coding) =>
  codeColumns(data, [coding], { everyLevel: true, unseen: "missing" }).columns;

function learnHinge(values: Float64Array): StudyFeature["bend"] {
  const knot = quantile(values, 0.5);
  const [below, above] = [-1, 1].map(
    (side) => values.filter((value) => Math.sign(value - knot) === side).length,
  );
  return Math.min(below, above) < FEWEST_PER_SIDE
    ? null
    : { knot, mean: mean(transformColumn(values, { name: "hinge", knot })) };
}

/** The features of those of the named columns that have two values or more. */
export function learnFeatures(data: Data, names: readonly string[]): StudyFeature[] {
  return learnCodings(data, names).flatMap((coding) => {
    const raw = readRaw(data, coding);
    const seen = raw.map(observedValues);
    if (!(seen[0]?.length > 1)) return [];
    const lacking = raw[0].length - seen[0].length;
    const columns = seen.map((values) => ({
      mean: mean(values),
      sd: standardDeviation(values),
      range: extent(values),
    }));
    return [
      {
        coding,
        columns,
        missingShare: lacking / raw[0].length,
        flagsMissing: lacking >= FEWEST_FLAGGED,
        bend: coding.type === "number" ? learnHinge(seen[0]) : null,
      },
    ];
  });
}

export function readFeature(
  data: Data,
  { coding, columns, missingShare, flagsMissing, bend }: StudyFeature,
): FeatureValues {
  const raw = readRaw(data, coding);
  const coded = columns.map(({ mean: center, range }, j) => centerWithin(raw[j], center, range));
  if (bend) coded.push(centerWithin(raw[0], bend.knot + bend.mean, [bend.knot, columns[0].range[1]]));
  if (flagsMissing)
    coded.push(centerWithin(transformColumn(raw[0], { name: "missing" }), missingShare, [0, 1]));
  const unseenLevels =
    coding.type === "category"
      ? readLabels(data, coding.name).levels.filter((level) => !coding.levels.includes(level))
      : [];
  return { raw, coded, unseenLevels };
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

// How this term's students differ from those that a model was fitted to.

export interface VariableShift {
  readonly variable: string;
  /** What moved: the mean, the standard deviation, the share of one `level`, or the share with no value. */
  readonly measure: "mean" | "sd" | "level" | "missing";
  readonly level: string | null;
  readonly before: number;
  readonly now: number;
}

export interface UnseenLevels {
  readonly variable: string;
  readonly levels: readonly string[];
}

export function findShifts(
  { coding, columns, missingShare }: StudyFeature,
  raw: Columns,
  rowsBefore: number,
): VariableShift[] {
  const hasMoved = (before: number, now: number, sd: number, rows: number) =>
    Math.abs(now - before) > sd * Math.max(LEAST_SHIFT, LEAST_SHIFT_Z * Math.sqrt(1 / rows + 1 / rowsBefore));
  const shareSd = (a: number, b: number) => Math.sqrt(((a + b) / 2) * (1 - (a + b) / 2));
  const variable = coding.name;
  const seen = raw.map(observedValues);
  const rows = seen[0].length;
  const shifts = columns.flatMap((before, j): VariableShift[] => {
    if (rows === 0) return [];
    const now = mean(seen[j]);
    if (coding.type === "category") {
      const isShift = hasMoved(before.mean, now, shareSd(before.mean, now), rows);
      return isShift
        ? [{ variable, measure: "level", level: coding.levels[j], before: before.mean, now }]
        : [];
    }
    if (hasMoved(before.mean, now, before.sd, rows))
      return [{ variable, measure: "mean", level: null, before: before.mean, now }];
    const sd = standardDeviation(seen[j]);
    const isShift = rows >= FEWEST_FOR_SD && Math.abs(Math.log(sd / before.sd)) > Math.log(LEAST_SD_RATIO);
    return isShift ? [{ variable, measure: "sd", level: null, before: before.sd, now: sd }] : [];
  });
  const lacking = 1 - rows / raw[0].length;
  const lacksMore = hasMoved(missingShare, lacking, shareSd(missingShare, lacking), raw[0].length);
  return lacksMore
    ? [...shifts, { variable, measure: "missing", level: null, before: missingShare, now: lacking }]
    : shifts;
}

export function noteDifferences(shifts: readonly VariableShift[], unseen: readonly UnseenLevels[]): Note[] {
  const described = shifts.map(({ variable, measure, level, before, now }) => {
    const what = {
      mean: "mean",
      sd: "standard deviation",
      level: `share of ${quote(level)}`,
      missing: "share with no value",
    }[measure];
    return `${quote(variable)} (${what} ${roundForText(before, 3)} then, ${roundForText(now, 3)} now)`;
  });
  const message = `This term differs from the study, so forecasts may be off. Shifted: ${listWords(described, 20)}.`;
  return [
    ...noteIf(shifts.length > 0, "distribution-shift", message),
    ...unseen.map(({ variable, levels }) => ({
      code: "unseen-levels" as const,
      message: `The study has not seen ${quoteAll(levels)} in ${quote(variable)}, so those students are forecast as if it were missing.`,
    })),
  ];
}
