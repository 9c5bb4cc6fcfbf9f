import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import {
  describeCounterfactual,
  findCounterfactual,
} from "../../examples/playground/study/counterfactual.ts";
import { NOBODY } from "../../examples/playground/study/question.ts";
import { looksLikeResult, setAdvice } from "../../examples/playground/study/roles.ts";
import {
  analyze,
  column,
  constructVariables,
  deriveColumns,
  parseCsv,
  simulateCourse,
  toCsv,
  toRows,
} from "../../src/index.ts";
import { simulateSubmissions } from "../package/twin.mjs";
import { openPlayground } from "./teacher.ts";

vi.mock("@ilp/causal", () => import("../../src/index.ts"));

const FILES = simulateSubmissions();
const PASSING = ["Distinction", "Pass"];
const OPTION_NAME =
  /timeUnit|missingOutcome|laterMarks|markColumns|parseCsv|\boption|\b(?:set|Set|pass|with) (?:cutoff|zone|eligible|cluster)/;
const estimates = ({ effects }) =>
  effects.map(({ variable, estimate, supported }) => [variable, estimate, supported]);

async function askAboutPassing(files = FILES) {
  const page = openPlayground();
  await page.load(files);
  await page.answer({ outcome: "result", left: "unregistered" });
  page.choose("result", { passing: PASSING });
  page.setRoles(["gender", "credits"], "background");
  return page;
}

describe("a study with no formula", () => {
  it("asks, in turn, only what the files cannot show", async () => {
    const page = openPlayground();
    await page.load(FILES);
    expect((await page.problem()).field).toBe("outcome");
    await page.answer({ outcome: "result" });
    expect((await page.problem()).field).toBe("passing");
    page.choose("result", { passing: PASSING });
    expect((await page.problem()).field).toBe("left");
    await page.answer({ left: "unregistered" });
    expect(await page.problem()).toBeUndefined();
  });

  it("is the study that the library gives for the same question", async () => {
    const page = await askAboutPassing();
    expect(page.setRoles(["deprivation", "previousAttempts"], "ordered")).toEqual(["previousAttempts"]);
    page.choose("onTimeEvents", { label: "work on time", advise: "up" });
    const study = await page.study();
    const expected = analyze(parseCsv(FILES.roster), {
      events: parseCsv(FILES.log),
      timeUnit: "days",
      outcome: 'oneOf(result, "Pass", "Distinction")',
      left: "unregistered",
      background: ["gender", "deprivation", "credits"],
      ordered: ["deprivation"],
    });
    expect(estimates(study)).toEqual(estimates(expected));
    expect(study.effects.find(({ supported }) => supported).label).toBe("work on time");
    expect(study.advice.length).toBeGreaterThan(0);
  });

  it("studies one term of several as if it had files of its own, and says so", async () => {
    const files = simulateSubmissions({ students: 200, terms: ["2013J", "2014J"] });
    const page = await askAboutPassing(files);
    expect((await page.problem()).field).toBe("filter-term");
    await page.filter("term", { values: ["2014J"] });
    const cut = (text) => text.replace(/\n2013J.*/g, "").replace(/^[^,]*,/gm, "");
    const alone = await askAboutPassing({ roster: cut(files.roster), log: cut(files.log) });
    const study = await page.study();
    expect(estimates(study)).toEqual(estimates(await alone.study()));
    for (const html of [page.state.desk.result.page, page.state.desk.result.article])
      expect(html).toMatch(/200 students, out of 400 .* term is 2014J.* result is Distinction or Pass/);
    expect(study.notes.map(({ code }) => code)).not.toContain("unmatched-ids");
  });

  it("narrows by a range, and refuses conditions that nobody meets", async () => {
    const page = await askAboutPassing();
    await page.filter("exam", { least: "30", most: "60" });
    const exams = column(parseCsv(FILES.roster), "exam");
    expect(page.survey().rows).toBe(exams.filter((exam) => exam >= 30 && exam <= 60).length);
    await page.filter("exam", { least: "200" });
    expect((await page.problem()).field).toBe("filter-exam");
  });

  it("takes leavers from a date, a label of the result, or a flag", async () => {
    const roster = deriveColumns(parseCsv(FILES.roster), { gone: 'result == "Withdrawn" ? 1 : 0' });
    const page = await askAboutPassing({ roster: toCsv(roster), log: FILES.log });
    const { rows } = await page.study();
    for (const [left, value] of [
      ["result", "Withdrawn"],
      ["gone", "1"],
    ]) {
      await page.answer({ left });
      expect((await page.problem()).field).toBe("leavers");
      page.choose(left, { leavers: [value] });
      expect(await page.study()).toMatchObject({ rows, left: { source: "roster" } });
    }
  });

  it.each([
    ["1", "0"],
    ["TRUE", "FALSE"],
    ["yes", "no"],
  ])("does not take %s for the good result unasked", async (yes, no) => {
    const rows = toRows(parseCsv(FILES.roster)).map(
      ({ student, result }) => `${student},${result === "Fail" ? yes : no}`,
    );
    const page = openPlayground();
    await page.load({ roster: ["student,must resit", ...rows].join("\n"), log: FILES.log });
    await page.answer({ outcome: "must resit" });
    expect((await page.problem()).field).toBe("passing");
    const [value, passed] = page.survey().columns[1].values[0];
    page.choose("must resit", { passing: [value] });
    const study = await page.study();
    expect(study.passFail).toBe(true);
    expect(study.trialBasis.mean).toBeCloseTo(passed / rows.length, 10);
  });

  it("asks which way a number is better, what to do without one, and for the goal of advice", async () => {
    const page = await askAboutPassing();
    await page.answer({ outcome: "exam", left: NOBODY });
    expect((await page.problem()).field).toBe("better");
    page.choose("exam", { better: "lower", label: "errors" });
    expect(await page.problem()).toMatchObject({
      field: "missing",
      message: expect.not.stringMatching(OPTION_NAME),
    });
    page.choose("exam", { missing: "drop" });
    page.choose("onTimeEvents", { advise: "any" });
    expect((await page.problem()).field).toBe("goal");
    page.choose("exam", { goal: "40" });
    expect(await page.study()).toMatchObject({ better: "lower", goal: 40, labels: { exam: "errors" } });
    page.choose("onTimeEvents", { advise: "" });
    expect(await page.study()).toMatchObject({ goal: 40, advice: [] });
    page.choose("exam", { passMark: "500" });
    expect((await page.problem()).field).toBe("passMark");
    page.choose("exam", { passMark: "45", missing: "fill" });
    expect(await page.study()).toMatchObject({
      outcome: "exam <= 45",
      passFail: true,
      model: { missingOutcome: 0 },
    });
  });

  it("sets advice for many behaviors at once, and knows the columns that look like results", async () => {
    const page = await askAboutPassing();
    await page.answer({ left: NOBODY });
    expect(
      page
        .variables()
        .filter(looksLikeResult)
        .map(({ name }) => name),
    ).toEqual(["unregistered", "exam"]);
    const unfit = setAdvice(page.state.desk.question, page.variables(), "up");
    expect(unfit).toEqual(page.variables().flatMap(({ name, facts }) => (facts ? name : [])));
    expect((await page.study()).advice.length).toBeGreaterThan(0);
  });

  it("puts marks in the order that was given", async () => {
    const page = await askAboutPassing();
    page.setRoles(["previousAttempts", "credits"], "marks");
    page.choose("previousAttempts", { place: "3" });
    const { variables } = await page.study();
    expect(variables.filter(({ role }) => role === "mark").map(({ name }) => name)).toEqual([
      "credits",
      "previousAttempts",
    ]);
  });
});

