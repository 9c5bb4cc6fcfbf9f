import { describe, expect, it } from "vitest";
import { simulatePlacement } from "../../bench/support/designs.mjs";
import { createRandom } from "../../src/core/random.ts";
import { fitRegression, regressionDiscontinuity, renderReport, summary } from "../../src/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

const draw = (design, seed = 2) =>
  simulatePlacement({ students: 4000, effect: 6, ...design }, createRandom(seed)).rows;
const run = (rows, options) =>
  regressionDiscontinuity(rows, { outcome: "exam", running: "mark", cutoff: 45, ...options });
const failed = ({ checks }) => checks.filter(({ passed }) => !passed).map(({ name }) => name);
const covers = ({ interval }, truth) => interval[0] <= truth && truth <= interval[1];

describe("the estimate", () => {
  it("is a weighted regression's jump, and with one bandwidth is corrected to a quadratic's", () => {
    const rows = draw({ students: 600, bend: 1 });
    const near = rows
      .map((row) => ({
        ...row,
        x: row.mark - 45,
        up: Number(row.mark >= 45),
        w: 1 - Math.abs(row.mark - 45) / 8,
      }))
      .filter(({ w }) => w > 0);
    const jump = (formula) =>
      fitRegression(near, formula, { weights: "w" }).coefficients.find(({ term }) => term === "up").estimate;
    const found = run(rows, { bandwidth: 8 });
    expectClose(
      [found.estimate, found.biasCorrected],
      [jump("exam ~ up * x"), jump("exam ~ up * x + up * I(x^2)")],
    );
    expectClose(run(rows, { bandwidth: 8, covariates: ["gpa"] }).estimate, jump("exam ~ up * x + gpa"));
    expectClose(run(rows, { bandwidth: 8, treatment: "course" }).estimate, -found.estimate);
    expectPlainData(found);
  });

  it("does not depend on the rows' order, or on the score's units", () => {
    const rows = draw({ students: 800, followed: 0.8, step: 0.5 });
    const options = { treatment: "course", covariates: ["gpa"] };
    const moved = createRandom(2).shuffle(rows.map((row) => ({ ...row, mark: 1000 + 8 * row.mark })));
    expectClose(run(moved, { ...options, cutoff: 1360 }).interval, run(rows, options).interval, 1e-7);
  });

  it("judges tied scores alike in rows sorted by school, or by who took part", () => {
    const rows = draw({ step: 1, schools: 20, followed: 0.6 });
    for (const [key, sign] of [
      ["school", 1],
      ["course", 1],
      ["course", -1],
    ]) {
      const sorted = rows.toSorted((a, b) => sign * (a[key] - b[key]));
      expect(failed(run(sorted, { treatment: "course", cluster: "school" }))).toEqual([]);
    }
    const tracked = rows.map((row) => ({ ...row, school: Math.floor(row.mark / 2) }));
    expect(run(tracked, { cluster: "school" }).checks[0].finding).toContain("mostly of one cluster");
  });

  it("covers the truth with 300 students", () => {
    const hits = Array.from({ length: 300 }, (_, seed) =>
      covers(run(draw({ students: 300 }, seed), { treated: "below" }), 6),
    );
    expect(hits.filter(Boolean).length).toBeGreaterThan(0.92 * 300);
  });

  it("works from a score of few values, and distrusts one of very few", () => {
    const coarse = (step) => draw({ step }).filter(({ mark }) => mark >= 20);
    expect(covers(run(coarse(5), { treated: "below" }), 6)).toBe(true);
    expect(failed(run(coarse(5)))).toEqual([]);
    expect(failed(run(coarse(7.5)))).toContain("scores");
  });

  it("does not take the uneven steps of a percentage for bunching", () => {
    const rows = draw({ step: 10 / 3 }).map((row) => ({ ...row, mark: Math.round(row.mark) }));
    expect(failed(run(rows))).toEqual([]);
  });

  it("counts each cluster once where the score is the cluster's own", () => {
    const schools = draw({ students: 200 });
    const pupils = schools.flatMap((row) =>
      [-1, 0, 1].map((own) => ({ ...row, school: row.student, exam: row.exam + own })),
    );
    expectClose(run(pupils, { cluster: "school" }).interval, run(schools).interval, 1e-7);
  });
});

