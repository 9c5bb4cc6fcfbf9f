// What the rest of the log says of each student: how often they did each kind of thing, and what they did for each mark.

import { compareText } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { eventKindsOf, restrictToDays } from "../../data/formula/inspect.ts";
import type { KeyedLogOptions } from "../../data/formula/options.ts";
import { printColumn, printFormula } from "../../data/formula/print.ts";
import type { Expression } from "../../data/formula/tree.ts";
import { isCall, nodesOf } from "../../data/formula/tree.ts";
import { codeOf, countLevels } from "../../data/table/labels.ts";
import { hasColumn, readLabels, readNumbers } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { DAY } from "../../data/time/iso.ts";
import { valuesOf } from "../../methods/variables/evaluate.ts";
import { readTimes } from "../../methods/variables/log/clock.ts";
import type { Log, OpenLog } from "../../methods/variables/log/open.ts";
import { indexRoster, matchOwners } from "../../methods/variables/log/open.ts";
import type { Store } from "../../methods/variables/log/store.ts";
import { openStore, remember } from "../../methods/variables/log/store.ts";
import { profileLog } from "../../methods/variables/profile.ts";
import { findKindColumn } from "../../methods/variables/standard.ts";
import type { Units } from "../../model/units.ts";
import { unitSums } from "../../model/units.ts";
import { correlationOf, covarianceOf } from "../../numeric/covariance.ts";
import { gather } from "../../numeric/grouping.ts";
import { extent, mean, quantile } from "../../numeric/summary.ts";
import {
  FEWEST_STUDENTS,
  FEWEST_UNITS,
  LEAST_USED_SHARE,
  MOST_KINDS,
  MOST_UNITS,
  PERIOD_DAYS,
  SAME_MARK,
} from "../policy.ts";
import type { Spec } from "../spec.ts";
import { createWithin } from "./groups.ts";
import type { Measured, MeasuredVariable } from "./variables.ts";
import { daysRead, isAmount } from "./variables.ts";

export interface EventKind {
  readonly column: string;
  readonly value: string;
  readonly formula: string;
}

/** One row per student and marked piece of work, with what the student did since the mark before it. */
export interface UnitPanel {
  /** Positions among the rows studied. */
  readonly students: Units;
  readonly assessments: Units;
  /** Each row's place among its student's marks, from 0. */
  readonly order: Int32Array;
  /** In standard deviations of its assessment. */
  readonly marks: Float64Array;
  readonly days: Float64Array;
  /** The day, from the student's start, of the mark. */
  readonly endDays: Float64Array;
  /** One column per formula asked for. */
  readonly values: Float64Array[];
}

/** The commonest kinds of event, in the column that the user's formulas single out most often, or else the log's usual one. */
function listKinds(log: Log, variables: readonly MeasuredVariable[], options: KeyedLogOptions): EventKind[] {
  const named = variables
    .flatMap(({ expression }) => (expression ? eventKindsOf(expression) : []))
    .map(({ column }) => log.events.find(column));
  const profile = profileLog(log, options);
  const uses = (name: string) => named.filter((other) => other === name).length;
  const candidates = [
    ...profile.categories
      .filter(({ name }) => uses(name) > 0)
      .sort((a, b) => uses(b.name) - uses(a.name) || compareText(a.name, b.name)),
    findKindColumn(profile),
  ];
  const kinds = candidates.map((category) =>
    (category?.levels ?? [])
      .filter(({ students }) => students >= LEAST_USED_SHARE * log.roster.rows)
      .slice(0, MOST_KINDS)
      .map(({ value }) => ({
        column: category?.name ?? "",
        value: String(value),
        formula: `count(${printColumn(category?.name ?? "")} == ${JSON.stringify(value)})`,
      })),
  );
  return kinds.find(({ length }) => length >= 3) ?? [];
}

/** Whether a formula may count events of this kind. */
export function mayCount(formula: Expression | null, { column, value }: Omit<EventKind, "formula">): boolean {
  const own =
    formula && eventKindsOf(formula).find((kind) => kind.column.toLowerCase() === column.toLowerCase());
  return formula !== null && (own?.values.includes(value) ?? true);
}

/** Whether two formulas may read the very same events: neither their kinds nor their days keep them apart. */
export function mayOverlap(a: Expression, b: Expression): boolean {
  const [first, second] = [daysRead(a), daysRead(b)];
  return (
    first.from < second.to &&
    second.from < first.to &&
    eventKindsOf(a).every(({ column, values }) => values.some((value) => mayCount(b, { column, value })))
  );
}