describe("a mistake is told in the page's words, at its field", () => {
  const dated = FILES.log.replace(
    /^(u\d+),(\d+)/gm,
    (_, id, day) => `${id},${new Date(Date.UTC(2024, 0, Number(day))).toISOString().replace("Z", "-07:00")}`,
  );
  it.each([
    ["cutoff", {}, { start: "100", cutoff: "50" }],
    ["zone", { log: dated }, { left: NOBODY }],
    ["zone", { log: dated }, { left: NOBODY, zone: "Mars/Olympus" }],
    ["left", { log: dated }, { zone: "UTC" }],
    ["dropsBlanks", { log: `${FILES.log}\n,5,late,tma1,50,25` }, {}],
    ["logStudent", { log: FILES.log.replace(/^u/gm, "v") }, {}],
    ["courses", { roster: `${FILES.roster}\nu1001,F,None,0-25%,0,60,,Fail,20` }, {}],
    ["formulas", {}, { formulas: "count()" }],
    ["formulas", {}, { formulas: 'late = count(typ == "late")' }],
    ["tiers", {}, { tiers: "gender\nactiveDayz" }],
    ["filters", { roster: FILES.roster.split("\n").slice(0, 15).join("\n") }, {}],
  ])("%s (case %#)", async (field, files, answers) => {
    const page = await askAboutPassing({ ...FILES, ...files });
    await page.answer(answers);
    const problem = await page.problem();
    expect(problem.field, problem.message).toBe(field);
    expect(problem.message).not.toMatch(OPTION_NAME);
  });
});

