import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { column, createTable } from "../../src/data/index.ts";
import { predictOutcome, searchVariables } from "../../src/methods/variable-search/index.ts";
import { parseSearchOptions } from "../../src/methods/variable-search/options.ts";
import { buildSpace, createAllows } from "../../src/methods/variable-search/space/space.ts";
import { valuesOf } from "../../src/methods/variables/evaluate.ts";
import { constructVariables } from "../../src/methods/variables/index.ts";
import { openLog } from "../../src/methods/variables/log/open.ts";
import { rSquared } from "../../src/model/metrics.ts";
import {
  correlation,
  during,
  meanValue,
  ofType,
  plantCourse,
  simulateActivity,
  TERM,
} from "../support/activity.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

const STUDY = { ...TERM, outcome: "exam", background: ["gpa"] };
const postLength = (events) => meanValue(ofType(events, "post"));
const shareDuring = (from, to) => (events) => during(events, from, to).length / events.length;
const search = ({ events, roster }, options = {}) =>
  searchVariables(events, { ...STUDY, roster, crossValidate: false, ...options });
const formulasOf = (found) => Object.values(found.variables);

/** For each true variable, its highest correlation with a found one, rebuilt from the formula. */
function matches({ events, roster, truths }, { variables }) {
  const table = constructVariables(events, { ...TERM, roster, variables });
  const columns = Object.keys(variables).map((name) =>
    column(table, name).map((value) => Number(value ?? Number.NaN)),
  );
  return truths.map((truth) => Math.max(...columns.map((values) => Math.abs(correlation(truth, values)))));
}

const course = plantCourse({ seed: 1, students: 400, eventsEach: 40 }, postLength, shareDuring(0, 14));