describe("a program given below the cutoff", () => {
  it("has the right sign when declared, or shown by the treatment", () => {
    for (const found of [
      run(draw({}), { treated: "below" }),
      run(draw({ followed: 0.8 }), { treatment: "course" }),
    ]) {
      expect(covers(found, 6)).toBe(true);
      expect(found.conclusion[0]).toMatch(/(below 45|course) raised exam: \+/);
    }
  });

  it("is not called harmful when nobody said which side got it", () => {
    const found = run(draw({}));
    expect(found.conclusion[0]).toContain("having mark at or above 45 lowered exam");
    expect(found.conclusion[1]).toMatch(
      /If the program went to those below, it did the reverse, and raised exam: \+/,
    );
  });

  it("may include the cutoff itself", () => {
    const rows = draw({ step: 1 });
    const found = run(rows, { cutoff: 44, treated: "atOrBelow" });
    expect(found.sides[0].rows).toBe(rows.filter(({ course }) => course).length);
    expect(covers(found, 6)).toBe(true);
    expectRefusal(() => run(rows, { cutoff: 44, treatment: "course" }), "ambiguous-data", '"atOrBelow"');
  });
});

describe("no conclusion is drawn", () => {
  const rows = draw({});
  it.each([
    ["bunching", draw({ lifted: 0.5 }), {}],
    ["bunching", draw({ lifted: 0.3, step: 1 }), {}],
    ["balance", rows.map((row) => ({ ...row, gpa: row.gpa + row.course })), { covariates: ["gpa"] }],
    [
      "attrition",
      rows.map((row) => (row.course && row.student % 3 === 0 ? { ...row, exam: null } : row)),
      { missing: "drop" },
    ],
    ["uptake", draw({ followed: 0.03 }), { treatment: "course" }],
    ["size", rows.slice(0, 40), {}],
  ])("after a failed check of %s", (name, own, options) => {
    const found = run(own, options);
    expect(failed(found)).toEqual([name]);
    expect(summary(found)).toContain("No conclusion can be drawn");
  });
});

it("shows nothing of a side of four students", () => {
  const rows = draw({ students: 300 }).filter(({ mark }) => mark >= 45);
  const few = [41, 42, 43, 44].map((mark) => ({ ...rows[0], mark, exam: 720 }));
  const found = run([...rows, ...few]);
  expect(found.sides[0]).toMatchObject({ line: [], bins: [] });
  expect(summary(found) + renderReport(found).match(/aria-label="[^"]*"/g)).not.toMatch(/\b(6[56]\d|720)\b/);
});

it("does not take a row for a student, since it may be a school or an election", () => {
  const rows = draw({ students: 600, followed: 0.8 }).map((row, at) => ({
    ...row,
    exam: at % 20 ? row.exam : null,
  }));
  const results = [
    run(rows, { treatment: "course", missing: "drop" }),
    run(rows.slice(0, 60), { missing: "drop" }),
  ];
  for (const found of results) expect(summary(found) + renderReport(found)).not.toMatch(/student/i);
});

it("refuses bad input by name", () => {
  const rows = draw({ students: 500 });
  expectRefusal(() => run(rows, { cutoff: 0 }), "too-few-rows", "no rows below");
  expectRefusal(() => run(rows, { cutoff: 100 }), "too-few-rows", "no rows above");
  expectRefusal(() => run(draw({ step: 20 })), "too-few-rows", "distinct value");
  expectRefusal(() => run(rows, { bandwidth: 0.001 }), "too-few-rows", "wider bandwidth");
  expectRefusal(() => run(rows, { treatment: "school" }), "not-identified", "does not jump");
  expectRefusal(() => run(rows, { treatment: "course", treated: "above" }), "invalid-option", "other side");
  expectRefusal(() => run(rows, { covariates: ["mark"] }), "duplicate-name");
  expectRefusal(() => run([...rows, { ...rows[0], exam: null }]), "missing-value", "exam");
});