const measureAll = (log: Log, formulas: readonly string[]): Float64Array[] =>
  formulas.length > 0
    ? valuesOf(
        log,
        formulas.map((formula) => ({ formula })),
      )
    : [];

export interface Activity {
  readonly kind: EventKind;
  readonly counts: Float64Array;
}

/** How often the students of `rows` did each common kind of thing, from the decision day on. */
export function countActivity(
  { log, variables, lastDay }: Measured,
  rows: Int32Array,
  spec: Spec,
): Activity[] {
  if (!log) return [];
  const { decisionDay: from } = spec;
  const kinds = listKinds(log, variables, spec.log);
  const formulas = kinds.map(({ formula }) =>
    from === undefined ? formula : restrictToDays(formula, { from, to: lastDay ?? Infinity }),
  );
  return measureAll(log, formulas).map((counts, k) => ({ kind: kinds[k], counts: gather(counts, rows) }));
}

interface Mark {
  readonly time: number;
  readonly mark: number;
  readonly assessment: string | null;
}

/** A table of marks may call its id column as the log does, or `student`. */
function matchMarks(store: Store, log: Log, { student = "student" }: KeyedLogOptions) {
  const key = typeof student === "string" ? (store.find(student) ?? "student") : student;
  return matchOwners(store, key, indexRoster(log.roster, student));
}

export function noteUnmatchedMarks(log: Log | null, spec: Spec): Note[] {
  const { notes = [] } =
    log && spec.assessments ? matchMarks(openStore(spec.assessments), log, spec.log) : {};
  return notes.map(({ code, message }) => ({
    code,
    message: message.replace("of the log", "of the assessments").replace(/event(s? left out)/, "mark$1"),
  }));
}

/** Each roster row's marks, in order of time. Those of one moment count as one. */
function readMarks(data: Data, column: string, log: Log, options: KeyedLogOptions): Mark[][] {
  const { time = "time", timeUnit } = options;
  const store = openStore(data);
  const { codes, rowOfCode } = matchMarks(store, log, options);
  const times = readTimes(store, store.find(time) ?? "time", timeUnit, log.clock.zone);
  const marks = readNumbers(data, column);
  const names = hasColumn(data, "assessment") ? readLabels(data, "assessment") : undefined;
  const byTime = Array.from({ length: log.roster.rows }, () => new Map<number, number[]>());
  for (let row = 0; row < marks.length; row++) {
    const [own, at] = [byTime[rowOfCode[codes[row]]], times.values[row] * times.scale];
    if (own && !Number.isNaN(marks[row] + at)) own.set(at, [...(own.get(at) ?? []), row]);
  }
  return byTime.map((own) =>
    [...own]
      .sort(([a], [b]) => a - b)
      .map(([at, rows]) => ({
        time: at,
        mark: mean(gather(marks, rows)),
        assessment: names ? String(rows.map((row) => names.codes[row]).sort()) : null,
      })),
  );
}

/** The marks without those of an assessment that is the outcome itself, on any scale: it would vouch for its own effect. */
function withoutOutcome(all: Mark[][], rows: Int32Array, outcomes: Float64Array): Mark[][] {
  const keyOf = ({ assessment }: Mark, order: number, own: readonly Mark[]) =>
    assessment ?? (order === own.length - 1 ? "last" : "");
  const pairs = new Map<string, [number[], number[]]>();
  for (const [student, row] of rows.entries()) {
    for (const [order, mark] of all[row].entries()) {
      const [marks, results] = remember(pairs, keyOf(mark, order, all[row]), () => [[], []]);
      marks.push(mark.mark);
      results.push(outcomes[student]);
    }
  }
  const isOutcome = (pair: number[][]) =>
    pair[0].length >= FEWEST_STUDENTS &&
    correlationOf(covarianceOf(pair.map((values) => Float64Array.from(values))).covariance, 2)[1] ** 2 >
      SAME_MARK;
  const same = [...pairs].filter(([, pair]) => isOutcome(pair)).map(([key]) => key);
  return all.map((own) => own.filter((mark, order) => !same.includes(keyOf(mark, order, own))));
}

