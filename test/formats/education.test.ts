import { describe, expect, it } from "vitest";
import { column, toRows } from "../../src/data/index.ts";
import {
  parseAssistments,
  parseDataShop,
  parseDataShopValues,
  parseMoodleLog,
  parseSkillModel,
  parseXapi,
  toSkillModel,
} from "../../src/io/formats/index.ts";
import { expectRefusal } from "../support/assertions.ts";
import {
  ASSISTMENTS,
  KDD_STEPS,
  MODEL_VALUES,
  MOODLE,
  SKILL_MODEL,
  STATEMENTS,
  statement,
  TRANSACTIONS,
} from "./samples.ts";

const pick = (table, ...names) => toRows(table).map((row) => names.map((name) => row[name]));
const codesOf = ({ notes }) => notes.map(({ code }) => code);

describe("parseDataShop", () => {
  const fields = ["student", "skill", "correct", "order", "duration", "hints", "incorrects", "corrects"];
  const steps = [
    ["007", "multiply~~units", 0, 1, 22, 1, 1, 1],
    ["007", "divide", 1, 2, null, 0, 0, 1],
    ["007", "multiply~~units", 1, 3, 3, 0, 0, 1],
    ["012", null, 0, 1, 4, 0, 1, 0],
  ];

  it("rolls transactions up into first attempts, a hint being wrong", () => {
    const result = parseDataShop(TRANSACTIONS, { skillModel: "Fine" });
    expect(pick(result.log, ...fields)).toEqual(steps);
    expect([result.skillModels, result.factors]).toEqual([["Fine", "Coarse"], ["CF (Factor size)"]]);
    expect(column(result.log, "CF (Factor size)")).toEqual(["1", "2", "1", "2"]);
    expect(codesOf(result)).toEqual(["rows-dropped", "no-skill"]);
  });

  it("finds the same steps with no attempt numbers, and in a file that runs backward", () => {
    const [header, ...lines] = TRANSACTIONS.replace("Attempt At Step", "Other").split("\n");
    const { log } = parseDataShop([header, ...lines.reverse()].join("\n"), { skillModel: "KC (Fine)" });
    expect(pick(log, ...fields).reverse()).toEqual(steps);
  });

  it("reads the KDD Cup layout, in the order of its row numbers", () => {
    const result = parseDataShop(KDD_STEPS);
    expect(pick(result.log, "skill", "step", "correct", "order")).toEqual([
      ["add~~subtract", "x=2", 0, 2],
      ["add", '"x" alone', 1, 1],
      [null, "x=2", 1, 1],
    ]);
    expect(codesOf(result)).toContain("time-left-out");
    expect(result.log.names).not.toContain("time");
    expect(column(parseDataShop(KDD_STEPS, { dateOrder: "dmy" }).log, "time")[0]).toMatch("2024-04-03");
  });

  it("asks about unclear dates where they decide the order", () => {
    const text = TRANSACTIONS.replaceAll("2024-03-01", "1/3/2024");
    expectRefusal(() => parseDataShop(text, { skillModel: "Fine" }), "ambiguous-data", "dateOrder");
  });

  it("names the skill models, and a column that it needs", () => {
    expectRefusal(() => parseDataShop(TRANSACTIONS), "ambiguous-data", '"Fine" and "Coarse"', "skillModel");
    expectRefusal(() => parseDataShop(TRANSACTIONS, { skillModel: "Fien" }), "unknown-name", '"Fine"');
    expectRefusal(() => parseDataShop(ASSISTMENTS), "unknown-column", "Anon Student Id");
    expectRefusal(() => toRows(parseDataShop(KDD_STEPS)), "malformed-data", "log field");
  });

  it("refuses a first attempt that it cannot read, rather than lose it", () => {
    expectRefusal(
      () => parseDataShop(KDD_STEPS.replace("10:05\t0", "10:05\tabout 0")),
      "invalid-value",
      "line 2",
    );
  });
});

describe("skill-model files", () => {
  it("names items as the log does", () => {
    const { map, skillModels } = parseSkillModel(SKILL_MODEL);
    const { log } = parseDataShop(TRANSACTIONS, { skillModel: "Fine" });
    expect(skillModels).toEqual(["Fine"]);
    expect(new Map(pick(map, "item", "skill"))).toEqual(new Map(pick(log, "item", "skill")));
  });

  it("writes a model that reads back, from a map or a log", () => {
    const { log } = parseDataShop(TRANSACTIONS, { skillModel: "Fine" });
    const text = toSkillModel(log, { name: "Mine", template: SKILL_MODEL });
    expect(text.split("\n").slice(0, 2)).toEqual([
      "Step ID\tProblem Hierarchy\tProblem Name\tStep Name\tKC (Mine)\tKC (Mine)",
      "a1\t(Unit) Area\tP1\tbase\tmultiply\tunits",
    ]);
    expect(toRows(parseSkillModel(text).map)).toEqual(toRows(parseSkillModel(SKILL_MODEL).map));
  });

  it("refuses what DataShop could not hold", () => {
    const options = { name: "Mine", template: SKILL_MODEL };
    const item = "Unit Area / P1 / base";
    expectRefusal(
      () => toSkillModel({ item: [item, item], skill: ["a", "b"] }, options),
      "invalid-value",
      item,
    );
    expectRefusal(() => toSkillModel({ item: ["other"], skill: ["a"] }, options), "unknown-name", "other");
    expectRefusal(
      () => toSkillModel({ item: [item], skill: ["a"] }, { ...options, name: "a(b)" }),
      "invalid-option",
    );
  });

  it("reads DataShop's own fit", () => {
    expect(parseDataShopValues(MODEL_VALUES)).toMatchObject({
      bic: 32.5,
      penalizedLogLikelihood: -10,
      skills: [{ skill: "divide", intercept: -0.5, slope: 0.1 }],
      students: [{ student: "007", ability: null }],
    });
  });
});

