// Reads Moodle's Logs report and its export of grades.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields } from "../../core/progress.ts";
import { oneOf, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { type DateOptions, dateFields, resolveSpelling } from "../../data/csv/csv.ts";
import { makeTable, numberColumn, takeCells } from "../../data/table/build.ts";
import { countLevels, type Labels, relabel } from "../../data/table/labels.ts";
import { findMissing, refuseMissing } from "../../data/table/missing.ts";
import type { Column, Table } from "../../data/table/types.ts";
import { categoryOf, combineLabels, type ExportFile, openExport, tableOfPresent } from "./export-file.ts";

export interface MoodleOptions extends DateOptions, ProgressOptions {
  /** Whether `student` holds the user's full name (the default) or the id that the description gives. */
  readonly identifyBy?: "name" | "id";
}

export interface MoodleLog {
  readonly kind: "moodleLog";
  /**
   * One row per event, oldest first: `student`, `time` (wall-clock), `type` (the component), `action` (the event
   * name), `resource` (the context) and `order`; in a site's log, `course` too.
   * IP addresses and descriptions are left out.
   */
  readonly log: Table;
  readonly notes: Note[];
}

const HEADERS = [
  "Time",
  "User full name",
  "Affected user",
  "Event context",
  "Component",
  "Event name",
  "Description",
  "Origin",
  "IP address",
];

/** A site's log has one more column, the course, before the others. */
const hasCourse = (file: ExportFile) => file.headers.length === HEADERS.length + 1;

/** Headers come in the user's language, but always in the same order; descriptions are always English. */
function findPosition(file: ExportFile, header: string): number {
  const first = Number(hasCourse(file));
  const isTranslated = file.find("Event context") < 0 && file.headers.length === first + HEADERS.length;
  if (!isTranslated) return file.require(header);
  const descriptions = file.texts(first + HEADERS.indexOf("Description")).levels;
  return descriptions.some((text) => /with (?:the )?id/.test(text))
    ? first + HEADERS.indexOf(header)
    : file.require(header);
}

/** The id of the user who acts, in those descriptions that `pattern` accepts. */
function readUserIds(descriptions: Labels, pattern: RegExp): Labels {
  return relabel(descriptions, (text) => pattern.exec(text)?.[1] ?? null);
}

/**
 * Ties names to ids through events of viewing, whose description surely starts with the viewer.
 * A name with several ids maps to null.
 */
function matchIds(names: Labels, descriptions: Labels): Map<number, string | null> {
  const viewers = readUserIds(descriptions, /^The user with (?:the )?id '(\d+)' (?:has )?viewed/);
  const ids = new Map<number, string | null>();
  for (const [row, code] of viewers.codes.entries()) {
    if (code < 0 || names.codes[row] < 0) continue;
    const [name, id] = [names.codes[row], viewers.levels[code]];
    ids.set(name, !ids.has(name) || ids.get(name) === id ? id : null);
  }
  return ids;
}

/**
 * Whether each name stands for one user logged in as another. Moodle joins their names with "as" in the site's language,
 * and describes the event as the second user's own. So such a name holds another of the same id, or one at each end.
 */
function findStandIns({ levels }: Labels, ids: ReadonlyMap<number, string | null>): boolean[] {
  const codeOfName = new Map(levels.map((name, code) => [name, code]));
  return levels.map((name, code) => {
    if (/\S \S+ as \S+ \S/.test(name)) return true;
    const words = name.split(" ");
    const known = (from: number, to?: number) => codeOfName.get(words.slice(from, to).join(" "));
    return words.some((_, index) => {
      if (index === 0) return false;
      const [head, tail] = [known(0, index), known(index + 1)];
      const sharesId = (other?: number) =>
        other !== undefined && ids.get(code) && ids.get(other) === ids.get(code);
      return (head !== undefined && tail !== undefined) || sharesId(head) || sharesId(tail);
    });
  });
}

/** Each event's user, and the number of events that someone made in another's name, which get none. */
function readStudents(file: ExportFile, identifyBy: "name" | "id"): { student: Labels; standIns: number } {
  // Moodle writes a dash where the system itself acts.
  const written = relabel(file.texts(findPosition(file, "User full name")), (name) =>
    name === "-" ? null : name,
  );
  const canSkip = identifyBy === "name" && file.find("Event context") >= 0;
  const descriptions = file.texts(canSkip ? file.find("Description") : findPosition(file, "Description"));
  const isStandIn = findStandIns(written, matchIds(written, descriptions));
  const standIns = written.codes.reduce((count, code) => count + Number(isStandIn[code] === true), 0);
  const names = relabel(written, (name, code) => (isStandIn[code] ? null : name));
  const ids = matchIds(names, descriptions);
  if (identifyBy === "name") {
    const shared = names.levels.find((_, code) => ids.get(code) === null);
    if (shared === undefined) return { student: names, standIns };
    throw new CausalError(
      "ambiguous-data",
      `Several users are named ${quote(shared)}. Set the option identifyBy to "id".`,
    );
  }
  const actors = readUserIds(descriptions, /^The user with (?:the )?id '(\d+)'/);
  const levels = Array.from(names.codes, (code, row) =>
    code < 0 ? "" : (ids.get(code) ?? actors.levels[actors.codes[row]] ?? ""),
  );
  return {
    student: relabel({ codes: Int32Array.from(levels.keys()), levels }, (id) => id || null),
    standIns,
  };
}

/** Rows from oldest to newest. Moodle writes the newest first, so tied times are reversed with the rest. */
function orderEvents(rows: number[], times: Float64Array): number[] {
  const isOldestFirst = times[rows[0]] < times[rows[rows.length - 1]];
  return rows.sort((a, b) => times[a] - times[b] || (isOldestFirst ? a - b : b - a));
}

/**
 * Reads the CSV that Moodle's Logs report downloads, as events for `constructVariables` or `analyze`.
 *
 * @remarks
 * Headers may be in any language. Events with no user, and those of someone logged in as another user, are left out.
 * `identifyBy: "id"` tells apart users who share a name, but the log then cannot be joined to `parseMoodleGradebook`,
 * which has only names.
 *
 * @throws CausalError `ambiguous-data` if two users share a name, or no date shows whether the day comes first.
 * @example
 * ```ts
 * const { log: events, notes } = parseMoodleLog(text, { dateOrder: "dmy" });
 * ```
 */
export function parseMoodleLog(text: string, options: MoodleOptions = {}): MoodleLog {
  const { identifyBy } = parseOptions("parseMoodleLog", options, {
    identifyBy: optional(oneOf("name", "id"), "name"),
    ...dateFields(),
    ...progressFields(),
  });
  const file = openExport("parseMoodleLog", text, resolveSpelling(options), {}, options);
  const { student, standIns } = readStudents(file, identifyBy);
  const time = file.times(findPosition(file, "Time"));
  const blank = findMissing(time);
  if (blank >= 0) refuseMissing("Time", blank, "remove that row");
  const withUser = [...student.codes.keys()].filter((row) => student.codes[row] >= 0);
  const rows = orderEvents(withUser, time.values);
  if (rows.length === 0) throw new CausalError("malformed-data", "No event of the file has a user.");
  const take = (column: Column) => takeCells(column, rows);
  const labels = (header: string) => take(categoryOf(file.texts(findPosition(file, header))));
  const coursePosition = file.find("Event context") < 0 && hasCourse(file) ? 0 : file.find("Course");
  const log = tableOfPresent({
    student: take(categoryOf(student)),
    time: take(time),
    type: labels("Component"),
    action: labels("Event name"),
    resource: labels("Event context"),
    course: coursePosition < 0 ? undefined : take(categoryOf(file.texts(coursePosition))),
    order: numberColumn(rows.map((_, index) => index + 1)),
  });
  const noteDropped = (count: number, reason: string) =>
    noteIf(count > 0, "rows-dropped", `Left out ${counted(count, "event")} ${reason}.`);
  const notes = [
    ...file.notes,
    ...noteDropped(file.rows - rows.length - standIns, "with no user"),
    ...noteDropped(standIns, "made while logged in as another user"),
  ];
  return { kind: "moodleLog", log, notes };
}

export interface MoodleGradebookOptions extends ProgressOptions {
  /** How the site writes a full name, and so how its log does. Default `"firstLast"`. */
  readonly nameOrder?: "firstLast" | "lastFirst";
}

/** The positions of the first and last name. In another language, they are known by coming first. */
function findNames(file: ExportFile): number[] {
  const isWords = (position: number) => {
    const { levels } = file.texts(position);
    return levels.length > 0 && levels.every((text) => /\p{L}/u.test(text) && !text.includes("@"));
  };
  const isTranslated = file.find("First name", "Last name", "Surname") < 0 && file.headers.length > 2;
  if (isTranslated && isWords(0) && isWords(1)) return [0, 1];
  return [file.require("First name"), file.require("Last name", "Surname")];
}

/**
 * Reads the text file that Moodle's gradebook exports, as a roster for the log of `parseMoodleLog`. `student` is the full
 * name, and the other columns keep their headers. A dash is a missing grade. E-mail addresses, empty profile fields and
 * the time of the download are left out.
 *
 * @throws CausalError `ambiguous-data` if two students share a name.
 * @example
 * ```ts
 * analyze(parseMoodleGradebook(text), { events, outcome: "Course total (Real)" });
 * ```
 */
export function parseMoodleGradebook(text: string, options: MoodleGradebookOptions = {}): Table {
  const { nameOrder } = parseOptions("parseMoodleGradebook", options, {
    nameOrder: optional(oneOf("firstLast", "lastFirst"), "firstLast"),
    ...progressFields(),
  });
  const file = openExport("parseMoodleGradebook", text, resolveSpelling({}), {}, options);
  const names = nameOrder === "firstLast" ? findNames(file) : findNames(file).reverse();
  const student = combineLabels(names.map(file.texts), (parts) => parts.join(" ").trim());
  const counts = countLevels(student.codes, student.levels.length);
  const shared = student.levels.find((_, code) => counts[code] > 1);
  if (shared !== undefined) {
    throw new CausalError(
      "ambiguous-data",
      `Several students are named ${quote(shared)}, and a log knows them only by name. Remove their rows from both files.`,
    );
  }
  const downloadedAt = file.find("Last downloaded from this course");
  // In another language, it is known by coming last.
  const isDownloadTime = (cell: string, position: number) =>
    position === downloadedAt || (position === file.headers.length - 1 && /^\d{10}$/.test(cell));
  const kept = [...file.headers.keys()].filter(
    (position) =>
      !names.includes(position) &&
      !file.texts(position).levels.every((cell) => /^\S+@\S+$/.test(cell) || isDownloadTime(cell, position)),
  );
  const headers = ["student", ...kept.map((position) => file.headers[position])];
  checkDistinct(headers, "the gradebook's header");
  const table = makeTable(headers, [categoryOf(student), ...kept.map((position) => file.read(position))]);
  return file.notes.length > 0 ? { ...table, notes: file.notes } : table;
}