describe("recovery", () => {
  const truths = {
    "a mean and a window off the weekly grid": [
      (events) => meanValue(ofType(events, "quiz")),
      shareDuring(10, 24),
    ],
    "a count in a window and a share of one kind": [
      (events) => during(ofType(events, "video"), 28, 49).length,
      (events) => ofType(events, "reply").length / events.length,
    ],
    "active days and an order of events": [
      (events) => new Set(events.map(({ time }) => Math.floor(time))).size,
      (events) => events.filter(({ type }, i) => type === "quiz" && events[i + 1]?.type === "view").length,
    ],
    "a ratio": [(events) => ofType(events, "post").length / ofType(events, "view").length],
  };
  for (const [title, causes] of Object.entries(truths)) {
    it(`both objectives find ${title}`, () => {
      const planted = plantCourse({ seed: title, students: 700 }, ...causes);
      for (const objective of ["prediction", "causal"]) {
        expect(Math.min(...matches(planted, search(planted, { objective })))).toBeGreaterThan(0.9);
      }
    });
  }

  it("the causal objective keeps two causes apart, although their sum is one formula", () => {
    const causes = [
      (events) => ofType(events, "video").length,
      (events) => during(ofType(events, "quiz"), 0, 35).length,
    ];
    const planted = plantCourse({ seed: 4, students: 900 }, ...causes);
    const found = search(planted, { objective: "causal" });
    expect(formulasOf(found).join()).not.toMatch("oneOf");
    expect(Math.min(...matches(planted, found))).toBeGreaterThan(0.9);
  });

  it("a proxy loses to the cause, even when the user starts from it", () => {
    const found = search(course, {
      objective: "causal",
      startFrom: { proxy: "mean(value)", other: "mean(day())" },
    });
    expect(formulasOf(found).sort()).toEqual(['mean(value, type == "post")', "share(day() < 14)"]);
    expect(
      found.graph.edges
        .filter(({ to }) => to === "exam")
        .map(({ from }) => from)
        .sort(),
    ).toEqual(["gpa", ...Object.keys(found.variables)].sort());
    expect(found.found.find(({ name }) => name === "meanPostValue").about).toEqual([
      { column: "type", values: ["post"] },
    ]);
  });

  it("prefers the simpler of two equal formulas", () => {
    const planted = plantCourse({ seed: 2, students: 300 }, (events) => events.length);
    const events = planted.events.map(({ student, time }) => ({
      student,
      time,
      value: 1 + (time % 1) / 1e9,
      amount: 2,
    }));
    expect(formulasOf(search({ ...planted, events }))).toEqual(["count()"]);
  });

  it("measures words in free text", () => {
    const events = course.events.map(({ value, ...event }, row) => ({
      ...event,
      content: value && `${row}${" word".repeat(value - 1)}`,
    }));
    expect(formulasOf(search({ ...course, events }))).toContain('mean(wordCount(content), type == "post")');
  });

  it("builds a scale where only one variable is allowed for two related causes", () => {
    const planted = plantCourse(
      { seed: 3, students: 600 },
      (events) => ofType(events, "post").length,
      (events) => during(events, 35, 56).length,
    );
    const found = search(planted, { maxVariables: 1, combine: ["scale"] });
    expect(formulasOf(found)[0]).toMatch(/^standardize\(.* \+ standardize\(/);
    expect(
      matches(
        { ...planted, truths: [planted.truths[0].map((value, s) => value + planted.truths[1][s])] },
        found,
      )[0],
    ).toBeGreaterThan(0.9);
  });

  it("gives every candidate the values that its formula has", () => {
    const { events, roster } = simulateActivity({ seed: 4, students: 30 });
    const settings = parseSearchOptions({ ...TERM, roster, outcome: "gpa" });
    const log = openLog(events, roster, settings);
    const sampled = buildSpace(log, settings, createAllows(log, settings), []).candidates.filter(
      (_, index) => index % 7 === 0,
    );
    const candidates = [...sampled, ...sampled.findLast(({ nearby }) => nearby).nearby()];
    const known = (values) => Array.from(values, (value) => (Number.isNaN(value) ? null : value));
    for (const [index, values] of valuesOf(log, candidates).entries()) {
      expectClose(known(candidates[index].raw()), known(values), 1e-9, candidates[index].formula);
    }
  });
});

describe("noise", () => {
  const { events, roster } = simulateActivity({ seed: 5, students: 80, eventsEach: 15 });
  const log = createTable(events);
  const outcomes = {
    normal: (random) => random.normal(),
    skewed: (random) => Math.exp(1.5 * random.normal()),
    "rarely passed": (random) => random.uniform() < 0.15,
  };
  for (const [shape, draw] of Object.entries(outcomes)) {
    it(`a ${shape} outcome gives a variable in at most 7 of 60 runs`, () => {
      const runs = Array.from({ length: 60 }, (_, run) => {
        const random = createRandom(run, shape);
        return search(
          { events: log, roster: roster.map((row) => ({ ...row, exam: draw(random) })) },
          { columns: ["type"] },
        );
      });
      expect(runs.filter((found) => formulasOf(found).length > 0).length).toBeLessThanOrEqual(7);
    });
  }

  it("copied students are no evidence", () => {
    const copy = (rows) =>
      [0, 1, 2, 3].flatMap((k) => rows.map((row) => ({ ...row, student: `${row.student}-${k}` })));
    const copied = createTable(copy(simulateActivity({ seed: 6, students: 80 }).events));
    const runs = Array.from({ length: 12 }, (_, run) => {
      const random = createRandom(run, "copies");
      return search(
        { events: copied, roster: copy(roster.map((row) => ({ ...row, exam: random.normal() }))) },
        { columns: ["type"] },
      );
    });
    expect(runs.filter((found) => formulasOf(found).length > 0).length).toBeLessThanOrEqual(2);
    expect(runs[0].notes.map(({ code }) => code)).toContain("copied-students");
  });

  it("a difference between a few classes is no evidence when they are named", () => {
    const random = createRandom(7);
    const level = [3, -2, 1, -3, 0, 2];
    const students = Array.from({ length: 240 }, (_, s) => ({
      student: `s${s}`,
      gpa: random.normal(),
      room: s % 6,
      exam: level[s % 6] + random.normal(),
    }));
    const clicks = students.flatMap(({ student, room }) =>
      Array.from({ length: [20, 5, 9, 8, 16, 11][room] + random.below(3) }, () => ({
        student,
        time: 50 * random.uniform(),
      })),
    );
    expect(formulasOf(search({ events: clicks, roster: students }))).not.toEqual([]);
    expect(formulasOf(search({ events: clicks, roster: students }, { cluster: "room" }))).toEqual([]);
  });
});

describe("background knowledge", () => {
  it("limits columns, functions, companions and length", () => {
    expect(formulasOf(search(course, { columns: ["type"] })).join()).not.toMatch(/value|resource/);
    expect(formulasOf(search(course, { functions: ["count", "mean"] })).join()).toMatch(/^(?!.*(share|day))/);
    expect(
      formulasOf(search(course, { together: [["type", "resource"]] })).filter(
        (text) => /value/.test(text) && /type/.test(text),
      ),
    ).toEqual([]);
    expect(
      Math.max(...formulasOf(search(course, { maxLength: 14 })).map((text) => text.length)),
    ).toBeLessThanOrEqual(14);
  });

  it("keeps the user's formula and name where it is as good", () => {
    expect(
      search(course, { startFrom: { "my depth": 'mean(2 * value, type == "post")' } }).variables,
    ).toHaveProperty(["my depth"]);
    expectRefusal(
      () => search(course, { startFrom: { peek: "exam + count()" } }),
      "invalid-formula",
      "outcome",
    );
  });

  it("follows the user's own objective", () => {
    const objective = ({ variables }) =>
      Object.keys(variables).reduce((total, formula) => total + (formula === "streak()" ? 1 : -1), 0);
    expect(formulasOf(search(course, { objective }))).toEqual(["streak()"]);
    expectRefusal(() => search(course, { objective: () => Number.NaN }), "invalid-option", "objective");
  });
});

describe("scores and predictions", () => {
  const found = search(course, { crossValidate: true });
  const next = plantCourse({ seed: 8, students: 600, eventsEach: 40 }, postLength, shareDuring(0, 14));
  const later = next.events.map((event) => ({ ...event, time: event.time + 365 }));

  it("reports an R² that another term bears out", () => {
    const predicted = predictOutcome(JSON.parse(JSON.stringify(found)), later, next.roster, {
      start: 365,
      cutoff: 421,
    });
    expect(
      Math.abs(
        rSquared(
          next.roster.map(({ exam }) => exam),
          predicted,
        ) - found.r2,
      ),
    ).toBeLessThan(0.08);
    expect(found.r2).toBeGreaterThan(found.baselineR2 + 0.2);
    expect(predictOutcome(found, later, next.roster, { start: 365 })).toEqual(predicted);
  });

  it("never reuses old dates on a new term, or a period of another length", () => {
    expectRefusal(() => predictOutcome(found, later, next.roster), "invalid-option", "this term's start");
    expectRefusal(
      () => predictOutcome(found, later, next.roster, { start: 365, cutoff: 380 }),
      "invalid-option",
      "56 days",
    );
  });

  it("predicts for a student with no events, and refuses a damaged model", () => {
    expect(predictOutcome(found, [], [{ student: "new", gpa: 3 }])[0]).toBeGreaterThan(50);
    expectRefusal(
      () => predictOutcome({ ...found, model: { ...found.model, terms: [] } }, [], course.roster),
      "invalid-model",
      "terms",
    );
    expectRefusal(
      () => predictOutcome({ kind: "bkt" }, [], course.roster),
      "invalid-model",
      "searchVariables",
    );
  });

  it("gives calibrated probabilities for a pass/fail outcome", () => {
    const passing = search(course, { outcome: "exam >= 65", crossValidate: true });
    expect(passing.auc).toBeGreaterThan(passing.baselineAuc + 0.05);
    // Halves of one large course, so that sampling error is well below the tolerance.
    const large = plantCourse({ seed: 10, students: 3000, eventsEach: 15 }, postLength);
    const [train, test] = [large.roster.slice(0, 1500), large.roster.slice(1500)];
    const model = search({ ...large, roster: train }, { outcome: "exam >= 68", functions: ["mean"] });
    const chances = predictOutcome(model, large.events, test);
    for (const isLikely of [true, false]) {
      const errors = chances.flatMap((chance, s) =>
        chance > 0.6 === isLikely ? [chance - Number(test[s].exam >= 68)] : [],
      );
      expect(Math.abs(errors.reduce((a, b) => a + b) / errors.length)).toBeLessThan(0.05);
    }
  });

  it("takes the user's folds, reports progress and can be stopped", () => {
    const folds = course.roster.map((_, s) => 10 * (s % 2));
    const stages = [];
    const byArray = search(course, {
      crossValidate: true,
      folds,
      onProgress: ({ stage }) => stages.push(stage),
    });
    const byColumn = search(
      { ...course, roster: course.roster.map((row, s) => ({ ...row, half: folds[s] })) },
      { crossValidate: true, folds: "half" },
    );
    expect([byArray.folds, byArray.r2]).toEqual([2, byColumn.r2]);
    expect(stages).toEqual(expect.arrayContaining(["reading", "formulas", "selection", "folds"]));
    expectRefusal(() => search(course, { signal: { aborted: true } }), "aborted");
    expectRefusal(() => search(course, { crossValidate: true, folds: [0, 1] }), "invalid-option", "400 rows");
  });
});
