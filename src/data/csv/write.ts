import { checkChoice, checkOptions } from "../../core/options.ts";
import { checkHasRows } from "../table/missing.ts";
import { openSource } from "../table/read.ts";
import { cellsOf, selectColumns } from "../table/table.ts";
import type { Cell, Data } from "../table/types.ts";
import { FORMULA_START } from "./columns.ts";
import { checkDelimiter } from "./parse.ts";
import { joinRecords } from "./split.ts";

export interface ToCsvOptions {
  /** The columns to write, in this order. Default: all. */
  readonly columns?: readonly string[];
  /** One character. Default: a comma, or a semicolon when `decimal` is a comma. */
  readonly delimiter?: string;
  /** Default: a point. */
  readonly decimal?: "." | ",";
}

/** Puts an apostrophe before text that a spreadsheet would run as a formula. */
function guard(text: string): string {
  return FORMULA_START.test(text) ? `'${text}` : text;
}

/** A number as text that reads back as the same number. In full, a very large one would pass for an id. */
export function spellNumber(value: number): string {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : String(value);
}

/**
 * Writes data as delimited text with a header. Missing cells are empty and times are ISO text. Text that starts
 * with `=`, `+`, `-` or `@` gets an apostrophe, so that no spreadsheet runs it; `parseCsv` takes that off again.
 */
export function toCsv(data: Data, options: ToCsvOptions = {}): string {
  checkOptions("toCsv", options, ["columns", "delimiter", "decimal"]);
  const decimal = checkChoice("decimal", options.decimal ?? ".", [".", ","]);
  const delimiter = checkDelimiter(options.delimiter ?? (decimal === "," ? ";" : ","));
  const source = openSource(data);
  const selected = selectColumns(source.names(), { columns: options.columns });
  if (selected.length === 0) checkHasRows(0);
  const spell = (cell: Cell) =>
    typeof cell === "number" ? spellNumber(cell).replace(".", decimal) : guard(String(cell ?? ""));
  const columns = selected.map(({ header }) => cellsOf(source.read(header)).map(spell));
  const records = Array.from({ length: source.rows }, (_, row) => {
    const record = columns.map((cells) => cells[row]);
    // An empty line would be skipped on the way back in.
    return record.some((cell) => cell !== "") ? record : record.fill("NA");
  });
  return joinRecords([selected.map(({ name }) => guard(name)), ...records], delimiter);
}
