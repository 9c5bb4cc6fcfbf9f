// Units by periods, and when each unit started.

import { CausalError } from "../../../core/error.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { counted, quote } from "../../../core/wording.ts";
import { readLabels, readNumbers } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { checkClusters } from "../../../model/covariance.ts";
import { checkVaries, isZeroOne } from "../../../model/frame.ts";
import { gather, groupRows } from "../../../numeric/grouping.ts";
import type { Columns } from "../../../numeric/least-squares.ts";
import { gatherCodes } from "../../../numeric/order.ts";
import { countBelow } from "../../../numeric/summary.ts";
import { FEWEST_SHOWN } from "../../../view/privacy.ts";
import { checkRoles, designFrame, readSwitch } from "../columns.ts";
import { labelOf, type OutcomeScale } from "../conclusion.ts";
import { checkConstantWithin, type Factor, levelOfUnits, pooledDeviation, readFactor } from "../factor.ts";
import type { DifferenceInDifferencesOptions as Options } from "./types.ts";

export interface Panel {
  readonly periods: readonly number[];
  /** The length of a period in the time's units, or 1 if they are uneven. */
  readonly spacing: number;
  /** Each unit's first treated period, as a position in `periods`; their number if it has none. */
  readonly starts: Int32Array;
  /** By period, then unit. NaN where it was missed. */
  readonly outcomes: Columns;
  /** By period. Covariates that never change are the same arrays in all. */
  readonly covariates: readonly Columns[];
  /** Each unit's cluster; without clusters, each is its own. */
  readonly clusterOf: Int32Array | undefined;
  readonly clusters: number;
  /** The fewest students that each unit stands for in any period. */
  readonly students: Float64Array;
  readonly scale: OutcomeScale;
  readonly rows: number;
  readonly notes: readonly Note[];
}

const MOST_PERIODS = 200;
/** Units times periods. */
const MOST_CELLS = 5_000_000;

/** Where each row stands in the grid of units by periods. */
interface Grid {
  readonly units: Factor;
  readonly periods: readonly number[];
  readonly periodOfRow: Int32Array;
}

function readGrid(table: Data, { unit, time }: Options): Grid {
  const [units, times] = [readFactor(table, unit), readNumbers(table, time)];
  const labels = readFactor(table, time);
  const values = new Float64Array(labels.count);
  for (let row = 0; row < times.length; row++) values[labels.unitOfRow[row]] = times[row];
  const periods = [...new Set(values)].sort((a, b) => a - b);
  if (periods.length < 2)
    throw new CausalError(
      "too-few-rows",
      `Column ${quote(time)} has one period. Include a period before the program, and one with it.`,
    );
  if (periods.length > MOST_PERIODS || periods.length * units.count > MOST_CELLS) {
    throw new CausalError(
      "limit-exceeded",
      `There are ${counted(units.count, "unit")} and ${periods.length} periods; the limits are ${MOST_PERIODS} periods, and ${MOST_CELLS} of both multiplied. Use longer periods, with repeats: "mean".`,
    );
  }
  const periodOfRow = gatherCodes(
    Int32Array.from(values, (value) => countBelow(periods, value)),
    labels.unitOfRow,
  );
  return { units, periods, periodOfRow };
}

function startsFromCohorts(cohorts: Float64Array, { units, periods }: Grid, name: string): Int32Array {
  // Where 0 lies among the periods, it means "never" only if no empty cell does.
  const isZeroAPeriod = periods[0] <= 0 && cohorts.some(Number.isNaN);
  if (periods[0] < 0 && !isZeroAPeriod && cohorts.includes(0)) {
    throw new CausalError(
      "ambiguous-data",
      `A 0 in ${quote(name)} may be the period 0, or mean "never". Number the periods from 1, or pass treatment instead.`,
    );
  }
  const own = new Float64Array(units.count).fill(Number.NaN);
  for (let row = 0; row < cohorts.length; row++) {
    const unit = units.unitOfRow[row];
    const cohort =
      Number.isNaN(cohorts[row]) || (cohorts[row] === 0 && !isZeroAPeriod) ? Infinity : cohorts[row];
    if (!Number.isNaN(own[unit]) && own[unit] !== cohort) {
      throw new CausalError(
        "invalid-value",
        `Column ${quote(name)} varies within the unit ${quote(units.levels[unit])} of ${quote(units.name)}. It must hold the first treated period in all of a unit's rows, as the treatment cannot switch off. For a column of 0 and 1 by period, pass it as treatment.`,
      );
    }
    own[unit] = cohort;
  }
  return new Int32Array(own.map((cohort) => countBelow(periods, cohort)));
}

