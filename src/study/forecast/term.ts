// Measuring another term's students as a saved study measured its own.
import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { anInput, optional } from "../../core/schema.ts";
import { quote, roundForText } from "../../core/wording.ts";
import { restrictToDays } from "../../data/formula/inspect.ts";
import type { KeyedLogOptions, LogOptions } from "../../data/formula/options.ts";
import { logFields } from "../../data/formula/options.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { nodesOf } from "../../data/formula/tree.ts";
import { hasColumn } from "../../data/table/read.ts";
import type { Data, Key } from "../../data/table/types.ts";
import { parseIsoTime } from "../../data/time/iso.ts";
import { constructOnLog } from "../../methods/variables/construct.ts";
import type { Log } from "../../methods/variables/log/open.ts";
import { openLog } from "../../methods/variables/log/open.ts";
import { readLeavingDays, silentDays } from "../measure/leaving.ts";
import { daysObserved } from "../measure/variables.ts";
import type { StudyLog, StudyModel } from "./model.ts";

export interface TermOptions extends Pick<LogOptions, "start" | "cutoff"> {
  /** This term's log so far. Required if the study had one. */
  readonly events?: Data;
}

export function termFields() {
  const { start, cutoff } = logFields();
  return { events: optional(anInput()), start, cutoff };
}

export interface MeasuredTerm {
  readonly table: Data;
  /** Days from this term's start to its cutoff. */
  readonly today: number | null;
  /** Whether a roster row had left by then. */
  hasLeft(row: number): boolean;
  /** Whether it was still enrolled on the decision day, as were those from whom the forecasts learned. */
  wasEnrolled(row: number): boolean;
  readonly notes: readonly Note[];
}

/** In days: a change of clocks between two midnights, and a quiet weekend at the end of a log. */
const CLOCK_SLACK = 1 / 12;
const QUIET_SLACK = 3;

function refuse(message: string): never {
  throw new CausalError("invalid-option", message);
}

function checkUndated(variables: Readonly<Record<string, string>>): void {
  for (const [name, formula] of Object.entries(variables)) {
    const date = nodesOf(parseFormula(formula)).find(
      (node) => node.node === "constant" && typeof node.value === "string" && parseIsoTime(node.value),
    );
    if (date?.node !== "constant") continue;
    throw new CausalError(
      "unsupported",
      `The formula of ${quote(name)} holds last term's date ${quote(date.value)}. Write its window with day(), and run the study again.`,
    );
  }
}

function readStart({ start }: StudyLog, given: TermOptions["start"]): TermOptions["start"] {
  if (given !== undefined || start === null) return given;
  return start === "dated"
    ? refuse("The study's windows count from its own start date. Pass this term's as start.")
    : start;
}

/** How to read this term's log, and the day that it has reached. */
function openTerm(
  log: StudyLog,
  student: Key | null,
  students: Data,
  { events, start, cutoff }: TermOptions,
) {
  if (events === undefined) refuse("The model's variables are built from a log. Pass this term's as events.");
  const options = { ...log.options, student: student ?? undefined, start: readStart(log, start), cutoff };
  const opened = openLog(events, students, options);
  return { options, opened, today: daysObserved(opened) };
}

function hasReached(day: number, today: number | null, hasCutoff: boolean): boolean {
  return today !== null && today >= day - (hasCutoff ? CLOCK_SLACK : QUIET_SLACK);
}

/** The model itself or, before its decision day, any earlier one that it holds. */
export function modelForDay(model: StudyModel, students: Data, term: TermOptions): StudyModel {
  const { earlier, log, student } = model;
  if (!earlier || !log) return model;
  const { today } = openTerm(log, student, students, term);
  return hasReached(log.decisionDay ?? 0, today, term.cutoff !== undefined) ? model : earlier;
}

/** Outcomes are built from the events after the cutoff, so another cutoff would give another outcome. */
function checkSameCutoff({ lastDay }: StudyLog, today: number | null): void {
  if (lastDay === null || (today !== null && Math.abs(today - lastDay) <= CLOCK_SLACK)) return;
  refuse(
    `The study's outcomes count from its cutoff, day ${roundForText(lastDay, 3)}. Pass that day of this term as cutoff.`,
  );
}

function checkReached({ decisionDay }: StudyLog, today: number | null, hasCutoff: boolean): void {
  if (decisionDay === null || hasReached(decisionDay, today, hasCutoff)) return;
  const reach =
    today === null
      ? "The log has no times"
      : `${hasCutoff ? "The cutoff is" : "With no cutoff given, the log ends on"} day ${roundForText(today, 3)}`;
  refuse(
    `${reach}, which is before the model's decision day, ${roundForText(decisionDay, 3)}. Wait until then, check start, or run the study with an earlier decisionDay.`,
  );
}

function findLeavers(
  { leaving, log: studied }: StudyModel,
  students: Data,
  log: Log | null,
  options: KeyedLogOptions,
  today: number | null,
): Pick<MeasuredTerm, "hasLeft" | "wasEnrolled"> {
  if (leaving?.column && hasColumn(students, leaving.column)) {
    const days = readLeavingDays(students, leaving.column, log, options);
    return {
      hasLeft: (row) => days[row] !== Infinity && !(days[row] >= (today ?? Infinity)),
      wasEnrolled: (row) => !(days[row] < (studied?.decisionDay ?? -Infinity)),
    };
  }
  const most = leaving?.silentDays ?? Infinity;
  const silences = log && most < Infinity ? silentDays(log) : undefined;
  return { hasLeft: (row) => silences !== undefined && silences[row] > most, wasEnrolled: () => true };
}

/** @param outcomes - Formulas to build from the events after the cutoff, once the term is over. */
export function measureTerm(
  model: StudyModel,
  students: Data,
  term: TermOptions,
  outcomes: StudyLog["outcomes"] = {},
): MeasuredTerm {
  const { log, student } = model;
  const readsLog = Object.keys({ ...log?.variables, ...outcomes }).length > 0;
  if (!log || (!readsLog && term.events === undefined))
    return {
      table: students,
      today: null,
      ...findLeavers(model, students, null, {}, null),
      notes: [],
    };
  checkUndated(log.variables);
  const { options, opened, today } = openTerm(log, student, students, term);
  const leavers = findLeavers(model, students, opened, options, today);
  checkReached(log, today, term.cutoff !== undefined);
  if (Object.keys(outcomes).length > 0) checkSameCutoff(log, today);
  if (!readsLog) return { table: students, today, ...leavers, notes: [] };
  const { decisionDay: to } = log;
  const isOnTheDay = to === null || today === null || Math.abs(today - to) <= CLOCK_SLACK;
  const entries = Object.entries(log.variables).map(([name, formula]) => [
    name,
    isOnTheDay ? formula : restrictToDays(formula, { to }),
  ]);
  const table = constructOnLog(opened, { ...options, variables: Object.fromEntries(entries), outcomes });
  return { table, today, ...leavers, notes: table.notes };
}
