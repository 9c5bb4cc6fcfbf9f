import { readFileSync } from "node:fs";
import * as arrow from "apache-arrow";
import { describe, expect, it } from "vitest";
import {
  analyze,
  column,
  createGraph,
  createTable,
  estimateEffect,
  filterRows,
  fitGmm,
  fitRegression,
  fitScm,
  fitSem,
  ges,
  joinTables,
  moments,
  parseCsv,
  pc,
  toCsv,
  toRows,
} from "../../src/index.ts";
import { expectRefusal } from "../support/assertions.ts";

const bytesOf = (name: string) => readFileSync(new URL(`files/${name}`, import.meta.url));
const textOf = (name: string) => bytesOf(name).toString();

const roster = Array.from({ length: 200 }, (_, i) => {
  const hours = ((i * 37) % 101) / 10;
  return { student: `s${i + 1}`, hours, exam: Math.round(45 + 3 * hours + ((i * 53) % 21)) };
});
const sumOf = (name: "hours" | "exam") => roster.reduce((sum, row) => sum + row[name], 0);
const summary = (student: string, divisor: number) => ({
  student,
  hours: Number((sumOf("hours") / divisor).toFixed(2)),
  exam: Number((sumOf("exam") / divisor).toFixed(2)),
});
const slopeOf = (data) => fitRegression(data, "exam ~ hours").coefficients[1].estimate;
const withExam = (cell: unknown, rows = [20, 90, 150]) =>
  roster.map((row, i) => (rows.includes(i) ? { ...row, exam: cell } : row));

const METHODS = {
  fitRegression: slopeOf,
  transformed: (data) => fitRegression(data, "hours ~ I(exam^2)"),
  moments: (data) => moments(data, { columns: ["hours", "exam"] }),
  pc: (data) => pc(data, { columns: ["hours", "exam"] }),
  ges: (data) => ges(data, { columns: ["hours", "exam"] }),
  fitSem: (data) => fitSem(data, "exam ~ hours"),
  fitScm: (data) => fitScm(data, createGraph({ edges: ["hours --> exam"] })),
  fitGmm: (data) => fitGmm(data, { columns: ["hours", "exam"], components: 2 }),
  estimateEffect: (data) => estimateEffect(data, { treatment: "hours", outcome: "exam", adjustFor: [] }),
  analyze: (data) => analyze(data, { outcome: "exam", behavior: ["hours"] }),
};

describe("rows that are no data", () => {
  it("leaves Canvas's points possible, posting policies and test student out", () => {
    const text = textOf("canvas-gradebook.csv");
    const ids = Array.from({ length: 20 }, (_, i) => 501 + i);
    const withPolicies = text.replace("\n", "\n,,,,,Manual Posting,,\n");
    const translated = text.replace("Points Possible", "Mögliche Punkte");
    for (const variant of [text, withPolicies, translated])
      for (const options of [{}, { columns: ["ID", "Exam (102)"] }])
        expect(column(parseCsv(variant, options), "ID").map(Number)).toEqual(ids);
    expect(column(parseCsv(text), "Final Score")[0]).toBe(51.1);
  });

  it("reads Qualtrics under its first row's names, with or without import ids", () => {
    const lines = textOf("qualtrics.csv").split("\n");
    for (const variant of [lines, lines.toSpliced(2, 1)]) {
      const table = parseCsv(variant.join("\n"));
      expect(table.rows).toBe(20);
      expect(toRows(table)[0]).toMatchObject({ ResponseId: "R_1", Q1: 2, Q2: 4 });
    }
  });

  it("leaves out totals and means in any language", () => {
    const endings = [
      [summary("Total", 1), summary("Average", 200)],
      [summary("Keskiarvo", 200), summary("Yhteensä", 1)],
      [summary("Summe", 1)],
      [summary("평균", 200), { student: "표준편차", hours: 2.9, exam: 10.6 }],
      [summary("", 1)],
    ];
    for (const ending of endings) {
      expect(toRows(parseCsv(toCsv([...roster, ...ending])))).toEqual(roster);
      expectRefusal(() => slopeOf([...roster, ...ending]), "ambiguous-data", "total or mean");
    }
    expect(parseCsv(toCsv([summary("Razem", 1), ...roster])).rows).toBe(200);
    expect(parseCsv(`${toCsv(roster)}\nExported on 3 May 2024\n`).rows).toBe(200);
  });

  it("keeps a last student at the mean, and a first or last one with an odd id", () => {
    const guest = { student: "guest", hours: 2, exam: 61 };
    for (const rows of [
      [...roster, summary("s201", 200)],
      [...roster, guest],
      [guest, ...roster],
    ]) {
      expect(toRows(parseCsv(toCsv(rows)))).toEqual(rows);
      expect(fitRegression(rows, "exam ~ hours").rows).toBe(201);
    }
  });

  it("asks about a row that may be either, and skipRows settles it", () => {
    const stale = toCsv([...roster, { student: "Total", hours: 900, exam: 12_000 }]);
    expectRefusal(() => parseCsv(stale), "ambiguous-data", "Line 202", "skipRows");
    expect(parseCsv(stale, { skipRows: [202] }).rows).toBe(200);
    expect(parseCsv(stale, { skipRows: [] }).rows).toBe(201);
    expectRefusal(() => parseCsv(stale, { skipRows: [203] }), "invalid-option", "203");
    const ceiling = toCsv([{ student: "Puntos", hours: 10, exam: 100 }, ...roster]);
    expectRefusal(() => parseCsv(ceiling), "ambiguous-data", "points possible");
    expect(toRows(parseCsv(ceiling, { skipRows: 1 }))).toEqual(roster);
  });
});

