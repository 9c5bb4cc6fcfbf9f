import { describe, expect, it } from "vitest";
import { column, createTable, moments, parseCsv, toCsv, toRows } from "../../src/data/index.ts";
import { keepComplete } from "../../src/data/table/missing.ts";
import { readLabels, readNumbers } from "../../src/data/table/read.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

describe("pitfalls of tables and input", () => {
  it("Missing cells: none becomes 0, and a refusal names column and row", () => {
    for (const gap of [null, undefined, Number.NaN, ""]) {
      for (const other of [4, "a", true, "2024-01-01", new Date(0)]) {
        const rows = [{ x: other }, { x: gap }];
        expect(column(rows, "x")[1]).toBeNull();
        expectRefusal(() => keepComplete(rows, ["x"], "error"), "missing-value", '"x"', "row 2");
        expect(keepComplete(rows, ["x"], "drop").table.rows).toBe(1);
      }
    }
  });

  it("Malformed input: Infinity, a word among numbers, ragged rows, repeated names and no rows are named", () => {
    expectRefusal(() => createTable({ x: [1, Infinity] }), "invalid-value", '"x"', "row 2");
    expectRefusal(
      () => createTable([{ x: 11 }, { x: "twelve" }, { x: 13 }]),
      "invalid-value",
      "twelve",
      "row 2",
    );
    expectRefusal(() => createTable({ x: [1, "a", "b", "c"] }), "invalid-value", '"a"');
    expectRefusal(() => parseCsv("x\n11\ntwelve\n13"), "invalid-value", "twelve", "line 3");
    expectRefusal(() => parseCsv("x\n1\nInfinity\n3"), "invalid-value", "Infinity");
    expectRefusal(() => parseCsv("x\n1\n1e999\n3"), "invalid-value", "1e999");
    expectRefusal(() => createTable({ x: [1, 2], y: [1] }), "malformed-data", '"y"');
    expectRefusal(() => parseCsv("x,y\n1,2\n3\n4,5"), "malformed-data", "Line 3");
    expectRefusal(() => parseCsv("x,y\n1,2\n3,4,5"), "malformed-data", "Line 3");
    expectRefusal(() => parseCsv("x,y\na,b,c\nd,e,f"), "malformed-data", "Line 2");
    expectRefusal(() => parseCsv("x,x\n1,2"), "duplicate-name", '"x"');
    for (const text of ["", "\n\n", "x,y\n"]) expectRefusal(() => parseCsv(text), "malformed-data");
    for (const data of [[], {}, { x: [] }])
      expectRefusal(() => createTable(data), "malformed-data", "no rows");
  });

  it("Names are opaque: any name works, and a misspelled one is an error", () => {
    const names = ["__proto__", "time on task", "6/4.5", "constructor", "length", "kind"];
    const table = parseCsv(`${names.join()}\n1,2,3,4,5,6`, { types: JSON.parse('{"__proto__":"category"}') });
    const rows = toRows(table);
    expect(Object.entries(rows[0])).toEqual(names.map((name, i) => [name, i === 0 ? "1" : i + 1]));
    expect(toCsv(rows)).toBe(`${names.join()}\n1,2,3,4,5,6\n`);
    expectRefusal(() => column(rows, "time on tsak"), "unknown-column", 'Did you mean "time on task"');
    expectRefusal(() => column([{ a: 1 }], "toString"), "unknown-column");
  });

  it("Types: categories coded 1 to 4 are not quantities", () => {
    const table = parseCsv("track\n1\n4\n2", { types: { track: "category" } });
    expect(column(table, "track")).toEqual(["1", "4", "2"]);
    expectRefusal(() => readNumbers(table, "track"), "wrong-type", '"track"');
  });

  it("Units: very large and very small numbers keep every digit through text", () => {
    const x = [1, 2, 4].map((value) => value / 3);
    for (const moved of [x.map((v) => v + 1e9), x.map((v) => v * 1e-6), x.map((v) => v * 1e19)]) {
      expect(column(parseCsv(toCsv({ moved })), "moved")).toEqual(moved);
    }
    expectClose(moments({ x: [1, 2, 3].map((v) => v + 1e9) }).covariance, [[1]]);
  });

  it("Size: half a million rows are read, and levels sort by value", () => {
    const table = parseCsv(`x,y\n${"2,a\n10,b\n9,c\n".repeat(170_000)}`);
    expect(table.rows).toBe(510_000);
    expect(readLabels(table, "x").levels).toEqual(["2", "9", "10"]);
    expect(column(table, "y").at(-1)).toBe("c");
  });

  it("Purity: frozen input works, and a table does not follow later changes", () => {
    expectPlainData(
      toRows(
        createTable(
          deepFreeze([
            { a: 1, b: "x" },
            { a: null, b: null },
          ]),
        ),
      ),
    );
    const x = Float64Array.of(1, 2);
    const table = createTable({ x });
    x[0] = 9;
    expect(column(table, "x")).toEqual([1, 2]);
  });

  it("Time: offsets are applied, February 30 is refused, and numbers are never guessed to be times", () => {
    const [east, utc] = column({ time: ["2024-05-01T10:00+02:00", "2024-05-01T08:00Z"] }, "time");
    expect(east).toBe(utc);
    expectRefusal(() => createTable({ time: ["2024-02-30"] }), "invalid-value", "2024-02-30");
    expectRefusal(() => parseCsv("day\n13/01/2024\n30/02/2024"), "invalid-value", "30/02/2024");
    expect(column(parseCsv("time\n1700000000"), "time")).toEqual([1_700_000_000]);
  });
});
