// From a roster and a log to one table of variables, each with its role.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { quote, roundForText } from "../../core/wording.ts";
import { describeFormula } from "../../data/formula/describe.ts";
import { splitFilter } from "../../data/formula/functions.ts";
import { aggregatesOf, type DayWindow, restrictToDays, windowOf } from "../../data/formula/inspect.ts";
import { type LogOptions, parseVariables, pickLogOptions } from "../../data/formula/options.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { isCall } from "../../data/formula/tree.ts";
import { makeTable, takeCells } from "../../data/table/build.ts";
import { columnNames, findColumn, readColumn } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { DAY } from "../../data/time/iso.ts";
import { constructVariables } from "../../methods/variables/construct.ts";
import { openLog } from "../../methods/variables/log/open.ts";
import { claimName } from "../../methods/variables/profile.ts";
import { extent } from "../../numeric/summary.ts";
import { type AnalyzeOptions, ROLE_KEYS } from "../spec.ts";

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
export function daysRead(formula: string): DayWindow {
  const windows = aggregatesOf(parseFormula(formula)).map((aggregate) =>
    windowOf(splitFilter(aggregate).filter),
  );
  return {
    from: Math.min(...windows.map(({ from }) => from)),
    to: Math.max(...windows.map(({ to }) => to)),
  };
}

/** Whether a formula is the share of events that came before a day, which says nothing of the days after it. */
function isEarlyShare(formula: string, day: number): boolean {
  return aggregatesOf(parseFormula(formula)).some(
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
  const starts = variables.flatMap(({ name, plain }) =>
    plain !== null && actionable.includes(name) ? [daysRead(plain).from] : [],
  );
  const day = Math.min(...starts.filter((start) => start > 0));
  if (day >= lastDay) return null;
  const placed: MeasuredVariable[] = [];
  for (const variable of variables) {
    const { plain, role } = variable;
    const window = plain === null || role === "laterMark" ? null : daysRead(plain);
    if (!window) placed.push(variable);
    else if (window.to <= day) placed.push({ ...variable, role: role === "behavior" ? "history" : role });
    else if (window.from >= day) placed.push({ ...variable, role: role === "behavior" ? role : "laterMark" });
    else return null;
  }
  return { day, variables: placed };
}

export interface MeasuredVariable extends StudyVariable {
  /** The formula before it was cut to one side of the decision day. */
  readonly plain: string | null;
}

export interface Measured {
  /** The roster, with the constructed variables and outcomes beside its own columns. */
  readonly table: Data;
  /** In time order, without the outcome. */
  readonly variables: readonly MeasuredVariable[];
  /** Days from the start to the cutoff; null without a timed log. */
  readonly lastDay: number | null;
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

/** The longest stretch from a student's start to their cutoff, in days. */
export function daysObserved(events: Data, roster: Data, options: LogOptions): number | null {
  const { clock, timed } = openLog(events, roster, pickLogOptions(options));
  return timed ? extent(clock.cutoff.map((cutoff, student) => cutoff - clock.start[student]))[1] / DAY : null;
}

/** A variable as history and as behavior; one whose own window lies on one side of the day is only that. */
function splitAtDay(
  variable: MeasuredVariable,
  day: number,
  lastDay: number,
  taken: string[],
): MeasuredVariable[] {
  const { name, role, plain } = variable;
  if (plain === null || role === "laterMark") return [variable];
  const { from, to } = daysRead(plain);
  const before = {
    ...variable,
    role: role === "behavior" ? "history" : role,
    formula: restrictToDays(plain, { to: day }),
  } as const;
  if (role !== "behavior" || isEarlyShare(plain, day) || to <= day) return [before];
  if (from >= day) return [variable];
  const after = { ...variable, formula: restrictToDays(plain, { from: day, to: lastDay }) };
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
function listVariables(
  students: Data,
  options: AnalyzeOptions,
  formulas: Readonly<Record<string, string>>,
): MeasuredVariable[] {
  const known = [...columnNames(students), ...Object.keys(formulas)];
  const resolve = (name: string) =>
    Object.hasOwn(formulas, name) || findColumn(students, name) !== undefined
      ? name
      : known[indexOfName(name, known, "column", "unknown-column")];
  const listed = ROLE_KEYS.flatMap((key) =>
    (options[key] ?? []).map((name) => ({ name: resolve(name), role: ROLES[key] })),
  );
  checkDistinct(
    listed.map(({ name }) => name),
    "background, marks, behavior and laterMarks",
  );
  const unlisted = Object.keys(formulas).filter((name) => !listed.some((variable) => variable.name === name));
  return [...listed, ...unlisted.map((name) => ({ name, role: "behavior" as const }))].map((variable) => {
    const formula = Object.hasOwn(formulas, variable.name) ? formulas[variable.name] : null;
    return { ...variable, formula, plain: formula, description: null };
  });
}

export function measure(
  students: Data,
  options: AnalyzeOptions,
  formulas: Readonly<Record<string, string>>,
): Measured {
  const { events, decisionDay, outcomes } = options;
  let variables = listVariables(students, options, formulas);
  if (events === undefined) return { table: students, variables, lastDay: null, notes: [] };
  // Parsed here first so that a fault is reported under the user's own name for the variable.
  parseVariables("variables", formulas);
  const lastDay = daysObserved(events, students, options);
  if (decisionDay !== undefined) {
    const end = checkDecisionDay(decisionDay, lastDay);
    const taken = [...columnNames(students), ...Object.keys(formulas)];
    variables = variables.flatMap((variable) => splitAtDay(variable, decisionDay, end, taken));
  }
  const wanted = Object.fromEntries(
    variables.flatMap(({ name, formula }) => (formula === null ? [] : [[name, formula]])),
  );
  const table = constructVariables(events, {
    ...pickLogOptions(options),
    roster: students,
    variables: wanted,
    outcomes,
  });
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
    notes: table.notes.filter(({ code }) => code !== "undefined-values"),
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
