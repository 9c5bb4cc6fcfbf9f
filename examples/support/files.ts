// Users' files as tables, for the command line and the playground.
import {
  type AnalyzeOptions,
  type CanvasOptions,
  type CsvOptions,
  combineLogs,
  createTable,
  parseCanvasGradebook,
  parseCsv,
  type Table,
} from "@ilp/causal";
import readWorkbook, { type Row } from "read-excel-file/universal";
import { UsageError } from "./usage.ts";

export interface InputFile {
  readonly name: string;
  /** The sheet of a workbook. Default: the only one with anything in it. */
  readonly sheet?: string;
  /** Of a text file: a label that `TextDecoder` knows. Default: UTF-8. */
  readonly encoding?: string;
  /** Each call reads the file from its start. */
  chunks(): Iterable<Uint8Array<ArrayBuffer>>;
}

export type Spelling = Pick<CsvOptions, "decimal" | "dateOrder">;

/** A file's text in pieces, from its start at each call. */
type Text = () => Iterable<string>;

function* decode(file: InputFile): Generator<string> {
  const { encoding = "utf-8" } = file;
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for (const chunk of file.chunks()) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new UsageError(
      `${file.name} is not ${encoding} text. Set the encoding, such as windows-1252 or utf-16le.`,
    );
  }
}

function spellCell(cell: Row[number], decimal = "."): string {
  if (typeof cell === "number") return String(cell).replace(".", decimal);
  if (!(cell instanceof Date)) return String(cell ?? "");
  // A workbook's times have no zone, and are fractions of a day that fall just short of their second.
  return new Date(1000 * Math.round(cell.getTime() / 1000)).toISOString().slice(0, 19);
}

async function readSheet(file: InputFile): Promise<Row[]> {
  const sheets = await readWorkbook(new Blob([...file.chunks()])).catch((error) => {
    throw new UsageError(`${file.name} could not be read as a workbook: ${error.message}`);
  });
  const filled = sheets.filter(({ data }) => data.length > 0);
  const chosen = filled.filter(({ sheet }) => sheet === (file.sheet ?? sheet));
  if (chosen.length === 1 || filled.length === 0) return chosen[0]?.data ?? [];
  throw new UsageError(
    `${file.name} has the sheets ${filled.map(({ sheet }) => `"${sheet}"`).join(", ")}. Save one in a file of its own, or on the command line name it, as in '${file.name}#${filled[0].sheet}'.`,
  );
}

/** A workbook's sheet becomes text too, so that its titles, totals and ids meet the rules of `parseCsv`. */
export async function openText(file: InputFile, { decimal }: Spelling = {}): Promise<Text> {
  if (!/\.xls[xm]?$/i.test(file.name)) return () => decode(file);
  const lines = (await readSheet(file)).map(
    (row) => `${row.map((cell) => `"${spellCell(cell, decimal).replaceAll('"', '""')}"`).join(",")}\n`,
  );
  return () => lines;
}

const fold = (text: string) => text.trim().replace(/\s+/g, " ").toLowerCase();
const textsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(textsIn);

/** Whether a name stands anywhere in the options, alone or in a formula. Reading a column too many does no harm. */
function isMentioned(name: string, options: Partial<AnalyzeOptions>): boolean {
  const texts = textsIn(options).flatMap((text) => [text, text.replace(/\\(.)/g, "$1")].map(fold));
  const escaped = fold(name).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const word = new RegExp(`(?<![\\p{L}\\p{N}_])${escaped}(?![\\p{L}\\p{N}_])`, "u");
  return texts.some((text) => word.test(text));
}

/** Ids show a roster that was pasted twice, even where nothing is joined by them. */
const ID_NAME = /^student$|(?:^|[\s_.-])id$/i;
const DEFAULT_NAME = /^(?:student|time|order|recipient)$/i;
/** `analyze` looks for general engagement in the kinds of event, whatever the formulas. */
const KIND_NAME = /type$|^(?:action|verb|activity|component|event|event ?name|kind|source|forum)$/i;

