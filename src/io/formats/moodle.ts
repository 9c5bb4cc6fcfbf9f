// Reads Moodle's Logs report.

import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { oneOf, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { type DateOptions, dateFields, resolveSpelling } from "../../data/csv/csv.ts";
import { numberColumn, takeCells } from "../../data/table/build.ts";
import { type Labels, relabel } from "../../data/table/labels.ts";
import { findMissing, refuseMissing } from "../../data/table/missing.ts";
import type { Column, Table } from "../../data/table/types.ts";
import { categoryOf, type ExportFile, openExport, tableOfPresent } from "./export-file.ts";

export interface MoodleOptions extends DateOptions {
  /** Whether `student` holds the user's full name (the default) or the id that the description gives. */
  readonly identifyBy?: "name" | "id";
}

export interface MoodleLog {
  readonly kind: "moodleLog";
  /**
   * One row per event, oldest first: `student`, `time` (wall-clock), `type` (the component), `action` (the event
   * name), `resource` (the context) and `order`. IP addresses and descriptions are left out.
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

/** Headers come in the user's language, but always in the same order; descriptions are always English. */
function findPosition(file: ExportFile, header: string): number {
  const isTranslated = file.find("Event context") < 0 && file.headers.length === HEADERS.length;
  if (!isTranslated) return file.require(header);
  const descriptions = file.texts(HEADERS.indexOf("Description")).levels;
  return descriptions.some((text) => /with (?:the )?id/.test(text))
    ? HEADERS.indexOf(header)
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

function readStudents(file: ExportFile, identifyBy: "name" | "id"): Labels {
  // Moodle writes a dash where the system itself acts.
  const names = relabel(file.texts(findPosition(file, "User full name")), (name) =>
    name === "-" ? null : name,
  );
  const canSkip = identifyBy === "name" && file.find("Event context") >= 0;
  const descriptions = file.texts(canSkip ? file.find("Description") : findPosition(file, "Description"));
  const ids = matchIds(names, descriptions);
  if (identifyBy === "name") {
    const shared = names.levels.find((_, code) => ids.get(code) === null);
    if (shared === undefined) return names;
    throw new CausalError(
      "ambiguous-data",
      `Several users are named ${quote(shared)}. Set the option identifyBy to "id".`,
    );
  }
  const actors = readUserIds(descriptions, /^The user with (?:the )?id '(\d+)'/);
  const levels = Array.from(names.codes, (code, row) =>
    code < 0 ? "" : (ids.get(code) ?? actors.levels[actors.codes[row]] ?? ""),
  );
  return relabel({ codes: Int32Array.from(levels.keys()), levels }, (id) => id || null);
}

/** Rows from oldest to newest. Moodle writes the newest first, so tied times are reversed with the rest. */
function orderEvents(rows: number[], times: Float64Array): number[] {
  const isOldestFirst = times[rows[0]] < times[rows[rows.length - 1]];
  return rows.sort((a, b) => times[a] - times[b] || (isOldestFirst ? a - b : b - a));
}

/**
 * Reads the CSV that Moodle's Logs report downloads, as events for `constructVariables` or `analyze`.
 *
 * @throws CausalError `ambiguous-data` if two users share a name, or no date shows whether the day comes first.
 */
export function parseMoodleLog(text: string, options: MoodleOptions = {}): MoodleLog {
  const { identifyBy } = parseOptions("parseMoodleLog", options, {
    identifyBy: optional(oneOf("name", "id"), "name"),
    ...dateFields(),
  });
  const file = openExport("parseMoodleLog", text, resolveSpelling(options));
  const student = readStudents(file, identifyBy);
  const time = file.times(findPosition(file, "Time"));
  const blank = findMissing(time);
  if (blank >= 0) refuseMissing("Time", blank, "remove that row");
  const withUser = [...student.codes.keys()].filter((row) => student.codes[row] >= 0);
  const rows = orderEvents(withUser, time.values);
  if (rows.length === 0) throw new CausalError("malformed-data", "No event of the file has a user.");
  const take = (column: Column) => takeCells(column, rows);
  const labels = (header: string) => take(categoryOf(file.texts(findPosition(file, header))));
  const log = tableOfPresent({
    student: take(categoryOf(student)),
    time: take(time),
    type: labels("Component"),
    action: labels("Event name"),
    resource: labels("Event context"),
    order: numberColumn(rows.map((_, index) => index + 1)),
  });
  const notes = [...file.notes];
  const message = `Left out ${counted(file.rows - rows.length, "event")} with no user.`;
  notes.push(...noteIf(rows.length < file.rows, "rows-dropped", message));
  return { kind: "moodleLog", log, notes };
}