/** Rows that were dropped count too: one that lacks its outcome still says when the unit started. */
function startsFromSwitch(
  data: Data,
  kept: Int32Array,
  { units, periods }: Grid,
  name: string,
  time: string,
): Int32Array {
  const [isOn, times] = [readSwitch(data, name), readNumbers(data, time)];
  const { codes, levels } = readLabels(data, units.name);
  const firsts = new Float64Array(levels.length).fill(Infinity);
  for (let row = 0; row < isOn.length; row++)
    if (isOn[row] === 1 && codes[row] >= 0 && times[row] < firsts[codes[row]])
      firsts[codes[row]] = times[row];
  const off = isOn.findIndex(
    (value, row) => value === 0 && codes[row] >= 0 && times[row] >= firsts[codes[row]],
  );
  if (off >= 0) {
    throw new CausalError(
      "invalid-value",
      `The treatment in ${quote(name)} switches off: the unit ${quote(levels[codes[off]])} has it in ${firsts[codes[off]]}, and lacks it in ${times[off]}. Keep it at 1 for the effect of ever starting, or drop that unit's later rows.`,
    );
  }
  const codeOfUnit = levelOfUnits(units, { count: levels.length, unitOfRow: gatherCodes(codes, kept) });
  return codeOfUnit.map((code) => countBelow(periods, firsts[code]));
}

/** Numbers the units cohort by cohort, so that a comparison reads them in runs. */
function groupByStart(grid: Grid, starts: Int32Array): Grid & Pick<Panel, "starts"> {
  const { units, periods } = grid;
  const { rows: order } = groupRows(starts, periods.length + 1);
  const ranks = new Int32Array(order.length);
  for (let rank = 0; rank < order.length; rank++) ranks[order[rank]] = rank;
  const levels = Array.from(order, (unit) => units.levels[unit]);
  return {
    ...grid,
    units: { ...units, levels, unitOfRow: gatherCodes(ranks, units.unitOfRow) },
    starts: gatherCodes(starts, order),
  };
}

function checkStarts(starts: Int32Array, { periods }: Grid, name: string): Note[] {
  const always = starts.filter((start) => start === 0).length;
  if (starts.some((start) => start > 0 && start < periods.length)) {
    return noteIf(
      always > 0,
      "rows-dropped",
      `Left out: ${counted(always, "unit")} with the program from the first period on, and so no period to compare.`,
    );
  }
  throw new CausalError(
    "not-identified",
    always > 0
      ? `By ${quote(name)}, every treated unit has the program from the first period, ${periods[0]}, so none has an untreated period to compare. Include earlier periods, and see that a cohort is a unit's first treated period.`
      : `By ${quote(name)}, no unit starts the program by the last period, ${periods.at(-1)}. Include a period with it.`,
  );
}

/** The rows of each unit in each period, by period and then unit. */
function countRows({ units, periods, periodOfRow }: Grid, { repeats, time }: Options): Int32Array {
  const counts = new Int32Array(periods.length * units.count);
  for (let row = 0; row < periodOfRow.length; row++) {
    const unit = units.unitOfRow[row];
    if (++counts[periodOfRow[row] * units.count + unit] === 1 || repeats === "mean") continue;
    throw new CausalError(
      "duplicate-name",
      `The unit ${quote(units.levels[unit])} of ${quote(units.name)} has more than one row where ${quote(time)} is ${periods[periodOfRow[row]]}. Keep one, or average them with repeats: "mean".`,
    );
  }
  return counts;
}