/** Null without marks, or with too few per student to compare. */
export function measureUnits(
  log: OpenLog,
  rows: Int32Array,
  outcomes: Float64Array,
  formulas: readonly string[],
  spec: Spec,
): UnitPanel | null {
  const [data, column] = spec.assessments ? [spec.assessments, "mark"] : [spec.events, spec.markColumns?.[0]];
  if (!data || column === undefined || !log.timed) return null;
  const { start, cutoff } = log.clock;
  const inCourse = readMarks(data, column, log, spec.log).map((own, row) =>
    own.filter(({ time }) => time > start[row] && time <= cutoff[row]),
  );
  const all = withoutOutcome(inCourse, rows, outcomes);
  const studied = Array.from(rows, (row) => all[row]);
  const typical = quantile(
    studied.map(({ length }) => length),
    0.5,
  );
  if (typical < FEWEST_UNITS || typical > MOST_UNITS) return null;
  // A mark in the log is itself an event, which belongs to the unit that it ends.
  const slack = spec.assessments ? 0 : 1;
  const cells = studied.flatMap((own, student) =>
    own.length < 2 ? [] : own.slice(0, MOST_UNITS).map((mark, order) => ({ ...mark, student, order })),
  );
  const boundaryAt = (order: number) =>
    start.map((first, row) =>
      order < 0 ? first : Math.min(cutoff[row], (all[row][order]?.time ?? cutoff[row]) + slack),
    );
  const boundaries = Array.from({ length: extent(cells.map(({ order }) => order))[1] + 2 }, (_, order) =>
    boundaryAt(order - 1),
  );
  const byUnit = boundaries
    .slice(1)
    .map((end, order) =>
      measureAll(log.during({ from: boundaries[order], start: boundaries[order], cutoff: end }), formulas),
    );
  const columnOf = (read: (cell: (typeof cells)[number]) => number) => Float64Array.from(cells, read);
  const dictionary = new Map<string, number>();
  const codes = Int32Array.from(cells, ({ assessment, order }) =>
    codeOf(dictionary, assessment ?? String(order)),
  );
  const assessments = { count: dictionary.size, unitOfRow: codes };
  const deviations = createWithin([assessments])(columnOf(({ mark }) => mark));
  const [squares, counts] = [
    unitSums(assessments, deviations, deviations),
    countLevels(codes, assessments.count),
  ];
  return {
    students: { count: rows.length, unitOfRow: Int32Array.from(cells, ({ student }) => student) },
    assessments,
    order: Int32Array.from(cells, ({ order }) => order),
    marks: deviations.map(
      (deviation, row) => deviation / Math.sqrt(squares[codes[row]] / counts[codes[row]]) || 0,
    ),
    days: columnOf(
      ({ student, order }) => (boundaries[order + 1][rows[student]] - boundaries[order][rows[student]]) / DAY,
    ),
    endDays: columnOf(({ student, time }) => (time - start[rows[student]]) / DAY),
    values: formulas.map((_, j) => columnOf(({ student, order }) => byUnit[order][j][rows[student]])),
  };
}

/** A formula that names days of the course means nothing in one stretch of it. */
export const suitsUnits = (formula: Expression): boolean =>
  !nodesOf(formula).some((node) => isCall(node, "day", "weeklyTrend"));

/**
 * For an amount of activity: what it would total if the days from `from` on were all like each fortnight of them.
 * Undefined for other formulas, and for a short course.
 */
export function measurePeriods(
  { log, lastDay }: Measured,
  formula: Expression | null,
  rows: Int32Array,
  from = 0,
): Float64Array[] | undefined {
  const count = Math.min(MOST_UNITS, Math.round(((lastDay ?? 0) - from) / PERIOD_DAYS));
  if (!log || !formula || !isAmount(formula) || !suitsUnits(formula) || count < 2) return undefined;
  if (isCall(formula, "distinct") && !nodesOf(formula).some((node) => isCall(node, "date"))) return undefined;
  const { start, cutoff } = log.clock;
  const boundary = (period: number) =>
    start.map((first, row) => first + from * DAY + ((cutoff[row] - first - from * DAY) * period) / count);
  return Array.from({ length: count }, (_, period) => {
    const [values] = measureAll(log.during({ from: boundary(period), start, cutoff: boundary(period + 1) }), [
      printFormula(formula),
    ]);
    return gather(values, rows).map((value) => count * value || 0);
  });
}
