import { describe, expect, it } from "vitest";
import {
  constructSpells,
  constructVariables,
  evaluateDropout,
  fitCox,
  fitDropout,
  predictDropout,
  renderReport,
  summary,
  survivalCurves,
  toRows,
} from "../../src/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { simulateLeaving, TRUTH, WEEKS } from "./course.ts";
import { total } from "./oracle.ts";

const FORMULAS = {
  count: "count()",
  words: "mean(words)",
  following: "sum(next(words))",
  gap: "min(daysLeft())",
  size: 'max(words) > 25 ? "long" : "short"',
};
const renamed = Object.fromEntries(Object.entries(FORMULAS).map(([name, text]) => [`${name}SoFar`, text]));

describe("constructSpells", () => {
  const { events, roster, options: base } = deepFreeze(simulateLeaving(40));
  const options = { ...base, variables: FORMULAS, soFar: renamed };
  const spells = toRows(constructSpells(events, options));

  it.each([1, 2, 5, 10])("lets nothing from week %i or later into that week's row", (week) => {
    const begins = 7 * (week - 1);
    const otherEvents = [
      ...events.filter(({ time }) => time < begins),
      ...roster.flatMap(({ student }) =>
        [0, 0.5, 6, 9].map((day) => ({ student, time: begins + day, words: 900 })),
      ),
    ];
    const otherRoster = roster.map((row) => ({
      ...row,
      left: row.left !== null && row.left < begins ? row.left : begins + 3,
    }));
    const known = (rows) => rows.filter((row) => row.week === week).map(({ leaves: _, ...row }) => row);
    expect(known(spells).length).toBeGreaterThan(15);
    expect(known(toRows(constructSpells(otherEvents, { ...options, roster: otherRoster })))).toEqual(
      known(spells),
    );
  });

  it("holds what constructVariables gives for the week before, and up to it", () => {
    const shared = { roster, timeUnit: "days", variables: FORMULAS };
    const weekly = toRows(constructVariables(events, { ...shared, cutoff: 70, per: "week" }));
    const soFar = toRows(constructVariables(events, { ...shared, cutoff: 28 }));
    for (const spell of spells.filter(({ week }) => week === 5)) {
      const before = weekly.find(({ student, week }) => student === spell.student && week === 4);
      const upTo = soFar.find(({ student }) => student === spell.student);
      for (const name of Object.keys(FORMULAS))
        expect([spell[name], spell[`${name}SoFar`]]).toEqual([before[name], upTo[name]]);
    }
  });

  it("follows each enrollment from its entry to its week of leaving", () => {
    const roster = [
      { term: "a", student: "ann", left: -20, joined: null },
      { term: "b", student: "ann", left: 0, joined: null },
      { term: "a", student: "bo", left: 7, joined: -30 },
      { term: "b", student: "bo", left: null, joined: 10 },
      { term: "a", student: "cy", left: 22, joined: 14 },
    ];
    const log = [{ term: "b", student: "bo", time: 11 }];
    const keyed = {
      roster,
      student: ["term", "student"],
      left: "left",
      entered: "joined",
      timeUnit: "days",
      cutoff: 24,
    };
    const table = constructSpells(log, { ...keyed, variables: { posts: "count()" } });
    const cells = toRows(table).map((row) =>
      [row.term, row.student, row.fromWeek, row.week, row.posts, row.leaves].join(" "),
    );
    expect(cells).toEqual([
      "b ann 0 1 0 1",
      "a bo 0 1 0 0",
      "a bo 1 2 0 1",
      "b bo 1 2 0 0",
      "b bo 2 3 1 0",
      "a cy 2 3 0 0",
    ]);
    expect(table.names).not.toContain("left");
    expect(table.notes).toMatchObject([
      { code: "students-left", students: ["a|ann"] },
      { code: "course-end", students: ["a|cy"] },
    ]);
  });

  it("counts weeks on the calendar, across a change of clocks", () => {
    const dated = (day) => `${new Date(Date.UTC(2024, 1, 26 + day)).toISOString().slice(0, 10)}T00:10`;
    const table = constructSpells(
      events.map((event) => ({ ...event, time: dated(event.time) })),
      {
        ...base,
        roster: roster.map((row) => ({ ...row, left: row.left === null ? null : dated(row.left) })),
        timeUnit: undefined,
        zone: "America/Denver",
        start: "2024-02-26",
        cutoff: "2024-05-06",
      },
    );
    expect(toRows(table)).toEqual(toRows(constructSpells(events, base)));
  });

  it.each([
    [
      "a formula that reads the leaving time",
      { soFar: { x: "count(time < left)" } },
      "invalid-formula",
      '"left"',
    ],
    [
      "a scale learned from all weeks",
      { variables: { x: "1 + standardize(count())" } },
      "invalid-formula",
      "later weeks",
    ],
    [
      "a cutoff at leaving",
      { cutoff: { column: "left", atMost: 70 } },
      "invalid-option",
      "end of the course",
    ],
    [
      "a flag for a time",
      { roster: roster.map((row) => ({ ...row, left: row.left !== null })) },
      "wrong-type",
      "not when",
    ],
    [
      "leaving before entry",
      { roster: roster.map((row) => ({ ...row, joined: 69 })), entered: "joined" },
      "invalid-value",
      "comes before",
    ],
    ["no whole week", { cutoff: 5 }, "too-few-rows", "week"],
    ["a name that is taken", { soFar: { gpa: "count()" } }, "duplicate-name", "gpa"],
  ])("refuses %s", (_, change, code, mention) =>
    expectRefusal(() => constructSpells(events, { ...base, ...change }), code, mention),
  );
});

