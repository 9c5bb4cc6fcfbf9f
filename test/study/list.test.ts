import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { parseCsv, toCsv, toRows } from "../../src/data/index.ts";
import { simulateCourse } from "../../src/io/simulate/index.ts";
import { mean } from "../../src/numeric/summary.ts";
import { renderReport, summary } from "../../src/report/index.ts";
import { adviserList, analyze, applyStudy, evaluateStudy } from "../../src/study/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { drawRoster, noteOf, ROSTER_OPTIONS, up } from "./support.ts";

const read = (result) => summary(result).replace(/\s+/g, " ");
const plansOf = ({ students }) => students.flatMap(({ plans, closest }) => [...plans, closest ?? []].flat());

/** Assignments that are due on set days. Handing them in, and on time, raises the exam; some students leave. */
function drawTerm(seed, module, term, due) {
  const { normal, uniform, below } = createRandom(seed);
  const [students, events] = [[], []];
  for (let index = 0; index < 300; index++) {
    const id = { module, term, student: `s${seed}-${index}` };
    const [prior, left] = [normal(), uniform() < 0.15 ? 5 + below(90) : null];
    const own = due
      .filter((day) => day < (left ?? Infinity) && uniform() < 0.85 + 0.05 * prior)
      .map((day) =>
        uniform() < 0.7 ? { time: day - below(3), type: "onTime" } : { time: day + 2, type: "late" },
      );
    events.push(...own.map((event) => ({ ...id, ...event })));
    const punctual =
      mean(own.filter(({ time }) => time >= 40).map(({ type }) => Number(type === "onTime"))) || 0;
    const exam =
      60 + (module === "b" ? 8 : 0) + 5 * prior + 7 * (own.length - due.length) + 9 * punctual + 4 * normal();
    students.push({ ...id, prior, credits: 30 * (1 + below(3)), left, exam: left === null ? exam : 0 });
  }
  return { students, events };
}
const DUE = { a: [15, 30, 50, 70, 90], b: [20, 35, 60, 85] };
const pool = (...terms) => ({
  students: terms.flatMap(({ students }) => students),
  events: terms.flatMap(({ events }) => events),
});

