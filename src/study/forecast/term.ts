// Measuring another term's students as a saved study measured its own.

import { attempt, CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { anInput, aText, optional } from "../../core/schema.ts";
import { quote, roundForText } from "../../core/wording.ts";
import { restrictToDays } from "../../data/formula/inspect.ts";
import type { LogOptions } from "../../data/formula/options.ts";
import { logFields } from "../../data/formula/options.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { nodesOf } from "../../data/formula/tree.ts";
import { aKey } from "../../data/table/keys.ts";
import { hasColumn, readLabels, rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { formatIsoTime, parseIsoTime } from "../../data/time/iso.ts";
import { constructOnLog } from "../../methods/variables/construct.ts";
import { gather, rowNumbers } from "../../numeric/grouping.ts";
import { extent, quantile } from "../../numeric/summary.ts";
import { openCourses } from "../measure/calendar.ts";
import { readCourses } from "../measure/courses.ts";
import { readLeavingDays, silentDays } from "../measure/leaving.ts";
import { daysBetween, daysObserved } from "../measure/variables.ts";
import { CLASS_SILENCE, FEWEST_STUDENTS } from "../policy.ts";
import type { AnalyzeOptions } from "../spec.ts";
import { checkCoverage } from "./coverage.ts";
import { type Eligible, findEligibleNow } from "./enrolled.ts";
import { readLengths } from "./lengths.ts";
import type { StudyLog, StudyModel } from "./model.ts";

/** `student`, `eligible` and `left` default to the study's own. */
export interface TermOptions
  extends Pick<LogOptions, "start" | "cutoff">,
    Pick<AnalyzeOptions, "student" | "eligible" | "left">,
    ProgressOptions {
  /** This term's log so far. Required if the study had one. */
  readonly events?: Data;
}

export function termFields() {
  const { start, cutoff } = logFields();
  return {
    events: optional(anInput()),
    start,
    cutoff,
    student: optional(aKey()),
    eligible: optional(aText()),
    left: optional(aText()),
    ...progressFields(),
  };
}

export interface MeasuredTerm {
  readonly table: Data;
  /** Days from this term's start to its cutoff. */
  readonly today: number | null;
  /** The day that a row's own course has reached, which is earlier if it began later. */
  dayOf(row: number): number | null;
  /** Whether that is clearly before the decision day, so that the student would look inactive. */
  isTooEarly(row: number): boolean;
  /** Its start, if that is one date. */
  readonly start: string | null;
  readonly eligible: Eligible;
  /** Whether the roster says that a row had left by today. */
  hasLeft(row: number): boolean;
  /** Whether it has been silent for longer than nearly all who stayed in the study. */
  isSilent(row: number): boolean;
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

/** How to read this term's log, and the day that it has reached. A start that is not given is found as the study's was. */
function openTerm(
  model: StudyModel,
  log: StudyLog,
  students: Data,
  { events, start, cutoff, eligible, onProgress, signal }: TermOptions,
) {
  if (events === undefined) refuse("The model's variables are built from a log. Pass this term's as events.");
  const given = { ...log.options, student: model.student ?? undefined, start: readStart(log, start), cutoff };
  const [cluster, ...others] = log.courseColumns ?? [];
  const isClustered = cluster !== undefined && others.length === 0 && hasColumn(students, cluster);
  const candidates = attempt(() => findEligibleNow(model, students, eligible).rows);
  const { options, log: opened } = openCourses(
    events,
    students,
    given,
    {
      courses: readCourses(students, given.student) ?? (isClustered ? readLabels(students, cluster) : null),
      studied: candidates instanceof CausalError ? rowNumbers(rowCount(students)) : candidates,
      findsEnd: false,
    },
    { onProgress, signal },
  );
  return { options, opened, today: daysObserved(opened) };
}

function hasReached(day: number, today: number | null, hasCutoff: boolean): boolean {
  return today !== null && today >= day - (hasCutoff ? CLOCK_SLACK : QUIET_SLACK);
}

/** The model with its days held to the longest course studied that is like one of these. */
function fitToCourses(model: StudyModel, students: Data): StudyModel {
  const { log } = model;
  if (!log?.lengths?.length) return model;
  const [, lastDay] = extent(Array.from(rowNumbers(rowCount(students)), readLengths(log, students)).flat());
  return { ...model, log: { ...log, lastDay, decisionDay: Math.min(log.decisionDay ?? lastDay, lastDay) } };
}

/** The model itself or, before its decision day, any earlier one that it holds, for this term's key and courses. */
export function modelForTerm(saved: StudyModel, students: Data, term: TermOptions): StudyModel {
  const adapt = (own: StudyModel) => fitToCourses({ ...own, student: term.student ?? own.student }, students);
  const model = adapt(saved);
  const { earlier, log } = model;
  if (!earlier || !log) return model;
  const { today } = openTerm(model, log, students, term);
  return hasReached(log.decisionDay ?? 0, today, term.cutoff !== undefined) ? model : adapt(earlier);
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

/** Leavers as the roster gives them. */
function findLeavers(
  { leaving, log: studied }: StudyModel,
  students: Data,
  { left }: TermOptions,
  term?: ReturnType<typeof openTerm>,
): Pick<MeasuredTerm, "hasLeft" | "wasEnrolled" | "notes"> {
  const column = left ?? leaving?.column ?? undefined;
  if (column === undefined || (left === undefined && !hasColumn(students, column))) {
    const message = `The roster has no column ${quote(column)}, so those who have left are not left out. Add it, or name another with the option left.`;
    return {
      hasLeft: () => false,
      wasEnrolled: () => true,
      notes: noteIf(column !== undefined, "possible-leavers", message),
    };
  }
  const days = readLeavingDays(students, column, term?.opened ?? null, term?.options ?? {});
  return {
    hasLeft: (row) => days[row] !== Infinity && !(days[row] >= (term?.today ?? Infinity)),
    wasEnrolled: (row) => !(days[row] < (studied?.decisionDay ?? -Infinity)),
    notes: [],
  };
}

function readProgress(
  { decisionDay, lastDay }: StudyLog,
  { opened: { clock }, today }: ReturnType<typeof openTerm>,
): Pick<MeasuredTerm, "dayOf" | "isTooEarly"> {
  const [, now] = extent(clock.cutoff);
  const dayOf = (row: number) =>
    today && Math.min(today, Math.ceil(daysBetween(clock.zone, clock.start[row], now)));
  // Where the cutoff is the decision day, the study's own late starters had fewer days too.
  const needed = decisionDay !== null && decisionDay < (lastDay ?? 0) ? decisionDay : null;
  return { dayOf, isTooEarly: (row) => needed !== null && !hasReached(needed, dayOf(row), false) };
}

function buildVariables(
  { variables, decisionDay: to }: StudyLog,
  { options, opened, today }: ReturnType<typeof openTerm>,
  outcomes: StudyLog["outcomes"],
) {
  const isOnTheDay = to === null || today === null || Math.abs(today - to) <= CLOCK_SLACK;
  const entries = Object.entries(variables).map(([name, formula]) => [
    name,
    isOnTheDay ? formula : restrictToDays(formula, { to }),
  ]);
  return constructOnLog(opened, { ...options, variables: Object.fromEntries(entries), outcomes });
}

/** The longest silence that is no sign of leaving. A whole class rests between deadlines, which move from term to term. */
function longestRest({ leaving }: StudyModel, silences: Float64Array): number {
  const studied = leaving?.silentDays ?? Infinity;
  const seen = silences.filter(Number.isFinite);
  // A few students may all have left.
  if (seen.length < FEWEST_STUDENTS) return studied;
  return Math.max(studied, quantile(seen, CLASS_SILENCE.quantile) + CLASS_SILENCE.share * studied);
}

/** @param outcomes - Formulas to build from the events after the cutoff, once the term is over. */
export function measureTerm(
  model: StudyModel,
  students: Data,
  given: TermOptions,
  outcomes: StudyLog["outcomes"] = {},
): MeasuredTerm {
  const { log } = model;
  const readsLog = Object.keys({ ...log?.variables, ...outcomes }).length > 0;
  if (!log || (!readsLog && given.events === undefined)) {
    const eligible = findEligibleNow(model, students, given.eligible);
    return {
      table: students,
      today: null,
      dayOf: () => null,
      isTooEarly: () => false,
      start: null,
      eligible,
      isSilent: () => false,
      ...findLeavers(model, students, given),
    };
  }
  checkUndated(log.variables);
  const term = openTerm(model, log, students, given);
  const { opened, today } = term;
  const leavers = findLeavers(model, students, given, term);
  checkReached(log, today, given.cutoff !== undefined);
  if (Object.keys(outcomes).length > 0) checkSameCutoff(log, today);
  const built = readsLog ? buildVariables(log, term, outcomes) : undefined;
  const table = built ?? students;
  const eligible = findEligibleNow(model, table, given.eligible);
  const progress = readProgress(log, term);
  const enrolled = eligible.rows.filter((row) => leavers.wasEnrolled(row) && !progress.isTooEarly(row));
  const silences =
    today === null ? undefined : silentDays(opened, checkCoverage(log, opened, enrolled, today));
  const rest = silences ? longestRest(model, gather(silences, enrolled)) : Infinity;
  const { start } = opened.clock.stated;
  return {
    table,
    today,
    start:
      typeof start === "string"
        ? formatIsoTime(opened.clock.zone.toWallClock(opened.clock.start[0])).slice(0, 10)
        : null,
    eligible,
    ...progress,
    ...leavers,
    isSilent: (row) => silences !== undefined && silences[row] > rest,
    // Notes that count the whole roster would count those who have left.
    notes: [
      ...leavers.notes,
      ...(built?.notes ?? []).filter(
        ({ code }) => code !== "undefined-values" && code !== "students-without-events",
      ),
    ],
  };
}
