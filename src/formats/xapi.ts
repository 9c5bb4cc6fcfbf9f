import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { checkOptions, checkText, isRecord } from "../core/options.ts";
import { counted } from "../core/wording.ts";
import { numberColumn } from "../table/build.ts";
import { columnFromCells } from "../table/cells.ts";
import { checkFileText } from "../table/csv-sheet.ts";
import type { ColumnType, Table } from "../table/types.ts";
import { tableOf } from "./export-file.ts";
import { readStatement, type Statement } from "./xapi-statement.ts";

export interface XapiOptions {
  /**
   * Where a statement names its skills: a kind of context activity ("parent", "grouping", "category" or
   * "other"), or the IRI of an extension of its context, activity or result. Default: "parent".
   */
  readonly skill?: string;
}

export interface XapiLog {
  readonly kind: "xapiLog";
  /** The answers, oldest first: `student`, `skill`, `item`, `correct`, `order`, `attempt`, `time`, `duration`. */
  readonly log: Table;
  /** All statements, oldest first: `student`, `time`, `type` (the verb), `resource`, `correct`, `score`, `duration`. */
  readonly events: Table;
  readonly notes: Note[];
}

/** Verbs that sum up a whole quiz or course, and so are no answers even when they report success. */
const SUMMARY_VERBS =
  /^(?:completed|passed|failed|mastered|satisfied|scored|terminated|suspended|exited|waived)$/;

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
function parseValues(input: string): unknown[] {
  const text = checkFileText("parseXapi", input).trim();
  if (!/^\{.*\}[ \t]*\n\s*\{/.test(text)) return [parseJson(text, "The text")];
  return text
    .split("\n")
    .flatMap((line, index) => (line.trim() === "" ? [] : [parseJson(line, `Line ${index + 1}`)]));
}

/** Unwraps arrays, and the pages of statements that a record store returns. */
function listStatements(input: unknown): unknown[] {
  const values = (typeof input === "string" ? parseValues(input) : [input]).flat();
  return values.flatMap((value) =>
    isRecord(value) && Array.isArray(value.statements) ? value.statements : [value],
  );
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

function countAttempts(answers: readonly Statement[]): number[] {
  const counts = new Map<string, number>();
  return answers.map(({ student, item }) => {
    const key = JSON.stringify([student, item]);
    const attempt = (counts.get(key) ?? 0) + 1;
    counts.set(key, attempt);
    return attempt;
  });
}

function columnOf(
  statements: readonly Statement[],
  field: keyof Statement,
  type: ColumnType,
  name: string = field,
) {
  const cells = statements.map((statement) => statement[field]);
  return [name, columnFromCells(cells, name, type)] as const;
}

function tabulateAnswers(answers: readonly Statement[]): Table {
  return tableOf([
    ...(["student", "skill", "item"] as const).map((field) => columnOf(answers, field, "category")),
    columnOf(answers, "correct", "number"),
    ["order", numberColumn(answers.map((_, index) => index + 1))],
    ["attempt", numberColumn(countAttempts(answers))],
    columnOf(answers, "time", "time"),
    columnOf(answers, "duration", "number"),
  ]);
}

function tabulateEvents(events: readonly Statement[]): Table {
  return tableOf([
    columnOf(events, "student", "category"),
    columnOf(events, "time", "time"),
    columnOf(events, "type", "category"),
    columnOf(events, "item", "category", "resource"),
    ...(["correct", "score", "duration"] as const).map((field) => columnOf(events, field, "number")),
  ]);
}

/**
 * Reads xAPI statements: an array, a record store's `{ statements }` pages, their JSON, or one on each line.
 * A student is the actor's account name, or else their email address, its hash or their OpenID.
 */
export function parseXapi(statements: string | object, options: XapiOptions = {}): XapiLog {
  checkOptions("parseXapi", options, ["skill"]);
  const source = checkText("skill", options.skill ?? "parent");
  const all = Array.from(listStatements(statements), (statement, position) =>
    readStatement(statement, position, source),
  );
  const events = separateAccounts(keepValid(all));
  if (events.length === 0)
    throw new CausalError("malformed-data", "There are no valid statements by a single actor.");
  // A record store returns the newest first, so tied times are reversed with the rest.
  if (events[0].instant > events[events.length - 1].instant) events.reverse();
  events.sort((a, b) => a.instant - b.instant);
  const answers = events.filter(
    ({ correct, type, item }) => correct !== null && item !== undefined && !SUMMARY_VERBS.test(type),
  );
  const notes: Note[] = [];
  if (events.length < all.length) {
    const message = `Left out ${counted(all.length - events.length, "statement")} as voiding, voided, repeated or by an anonymous group.`;
    notes.push({ code: "rows-dropped", message });
  }
  const unskilled = answers.filter(({ skill }) => skill.length === 0).length;
  if (unskilled > 0) {
    const message = `There is no skill for ${counted(unskilled, "answer")}. The option skill says where to look for it.`;
    notes.push({ code: "no-skill", message });
  }
  return { kind: "xapiLog", log: tabulateAnswers(answers), events: tabulateEvents(events), notes };
}
