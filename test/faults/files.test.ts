import { describe, expect, it, vi } from "vitest";
import { createReader } from "../../examples/support/files.ts";
import { readFlags } from "../../examples/support/flags.ts";
import { column, parseCanvasGradebook, toRows } from "../../src/index.ts";
import { makeWorkbook } from "../package/workbook.mjs";

vi.mock("@ilp/causal", () => import("../../src/index.ts"));

/** In chunks of 7 bytes, which cut characters in two. */
function file(name: string, content: string | Buffer, more = {}) {
  const bytes = Buffer.from(content);
  const chunks = Array.from({ length: Math.ceil(bytes.length / 7) }, (_, i) =>
    bytes.subarray(7 * i, 7 * i + 7),
  );
  return { name, chunks: () => chunks, ...more };
}

const GRADEBOOK = `Student,ID,SIS User ID,SIS Login ID,Section,Quiz (101),"Essay, part 1 (102)",Bonus (103),Exam (104),Final Score (2024)
,,,,,Manual Posting,,,,
    Points Possible,,,,,10.00,"1,000.00",0.00,50.00,(read only)
"Ames, A",501,007,aa,A,8.00,250.00,1.00,40.00,71.10
"Bell, B",502,008,bb,A,EX,"1,000.00",,35.50,80.00
"Cole, C",503,009,cc,B,0.00,N/A,2.00,,12.00
"Student, Test",999,,test,A,10.00,,,,0.00
`;

describe("a Canvas gradebook", () => {
  const times = { quiz: "2024-01-22", "Essay, part 1 (102)": "2024-02-05" };

  it("gives a roster in points, and assessments as shares", () => {
    const { students, assessments } = parseCanvasGradebook(GRADEBOOK, { times, identifyBy: "SIS User ID" });
    expect(column(students, "student")).toEqual(["007", "008", "009"]);
    expect(column(students, "Quiz (101)")).toEqual([8, null, 0]);
    expect(column(students, "Exam (104)")).toEqual([40, 35.5, null]);
    expect(
      toRows(assessments).map(({ student, time, mark }) => [student, String(time).slice(0, 10), mark]),
    ).toEqual([
      ["007", "2024-01-22", 0.8],
      ["007", "2024-02-05", 0.25],
      ["008", "2024-02-05", 1],
      ["009", "2024-01-22", 0],
    ]);
  });

  it("lists every assignment with points if it has no times, also under decimal commas", () => {
    const european = GRADEBOOK.replace(/"[^"]*"|[^,\n]+|,/g, (cell) =>
      cell === ","
        ? ";"
        : /^"?[\d,.]+"?$/.test(cell)
          ? cell.replace(/[.,]/g, (mark) => (mark === "." ? "," : "."))
          : cell,
    );
    for (const text of [GRADEBOOK, european])
      expect(column(parseCanvasGradebook(text).assessments, "mark")).toEqual([0.8, 0.25, 0.8, 1, 0.71, 0]);
  });

  it("refuses what it cannot turn into marks", () => {
    expect(() => parseCanvasGradebook(GRADEBOOK, { times: { Quizz: 7 } })).toThrow(/"Quizz".*"Quiz"/);
    expect(() => parseCanvasGradebook(GRADEBOOK, { times: { Bonus: 7 } })).toThrow(/no points possible/);
    expect(() => parseCanvasGradebook(GRADEBOOK, { times: { Quiz: "soon" } })).toThrow(/"soon"/);
    expect(() => parseCanvasGradebook(GRADEBOOK.replace("Bonus", "Quiz"), { times })).toThrow(/whole header/);
    expect(() => parseCanvasGradebook("student,exam\na,1")).toThrow(/Points Possible/);
  });

  it("serves as --students, with --due", async () => {
    const flags = readFlags([
      "--students=g.csv",
      "--outcome=Exam (104)",
      "--student=SIS Login ID",
      "--due=Quiz=14",
    ]);
    const { students, assessments } = await createReader(flags.options).roster(
      file("g.csv", GRADEBOOK),
      flags.roster,
    );
    expect(students.rows).toBe(3);
    expect(toRows(assessments ?? [])[0]).toEqual({
      "SIS Login ID": "aa",
      assessment: "Quiz (101)",
      time: 14,
      mark: 0.8,
    });
  });
});