describe("a list from several terms of set work", () => {
  const past = pool(
    drawTerm(1, "a", "T1", DUE.a),
    drawTerm(2, "a", "T2", DUE.a),
    drawTerm(3, "b", "T1", DUE.b),
  );
  const next = pool(drawTerm(4, "a", "T3", DUE.a), drawTerm(5, "b", "T3", DUE.b));
  const study = analyze(past.students, {
    ...{ events: past.events, student: ["module", "term", "student"], timeUnit: "days", cutoff: 100 },
    ...{ outcome: "exam", background: ["prior"], left: "left", decisionDay: 40, goal: 58, replicates: 20 },
    eligible: 'credits >= 60 and term != "T3"',
    variables: { submitted: "count()", punctual: 'share(type == "onTime")' },
    labels: { submitted: "assignments submitted" },
    actions: { submitted: up, punctual: up },
  });
  const model = JSON.parse(JSON.stringify(study.model));
  const applyOn = (cutoff, more) =>
    applyStudy(model, next.students, { events: next.events, cutoff, ...more });
  const forecast = applyOn(40);
  const idOf = ({ module, term, student }) => `${module}|${term}|${student}`;

  it("holds only those who are enrolled and eligible, in a term with a new label", () => {
    expectPlainData(forecast);
    const enrolled = next.students.filter(
      ({ credits, left }) => credits >= 60 && !(left !== null && left < 40),
    );
    expect(forecast.students.map(({ student }) => student)).toEqual(enrolled.map(idOf));
    expect(forecast.unlisted.filter(({ reason }) => reason === "notEligible")).toHaveLength(
      next.students.filter(({ credits }) => credits < 60).length,
    );
    expect(forecast.students.length + forecast.unlisted.length).toBe(600);
    expect([forecast.unseenLevels, forecast.shifts.filter(({ variable }) => variable === "term")]).toEqual([
      [],
      [],
    ]);
    expect(applyOn(40, { eligible: "true" }).unlisted.every(({ reason }) => reason === "left")).toBe(true);
    expectRefusal(() => applyOn(40, { eligible: "credits > 500" }), "too-few-rows", "eligible");
  });

  it("asks for whole pieces of work, no more than remain in the student's own course", () => {
    for (const today of [40, 72]) {
      const { students } = applyOn(today);
      const asked = students.flatMap(({ student, plans, closest }) =>
        plansOf({ students: [{ plans, closest }] }).map((plan) => ({ ...plan, due: DUE[student[0]] })),
      );
      expect(asked.filter(({ changes }) => changes.submitted).length).toBeGreaterThan(today === 40 ? 30 : -1);
      for (const { changes, after, steps, due } of asked) {
        expect(Number.isInteger(after.submitted)).toBe(true);
        expect(after.submitted).toBeLessThanOrEqual(due.filter((day) => day >= 40).length);
        expect(changes.submitted ?? 0).toBeLessThanOrEqual(due.filter((day) => day >= today).length);
        for (const step of steps) {
          expect(step).toMatch(
            /^raise (assignments submitted to (\d|all that are due)|punctual to (100%|\d in \d))/,
          );
          expect(step.endsWith(` between day ${today} and day 100`)).toBe(true);
        }
      }
    }
  });

  it("reads day -1 as the day before the start, though nothing else happens for a fortnight", () => {
    const events = [...next.events, ...next.events.slice(0, 2).map((event) => ({ ...event, time: -1 }))];
    const early = applyOn(40, { events: events.filter(({ time }) => time < 40) });
    expect(early.students).toHaveLength(forecast.students.length);
  });

  it("becomes a table, highest risk first", () => {
    const rows = toRows(parseCsv(toCsv(adviserList(forecast))));
    const risks = rows.filter(({ status }) => status === "at risk").map(({ riskPercent }) => riskPercent);
    expect([rows.length, risks.length > 50]).toEqual([forecast.students.length, true]);
    expect(risks).toEqual(risks.toSorted((a, b) => b - a));
    for (const { plan, signs } of rows) {
      expect((plan ?? "").split("between").length).toBeLessThanOrEqual(2);
      expect(signs ?? "").not.toContain("prior");
    }
    expect(renderReport(forecast, { individuals: true })).toContain(rows[0].student);
    expect(renderReport(forecast)).not.toContain(rows[0].student);
  });
});

describe("a term that cannot be forecast", () => {
  const past = simulateCourse({ seed: 1, students: 300, start: "2024-01-08" });
  const next = simulateCourse({ seed: 2, students: 200, start: "2025-01-06" });
  const { model } = analyze(past.students, { ...past.options, decisionDay: 28, replicates: 20 });
  const [roster, events] = [toRows(next.students), toRows(next.events)];
  const term = { events, start: "2025-01-06", cutoff: "2025-02-03" };

  it("has a log that ends early, even with a stray event later", () => {
    const cut = events.filter(({ time }) => String(time) < "2025-01-20");
    expectRefusal(
      () => applyStudy(model, roster, { ...term, events: cut }),
      "malformed-data",
      "ends on day 13",
    );
    const stray = [...cut, { ...cut[0], time: "2025-02-02T10:00:00Z" }];
    expectRefusal(
      () => evaluateStudy(model, roster, { ...term, events: stray }),
      "malformed-data",
      "hardly any",
    );
  });

  it("has last year's log, or last year's start", () => {
    const old = { ...term, events: past.events };
    expectRefusal(() => applyStudy(model, past.students, old), "malformed-data", "earlier term");
    expectRefusal(
      () => applyStudy(model, past.students, { ...old, start: "2024-01-08" }),
      "malformed-data",
      "earlier",
    );
    expectRefusal(
      () => applyStudy(model, roster, { ...term, start: "2024-01-08" }),
      "malformed-data",
      "start",
    );
  });

  it("has a column on another scale, where one slip costs only that student's forecast", () => {
    const slipped = applyStudy(model, roster.with(7, { ...roster[7], gpa: 55 }), term);
    expect(slipped.unlisted).toEqual([
      { student: roster[7].student, reason: "impossibleValue", variable: "gpa" },
    ]);
    expect(slipped.students).toEqual(applyStudy(model, roster, term).students.toSpliced(7, 1));
    expect(noteOf(slipped, "impossible-value")).not.toMatch(/55|s\d{3}/);
    expect(toRows(adviserList(slipped)).at(-1)).toMatchObject({
      student: roster[7].student,
      status: "check data",
    });
    const percent = roster.map((row) => ({ ...row, gpa: 25 * row.gpa }));
    expectRefusal(() => applyStudy(model, percent, term), "invalid-value", '"gpa"', "same scale");
  });
});

