// From a roster and a log to one table of variables, each with its role.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { quote, roundForText } from "../../core/wording.ts";
import { describeFormula } from "../../data/formula/describe.ts";
import { splitFilter } from "../../data/formula/functions.ts";
import { aggregatesOf, type DayWindow, restrictToDays, windowOf } from "../../data/formula/inspect.ts";
import type { NamedFormula } from "../../data/formula/options.ts";
import { printFormula } from "../../data/formula/print.ts";
import type { Expression } from "../../data/formula/tree.ts";
import { isCall } from "../../data/formula/tree.ts";
import { makeTable, takeCells } from "../../data/table/build.ts";
import { columnNames, findColumn, readColumn } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { DAY } from "../../data/time/iso.ts";
import { boundOnWallClock, type Zone } from "../../data/time/zone.ts";
import { constructOnLog } from "../../methods/variables/construct.ts";
import type { Log, OpenLog } from "../../methods/variables/log/open.ts";
import { claimName } from "../../methods/variables/profile.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import { extent } from "../../numeric/summary.ts";
import type { Spec } from "../spec.ts";

/** `"history"` is behavior before the decision day. */
export type StudyRole = "background" | "mark" | "history" | "behavior" | "laterMark" | "outcome";

export interface StudyVariable {
  readonly name: string;
  readonly role: StudyRole;
  /** For a variable built from the log: its formula, and that in plain words. */
  readonly formula: string | null;
  readonly description: string | null;
}

// The days that variables measure.

/** The narrowest window that holds every event that a formula reads. */
export function daysRead(formula: Expression): DayWindow {
  const windows = aggregatesOf(formula).map((aggregate) => windowOf(splitFilter(aggregate).filter));
  return {
    from: Math.min(...windows.map(({ from }) => from)),
    to: Math.max(...windows.map(({ to }) => to)),
  };
}

/** Whether a formula is the share of events that came before a day, which says nothing of the days after it. */
function isEarlyShare(formula: Expression, day: number): boolean {
  return aggregatesOf(formula).some(
    (aggregate) => isCall(aggregate, "share") && windowOf(aggregate.args[0]).to <= day,
  );
}

/**
 * The decision day of someone who wrote the windows by hand: the first day on which an actionable formula starts,
 * if every formula lies on one side of it. The variables get the roles that they have on that day.
 */
export function findImpliedDecision(
  variables: readonly MeasuredVariable[],
  actionable: readonly string[],
  lastDay: number,
): { day: number; variables: MeasuredVariable[] } | null {
  const starts = variables.flatMap(({ name, expression }) =>
    expression !== null && actionable.includes(name) ? [daysRead(expression).from] : [],
  );
  const day = Math.min(...starts.filter((start) => start > 0));
  if (day >= lastDay) return null;
  const placed: MeasuredVariable[] = [];
  for (const variable of variables) {
    const { expression, role } = variable;
    const window = expression === null || role === "laterMark" ? null : daysRead(expression);
    if (!window) placed.push(variable);
    else if (window.to <= day) placed.push({ ...variable, role: role === "behavior" ? "history" : role });
    else if (window.from >= day) placed.push({ ...variable, role: role === "behavior" ? role : "laterMark" });
    else return null;
  }
  return { day, variables: placed };
}

export interface MeasuredVariable extends StudyVariable {
  /** The formula as it was before it was cut to one side of the decision day. */
  readonly expression: Expression | null;
}

export interface Measured {
  /** The roster, with the constructed variables and outcomes beside its own columns. */
  readonly table: Data;
  /** In time order, without the outcome. */
  readonly variables: readonly MeasuredVariable[];
  /** Days from the start to the cutoff; null without a timed log. */
  readonly lastDay: number | null;
  readonly log: OpenLog | null;
  readonly notes: readonly Note[];
}

const ROLES = {
  background: "background",
  marks: "mark",
  behavior: "behavior",
  laterMarks: "laterMark",
} as const;
const TIME_ORDER: readonly StudyRole[] = [
  "background",
  "mark",
  "history",
  "behavior",
  "laterMark",
  "outcome",
];

/** The days from one instant to another by the calendar, as `day()` counts them. */
export const daysBetween = (zone: Zone, from: number, to: number): number =>
  (zone.isUtc ? to - from : boundOnWallClock(zone, to) - boundOnWallClock(zone, from)) / DAY;

/** The longest stretch from a student's start to their cutoff, in days. */
export function daysObserved({ clock, timed }: Log, rows = rowNumbers(clock.start.length)): number | null {
  const { zone, start, cutoff } = clock;
  return timed
    ? extent(Float64Array.from(rows, (row) => daysBetween(zone, start[row], cutoff[row])))[1]
    : null;
}

