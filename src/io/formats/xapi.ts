// Reads xAPI statements.

import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { aNameList, aText, isRecord, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { checkFileText } from "../../data/csv/split.ts";
import { numberColumn } from "../../data/table/build.ts";
import { columnFromCells } from "../../data/table/cells.ts";
import { MISSING_MARK } from "../../data/table/number-text.ts";
import type { ColumnType, Table } from "../../data/table/types.ts";
import { parseIsoTime } from "../../data/time/iso.ts";
import { tableOfPresent } from "./export-file.ts";

interface Activity {
  readonly id: string;
  /** The last part of its type's IRI, such as "course". */
  readonly type: string;
}

/** What is kept of one xAPI statement. */
interface Statement {
  readonly id: string | undefined;
  /** Undefined for a group with no id of its own. */
  readonly student: string | undefined;
  /** The system that an account name belongs to. */
  readonly homePage: string | undefined;
  readonly time: string;
  readonly instant: number;
  /** When the record store took it in; NaN if unknown. */
  readonly stored: number;
  /** The last part of the verb's IRI, such as "answered". */
  readonly type: string;
  readonly item: string | undefined;
  readonly parents: readonly Activity[];
  readonly skill: string[];
  readonly correct: number | null;
  readonly score: number | null;
  readonly duration: number | null;
}

function valueAt(value: unknown, ...path: string[]): unknown {
  return path.reduce((part, key) => (isRecord(part) ? lookUp(part, key) : undefined), value);
}

function textOf(value: unknown): string | undefined {
  return (typeof value === "string" && value.trim() !== "") || typeof value === "number"
    ? String(value).trim().normalize()
    : undefined;
}

/** Some tools write numbers as text. */
function numberOf(value: unknown): number | undefined {
  const number = Number(textOf(value));
  return Number.isFinite(number) ? number : undefined;
}

function refuse(position: number, problem: string): never {
  throw new CausalError(
    "malformed-data",
    `Statement ${position + 1} ${problem}. Correct it, or leave it out.`,
  );
}

const DURATION =
  /^P(?=.*\d)(?:([\d.]+)Y)?(?:([\d.]+)M)?(?:([\d.]+)W)?(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$/;

/** Seconds in an ISO 8601 duration, such as PT1M30.5S. A year counts as 365 days, and a month as 30. */
function readDuration(value: unknown, position: number): number | null {
  if (value === undefined || value === null) return null;
  const match = DURATION.exec(textOf(value)?.replace(",", ".") ?? "");
  const units = [31_536_000, 2_592_000, 604_800, 86_400, 3600, 60, 1];
  const seconds = match && units.reduce((sum, unit, i) => sum + unit * Number(match[i + 1] ?? 0), 0);
  if (Number.isFinite(seconds)) return seconds;
  return refuse(position, `has the duration ${quote(value)}, not one such as "PT1M30S"`);
}

/** The scaled score, or else the raw one as a share of its range. */
function readScore(score: unknown, position: number): number | null {
  function read(key: string): number | undefined {
    const cell = valueAt(score, key);
    if (numberOf(cell) !== undefined || MISSING_MARK.test(textOf(cell) ?? "")) return numberOf(cell);
    return refuse(position, `has the score ${quote(cell)}, which is no number`);
  }
  const [raw, min = 0, max] = ["raw", "min", "max"].map(read);
  const share = raw !== undefined && max !== undefined && max > min ? (raw - min) / (max - min) : undefined;
  return read("scaled") ?? numberOf(share) ?? null;
}

/** `source` is a kind of context activity, or else the IRI of an extension. */
function readSkills(statement: unknown, source: string): string[] {
  const found =
    valueAt(statement, "context", "contextActivities", source) ??
    valueAt(statement, "context", "extensions", source) ??
    valueAt(statement, "object", "definition", "extensions", source) ??
    valueAt(statement, "result", "extensions", source);
  return [found].flat().flatMap((entry) => textOf(isRecord(entry) ? entry.id : entry) ?? []);
}

const lastPart = (iri: string) => iri.split(/[/#]/).findLast((part) => part !== "") ?? iri;

function readParents(statement: unknown): Activity[] {
  return [valueAt(statement, "context", "contextActivities", "parent")].flat().flatMap((entry) => {
    const id = textOf(isRecord(entry) ? entry.id : entry);
    return id === undefined ? [] : { id, type: lastPart(textOf(valueAt(entry, "definition", "type")) ?? "") };
  });
}

function readStatement(
  statement: unknown,
  position: number,
  skillSource: string,
  verbs: Set<string>,
): Statement {
  const text = (...path: string[]) => textOf(valueAt(statement, ...path));
  const verb = text("verb", "id");
  if (verb === undefined || !isRecord(valueAt(statement, "actor")))
    refuse(position, "lacks an actor or a verb with an id");
  const time = text("timestamp") ?? text("stored") ?? refuse(position, "has no timestamp");
  const stated = valueAt(statement, "result", "success");
  const success = ["false", "true"].indexOf(typeof stated === "object" ? "" : String(stated).toLowerCase());
  const score = readScore(valueAt(statement, "result", "score"), position);
  const type = lastPart(verb);
  const fromScore = verbs.has(type.toLowerCase()) && score !== null ? Number(score >= 1) : null;
  const email = text("actor", "mbox")?.replace(/^mailto:/i, "");
  return {
    id: text("id")?.toLowerCase(),
    student:
      text("actor", "account", "name") ?? email ?? text("actor", "mbox_sha1sum") ?? text("actor", "openid"),
    homePage: text("actor", "account", "homePage")?.replace(/\/$/, ""),
    time,
    instant:
      parseIsoTime(time)?.value ?? refuse(position, `has the timestamp ${quote(time)}, which is no ISO time`),
    stored: parseIsoTime(text("stored") ?? "")?.value ?? Number.NaN,
    type,
    parents: readParents(statement),
    item: text("object", "id"),
    skill: readSkills(statement, skillSource),
    correct: success >= 0 ? success : fromScore,
    score,
    duration: readDuration(valueAt(statement, "result", "duration"), position),
  };
}

export interface XapiOptions extends ProgressOptions {
  /**
   * Where a statement names its skills: a kind of context activity ("parent", "grouping", "category" or
   * "other"), or the IRI of an extension of its context, activity or result. Default: "parent".
   */
  readonly skill?: string;
  /** The verbs that are answers, as IRIs or their last parts. Default: "answered", "responded" and "evaluated". */
  readonly answerVerbs?: readonly string[];
}

export interface XapiLog {
  readonly kind: "xapiLog";
  /** The answers, oldest first: `student`, `skill`, `item`, `correct`, `order`, `attempt`, `time`, `duration`. */
  readonly log: Table;
  /** All statements, oldest first: `student`, `time`, `type` (the verb), `resource`, `correct`, `score`, `duration`. */
  readonly events: Table;
  readonly notes: Note[];
}

function parseJson(text: string, place: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new CausalError(
      "syntax",
      `${place} is not JSON: ${error instanceof Error ? error.message : error}.`,
    );
  }
}

/** Text is one JSON value, or else one on each line. */
function parseValues(input: string, progress: ProgressOptions): unknown[] {
  const text = checkFileText("parseXapi", input).trim();
  if (!/^\{.*\}[ \t]*\n\s*\{/.test(text)) return [parseJson(text, "The text")];
  return text.split("\n").flatMap((line, index, lines) => {
    reportProgress(progress, "lines", index, lines.length);
    return line.trim() === "" ? [] : [parseJson(line, `Line ${index + 1}`)];
  });
}

/** Unwraps arrays, and the pages of statements that a record store returns. */
function listStatements(input: unknown, progress: ProgressOptions): { listed: unknown[]; hasMore: boolean } {
  const values = (typeof input === "string" ? parseValues(input, progress) : [input]).flat();
  const isPage = (value: unknown) => Array.isArray(valueAt(value, "statements"));
  return {
    listed: values.flatMap((value) => (isPage(value) ? valueAt(value, "statements") : [value])),
    hasMore: textOf(valueAt(values.findLast(isPage), "more")) !== undefined,
  };
}

/** Leaves out statements that void others, were voided, repeat an id or have no single actor. */
function keepValid(statements: readonly Statement[]): Statement[] {
  const spent = new Set(
    statements.filter(({ type }) => type === "voided").map(({ item }) => item?.toLowerCase()),
  );
  return statements.filter(({ id, type, student }) => {
    const isSpent = id !== undefined && spent.has(id);
    spent.add(id);
    return !isSpent && type !== "voided" && student !== undefined;
  });
}

/** An account name that several systems use gets its system before it, as it may be several people. */
function separateAccounts(statements: readonly Statement[]): Statement[] {
  const homePages = new Map<string | undefined, Set<string | undefined>>();
  for (const { student, homePage } of statements) {
    if (homePage !== undefined) homePages.set(student, (homePages.get(student) ?? new Set()).add(homePage));
  }
  return statements.map((statement) => {
    const { student, homePage } = statement;
    const isShared = homePage !== undefined && (homePages.get(student)?.size ?? 0) > 1;
    return isShared ? { ...statement, student: `${homePage}|${student}` } : statement;
  });
}

/** Oldest first. Tied times go by `stored`, and then by the direction of the list: a record store's is newest first. */
function sortStatements(statements: readonly Statement[]): Statement[] {
  const compare = (a: Statement, b: Statement) => a.instant - b.instant || a.stored - b.stored || 0;
  const direction = statements.reduce(
    (sum, next, i) => sum + Math.sign(compare(next, statements[i - 1] ?? next)),
    0,
  );
  return (direction < 0 ? statements.toReversed() : statements).toSorted(compare);
}

/** Leaves out the total that some tools send for a problem together with the answers to its parts. */
function dropTotals(answers: readonly Statement[]): Statement[] {
  const keyOf = ({ student, instant }: Statement, id?: string) => JSON.stringify([student, instant, id]);
  const wholes = new Set(
    answers.flatMap((part) => part.parents.flatMap(({ id }) => (id === part.item ? [] : keyOf(part, id)))),
  );
  return answers.filter((answer) => !wholes.has(keyOf(answer, answer.item)));
}

const isAttempt = ({ id, type }: Activity) => /^attempt$/i.test(type) || /[/?&]attempts?[./=]/i.test(id);
/** Moodle gives its activities' types only on request, so its addresses are known too. */
const isCoursePart = ({ id, type }: Activity) =>
  /^(?:course|section|program)$/i.test(type) || /\/course\/\w+\.php/.test(id);

/**
 * Some tools list an answer's whole ancestry as its parents. An attempt is no skill. Nor, beside a narrower
 * parent, is a course, a section, or anything else that holds every answer.
 */
function skillsFromParents(answers: readonly Statement[]): Statement[] {
  const counts = new Map<string, number>();
  for (const { skill } of answers) for (const id of new Set(skill)) counts.set(id, (counts.get(id) ?? 0) + 1);
  const isEverywhere = ({ id }: Activity) => counts.get(id) === answers.length;
  const without = (parents: Activity[], isWide: (parent: Activity) => boolean) =>
    parents.every(isWide) ? parents : parents.filter((parent) => !isWide(parent));
  return answers.map((answer) => {
    const lasting = answer.parents.filter((parent) => !isAttempt(parent));
    return { ...answer, skill: without(without(lasting, isCoursePart), isEverywhere).map(({ id }) => id) };
  });
}

function countAttempts(answers: readonly Statement[]): number[] {
  const counts = new Map<string, number>();
  return answers.map(({ student, item }) => {
    const key = JSON.stringify([student, item]);
    const attempt = (counts.get(key) ?? 0) + 1;
    counts.set(key, attempt);
    return attempt;
  });
}

function columnOf(statements: readonly Statement[], field: keyof Statement, type: ColumnType) {
  const cells = statements.map((statement) => statement[field]);
  return columnFromCells(cells, field, type);
}

function tabulateAnswers(answers: readonly Statement[]): Table {
  return tableOfPresent({
    student: columnOf(answers, "student", "category"),
    skill: columnOf(answers, "skill", "category"),
    item: columnOf(answers, "item", "category"),
    correct: columnOf(answers, "correct", "number"),
    order: numberColumn(answers.map((_, index) => index + 1)),
    attempt: numberColumn(countAttempts(answers)),
    time: columnOf(answers, "time", "time"),
    duration: columnOf(answers, "duration", "number"),
  });
}

function tabulateEvents(events: readonly Statement[]): Table {
  return tableOfPresent({
    student: columnOf(events, "student", "category"),
    time: columnOf(events, "time", "time"),
    type: columnOf(events, "type", "category"),
    resource: columnOf(events, "item", "category"),
    correct: columnOf(events, "correct", "number"),
    score: columnOf(events, "score", "number"),
    duration: columnOf(events, "duration", "number"),
  });
}

/**
 * Reads xAPI statements as a log of answers and a log of events. It takes an array, a record store's `{ statements }`
 * pages, their JSON, or one statement on each line.
 *
 * @remarks
 * - An answer has one of the `answerVerbs`. It reports `success`, or a score of which only full marks are correct;
 *   one with neither is left out of `log` and counted in `notes`. A total that is sent together with the answers to
 *   its parts is left out.
 * - `student` is the account name, or else the email address, its hash or the OpenID. A name that several systems use
 *   gets its home page before it.
 * - `skill` comes from the parent activities. Attempts never count. Courses, sections and parents that hold every
 *   answer count only where there is no narrower parent.
 * - `attempt` counts a student's answers to one activity, so learner models use the first.
 * - Tied times are ordered by `stored`. `score` is the scaled score. `duration` is in seconds, with a month as 30
 *   days and a year as 365.
 * - Voided and repeated statements are left out. If the last page has a `more` link, the note `pages-remain` says so.
 *
 * @example
 * ```ts
 * const { log, events, notes } = parseXapi(text, { skill: "category" });
 * ```
 */
export function parseXapi(statements: string | object, options: XapiOptions = {}): XapiLog {
  const { skill: source, answerVerbs } = parseOptions("parseXapi", options, {
    skill: optional(aText(), "parent"),
    answerVerbs: optional(aNameList(), ["answered", "responded", "evaluated"]),
    ...progressFields(),
  });
  const finish = (step: number) => reportProgress(options, "tables", step, 5);
  const verbs = new Set(answerVerbs.map((verb) => lastPart(verb).toLowerCase()));
  const { listed, hasMore } = listStatements(statements, options);
  const all = Array.from(listed, (statement, position) => {
    reportProgress(options, "statements", position, listed.length);
    return readStatement(statement, position, source, verbs);
  });
  finish(0);
  const events = sortStatements(separateAccounts(keepValid(all)));
  if (events.length === 0)
    throw new CausalError("malformed-data", "There are no valid statements by a single actor.");
  finish(1);
  const graded = events.filter(({ correct, item }) => correct !== null && item !== undefined);
  const given = dropTotals(graded.filter(({ type }) => verbs.has(type.toLowerCase())));
  finish(2);
  const answers = source === "parent" ? skillsFromParents(given) : given;
  finish(3);
  const otherVerbs = [...new Set(graded.map(({ type }) => type))];
  const notes = [
    ...noteIf(
      hasMore,
      "pages-remain",
      'The record store has more pages, so these are only some of its statements. Follow "more" until it is empty, and pass all the pages in an array.',
    ),
    ...noteIf(
      answers.length === 0 && graded.length > 0,
      "rows-dropped",
      `No statement is an answer, though some with ${quoteAll(otherVerbs)} report success. The option answerVerbs says which verbs are answers.`,
    ),
  ];
  if (events.length < all.length) {
    const message = `Left out ${counted(all.length - events.length, "statement")} as voiding, voided, repeated or by an actor with no id, such as an anonymous group.`;
    notes.push({ code: "rows-dropped", message });
  }
  const ungraded = events.filter(
    ({ type, correct }) => correct === null && verbs.has(type.toLowerCase()),
  ).length;
  if (ungraded > 0) {
    const message = `The log leaves out ${counted(ungraded, "answer")} with neither success nor a score.`;
    notes.push({ code: "rows-dropped", message });
  }
  const unskilled = answers.filter(({ skill }) => skill.length === 0).length;
  if (unskilled > 0) {
    const message = `There is no skill for ${counted(unskilled, "answer")}. The option skill says where to look for it.`;
    notes.push({ code: "no-skill", message });
  }
  const log = tabulateAnswers(answers);
  finish(4);
  return { kind: "xapiLog", log, events: tabulateEvents(events), notes };
}
