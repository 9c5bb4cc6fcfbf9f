import { describe, expect, it } from "vitest";
import * as causal from "../../src/index.ts";
import { phoneVersion } from "../../src/view/charts/figure.ts";
import { findFaults } from "../plot/geometry.ts";
import { expectPlainData, expectRefusal } from "../support/assertions.ts";
import { answersOn, learn, MODELS, modelOf, past, present, standingOn } from "./models.ts";

const { plotSkillTable, renderReport, summary, tabulateSkills } = causal;
const { bkt, irt } = modelOf;

describe.each(MODELS)("under %s", (_, model) => {
  it("is the same from a log and from states, and agrees with assessLearner", () => {
    const options = { time: 1e8 };
    const states = causal.rebuildLearners(model, present);
    const table = tabulateSkills(model, present, options);
    expect(tabulateSkills(model, states, options).cells).toEqual(table.cells);
    expect(table.cells).toHaveLength(24);
    for (const cell of table.cells)
      expect(cell).toMatchObject(standingOn(model, states[cell.student], cell.skill, options));
    expectPlainData(table);
  });
});

it("counts mastery as the summaries of BKT do", () => {
  const { skills } = tabulateSkills(bkt, past);
  expect(skills.map(({ mastered, stuck }) => [mastered, stuck])).toEqual(
    causal.diagnoseBkt(bkt, past).skills.map((skill) => [skill.masteredStudents, skill.stuckStudents]),
  );
});

describe("privacy", () => {
  const outcomes = [...Array(11).fill("11111111"), ...Array(7).fill("0"), "0000000000"];
  const states = Object.fromEntries(
    outcomes.map((own, at) => [`pupil-${at}`, learn(bkt, answersOn("k0", own))]),
  );
  const table = tabulateSkills(bkt, states);

  it("withholds the one stuck student, and a count that would give them away", () => {
    expect(table.skills).toEqual([
      { skill: "k0", mastered: 11, due: 0, learning: 7, stuck: 1, notStarted: 0 },
    ]);
    expect(summary(table)).toMatch(/k0 +11\n/);
    const { svg, vegaLite } = causal.plot(table);
    expect(summary(table) + renderReport(table) + svg + JSON.stringify(vegaLite)).not.toMatch(
      /pupil|\b[17] student/,
    );
  });

  it("names students when asked, the stuck first", () => {
    expect(plotSkillTable(table, { individuals: true }).alt).toContain(
      "first. pupil-18: 0 mastered, stuck on 1.",
    );
    expect(renderReport(table, { individuals: true })).toContain("<td>pupil-18</td><td>k0</td>");
  });

  it("leaves a skill of under five students out of the models' words and figures", () => {
    const log = [...past, ...answersOn("rare", "0110", 1e9).map((row) => ({ ...row, student: "s0" }))];
    const model = causal.fitBkt(log);
    for (const result of [model, causal.diagnoseBkt(model, log), causal.fitLogisticTracing(log)]) {
      const shown = { ...result, notes: [] };
      expect(summary(shown) + renderReport(shown)).not.toMatch(/^ +rare |<td>rare|rare: \d/m);
      expect(summary(shown)).toContain("fewer than 5 students");
      expect(renderReport(shown, { individuals: true })).toContain("<td>rare");
    }
  });
});

it("draws the skills that numbers name", () => {
  const table = tabulateSkills(
    bkt,
    [1, 2, 3].map((skill) => ({ student: "a", skill, correct: 1 })),
  );
  const draw = (skills) => plotSkillTable(table, { skills, individuals: true }).svg;
  expect(draw([3, 1])).toBe(draw(["3", "1"]));
  expect(draw([3, 1])).not.toBe(draw([1, 3]));
});

it("draws many long names without a clash, wide and on a phone", () => {
  const rows = Array.from({ length: 700 }, (_, at) => ({
    student: `a long name ${at % 70}`,
    skill: `a skill with a long name ${at % 47}`,
    correct: at % 2,
  }));
  const table = tabulateSkills(bkt, rows);
  for (const individuals of [true, false]) {
    const figure = plotSkillTable(table, { individuals });
    expect([figure, phoneVersion(figure)].flatMap(findFaults)).toEqual([]);
    expect(figure.alt).toContain("40 of 47 skills");
  }
  expectRefusal(() => plotSkillTable(table, { skills: ["none"] }), "unknown-name", "none");
});

it("refuses answers without skills, and options that cannot act", () => {
  expectRefusal(
    () =>
      tabulateSkills(
        irt,
        present.map(({ skill: _skill, ...row }) => row),
      ),
    "missing-value",
    "scoreIrt",
  );
  expectRefusal(
    () => tabulateSkills(bkt, { ada: causal.startLearner(bkt) }, { skill: "kc" }),
    "invalid-option",
    "skill",
  );
  expectRefusal(() => plotSkillTable(bkt), "invalid-option", "tabulateSkills");
});