/** Whether a formula is an amount of activity, which adds up over time. */
export const isAmount = (formula: Expression): boolean =>
  isCall(formula, "count", "sessions", "sum", "distinct");

/** A variable as history and as behavior; one whose own window lies on one side of the day is only that. */
function splitAtDay(
  variable: MeasuredVariable,
  day: number,
  lastDay: number,
  taken: string[],
): MeasuredVariable[] {
  const { name, role, formula, expression } = variable;
  if (formula === null || expression === null || role === "laterMark") return [variable];
  const { from, to } = daysRead(expression);
  const before = {
    ...variable,
    role: role === "behavior" ? "history" : role,
    formula: restrictToDays(formula, { to: day }),
  } as const;
  if (role !== "behavior" || isEarlyShare(expression, day) || to <= day) return [before];
  if (from >= day) return [variable];
  const after = { ...variable, formula: restrictToDays(formula, { from: day, to: lastDay }) };
  return [{ ...before, name: claimName(`${name}Before`, taken) }, after];
}

function checkDecisionDay(day: number, lastDay: number | null): number {
  if (lastDay !== null && day < lastDay) return lastDay;
  const span = lastDay === null ? "the log has no times" : `the cutoff is day ${roundForText(lastDay, 4)}`;
  throw new CausalError(
    "invalid-option",
    `decisionDay is ${day}, but ${span}. It must come before the cutoff.`,
  );
}

/** The roles that the options give, in the order listed. A constructed variable that is listed nowhere is a behavior. */
function listVariables(students: Data, spec: Spec, formulas: readonly NamedFormula[]): MeasuredVariable[] {
  const constructed = new Map(formulas.map(({ name, formula }) => [name, formula]));
  const known = [...columnNames(students), ...constructed.keys()];
  const listed = (Object.keys(ROLES) as (keyof typeof ROLES)[]).flatMap((key) =>
    spec[key].map((name) => ({ name, role: ROLES[key] })),
  );
  const names = listed.map(({ name }) => name);
  for (const name of names)
    if (findColumn(students, name) === undefined) indexOfName(name, known, "column", "unknown-column");
  checkDistinct(names, "background, marks, behavior and laterMarks");
  const unlisted = formulas
    .filter(({ name }) => !names.includes(name))
    .map(({ name }) => ({ name, role: ROLES.behavior }));
  return [...listed, ...unlisted].map((variable) => {
    const expression = constructed.get(variable.name) ?? null;
    return { ...variable, formula: expression && printFormula(expression), expression, description: null };
  });
}

export function measureVariables(
  students: Data,
  spec: Spec,
  formulas: readonly NamedFormula[],
  log: OpenLog | null,
): Measured {
  const { decisionDay, outcomes } = spec;
  let variables = listVariables(students, spec, formulas);
  if (!log) return { table: students, variables, log, lastDay: null, notes: [] };
  const lastDay = daysObserved(log);
  if (decisionDay !== undefined) {
    const end = checkDecisionDay(decisionDay, lastDay);
    const taken = [...columnNames(students), ...formulas.map(({ name }) => name)];
    variables = variables.flatMap((variable) => splitAtDay(variable, decisionDay, end, taken));
  }
  const wanted = Object.fromEntries(
    variables.flatMap(({ name, formula }) => (formula === null ? [] : [[name, formula]])),
  );
  const table = constructOnLog(log, { ...spec.log, variables: wanted, outcomes });
  const described = variables.map((variable) =>
    variable.formula === null
      ? variable
      : {
          ...variable,
          formula: table.variables[variable.name],
          description: describeFormula(variable.formula),
        },
  );
  return {
    table,
    variables: described.sort((a, b) => TIME_ORDER.indexOf(a.role) - TIME_ORDER.indexOf(b.role)),
    lastDay,
    log,
    // These two count the whole roster. The study says them of its own students.
    notes: table.notes.filter(
      ({ code }) => code !== "undefined-values" && code !== "students-without-events",
    ),
  };
}

/** Refuses a variable that is the outcome, or part of it. */
export function checkApartFromOutcome(
  { table, variables }: Measured,
  outcome: string,
  reads: readonly string[],
): void {
  const part = variables.find(({ name }) => reads.includes(findColumn(table, name) ?? name));
  if (!part) return;
  throw new CausalError(
    "invalid-option",
    `${quote(part.name)} is part of the outcome ${quote(outcome)}, so it cannot also explain it. Take it out of the list of ${part.role} variables.`,
  );
}

/** Just these columns, under the names asked for, in these rows. */
export function pickCells(data: Data, names: readonly string[], rows: Int32Array): Table {
  const distinct = [...new Set(names)];
  return {
    ...makeTable(
      distinct,
      distinct.map((name) => takeCells(readColumn(data, name), rows)),
    ),
    rows: rows.length,
  };
}
