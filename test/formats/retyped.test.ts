// Exports that were retyped, or saved again by a spreadsheet.
import { describe, expect, it } from "vitest";
import { column, toRows } from "../../src/data/index.ts";
import { foldLabel } from "../../src/data/table/ids.ts";
import {
  parseAssistments,
  parseCanvasGradebook,
  parseDataShop,
  parseDataShopValues,
  parseMoodleGradebook,
  parseSkillModel,
  parseXapi,
} from "../../src/io/formats/index.ts";
import { expectRefusal } from "../support/assertions.ts";

const widen = (text: string) => text.replaceAll("(", "（").replaceAll(")", "）");

describe("DataShop", () => {
  const HEADER =
    "Anon Student Id,Level (Unit),Problem Name,Step Name,Attempt At Step,Outcome,Duration (sec),Condition,KC (M)";
  const FIRST = "s1,Area,P1,base,1,HINT,5,control,add";
  const RETRY = "s1,Area,P1,base,2,CORRECT,7,control,add";
  const read = (...rows: string[]) => parseDataShop([HEADER, ...rows].join("\n"));

  it("reads headers with full-width brackets", () => {
    const { log } = parseDataShop([widen(HEADER), FIRST, RETRY].join("\n"));
    expect(toRows(log)).toMatchObject([{ skill: "add", item: "Unit Area / P1 / base", duration: 12 }]);
    const { map } = parseSkillModel("Step ID,Problem Name,Step Name,KC（M）\na1,P1,base,add");
    expect(column(map, "skill")).toEqual(["add"]);
  });

  it.each([
    ["Area", "AREA"],
    ["Area", "Area."],
    ["Area", "Ａｒｅａ"],
    ["base", "Base"],
    ["s1", "S1"],
    ["control", "Control"],
  ])("refuses a retry that has %s as %s", (name, retyped) => {
    expectRefusal(() => read(FIRST, RETRY.replace(name, retyped)), "ambiguous-data", retyped);
  });

  it("keeps steps apart that differ by case, if each has a first attempt", () => {
    expect(column(read(FIRST, FIRST.replace("base", "Base")).log, "step")).toEqual(["base", "Base"]);
  });

  it("never takes a retry for a first attempt", () => {
    const { log, notes } = read(FIRST, RETRY.replace("base", "height"));
    expect(column(log, "step")).toEqual(["base"]);
    expect(notes).toMatchObject([{ code: "rows-dropped" }]);
  });

  it("gives no duration where a part of it is unknown", () => {
    expect(column(read(FIRST.replace(",5,", ",.,"), RETRY).log, "duration")).toEqual([null]);
  });

  it("refuses a skill with and without a final period", () => {
    expectRefusal(() => read(FIRST, "s2,Area,P1,base,1,HINT,5,control,add."), "ambiguous-data", "add.");
    const answers = "order_id,user_id,correct,skill_name\n1,7,1,add\n2,7,0,add.";
    expectRefusal(() => parseAssistments(answers), "ambiguous-data", "add.");
  });

  it("offers no option that it lacks", () => {
    expect(() => read(FIRST, RETRY.replace(",7,", ",soon,"))).toThrow(/Correct it, or leave it empty\.$/);
  });

  it("reads model values with decimal commas and an empty row among the skills", () => {
    const values = parseDataShopValues(`AIC;BIC;Log Likelihood;Number of Parameters;Number of Observations
30;32,5;-10;5;12
;;;;
KC Name;Intercept (logit);Slope;;
add;1,125;0;;
;;;;
divide;-1;N/A;;
;;;;
Anon Student Id;Intercept;;;
s1;0,25;;;`);
    expect(values.skills).toEqual([
      { skill: "add", intercept: 1.125, slope: 0 },
      { skill: "divide", intercept: -1, slope: null },
    ]);
    expect(values.students).toEqual([{ student: "s1", ability: 0.25 }]);
  });
});

describe("gradebooks", () => {
  const canvas = (points: string) =>
    `Student;ID;SIS Login ID;Section;Exam (102)\nPoints Possible;;;;${points}\nAda;501;a;A;62,5\nBo;502;b;A;500`;
  const marks = (text: string) => column(parseCanvasGradebook(text).assessments, "mark");

  it.each(["1000", "1.000", "1.000,00", "１０００"])("reads %s points possible in Canvas", (points) => {
    expect(marks(canvas(points))).toEqual([0.0625, 0.5]);
  });

  it("knows an assignment by full-width brackets", () => {
    expect(marks(widen(canvas("1000")))).toEqual([0.0625, 0.5]);
  });

  it("refuses points possible that are no number", () => {
    expectRefusal(() => marks(canvas("about 1000")), "invalid-value", "Points Possible");
  });

  it("leaves out Moodle's time of download wherever it stands", () => {
    const text = "First name,Last name,Last downloaded from this course,Quiz\nAda,Ames,1711234567.0,8";
    expect(parseMoodleGradebook(text).names).toEqual(["student", "Quiz"]);
  });
});

describe("xAPI", () => {
  const answer = (name: string, scaled: unknown) => ({
    actor: { account: { name } },
    verb: { id: "answered" },
    object: { id: "q1" },
    timestamp: "2024-03-01T10:00:00Z",
    result: { score: { scaled } },
  });

  it("trims and normalizes ids, as in a CSV", () => {
    const { log } = parseXapi([answer("José", 0), answer(" Jose\u0301 ", 1)]);
    expect(column(log, "attempt")).toEqual([1, 2]);
  });

  it("refuses a score that is no number, and counts answers with none", () => {
    expectRefusal(() => parseXapi([answer("a", "0,5")]), "malformed-data", "0,5");
    const { notes } = parseXapi([answer("a", null), answer("b", 1)]);
    expect(notes.map(({ message }) => message).join()).toContain("1 answer with neither");
  });
});

it("takes full-width letters for another spelling of a label", () => {
  expect(foldLabel("Ａｄｄ１")).toBe("add1");
  expect(foldLabel("x²")).toBe("x²");
});