function fewestRows(counts: Int32Array, units: Factor): Float64Array {
  const fewest = new Float64Array(units.count).fill(Infinity);
  for (let cell = 0; cell < counts.length; )
    for (let own = 0; own < units.count; own++, cell++)
      if (counts[cell] > 0 && counts[cell] < fewest[own]) fewest[own] = counts[cell];
  return fewest;
}

function spread(
  values: Float64Array,
  { units: { count, unitOfRow }, periods, periodOfRow }: Grid,
  counts: Int32Array,
): Float64Array[] {
  const cells = new Float64Array(counts.length);
  for (let row = 0; row < values.length; row++)
    cells[periodOfRow[row] * count + unitOfRow[row]] += values[row];
  for (let cell = 0; cell < cells.length; cell++) cells[cell] /= counts[cell];
  return periods.map((_, period) => cells.subarray(period * count, (period + 1) * count));
}

/** A column's one value for each unit, if it has no more. */
function constantByUnit(values: Float64Array, { count, unitOfRow }: Factor): Float64Array | undefined {
  const own = new Float64Array(count);
  for (let row = 0; row < values.length; row++) own[unitOfRow[row]] = values[row];
  for (let row = 0; row < values.length; row++) if (own[unitOfRow[row]] !== values[row]) return undefined;
  return own;
}

/** Among the rows without the program, about their period's mean. */
function untreatedDeviation(
  outcome: Float64Array,
  { units, periods, periodOfRow }: Grid,
  starts: Int32Array,
): number {
  const groups = periodOfRow.slice();
  for (let row = 0; row < groups.length; row++)
    if (groups[row] >= starts[units.unitOfRow[row]]) groups[row] = -1;
  return pooledDeviation(outcome, { count: periods.length, unitOfRow: groups });
}

function readClustersOfUnits(table: Data, units: Factor, name: string | undefined) {
  if (name === undefined) return { clusterOf: undefined, clusters: units.count };
  const clusters = readFactor(table, name);
  checkConstantWithin(units, clusters, "Give each unit the one in which it began.", "unit");
  return { clusterOf: levelOfUnits(units, clusters), clusters: checkClusters(clusters, name).count };
}

export function readPanel(data: Data, options: Options): Panel {
  const { outcome: name, unit, time, cohort, treatment, covariates, missing = "drop" } = options;
  const cluster = options.cluster === unit ? undefined : options.cluster;
  checkRoles(data, [name, unit, time, cohort, ...(covariates ?? [])]);
  const frame = designFrame(data, {
    values: [name, time, treatment],
    ids: [unit, cluster],
    covariates,
    missing,
  });
  const { table, kept } = frame;
  const given = readGrid(table, options);
  const timing = cohort ?? treatment ?? "";
  const { starts, ...grid } = groupByStart(
    given,
    cohort === undefined
      ? startsFromSwitch(data, kept, given, timing, time)
      : startsFromCohorts(gather(readNumbers(data, cohort), kept), given, cohort),
  );
  const { units, periods } = grid;
  const counts = countRows(grid, options);
  const notes = checkStarts(starts, grid, timing);
  const outcome = readNumbers(table, name);
  checkVaries(outcome, name);
  const columns = frame.matrixOf().columns.map((values) => {
    const constant = constantByUnit(values, units);
    return constant ? periods.map(() => constant) : spread(values, grid, counts);
  });
  const students = fewestRows(counts, units);
  const step = periods[1] - periods[0];
  const isEven = periods.every((period, at) => Math.abs(period - periods[0] - at * step) < 1e-9 * step);
  return {
    periods,
    spacing: isEven ? step : 1,
    starts,
    outcomes: spread(outcome, grid, counts),
    covariates: periods.map((_, period) => columns.map((byPeriod) => byPeriod[period])),
    ...readClustersOfUnits(table, units, cluster),
    students: options.aggregated ? students.fill(FEWEST_SHOWN) : students,
    scale: {
      label: labelOf(options, name),
      passFail: isZeroOne(outcome),
      sd: untreatedDeviation(outcome, grid, starts),
    },
    rows: table.rows,
    notes: [
      ...frame.notes,
      ...notes,
      ...noteIf(
        !isEven,
        "assumed-value",
        `The values of ${quote(time)} are unevenly spaced, so time since the start is counted in periods.`,
      ),
    ],
  };
}
