// What a log's columns hold, and names for the variables made from them.

import { attempt, CausalError } from "../../core/error.ts";
import { compareText } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import type { KeyedLogOptions } from "../../data/formula/options.ts";
import { isIdName } from "../../data/table/cells.ts";
import { foldLabel } from "../../data/table/ids.ts";
import { keyColumns } from "../../data/table/keys.ts";
import type { LabelColumn } from "../../data/table/types.ts";
import { countWords } from "./kernels.ts";
import type { Log } from "./log/open.ts";
import { addNote } from "./log/open.ts";

/** A value of a category, with how many events and students have it. */
interface Level {
  readonly value: string;
  readonly events: number;
  readonly students: number;
}

export interface Category {
  readonly name: string;
  /** How many distinct values it has. */
  readonly size: number;
  /** The values that the most students have, most first. */
  readonly levels: readonly Level[];
}

/** What a log's columns hold, judged only by the students' own events before the cutoff. Each list is sorted by name. */
export interface Profile {
  readonly categories: Category[];
  /** Free text. */
  readonly texts: string[];
  /** True and false, or 0 and 1. */
  readonly flags: string[];
  readonly numbers: string[];
  readonly times: string[];
}

const MOST_LEVELS = 40;
const TEXT_SAMPLE = 500;

function withOneSpelling(used: readonly number[], levels: readonly string[]): number[] {
  const folded = used.map((code) => foldLabel(levels[code]));
  const counts = new Map<string, number>();
  for (const label of folded) counts.set(label, (counts.get(label) ?? 0) + 1);
  return used.filter((_, index) => counts.get(folded[index]) === 1);
}

function tallyLevels(log: Log, name: string, { codes, levels }: LabelColumn): Category {
  const { starts, arrange } = log.own();
  const seen = arrange(codes);
  const events = new Int32Array(levels.length);
  const students = new Int32Array(levels.length);
  const lastStudent = new Int32Array(levels.length).fill(-1);
  const used: number[] = [];
  for (let student = 0; student + 1 < starts.length; student++) {
    for (let i = starts[student]; i < starts[student + 1]; i++) {
      const code = seen[i];
      if (code < 0) continue;
      if (events[code]++ === 0) used.push(code);
      if (lastStudent[code] !== student) students[code]++;
      lastStudent[code] = student;
    }
  }
  // Among titles or replies, two spellings of one are no mistake, but a formula on either would be refused.
  const common =
    used.length > MOST_LEVELS ? withOneSpelling(used, levels).filter((code) => students[code] > 1) : used;
  common.sort(
    (a, b) => students[b] - students[a] || events[b] - events[a] || compareText(levels[a], levels[b]),
  );
  const top = common
    .slice(0, MOST_LEVELS)
    .map((code) => ({ value: levels[code], events: events[code], students: students[code] }));
  return { name, size: used.length, levels: top };
}

/** Free text has many distinct values, of several words each. Titles of resources repeat far more. */
function isFreeText(log: Log, { codes, levels }: LabelColumn, distinct: number): boolean {
  const { slots, arrange } = log.own();
  const seen = arrange(codes);
  // A typed array's filter would hold every event on the heap.
  let known = 0;
  for (let i = 0; i < slots.length; i++) if (seen[slots[i]] >= 0) known++;
  const step = Math.ceil(known / TEXT_SAMPLE);
  let words = 0;
  for (let i = 0, rank = 0; i < slots.length; i++) {
    const code = seen[slots[i]];
    if (code >= 0 && rank++ % step === 0) words += countWords(levels[code]);
  }
  const wordsEach = words / Math.ceil(known / step);
  return (wordsEach >= 3 && distinct > known / 5) || (wordsEach >= 12 && distinct > 12);
}

function kindOfNumbers(log: Log, values: Float64Array): "flags" | "numbers" | undefined {
  const seen = log.own().arrange(values);
  let known = 0;
  for (let i = 0; i < seen.length; i++) {
    const value = seen[i];
    if (value === 0 || value === 1) known++;
    else if (!Number.isNaN(value)) return "numbers";
  }
  return known > 0 ? "flags" : undefined;
}

/** The default columns of kinds and resources, in which whole numbers are codes. */
const CODE_NAME = /^(type|action|resource|forum|activity|component|event|chapter|module|page)$/i;

/** Whether a column's numbers are labels rather than amounts. */
function holdsCodes({ events }: Log, name: string, values: Float64Array): boolean {
  if (events.hasLookalikes(name)) return true;
  return (isIdName(name) || CODE_NAME.test(name)) && !values.some((value) => Math.abs(value % 1) > 0);
}

/** The log's columns, without any that would be refused. Nobody asked for those, so each gets a note instead. */
export function usableColumns({ events, notes }: Log): string[] {
  return events.names().filter((name) => {
    if (!(attempt(() => events.read(name)) instanceof CausalError)) return true;
    const message = `No variable was made from ${quote(name)}, which has a bad cell or a repeated header. Use it in a formula to see why.`;
    addNote(notes, "column-unusable", message);
    return false;
  });
}

/** Sorts the log's columns by what they hold, leaving out those that `options` give a role. */
export function profileLog(log: Log, options: KeyedLogOptions, only?: readonly string[]): Profile {
  const { student = "student", time = "time", order = "order", recipient = "recipient" } = options;
  const roles = [...keyColumns(student), time, order, recipient].map((name) => log.events.find(name));
  const profile: Profile = { categories: [], texts: [], flags: [], numbers: [], times: [] };
  for (const name of (only ?? usableColumns(log)).filter((name) => !roles.includes(name)).sort(compareText)) {
    if (log.events.typeOf(name) === "null") continue;
    const given = log.events.read(name);
    const column =
      given.type === "number" && holdsCodes(log, name, given.values) ? log.events.read(name, "text") : given;
    if ("codes" in column) {
      const category = tallyLevels(log, name, column);
      if (isFreeText(log, column, category.size)) profile.texts.push(name);
      else if (category.size > 0) profile.categories.push(category);
      continue;
    }
    const kind = kindOfNumbers(log, column.values);
    if (kind) profile[column.type === "time" ? "times" : kind].push(name);
  }
  return profile;
}

/** At most 40 characters, ending with a whole word where there are several. */
const shorten = (text: string) => (text.length <= 40 ? text : text.slice(0, 40).replace(/\s\S*$/, ""));

/** Joins words, in any script and spelling, into one camel-case name. */
export function camelCase(...parts: readonly string[]): string {
  const words = parts
    .flatMap((part) => shorten(part).split(/[^\p{L}\p{M}\p{N}]+/u))
    .filter((word) => word !== "");
  return words
    .map((word) => (word === word.toUpperCase() ? word.toLowerCase() : word))
    .map((word, index) =>
      word.replace(/^./u, (letter) => (index === 0 ? letter.toLowerCase() : letter.toUpperCase())),
    )
    .join("");
}

/** `name`, numbered if need be to differ, even by more than case, from those taken. It joins them. */
export function claimName(name: string, taken: string[]): string {
  const isTaken = (candidate: string) =>
    taken.some((other) => other.toLowerCase() === candidate.toLowerCase());
  let unique = name;
  for (let number = 2; isTaken(unique); number++) unique = `${name}${/\d$/.test(name) ? "_" : ""}${number}`;
  taken.push(unique);
  return unique;
}
