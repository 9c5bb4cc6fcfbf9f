// What a change in one behavior would do for one student. Only effects that the study supports are offered.
import { column, constructVariables, deriveColumns, type Study, type Table } from "@ilp/causal";
import type { Call } from "./options.ts";
import { columnOf, freeName, keyReader } from "./tables.ts";

const DAY = 864e5;
/** The slider leaves out this share of the students at each end, of whom the effect says little. */
const TAIL = 0.025;

export interface Lever {
  readonly label: string;
  /** The slope of the outcome on the behavior or, with an offset, on ln(offset + behavior). */
  readonly slope: number;
  readonly interval: readonly [number, number];
  readonly offset: number | null;
  readonly isWhole: boolean;
  /** Whether the effect runs against the plain comparison of students with more and with less. */
  readonly isReversed: boolean;
  readonly range: readonly [number, number];
  /** The average student's value, and then that of each of `students`. */
  readonly values: readonly (number | null)[];
}

export interface WhatIf {
  readonly outcome: string;
  readonly passFail: boolean;
  readonly outcomeRange: readonly [number, number];
  readonly students: readonly string[];
  /** The average of those who stayed, and then the outcome of each of `students`. */
  readonly outcomes: readonly number[];
  readonly levers: readonly Lever[];
}

const mean = (values: readonly number[]) => values.reduce((total, value) => total + value, 0) / values.length;

function numbersIn(table: Table, name: string): number[] {
  const cells = columnOf(table, name);
  return "codes" in cells ? [] : [...cells.values];
}

/** The students with their behaviors, over the days that the study read. */
function measureBehaviors({ students, options }: Call, study: Study): Table {
  const { events, student, time, timeUnit, start, zone, missing } = options;
  const formulas = study.variables.flatMap(({ name, formula }) => (formula ? [[name, formula]] : []));
  if (!events || formulas.length === 0) return students;
  const reading = { roster: students, student, time, timeUnit, start, zone, missing };
  const measure = (cutoff = options.cutoff) =>
    constructVariables(events, { ...reading, cutoff, variables: Object.fromEntries(formulas) });
  const [table, lastDay] = [measure(), study.model.log?.lastDay];
  if (options.cutoff !== undefined || study.overview.period?.varies || !lastDay) return table;
  const unit = { days: DAY, seconds: 1000, milliseconds: 1 }[timeUnit ?? "milliseconds"];
  const first = table.start;
  return measure(
    typeof first === "number"
      ? first + (lastDay * DAY) / unit
      : new Date(Date.parse(String(first)) + lastDay * DAY),
  );
}

export function prepareWhatIf(call: Call, study: Study): WhatIf {
  const { student, left, outcome } = call.options;
  const key = [student ?? []].flat();
  const courseAt = keyReader(call.students, key.slice(0, -1));
  const courses = new Set(Array.from({ length: call.students.rows }, (_, row) => courseAt(row)));
  const table = measureBehaviors(call, study);
  const name = table.names.includes(outcome) ? outcome : freeName("outcome", table);
  const outcomes = numbersIn(name === outcome ? table : deriveColumns(table, { [name]: outcome }), name);

  // Effects say nothing of leavers, among whom may be anyone with the worst outcome.
  const leaving = left ? column(table, left) : [];
  const known = [...outcomes.keys()].filter((row) => !Number.isNaN(outcomes[row]));
  const worst = known
    .map((row) => outcomes[row])
    .reduce((a, b) => (study.better === "lower" ? Math.max(a, b) : Math.min(a, b)));
  const mayHaveLeft = (row: number) =>
    (leaving[row] ?? false) !== false ||
    (!study.passFail && (study.left?.students ?? 0) > 0 && outcomes[row] === worst);
  const stayers = known.filter((row) => !mayHaveLeft(row));
  // One student's pass or fail is no chance, and courses of different dates were each read over days of their own.
  const isMeasuredAlike = !study.overview.period?.varies;
  const listed = study.passFail || !isMeasuredAlike ? [] : stayers;

  const levers = study.effects.flatMap(
    ({ variable, label, level, supported, estimate, interval, unadjusted, step }) => {
      const response = study.trialBasis.responses.find((other) => other.variable === variable);
      if (!supported || level !== null || !response) return [];
      const values = numbersIn(table, variable);
      const own = stayers.map((row) => values[row]).filter(Number.isFinite);
      const isWhole = own.every(Number.isInteger) && step.unit !== "share";
      const sorted = isMeasuredAlike
        ? own.sort((a, b) => a - b)
        : response.values.map((value) => (isWhole ? Math.round(value) : value));
      if (sorted.length === 0) return [];
      const { offset } = response;
      const slope =
        response.slope / (offset === null ? 1 : mean(response.values.map((value) => 1 / (offset + value))));
      const tail = Math.floor(TAIL * sorted.length);
      const end = sorted[tail] < sorted[sorted.length - 1 - tail] ? tail : 0;
      const average = mean(offset === null ? response.values : sorted);
      const lever: Lever = {
        label,
        slope,
        interval: [(interval[0] * slope) / estimate, (interval[1] * slope) / estimate],
        offset,
        isWhole,
        isReversed: estimate * unadjusted < 0,
        range: [sorted[end], sorted[sorted.length - 1 - end]],
        values: [
          isWhole ? Math.round(average) : average,
          ...listed.map((row) => (Number.isNaN(values[row]) ? null : values[row])),
        ],
      };
      return [lever];
    },
  );
  const idAt = keyReader(table, courses.size > 1 ? key : key.slice(-1));
  return {
    outcome: study.variables.find(({ role }) => role === "outcome")?.label ?? outcome,
    passFail: study.passFail,
    outcomeRange: study.model.outcomeRange,
    students: listed.map((row) => idAt(row).replaceAll("\n", " ") || `Row ${row + 1}`),
    outcomes: [study.trialBasis.stayed.mean, ...listed.map((row) => outcomes[row])],
    levers,
  };
}
