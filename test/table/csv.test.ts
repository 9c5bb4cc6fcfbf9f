import fc from "fast-check";
import Papa from "papaparse";
import { describe, expect, it } from "vitest";
import { column, parseCsv, toCsv, toRows } from "../../src/data/index.ts";
import { expectRefusal } from "../support/assertions.ts";

const read = (text, options?) => toRows(parseCsv(text, options));
const readCells = (cells, options?, delimiter = ",") =>
  column(
    parseCsv(`n${delimiter}x\n${cells.map((cell) => `a${delimiter}"${cell}"`).join("\n")}`, options),
    "x",
  );

const CLEAN = "student,name,mark,passed\n007,José,71.5,true\n012,Bo Li,,false\n103,Cy,1250.25,true\n";
const EXPECTED = [
  { student: "007", name: "José", mark: 71.5, passed: true },
  { student: "012", name: "Bo Li", mark: null, passed: false },
  { student: "103", name: "Cy", mark: 1250.25, passed: true },
];
const semicolons = CLEAN.replaceAll(",", ";");

describe("parseCsv", () => {
  it.each(
    Object.entries({
      "nothing amiss": CLEAN,
      semicolons,
      tabs: CLEAN.replaceAll(",", "\t"),
      bars: CLEAN.replaceAll(",", "|"),
      "decimal commas": semicolons.replaceAll(".", ","),
      "thousands points": semicolons.replaceAll(".", ",").replace("1250", "1.250"),
      "thousands spaces": semicolons.replaceAll(".", ",").replace("1250", "1\u202f250"),
      "thousands commas": CLEAN.replace("1250.25", '"1,250.25"'),
      "percent signs": CLEAN.replace("71.5", "71.5%").replace(".25", ".25 %"),
      "currency signs": CLEAN.replace("71.5", "$$71.5").replace(".25", ".25 €"),
      "a byte-order mark": `\ufeff${CLEAN}`,
      "Windows line ends": CLEAN.replaceAll("\n", "\r\n"),
      "mixed line ends": CLEAN.replace("\n", "\r").replace("\n", "\r\n"),
      "blank rows": `\n${CLEAN.replaceAll("\n", "\n \n,,,\n")}`,
      "a title": `Marks\n${CLEAN}`,
      "a padded title": `Marks,,,\n,,,\n${CLEAN}`,
      "a title with commas": `Marks, spring, 2024\n\n${semicolons}`,
      "export details": `Course,Biology\nExported,2024-05-01\n\n${CLEAN}`,
      "group names": `Who,,Result,\n${CLEAN}`,
      "a line that names the delimiter": `sep=;\n${semicolons}`,
      "a row of units": CLEAN.replace("\n", "\n,,[%],\n"),
      "a row of totals": `${CLEAN}Total,,1321.75,\n`,
      "a row of averages": `${CLEAN}Average,,660.9,\n`,
      "stray spaces": CLEAN.replaceAll(",", " , "),
      "quoted cells": CLEAN.replace(/[^,\n]+/g, '"$&"'),
      "quoted cells between tabs": CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(",", "\t"),
      "spaces before quotes": CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(",", ", "),
      "trailing delimiters": CLEAN.replaceAll("\n", ",,\n"),
      "capital booleans": CLEAN.replace("true", "TRUE").replace("false", "False"),
      "decomposed accents": CLEAN.normalize("NFD"),
      "NA for missing": CLEAN.replace(",,", ",NA,"),
      "a point for missing": CLEAN.replace(",,", ",.,"),
      "a dash for missing": CLEAN.replace(",,", ",-,"),
    }),
  )("reads a file with %s", (_, text) => expect(read(text)).toEqual(EXPECTED));

  it("says what it skipped", () => {
    const { notes } = parseCsv(`Marks\n${CLEAN}Total,,1321.75,\n`);
    expect(notes.map(({ code }) => code)).toEqual(["title-skipped", "totals-skipped"]);
    expect(parseCsv("item,points\na,1\nb,2\ntotal,7").rows).toBe(3);
  });

  it("takes a header with unnamed columns or years for the header", () => {
    expect(read(",name\nr1,Bo\nr2,Cy")[0]).toEqual({ column1: "r1", name: "Bo" });
    expect(parseCsv("Marks\nstudent,2023,2024\na,1,2").names).toEqual(["student", "2023", "2024"]);
    expect(read("Marks\nname,mark,\nBo,1,late")).toEqual([{ name: "Bo", mark: 1, column3: "late" }]);
    expect(parseCsv("a,b\nc,d\ne,f", { headerLine: 2 }).names).toEqual(["c", "d"]);
    expectRefusal(() => parseCsv("mark\n1,5\n2,5\n3,5"), "malformed-data", "delimiter");
  });

  it("finds columns and types in another letter case", () => {
    expect(read("STUDENT ,Track\n1,2", { columns: ["track"], types: { track: "category" } })).toEqual([
      { track: "2" },
    ]);
  });

  it("settles 1.234 by the file, and otherwise asks", () => {
    expect(read("a;b\n1.234;0,5")).toEqual([{ a: 1234, b: 0.5 }]);
    expect(read("a;b\n1.234;0.5")).toEqual([{ a: 1.234, b: 0.5 }]);
    expect(read('a,b\n"1,234",1.234')).toEqual([{ a: 1234, b: 1.234 }]);
    expectRefusal(() => parseCsv('a,b\n1.234,"0,5"'), "ambiguous-data", '"a"', "decimal");
    expectRefusal(() => parseCsv("a;b\n1.234;1"), "ambiguous-data", '"a"', "decimal");
    expectRefusal(() => parseCsv("a\tb\n1,234\t1"), "ambiguous-data", '"a"', "decimal");
    expect(read("a;b\n1.234;1", { decimal: "," })[0].a).toBe(1234);
    expectRefusal(() => readCells(["1.5", "2.5", "3,5"]), "invalid-value", "3,5");
  });

  it("reads percent signs as points or as fractions", () => {
    expect(readCells(["7%", "−0.5%"])).toEqual([7, -0.5]);
    expectRefusal(() => readCells(["7%", "0.5"]), "ambiguous-data", "percent");
    expect(readCells(["7%", "0.5"], { percent: "fraction" })).toEqual([0.07, 0.5]);
  });

  it("keeps the text of long ids, section numbers and declared text", () => {
    expect(readCells(["12345678901234567890", "5"])).toEqual(["12345678901234567890", "5"]);
    expect(readCells(["1.2.10", "1.3.11"])).toEqual(["1.2.10", "1.3.11"]);
    expect(readCells(["NA", "-", "1.50"], { types: { x: "text" } })).toEqual(["NA", "-", "1.50"]);
    expect(readCells(["NA", "EU"], { missingValues: [] })).toEqual(["NA", "EU"]);
    expect(readCells(["-99", "5"], { missingValues: ["-99"] })).toEqual([null, 5]);
  });

  it.each([
    ["2024/03/15", "2024-03-15T00:00:00.000"],
    ["15/03/2024 9:05", "2024-03-15T09:05:00.000"],
    ["3/15/24, 12:05:07 AM", "2024-03-15T00:05:07.000"],
    ["3/15/99 12:05 pm", "1999-03-15T12:05:00.000"],
    ["04.03.2024", "2024-03-04T00:00:00.000"],
    ["4-Mar-24", "2024-03-04T00:00:00.000"],
    ["Monday, 4 March 2024, 9:40 PM", "2024-03-04T21:40:00.000"],
    ["Sept 4th, 2024", "2024-09-04T00:00:00.000"],
    ["Mon, 04 Mar 2024 09:30:00 +0100", "2024-03-04T08:30:00.000Z"],
    ["2024-03-04 9:30:00.25 UTC", "2024-03-04T09:30:00.250Z"],
  ])("reads the date %s", (text, iso) => expect(readCells([text])).toEqual([iso]));

  it("asks whether 03/04 is March or April, unless another cell shows it", () => {
    expectRefusal(() => readCells(["03/04/2024"]), "ambiguous-data", '"x"', "dateOrder");
    expect(readCells(["03/04/2024"], { dateOrder: "mdy" })[0]).toMatch("2024-03-04");
    expect(readCells(["03/04/2024", "13/04/2024"])[0]).toMatch("2024-04-03");
    expectRefusal(() => readCells(["13/04/2024", "04/13/2024"]), "invalid-value", "04/13/2024");
  });

  it("reads dates in a named format and language", () => {
    expect(readCells(["4. März 2024"], { dateFormat: "d. MMMM yyyy", dateLocale: "de" })).toEqual([
      "2024-03-04T00:00:00.000",
    ]);
    expect(readCells(["20240304"], { dateFormat: "yyyyMMdd", types: { x: "time" } })).toEqual([
      "2024-03-04T00:00:00.000",
    ]);
    expect(readCells(["4|3|2024 +02:00"], { dateFormat: "d|M|yyyy ZZ" })).toEqual([
      "2024-03-03T22:00:00.000Z",
    ]);
    expectRefusal(
      () => readCells(["x"], { dateFormat: "MMMM", dateLocale: "not a locale" }),
      "invalid-option",
    );
  });

  it("takes a stray quote between tabs for text, and a quoted line break for one cell", () => {
    expect(read('a\tb\n"so\tx\nsay "hi"\ty')).toEqual([
      { a: '"so', b: "x" },
      { a: 'say "hi"', b: "y" },
    ]);
    expect(read('a\tb\tc\nx\t"one\ntwo"\ty')).toEqual([{ a: "x", b: "one\ntwo", c: "y" }]);
    expect(read('a\tb\nx\t"one\ntwo"\ny\tz')[0]).toEqual({ a: "x", b: "one\ntwo" });
  });

  it("refuses an open quote, a workbook, and what is no text", () => {
    expectRefusal(() => parseCsv('a,b\n1,"x\n2,y'), "malformed-data", "line 2");
    expectRefusal(() => parseCsv("PK\u0003\u0004rest"), "malformed-data", "workbook");
    expectRefusal(() => parseCsv(new Uint8Array(3)), "invalid-option", "utf8");
    expectRefusal(() => parseCsv("a\n1", { delimiter: "" }), "invalid-option");
    expectRefusal(() => parseCsv(`${"a,".repeat(100_001)}\n1`), "limit-exceeded", "columns");
  });

  it("reads every decimal as the nearest double", () => {
    const decimals = fc.stringMatching(/^-?(0|[1-9]\d{0,9})\.\d{1,9}(e-?\d{1,2})?$/);
    fc.assert(
      fc.property(fc.array(decimals, { minLength: 1, maxLength: 50 }), (texts) => {
        expect(column(parseCsv(`x\n${texts.join("\n")}`), "x")).toEqual(texts.map(Number));
      }),
      { seed: 2 },
    );
  });

  it("keeps thousands of labels apart", () => {
    const labels = Array.from({ length: 9000 }, (_, i) => `s${(i * 7919) % 5000}`);
    expect(column(parseCsv(`x\n${labels.join("\n")}`), "x")).toEqual(labels);
  });
});

