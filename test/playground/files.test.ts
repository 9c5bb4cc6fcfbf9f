import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { REMEDIES, reword } from "../../examples/playground/study/explain.ts";
import { simulateCourse, toCsv, toRows } from "../../src/index.ts";
import { simulateSubmissions } from "../package/twin.mjs";
import { makeWorkbook } from "../package/workbook.mjs";
import { openPlayground } from "./teacher.ts";

vi.mock("@ilp/causal", () => import("../../src/index.ts"));

const numbers = Array.from({ length: 30 }, (_, index) => index + 1);
const csv = (header: string, line: (number: number) => string | string[]) =>
  [header, ...numbers.flatMap(line)].join("\n");
const ROSTER = csv("student,exam", (n) => `s${n},${40 + ((n * 7) % 31)}`);

async function open(files) {
  const page = openPlayground();
  await page.load(files);
  return page;
}

describe("what the files show is not asked", () => {
  it("finds ids of different names by their values, among other whole numbers", async () => {
    const roster = csv("Name,Number,exam", (n) => `Learner ${n},${n},${(n * 7) % 31}`);
    const log = csv("id,userid,day", (n) => [0, 1, 2].map((k) => `${3 * n + k},${n},${1 + ((n * k) % 40)}`));
    const page = await open({ roster, log });
    expect(page.survey().layout).toMatchObject({
      student: "Number",
      logStudent: "userid",
      time: "day",
      courses: [],
    });
    expect(page.survey().problem).toBeUndefined();
  });

  it.each([
    ["days", (day) => day, 1],
    ["seconds", (day) => 1704672000 + 86400 * day, Date.UTC(2024, 0, 9)],
    ["milliseconds", (day) => 1704672000000 + 864e5 * day, Date.UTC(2024, 0, 9)],
    ["serial", (day) => 45299 + day, Date.UTC(2024, 0, 9)],
    ["dates", (day) => `${day}.01.2024`, Date.UTC(2024, 0, 1)],
  ])("takes times as %s", async (timeUnit, spell, first) => {
    const page = await open({ roster: ROSTER, log: csv("student,when", (n) => `s${n},${spell(n)}`) });
    expect(page.survey().layout).toMatchObject({ time: "when", timeUnit });
    expect(page.survey().log.span[0]).toBe(first);
  });

  it("asks about numbers that may not be days, and takes the answer", async () => {
    const page = await open({ roster: ROSTER, log: csv("student,time in weeks", (n) => `s${n},${n % 9}`) });
    expect(page.survey().problem.field).toBe("timeUnit");
    await page.answer({ layout: { timeUnit: "days" } });
    expect(page.survey().problem).toBeUndefined();
  });

  it("finds the term in the key, also where only the log holds several", async () => {
    const { roster, log } = simulateSubmissions({ students: 60, terms: ["2013", "2014"] });
    expect((await open({ roster, log })).survey().layout.courses).toEqual(["term"]);
    expect((await open({ roster })).survey().layout.courses).toEqual(["term"]);
    const page = await open({ roster: roster.replace(/\n2014.*/g, ""), log });
    expect(page.survey()).toMatchObject({ layout: { courses: ["term"] }, filters: [], problem: undefined });
  });

  it("reads Moodle's log and grades, in any language", async () => {
    const roster = csv(
      "Vorname,Nachname,E-Mail,Klausur,Zuletzt geladen",
      (n) => `Ann,Learner${n},a${n}@example.org,${(n * 7) % 31},1731575100`,
    );
    const log = csv(
      "Zeit,Name,Betroffene,Kontext,Komponente,Ereignis,Beschreibung,Herkunft,IP",
      (n) =>
        `"${n}. Oktober 2024, 09:05:00",Ann Learner${n},-,Course: X,System,Course viewed,The user with id '${n}' viewed the course with id '2'.,web,192.0.2.1`,
    );
    const page = await open({ roster, log });
    expect(Object.values(page.state.desk.files).map(({ format }) => format)).toEqual([
      "Moodle gradebook",
      "Moodle log",
    ]);
    expect(page.survey()).toMatchObject({
      layout: { student: "student", timeUnit: "dates" },
      problem: undefined,
    });
    expect(page.survey().log.span[0]).toBe(Date.UTC(2024, 9, 1, 9, 5));
    expect(page.survey().log.columns).not.toContain("IP");
  });
});