describe("cells that are no measurements", () => {
  it.each(Object.entries(METHODS))("%s refuses codes and extreme sizes", (_, run) => {
    for (const code of [999, -99]) {
      expectRefusal(() => run(withExam(code)), "ambiguous-data", String(code), "missingValues");
      expectRefusal(() => run(parseCsv(toCsv(withExam(code)))), "ambiguous-data", String(code));
    }
    expectRefusal(() => run([...roster, summary("Summe", 1)]), "ambiguous-data", "row 201");
    expectRefusal(() => run(withExam(1e160, [7])), "invalid-value", "row 8");
    const tiny = roster.map((row) => ({ ...row, exam: row.exam * 1e-170 }));
    expectRefusal(() => run(tiny), "limit-exceeded", '"exam"', "rescale");
  });

  it("takes 99 at the top of a narrow scale, and one loss in a small class, as real", () => {
    const attendance = Array.from({ length: 100 }, (_, i) => 95 + (i % 5));
    expect(moments({ attendance }).means).toEqual([97]);
    const gain = [-3, 4, 5, 7, 8, 9, 10, 11, 12, 14, 15, 17, 19, 22];
    expect(moments({ gain }).means?.[0]).toBeCloseTo(150 / 14, 10);
    expectRefusal(
      () => moments({ rating: [...attendance.map((days) => days - 94), -9] }),
      "ambiguous-data",
      "-9",
    );
  });

  it("refuses a closing row of means in moments and studies", () => {
    const rows = [...roster, summary("Keskiarvo", 200)];
    expectRefusal(() => moments(rows, { columns: ["exam"] }), "ambiguous-data", "row 201");
    expectRefusal(() => analyze(rows, { outcome: "exam", behavior: ["hours"] }), "ambiguous-data", "row 201");
  });

  it("does not take a table's column names for its ids", () => {
    // The ninth name has no digit, and the ninth row is the mean of those above.
    const ratings = (shift: number) =>
      Array.from({ length: 30 }, (_, i) => ((i * i + shift * i) % 11) + (i % 3));
    const total = [1, 5, 2, 4, 3, 3, 1, 5, 3, ...ratings(9).slice(9)];
    const questions = Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8].map((j) => [`q${j}`, ratings(j)]));
    expect(fitRegression(createTable({ ...questions, total }), "total ~ q1").rows).toBe(30);
  });

  it("reads a code as missing or as real, as declared", () => {
    const text = toCsv(withExam(999));
    const table = parseCsv(text, { missingValues: ["999"] });
    expect(fitRegression(table, "exam ~ hours", { missing: "drop" }).rows).toBe(197);
    expect(fitRegression(filterRows(withExam(999), "exam < 999"), "exam ~ hours").rows).toBe(197);
    const types = { exam: "number" } as const;
    expect(slopeOf(parseCsv(text, { types }))).toBe(slopeOf(createTable(withExam(999), { types })));
  });

  it("takes 99 among marks for a mark", () => {
    expect(fitRegression(withExam(99), "exam ~ hours").rows).toBe(200);
  });

  it("refuses EX in a quiz out of 10, but not K among school years", () => {
    const withWord = (word: string) =>
      roster.map((row, i) => ({ ...row, x: i % 12 ? String(i % 11) : word }));
    for (const data of [
      withWord("EX"),
      parseCsv(toCsv(createTable(withWord("EX"), { types: { x: "category" } }))),
    ])
      expectRefusal(() => fitRegression(data, "exam ~ x"), "invalid-value", '"EX"');
    expect(fitRegression(withWord("K"), "exam ~ x").coefficients).toHaveLength(12);
  });
});