describe("nothing is lost or carried over", () => {
  it("keeps every role through a wrong file, and the last file through a broken one", async () => {
    const page = await askAboutPassing();
    const before = page.variables();
    await page.load({ roster: 'a,b\n1,"2\n' });
    expect(page.state.problem.field).toBe("roster");
    expect(page.variables()).toEqual(before);
    await page.load({ roster: FILES.log });
    await page.load({ roster: FILES.roster });
    expect(page.variables()).toEqual(before);
    expect(await page.problem()).toBeUndefined();
  });

  it("keeps the last report through Cancel and an error, and knows when it is out of date", async () => {
    const page = await askAboutPassing();
    const study = await page.study();
    page.session.cancel();
    expect((await page.problem()).message).toBe("Canceled.");
    expect(page.session.isStale()).toBe(false);
    page.choose("result", { passing: [] });
    expect((await page.problem()).field).toBe("passing");
    expect(page.state.desk.result.study).toBe(study);
    expect(page.session.isStale()).toBe(true);
  });

  it("keeps the simulated course and one's own files apart", async () => {
    const page = openPlayground();
    await page.session.showDemo();
    expect(page.state.desk.question.columns.get("exam").goal).toBe("55");
    await page.load({ roster: FILES.roster });
    expect(Object.keys(page.state.desk.files)).toEqual(["roster"]);
    expect(page.state.desk.question).toEqual(openPlayground().state.desk.question);
    await page.answer({ outcome: "result" });
    await page.session.showDemo();
    await page.session.showOwn();
    expect([page.state.desk.question.outcome, page.survey().rows]).toEqual(["result", 500]);
  });
});

describe("the slider", () => {
  it("moves a chance only as far as it can go", () => {
    const between = (min, max) => fc.double({ min, max, noNaN: true });
    const property = fc.property(
      between(0.02, 0.98),
      between(-2, 2),
      between(0, 500),
      (rate, slope, value) => {
        const lever = { label: "posts", slope, interval: [slope - 1, slope + 1], offset: null, values: [5] };
        const whatIf = {
          outcome: "the chance of passing",
          passFail: true,
          outcomeRange: [0, 1],
          outcomes: [rate],
        };
        const { low, estimate, high } = findCounterfactual(whatIf, lever, 0, value);
        expect([0, low, estimate, high, 1]).toEqual([0, low, estimate, high, 1].toSorted((a, b) => a - b));
        expect(describeCounterfactual(whatIf, lever, 0, value)).not.toMatch(/100%| 0%|NaN/);
        expect((findCounterfactual(whatIf, lever, 0, 5 + 1e-7).estimate - rate) / 1e-7).toBeCloseTo(slope, 4);
      },
    );
    fc.assert(property, { seed: 1 });
  });

  it("comes near the simulated chances", async () => {
    const page = await askAboutPassing(simulateSubmissions({ students: 1200 }));
    await page.study();
    const { whatIf } = page.state.desk.result;
    const lever = whatIf.levers.find(({ label }) => /on time/.test(label));
    for (const onTime of [1, 5]) {
      const truth = 1 / (1 + Math.exp(2.2 - 0.8 * onTime - 0.3 * 1.5));
      expect(Math.abs(findCounterfactual(whatIf, lever, 0, onTime).estimate - truth)).toBeLessThan(0.1);
    }
  });

  it("spans what students did in their own term, where terms have dates of their own", async () => {
    const terms = ["2024-01-08", "2024-09-02"].map((start, seed) => ({
      start,
      ...simulateCourse({ seed, start, students: 250 }),
    }));
    const [roster, log] = ["students", "events"].map((part) =>
      toCsv(
        terms.flatMap((course) => toRows(course[part]).map((row) => ({ ...row, term: `T${course.start}` }))),
      ),
    );
    const page = openPlayground();
    await page.load({ roster, log });
    await page.filter("term", { values: terms.map(({ start }) => `T${start}`) });
    await page.answer({
      outcome: "exam",
      formulas: "days = distinct(date(), day() < 56)",
      skipsStandard: true,
    });
    page.choose("exam", { better: "higher" });
    await page.study();
    const [{ range, values }] = page.state.desk.result.whatIf.levers;
    expect([range[0] > 0, range[0] < values[0], values[0] < range[1]]).toEqual([true, true, true]);
  });

  it("starts from a student's own behavior and mark, and adds about the true effect", async () => {
    const page = openPlayground();
    await page.session.showDemo();
    await page.study();
    const { whatIf } = page.state.desk.result;
    const { students, options, truth } = simulateCourse({ seed: 1 });
    const { events, variables, start, cutoff } = options;
    const row = toRows(constructVariables(events, { roster: students, variables, start, cutoff }))[4];
    const [lever, student] = [whatIf.levers[0], whatIf.students.indexOf(row.student) + 1];
    expect(lever.values[student]).toBe(row.activeDays);
    const { actual, low, high } = findCounterfactual(whatIf, lever, student, row.activeDays + 5);
    expect(actual).toBe(row.exam);
    expect(low - 1).toBeLessThan(row.exam + 5 * truth.effects.activeDays);
    expect(high + 1).toBeGreaterThan(row.exam + 5 * truth.effects.activeDays);
  });
});