describe("a file in pieces", () => {
  function* cutUp(text, lengths) {
    for (let at = 0, turn = 0; at < text.length; turn++) {
      const length = lengths[turn % lengths.length];
      yield text.slice(at, at + length);
      at += length;
    }
  }
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  const remarks = ['say "hi", twice', "two\nlines", "𝒳😀", "plain", `${"long\n".repeat(8)}end`];
  const rows = Array.from({ length: 4000 }, (_, row) => ({
    student: `s${row % 97}`,
    remark: remarks[row % remarks.length],
    mark: row / 8,
  }));

  it.each([
    [",", "\r\n"],
    [", ", "\n"],
    ["\t", "\r"],
  ])("gives the rows wherever it breaks, with %j and %j", (delimiter, lineEnd) => {
    const lines = rows.map(({ student, remark, mark }) => [student, quoted(remark), mark].join(delimiter));
    const text = `\ufeff${[Object.keys(rows[0]).join(delimiter), ...lines].join("\n")}`.replaceAll(
      "\n",
      lineEnd,
    );
    expect(read(text)).toEqual(rows);
    const whole = parseCsv(text);
    expect(parseCsv(cutUp(text, [1, 0]))).toEqual(whole);
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 1, max: 50_000 }), { minLength: 1 }), (lengths) => {
        expect(parseCsv(cutUp(text, lengths))).toEqual(whole);
      }),
      { seed: 4, numRuns: 8 },
    );
  });

  it("keeps a column's text when only its last cell shows that it holds no numbers", () => {
    const text = `n,code,late\n${"1,1.50,\n".repeat(20_000)}2,007,2024-03-04`;
    const table = parseCsv(cutUp(text, [999]));
    expect(table.columns.map(({ type }) => type)).toEqual(["number", "category", "time"]);
    expect(toRows(table).slice(-2)).toEqual([
      { n: 1, code: "1.50", late: null },
      { n: 2, code: "007", late: "2024-03-04T00:00:00.000" },
    ]);
  });

  it("reads a cell of many blocks, and totals far from the start", () => {
    const essay = `${"A line, of text.\n".repeat(20_000)}End`;
    expect(read(cutUp(`a,b\n1,"${essay}"\n2,x`, [5000]))[0].b).toBe(essay);
    expect(parseCsv(`a,b\n${"x,2\n".repeat(30_000)}Total,60000`).rows).toBe(30_000);
  });

  it("names the line of a fault far from the start", () => {
    const start = `a,b\n\n${"1,2\n".repeat(30_000)}`;
    for (const end of ['1,"x\n2,y', '1,"x"y\n', "1,2,3"])
      expectRefusal(() => parseCsv([start, end]), "malformed-data", "ine 30003");
    expectRefusal(() => parseCsv([start, "1,absent"]), "invalid-value", "line 30003");
  });

  it("refuses pieces that are not text, and no pieces", () => {
    expectRefusal(() => parseCsv(["a\n", new Uint8Array(3)]), "invalid-option", "utf8");
    expectRefusal(() => parseCsv(null), "invalid-option", "utf8");
    expectRefusal(() => parseCsv([]), "malformed-data", "empty");
  });
});

