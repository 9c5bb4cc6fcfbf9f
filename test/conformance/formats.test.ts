import { expect, it } from "vitest";
import { column, parseCsv, toRows } from "../../src/data/index.ts";
import * as formats from "../../src/io/formats/index.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

const tutoring = (name) => readShared(`data/tutoring/${name}`);
const tetrad = (name) => readShared(`data/discovery/tetrad-format/${name}`);
const logOf = (name, skillModel?) => formats.parseDataShop(tutoring(name), { skillModel }).log;

function expectSameColumns(found, expected, names) {
  for (const name of names)
    expect(column(found, name), name).toEqual(column(expected, name).slice(0, found.rows));
}

describeShared("the shared tutor logs", 7, () => {
  it("rolls the geometry transactions up into the geometry steps", () => {
    const [rolled, steps] = ["geometry-transactions.txt", "geometry-steps.txt"].map((name) =>
      logOf(name, "Textbook"),
    );
    expect([rolled.rows, steps.rows, steps.names.length]).toEqual([5104, 5104, 12 + 19]);
    expectSameColumns(rolled, steps, steps.names);
  });

  it("reads the excerpt that went through a spreadsheet", () => {
    const excerpt = logOf("geometry-student-step-excerpt.txt", "Original");
    expect(excerpt.rows).toBe(230);
    expectSameColumns(excerpt, logOf("geometry-steps.txt", "Original"), [
      "student",
      "skill",
      "item",
      "correct",
      "order",
    ]);
  });

  it("rolls up the counts and durations that DataShop's own export has", () => {
    const excerpt = logOf("geometry-student-step-excerpt.txt", "Textbook");
    expectSameColumns(excerpt, logOf("geometry-transactions.txt", "Textbook"), [
      "incorrects",
      "corrects",
      "hints",
      "duration",
    ]);
  });

  it("reads the language and algebra files", () => {
    const sum = (log, name) => column(log, name).reduce((total, value) => total + value, 0);
    const steps = logOf("language-student-step.txt", "Default");
    expect([steps.rows, sum(steps, "correct")]).toEqual([951, 660]);
    expect(new Set(column(steps, "skill").flatMap((cell) => cell.split("~~"))).size).toBe(20);
    const rolled = logOf("language-transactions.txt", "Default");
    expect(["correct", "corrects", "incorrects", "hints"].map((name) => sum(rolled, name))).toEqual([
      703, 993, 750, 130,
    ]);
    const algebra = logOf("algebra-2006-steps.txt");
    expect([algebra.rows, column(algebra, "skill").filter((skill) => skill === null).length]).toEqual([
      18_220, 3519,
    ]);
    expect(column(algebra, "skill")).toContain('Enter ratio label to left of "to"');
  });

  it("maps each step of the log to its skill in the skill-model export, and writes that back", () => {
    const template = tutoring("geometry-kc-model-export.txt");
    const pairs = (table) => new Map(toRows(table).map(({ item, skill }) => [item, skill]));
    const { map } = formats.parseSkillModel(template, { skillModel: "DecompArithDiam" });
    expect(pairs(map)).toEqual(pairs(logOf("geometry-steps.txt", "DecompArithDiam")));
    const lasso = formats.parseSkillModel(template, { skillModel: "Lasso Model" }).map;
    expect(
      pairs(formats.parseSkillModel(formats.toSkillModel(lasso, { name: "Copy", template })).map),
    ).toEqual(pairs(lasso));
  });

  it("reads DataShop's model values", () => {
    const { bic, skills, students } = formats.parseDataShopValues(
      tutoring("geometry-datashop-model-values.txt"),
    );
    expect([bic, skills.length, students.length]).toEqual([5761.88512949076, 15, 59]);
    expect(skills[0]).toEqual({
      skill: "ALT:CIRCLE-AREA",
      intercept: 0.576900736094607,
      slope: 0.104196940694798,
    });
  });

  it("reads the ASSISTments export", () => {
    const { log } = formats.parseAssistments(tutoring("assistments-2009-two-skills.csv"));
    expect([log.rows, new Set(column(log, "student")).size]).toEqual([10_791, 902]);
    expect(new Set(column(log, "skill"))).toEqual(new Set(["Box and Whisker", "Table"]));
  });
});

describeShared("the shared Tetrad files", 3, () => {
  it("reads the data as its CSV twin", () => {
    const table = formats.parseTetradData(tetrad("student-performance.data.mixed.maximum.3.txt"));
    expect(toRows(table)).toEqual(toRows(parseCsv(readShared("data/discovery/student-performance.csv"))));
  });

  it("reads the covariances", () => {
    const twin = toRows(parseCsv(readShared("data/sem/college-retention-correlations.csv")));
    expect(formats.parseTetradCovariance(tetrad("dropouts.cov.txt"))).toMatchObject({
      rows: 159,
      covariance: twin.map(Object.values),
    });
    expect(formats.parseTetradCovariance(tetrad("cites.cov.txt")).covariance[0]).toEqual([
      1, 0.62, 0.25, 0.16, -0.1, 0.29, 0.18,
    ]);
  });

  it("reads the graph and the knowledge", () => {
    const edges = formats
      .parseTetradGraph(tetrad("sachs.2005.ground.truth.graph.txt"))
      .edges.map(({ from, to }) => [from, to]);
    expect(edges.map((pair) => pair.join(" --> "))).toEqual(
      readSharedJson("data/discovery/sachs.truth.json").dag,
    );
    expect(formats.parseTetradKnowledge(tetrad("sachs.2005.knowledge.txt")).required.toSorted()).toEqual(
      edges.toSorted(),
    );
    expect(formats.parseTetradKnowledge(tetrad("cites.knowledge.txt")).tiers).toEqual([
      ["ABILITY", "SEX"],
      ["GPQ"],
      ["PREPROD", "QFJ"],
      ["PUBS", "CITES"],
    ]);
    expect(
      formats
        .parseTetradKnowledge(tetrad("student-performance.knowledge.txt"))
        .tiers.map(({ length }) => length),
    ).toEqual([30, 3]);
  });
});
