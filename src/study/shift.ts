// How this term's students differ from those that a model was fitted to.
import type { Note } from "../core/note.ts";
import { listWords, quote, quoteAll, roundForText } from "../core/wording.ts";
import { observedValues } from "../numeric/missing.ts";
import { mean, standardDeviation } from "../numeric/summary.ts";
import type { FeatureValues, StudyFeature } from "./features.ts";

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

/** A shift must be this many standard deviations, and also this many standard errors. */
const LEAST_DISTANCE = 0.25;
const LEAST_Z = 3.5;
const LEAST_SPREAD_RATIO = 1.6;
const FEWEST_FOR_SPREAD = 100;

export function findShifts(
  { coding, columns, missingShare }: StudyFeature,
  { raw }: FeatureValues,
  rowsBefore: number,
): VariableShift[] {
  const hasMoved = (before: number, now: number, sd: number, rows: number) =>
    Math.abs(now - before) > sd * Math.max(LEAST_DISTANCE, LEAST_Z * Math.sqrt(1 / rows + 1 / rowsBefore));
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
    const isShift =
      rows >= FEWEST_FOR_SPREAD && Math.abs(Math.log(sd / before.sd)) > Math.log(LEAST_SPREAD_RATIO);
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
    ...(shifts.length > 0 ? [{ code: "distribution-shift", message }] : []),
    ...unseen.map(({ variable, levels }) => ({
      code: "unseen-levels",
      message: `The study has not seen ${quoteAll(levels)} in ${quote(variable)}, so those students are forecast as if it were missing.`,
    })),
  ];
}