describe("toCsv", () => {
  it("writes nothing that a spreadsheet would run, and leaves numbers alone", () => {
    const text = toCsv({
      "=name": ["=1+1", "+a", "-b", "@c", "\t=d", " =e", "f;=g"],
      n: [-1, 2, 3, 4, 5, 6, 7],
    });
    const records = Papa.parse(text.trim(), { delimiter: "," }).data;
    expect(records.map(([cell]) => cell)).toEqual([
      "'=name",
      "'=1+1",
      "'+a",
      "'-b",
      "'@c",
      "'\t=d",
      "' =e",
      "f;=g",
    ]);
    expect(text).toMatch(",-1\n");
    expect(text).toMatch('"f;=g"');
  });

  it("writes decimal commas on request", () => {
    expect(toCsv([{ a: 1.5, b: null, c: "x" }], { decimal: ",", columns: ["b", "a"] })).toBe("b;a\n;1,5\n");
  });

  it("writes what parseCsv reads back", () => {
    const letters = fc.string({ unit: fc.constantFrom(..."ab ,;|\t\n\"'=+-@é字"), maxLength: 6 });
    const words = fc.tuple(fc.constantFrom(..."q=-'\""), letters).map(([first, rest]) => `${first}${rest}z`);
    const kinds = [
      words,
      fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0),
      fc.integer({ min: -2e6, max: 2e6 }).map((value) => value / 1000),
      fc.boolean(),
      fc
        .date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true })
        .map((date) => date.toISOString()),
    ];
    const tables = fc
      .tuple(fc.uniqueArray(words, { minLength: 1, maxLength: 4 }), fc.integer({ min: 1, max: 5 }))
      .chain(([names, rows]) =>
        fc
          .tuple(
            ...names.map(() =>
              fc.oneof(
                ...kinds.map((kind) => fc.array(fc.option(kind), { minLength: rows, maxLength: rows })),
              ),
            ),
          )
          .map((columns) => Object.fromEntries(names.map((name, i) => [name, columns[i]]))),
      );
    fc.assert(
      fc.property(tables, fc.constantFrom(",", ";", "\t"), (data, delimiter) => {
        const table = parseCsv(toCsv(data, { delimiter }), delimiter === "," ? {} : { decimal: "." });
        expect(Object.fromEntries(table.names.map((name) => [name, column(table, name)]))).toEqual(data);
      }),
      { seed: 3, numRuns: 1500 },
    );
  });
});

