import { readdirSync } from "node:fs";
import Papa from "papaparse";
import { expect, it } from "vitest";
import { column, parseCsv } from "../../src/data/index.ts";
import { describeShared, readShared } from "../support/shared.ts";

/** What a cell of a clean file stands for, given the kind of value that it became. */
function expectedCell(text, found) {
  if (text === "" || text === ".") return null;
  if (typeof found === "number") return Number(text);
  return /^\d{4}-\d\d-\d\dT/.test(text) ? new Date(text).toISOString() : text.trim();
}

describeShared("the shared CSV files", 67, () => {
  const files = readdirSync(new URL("../../../shared/data/", import.meta.url), { recursive: true });

  it.each(files.filter((file) => file.endsWith(".csv")))("reads every cell of %s", (file) => {
    const text = readShared(`data/${file}`);
    const [header, ...records] = Papa.parse(text, { delimiter: ",", skipEmptyLines: true }).data;
    const table = parseCsv(text);
    expect(table.names).toEqual(header.map((name, position) => name || `column${position + 1}`));
    expect(table.rows).toBe(records.length);
    for (const [position, name] of table.names.entries()) {
      const cells = column(table, name);
      const wrong = records.findIndex(
        (record, row) => cells[row] !== expectedCell(record[position], cells[row]),
      );
      expect(records[wrong]?.[position], `${name} became ${cells[wrong]}`).toBeUndefined();
      const isNumeric = records.every((record) => Number.isFinite(Number(record[position])));
      expect(table.columns[position].type === "number", name).toBe(isNumeric);
    }
  });
});