describe("a gradebook", () => {
  const course = simulateCourse({ scenario: "plain", students: 150, seed: 2 });
  const marks = toRows(course.assessments);
  const works = [...new Set(marks.map(({ assessment }) => assessment))];
  const ids = toRows(course.students).map(({ student }) => student);
  const marksOf = (id) =>
    works.map((work) => marks.find((row) => row.student === id && row.assessment === work).mark);
  // Each unit ends at a midnight, and so is due on the day before.
  const dateOf = (work) =>
    new Date(Date.parse(marks.find((row) => row.assessment === work).time) - 1).toISOString().slice(0, 10);

  async function study(gradebook: string, headers?: string[]) {
    const page = await open({ roster: toCsv(course.students), log: toCsv(course.events), gradebook });
    const formulas = Object.entries(course.options.variables).map((pair) => pair.join(" = "));
    await page.answer({ outcome: "exam", formulas: formulas.join("\n"), skipsStandard: true });
    page.choose("exam", { better: "higher" });
    if (headers) {
      page.setRoles(headers, "dated");
      expect((await page.problem()).message).toBe(`Say when "${headers[0]}" was due.`);
      for (const [index, header] of headers.entries()) page.choose(header, { date: dateOf(works[index]) });
    }
    return (await page.study()).effects;
  }

  it("gives the same comparison within students, whether long, wide or from Canvas", async () => {
    const long = await study(toCsv(course.assessments).replace(/.*/, "Learner,Task,Handed in,Points"));
    expect(long.filter(({ evidence }) => evidence === "withinStudent").length).toBeGreaterThan(0);
    const wide = [["who", ...works], ...ids.map((id) => [id, ...marksOf(id)])];
    const headers = works.map((work, index) => `${work} (${101 + index})`);
    const canvas = [
      ["Student", "ID", "SIS User ID", "Section", ...headers, "Essay (200)"],
      ["    Points Possible", "", "", "", ...works.map(() => 100), 10],
      ...ids.map((id, row) => [
        `Learner ${row}`,
        5000 + row,
        id,
        "A",
        ...marksOf(id),
        row === 3 ? "EX" : row % 10,
      ]),
    ];
    for (const [rows, names] of [
      [wide, works],
      [canvas, headers],
    ]) {
      const effects = await study(rows.join("\n"), names);
      expect(effects.map(({ evidence }) => evidence)).toEqual(long.map(({ evidence }) => evidence));
      for (const [index, { estimate }] of effects.entries())
        expect(estimate).toBeCloseTo(long[index].estimate, 6);
    }
  });

  it("may hold the outcome, of which the last attempt counts", async () => {
    const gradebook = csv("student,assessment,time,mark", (n) => [
      `s${n},Exam,2024-06-01,${n + 50}`,
      `s${n},Exam,2024-05-01,1`,
      `s${n},Quiz,2024-02-01,${n}`,
    ]);
    const page = await open({
      roster: ROSTER,
      log: csv("student,time", (n) => `s${n},2024-01-10`),
      gradebook,
    });
    expect(
      page
        .variables()
        .filter(({ facts }) => facts)
        .map(({ name, role, facts }) => [name, role, facts.range]),
    ).toEqual([
      ["exam", "unused", [40 + 1, 70]],
      ["Exam in the gradebook", "unused", [51, 80]],
      ["Quiz", "dated", [1, 30]],
    ]);
  });

  it("of other students is pointed at", async () => {
    const page = await open({ roster: ROSTER, gradebook: csv("student,quiz", (n) => `t${n},${n}`) });
    expect(page.survey().problem).toMatchObject({
      field: "gradebookStudent",
      message: expect.stringContaining("“Student id in the gradebook”"),
    });
  });
});