describe("a simulated course", () => {
  const [last, next] = [1, 2].map((seed) => simulateLeaving(3000, seed));
  const fitted = fitDropout(last.events, "~ gpa + idle + posts", last.options);
  const model = deepFreeze(JSON.parse(JSON.stringify(fitted)));

  it("gives back the true ratios of a covariate that changes, and the share who left", () => {
    const spells = constructSpells(last.events, last.options);
    const { coefficients } = fitCox(spells, "~ gpa + idle", spells.roles);
    for (const [j, truth] of [TRUTH.gpa, TRUTH.idle].entries())
      expect(Math.abs(coefficients[j].estimate - truth)).toBeLessThan(3 * coefficients[j].se);
    const { curves, shown } = survivalCurves(spells, { ...spells.roles, times: [WEEKS] });
    expectClose(curves[0].at[0].survival, last.roster.filter(({ left }) => left === null).length / 3000);
    expect(shown.curves[0].students).toBe(3000);
  });

  it("gives chances that are calibrated in the next term", () => {
    const result = evaluateDropout(model, next.events, { roster: next.roster, cutoff: 7 * WEEKS });
    expectPlainData([fitted, result]);
    expectClose(result.ratio.estimate, 1, 0.1);
    for (const { predicted, observed } of result.calibration) expectClose(observed, predicted, 0.03);
    expect(result.auc).toBeGreaterThan(0.6);
    expect(result.cautions).toEqual([]);
  });

  it("says so when a term goes otherwise", () => {
    const roster = next.roster.map((row, at) => (at % 5 === 0 ? { ...row, left: 3 } : row));
    const { cautions } = evaluateDropout(model, next.events, { roster, cutoff: 7 * WEEKS });
    expect(cautions.join()).toMatch(/ran low.*start of week 1:/);
  });

  it("lists those enrolled today, from nothing that comes later", () => {
    const list = toRows(predictDropout(model, next.events, { roster: next.roster, cutoff: 17 }));
    const enrolled = next.roster.filter(({ left }) => left === null || left >= 17);
    expect(list.map(({ student }) => student)).toEqual(enrolled.map(({ student }) => student));
    expect(list[0]).toMatchObject({ week: 3, throughWeek: 6 });
    const past = next.events.filter(({ time }) => time < 14);
    const roster = enrolled.map(({ left: _, ...row }) => row);
    expect(toRows(predictDropout(model, past, { roster, cutoff: 17 }))).toEqual(list);
  });

  it("says how many may leave, and names nobody", () => {
    const predict = (roster) => predictDropout(model, next.events, { roster, cutoff: 17 });
    const forecast = predict(next.roster);
    const chances = toRows(forecast).map(({ chance }) => chance);
    const highest = chances.toSorted((a, b) => b - a).slice(0, Math.floor(chances.length / 10));
    const total = (values) => Math.round(values.reduce((a, b) => a + b));
    expect(forecast.findings[0]).toContain(`about ${total(chances)} to leave in weeks 3 to 6`);
    expect(forecast.findings[1]).toMatch(RegExp(`The ${highest.length} .* about ${total(highest)} of`));
    expect(summary(forecast)).toContain("enrolled students, expect");
    const [{ student }] = toRows(forecast);
    expect(renderReport(forecast)).not.toContain(student);
    expect(renderReport(forecast, { individuals: true })).toContain(student);
    // The highest tenth of 49 is four students, and four are too few for any figure.
    const staying = next.roster.filter(({ left }) => left === null);
    expect(predict(staying.slice(0, 49)).findings).toHaveLength(1);
    expect(summary(predict(staying.slice(0, 4)))).not.toContain("%");
  });

  it("stops at the weeks that the model has seen", () => {
    const roster = next.roster.slice(0, 50);
    const late = predictDropout(model, next.events, { roster, cutoff: 56 });
    expect(toRows(late)[0]).toMatchObject({ week: 9, throughWeek: 10 });
    expect(summary(late)).toContain("throughWeek");
    expectRefusal(
      () => predictDropout(model, next.events, { roster, cutoff: 70 }),
      "too-few-rows",
      "has not seen",
    );
    expectRefusal(() => predictDropout(model, next.events, { roster }), "invalid-option", "cutoff");
  });

  it("leaves some risk in a week in which nobody happened to leave", () => {
    const { events, roster, options } = simulateLeaving(40, 3);
    const small = fitDropout(events, "~ gpa", { ...options, weeks: 1 });
    const { byWeek } = evaluateDropout(small, events, { roster, cutoff: 70 });
    expect(byWeek.some(({ left }) => left === 0)).toBe(true);
    expect(byWeek.every(({ expected }) => expected > 0.2)).toBe(true);
    expectClose(total(byWeek.map(({ expected }) => expected)) / small.events, 1, 0.1);
  });
});
