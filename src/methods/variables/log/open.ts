// Joins a log to its roster.

import { attempt, CausalError } from "../../../core/error.ts";
import type { Note, NoteCode } from "../../../core/note.ts";
import { formatCount } from "../../../core/number-format.ts";
import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { once } from "../../../core/schema.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import type { FormulaSources } from "../../../data/formula/check.ts";
import { checkLogOptions, type KeyedLogOptions } from "../../../data/formula/options.ts";
import { mapColumns, takeCells } from "../../../data/table/build.ts";
import { checkNotCopied } from "../../../data/table/copies.ts";
import {
  checkIntact,
  checkNearMisses,
  FEWEST_TO_EXPECT_A_MATCH,
  matchesLittle,
} from "../../../data/table/ids.ts";
import { combineLabels, idsOf, keyColumns, keyName, recipientKey } from "../../../data/table/keys.ts";
import { countLevels, labelsOf } from "../../../data/table/labels.ts";
import { checkHasRows, findMissing, refuseMissing } from "../../../data/table/missing.ts";
import type { Column, Data, Key, LabelColumn, Table } from "../../../data/table/types.ts";
import { resolveTimes } from "../../../data/time/zone.ts";
import { type Clock, readClock } from "./clock.ts";
import { openStore, type Store } from "./store.ts";
import { buildTimeline, type Owners, type Period, type Timeline } from "./timeline.ts";

/** The ids in one column or several. Some levels may be in no row. */
export function idsIn(store: Store, key: Key): Omit<LabelColumn, "type"> {
  if (store.rows === 0) return { codes: new Int32Array(0), levels: [] };
  const names = keyColumns(key);
  const columns = names.map((name) => store.read(name, "text"));
  if (columns.length === 1 && "codes" in columns[0]) return columns[0];
  return combineLabels(columns.map((column, part) => idsOf(column, names[part], checkIntact)));
}

/** A roster of everyone in the log, sorted by id. */
function rosterFromLog(events: Store, student: Key): Table {
  checkHasRows(events.rows);
  const names = keyColumns(student).map((name) => events.find(name) ?? name);
  const { codes, levels } = combineLabels(names.map((name) => idsOf(events.read(name, "text"), name)));
  const anEventOf = new Int32Array(levels.length);
  for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) anEventOf[codes[row]] = row;
  return mapColumns(names, (name) => takeCells(events.read(name), anEventOf));
}

/** Each id's row in the roster. */
export function indexRoster(roster: Store, student: Key): Map<string, number> {
  if (roster.rows === 0) throw new CausalError("malformed-data", "The roster has no rows.");
  const { codes, levels } = idsIn(roster, student);
  checkIntact(
    Array.from(codes, (code) => levels[code] ?? ""),
    keyName(student),
  );
  const rowOfId = new Map<string, number>();
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] < 0) refuseMissing(keyName(student), row, "take that row off the roster");
    const id = levels[codes[row]];
    const earlier = rowOfId.get(id);
    if (earlier !== undefined) {
      throw new CausalError(
        "duplicate-name",
        `The roster has student ${quote(id)} in rows ${earlier + 1} and ${row + 1}. Keep one row per student, or list in the option student all the columns that identify a row, such as ["term", "student"].`,
      );
    }
    rowOfId.set(id, row);
  }
  return rowOfId;
}

/** Refuses ids of the log that miss the roster by their spelling, or because it is the roster of another log. */
function checkStrangers(
  strangers: readonly string[],
  matched: ReadonlySet<string>,
  rosterIds: readonly string[],
  name: string,
  areAuthors: boolean,
): void {
  checkIntact(strangers, name);
  const unused = rosterIds.filter((id) => !matched.has(id));
  checkNearMisses(strangers, rosterIds, unused, [`Column ${quote(name)} of the log`, "the roster"]);
  // Recipients may well be staff and forums, with few students among them.
  const matchesNobody = matched.size === 0 && rosterIds.length >= FEWEST_TO_EXPECT_A_MATCH;
  if (matchesNobody || (areAuthors && matchesLittle(matched.size, unused.length, strangers.length))) {
    const count = matched.size === 0 ? "No id" : `Only ${counted(matched.size, "id")}`;
    throw new CausalError(
      "unmatched-ids",
      `${count} in column ${quote(name)} of the log ${matched.size > 1 ? "are" : "is"} on the roster of ${rosterIds.length}. The log has ${quoteAll(strangers, 3)}; the roster has ${quoteAll(unused, 3)}. Use the same ids in both, or if the rest truly did nothing, take the other people's events out of the log.`,
    );
  }
}