describe("privacy and fairness", () => {
  const mark = (row) =>
    row.student === "s3" ? { ...row, track: "unique", clicks: 271.828, exam: 93.217 } : row;
  const past = drawRoster(1, 400, mark);
  const options = { ...ROSTER_OPTIONS, replicates: 20, goal: 55, actions: { hours: up, quizzes: up } };
  const { model } = analyze(past, options);

  it("keep extremes and rare levels out of a saved model, which still predicts", () => {
    const saved = JSON.stringify(model);
    expect(saved).not.toContain("unique");
    for (const name of ["prior", "hours", "clicks", "exam"]) {
      const values = past.map((row) => row[name]);
      for (const end of [Math.min(...values), Math.max(...values)]) expect(saved).not.toContain(String(end));
    }
    const next = drawRoster(2, 2000);
    const errors = applyStudy(model, next).students.map(
      ({ predicted }, row) => (predicted - next[row].exam) ** 2,
    );
    // The noise has a standard deviation of 5.
    expectClose(Math.sqrt(mean(errors)), 5, 0.25);
  });

  it("let no rare level hide that a column has gone blank", () => {
    const { model } = analyze(drawRoster(1), { ...ROSTER_OPTIONS, replicates: 20 });
    const next = drawRoster(2).map((row, index) => ({
      ...row,
      track: index === 0 ? "z" : index % 2 ? null : row.track,
    }));
    const { shifts, unseenLevels } = applyStudy(model, next);
    expect([shifts.map(({ variable, measure }) => `${variable} ${measure}`), unseenLevels]).toEqual([
      ["track missing"],
      [{ variable: "track", levels: ["z"] }],
    ]);
  });

  it("show nothing of a group of one", () => {
    const evaluation = evaluateStudy(model, drawRoster(2, 400, mark), { groups: ["track"], contact: 3 });
    expect(JSON.stringify(evaluation)).not.toContain("unique");
    expect(evaluation.overall.precision).toBeNull();
    for (const { calibration } of [evaluation.overall, ...evaluation.groups])
      expect(Math.min(...calibration.map(({ rows }) => rows))).toBeGreaterThanOrEqual(5);
    expect(read(evaluation).match(/track: /g)).toHaveLength(2);
    expect(read(evaluation)).toContain("fewer than 5 students are not shown");
  });

  it("say once what is off for everyone, and still find the group that is worse off", () => {
    const evaluate = (loss) =>
      evaluateStudy(
        model,
        drawRoster(2, 900, (row) => ({ ...row, exam: row.exam - loss(row) })),
        { groups: ["track"] },
      );
    const harder = evaluate(() => 4);
    expect([harder.concerns[0], harder.groups.flatMap(({ concerns }) => concerns)]).toEqual([
      "risk is understated",
      [],
    ]);
    expect(read(harder).match(/understated/g)).toHaveLength(1);
    const uneven = evaluate(({ track }) => (track === "c" ? 10 : 2));
    const understated = uneven.groups.filter(({ concerns }) => concerns.includes("risk is understated"));
    expect(understated.map(({ level }) => level)).toEqual(["c"]);
  });
});
