// What worsens each student's forecast.

import { signOf } from "../advise/goal.ts";
import { ORDINARY } from "../policy.ts";
import { readFeature, type StudyFeature } from "./features.ts";
import type { Forecasts } from "./forecaster.ts";
import type { StudyModel } from "./model.ts";
import { evaluateEquation } from "./ridge.ts";

/** A variable that worsens one student's forecast, compared with the study's average student. */
export interface RiskDriver {
  readonly variable: string;
  /** What it adds to the forecast; for a pass/fail outcome, to the log-odds of a 1. */
  readonly amount: number;
  /** How the student's value differs from the study's average; null for a category. */
  readonly side: "low" | "high" | "missing" | null;
  /** The student's value and the study's average; null for a category, and the value where it is missing. */
  readonly value: number | null;
  readonly average: number | null;
  /** Whether the study supports it as a cause. Otherwise it only predicts. */
  readonly supported: boolean;
  /** Whether it is background, which a list does not name beside a student. */
  readonly background: boolean;
}

const MOST_DRIVERS = 3;

/**
 * For each feature, what it adds to each row's forecast. A number's part is measured from that of its average value,
 * which a hinge or a flag for gaps moves off zero: else a mark just above average could count as a bad sign.
 */
export function splitForecasts(
  { features, equation }: StudyModel,
  { values, scores }: Forecasts,
): Float64Array[] {
  let first = 0;
  return features.map((feature, index) => {
    const { coded } = values[index];
    const slopes = equation.slopes.slice(first, first + coded.length);
    first += coded.length;
    const { name, type } = feature.coding;
    const average = type === "number" && readFeature({ [name]: [feature.columns[0].mean] }, feature);
    const level = average ? -evaluateEquation({ level: 0, slopes }, average.coded, 1)[0] : 0;
    return evaluateEquation({ level, slopes }, coded, scores.length);
  });
}

/** A mark of 85 where the average is 86 is nothing to ring a student about, nor is no mark before any work is due. */
function isOrdinary({ coding, columns: [{ mean, sd }], missingShare }: StudyFeature, value: number): boolean {
  if (Number.isNaN(value)) return missingShare > ORDINARY.missingShare;
  return coding.type === "number" && Math.abs(value - mean) < ORDINARY.sds * sd;
}

/** @param parts - From `splitForecasts`. */
export function driversOf(
  { features, supported, better }: StudyModel,
  { values }: Forecasts,
  parts: readonly Float64Array[],
  row: number,
): RiskDriver[] {
  return [...features.keys()]
    .filter((index) => signOf(better) * parts[index][row] < 0 && features[index].role !== "course")
    .filter((index) => !isOrdinary(features[index], values[index].raw[0][row]))
    .sort((a, b) => Math.abs(parts[b][row]) - Math.abs(parts[a][row]))
    .slice(0, MOST_DRIVERS)
    .map((index): RiskDriver => {
      const { coding, role, columns } = features[index];
      const [value, average] = [values[index].raw[0][row], columns[0].mean];
      const isMissing = Number.isNaN(value);
      return {
        variable: coding.name,
        amount: parts[index][row],
        ...(coding.type === "number"
          ? {
              side: isMissing ? "missing" : value < average ? "low" : "high",
              value: isMissing ? null : value,
              average,
            }
          : { side: null, value: null, average: null }),
        supported: supported.includes(coding.name),
        background: role === "background",
      };
    });
}