/** Matches a column of the log to the roster, comparing ids as text. */
export function matchOwners(
  events: Store,
  key: Key,
  rowOfId: ReadonlyMap<string, number>,
  areAuthors = true,
): Owners & { notes: Note[] } {
  const name = keyName(key);
  const { codes, levels } = idsIn(events, key);
  const rowOfCode = Int32Array.from(levels, (id) => rowOfId.get(id) ?? -1);
  if (!rowOfCode.includes(-1)) return { codes, rowOfCode, notes: [] };
  const counts = countLevels(codes, levels.length);
  const strangers = levels.filter((_, code) => counts[code] > 0 && rowOfCode[code] < 0).sort();
  if (strangers.length === 0) return { codes, rowOfCode, notes: [] };
  const matched = new Set(levels.filter((_, code) => counts[code] > 0 && rowOfCode[code] >= 0));
  checkStrangers(strangers, matched, [...rowOfId.keys()], name, areAuthors);
  const strayEvents = counts.reduce((total, count, code) => total + (rowOfCode[code] < 0 ? count : 0), 0);
  const message = `Column ${quote(name)} of the log has ${counted(strangers.length, "id")} not on the roster, with ${counted(strayEvents, "event")} left out.`;
  return { codes, rowOfCode, notes: [{ code: "unmatched-ids", message }] };
}

/** A log joined to its roster. Nothing is matched or sorted until a formula needs it. */
export interface Log extends FormulaSources {
  readonly events: Store;
  readonly roster: Store;
  readonly clock: Clock;
  /** Grows as the log is used. */
  readonly notes: Note[];
  /** Hears of all work on the log. */
  readonly progress: ProgressOptions;
  /** The events that students made. */
  own(): Timeline;
  /** The events of which they were the recipient. */
  received(): Timeline;
}

export function addNote(notes: Note[], code: NoteCode, message: string): void {
  if (!notes.some((note) => note.message === message)) notes.push({ code, message });
}

/** Refuses events with no value in a column, or else notes that they are dropped. */
function checkComplete(name: string, column: Column, { missing }: KeyedLogOptions, notes: Note[]): void {
  let count = 0;
  for (let row = findMissing(column); row >= 0; row = findMissing(column, row + 1)) {
    if (missing !== "drop") refuseMissing(name, row);
    count++;
  }
  if (count > 0)
    addNote(notes, "rows-dropped", `Dropped ${counted(count, "event")} with no value in ${quote(name)}.`);
}

function readOrder(events: Store, clock: Clock, name: string | undefined): Float64Array | undefined {
  const spelling = name ?? events.find("order");
  if (spelling === undefined || events.rows === 0) return undefined;
  const column = events.read(spelling);
  const row = findMissing(column);
  if (row >= 0) refuseMissing(spelling, row, "break ties by another column, with the option order");
  if ("codes" in column) return Float64Array.from(labelsOf(column).codes);
  return column.type === "time" ? resolveTimes(column, clock.zone) : column.values;
}

function noteCoverage({ starts, times, start }: Timeline, notes: Note[]): void {
  const students = start.length;
  const silent = start.filter((_, student) => starts[student] === starts[student + 1]).length;
  if (silent > 0)
    addNote(
      notes,
      "students-without-events",
      `${formatCount(silent)} of ${counted(students, "student")} had no events before the cutoff.`,
    );
  const isAllEarly = start.every(
    (instant, student) => starts[student] === starts[student + 1] || times[starts[student + 1] - 1] < instant,
  );
  if (isAllEarly && silent < students)
    addNote(notes, "events-before-start", "Every event comes before the start. Check start and timeUnit.");
}

/** A log, with the means to see it over another period. */
export interface OpenLog extends Log {
  during(period: Period): Log;
}