describe("a column that nothing uses", () => {
  const lines = toCsv(roster).trim().split("\n");
  const text = lines
    .map((line, i) =>
      i === 0
        ? `${line},age,code,note,note`
        : `${line},${i === 9 ? "twelve" : i},${i % 40 ? i % 5 : 999},a,b`,
    )
    .join("\n");

  it("may have a bad cell, a code or a repeated header", () => {
    const table = parseCsv(text);
    expect(table.notes.map(({ code }) => code)).toEqual(["column-unusable"]);
    for (const run of Object.values(METHODS)) expect(run(table)).toEqual(run(parseCsv(toCsv(roster))));
  });

  it("may be in a log", () => {
    const events = roster.flatMap(({ student }, i) =>
      Array.from(
        { length: 1 + (i % 4) },
        (_, day) => `${student},2024-01-1${day}T10:00:00Z,${i === 9 && day === 0 ? "twelve" : i},a,b`,
      ),
    );
    const log = parseCsv(["student,time,size,note,note", ...events].join("\n"), {
      types: { student: "text" },
    });
    expect(analyze(roster, { outcome: "exam", events: log }).kind).toBe("study");
  });

  it("is refused once it is used or named, after a join too", () => {
    const table = joinTables(
      roster.map(({ student }) => ({ student })),
      parseCsv(text),
    );
    expectRefusal(() => fitRegression(table, "exam ~ age"), "invalid-value", "twelve", "line 10");
    expectRefusal(() => fitRegression(table, "exam ~ code"), "ambiguous-data", "999");
    expectRefusal(
      () => fitRegression(table, "exam ~ hours", { cluster: "note" }),
      "duplicate-name",
      '"note"',
    );
    expectRefusal(() => toRows(table), "invalid-value", "twelve");
    expectRefusal(() => parseCsv(text, { columns: ["exam", "age"] }), "invalid-value", "twelve");
  });
});

describe("decoding", () => {
  it("refuses Windows-1252 and Parquet decoded as UTF-8", () => {
    const text = "name,mark\nMüller,1\nMöller,2\n";
    expectRefusal(() => parseCsv(Buffer.from(text, "latin1").toString()), "malformed-data", "windows-1252");
    expectRefusal(() => parseCsv("PAR1\u0015\u0004\u0015,x\n1,2"), "malformed-data", "Parquet");
    expect(parseCsv(`${text}lost \ufffd earlier,3\n`).rows).toBe(3);
    expect(parseCsv("PAR1,PAR2\n1,2").names).toEqual(["PAR1", "PAR2"]);
  });
});

describe("text as people paste it", () => {
  it("reads a code fence and full-width digits", () => {
    expect(toRows(parseCsv(`\`\`\`csv\n${toCsv(roster)}\`\`\`\n`))).toEqual(roster);
    expect(column(parseCsv("x,y\n０．２５,1\n3,2"), "x")).toEqual([0.25, 3]);
  });
});

describe("Arrow's rarer types", () => {
  const read = (name: string) => arrow.tableFromIPC(bytesOf(`${name}.arrow`));

  it.each(["dec256", "dec64", "dict_dec"])("reads %s, whole or sliced", (name) => {
    expect(column(read(name), "x")).toEqual([71.5, null, -0.05]);
    expect(column(read(name).slice(1), "x")).toEqual([null, -0.05]);
  });

  it("reads durations as seconds, and nulls as missing cells", () => {
    expect(column(read("dur_us"), "x")).toEqual([90, null]);
    const x = arrow.vectorFromArray([90_000n, null], new arrow.DurationMillisecond());
    expect(column(new arrow.Table({ x }), "x")).toEqual([90, null]);
    expect(column(read("null"), "x")).toEqual([null, null]);
  });
});
