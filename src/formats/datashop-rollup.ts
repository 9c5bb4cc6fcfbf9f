import { refuseCell } from "../table/infer.ts";
import type { Labels } from "../table/labels.ts";
import { foldName } from "../table/source.ts";
import { type ExportFile, groupBy } from "./export-file.ts";

/** One entry per step of a student. Counts and durations are absent if the file has none. */
export interface Steps {
  /** The file's row that holds the step's first attempt. */
  readonly rows: Int32Array;
  readonly correct: Float64Array;
  readonly duration?: Float64Array;
  readonly hints?: Float64Array;
  readonly incorrects?: Float64Array;
  readonly corrects?: Float64Array;
}

const OUTCOMES = ["correct", "incorrect", "hint"];
const UNGRADED = /^(?:study|unknown|ungraded|na|\.)$/i;
const [CORRECT, INCORRECT, HINT] = [0, 1, 2];

/** Each row's position in OUTCOMES; -1 where it was neither graded nor a hint, as in a study trial. */
function readOutcomes({ codes, levels }: Labels): Int32Array {
  const outcomes = levels.map(foldName).map((text) => {
    if (/^(?:ok|1|1\.0|true)$/.test(text)) return CORRECT;
    if (/^(?:error|bug|0|0\.0|false)$/.test(text)) return INCORRECT;
    return /hint|help/.test(text) ? HINT : OUTCOMES.indexOf(text);
  });
  return codes.map((code) => (code < 0 ? -1 : outcomes[code]));
}

/** The graded rows of a student-step export or a KDD Cup file. */
export function readSteps(file: ExportFile): Steps {
  const position = file.require("First Attempt", "Correct First Attempt");
  const { codes, levels } = file.texts(position);
  const outcomes = readOutcomes({ codes, levels });
  const odd = codes.findIndex((code, row) => code >= 0 && outcomes[row] < 0 && !UNGRADED.test(levels[code]));
  if (odd >= 0) {
    const problem =
      "which is none of correct, incorrect, hint, study, 1 and 0. Correct it, or leave it empty";
    refuseCell(file.headers[position], `line ${file.lineOf(odd)}`, levels[codes[odd]], problem);
  }
  const rows = Int32Array.from(outcomes.keys()).filter((row) => outcomes[row] >= 0);
  const take = (header: string) => {
    const values = file.numbers(file.find(header));
    return values && Float64Array.from(rows, (row) => values[row]);
  };
  return {
    rows,
    correct: Float64Array.from(rows, (row) => Number(outcomes[row] === CORRECT)),
    duration: take("Step Duration (sec)"),
    hints: take("Hints"),
    incorrects: take("Incorrects"),
    corrects: take("Corrects"),
  };
}

/** The rows by key, ties in file order; the file's own order if any key is missing. */
export function sortRows(rows: Int32Array, keys: Float64Array | undefined): Int32Array {
  if (keys === undefined || rows.some((row) => Number.isNaN(keys[row]))) return rows;
  return rows.slice().sort((a, b) => keys[a] - keys[b] || a - b);
}

/**
 * Rolls transactions up into steps. A step starts at `Attempt At Step` 1, or else at a student's first
 * transaction on it in one view of the problem, and takes in those that follow.
 */
export function rollUp(
  file: ExportFile,
  { student, item, step }: Readonly<Record<"student" | "item" | "step", Labels>>,
  times: Float64Array | undefined,
): Steps {
  const outcomes = readOutcomes(file.texts(file.require("Outcome")));
  const attempts = file.numbers(file.find("Attempt At Step"));
  const durations = file.numbers(file.find("Duration (sec)"));
  const view = file.texts(file.find("Problem View"));
  const { groups, firstRows } = groupBy([student, item, view]);
  const graded = Int32Array.from(outcomes.keys()).filter((row) => outcomes[row] >= 0 && step.codes[row] >= 0);
  const openRow = new Int32Array(firstRows.length).fill(-1);
  const counts = OUTCOMES.map(() => new Float64Array(file.rows));
  const seconds = new Float64Array(file.rows).fill(Number.NaN);
  const starts: number[] = [];
  for (const row of sortRows(graded, times)) {
    const group = groups[row];
    if (openRow[group] < 0 || attempts?.[row] === 1) {
      openRow[group] = row;
      starts.push(row);
    }
    const start = openRow[group];
    counts[outcomes[row]][start]++;
    if (durations && !Number.isNaN(durations[row])) seconds[start] = (seconds[start] || 0) + durations[row];
  }
  const rows = Int32Array.from(starts).sort();
  const take = (values: Float64Array) => Float64Array.from(rows, (row) => values[row]);
  return {
    rows,
    correct: Float64Array.from(rows, (row) => Number(outcomes[row] === CORRECT)),
    duration: durations && take(seconds),
    hints: take(counts[HINT]),
    incorrects: take(counts[INCORRECT]),
    corrects: take(counts[CORRECT]),
  };
}
