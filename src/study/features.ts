// How a forecast reads its variables: the same way next term as this one, whatever is missing or new.
import { hasMissing, observedValues } from "../numeric/missing-patterns.ts";
import { clamp, extent, mean, standardDeviation } from "../numeric/summary.ts";
import { type Coding, learnCodings } from "../regression/coding.ts";
import { readLabels, readNumbers } from "../table/read.ts";
import type { Data } from "../table/types.ts";

/** A column as it was in the study. */
export interface FeatureColumn {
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
}

export interface FeatureValues {
  /** As given, NaN where the cell is missing or its level is new. */
  readonly raw: Float64Array[];
  /** Centered, with gaps at the mean and values held to the study's range; then any flag for a gap. */
  readonly coded: Float64Array[];
  readonly unseenLevels: string[];
}

const FEWEST_FLAGGED = 5;

function readRaw(data: Data, coding: Coding): Pick<FeatureValues, "raw" | "unseenLevels"> {
  if (coding.type === "number") return { raw: [readNumbers(data, coding.name)], unseenLevels: [] };
  const { codes, levels } = readLabels(data, coding.name);
  const positions = levels.map((level) => coding.levels.indexOf(level));
  const dummyOf = (position: number) =>
    Float64Array.from(codes, (code) =>
      positions[code] >= 0 ? Number(positions[code] === position) : Number.NaN,
    );
  return {
    raw: coding.levels.map((_, position) => dummyOf(position)),
    unseenLevels: levels.filter((_, code) => positions[code] < 0),
  };
}

/** The features of those of the named columns that have two values or more. */
export function learnFeatures(data: Data, names: readonly string[]): StudyFeature[] {
  return learnCodings(data, names).flatMap((coding) => {
    const { raw } = readRaw(data, coding);
    const seen = raw.map(observedValues);
    if (!(seen[0]?.length > 1)) return [];
    const lacking = raw[0].length - seen[0].length;
    const columns = seen.map((values) => ({
      mean: mean(values),
      sd: standardDeviation(values),
      range: extent(values),
    }));
    return [
      { coding, columns, missingShare: lacking / raw[0].length, flagsMissing: lacking >= FEWEST_FLAGGED },
    ];
  });
}

export function readFeature(
  data: Data,
  { coding, columns, missingShare, flagsMissing }: StudyFeature,
): FeatureValues {
  const { raw, unseenLevels } = readRaw(data, coding);
  const coded = columns.map(({ mean: center, range }, j) =>
    raw[j].map((value) => (Number.isNaN(value) ? 0 : clamp(value, ...range) - center)),
  );
  if (flagsMissing) coded.push(raw[0].map((value) => Number(Number.isNaN(value)) - missingShare));
  return { raw, coded, unseenLevels };
}

export const widthOf = ({ columns, flagsMissing }: StudyFeature): number =>
  columns.length + Number(flagsMissing);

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
    const spread = feature.columns.reduce((sum, { sd }, j) => sum + (slopes[first + j] * sd) ** 2, 0);
    first += widthOf(feature);
    // With a flag, the study's own errors already include such students.
    if (feature.flagsMissing || !hasMissing(raw)) continue;
    for (let row = 0; row < rows; row++) if (Number.isNaN(raw[row])) added[row] += spread;
  }
  return added;
}