describe("a file of one column", () => {
  it("keeps the semicolons in its cells", () => {
    const cells = ["a;b", "a;d;e", "f;b"];
    expect(column(parseCsv(`tags\n${cells.join("\n")}`), "tags")).toEqual(cells);
    expect(column(parseCsv("tags\na\nb;c\nd"), "tags")).toEqual(["a", "b;c", "d"]);
  });

  it("asks whether its first line is a title where the cells do not show it", () => {
    const text = "name\nSmith, Jo\nLee, Kim\n";
    expectRefusal(() => parseCsv(text), "ambiguous-data", '"name"', "headerLine");
    expect(read(text, { headerLine: 1 })).toEqual([{ name: "Smith, Jo" }, { name: "Lee, Kim" }]);
    expect(read(text, { headerLine: 2 })).toEqual([{ Smith: "Lee", Jo: "Kim" }]);
  });

  it("is not taken for a table under a title", () => {
    expect(read("Marks\nname;mark\nBo;1,5")).toEqual([{ name: "Bo", mark: 1.5 }]);
    expect(read("Map of skills\nitem,skill\nsum,add")).toEqual([{ item: "sum", skill: "add" }]);
    expect(parseCsv("Poll\nsmokes;runs\nno;yes\nno;yes\nno;yes").names).toEqual(["smokes", "runs"]);
  });
});