describe("the files of the command line and the playground", () => {
  it("reads every log, whatever the order of its columns and the look of its ids", async () => {
    expect(readFlags(["--students=r", "--outcome=y", "--events=a", "--events=b"]).files.events).toEqual([
      "a",
      "b",
    ]);
    expect(readFlags(["--student=term,student"]).options.student).toEqual(["term", "student"]);
    expect(() => readFlags(["--students=r", "--students=s", "--outcome=y"])).toThrow(/--students only once/);
    const first = file(
      "a.csv",
      "student,time,type,n\n1.10,2024-01-08T10:00:00Z,view,1\n1.1,2024-01-09T10:00:00Z,post,2",
    );
    const second = file("b.csv", "Type;n;time;student\npost;2,5;2024-01-10T10:00:00Z;x7");
    const rows = toRows((await createReader({}).events([first, second])) ?? []);
    expect(rows.map(({ student, time, type, n }) => [student, String(time).slice(8, 10), type, n])).toEqual([
      ["1.10", "08", "view", 1],
      ["1.1", "09", "post", 2],
      ["x7", "10", "post", 2.5],
    ]);
    await expect(createReader({}).events([first, first])).rejects.toThrow(/only once/);
    const named = ["a", "b"].map((id) => file(`${id}.csv`, `user,at,source\n${id},1,web`));
    expect(toRows((await createReader({ student: "user", time: "at" }).events(named)) ?? [])).toEqual([
      { user: "a", at: 1, source: "web" },
      { user: "b", at: 1, source: "web" },
    ]);
  });

  it("decodes as told, and refuses text that is not UTF-8", async () => {
    const bytes = Buffer.from("student,town\na,K\xf6ln\nb,\x8aibenik", "latin1");
    const reader = createReader({ background: ["town"] });
    await expect(reader.roster(file("r.csv", bytes))).rejects.toThrow(/r.csv is not utf-8/);
    const { students } = await reader.roster(file("r.csv", bytes, { encoding: "windows-1252" }));
    expect(column(students, "town")).toEqual(["Köln", "Šibenik"]);
  });

  it("reads only the columns in use, and the kinds of event", async () => {
    const reader = createReader({ outcome: 'col("Final (%)") > 50', variables: { n: "sum(Minutes)" } });
    const { students } = await reader.roster(file("r.csv", "student,x,x,born,Final (%)\na,1,2,2024-02-31,7"));
    expect(students.names).toEqual(["student", "Final (%)"]);
    const events = await reader.events([file("l.csv", "student,time,action,minutes,min\na,1,view,2,3")]);
    expect(events?.names).toEqual(["student", "time", "action", "minutes"]);
  });

  it("reads a workbook's numbers, ids and wall-clock times, below a title", async () => {
    const rows = [
      ["Forum log"],
      [],
      ["student", "time", "score"],
      ["007", new Date("2024-03-01T07:00:00Z"), 1.234],
      ["008", new Date("2024-03-02T08:00:00Z"), null],
    ];
    const book = makeWorkbook({ Notes: [["none"]], Log: rows });
    await expect(createReader({}).events([file("b.xlsx", book)])).rejects.toThrow(/sheets "Notes", "Log"/);
    const events = await createReader({}, { decimal: "," }).events([file("b.xlsx", book, { sheet: "Log" })]);
    expect(toRows(events ?? [])).toEqual([
      { student: "007", time: "2024-03-01T07:00:00.000", score: 1.234 },
      { student: "008", time: "2024-03-02T08:00:00.000", score: null },
    ]);
  });
});
