// How this term's students differ from those that a model was fitted to.

import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { listWords, quote, quoteAll, roundForText } from "../../core/wording.ts";
import { formulaRange } from "../../data/formula/inspect.ts";
import { readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { gather } from "../../numeric/grouping.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { observedValues } from "../../numeric/missing.ts";
import { mean, standardDeviation } from "../../numeric/summary.ts";
import { countWords, mayShow } from "../../view/privacy.ts";
import { FEWEST_FOR_SD, IMPOSSIBLE, LEAST_SD_RATIO, LEAST_SHIFT, LEAST_SHIFT_Z } from "../policy.ts";
import { plainName } from "../words/names.ts";
import type { FeatureValues, StudyFeature } from "./features.ts";
import type { StudyModel } from "./model.ts";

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

function findShifts(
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

/** How the students of `rows` differ from the study's. A course's label is expected to be new. */
export function compareWithStudy(
  model: StudyModel,
  table: Data,
  values: readonly FeatureValues[],
  rows: Int32Array,
) {
  const compared = model.features.flatMap((feature, index) => {
    const { coding, role } = feature;
    if (role === "course") return [];
    const labels = coding.type === "category" ? readLabels(table, coding.name) : null;
    const { raw } = values[index];
    // A new level is reported as such, and not as a gap.
    const isUnseen = (row: number) => labels !== null && labels.codes[row] >= 0 && Number.isNaN(raw[0][row]);
    const [unseen, rest] = [rows.filter(isUnseen), rows.filter((row) => !isUnseen(row))];
    const codes = new Set(unseen.map((row) => labels?.codes[row] ?? -1));
    return {
      variable: coding.name,
      levels: labels?.levels.filter((_, code) => codes.has(code)) ?? [],
      shifts: mayShow(rest.length)
        ? findShifts(
            feature,
            raw.map((own) => gather(own, rest)),
            model.rows,
          )
        : [],
    };
  });
  return {
    shifts: compared.flatMap(({ shifts }) => shifts),
    unseenLevels: compared.flatMap(({ variable, levels }) => (levels.length > 0 ? { variable, levels } : [])),
  };
}

export function noteDifferences(
  shifts: readonly VariableShift[],
  unseen: readonly UnseenLevels[],
  labels: StudyModel["labels"],
): Note[] {
  const described = shifts.map(({ variable, measure, level, before, now }) => {
    const what = {
      mean: "mean",
      sd: "standard deviation",
      level: `share of ${quote(level)}`,
      missing: "share with no value",
    }[measure];
    return `${plainName(variable, labels)} (${what} ${roundForText(before, 3)} then, ${roundForText(now, 3)} now)`;
  });
  const message = `This term differs from the study, so forecasts may be off. Shifted: ${listWords(described, 20)}.`;
  return [
    ...noteIf(shifts.length > 0, "distribution-shift", message),
    ...unseen.map(({ variable, levels }) => ({
      code: "unseen-levels" as const,
      message: `The study had few students or none with ${quoteAll(levels)} in ${quote(variable)}, so those students are forecast as if it were missing.`,
    })),
  ];
}

/** Whether a value lies so far beyond the study's that it must be a slip, or on another scale. */
function isImpossible(value: number, { mean: center, sd, range }: StudyFeature["columns"][number]): boolean {
  const distance = Math.abs(value - center);
  if (value < 0 && range[0] >= 0) return range[0] === 0 || distance > IMPOSSIBLE.sds * sd;
  const reach = Math.abs(range[Number(value > center)] - center);
  return distance > Math.max(IMPOSSIBLE.reaches * reach, IMPOSSIBLE.sds * sd);
}

/** The rows that can get no forecast, each with the variable at fault. A column that is mostly at fault is refused. */
export function findImpossible(
  { features, log, labels }: StudyModel,
  values: readonly FeatureValues[],
  rows: Int32Array,
  ids: readonly string[],
): { variables: Map<number, string>; notes: Note[] } {
  const variables = new Map<number, string>();
  const notes = features.flatMap(({ coding: { name, type }, columns: [column] }, index): Note[] => {
    // No count of events is impossible, however keen the student.
    const formula = lookUp(log?.variables, name);
    if (type !== "number" || (formula !== undefined && formulaRange(formula).min > -Infinity)) return [];
    const faulty = rows.filter((row) => isImpossible(values[index].raw[0][row], column));
    if (faulty.length === 0) return [];
    const usual = `the study's ran from about ${column.range.map((end) => roundForText(end)).join(" to ")}`;
    if (mayShow(faulty.length) && faulty.length > IMPOSSIBLE.share * rows.length) {
      throw new CausalError(
        "invalid-value",
        `${quote(name)} has values such as ${values[index].raw[0][faulty[0]]} for ${faulty.length} students, but ${usual}. Give it on the same scale.`,
      );
    }
    for (const row of faulty) variables.set(row, name);
    const message = `There is no forecast for ${countWords(faulty.length)} students, whose ${plainName(name, labels)} cannot be right: ${usual}. Correct it, or leave it empty.`;
    return [{ code: "impossible-value", message, students: Array.from(faulty, (row) => ids[row]) }];
  });
  return { variables, notes };
}
