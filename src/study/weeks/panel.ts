// A row per student and week, rid of what is constant in a student and of what is common to a week.
//
// Subtracting a student's own mean would tie each lag to that week's noise (Nickell 1981). So each week is measured
// from the mean of the weeks after it, and each lag has an instrument: its distance from the mean of the weeks before
// it (Hayakawa 2009, "A simple efficient instrumental variable estimator for panel AR(p) models").
import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { quote } from "../../core/wording.ts";
import { keepComplete } from "../../data/table/missing.ts";
import { readLabels, readNumbers } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { refuseConstant } from "../../model/frame.ts";
import { type Units, unitsById } from "../../model/units.ts";
import { gather, groupRows } from "../../numeric/grouping.ts";
import { mean, standardDeviation } from "../../numeric/summary.ts";
import { FEWEST_STUDENTS } from "../policy.ts";

/** Columns are in units of `scales`. Lags come lag by lag, each with every variable. */
export interface Panel {
  readonly current: Float64Array[];
  readonly lagged: Float64Array[];
  readonly instruments: Float64Array[];
  readonly scales: number[];
  readonly units: Units;
  readonly notes: Note[];
}

export interface PanelSettings {
  readonly student: string;
  readonly week: string;
  readonly variables: readonly string[];
  readonly lags: number;
  readonly missing: "error" | "drop";
}

function centerByWeek(values: Float64Array, weeks: Units): Float64Array {
  const { starts, rows } = groupRows(weeks.unitOfRow, weeks.count);
  const means = Array.from({ length: weeks.count }, (_, week) =>
    mean(gather(values, rows.subarray(starts[week], starts[week + 1]))),
  );
  return values.map((value, row) => value - means[weeks.unitOfRow[row]]);
}

/** Each student's rows, in order of week. */
function readHistories(
  table: Data,
  weeks: Float64Array,
  byWeek: Units,
  { student, week }: PanelSettings,
): Int32Array[] {
  const fraction = weeks.find((value) => !Number.isInteger(value));
  if (fraction !== undefined)
    throw new CausalError(
      "invalid-value",
      `Column ${quote(week)} must number the weeks, but has ${fraction}.`,
    );
  const { codes, levels } = readLabels(table, student);
  const { starts, rows } = groupRows(codes, levels.length, groupRows(byWeek.unitOfRow, byWeek.count).rows);
  return levels.map((id, code) => {
    const own = rows.subarray(starts[code], starts[code + 1]);
    const twice = own.find((row, i) => i > 0 && weeks[row] === weeks[own[i - 1]]);
    if (twice === undefined) return own;
    throw new CausalError(
      "duplicate-name",
      `The student ${quote(id)} has two rows for week ${weeks[twice]}. Keep one.`,
    );
  });
}

/** Appends one student's values at `lag` before each usable position, less their mean over the later positions. */
function addForwardDeviations(
  out: number[],
  values: Float64Array,
  positions: readonly number[],
  lag: number,
  first: number,
): void {
  let later = positions.slice(first).reduce((sum, position) => sum + values[position - lag], 0);
  for (let i = first; i < positions.length - 1; i++) {
    const [value, count] = [values[positions[i] - lag], positions.length - 1 - i];
    later -= value;
    out.push(Math.sqrt(count / (count + 1)) * (value - later / count));
  }
}

function addInstruments(
  out: number[],
  values: Float64Array,
  positions: readonly number[],
  lag: number,
  lags: number,
): void {
  let [earlier, count] = [0, 0];
  for (const position of positions) {
    while (count < position - lags) earlier += values[count++];
    out.push(Math.sqrt(count / (count + 1)) * (values[position - lag] - earlier / count));
  }
}

export function readPanel(data: Data, settings: PanelSettings): Panel {
  const { student, week, variables, lags, missing } = settings;
  const { table, notes } = keepComplete(data, [student, week, ...variables], missing);
  const [weeks, byWeek] = [readNumbers(table, week), unitsById(table, week)];
  const columns = variables.map((name) => centerByWeek(readNumbers(table, name), byWeek));
  const [current, lagged, instruments] = [1, lags, lags].map((sets) =>
    Array.from({ length: sets * variables.length }, (): number[] => []),
  );
  const owners: number[] = [];
  let students = 0;
  for (const rows of readHistories(table, weeks, byWeek, settings)) {
    const positions = [...rows.keys()].filter(
      (i) => i >= lags && weeks[rows[i]] - weeks[rows[i - lags]] === lags,
    );
    const first = positions[0] === lags ? 1 : 0;
    const used = positions.slice(first, -1);
    if (used.length === 0) continue;
    for (const [j, column] of columns.entries()) {
      const values = gather(column, rows);
      addForwardDeviations(current[j], values, positions, 0, first);
      for (let lag = 1; lag <= lags; lag++) {
        addForwardDeviations(lagged[(lag - 1) * variables.length + j], values, positions, lag, first);
        addInstruments(instruments[(lag - 1) * variables.length + j], values, used, lag, lags);
      }
    }
    for (const _ of used) owners.push(students);
    students++;
  }
  const needed = FEWEST_STUDENTS + lagged.length;
  if (students < needed) {
    throw new CausalError(
      "too-few-rows",
      `Only ${students} students have ${lags + 3} weeks in a row, and ${needed} are needed. Add weeks, or use fewer lags.`,
    );
  }
  const scales = current.map((values, j) => {
    const scale = standardDeviation(values);
    return scale > 1e-9 * standardDeviation(readNumbers(table, variables[j]))
      ? scale
      : refuseConstant(variables[j]);
  });
  const scaled = (sets: number[][]) =>
    sets.map((values, j) => Float64Array.from(values, (value) => value / scales[j % scales.length]));
  return {
    current: scaled(current),
    lagged: scaled(lagged),
    instruments: scaled(instruments),
    scales,
    units: { count: students, unitOfRow: Int32Array.from(owners) },
    notes,
  };
}