/** The start of Canvas's gradebook, up to its row of points. */
const CANVAS_START = /^(?:"?sep=.\W+?)?"?(?:Student|LastName\W+FirstName)\W+ID\W.*?[\r\n]\W*Points Possible/s;
const CANVAS_ID = /^(?:ID|SIS User ID|SIS Login ID|Integration ID)$/;

/** The columns that identify a student. The person's own comes last. */
export const keyOf = ({ student = "student" }: Partial<AnalyzeOptions>): string[] => [student].flat();
const personOf = (question: Partial<AnalyzeOptions>) => keyOf(question).at(-1) ?? "student";

export interface RosterOptions extends Pick<CanvasOptions, "times" | "identifyBy"> {
  readonly categories?: readonly string[];
  readonly numbers?: readonly string[];
}

/** Several logs as one, under the names that they had. A file may be just a month, so which file is no kind of event. */
function stackLogs(
  tables: readonly Table[],
  files: readonly InputFile[],
  question: Partial<AnalyzeOptions>,
): Table {
  const { time = "time" } = question;
  const student = personOf(question);
  const labels = files.map(({ name, sheet }) => (sheet ? `${name}#${sheet}` : name));
  if (new Set(labels).size < labels.length) throw new UsageError("Give each file to --events only once.");
  // `combineLogs` takes the name "source" for itself.
  const own = "source of its own";
  const hide = (table: Table) => ({
    ...table,
    names: table.names.map((name) => (fold(name) === "source" ? own : name)),
  });
  const log = combineLogs(
    Object.fromEntries(tables.map((table, index) => [labels[index], { events: hide(table), student, time }])),
  );
  const restored = new Map([
    ["student", student],
    ["time", time],
    [own, "source"],
  ]);
  return {
    ...log,
    names: log.names.slice(0, -1).map((name) => restored.get(name) ?? name),
    columns: log.columns.slice(0, -1),
    notes: tables.flatMap(({ notes = [] }, index) =>
      notes.map((note) => ({ ...note, message: `${labels[index]}: ${note.message}` })),
    ),
  };
}

/** Reads the files of one question, and only the columns that it uses. */
export function createReader(
  question: Partial<AnalyzeOptions>,
  spelling: Spelling = {},
  ignored: readonly string[] = [],
) {
  const unread = new Set<string>();

  function parse(
    name: string,
    text: Text,
    pick: (names: readonly string[]) => readonly string[],
    types = {},
  ) {
    const columns = (names: readonly string[]) => {
      const picked = pick(names.filter((name) => !ignored.map(fold).includes(fold(name))));
      for (const name of names) if (!picked.includes(name)) unread.add(name);
      return picked;
    };
    try {
      return parseCsv(text, { ...spelling, columns, types });
    } catch (error) {
      if (error instanceof Error && !(error instanceof UsageError))
        error.message = `${name}: ${error.message}`;
      throw error;
    }
  }

  function pickEventColumns(names: readonly string[]): readonly string[] {
    // Standard and searched variables choose among all columns, as does the kind of event where no name shows it.
    if (typeof question.variables !== "object" || !names.some((name) => KIND_NAME.test(name))) return names;
    return names.filter(
      (name) => DEFAULT_NAME.test(name) || KIND_NAME.test(name) || isMentioned(name, question),
    );
  }

  return {
    async roster(file: InputFile, { categories = [], numbers = [], times, identifyBy }: RosterOptions = {}) {
      const text = await openText(file, spelling);
      const types = Object.fromEntries([
        ...categories.map((name) => [name, "category" as const]),
        ...numbers.map((name) => [name, "number" as const]),
      ]);
      if (isCanvasGradebook(text)) {
        const student = personOf(question);
        const { students, assessments, notes } = parseCanvasGradebook([...text()].join(""), {
          times,
          student,
          identifyBy: identifyBy ?? (CANVAS_ID.test(student) ? student : undefined),
          decimal: spelling.decimal,
        });
        return {
          students: { ...createTable(students, { types }), notes },
          assessments: times && assessments,
        };
      }
      if (times || identifyBy)
        throw new UsageError(`--due and --canvas-id need a Canvas gradebook, and ${file.name} is none.`);
      const isUsed = (name: string) => ID_NAME.test(name) || isMentioned(name, question);
      return { students: parse(file.name, text, (names) => names.filter(isUsed), types) };
    },

    async events(files: readonly InputFile[]): Promise<Table | undefined> {
      const tables: Table[] = [];
      for (const file of files)
        tables.push(parse(file.name, await openText(file, spelling), pickEventColumns));
      return tables.length > 1 ? stackLogs(tables, files, question) : tables[0];
    },

    async assessments(file: InputFile): Promise<Table> {
      const used = ["student", "assessment", "time", "mark", ...keyOf(question), question.time ?? ""].map(
        fold,
      );
      return parse(file.name, await openText(file, spelling), (names) =>
        names.filter((name) => used.includes(fold(name))),
      );
    },

    /** An error's message. A misspelt name leaves the column that was meant unread, so those are listed. */
    explain({ message, code }: Error & { code?: unknown }): string {
      if (code !== "unknown-column" || unread.size === 0) return message;
      return `${message} Columns that were not read: ${[...unread].map((name) => `"${name}"`).join(", ")}.`;
    },
  };
}

export function isCanvasGradebook(text: Text): boolean {
  let start = "";
  for (const piece of text()) {
    start += piece;
    if (start.length > 50_000) break;
  }
  return CANVAS_START.test(start);
}
