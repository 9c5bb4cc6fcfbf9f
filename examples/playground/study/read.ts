// A user's file as a table, by the reader that its contents call for.
import {
  CausalError,
  type CsvOptions,
  createTable,
  type MoodleOptions,
  parseCanvasGradebook,
  parseCsv,
  parseMoodleGradebook,
  parseMoodleLog,
  type Table,
  toCsv,
} from "@ilp/causal";
import { type InputFile, isCanvasGradebook, openText } from "../../support/files.ts";
import { explain, reword } from "./explain.ts";
import { Mistake, numberIn, type Slot, split, type Writing } from "./question.ts";
import { columnOf, rangeOf, withColumn, withoutColumns } from "./tables.ts";

export interface Sheet {
  readonly table: Table;
  /** What it was recognized as, such as "Moodle log". */
  readonly format?: string;
  /** What was left out, in the page's words. */
  readonly remarks: readonly string[];
}

/** `parseCsv`'s own, which any that the user lists would replace. */
const USUALLY_MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "NULL", "null", ".", "-"];

const NEEDED_NAME = /^(?:time|date|day|time ?stamp|time ?created|mark|score|grade|points)$/i;

function readSpelling(writing: Writing) {
  const missing = split(writing.missingValues, /[,;]/);
  const skipped = split(writing.skipRows, /[,;\s]/);
  return {
    decimal: writing.decimal || undefined,
    dateOrder: writing.dateOrder || undefined,
    dateLocale: writing.dateLocale?.trim() || undefined,
    percent: writing.percent || undefined,
    missingValues: missing.length > 0 ? [...new Set([...USUALLY_MISSING, ...missing])] : undefined,
    headerLine: numberIn(writing.headerLine),
    skipRows: skipped.length > 0 ? skipped.filter((line) => !/^none$/i.test(line)).map(Number) : undefined,
  } as CsvOptions;
}

/** Every column but those with a bad cell or a repeated name, which the study may well not need. */
function parseUsableColumns(name: string, text: () => Iterable<string>, spelling: CsvOptions) {
  try {
    const whole = parseCsv(text, spelling);
    const faults = whole.columns.flatMap((column, at) =>
      "codes" in column && column.fault ? { name: whole.names[at], message: column.fault.message } : [],
    );
    const notes = whole.notes?.filter(({ code }) => code !== "column-unusable");
    return {
      table: {
        ...withoutColumns(
          whole,
          faults.map((fault) => fault.name),
        ),
        notes,
      },
      faults,
    };
  } catch (error) {
    throw error instanceof CausalError ? new Error(`${name}: ${error.message}`) : error;
  }
}

/** Its headers are translated, but its descriptions never are. */
const isMoodleLog = ({ names, columns }: Table) =>
  ["User full name", "Event context"].every((name) => names.includes(name)) ||
  ([9, 10].includes(names.length) &&
    columns.some(
      (column) =>
        "codes" in column && column.levels.some((text) => /^The user with (?:the )?id '/.test(text)),
    ));

/** It starts with two columns of names, and ends with the time of the download in seconds. */
function isMoodleGradebook({ names, columns }: Table): boolean {
  const [first, last] = rangeOf(columns[columns.length - 1]) ?? [0, 0];
  const hasNames = names.length > 3 && columns.slice(0, 2).every((column) => "codes" in column);
  return hasNames && first >= 1e9 && last < 1e10 && last - first < 600;
}

const messagesOf = (notes: readonly { readonly message: string }[] = []) =>
  notes.map(({ message }) => message);

async function readFormat(slot: Slot, file: InputFile, writing: Writing): Promise<Sheet> {
  const spelling = readSpelling(writing);
  const text = await openText(file, spelling);
  if (slot !== "log" && isCanvasGradebook(text)) {
    const { students, notes } = parseCanvasGradebook([...text()].join(""), { decimal: spelling.decimal });
    return { table: students, format: "Canvas gradebook", remarks: messagesOf(notes) };
  }
  const { table, faults } = parseUsableColumns(file.name, text, spelling);
  const remarks = [
    ...messagesOf(table.notes),
    ...faults.map(({ message }) => `A column was left out. ${message}`),
  ];
  // Without its own column of times or marks, a file would be read by the next best.
  const needed = faults.find(({ name }) => slot !== "roster" && NEEDED_NAME.test(name));
  if (needed) throw new Error(`${file.name}: ${needed.message}`);
  if (slot === "log" && isMoodleLog(table)) {
    const identifyBy = (writing.identifyBy || undefined) as MoodleOptions["identifyBy"];
    if (faults.length > 0) throw new Error(faults[0].message);
    const { log, notes } = parseMoodleLog(toCsv(table), { identifyBy });
    return { table: log, format: "Moodle log", remarks: [...remarks, ...messagesOf(notes)] };
  }
  if (slot !== "log" && isMoodleGradebook(table))
    return { table: parseMoodleGradebook(toCsv(table)), format: "Moodle gradebook", remarks };
  return { table, remarks };
}

/** Takes numbers that look like a total, or a code such as 999, to be real. */
const trustNumbers = (table: Table) =>
  table.names
    .filter((name) => columnOf(table, name).type === "number" && columnOf(table, name).fault)
    .map((name) => createTable(table, { columns: [name], types: { [name]: "number" } }))
    .reduce((whole, { names, columns }) => withColumn(whole, names[0], columns[0]), table);

export async function readSheet(slot: Slot, file: InputFile, writing: Writing): Promise<Sheet> {
  const encoding = writing.encoding || undefined;
  try {
    const opened = { ...file, encoding, sheet: writing.sheet?.trim() || undefined };
    const { table, format, remarks } = await readFormat(slot, opened, writing);
    return {
      table: writing.trustsNumbers ? trustNumbers(table) : table,
      format,
      remarks: remarks.map((remark) => reword(remark, slot).message),
    };
  } catch (error) {
    const { field, message } = explain(error, slot, slot);
    throw new Mistake(field, message);
  }
}
