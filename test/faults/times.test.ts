import { DuckDBInstance } from "@duckdb/node-api";
import { describe, expect, it } from "vitest";
import { column, parseCsv, toRows } from "../../src/data/index.ts";
import { parseMoodleGradebook, parseMoodleLog } from "../../src/io/formats/index.ts";
import { toSql } from "../../src/io/sql/index.ts";
import { combineLogs, constructVariables } from "../../src/methods/variables/index.ts";
import { expectRefusal } from "../support/assertions.ts";
import { evaluate, solo } from "../variables/support.ts";

const daily = (first, clock) =>
  Array.from(
    { length: 28 },
    (_, day) => new Date(Date.parse(first) + day * 864e5).toISOString().slice(0, 11) + clock,
  );

const readDates = (cells, options = {}) =>
  column(parseCsv(["x", ...cells.map((cell) => `"${cell}"`)].join("\n"), options), "x").map((time) =>
    time.slice(0, 16),
  );

describe("days and weeks are the calendar's", () => {
  it.each([
    ["America/Chicago", "2024-02-26", "00:30"],
    ["America/Chicago", "2024-10-21", "23:30"],
    ["America/Santiago", "2024-09-08", "00:30"],
    ["Australia/Lord_Howe", "2024-09-23", "00:10"],
  ])("in %s from %s", (zone, first, clock) => {
    const events = solo({ time: daily(first, clock) });
    expect(evaluate(events, "count()", { zone, per: "week" })).toEqual([7, 7, 7, 7]);
    expect(evaluate(events, "max(floor(day()))", { zone, per: "week" })).toEqual([6, 6, 6, 6]);
    expect(evaluate(events, "weeklyTrend()", { zone })).toEqual([0]);
    expect(evaluate(events, "sum(floor(day()))", { zone })).toEqual([(27 * 28) / 2]);
    expect(evaluate(events, "sum(floor(daysLeft()))", { zone })).toEqual([(27 * 28) / 2]);
  });

  it("between two columns of times", () => {
    const events = solo({ time: ["2024-03-09"], due: ["2024-03-11"] });
    expect(evaluate(events, "max(due - time)", { zone: "America/Chicago" })).toEqual([2]);
  });

  it("so times with an offset need a zone, unless they are only counted", () => {
    const events = solo({ time: ["2024-05-01T15:00-07:00", "2024-05-01T19:00-07:00"] });
    const csv = parseCsv(`student,time\n${events.time.map((time) => `a,${time}`).join("\n")}`);
    for (const log of [events, csv, combineLogs({ csv })]) {
      expectRefusal(() => evaluate(log, "distinct(date())"), "ambiguous-data", "zone");
      expectRefusal(() => evaluate(log, "count()", { cutoff: "2024-05-02" }), "ambiguous-data", "zone");
      expect(evaluate(log, "distinct(date())", { zone: "America/Phoenix" })).toEqual([1]);
      expect(evaluate(log, "count()")).toEqual([2]);
    }
  });
});

describe("stray times", () => {
  const withStray = (stray) => ({
    student: [...Array(28).fill("a"), "b"],
    time: [...daily("2024-01-08", "12:00"), stray],
  });

  it.each(["1970-01-01", "2023-01-20", "2023-11-01"])("at %s leave the start alone", (stray) => {
    expect(evaluate(withStray(stray), "share(day() < 14)")[0]).toBe(0.5);
  });

  it.each(["2025-01-20", "2099-12-31", "9999-12-31"])("at %s are counted, but set no cutoff", (stray) => {
    const events = withStray(stray);
    expect(evaluate(events, "count()")).toEqual([28, 1]);
    for (const [formula, options] of [["min(daysLeft())"], ["weeklyTrend()"], ["count()", { per: "week" }]])
      expectRefusal(() => evaluate(events, formula, options), "invalid-value", stray, "cutoff");
    expect(evaluate(events, "min(daysLeft())", { cutoff: "2024-02-05" })[0]).toBe(0.5);
  });

  it("are not two terms a year apart", () => {
    const events = solo({ time: [...daily("2023-01-08", "12:00"), ...daily("2024-01-08", "12:00")] });
    expect(evaluate(events, "min(day()) + min(daysLeft())")).toEqual([1]);
  });
});

