import Papa from "papaparse";
import { recordOf } from "../core/names.ts";
import { createTable, type TableOptions } from "./table.ts";
import type { Table } from "./types.ts";

/** Reads delimited text with a header. */
export function parseCsv(text: string, options: TableOptions = {}): Table {
  const [names, ...rows] = Papa.parse<string[]>(text, { skipEmptyLines: "greedy" }).data;
  return createTable(
    recordOf(names, (_, index) => rows.map((row) => row[index])),
    options,
  );
}
