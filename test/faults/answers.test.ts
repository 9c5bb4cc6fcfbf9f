import { describe, expect, it } from "vitest";
import {
  column,
  compareSkillModels,
  crossValidateAfm,
  crossValidateBkt,
  fitAfm,
  fitBkt,
  fitContextualBkt,
  fitLogisticTracing,
  fitRasch,
  itemVectors,
  lfa,
  parseCsv,
  parseDataShop,
  parseSkillModel,
  parseXapi,
  predictAfm,
  predictBkt,
  predictLogisticTracing,
  startBkt,
  studentAbilities,
  summarizeBktStudents,
  toCsv,
  toSkillModel,
} from "../../src/index.ts";
import { expectRefusal } from "../support/assertions.ts";

/** 60 students who learn two skills, with 12 of each skill's 20 items in an order of their own. */
function simulate() {
  let state = 7;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  return Array.from({ length: 60 }, (_, student) => {
    const isKnown = [uniform() < 0.15, uniform() < 0.15];
    const items = Array.from({ length: 20 }, (_, item) => [uniform(), item]).sort((a, b) => a[0] - b[0]);
    return Array.from({ length: 24 }, (_, step) => {
      const k = step % 2;
      const correct = Number(uniform() < (isKnown[k] ? 0.9 : 0.2));
      isKnown[k] ||= uniform() < 0.2;
      const item = `q${20 * k + items[step >> 1][1]}`;
      return { student: `s${student}`, skill: `skill${k}`, item, correct, order: step + 1 };
    });
  }).flat();
}

const LOG = simulate();
const SKILLS = fitBkt(LOG).skills;
const at = (hours) => new Date(Date.UTC(2024, 2, 1) + 3_600_000 * hours).toISOString();
const dateOf = (order, perDay) => at(24 * Math.floor(order / perDay)).slice(0, 10);
const withKey = (name, key) => LOG.map(({ order, ...row }) => ({ ...row, [name]: key(order) }));
const byItem = (rows) => rows.toSorted((a, b) => a.item.localeCompare(b.item, "en", { numeric: true }));
const expectRight = (log, options = {}) => expect(fitBkt(log, options).skills).toEqual(SKILLS);
const expectAmbiguous = (call, ...words) => expectRefusal(call, "ambiguous-data", ...words);

describe("the order of answers", () => {
  it("comes from a column called timestamp", () => {
    const log = withKey("timestamp", at);
    for (const rows of [log.toReversed(), byItem(log)]) expectRight(rows);
  });

  it.each([
    ["when", at, "time"],
    ["created_at", (order) => 1.7e9 + order, "time"],
    ["order_id", (order) => order, "order"],
  ])("is refused where the rows contradict %s", (name, key, option) => {
    const log = withKey(name, key);
    expectRight(log);
    for (const rows of [log.toReversed(), byItem(log)]) {
      expectAmbiguous(() => fitBkt(rows), `{ ${option}: "${name}" }`);
      expectAmbiguous(() => fitAfm(rows), name);
      expectRight(rows, { [option]: name });
    }
  });

  it("is refused where order contradicts time, but not a duration called time", () => {
    const log = LOG.map((row) => ({ ...row, order: 30 - row.order, time: at(row.order) }));
    expectAmbiguous(() => fitBkt(log), "disagree");
    expectRight(log, { order: null });
    expectRight(LOG.map((row, index) => ({ ...row, time: (index * index) % 37 })));
  });

  it.each([8, 100])("is refused for dates with %i answers a day in rows sorted by item", (perDay) => {
    const log = withKey("time", (order) => dateOf(order, perDay));
    expectRight(log);
    const byDate = byItem(log).sort((a, b) => a.time.localeCompare(b.time));
    for (const rows of [byItem(log), byDate]) expectAmbiguous(() => fitBkt(rows), "unknown");
  });

  it("breaks ties in order by time", () => {
    expectRight(byItem(LOG.map((row) => ({ ...row, order: row.order >> 3, time: at(row.order) }))));
  });
});