describe("written dates", () => {
  it.each(["dd/mm/yyyy", "dd/MM/YYYY", "dd/MM/yyyy HH:MM", "d MMM, HH:mm", "HH:mm", "dd/yyyy"])(
    "refuses the format %s",
    (dateFormat) => {
      expectRefusal(() => readDates(["16/11/2024"], { dateFormat }), "invalid-option", "dateFormat");
    },
  );

  it("reads no cell against the order of the format", () => {
    expectRefusal(
      () => readDates(["16/11/2024", "11/17/2024"], { dateFormat: "dd/MM/yyyy" }),
      "invalid-value",
      "11/17/2024",
    );
  });

  it("asks whether the year comes first", () => {
    const cells = ["24/11/15 09:05:00", "24/10/28 09:05:00"];
    expectRefusal(() => readDates(cells), "ambiguous-data", "ymd");
    expect(readDates(cells, { dateOrder: "ymd" })).toEqual(["2024-11-15T09:05", "2024-10-28T09:05"]);
    expect(readDates(["15/11/24", "28/10/24"])).toEqual(["2024-11-15T00:00", "2024-10-28T00:00"]);
  });

  it.each([
    "28. Oktober 2024, 09:05:00",
    "Montag, 28. Oktober 2024, 09:05",
    "28 de octubre de 2024, 09:05",
    "28 октября 2024, 09:05",
    "2024年 10月 28日 09:05",
  ])("reads %s", (cell) => expect(readDates([cell])).toEqual(["2024-10-28T09:05"]));

  it("asks for the language of a month that two have", () => {
    expectRefusal(() => readDates(["3 listopada 2024"]), "ambiguous-data", "dateLocale");
    expect(readDates(["3 listopada 2024"], { dateLocale: "pl" })).toEqual(["2024-11-03T00:00"]);
  });

  it("reads serial dates on request, and never as course days", () => {
    const options = { dateFormat: "serial", types: { x: "time" } };
    expect(readDates(["45292", "45351.39583333"], options)).toEqual(["2024-01-01T00:00", "2024-02-29T09:30"]);
    expectRefusal(() => readDates(["45292"], { dateFormat: "serial" }), "invalid-option", "types");
    expectRefusal(
      () => evaluate(solo({ time: [45292] }), "min(day())", { timeUnit: "days" }),
      "ambiguous-data",
      "serial",
    );
  });

  it("agrees with the query on zoneless timestamps that are fetched as the manual says", async () => {
    const db = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();
    const run = async (sql) => (await db.runAndReadAll(sql)).getRowObjectsJson();
    await run(
      "CREATE TABLE log AS SELECT 'a' AS student, unnest(['2024-01-08 01:00', '2024-01-08 10:00', '2024-01-09 02:00'])::TIMESTAMP AS time",
    );
    const options = {
      zone: "America/Chicago",
      cutoff: "2024-01-09",
      variables: { n: "count()", hour: "mean(hour())" },
    };
    const expected = [{ student: "a", n: 2, hour: 5.5 }];
    expect(await run(toSql(options, { dialect: "duckdb", events: "log" }))).toEqual(expected);
    expect(toRows(constructVariables(await run("FROM log"), options))).toEqual(expected);
    db.closeSync();
  });
});

describe("Moodle", () => {
  const ENGLISH =
    "Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address";
  const FRENCH = "Heure,Nom,Touché,Contexte,Composant,Événement,Description,Origine,IP";
  const event = (time, name = "Learner One", id = 5) =>
    `"${time}",${name},-,Course: X,System,Course viewed,The user with id '${id}' viewed the course with id '2'.,web,192.0.2.1`;
  const read = (lines, options = {}) => parseMoodleLog(lines.join("\n"), options).log;

  it.each(["Teacher Two as Learner One", "Teacher Two en tant que Learner One"])(
    "leaves out what %s did",
    (name) => {
      const lines = [ENGLISH, event("16/10/24, 09:05:00", name), event("15/10/24, 09:05:00")];
      expect(column(read(lines, { identifyBy: "id" }), "student")).toEqual(["5"]);
      expect(column(read(lines), "student")).toEqual(["Learner One"]);
    },
  );

  it("keeps a user whose name holds another's", () => {
    expect(
      read([ENGLISH, event("16/10/24", "Ana Maria Silva", 6), event("15/10/24", "Ana Maria")]).rows,
    ).toBe(2);
  });

  it("reads French months, and a site's log", () => {
    const log = read([
      `Cours,${FRENCH}`,
      `C1,${event("3 déc. 24, 09:05:00")}`,
      `C2,${event("28 oct. 24, 09:05:00")}`,
    ]);
    expect(toRows(log)).toMatchObject([
      { course: "C2", time: "2024-10-28T09:05:00.000", type: "System" },
      { course: "C1", time: "2024-12-03T09:05:00.000", type: "System" },
    ]);
  });

  it("refuses dates with no year", () => {
    const lines = [ENGLISH, event("11 Jan, 09:44")];
    expectRefusal(() => read(lines), "invalid-value", "dateFormat", "year");
    expectRefusal(() => read(lines, { dateFormat: "d MMM, HH:mm" }), "invalid-option", "year");
  });

  it.each([
    "First name,Last name,ID number,Institution,Department,Email address,Quiz,Total,Last downloaded from this course",
    "Vorname,Nachname,ID-Nummer,Institution,Abteilung,E-Mail-Adresse,Quiz,Total,Zuletzt aus diesem Kurs geladen",
  ])("joins a log to the gradebook %s", (header) => {
    const grades = `${header}\nLearner,One,,,,one@example.org,8.50,85.00 %,1730000000\nLearner,Two,,,,two@example.org,-,40.00 %,1730000000`;
    const log = read([ENGLISH, event("16/10/24, 09:05:00"), event("15/10/24, 09:05:00", "Teacher Two", 2)]);
    expect(
      toRows(constructVariables(log, { roster: parseMoodleGradebook(grades), variables: { n: "count()" } })),
    ).toEqual([
      { student: "Learner One", Quiz: 8.5, Total: 85, n: 1 },
      { student: "Learner Two", Quiz: null, Total: 40, n: 0 },
    ]);
    expectRefusal(() => parseMoodleGradebook(grades.replace("Two", "One")), "ambiguous-data", "Learner One");
  });
});