describe("parseAssistments", () => {
  it("counts an answer once, however many skills it has", () => {
    const result = parseAssistments(ASSISTMENTS);
    expect(pick(result.log, "student", "skill", "item", "correct", "order", "duration")).toEqual([
      ["7", "Mean~~Median", "100", 1, 11, 2.5],
      ["7", "Mean", "101", 0, 12, null],
      ["8", "3", "100", 0, 13, 1],
      ["8", null, "102", 1, 14, 1],
    ]);
    expect(codesOf(result)).toEqual(["rows-merged"]);
    expect(column(parseAssistments(ASSISTMENTS, { scaffolding: "drop" }).log, "order")).toEqual([11, 13, 14]);
  });

  it("reads joined skill ids, and the layout that has only problem sets", () => {
    expect(
      column(parseAssistments("order_id,user_id,correct,skill_id\n1,1,1,1_13\n2,1,0,13").log, "skill"),
    ).toEqual(["1~~13", "13"]);
    expect(toRows(parseAssistments("user_id,log_id,sequence_id,correct\n5,9,7014,0.75").log)).toEqual([
      { student: "5", skill: "7014", correct: 0, order: 9 },
    ]);
  });
});

describe("parseMoodleLog", () => {
  it("gives events oldest first, with ties reversed too", () => {
    const result = parseMoodleLog(MOODLE);
    expect(pick(result.log, "student", "time", "type", "action", "resource")).toEqual([
      ["User A", "2024-03-04T10:00:00.000", "System", "Course viewed", "Course: Bio"],
      ["User B", "2024-03-14T09:05:00.000", "Forum", "Course module viewed", "Forum: Help"],
      ["User B", "2024-03-14T09:05:00.000", "Forum", "Post created", "Forum: Help"],
    ]);
    expect(codesOf(result)).toEqual(["rows-dropped"]);
  });

  it("never merges two users of one name", () => {
    const text = MOODLE.replaceAll("User B", "User A");
    expectRefusal(() => parseMoodleLog(text), "ambiguous-data", "User A", "identifyBy");
    expect(column(parseMoodleLog(text, { identifyBy: "id" }).log, "student")).toEqual(["7", "8", "8"]);
  });

  it("reads headers in another language, and asks about unclear dates", () => {
    const translated = MOODLE.replace(
      /.*/,
      "Zeit,Name,Betroffen,Kontext,Komponente,Ereignis,Beschreibung,Herkunft,IP",
    );
    expect(parseMoodleLog(translated)).toEqual(parseMoodleLog(MOODLE));
    expectRefusal(() => parseMoodleLog(MOODLE.replaceAll("14/03", "10/03")), "ambiguous-data", "dateOrder");
  });
});

describe("parseXapi", () => {
  it("keeps valid answers, and numbers the attempts", () => {
    const { log, events } = parseXapi(STATEMENTS);
    expect(pick(log, "student", "skill", "item", "correct", "attempt", "duration")).toEqual([
      ["007", "urn:fractions", "urn:q1", 0, 1, 90.5],
      ["007", "urn:fractions", "urn:q1", 1, 2, null],
    ]);
    expect(pick(events, "student", "type")).toEqual([
      ["a@example.org", "experienced"],
      ["007", "answered"],
      ["007", "answered"],
      ["007", "passed"],
    ]);
    expect(column(parseXapi(STATEMENTS, { skill: "urn:skills" }).log, "skill")[0]).toBe("add~~reduce");
  });

  it("takes JSON, JSON lines and pages alike", () => {
    const pages = [
      { statements: STATEMENTS.slice(0, 3), more: "/next" },
      { statements: STATEMENTS.slice(3) },
    ];
    for (const input of [
      JSON.stringify(STATEMENTS, null, 2),
      STATEMENTS.map((s) => JSON.stringify(s)).join("\r\n"),
      pages,
    ]) {
      expect(parseXapi(input)).toEqual(parseXapi(STATEMENTS));
    }
  });

  it("keeps the accounts of two systems apart", () => {
    const other = statement("z", "opened", 9, {
      actor: { account: { homePage: "https://other.example", name: "007" } },
    });
    expect(new Set(column(parseXapi([STATEMENTS[0], other]).events, "student")).size).toBe(2);
  });

  it("reads results that are written as text", () => {
    const results = [{ success: "false" }, { score: { scaled: "1" } }];
    const { log } = parseXapi(results.map((result, i) => statement(`id${i}`, "answered", i, { result })));
    expect(column(log, "correct")).toEqual([0, 1]);
  });

  it("names the statement at fault", () => {
    expectRefusal(() => parseXapi([STATEMENTS[0], {}]), "malformed-data", "Statement 2");
    expectRefusal(
      () => parseXapi([{ ...STATEMENTS[0], timestamp: "2024-02-30" }]),
      "malformed-data",
      "2024-02-30",
    );
    expectRefusal(() => parseXapi("[{"), "syntax", "JSON");
  });
});

it.each(["Level (UNIT)", "LEVEL (UNIT)", "level (unit)"])(
  "names items alike under the header %s",
  (header) => {
    const items = (text) => column(parseDataShop(text, { skillModel: "Fine" }).log, "item");
    expect(items(TRANSACTIONS.replace("Level (Unit)", header))).toEqual(items(TRANSACTIONS));
  },
);