describe("copied rows", () => {
  const acrossSkills = {
    fitAfm,
    fitRasch,
    fitLogisticTracing,
    fitContextualBkt,
    itemVectors,
    lfa: (log) => lfa(log, { factors: ["item"] }),
    compareSkillModels: (log) => compareSkillModels(log, { models: { own: "skill" } }),
    predictLogisticTracing: (log) => predictLogisticTracing(fitLogisticTracing(LOG), log),
    ...Object.fromEntries(
      ["student", "item", "row"].map((by) => [by, (log) => crossValidateAfm(log, { by })]),
    ),
  };
  const pfa = (log) => fitLogisticTracing(log, { preset: "pfa" });
  const quadrupled = LOG.flatMap((row, index) => (index % 3 ? [row] : [row, row, row, row]));
  const perSkill = LOG.flatMap((row) => [row, { ...row, skill: "shared" }]);

  it.each(Object.entries({ fitBkt, crossValidateBkt, pfa, ...acrossSkills }))("are refused: %s", (_, use) => {
    for (const log of [quadrupled, [...LOG, ...LOG], [...LOG, ...LOG.slice(500)]])
      expectAmbiguous(() => use(log), "copy");
  });

  it("are found without items, without an order, or with neither", () => {
    const bare = LOG.map(({ student, skill, correct }) => ({ student, skill, correct }));
    const logs = [quadrupled.map(({ item, ...row }) => row), quadrupled.map(({ order, ...row }) => row)];
    for (const log of [...logs, [...bare, ...bare]]) expectAmbiguous(() => fitBkt(log), "copy");
  });

  it("are found after the rows were numbered anew", () => {
    for (const log of [quadrupled, [...LOG, ...LOG]])
      expectAmbiguous(() => fitBkt(log.map((row, order) => ({ ...row, order }))), "copy");
  });

  it("may be few", () => expect(fitBkt([...LOG, ...LOG.slice(0, 5)]).rows).toBe(LOG.length + 5));

  it.each(Object.entries(acrossSkills))("once per skill are refused: %s", (_, use) => {
    expectAmbiguous(() => use(perSkill), "a~~b");
  });

  it("once per skill give standard BKT the fit of one row per step", () => {
    const joined = LOG.map((row) => ({ ...row, skill: `${row.skill}~~shared` }));
    expect(fitBkt(perSkill).skills).toEqual(fitBkt(joined).skills);
  });
});

describe("ids in a log", () => {
  it.each(["student", "skill", "item"])("refuses two spellings of a %s", (name) => {
    const log = LOG.map((row, index) => (index % 5 ? row : { ...row, [name]: row[name].toUpperCase() }));
    expectAmbiguous(() => (name === "item" ? fitRasch : fitBkt)(log), `"${name}"`, "case");
  });

  it("takes a student from several columns", () => {
    const log = LOG.map((row) => {
      const number = Number(row.student.slice(1));
      return { ...row, student: number % 30, term: number < 30 ? "fall" : "spring" };
    });
    const options = { student: ["term", "student"] };
    const model = fitBkt(log, options);
    expect(model.skills[0].prior).toBeCloseTo(SKILLS[0].prior, 6);
    const summary = summarizeBktStudents(model, log);
    expect([summary.rows, ...summary.names.slice(0, 2)]).toEqual([60, "term", "student"]);
    const roster = log.filter(({ order }) => order === 1).map(({ term, student }) => ({ term, student }));
    expect(column(summarizeBktStudents(model, log, { roster }), "answers")).toEqual(Array(60).fill(24));
    expect(fitAfm(log, options).students[0].student).toBe("fall|0");
    expect(itemVectors(log, options).students).toHaveLength(60);
  });

  it("keeps skills 1.1 and 1.10 apart", () => {
    const rows = LOG.map(({ skill, ...row }) => ({ ...row, kc: skill === "skill0" ? "1.1" : "1.10" }));
    for (const use of [fitBkt, fitAfm])
      expect(use(parseCsv(toCsv(rows)), { skill: "kc" }).skills.map(({ skill }) => skill)).toEqual([
        "1.1",
        "1.10",
      ]);
  });
});