/** Below this, two columns of one name are about different things. */
const LEAST_AGREEING_SHARE = 0.5;

/**
 * Refuses a log that runs over more courses or terms than its roster. A column that both have shows it: most events
 * agree with their student's row, and others hold a value that no row has.
 */
function checkSameCourse(
  events: Store,
  roster: Store,
  { codes, rowOfCode }: Owners,
  skipped: readonly string[],
): void {
  for (const name of roster.names()) {
    const shared = events.find(name);
    if (shared === undefined || skipped.some((other) => events.find(other) === shared)) continue;
    const labels = attempt(() => [labelsOf(events.read(shared)), labelsOf(roster.read(name))]);
    if (labels instanceof CausalError || labels[1].levels.length > roster.rows / 10) continue;
    const [logged, listed] = labels;
    const positions = logged.levels.map((level) => listed.levels.indexOf(level));
    let [agreeing, foreign, example] = [0, 0, -1];
    for (let event = 0; event < codes.length; event++) {
      const [row, code] = [rowOfCode[codes[event]], logged.codes[event]];
      if (!(row >= 0) || code < 0) continue;
      if (positions[code] < 0) [foreign, example] = [foreign + 1, code];
      else if (positions[code] === listed.codes[row]) agreeing++;
    }
    if (foreign === 0 || agreeing < (agreeing + foreign) * LEAST_AGREEING_SHARE) continue;
    throw new CausalError(
      "ambiguous-data",
      `${counted(foreign, "event")} of these students have a ${quote(name)} that no row of the roster has, such as ${quote(logged.levels[example])}. Add ${quote(name)} to student, or filter the log too. If they do count, take that column out of the roster.`,
    );
  }
}

/** Joins a log to a roster, or to the list of its own students. The caller has checked for unknown options. */
export function openLog(
  data: Data,
  rosterData: Data | undefined,
  options: KeyedLogOptions,
  progress: ProgressOptions = {},
): OpenLog {
  checkLogOptions(options);
  const { student = "student", time = "time", recipient = "recipient" } = options;
  const events = openStore(data, progress);
  const roster = openStore(rosterData === undefined ? rosterFromLog(events, student) : rosterData);
  reportProgress(progress, "roster", 0, 1);
  const rowOfId = indexRoster(roster, student);
  reportProgress(progress, "roster", 1, 1);
  const clock = readClock(events, roster, options);
  const notes: Note[] = [];
  if (clock.times) checkComplete(time, { type: "number", values: clock.times.values }, options, notes);
  const times = clock.times ?? { values: new Float64Array(events.rows), scale: 1 };
  const order = once(() => readOrder(events, clock, options.order));
  const match = (key: Key): Owners => {
    const owners = matchOwners(events, key, rowOfId, key === student);
    notes.push(...owners.notes);
    return owners;
  };
  const authors = once(() => {
    const ids = events.rows > 0 ? keyColumns(student) : [];
    for (const name of ids) checkComplete(name, events.read(name, "text"), options, notes);
    reportProgress(progress, "checking", 0, 2);
    // With no times, equal events are too common to tell a copy by.
    if (clock.times && ids.length > 0)
      checkNotCopied(data, [], {
        log: { ids: idsIn(events, ids[ids.length - 1]).codes, order: events.find(options.order ?? "order") },
      });
    reportProgress(progress, "checking", 1, 2);
    const owners = match(student);
    checkSameCourse(events, roster, owners, [...ids, time]);
    return owners;
  });
  const recipients = once(() => {
    if (events.open || options.recipient !== undefined || events.find(recipient) !== undefined)
      return match(recipientKey(student, recipient));
    throw new CausalError(
      "unknown-column",
      'received(...) needs a column "recipient" in the log. Name another with the option recipient.',
    );
  });
  const during = (period: Period): Log => ({
    events,
    roster,
    timed: clock.times !== undefined,
    clock,
    notes,
    progress,
    own: once(() => {
      const timeline = buildTimeline(authors(), times, period, order(), clock, progress);
      if (period === clock) noteCoverage(timeline, notes);
      return timeline;
    }),
    received: once(() => buildTimeline(recipients(), times, period, order(), clock, progress)),
  });
  return { ...during(clock), during };
}