describe("a file that cannot be read as it is", () => {
  it.each([
    ["encoding", "windows-1252", Buffer.from(ROSTER.replace("exam", "Mérite"), "latin1")],
    [
      "dateOrder",
      "dmy",
      csv("student,joined,exam", (n) => `s${n},0${1 + (n % 9)}/0${1 + (n % 7)}/2024,${n}`),
    ],
    ["decimal", ",", csv("student;exam", (n) => `s${n};${n},123`)],
  ])("points at its %s, and is read once that is set", async (field, value, roster) => {
    const page = await open({ roster });
    expect(page.state.problem.field).toBe(`${field}-roster`);
    expect(page.state.problem.message).not.toMatch(/option|dateOrder|parseCsv/);
    await page.session.rereadFile("roster", { [field]: value });
    expect([page.state.problem, page.survey().rows]).toEqual([undefined, 30]);
  });

  it("asks which sheet of a workbook", async () => {
    const page = openPlayground();
    await page.load(
      {
        roster: makeWorkbook({
          Notes: [["a"], ["b"]],
          Class: [["student", "exam"], ...numbers.map((n) => [`s${n}`, n])],
        }),
      },
      "xlsx",
    );
    expect(page.state.problem.field).toBe("sheet-roster");
    await page.session.rereadFile("roster", { sheet: "Class" });
    expect(page.survey().rows).toBe(30);
  });

  it("loses only a column with a word among its numbers, until that word means no value", async () => {
    const page = await open({
      roster: csv("student,gpa,exam", (n) => `s${n},${n % 4},${n === 5 ? "absent" : n}`),
    });
    expect(page.survey().rosterColumns).toEqual(["student", "gpa"]);
    expect(page.state.desk.files.roster.remarks.join()).toMatch(
      /"exam".*"absent".*“Cells that mean no value”/,
    );
    await page.session.rereadFile("roster", { missingValues: "absent" });
    expect(page.survey().columns.at(-1)).toMatchObject({ name: "exam", kind: "numbers", missing: 1 });
  });

  it("is refused if the bad cell is among a log's times, where another column could pass for them", async () => {
    const log = csv("student,time,due", (n) => `s${n},2024-02-${n === 5 ? 31 : 10},2024-03-01`);
    const page = await open({ roster: ROSTER, log });
    expect(page.state.desk.refused.log.reason).toMatch(/"time".*2024-02-31/);
  });

  it("speaks of no formula where a kind of event has two spellings", async () => {
    const log = csv("student,time,type", (n) => [
      `s${n},${n},post`,
      `s${n},${n + 1},${n % 2 ? "view" : "VIEW"}`,
    ]);
    const { message } = (await open({ roster: ROSTER, log })).survey().problem;
    expect(message).toMatch(/Spell them alike/);
    expect(message).not.toMatch(/formula/);
  });

  it("asks about a code such as 999 once its column is used", async () => {
    const page = await open({
      roster: csv("student,hours,exam", (n) => `s${n},${n === 5 ? 999 : n},${40 + ((n * 7) % 31)}`),
    });
    await page.answer({ outcome: "exam" });
    page.choose("exam", { better: "higher" });
    page.setRoles(["hours"], "behavior");
    expect(await page.problem()).toMatchObject({
      field: "missingValues-roster",
      message: expect.not.stringMatching(/parseCsv|types/),
    });
    await page.session.rereadFile("roster", { trustsNumbers: true });
    expect(await page.problem()).toBeUndefined();
  });
});

it("leaves plain words and the user's own names in a message as they are", () => {
  const message =
    '12 students left the course before the start, and "timeUnit" has no time for that outcome.';
  expect(reword(message)).toEqual({ message, field: undefined });
});

it("rewords only remedies that the library and the readers still give", () => {
  const source = ["src", "examples/support"]
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => `${folder}/${name}`),
    )
    .filter((path) => path.endsWith(".ts"))
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
  const openingOf = ({ source: pattern }: RegExp) => /[A-Za-z][\w ,':"]{9,}/.exec(pattern)?.[0] ?? "";
  const unseen = REMEDIES.map(([pattern]) => openingOf(pattern)).filter((words) => !source.includes(words));
  // The library puts this one together from parts.
  expect(unseen).toEqual(["There is no variable "]);
});