describe("xAPI", () => {
  const statement = (name, verb, item, success, parents, more = {}) => ({
    actor: { account: { homePage: "https://lms.example.org", name } },
    verb: { id: `http://adlnet.gov/expapi/verbs/${verb}` },
    object: { id: item },
    result: { success },
    context: { contextActivities: { parent: parents.map((id) => ({ id })) } },
    timestamp: at(1),
    ...more,
  });
  const read = (statements, name, options = {}) => column(parseXapi(statements, options).log, name);

  it("takes the quiz from Moodle's parents, and keeps real skills", () => {
    const paths = ["mod/quiz/view.php?id=4", "course/section.php?id=1", "course/view.php?id=2"];
    const answers = ["a", "b"].map((name) => {
      const parents = [`mod/quiz/attempt.php?attempt=${name}`, ...paths];
      return statement(
        name,
        "answered",
        "q",
        true,
        parents.map((path) => `https://lms.example.org/${path}`),
      );
    });
    expect(read(answers, "skill")).toEqual(Array(2).fill(`https://lms.example.org/${paths[0]}`));
    const tagged = [["add"], ["cut"], ["add", "cut"]].map((skills, i) =>
      statement("a", "answered", `q${i}`, true, [...skills, "math"]),
    );
    expect(read(tagged, "skill")).toEqual(["add", "cut", "add~~cut"]);
  });

  it("takes only answers as answers", () => {
    const all = ["attempted", "evaluated", "earned"].map((verb) => statement("a", verb, verb, true, ["c"]));
    expect(read(all, "item")).toEqual(["evaluated"]);
    expect(read(all, "item", { answerVerbs: ["attempted"] })).toEqual(["attempted"]);
    expect(parseXapi(all.slice(0, 1)).notes[0].message).toContain("answerVerbs");
    expect(read([...all, statement("a", "evaluated", "part", true, ["evaluated"])], "item")).toEqual([
      "part",
    ]);
  });

  it("orders ties by stored, and tells of further pages", () => {
    const statements = [true, false].map((right, i) =>
      statement("a", "answered", "q", right, ["c"], { stored: at(3 - i) }),
    );
    expect(read({ statements }, "correct")).toEqual([0, 1]);
    expect(parseXapi({ statements, more: "" }).notes).toEqual([]);
    expect(parseXapi({ statements, more: "/next" }).notes[0].code).toBe("pages-remain");
  });

  it("reads a duration of months", () => {
    const done = statement("a", "completed", "c", true, [], { result: { duration: "P1M2DT3H" } });
    expect(column(parseXapi([done]).events, "duration")).toEqual([(32 * 24 + 3) * 3600]);
  });
});

describe("DataShop", () => {
  const template = (hierarchy) =>
    `Step ID\tProblem Hierarchy\tProblem Name\tStep Name\tKC (M)\nabc\t${hierarchy}\tp1\t-x=1\tslope\n`;

  it.each(["(sequence) Algebra, (unit) Lines", "sequence Algebra, unit Lines"])(
    "matches items in %s",
    (path) => {
      const { log } = parseDataShop(
        "Anon Student Id\tLevel (Sequence)\tLevel (Unit)\tProblem Name\tStep Name\tOutcome\ns1\tAlgebra\tLines\tp1\t-x=1\tCORRECT\n",
      );
      expect(column(parseSkillModel(template(path)).map, "item")).toEqual(column(log, "item"));
    },
  );

  it("refuses an unknown outcome whose retry would pass for the first attempt", () => {
    const header = "Anon Student Id\tProblem Name\tStep Name\tAttempt At Step\tOutcome";
    const text = `${header}\ns1\tp\tq\t1\tINCORECT\ns1\tp\tq\t2\tCORRECT\n`;
    expectRefusal(() => parseDataShop(text), "invalid-value", "INCORECT", "line 2");
  });

  it("writes no formula, and reads its own file back", () => {
    const item = "Unit A / p1 / -x=1";
    const text = toSkillModel([{ item, skill: "=1+1" }], { name: "New", template: template("Unit A") });
    expect(text).not.toMatch(/\t[=-]/);
    const { map } = parseSkillModel(text);
    expect([column(map, "item"), column(map, "skill")]).toEqual([[item], ["=1+1"]]);
  });
});

describe("a saved learner model with a part lost", () => {
  const cut = (record) => Object.fromEntries(Object.entries(record).slice(1));
  const expectDamaged = (call) => expectRefusal(call, "invalid-model", "damaged");

  it("is refused by AFM, Rasch and logistic tracing", () => {
    const afm = fitAfm(LOG);
    for (const part of [
      { skills: afm.skills.map(({ intercept, ...skill }) => skill) },
      { skills: afm.skills.map(({ slope, ...skill }) => skill) },
      { skills: afm.skills.slice(1) },
      { students: afm.students.slice(1) },
    ])
      expectDamaged(() => predictAfm({ ...afm, ...part }, LOG));
    const rasch = fitRasch(LOG);
    expectDamaged(() => studentAbilities({ ...rasch, students: rasch.students.slice(1) }));
    const tracing = fitLogisticTracing(LOG);
    expectDamaged(() => predictLogisticTracing({ ...tracing, items: tracing.items.slice(1) }, LOG));
  });

  it("is refused by BKT", () => {
    const model = fitBkt(LOG, { guessSlipBy: "item", priorBy: "student" });
    const withLevels = (change) => model.skills.map((skill) => ({ ...skill, levels: change(skill.levels) }));
    expect(predictBkt(model, LOG).rows).toBe(LOG.length);
    for (const part of [
      { skills: withLevels(() => undefined) },
      { skills: withLevels((levels) => ({ ...levels, slip: cut(levels.slip) })) },
      { skills: model.skills.slice(1) },
      { studentShifts: cut(model.studentShifts) },
      { columns: {} },
    ]) {
      expectDamaged(() => predictBkt({ ...model, ...part }, LOG));
      expectDamaged(() => startBkt({ ...model, ...part }));
    }
  });
});
